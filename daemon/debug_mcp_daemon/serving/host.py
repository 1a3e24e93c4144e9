"""What a running host knows of itself and its clients, whichever way they reach it."""

import json
import logging
import time
from typing import Any

import anyio
from mcp.server.subscriptions import InMemorySubscriptionBus

from debug_mcp_common.wire import PROTOCOL, Message
from debug_mcp_daemon.project.workspace import Workspace
from debug_mcp_daemon.serving.connection import FINISH_SECONDS, Connection
from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_daemon.serving.open_windows import OpenWindows
from debug_mcp_daemon.serving.server import announce_changes
from debug_mcp_daemon.serving.toolbox import Reply, Toolbox
from debug_mcp_daemon.tools.framework.clients import Caller
from debug_mcp_registry.paths import digest

RELOAD = "the host was reloaded"

logger = logging.getLogger(__name__)


class Host:
    def __init__(self, host_lock: HostLock, workspace: Workspace, *, on_demand: bool) -> None:
        self.host_lock = host_lock
        self.workspace = workspace
        self.settings = workspace.settings
        # Started by a client, and so free to exit once it is not needed.
        self.on_demand = on_demand
        self.toolbox = Toolbox(workspace)
        self.changes = InMemorySubscriptionBus()
        self.windows = OpenWindows()
        self.connections: set[Connection] = set()
        # How many have come through `debug-mcp dap`.
        self.editors = 0
        # A window that has joined this headless host: its turn, and then its name.
        self.window_turn = anyio.Lock()
        self.window_lock: HostLock | None = None
        # When the last such window joined. Its entry outlasts it, for clients that await a reload.
        self.joined_at: float | None = None
        self.http_url: str | None = None
        self.outdated = False
        self.stop_reason: str | None = None
        self.last_used = self.last_attended = time.monotonic()
        self._running_calls = 0
        self._announced_mode = self.settings.current().mode
        self._stopped = anyio.Event()

    @property
    def kind(self) -> str:
        return (self.window_lock or self.host_lock).entry.kind

    @property
    def is_joinable(self) -> bool:
        """An idle host has nothing to show a window, and just gives way to it."""
        return self.kind == "headless" and not (self.is_idle or self.stop_reason)

    @property
    def is_idle(self) -> bool:
        return not (self.workspace.busy or self._running_calls)

    async def call(self, name: str, arguments: dict[str, Any], caller: Caller) -> Reply:
        self._running_calls += 1
        try:
            return await self.toolbox.call(name, arguments, caller)
        finally:
            self._running_calls -= 1
            self.last_used = self.last_attended = time.monotonic()

    async def announce_mode(self) -> None:
        """Tell the clients if the mode, and with it the list of tools, has changed."""
        if (mode := self.settings.current().mode) != self._announced_mode:
            self._announced_mode = mode
            logger.info("The mode is now %s", mode)
            await announce_changes(self.changes)

    def stop(self, reason: str, for_good: bool = False) -> None:
        """Begin to shut down. `reason` becomes the close reason of the live sessions."""
        if self.stop_reason is None:
            logger.info("Stopping: %s", reason)
            self.stop_reason, self.host_lock.may_return = reason, not for_good
            for connection in self.connections:
                connection.stop_admitting()
            self._stopped.set()

    async def dismiss_clients(self, door: HostLock, reason: str | None) -> None:
        """Those that came by this name."""
        leaving = {connection for connection in self.connections if connection.door is door}
        for connection in leaving:
            connection.dismiss(reason=reason, may_return=door.may_return)
        with anyio.move_on_after(2 * FINISH_SECONDS):
            while leaving & self.connections:  # noqa: ASYNC110
                await anyio.sleep(0.002)

    async def wait_until_stopped(self) -> None:
        await self._stopped.wait()

    def status(self) -> Message:
        entry = self.host_lock.entry
        return {
            "pid": entry.pid,
            "kind": self.kind,
            "joinable": self.is_joinable,
            "folders": entry.folders,
            "address": entry.address,
            "version": entry.version,
            "started": entry.started,
            "answering": True,
            "on_demand": self.on_demand,
            "mode": self.settings.current().mode,
            "clients": len(self.connections),
            "editors": self.editors,
            "sessions": [
                {"id": each.id, "name": each.info.name, "state": each.state, "pid": each.info.pid}
                for each in self.workspace.sessions.live
            ],
            "http": self.http_url,
        }

    def welcome(self) -> Message:
        """The status, and what a bridge needs to know of the tools."""
        tools = self.toolbox.listing()
        return {
            **self.status(),
            "protocol": PROTOCOL,
            "catalog": digest(json.dumps([self.toolbox.instructions, tools])),
            "read_only_tools": [
                tool["name"] for tool in tools if tool.get("annotations", {}).get("readOnlyHint")
            ],
        }
