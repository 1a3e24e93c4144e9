"""Listening on a Windows named pipe that only this user can open.

anyio has no pipes, and asyncio's own pipe server lets every user read them. So this creates each
pipe itself and hands it to asyncio's proactor.
"""

import _winapi
import asyncio
import sys
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import ByteStream

assert sys.platform == "win32"

from asyncio.windows_utils import PipeHandle  # noqa: E402

import win32api  # noqa: E402
import win32pipe  # noqa: E402
import win32security  # noqa: E402

BUFFER_BYTES = 65536
_REJECT_REMOTE_CLIENTS = 0x8


class PipeStream(ByteStream):
    def __init__(self, pipe: PipeHandle) -> None:
        self._pipe = pipe

    async def receive(self, max_bytes: int = BUFFER_BYTES) -> bytes:
        try:
            data = await _proactor().recv(self._pipe, max_bytes)
        except (OSError, ValueError) as error:
            raise anyio.BrokenResourceError from error
        if not data:
            raise anyio.EndOfStream
        return bytes(data)

    async def send(self, item: bytes) -> None:
        try:
            while item:
                item = item[await _proactor().send(self._pipe, item) :]
        except (OSError, ValueError) as error:
            raise anyio.BrokenResourceError from error

    async def send_eof(self) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        self._pipe.close()


class Listener:
    def __init__(self, address: str) -> None:
        self._address = address
        self._security = _this_user_only()
        self._waiting = self._new_instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)

    @classmethod
    async def open(cls, address: str) -> "Listener":
        """A pipe's name stays taken until the last client of a dead host has let go of it."""
        for _ in range(250):
            try:
                return cls(address)
            except PermissionError:
                await anyio.sleep(0.02)
        return cls(address)

    def is_reachable(self) -> bool:
        return True  # a pipe has no file to lose

    async def accept(self) -> ByteStream:
        with suppress(OSError):  # the client has already left, as its stream will show
            await _proactor().accept_pipe(self._waiting)
        connected, self._waiting = self._waiting, self._new_instance()
        return PipeStream(connected)

    def close(self) -> None:
        self._waiting.close()

    def _new_instance(self, flags: int = 0) -> PipeHandle:
        try:
            handle = win32pipe.CreateNamedPipe(
                self._address,
                _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED | flags,
                _REJECT_REMOTE_CLIENTS,
                _winapi.PIPE_UNLIMITED_INSTANCES,
                BUFFER_BYTES,
                BUFFER_BYTES,
                0,
                self._security,
            )
        except win32api.error as error:
            raise OSError(0, error.strerror, self._address, error.winerror) from error
        return PipeHandle(handle.Detach())


def _this_user_only() -> Any:
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32security.TOKEN_QUERY)
    user, _ = win32security.GetTokenInformation(token, win32security.TokenUser)
    rule = f"D:P(A;;GA;;;{win32security.ConvertSidToStringSid(user)})"
    attributes = win32security.SECURITY_ATTRIBUTES()
    attributes.bInheritHandle = False
    attributes.SECURITY_DESCRIPTOR = (
        win32security.ConvertStringSecurityDescriptorToSecurityDescriptor(
            rule, win32security.SDDL_REVISION_1
        )
    )
    return attributes


def _proactor() -> Any:
    return asyncio.get_running_loop()._proactor  # type: ignore[attr-defined]
