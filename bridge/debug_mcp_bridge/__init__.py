"""The stdio MCP server that clients register: a relay to the workspace's host."""
