"""The host: it serves one workspace and owns its debug sessions."""
