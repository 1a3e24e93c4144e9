"""Which headless hosts a window should join, in place of running a host of its own."""

from pathlib import Path

from debug_mcp_registry.entries import HostEntry, read_entries
from debug_mcp_registry.paths import WORKSPACE_FILE
from debug_mcp_registry.places import Place, choose_window
from debug_mcp_registry.version import __version__


def hosts_to_join(window: HostEntry) -> list[HostEntry]:
    """Those whose clients the window would take over, its first folder's first."""
    first = Path(window.folders[0])

    def suits(host: HostEntry) -> bool:
        root = Path(host.folders[0])
        # The host's settings would take the place of the window's, which may be tighter.
        if root != first and (first / WORKSPACE_FILE).exists():
            return False
        return host.version == __version__ and bool(choose_window(Place(root, root), [window]))

    hosts = [host for host in read_entries() if host.kind == "headless" and suits(host)]
    return sorted(hosts, key=lambda host: Path(host.folders[0]) != first)
