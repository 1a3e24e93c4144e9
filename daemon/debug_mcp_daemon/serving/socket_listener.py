"""Listening on a Unix socket that only this user can open."""

import socket
import sys
from contextlib import suppress
from pathlib import Path

import anyio
from anyio.abc import ByteStream

from debug_mcp_daemon.serving.host_lock import file_identity
from debug_mcp_registry.addresses import remove_socket

assert sys.platform != "win32"


class SocketStream(ByteStream):
    """Reads only when asked, so a client that floods us fills its own buffer and not ours.

    anyio's wrapper for a socket reads ahead without limit, and its Unix streams log an error when
    cancelled just as data arrives.
    """

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        self._socket = connected

    async def receive(self, max_bytes: int = 65536) -> bytes:
        while True:
            await anyio.wait_readable(self._socket)
            with suppress(BlockingIOError):
                if data := self._socket.recv(max_bytes):
                    return data
                raise anyio.EndOfStream

    async def send(self, item: bytes) -> None:
        rest = memoryview(item)
        while rest:
            try:
                rest = rest[self._socket.send(rest) :]
            except BlockingIOError:
                await anyio.wait_writable(self._socket)

    async def send_eof(self) -> None:
        self._socket.shutdown(socket.SHUT_WR)

    async def aclose(self) -> None:
        self._socket.close()


class Listener:
    def __init__(self, address: str) -> None:
        self._path = Path(address)
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.bind(address)
            self._path.chmod(0o600)
            self._socket.listen(socket.SOMAXCONN)
        except OSError:
            self._socket.close()
            raise
        self._socket.setblocking(False)
        self._file = file_identity(self._path)

    @classmethod
    async def open(cls, address: str) -> "Listener":
        """The caller holds the host's lock, so a socket already there is stale."""
        remove_socket(address)
        return cls(address)

    def is_reachable(self) -> bool:
        return file_identity(self._path) == self._file

    async def accept(self) -> ByteStream:
        while True:
            await anyio.wait_readable(self._socket)
            with suppress(BlockingIOError, ConnectionError):  # it has already left
                return SocketStream(self._socket.accept()[0])

    def close(self) -> None:
        self._socket.close()
