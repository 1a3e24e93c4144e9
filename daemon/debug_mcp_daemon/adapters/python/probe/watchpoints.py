"""Stops when a watched value changes, and tells which line changed it.

Values are compared at each line, call and return, so the line that ran since is the cause.
"""

from __future__ import annotations

import _thread
import itertools
import os
import sys
from types import CodeType, FrameType, SimpleNamespace
from typing import Any, Dict, NamedTuple, Tuple

from . import (
    comprehensions,
    debugger,
    debugger_frames,
    debugger_messages,
    debugger_stops,
    debugger_tracing,
    evaluation,
    following,
)
from .breakpoint_options import Options, options_in
from .effects import Effect
from .likeness import MISSING, UNSET, Copier, are_alike, difference
from .previews import preview
from .values import Json, Refusal
from .watched import Ended, Watched

_IN_PART = "only a part of it can be compared, so a change may be missed: watch an item or a field"
# By thread: its top frame's id and instruction.
Positions = Dict[int, Tuple[int, int]]


class _Running(NamedTuple):
    """The line that a thread has been running since its last event."""

    code: CodeType
    line: int
    # The frame's id and instruction at that event.
    event: tuple[int, int]


class _Watchpoint:
    def __init__(self, watched: Watched) -> None:
        self.watched = watched
        # The host's id for it, while it is enabled.
        self.number: int | None = None
        self.options: Options | None = None
        self.positions: Positions = {}
        self._has_warned = False
        self.look_afresh()

    def look_afresh(self) -> None:
        self._note(*self._look())

    def has_changed(self) -> bool:
        return not are_alike(self._copy, self._look()[1])

    def take_change(self) -> Json | None:
        old, was = self._copy, self._text
        self._note(*self._look())
        if not (part := difference(old, self._copy)):
            return None
        name = self.watched.name
        # The whole says more than its first part to differ, unless it is cut before that.
        if was != self._text:
            return {"name": name, "old": was, "new": self._text}
        texts = part[1:3] if part[0] else (was, was)
        return {"name": name + part[0], "old": texts[0], "new": texts[1], "remark": part[3]}

    def wants_a_stop(self, frame: FrameType) -> bool:
        if not self.options:
            return True
        # Its condition may name the variable, which the frame that changed it may not have.
        root = self.watched.read_root()
        visible = {**frame.f_locals, **({} if root is MISSING else {self.watched.root: root})}
        scope: Any = SimpleNamespace(f_globals=frame.f_globals, f_locals=visible)
        return self.options.stops(scope, by_name=False)

    def tell(self, problem: str) -> None:
        if self.number is not None:
            debugger_messages.send_output(f"<<error {self.number}>>{problem}\n")

    def _look(self) -> tuple[Any, Any]:
        value, copier = self.watched.read(), Copier()
        copy = copier.copy(value)
        if not (copier.is_whole or self._has_warned or self.number is None):
            self._has_warned = True
            self.tell(_IN_PART)
        return value, copy

    def _note(self, value: Any, copy: Any) -> None:
        self._copy, self._text = copy, UNSET if value is MISSING else preview(value)


_handles = itertools.count(1)
_known: dict[int, _Watchpoint] = {}
_running: dict[int, _Running] = {}
_judging = _thread.allocate_lock()


class _State:
    debuggers_threads = 0


def install() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_forget_all)  # they are the parent's


def add(frame: FrameType, path: list[str]) -> int:
    try:
        watchpoint = _Watchpoint(Watched(frame, path))
    except Effect:
        raise Refusal("It cannot be watched: to read it would run the program's code.") from None
    following.start(_on_event, frame)
    handle = next(_handles)
    _known[handle] = watchpoint
    _State.debuggers_threads = debugger.count_its_threads()
    for ident, top in debugger_frames.top_frames().items():
        _set_running(ident, frame if ident == _thread.get_ident() else following.nearest(top), top)
    watchpoint.positions = _positions()
    return handle


