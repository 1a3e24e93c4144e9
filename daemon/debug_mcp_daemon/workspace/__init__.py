"""What a project says about itself: settings, launch configurations and tasks."""
