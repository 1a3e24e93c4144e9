"""Where a Python program connects, and after it each Python process that it starts."""

import secrets
import socket
from contextlib import suppress

import anyio
from anyio.abc import ByteStream, SocketStream, TaskStatus

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.connecting import LOOPBACK
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.dap.connection import Connection
from debug_mcp_daemon.racing import first_of
from debug_mcp_registry.errors import UserError

GREETING_SECONDS = 30


class Door:
    def __init__(self, stage: Stage, options: Json) -> None:
        self.token = secrets.token_hex(16)
        self.port = 0
        self._stage = stage
        self._options = options
        self._first: ByteStream | None = None
        self._arrived = anyio.Event()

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
                    self._stage.tasks.start_soon(self._admit, accepted)

    async def first(self) -> ByteStream:
        await self._arrived.wait()
        assert self._first
        return self._first

    async def _admit(self, accepted: socket.socket) -> None:
        try:
            with anyio.CancelScope(shield=True):
                stream = await SocketStream.from_socket(accepted)
        except (OSError, ValueError):  # it has already left
            accepted.close()
            return
        admitted = False
        try:
            admitted = await self._knows_the_token(stream)
        finally:
            if not admitted:
                await anyio.aclose_forcefully(stream)
        if admitted and self._first:
            self._stage.adopt(Opening(stream, "attach", self._options), "child process")
        elif admitted:
            self._first = stream
            self._arrived.set()

    async def _knows_the_token(self, stream: ByteStream) -> bool:
        """Any local user can reach the port."""
        connection = Connection(stream, lambda *_: None, lambda _: None)

        async def ask() -> bool:
            body = await connection.request("pydevdAuthorize", {})
            return body.get("clientAccessToken") == self.token

        async def read() -> bool:
            await connection.read()
            return False

        with anyio.move_on_after(GREETING_SECONDS), suppress(UserError):
            return await first_of(ask, read)
        return False
