"""Threads stop one at a time, and only where a stop is meant.

Of several threads that stop together, pydevd announces one and resumes all. So each waits here
until the one before it has been resumed.
"""

from __future__ import annotations

import _thread
import contextlib
import math
import sys
import time
from types import FrameType
from typing import Any, Callable

from . import (
    comprehensions,
    debugger_breakpoints,
    debugger_frames,
    debugger_stops,
    snapshots,
    tracing,
)
from .breakpoint_options import options_in

# How long other threads hold back for a step to end. It may be waiting for one of them.
_STEP_SECONDS = 0.3
# How long a thread that has been resumed may take to notice.
_WAKE_SECONDS = 1.0
_POLL_SECONDS = 0.1

_choosing = _thread.allocate_lock()
# Released to wake one waiting thread.
_bell = _thread.allocate_lock()


class _Last:
    """The stop before this one."""

    thread: Any = None
    # Its frame's id and instruction.
    place = (0, 0)
    resumed_at = 0.0
    is_stepping = False


def install() -> None:
    debugger_stops.intercept_stops(_stop, _resumed, tracing.wake, options_in)
    debugger_stops.intercept_resuming(_resuming)


def _stop(thread: Any, reason: str, suspend: Callable[[], None]) -> None:
    frame = debugger_frames.program_frame(sys._getframe())
    breakpoint = debugger_breakpoints.breakpoint_at(frame) if reason == "breakpoint" else None
    # The options of a breakpoint that has any know about comprehensions.
    if (reason == "step" or (breakpoint and not breakpoint.condition)) and _repeats(frame, reason):
        return None
    has_waited = False
    while True:
        with _choosing:
            if _is_free_for(thread):
                # Meanwhile the step may have been given up, or the breakpoint removed or changed.
                if has_waited and reason == "step" and not debugger_stops.is_stepping(thread):
                    return None
                current = breakpoint and debugger_breakpoints.breakpoint_at(frame)
                if _options_of(current) != _options_of(breakpoint):
                    break
                _Last.thread, _Last.place = thread, (id(frame), frame.f_lasti)
                _Last.is_stepping = False
                return suspend()
        has_waited = True
        _bell.acquire(timeout=_POLL_SECONDS)
        debugger_stops.take_requests(thread)
    _ring()
    if current and debugger_stops.is_stopped_by(current, thread, frame):
        _stop(thread, reason, suspend)
    return None


def _options_of(breakpoint: Any) -> object:
    return breakpoint and (breakpoint.condition, breakpoint.hit_condition, breakpoint.is_logpoint)


def _resuming(resume_all: Callable[[], None]) -> None:
    """A thread that took its turn meanwhile would be resumed with the rest."""
    _Last.resumed_at = math.inf
    try:
        resume_all()
    finally:
        _Last.resumed_at = time.monotonic()


def _resumed(thread: Any, frame: FrameType) -> None:
    if thread is _Last.thread:
        _Last.resumed_at, _Last.is_stepping = time.monotonic(), debugger_stops.is_stepping(thread)
    snapshots.release(frame)
    if not debugger_stops.is_stepping(thread):
        tracing.rest()
    _ring()


def _is_free_for(thread: Any) -> bool:
    if debugger_stops.has_announced_a_stop():
        return False
    if thread is _Last.thread:
        is_late = time.monotonic() - _Last.resumed_at > _WAKE_SECONDS
        return is_late or not debugger_stops.is_any_waking()
    if _Last.thread and debugger_stops.is_about_to_stop(_Last.thread):
        return False
    is_any_waking = debugger_stops.is_any_waking()
    patience = _WAKE_SECONDS if is_any_waking else _STEP_SECONDS * _Last.is_stepping
    return time.monotonic() - _Last.resumed_at >= patience


def _repeats(frame: FrameType, reason: str) -> bool:
    loop = comprehensions.loop_at(frame)
    if loop is None:
        return False
    began_inside = _Last.place[0] == id(frame) and _Last.place[1] in loop.offsets
    return frame.f_lineno == loop.line or (reason == "step" and not began_inside)


def _ring() -> None:
    with contextlib.suppress(RuntimeError):  # it has been rung already
        _bell.release()
