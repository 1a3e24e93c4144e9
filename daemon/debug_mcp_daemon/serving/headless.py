"""The host that runs debuggers itself."""

from collections.abc import Callable
from pathlib import Path

from debug_mcp_daemon.backends.headless.backend import HeadlessBackend
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.serving.claim import Claim
from debug_mcp_daemon.serving.host import RELOAD, Host
from debug_mcp_daemon.serving.run import open_host
from debug_mcp_daemon.workspace.settings import SettingsSource


async def serve_headless(
    claim: Claim, on_demand: bool, http_port: int | None, on_ready: Callable[[Host], None]
) -> bool:
    """Serve until stopped, and say whether that was for a reload."""
    root = Path(claim.entry.folders[0])
    settings = SettingsSource(root)
    backend = HeadlessBackend(root, Supervisor(), settings)
    async with open_host(
        claim, backend, settings, on_demand=on_demand, http_port=http_port
    ) as host:
        on_ready(host)
        await host.wait_until_stopped()
    return host.stop_reason == RELOAD
