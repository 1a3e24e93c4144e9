"""The Debug Adapter Protocol on the wire. Knows no adapter and no MCP."""
