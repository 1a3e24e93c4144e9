"""What a running host knows of itself and its clients, whichever way they reach it."""

import json
import logging
import time
from typing import Any

import anyio
from mcp.server.subscriptions import InMemorySubscriptionBus

from debug_mcp_daemon.debugging.caller import Caller
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.serving.claim import Claim
from debug_mcp_daemon.serving.connection import Connection
from debug_mcp_daemon.serving.open_windows import OpenWindows
from debug_mcp_daemon.serving.server import announce_changes
from debug_mcp_daemon.tools.toolbox import Reply, Toolbox
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_registry.paths import digest
from debug_mcp_registry.wire import PROTOCOL, Message

MOST_REMEMBERED_CLIENTS = 1000
RELOAD = "the host was reloaded"

logger = logging.getLogger(__name__)


class Host:
    def __init__(
        self, claim: Claim, debugger: Debugger, settings: SettingsSource, *, on_demand: bool
    ) -> None:
        self.claim = claim
        self.debugger = debugger
        self.settings = settings
        # Started by a client, and so free to exit once it is not needed.
        self.on_demand = on_demand
        self.toolbox = Toolbox(debugger, settings)
        self.changes = InMemorySubscriptionBus()
        self.windows = OpenWindows()
        self.connections: set[Connection] = set()
        # The ids of the clients that have called a tool, the latest last.
        self.callers: dict[str, None] = {}
        self.http_url: str | None = None
        self.outdated = False
        self.stop_reason: str | None = None
        self.last_used = self.last_attended = time.monotonic()
        self._running_calls = 0
        self._announced_mode = settings.current().mode
        self._stopped = anyio.Event()

    @property
    def is_idle(self) -> bool:
        return not (self.debugger.busy or self._running_calls)

    async def call(self, name: str, arguments: dict[str, Any], caller: Caller) -> Reply:
        self.callers.pop(caller.id, None)
        self.callers[caller.id] = None
        if len(self.callers) > MOST_REMEMBERED_CLIENTS:
            del self.callers[next(iter(self.callers))]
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

    def stop(self, reason: str) -> None:
        """Begin to shut down. `reason` becomes the close reason of the live sessions."""
        if self.stop_reason is None:
            logger.info("Stopping: %s", reason)
            self.stop_reason = reason
            for connection in self.connections:
                connection.stop_admitting()
            self._stopped.set()

    async def wait_until_stopped(self) -> None:
        await self._stopped.wait()

    def status(self) -> Message:
        entry = self.claim.entry
        return {
            "pid": entry.pid,
            "kind": entry.kind,
            "folders": entry.folders,
            "address": entry.address,
            "version": entry.version,
            "started": entry.started,
            "answering": True,
            "on_demand": self.on_demand,
            "mode": self.settings.current().mode,
            "clients": len(self.connections),
            "sessions": self.debugger.summary(),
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
