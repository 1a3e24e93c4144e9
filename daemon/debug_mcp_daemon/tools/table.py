"""Every tool, by name."""

from debug_mcp_daemon.tools import breakpoints, execution, inspection, reading, sessions, state
from debug_mcp_daemon.tools.tool import Tool

TOOLS: dict[str, Tool] = {
    tool.name: tool
    for module in (state, sessions, execution, inspection, breakpoints, reading)
    for tool in vars(module).values()
    if isinstance(tool, Tool)
}
