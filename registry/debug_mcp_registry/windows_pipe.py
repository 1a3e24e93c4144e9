"""The client's end of a named pipe, with the few methods of a socket that a link uses."""

import _winapi
import ctypes
import sys
import time
from ctypes import wintypes
from typing import Any

import psutil

from debug_mcp_common.errors import Refused

assert sys.platform == "win32"

_FORBID_IMPERSONATION = 0x00110000  # SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION


class PipeChannel:
    """Overlapped, since on an ordinary handle a waiting read would block every write."""

    def __init__(self, handle: int, timeout: float | None) -> None:
        self._handle = handle
        self._timeout = timeout
        self._hung_up = _new_event()

    def settimeout(self, timeout: float | None) -> None:
        self._timeout = timeout

    def recv(self, size: int) -> bytes:
        operation, _ = _winapi.ReadFile(self._handle, size, overlapped=True)
        self._finish(operation)
        return bytes(operation.getbuffer() or b"")

    def sendall(self, data: bytes) -> None:
        while data:
            operation, _ = _winapi.WriteFile(self._handle, data, overlapped=True)
            data = data[self._finish(operation) :]

    def shutdown(self, _how: int) -> None:
        ctypes.windll.kernel32.SetEvent(wintypes.HANDLE(self._hung_up))

    def close(self) -> None:
        _winapi.CloseHandle(self._handle)
        _winapi.CloseHandle(self._hung_up)

    def _finish(self, operation: Any) -> int:
        limit = _winapi.INFINITE if self._timeout is None else int(self._timeout * 1000)
        woken_by = _winapi.WaitForMultipleObjects([operation.event, self._hung_up], False, limit)
        if woken_by != _winapi.WAIT_OBJECT_0:
            operation.cancel()
            operation.GetOverlappedResult(True)
            raise TimeoutError if woken_by == _winapi.WAIT_TIMEOUT else BrokenPipeError
        return int(operation.GetOverlappedResult(True)[0])


def open_channel(address: str, timeout: float) -> PipeChannel:
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    flags = _winapi.FILE_FLAG_OVERLAPPED | _FORBID_IMPERSONATION
    deadline = time.monotonic() + timeout
    while True:
        try:
            handle = _winapi.CreateFile(address, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0)
            break
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
            if time.monotonic() > deadline:
                raise TimeoutError from error
            time.sleep(0.005)
    try:
        _check_owner(handle, address)
    except BaseException:
        _winapi.CloseHandle(handle)
        raise
    return PipeChannel(handle, timeout)


def _check_owner(handle: int, address: str) -> None:
    """Anyone may create a pipe of any name, and our hello carries the environment."""
    pid = wintypes.ULONG()
    ctypes.windll.kernel32.GetNamedPipeServerProcessId(wintypes.HANDLE(handle), ctypes.byref(pid))
    try:
        is_ours = psutil.Process(pid.value).username() == psutil.Process().username()
    except psutil.NoSuchProcess:
        raise BrokenPipeError from None
    except psutil.AccessDenied:
        is_ours = False
    if not is_ours:
        raise Refused(f"{address} belongs to another user. Set DEBUG_MCP_HOME to use another.")


def _new_event() -> int:
    return int(ctypes.windll.kernel32.CreateEventW(None, True, False, None))
