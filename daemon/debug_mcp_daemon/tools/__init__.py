"""The MCP tools: arguments, one call into `sessions`, a typed result, and its text."""
