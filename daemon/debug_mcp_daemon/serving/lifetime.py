"""When a host lets go of its sessions and clients, and when it exits."""

import sys
import time
from pathlib import Path

from debug_mcp_daemon.dap import wire_log
from debug_mcp_daemon.serving.host import Host
from debug_mcp_registry.places import Place
from debug_mcp_registry.updates import is_alive

UPGRADED = "a newer version was installed"
# Leaves an agent time to read the end of its session from an outdated host.
UPGRADE_QUIET_SECONDS = 30.0


async def review(host: Host) -> None:
    """Called about once a second."""
    await host.announce_mode()
    if sys.platform == "darwin":
        host.workspace.supervisor.note_members()
    now, settings = time.monotonic(), host.settings.current()
    wire_log.switch(settings.log_dap)
    if not host.is_idle:
        host.last_used = now
    if host.connections or host.editors:
        host.last_attended = now
    for connection in host.connections:
        if connection.belongs_elsewhere():
            connection.dismiss()

    if host.kind == "window":
        return  # its sessions are the user's too, and it lives as long as the window
    minutes = settings.abandoned_session_minutes
    if host.workspace.busy and now - host.last_attended > minutes * 60:
        await host.workspace.sessions.stop_all(f"no client had connected for {minutes:g} minutes")
    if not (host.on_demand and host.is_idle):
        return
    if now - host.last_used > settings.idle_exit_minutes * 60:
        host.stop(f"idle for {settings.idle_exit_minutes:g} minutes")
    elif host.outdated and now - host.last_used > UPGRADE_QUIET_SECONDS:
        host.stop(UPGRADED)
    elif not host.connections and _is_superseded(host):
        host.stop("an editor window serves this workspace")


def _is_superseded(host: Host) -> bool:
    root = Path(host.host_lock.entry.folders[0])
    window = host.windows.serving(Place(root, root))
    return window is not None and is_alive(window.name)
