"""What a project says about itself, and running it: settings, launch.json, tasks and shells."""
