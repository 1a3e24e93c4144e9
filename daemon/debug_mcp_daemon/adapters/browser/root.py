"""js-debug's root session, which debugs nothing: it owns the browser, and hands out its pages."""

from collections.abc import Awaitable, Callable
from typing import NoReturn

import anyio

from debug_mcp_common.errors import Disconnected, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.adapter import CLIENT
from debug_mcp_daemon.adapters.support.resources import (
    LAST_WORDS_BYTES,
    AdapterConnection,
    SessionResources,
)
from debug_mcp_daemon.dap.connection import Connection
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.racing import Changes, first_of

# The browser's last words trail the news of its end.
LATE_SECONDS = 0.2
LAST_LINES = 3


class Root:
    def __init__(
        self, resources: SessionResources, join: Callable[[Json], Awaitable[AdapterConnection]]
    ) -> None:
        self._resources, self._join = resources, join
        self._first: AdapterConnection | None = None
        self._is_over = False
        self._said = ""
        self._changes = Changes()

    async def first_page(self, opening: AdapterConnection) -> AdapterConnection:
        tasks = self._resources.tasks
        self._connection = connection = Connection(
            opening.stream,
            self._on_event,
            lambda request: tasks.start_soon(self._answer, request),
            f"{self._resources.label} root",
        )
        tasks.start_soon(connection.read)
        await connection.request("initialize", CLIENT | {"adapterID": "pwa-chrome"})
        await connection.request("configurationDone", {})

        async def arrived() -> AdapterConnection:
            await self._changes.until(lambda: self._first)
            assert self._first
            return self._first

        async def failed() -> NoReturn:
            # js-debug's own error says less, and it may crash of it.
            with anyio.move_on_after(opening.arguments["timeout"] / 1000), tolerated():
                await connection.request(opening.command, opening.arguments)
                await self._changes.until(lambda: self._is_over)
            raise await self._failure(opening)

        return await first_of(arrived, failed)

    async def _failure(self, opening: AdapterConnection) -> UserError:
        if opening.command == "attach":
            return Disconnected(
                f"No page was found at {opening.endpoint}. Check that it is a browser's debugging "
                "port, that a tab is open there, and urlFilter if you gave one."
            )
        await anyio.sleep(LATE_SECONDS)
        # It always complains where there is no D-Bus.
        last = [line for line in self._said.splitlines() if ":dbus/" not in line][-LAST_LINES:]
        problem = (
            f"{opening.arguments['runtimeExecutable']} did not start. "
            "Mend that, or name another browser as command in [adapters.browser]."
        )
        return Disconnected("\n".join([problem, *last]))

    def _on_event(self, name: str, body: Json) -> None:
        if name == "output" and body.get("category") in ("stdout", "stderr"):
            self._said = (self._said + (body.get("output") or ""))[-LAST_WORDS_BYTES:]
        elif name == "terminated":
            self._is_over = True
            self._changes.notify()

    async def _answer(self, request: Json) -> None:
        if request.get("command") == "startDebugging":
            with tolerated():
                page = await self._join(request.get("arguments") or {})
                if self._first:
                    self._resources.adopt(page, page.arguments.get("name") or "page")
                self._first = self._first or page
                self._changes.notify()
        await self._connection.respond(request, {})
