"""The host drives the debuggers itself."""
