"""Where a Python program connects, and after it each Python process that it starts."""

import ast
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import anyio
from anyio.abc import ByteStream, SocketStream, TaskStatus

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.adapters.support.transports import LOOPBACK
from debug_mcp_daemon.dap.connection import Connection
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.racing import first_of

GREETING_SECONDS = 30


class DebugpyListener:
    def __init__(
        self, resources: SessionResources, admit: Callable[[ByteStream, Json], None]
    ) -> None:
        """`admit` gets each connection, and what its process says of itself."""
        self.token = secrets.token_hex(16)
        self.port = 0
        self._resources = resources
        self._on_admitted = admit

    async def serve(self, *, task_status: TaskStatus[None]) -> None:
        # Not anyio's listener: asyncio leaks a connection that arrives as accept() is cancelled.
        with socket.create_server((LOOPBACK, 0)) as listener:
            listener.setblocking(False)
            self.port = listener.getsockname()[1]
            task_status.started()
            while True:
                await anyio.wait_readable(listener)
                with suppress(OSError):
                    accepted, _ = listener.accept()
                    accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._resources.tasks.start_soon(self._admit, accepted)

    async def _admit(self, accepted: socket.socket) -> None:
        try:
            with anyio.CancelScope(shield=True):
                stream = await SocketStream.from_socket(accepted)
        except (OSError, ValueError):  # it has already left
            accepted.close()
            return
        about = None
        try:
            about = await self._introduction(stream)
        finally:
            if about is None:
                await anyio.aclose_forcefully(stream)
        if about is not None:
            self._on_admitted(stream, about)

    async def _introduction(self, stream: ByteStream) -> Json | None:
        """What follows the token, which it must know: any local user can reach the port."""
        connection = Connection(stream, lambda *_: None, lambda _: None)

        async def ask() -> Json | None:
            body = await connection.request("pydevdAuthorize", {})
            token, _, about = str(body.get("clientAccessToken")).partition(" ")
            return dict(ast.literal_eval(about or "{}")) if token == self.token else None

        async def read() -> None:
            await connection.read()

        with anyio.move_on_after(GREETING_SECONDS), tolerated():
            return await first_of(ask, read)
        return None


class ProgramListener(DebugpyListener):
    """The first to connect is the program, and the rest are its children."""

    def __init__(self, resources: SessionResources, options: Json) -> None:
        super().__init__(resources, self._take)
        self._options = options
        self._first: ByteStream | None = None
        self._arrived = anyio.Event()

    async def first(self) -> ByteStream:
        await self._arrived.wait()
        assert self._first
        return self._first

    def _take(self, stream: ByteStream, about: Json) -> None:
        if self._first:
            connection = AdapterConnection(stream, "attach", self._options)
            self._resources.adopt(connection, "child process")
        else:
            self._first = stream
            self._arrived.set()
