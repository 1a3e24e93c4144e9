"""What makes a typed function a tool: its arguments, its caller and its result."""
