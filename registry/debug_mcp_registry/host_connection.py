"""A client's connection to a host. One thread may read it while another writes."""

import sys
from contextlib import suppress

from debug_mcp_common.errors import Refused, TimedOut
from debug_mcp_common.wire import PROTOCOL, Message, decode, encode

if sys.platform == "win32":
    from debug_mcp_registry.windows_pipe import open_channel
else:
    import socket

    def open_channel(address: str, timeout: float) -> socket.socket:
        channel = socket.socket(socket.AF_UNIX)
        try:
            channel.settimeout(timeout)
            channel.connect(address)
        except OSError:
            channel.close()
            raise
        return channel


GREETING_SECONDS = 20.0
_SHUT_BOTH_WAYS = 2


class HostSilentError(TimedOut):
    """Something listens at the address, but it does not answer."""


class HostConnection:
    def __init__(self, address: str, timeout: float = GREETING_SECONDS) -> None:
        self._channel = open_channel(address, timeout)
        self._buffer = bytearray()
        # What the host said of itself in answer to the hello.
        self.host: Message = {}

    @classmethod
    def greet(
        cls, address: str, hello: Message, wait: float = GREETING_SECONDS
    ) -> "HostConnection | None":
        """Connect and say hello. None if there is no host, or it hung up."""
        link = answer = None
        try:
            link = cls(address, wait)
            link.send(encode({"protocol": PROTOCOL, **hello}))
            answer = decode(link.read_line())
        except (TimeoutError, BlockingIOError):
            raise HostSilentError(
                f"The host at {address} has not answered for {wait:g} s. "
                "Run `debug-mcp stop` to end it; the next call starts another."
            ) from None
        except OSError:
            pass
        finally:
            if link and (not answer or "refused" in answer):
                link.close()
        if not (link and answer):
            return None
        if "refused" in answer:
            raise Refused(answer["refused"])
        link.host = answer
        link._channel.settimeout(None)
        return link

    def send(self, data: bytes) -> None:
        self._channel.sendall(data)

    def read_line(self) -> bytes:
        """The next whole line, or nothing at the end. A line cut short is never returned."""
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if not (chunk := self._channel.recv(65536)):
                return b""
            self._buffer += chunk
        line = bytes(self._buffer[: end + 1])
        del self._buffer[: end + 1]
        return line

    def read(self) -> bytes:
        """Whatever comes next, or nothing at the end."""
        chunk, self._buffer = bytes(self._buffer), bytearray()
        return chunk or self._channel.recv(65536)

    def hang_up(self) -> None:
        """End the conversation, waking a thread that is reading."""
        with suppress(OSError):
            self._channel.shutdown(_SHUT_BOTH_WAYS)

    def close(self) -> None:
        self._channel.close()


def ask(address: str, hello: Message, wait: float = GREETING_SECONDS) -> Message | None:
    """The status with which the host at `address` answers `hello`, if there is a host."""
    link = HostConnection.greet(address, hello, wait)
    if link is None:
        return None
    link.close()
    return link.host
