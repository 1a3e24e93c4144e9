"""Lines over a byte stream, bounded in both directions."""

from collections.abc import Callable

import anyio
from anyio.abc import ByteStream

from debug_mcp_common.wire import EDGE_BYTES

# A client that takes nothing for this long is dropped. Its bridge reconnects when it wakes.
SEND_SECONDS = 60.0
DISCONNECTED = (anyio.EndOfStream, anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class LineTooLongError(Exception):
    def __init__(self, ends: bytes) -> None:
        self.ends = ends


class Lines:
    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._buffer = bytearray()
        self._sending = anyio.Lock(fast_acquire=True)
        self._broken = False

    async def receive(self, limit: Callable[[], float]) -> bytes:
        """The next whole line. A longer one is skipped, and one cut short is never returned."""
        searched, too_long = 0, False
        while (end := self._buffer.find(b"\n", searched)) < 0:
            if too_long or (self._buffer and len(self._buffer) > limit()):
                too_long = True
                del self._buffer[EDGE_BYTES:-EDGE_BYTES]
            searched = len(self._buffer)
            self._buffer += await self._stream.receive()
        line = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        if too_long or (len(line) > 2 * EDGE_BYTES and len(line) > limit()):
            raise LineTooLongError(line)
        return line

    async def send(self, line: bytes) -> None:
        async with self._sending:
            if self._broken:
                raise anyio.BrokenResourceError
            self._broken = True  # nothing may follow half a line
            with anyio.fail_after(SEND_SECONDS):
                await self._stream.send(line)
            self._broken = False

    async def wait_for_reader(self) -> None:
        """Hold back while earlier lines wait to be sent, so that they cannot pile up."""
        if self._sending.locked():
            async with self._sending:
                pass
