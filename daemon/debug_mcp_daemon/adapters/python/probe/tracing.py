"""The program is traced only where a breakpoint or a step needs it."""

from __future__ import annotations

import _thread
import sys
from types import CodeType, FrameType
from typing import Any, Callable

from . import debugger_breakpoints, debugger_tracing
from .breakpoint_options import Options, is_another_item, options_in

Callback = Callable[..., object]

_changing = _thread.RLock()
# For a line with a condition: its code, the condition's quick test, and its options.
_tests: dict[int, tuple[CodeType, Callable[[Any], object], Options]] = {}
# By thread: where its last jump within one line went.
_jumps: dict[int, int] = {}
# By thread: the frame's id and instruction, if a watchpoint has just stopped it at this line event.
stood_at: dict[int, tuple[int, int]] = {}


class _State:
    can_rest = False
    has_rested = False
    stays_awake = False


def install() -> None:
    debugger_breakpoints.on_breakpoints_changed(_breakpoints_changed)
    if sys.version_info >= (3, 12):
        debugger_tracing.wrap_monitoring(line=_on_line, jump=_on_jump, start_method=_on_start)
    else:
        _State.can_rest = debugger_tracing.can_trace_other_threads()
        debugger_tracing.ask_before_tracing_a_thread(lambda: not rest())


def rest() -> bool:
    """Before 3.12 a trace function slows every line, so this thread has one only if it must."""
    with _changing:
        may_rest = _State.can_rest and not _State.stays_awake
        if is_resting := may_rest and not debugger_tracing.needs_tracing():
            _State.has_rested = True
            debugger_tracing.stop_tracing_this_thread()
        return is_resting


def keep_awake(enabled: bool) -> None:
    _State.stays_awake = enabled


def wake() -> None:
    with _changing:
        if _State.has_rested:
            _State.has_rested = False
            debugger_tracing.trace_every_thread()


def _breakpoints_changed() -> None:
    _tests.clear()
    if _State.has_rested and debugger_tracing.needs_tracing():
        wake()


def _on_start(theirs: Callback) -> Callback:
    """pydevd hears of every call of a function whose lines it has already asked for."""

    def on_start(code: CodeType, offset: int) -> object:
        answer = theirs(code, offset)
        return debugger_tracing.DISABLE if debugger_tracing.needs_only_lines_of(code) else answer

    return on_start


def _on_line(theirs: Callback) -> Callback:
    """It also hears of every line of a function that holds a breakpoint."""
    threads, find_test, get_frame = debugger_tracing.thread_states(), _tests.get, sys._getframe

    def on_line(code: CodeType, line: int) -> object:
        known = find_test(line)
        if known is not None and known[0] is code and not threads._infos_stepping:
            try:
                if not known[1](get_frame(1).f_locals):
                    return None
                known[2].holds_in.add(_thread.get_ident())
            except Exception:
                pass  # it is reported below
        frame = get_frame(1)
        if stood_at and stood_at.pop(_thread.get_ident(), None) == (id(frame), frame.f_lasti):
            return None  # or a step would end where it began
        if _jumps.pop(_thread.get_ident(), frame.f_lasti) != frame.f_lasti:
            debugger_tracing.forget_jump()
        if not (debugger_tracing.is_needed_at(frame) or threads._infos_stepping):
            return debugger_tracing.DISABLE
        try:
            return theirs(code, line)
        finally:
            if known:
                known[2].holds_in.discard(_thread.get_ident())
            else:
                _prepare_test(frame, line)

    return on_line


def _on_jump(theirs: Callback) -> Callback:
    """A jump is all that tells of a new round of a loop on one line."""
    threads = debugger_tracing.thread_states()

    def on_jump(code: CodeType, source: int, target: int) -> object:
        frame = sys._getframe(1)
        if not (debugger_tracing.is_needed_at(frame) or threads._infos_stepping):
            return debugger_tracing.DISABLE
        breakpoint = debugger_breakpoints.breakpoint_at(frame)
        asked = (breakpoint and breakpoint.condition) or ""
        if is_another_item(frame, asked) and not debugger_tracing.is_this_thread_held():
            return debugger_tracing.DISABLE
        # After a jump, it skips the next event of that line. That may come much later.
        _jumps[_thread.get_ident()] = target
        return theirs(code, source, target)

    return on_jump


def _prepare_test(frame: FrameType, line: int) -> None:
    breakpoint = debugger_breakpoints.breakpoint_at(frame)
    options = options_in(breakpoint.condition) if breakpoint else None
    if options and options.was_reached and (test := options.quick_test(frame)):
        _tests[line] = frame.f_code, test, options
