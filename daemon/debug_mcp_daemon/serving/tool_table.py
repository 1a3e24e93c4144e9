"""Every tool, by name: those of each module in `tools`."""

import importlib
import pkgutil

from debug_mcp_daemon import tools
from debug_mcp_daemon.tools.framework.tool import Tool

# An agent reads from the top, so what it needs first comes first.
_FIRST = ["state", "why", "sessions", "execution", "inspection", "breakpoints", "reading"]
_MODULES = {module.name for module in pkgutil.iter_modules(tools.__path__)} - {"framework", "views"}

TOOLS: dict[str, Tool] = {
    tool.name: tool
    for name in [*_FIRST, *sorted(_MODULES - {*_FIRST})]
    for tool in vars(importlib.import_module(f"{tools.__name__}.{name}")).values()
    if isinstance(tool, Tool)
}
