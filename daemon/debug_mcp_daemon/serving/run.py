"""Runs a host of either kind. The caller brings its identity, as a lock."""

import logging
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ByteStream, TaskGroup, TaskStatus

from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.project.settings import SettingsSource
from debug_mcp_daemon.project.workspace import open_workspace
from debug_mcp_daemon.serving import lifetime
from debug_mcp_daemon.serving.handshake import receive_client
from debug_mcp_daemon.serving.host import Host
from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_daemon.serving.listening import Listener, keep_reachable, listen

REVIEW_SECONDS = 1.0
END_SESSIONS_SECONDS = 10.0

logger = logging.getLogger(__name__)


@asynccontextmanager
async def open_host(
    host_lock: HostLock,
    *,
    folders: list[Path] | None = None,
    add_editor: Callable[..., Coroutine[Any, Any, None]] | None = None,
    on_demand: bool = False,
    http_port: int | None = None,
) -> AsyncIterator[Host]:
    """Serve clients for as long as the block runs, which is normally `host.wait_until_stopped()`.

    Leaving ends the sessions, answers or hands back every request, and releases the lock.
    With `http_port`, it also serves HTTP, on that port or the next that is free.
    """
    entry = host_lock.entry
    http = None
    try:
        await Supervisor().end_orphans()  # first, since they may hold ports that we need
        if http_port is not None:
            from debug_mcp_daemon.serving.http_listener import HttpListener

            http = HttpListener(http_port)
        listener = await listen(entry.name)
        await anyio.to_thread.run_sync(host_lock.publish)
        logger.info("Version %s serves %s (%s)", entry.version, entry.folders[0], entry.kind)
        folders = folders or [Path(entry.folders[0])]
        async with (
            open_workspace(folders, SettingsSource(folders[0])) as workspace,
            anyio.create_task_group() as clients,
        ):
            if add_editor:
                await workspace.tasks.start(add_editor, workspace)
            host = Host(host_lock, workspace, on_demand=on_demand)
            if http:
                await clients.start(http.serve, host)
            async with anyio.create_task_group() as duties:
                duties.start_soon(_keep_reachable, host, listener, clients)
                duties.start_soon(_review_forever, host)
                if sys.platform != "win32":
                    await duties.start(_stop_on_signal, host)
                yield host
                host.stop("the host is exiting")
                duties.cancel_scope.cancel()
            await _wind_down(host)
            clients.cancel_scope.cancel()
    finally:
        if http:
            http.close()
        host_lock.release()


async def _wind_down(host: Host) -> None:
    with anyio.move_on_after(END_SESSIONS_SECONDS):
        await host.workspace.sessions.stop_all(
            host.stop_reason or ""
        )  # which also ends the calls that wait
    async with host.window_turn:  # a window that has joined leaves first
        await host.dismiss_clients(host.host_lock, host.stop_reason)


async def _keep_reachable(host: Host, listener: Listener, clients: TaskGroup) -> None:
    def take(stream: ByteStream) -> None:
        clients.start_soon(receive_client, host, host.host_lock, stream)

    await keep_reachable(host.host_lock, listener, take)
    while host.connections and not host.is_idle:  # noqa: ASYNC110
        await anyio.sleep(REVIEW_SECONDS)
    host.stop("the host's files were deleted, and it could not put them back")


async def _review_forever(host: Host) -> None:
    while True:
        await anyio.sleep(REVIEW_SECONDS)
        try:
            await lifetime.review(host)
        except OSError as error:
            logger.warning("Cannot read the state directory: %s", error)


if sys.platform != "win32":
    from signal import SIGHUP, SIGINT, SIGTERM

    async def _stop_on_signal(host: Host, *, task_status: TaskStatus[None]) -> None:
        with anyio.open_signal_receiver(SIGTERM, SIGINT, SIGHUP) as signals:
            task_status.started()
            async for signal in signals:
                host.stop(f"the host got {signal.name}", for_good=True)
