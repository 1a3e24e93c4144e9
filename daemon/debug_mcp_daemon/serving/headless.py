"""The host that runs debuggers itself."""

from collections.abc import Callable

from debug_mcp_daemon.serving.host import RELOAD, Host
from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_daemon.serving.run import open_host


async def serve_headless(
    host_lock: HostLock, on_demand: bool, http_port: int | None, on_ready: Callable[[Host], None]
) -> bool:
    """Serve until stopped, and say whether that was for a reload."""
    async with open_host(host_lock, on_demand=on_demand, http_port=http_port) as host:
        on_ready(host)
        await host.wait_until_stopped()
    return host.stop_reason == RELOAD
