"""The sessions of a workspace, and waiting on them. Knows no MCP and no debugger."""
