"""Windows job objects: the system ends a job's processes when its last handle closes."""

import ctypes
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import wintypes

assert sys.platform == "win32"

CREATE_SUSPENDED = 0x4
_EXTENDED_LIMIT_INFORMATION = 9
_LIMITS_SIZE = 144 if struct.calcsize("P") == 8 else 112
_LIMIT_FLAGS_OFFSET = 16
_KILL_ON_JOB_CLOSE = 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0101

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = wintypes.HANDLE


@contextmanager
def confined(pid: int) -> Iterator[None]:
    """End `pid` and all that it starts on leaving, or when this process dies."""
    job = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
    allowed = ctypes.create_string_buffer(_LIMITS_SIZE)
    struct.pack_into("I", allowed, _LIMIT_FLAGS_OFFSET, _KILL_ON_JOB_CLOSE)
    _kernel32.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, allowed, _LIMITS_SIZE)
    process = wintypes.HANDLE(_kernel32.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
    _kernel32.AssignProcessToJobObject(job, process)  # if it fails, the tree's mark still serves
    _kernel32.CloseHandle(process)
    try:
        yield
    finally:
        _kernel32.CloseHandle(job)
