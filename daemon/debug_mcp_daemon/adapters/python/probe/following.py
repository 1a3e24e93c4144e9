"""Tells of each line, call and return of the program's code, whatever pydevd is tracing."""

from __future__ import annotations

import _thread
import contextlib
import dis
import sys
import threading
from types import CodeType, FrameType
from typing import Any, Callable

from . import debugger, debugger_frames, debugger_tracing, tracing
from .values import Refusal

# It is given "line", "call", "yield" or "return", and says whether the thread stopped.
Listener = Callable[[FrameType, str], bool]

_files: dict[str, bool] = {}


class _State:
    listener: Listener | None = None
    tool: int | None = None


def is_followed(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    if (known := _files.get(file)) is None:
        if not debugger.is_attached():
            return False
        is_skipped = debugger_frames.skips_libraries() and debugger_frames.is_library(frame)
        known = not (file.startswith("<") or debugger_frames.is_internal(frame) or is_skipped)
        if not file.startswith("<"):  # there is no end to those
            _files[file] = known
    return known


def nearest(frame: FrameType | None) -> FrameType | None:
    while frame and not is_followed(frame):
        frame = frame.f_back
    return frame


def start(listener: Listener, also: FrameType) -> None:
    """The file of `also` is followed even if it is a library's."""
    _files[also.f_code.co_filename] = True
    _State.listener = listener
    if sys.version_info >= (3, 12):
        return _monitor()
    tracing.keep_awake(True)
    threading.settrace(_Calls(debugger_tracing.tracer()))
    _Calls.install()
    for top in debugger_frames.top_frames().values():
        # A library's frame too: its next line is the one chance to get into its thread.
        for frame in _beneath_the_debugger(top):
            _Lines.install(frame)
    return None


def _beneath_the_debugger(frame: FrameType | None) -> list[FrameType]:
    """What the debugger calls is not traced, and so would never let go of its trace function."""
    frames: list[FrameType] = []
    while frame:
        if frame.f_globals.get("__package__") == __package__:
            frames.clear()
        elif not debugger_frames.is_internal(frame):
            frames.append(frame)
        frame = frame.f_back
    return frames


def stop() -> None:
    _State.listener = None
    _files.clear()
    if sys.version_info < (3, 12):
        tracing.keep_awake(False)
    elif (tool := _State.tool) is not None:
        sys.monitoring.set_events(tool, 0)
        sys.monitoring.free_tool_id(tool)
        _State.tool = None


def _monitor() -> None:
    monitoring: Any = vars(sys)["monitoring"]
    if _State.tool is None:
        _State.tool = next((tool for tool in (4, 3, 5, 2) if not monitoring.get_tool(tool)), None)
        if _State.tool is None:
            raise Refusal("The program has left no sys.monitoring tool free to watch with.")
        monitoring.use_tool_id(_State.tool, "debug-mcp")

    def on(event: str, skip: object = debugger_tracing.DISABLE) -> Callable[..., object]:
        def callback(code: CodeType, *details: Any) -> object:
            frame, listener = sys._getframe(1), _State.listener
            if not (listener and is_followed(frame)):
                return skip
            if event == "jump" and not _loops_within_a_line(code, *details):
                return skip
            tracing.stood_at.pop(_thread.get_ident(), None)
            if listener(frame, "line" if event == "jump" else event) and event == "line":
                tracing.stood_at[_thread.get_ident()] = (id(frame), frame.f_lasti)
            return None

        return callback

    callbacks = {
        "LINE": on("line"),
        "JUMP": on("jump"),
        "PY_START": on("call"),
        "PY_RESUME": on("call"),
        "PY_YIELD": on("yield"),
        "PY_RETURN": on("return"),
        # These two cannot be disabled.
        "PY_THROW": on("call", None),
        "PY_UNWIND": on("return", None),
    }
    for name, callback in callbacks.items():
        monitoring.register_callback(_State.tool, getattr(monitoring.events, name), callback)
    monitoring.set_events(_State.tool, sum(getattr(monitoring.events, name) for name in callbacks))
    monitoring.restart_events()


def _loops_within_a_line(code: Any, source: int, target: int) -> bool:
    lines = (
        line for start, end, line in code.co_lines() for at in (source, target) if start <= at < end
    )
    return target < source and len(set(lines)) == 1


class _Calls:
    """A thread's trace function, around pydevd's."""

    def __init__(self, theirs: Any) -> None:
        self.func = theirs

    @staticmethod
    def install() -> None:
        # With none, the debugger has let this thread go, or the program has taken it.
        if (theirs := sys.gettrace()) and type(theirs) is not _Calls:
            debugger_tracing.real_settrace()(_Calls(theirs))

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not (listener := _State.listener):
            debugger_tracing.real_settrace()(self.func)
            return self.func(frame, event, argument)
        if not is_followed(frame):
            theirs = self.func(frame, event, argument)
            self.install()
            return theirs
        listener(frame, "call")
        theirs = self.func(frame, event, argument) or frame.f_trace
        self.install()
        return _Lines(frame, theirs)


class _Lines:
    """A frame's trace function, around pydevd's."""

    def __init__(self, frame: FrameType, theirs: Any) -> None:
        if type(theirs) is _Lines:
            theirs._frame, theirs = None, theirs._theirs
        self._frame: FrameType | None = frame
        self._theirs: Any = theirs
        self._is_unwinding = False

    @staticmethod
    def install(frame: FrameType) -> None:
        if type(frame.f_trace) is not _Lines:
            frame.f_trace = _Lines(frame, frame.f_trace)

    def __del__(self) -> None:
        """pydevd replaces a frame's trace function at every stop, in code that cannot be hooked."""
        with contextlib.suppress(Exception):
            if self._frame and _State.listener:
                self.install(self._frame)

    def __call__(self, frame: FrameType, event: str, argument: Any) -> Any:
        listener = _State.listener
        has_stopped = False
        if listener and event != "exception" and is_followed(frame):
            has_stopped = listener(frame, self._kind_of(frame, event))
        self._is_unwinding = event == "exception"
        if frame.f_trace is not self:
            replaced: Any = frame.f_trace
            if type(replaced) is _Lines:
                replaced._frame, replaced = None, replaced._theirs
            self._theirs = replaced
        # After a stop on this line, a step would end here again.
        if self._theirs and not (has_stopped and event == "line"):
            self._theirs = self._theirs(frame, event, argument) or self._theirs
        if listener:
            _Calls.install()
        if listener and event != "return":
            return self
        self._frame, frame.f_trace = None, self._theirs
        return self._theirs

    def _kind_of(self, frame: FrameType, event: str) -> str:
        if event != "return" or self._is_unwinding:
            return event
        here, *after = (dis.opname[op] for op in frame.f_code.co_code[frame.f_lasti :][:4:2])
        # Before 3.11, `yield from` steps back in order to run again.
        return "yield" if here == "YIELD_VALUE" or after == ["YIELD_FROM"] else event
