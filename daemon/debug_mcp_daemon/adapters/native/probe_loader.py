"""Puts the probe into a debugger's Python."""

from functools import cache
from pathlib import Path

from debug_mcp_daemon.adapters.support.sent_package import package_loader

# In the order in which they import each other.
_PROBE_MODULES = (
    *("shapes", "c_family", "rust", "describing", "frames", "exits"),
    *("cpp_terms", "rust_terms", "calls", "entry"),
)


@cache
def probe_loader(debugger: str) -> str:
    folder, own = Path(__file__).with_name("probe"), f"in_{debugger}"
    last_line = f"package.call = package.{own}.call"
    return package_loader(folder, (*_PROBE_MODULES, own), "<_debug_mcp.%s>", last_line)
