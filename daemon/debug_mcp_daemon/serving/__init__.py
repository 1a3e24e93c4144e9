"""The listeners and the host's lifetime."""