def enable(wanted: list[tuple[int, int, str | None]]) -> list[bool | None]:
    """Each is a handle, the host's id and its options. Says of each whether it has a value."""
    asked = {handle: (number, options_in(options)) for handle, number, options in wanted}
    has_value = {}
    for handle, watchpoint in list(_known.items()):
        was_enabled = watchpoint.number is not None
        watchpoint.number, watchpoint.options = asked.get(handle, (None, None))
        try:
            if not was_enabled:
                watchpoint.look_afresh()
            has_value[handle] = watchpoint.watched.read() is not MISSING
        except Ended:
            remove(handle)
    return [has_value.get(handle) for handle in asked]


def remove(handle: int) -> None:
    if _known.pop(handle, None) and not _known:
        _forget_all()


def excuse_changes() -> None:
    """What an evaluation did is no line's doing."""
    for handle, watchpoint in list(_known.items()):
        try:
            watchpoint.look_afresh()
        except (Ended, Effect) as end:
            _end(handle, watchpoint, end)


def _forget_all() -> None:
    _known.clear()
    _running.clear()
    following.stop()


def _end(handle: int, watchpoint: _Watchpoint, why: BaseException) -> None:
    watchpoint.tell(str(why) or "it ended, since to read it would now run the program's code")
    remove(handle)


def _on_event(frame: FrameType, event: str) -> bool:
    ident = _thread.get_ident()
    if ident in debugger_tracing.unobserved_threads or ident in evaluation.busy:
        return False
    if not debugger.is_attached():
        _forget_all()
        return False
    changes = []
    positions = _positions()
    for handle, watchpoint in list(_known.items()):
        try:
            if watchpoint.number is not None and (change := _check(watchpoint, frame, positions)):
                changes.append(change)
        except (Ended, Effect) as end:
            _end(handle, watchpoint, end)
        except Exception:
            pass  # another thread changed it meanwhile, or the stack is full: look again later
    is_leaving = event in ("yield", "return")
    _set_running(ident, following.nearest(frame.f_back) if is_leaving else frame, frame)
    if changes:
        debugger_stops.stop_for(changes, frame, event, following.nearest(frame.f_back))
    if event == "return":
        _see_off(frame)
    return bool(changes)


def _check(watchpoint: _Watchpoint, frame: FrameType, positions: Positions) -> Json | None:
    if not watchpoint.has_changed():
        watchpoint.positions = positions
        return None
    home = watchpoint.watched.frame
    if (
        home
        and (loop := comprehensions.loop_at(home))
        and watchpoint.watched.root in loop.variables
    ):
        return None  # it has only borrowed the name
    with _judging:
        causes, change = _causes(watchpoint.positions), watchpoint.take_change()
        watchpoint.positions = positions
    if change and watchpoint.wants_a_stop(frame):
        return {**change, "breakpoint": watchpoint.number, "by": causes}
    return None


def _see_off(frame: FrameType) -> None:
    for handle, watchpoint in list(_known.items()):
        try:
            if watchpoint.watched.frame is frame:
                watchpoint.watched.outlive_its_frame()
        except Ended as end:
            _end(handle, watchpoint, end)


def _set_running(ident: int, frame: FrameType | None, event: FrameType) -> None:
    if frame:
        _running[ident] = _Running(frame.f_code, frame.f_lineno, (id(event), event.f_lasti))
    else:
        _running.pop(ident, None)


def _positions() -> Positions:
    if _thread._count() <= _State.debuggers_threads:
        return {}
    tops = sys._current_frames()
    del tops[_thread.get_ident()]
    return {ident: (id(top), top.f_lasti) for ident, top in tops.items()}


def _causes(before: Positions) -> list[Any]:
    """This thread's line, and that of any other that has run since the value was last the same."""
    suspects = [_thread.get_ident()]
    for ident, top in debugger_frames.top_frames().items():
        has_moved = ident != suspects[0] and before.get(ident) != (id(top), top.f_lasti)
        if has_moved and not _is_held(ident, top):
            suspects.append(ident)
    lines = dict.fromkeys(_running[one][:2] if one in _running else None for one in suspects)
    return [
        line and (debugger_frames.client_path_of(line[0].co_filename), line[1], line[0].co_name)
        for line in lines
    ]


def _is_held(ident: int, top: FrameType) -> bool:
    """Whether it has run only the debugger's code since it last compared the values."""
    running, frame = _running.get(ident), top
    while running and (caller := frame.f_back):
        if (id(caller), caller.f_lasti) == running.event:
            return debugger_frames.is_internal(frame)
        frame = caller
    return False
