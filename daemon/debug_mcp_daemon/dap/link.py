"""The way to one debugger: one that the host starts, or the editor's."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import NoReturn

import anyio

from debug_mcp_common.errors import BadInput, Disconnected
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap import shapes
from debug_mcp_daemon.dap.bindings import Bindings
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.model import Info
from debug_mcp_daemon.model.events import Event, Exited
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths


class Link(ABC):
    # Its debuggee sets these: where DAP events go, where ours do, and its name in the log.
    on_event: Callable[[str, Json], None]
    emit: Callable[[Event], None]
    label = ""

    def __init__(self, info: Info, quirks: Quirks, allowed: Callable[[], AllowedPaths]) -> None:
        self.info, self.quirks, self.allowed = info, quirks, allowed
        self.client = quirks.client(info, self.checked)
        self.client.announce = self.hear
        self.values = quirks.values(self.client)
        self.bindings = Bindings(quirks.breakpoints(self.client, self.values))
        self.exceptions = quirks.exceptions(self.client, self.values)
        self.exceptions.check_types(has_started=False)
        self.is_lost = False
        self._failure: Exception | None = None
        self._failed = anyio.Event()

    @abstractmethod
    def opened(self) -> AbstractAsyncContextManager[None]:
        """Leaving releases everything."""

    @abstractmethod
    async def until_configurable(self) -> bool:
        """True when a program awaits its breakpoints. False once no other will: it is over."""

    @abstractmethod
    async def let_run(self) -> None: ...

    @abstractmethod
    async def send(self, command: str, arguments: Json) -> Json:
        """The body of the response. The caller sets the deadline."""

    @abstractmethod
    async def end(self, terminate: bool) -> None: ...

    @abstractmethod
    async def again(self) -> Link: ...

    @abstractmethod
    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None: ...

    def on_exit(self, end: Exited) -> None:
        self.emit(end)

    def successor(self) -> Link | None:
        """Once this one is released: the link to the launch's next program, if it has another."""
        return None

    def hear(self, name: str, body: Json) -> None:
        try:
            shapes.check(name, body)
            self.on_event(name, body)
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        """End the session, from whichever task."""
        self._failure, self.is_lost = self._failure or error, True
        self._failed.set()

    async def until_failed(self) -> NoReturn:
        await self._failed.wait()
        assert self._failure
        raise self._failure

    async def checked(self, command: str, arguments: Json) -> Json:
        try:
            body = await self.send(command, arguments)
        except Disconnected:
            self.is_lost = True
            raise
        try:
            shapes.check(command, body)
        except BadInput as error:
            self.fail(error)
            raise Disconnected(str(error)) from None
        return body
