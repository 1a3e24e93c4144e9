"""Who drives the debuggers: the host itself, or an editor window."""
