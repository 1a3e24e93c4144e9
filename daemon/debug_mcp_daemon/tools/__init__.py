"""The MCP tools: arguments, one call into `debugging`, a typed result, and its text."""
