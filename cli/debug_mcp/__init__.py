"""The `debug-mcp` command."""
