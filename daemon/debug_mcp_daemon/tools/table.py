"""Every tool, by name: those of each module in this package."""

import importlib
import pkgutil

from debug_mcp_daemon import tools
from debug_mcp_daemon.tools.tool import Tool

# An agent reads from the top, so what it needs first comes first.
_FIRST = ["state", "sessions", "execution", "inspection", "breakpoints", "reading"]
_MODULES = {module.name for module in pkgutil.iter_modules(tools.__path__)} - {"table", "toolbox"}

TOOLS: dict[str, Tool] = {
    tool.name: tool
    for name in [*_FIRST, *sorted(_MODULES - {*_FIRST})]
    for tool in vars(importlib.import_module(f"{tools.__name__}.{name}")).values()
    if isinstance(tool, Tool)
}
