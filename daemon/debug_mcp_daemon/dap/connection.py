"""One conversation with a debug adapter: requests out; responses, events and requests in."""

import itertools
import re
from collections.abc import Callable

import anyio
from anyio.abc import ByteStream

from debug_mcp_common.errors import Disconnected, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap import wire_log
from debug_mcp_daemon.dap.framing import Decoder, encode
from debug_mcp_daemon.faults import tolerated

CLOSED = "the debugger closed the connection"
_STREAM_ENDED = (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class Pending:
    """A request that was sent."""

    def __init__(self) -> None:
        self.answered = anyio.Event()
        self.response: Json | None = None

    async def body(self) -> Json:
        await self.answered.wait()
        if self.response is None:
            raise Disconnected(CLOSED)
        if not self.response.get("success"):
            raise Refused(_error_text(self.response))
        return self.response.get("body") or {}


def _error_text(response: Json) -> str:
    body = response.get("body")
    error = body.get("error") if isinstance(body, dict) else None
    error = error if isinstance(error, dict) else {}
    variables = error.get("variables") or {}
    text = re.sub(
        r"\{(\w+)\}", lambda name: str(variables.get(name[1], name[0])), error.get("format") or ""
    )
    return str(text or response.get("message") or f"{response.get('command')} failed").strip()


class Connection:
    """The owner runs `read` in a task. Callers put their own deadline on each request."""

    def __init__(
        self,
        stream: ByteStream,
        on_event: Callable[[str, Json], None],
        on_request: Callable[[Json], object],
        label: str = "",
    ) -> None:
        """With a label, its traffic goes to the wire log."""
        self._label = label
        self._stream = stream
        self._on_event = on_event
        self._on_request = on_request
        self._sequence = itertools.count(1)
        self._pending: dict[int, Pending] = {}
        self._writing = anyio.Lock(fast_acquire=True)
        self.closed = anyio.Event()

    async def read(self) -> None:
        """Dispatch messages until the stream ends, then fail every request still unanswered."""
        decoder = Decoder()
        try:
            while chunk := await self._receive():
                for message in decoder.feed(chunk):
                    self._dispatch(message)
        finally:
            self.closed.set()
            for pending in self._pending.values():
                pending.answered.set()
            self._pending.clear()

    async def request(self, command: str, arguments: Json) -> Json:
        return await (await self.send(command, arguments)).body()

    async def send(self, command: str, arguments: Json) -> Pending:
        if self.closed.is_set():
            raise Disconnected(CLOSED)
        sequence = next(self._sequence)
        pending = self._pending[sequence] = Pending()
        await self._write(
            {"seq": sequence, "type": "request", "command": command, "arguments": arguments}
        )
        return pending

    async def respond(self, request: Json, body: Json, error: str | None = None) -> None:
        response = {
            "seq": next(self._sequence),
            "type": "response",
            "request_seq": request.get("seq", 0),
            "command": request.get("command"),
            "success": error is None,
            "body": body,
        }
        with tolerated():
            await self._write(response | ({"message": error} if error else {}))

    async def _receive(self) -> bytes:
        try:
            return await self._stream.receive()
        except _STREAM_ENDED:
            return b""

    async def _write(self, message: Json) -> None:
        wire_log.record(self._label, "->", message)
        try:
            async with self._writing:
                await self._stream.send(encode(message))
        except _STREAM_ENDED:
            raise Disconnected(CLOSED) from None

    def _dispatch(self, message: Json) -> None:
        wire_log.record(self._label, "<-", message)
        match message.get("type"):
            case "event":
                self._on_event(message.get("event", ""), message.get("body") or {})
            case "request":
                self._on_request(message)
            case "response" if pending := self._pending.pop(message.get("request_seq", 0), None):
                pending.response = message
                pending.answered.set()
