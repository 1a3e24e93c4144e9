"""Runs a host of either kind. The caller brings its identity, as a claim, and its backend."""

import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from anyio.abc import TaskGroup, TaskStatus

from debug_mcp_daemon.debugging.backend import Backend
from debug_mcp_daemon.debugging.debugger import open_debugger
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.serving import lifetime
from debug_mcp_daemon.serving.claim import Claim
from debug_mcp_daemon.serving.connection import FINISH_SECONDS
from debug_mcp_daemon.serving.host import Host
from debug_mcp_daemon.serving.reception import receive_client
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_registry.addresses import address_of
from debug_mcp_registry.errors import UserError
from debug_mcp_registry.paths import workspace_state_dir

if sys.platform == "win32":
    from debug_mcp_daemon.serving.pipe_listener import Listener
else:
    from debug_mcp_daemon.serving.socket_listener import Listener

REVIEW_SECONDS = 1.0
END_SESSIONS_SECONDS = 10.0

logger = logging.getLogger(__name__)


@asynccontextmanager
async def open_host(
    claim: Claim,
    backend: Backend,
    settings: SettingsSource,
    *,
    on_demand: bool = False,
    http_port: int | None = None,
) -> AsyncIterator[Host]:
    """Serve clients for as long as the block runs, which is normally `host.wait_until_stopped()`.

    Leaving ends the sessions, answers or hands back every request, and releases the claim.
    With `http_port`, it also serves HTTP, on that port or the next that is free.
    """
    entry = claim.entry
    http = None
    try:
        await Supervisor().end_orphans()  # first, since they may hold ports that we need
        if http_port is not None:
            from debug_mcp_daemon.serving.http_listener import HttpListener

            http = HttpListener(http_port)
        listener = await _listen(entry.name)
        await anyio.to_thread.run_sync(claim.publish)
        logger.info("Version %s serves %s (%s)", entry.version, entry.folders[0], entry.kind)
        state_dir = workspace_state_dir(Path(entry.folders[0]))
        async with (
            open_debugger(backend, state_dir=state_dir) as debugger,
            anyio.create_task_group() as clients,
        ):
            host = Host(claim, debugger, settings, on_demand=on_demand)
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
        claim.release()


async def _listen(name: str) -> Listener:
    address = address_of(name)
    try:
        return await Listener.open(address)
    except OSError as error:
        raise UserError(
            f"Cannot listen at {address}: {error}. Set DEBUG_MCP_HOME to a local directory."
        ) from error


async def _wind_down(host: Host) -> None:
    with anyio.move_on_after(END_SESSIONS_SECONDS):
        await host.debugger.stop_all(host.stop_reason or "")  # which also ends the calls that wait
    for connection in host.connections:
        connection.dismiss()
    with anyio.move_on_after(2 * FINISH_SECONDS):
        while host.connections:  # noqa: ASYNC110
            await anyio.sleep(0.002)


async def _keep_reachable(host: Host, listener: Listener, clients: TaskGroup) -> None:
    """Accept clients, and put back the lock, entry and socket if someone deletes them."""
    try:
        while True:
            async with anyio.create_task_group() as accepting:
                accepting.start_soon(_accept_forever, host, listener, clients)
                kept_name = await _watch_claim(host.claim, listener)
                accepting.cancel_scope.cancel()
            if not kept_name:
                break
            listener.close()
            listener = await _listen(host.claim.entry.name)
    except (OSError, UserError) as error:
        logger.warning("New clients cannot reach this host: %s", error)
    finally:
        listener.close()
    while host.connections and not host.is_idle:  # noqa: ASYNC110
        await anyio.sleep(REVIEW_SECONDS)
    host.stop("the host's files were deleted, and it could not put them back")


async def _watch_claim(claim: Claim, listener: Listener) -> bool:
    """Return True once the socket needs making again, or False if another host has our name."""
    while True:
        await anyio.sleep(REVIEW_SECONDS)
        if not claim.is_intact() and not await anyio.to_thread.run_sync(claim.repair):
            return False
        if not listener.is_reachable():
            return await anyio.to_thread.run_sync(claim.repair)


async def _accept_forever(host: Host, listener: Listener, clients: TaskGroup) -> None:
    while True:
        try:
            clients.start_soon(receive_client, host, await listener.accept())
        except OSError as error:  # out of file descriptors, most likely
            logger.warning("Cannot accept a client: %s", error)
            await anyio.sleep(REVIEW_SECONDS)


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
                host.stop(f"the host got {signal.name}")
