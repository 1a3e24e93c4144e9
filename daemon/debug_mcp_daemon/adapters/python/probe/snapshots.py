"""Before Python 3.13, to read a frame's variables leaves a copy that keeps their objects alive."""

from __future__ import annotations

import ctypes
import inspect
import sys
from types import FrameType

# The ids of the frames that have been read since the stop.
_read: set[int] = set()


def note(frame: FrameType) -> FrameType:
    _read.add(id(frame))
    return frame


def release(top: FrameType) -> None:
    """Empty the copies in the stack of a thread that is being resumed."""
    if sys.version_info >= (3, 13) or not isinstance(top, FrameType):
        return
    frame: FrameType | None = top
    while frame:
        # Before 3.11 the top frame's copy is written back next, and renewed at each line.
        is_safe = frame is not top or sys.version_info >= (3, 11)
        if id(frame) in _read and is_safe and frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            _empty(frame)
        _read.discard(id(frame))
        frame = frame.f_back


def _empty(frame: FrameType) -> None:
    copy, code = frame.f_locals, frame.f_code
    if sys.getrefcount(copy) <= 3:  # or the program holds it, from locals()
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)  # marks it as spent
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            copy.pop(name, None)
