"""Requests and events between a window's host and the extension that started it."""

import math
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

import anyio
from anyio.abc import ByteStream

from debug_mcp_common.errors import Disconnected, TimedOut
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.connection import Connection
from debug_mcp_daemon.dap.framing import encode
from debug_mcp_daemon.faults import explain, tolerated
from debug_mcp_daemon.racing import first_of

ANSWER_SECONDS = 15.0
PING_SECONDS = 2.0
MOST_UNSENT = 4096


class Editor:
    """The extension, as the host sees it. Both speak in DAP's frames."""

    def __init__(self, stream: ByteStream) -> None:
        self.listeners: dict[str, Callable[[Json], object]] = {}
        self.handlers: dict[str, Callable[[Json], Awaitable[Json]]] = {}
        self._stream = _Queued(stream)
        self._connection = Connection(self._stream, self._hear, self._take_request)

    async def serve(self) -> None:
        """Returns when the extension has gone, or has asked the host to stop."""
        async with anyio.create_task_group() as self._tasks:
            self._tasks.start_soon(self._stream.write_forever)
            await self._connection.read()
            self._tasks.cancel_scope.cancel()

    async def ask(
        self, command: str, seconds: float = ANSWER_SECONDS, /, **arguments: object
    ) -> Json:
        try:
            with anyio.move_on_after(seconds):
                return await self._connection.request(command, arguments)
        except Disconnected:
            raise Disconnected("The host has lost its editor window. Try again.") from None
        raise TimedOut(
            f"The editor did not answer within {seconds:g} s. Its window may be "
            "frozen, disconnected or showing a dialog: ask the user to look."
        )

    async def ask_patiently(self, command: str, /, **arguments: object) -> Json:
        """Wait for as long as the window shows signs of life."""

        async def fail_if_frozen() -> NoReturn:
            while True:
                await anyio.sleep(PING_SECONDS)
                await self.ask("ping")

        return await first_of(lambda: self.ask(command, math.inf, **arguments), fail_if_frozen)

    async def tell(self, event: str, /, **body: object) -> None:
        await self._stream.send(encode({"type": "event", "event": event, "body": body}))

    def _hear(self, event: str, body: Json) -> None:
        with tolerated(Exception):  # any debugger's oddities arrive here
            if listener := self.listeners.get(event):
                listener(body)

    def _take_request(self, request: Json) -> None:
        self._tasks.start_soon(self._answer, request)

    async def _answer(self, request: Json) -> None:
        command, body, problem = request["command"], {}, None
        try:
            body = await self.handlers[command](request["arguments"])
        except Exception as error:
            problem = explain(error)
        await self._connection.respond(request, body, problem)


class _Queued(ByteStream):
    """One task writes, so that a sender who is cancelled never leaves half a message."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._outbox, self._unsent = anyio.create_memory_object_stream[bytes](MOST_UNSENT)

    async def receive(self, max_bytes: int = 1 << 16) -> bytes:
        return await self._stream.receive(max_bytes)

    async def send(self, item: bytes) -> None:
        await self._outbox.send(item)

    async def write_forever(self) -> None:
        async for item in self._unsent:
            # The reader learns that the extension has gone.
            with suppress(OSError, anyio.BrokenResourceError):
                await self._stream.send(item)

    async def send_eof(self) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        self._outbox.close()


class Stdio(ByteStream):
    """By threads, which is the one way that also works on Windows."""

    def __init__(self) -> None:
        # Taken for ourselves, so that no stray print or child process can touch them.
        self._input, self._output = os.dup(sys.stdin.fileno()), os.dup(sys.stdout.fileno())
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), sys.stdin.fileno())

    async def receive(self, max_bytes: int = 1 << 16) -> bytes:
        read = anyio.to_thread.run_sync
        if chunk := await read(os.read, self._input, max_bytes, abandon_on_cancel=True):
            return chunk
        raise anyio.EndOfStream

    async def send(self, item: bytes) -> None:
        write = anyio.to_thread.run_sync
        while item:
            item = item[await write(os.write, self._output, item, abandon_on_cancel=True) :]

    async def send_eof(self) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        os.close(self._output)
