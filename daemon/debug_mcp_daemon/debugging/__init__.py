"""Sessions, stops, breakpoints, values and output. Knows no MCP and no adapter by name."""
