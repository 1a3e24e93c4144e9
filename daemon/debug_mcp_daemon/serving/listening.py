"""Keeps a host reachable under a name."""

import logging
import sys
from collections.abc import Callable

import anyio
from anyio.abc import ByteStream

from debug_mcp_common.errors import Refused, UserError
from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_registry.addresses import address_of

if sys.platform == "win32":
    from debug_mcp_daemon.serving.pipe_listener import Listener
else:
    from debug_mcp_daemon.serving.socket_listener import Listener

__all__ = ["Listener", "Take", "keep_reachable", "listen"]

CHECK_SECONDS = 1.0

Take = Callable[[ByteStream], object]

logger = logging.getLogger(__name__)


async def listen(name: str) -> Listener:
    address = address_of(name)
    try:
        return await Listener.open(address)
    except OSError as error:
        raise Refused(
            f"Cannot listen at {address}: {error}. Set DEBUG_MCP_HOME to a local directory."
        ) from error


async def keep_reachable(host_lock: HostLock, listener: Listener, take: Take) -> None:
    """Accept clients, and put back the lock, entry and socket if someone deletes them.

    Returns only once that has failed.
    """
    try:
        while True:
            async with anyio.create_task_group() as accepting:
                accepting.start_soon(_accept_forever, listener, take)
                kept_name = await _watch_lock(host_lock, listener)
                accepting.cancel_scope.cancel()
            if not kept_name:
                break
            listener.close()
            listener = await listen(host_lock.entry.name)
    except (OSError, UserError) as error:
        logger.warning("New clients cannot reach this host: %s", error)
    finally:
        listener.close()


async def _watch_lock(host_lock: HostLock, listener: Listener) -> bool:
    """Return True once the socket needs making again, or False if another host has our name."""
    while True:
        await anyio.sleep(CHECK_SECONDS)
        if not host_lock.is_intact() and not await anyio.to_thread.run_sync(host_lock.repair):
            return False
        if not listener.is_reachable():
            return await anyio.to_thread.run_sync(host_lock.repair)


async def _accept_forever(listener: Listener, take: Take) -> None:
    while True:
        try:
            take(await listener.accept())
        except OSError as error:  # out of file descriptors, most likely
            logger.warning("Cannot accept a client: %s", error)
            await anyio.sleep(CHECK_SECONDS)
