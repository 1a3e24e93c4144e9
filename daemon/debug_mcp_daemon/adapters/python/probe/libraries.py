"""Just-my-code skips libraries, but not the library code that a breakpoint or a stop is in."""

from __future__ import annotations

import _thread
import contextlib
from types import FrameType
from typing import Iterator

from . import debugger_breakpoints, debugger_frames
from .breakpoint_options import options_in

# The threads that are listing a stack, and have yet to come to a frame of the project's.
_listing: set[int] = set()


def install() -> None:
    debugger_frames.make_exceptions_to_filters(_is_shown, _is_aimed_at, _listing_a_stack)


@contextlib.contextmanager
def _listing_a_stack() -> Iterator[None]:
    _listing.add(_thread.get_ident())
    try:
        yield
    finally:
        _listing.discard(_thread.get_ident())


def _is_shown(frame: FrameType) -> bool:
    """A stack begins where the program really is, or where it really failed."""
    if _thread.get_ident() not in _listing:
        return False
    if debugger_frames.is_library(frame):
        return True
    _listing.discard(_thread.get_ident())
    return False


def _is_aimed_at(frame: FrameType) -> bool:
    if debugger_breakpoints.breakpoints_in_file_of(frame):
        return True
    options = options_in(debugger_breakpoints.condition_on_function(frame.f_code.co_name))
    return bool(options and options.function and options.function.may_be_in(frame))
