"""What the debuggers' records are built from."""
