"""Tells the host whether a breakpoint that never hit could have been missed.

The host is in doubt until the program's end, so a program that cuts the connection, or leaves
without a word, leaves it in doubt.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import re
import sys
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType, FunctionType, GeneratorType
from typing import Any

from . import debugger_breakpoints, debugger_frames, debugger_messages, debugger_tracing
from .harmless import STANDARD_LIBRARY, from_class

_LOST = "tracing was lost, as happens when a program calls sys.settrace or overflows its stack"
_MAY_VANISH = rb"\s*(pass|break|continue|(while|if) (True|1):|\.\.\.)\s*(#|$)"


class _State:
    doubt: str | None = None
    ran_at_exit = False
    has_forked = False
    # A shim that starts Python may have run other processes first.
    children_before = 0.0


def install() -> None:
    if "_debug_mcp_launcher" not in sys.modules:
        return  # only a program that we started is watched from its first line
    debugger_messages.send_doubt("the debugger lost touch with the program before its end")
    _State.children_before = _work_of_children()
    atexit.register(_conclude)
    _watch_atexit()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_parent=lambda: setattr(_State, "has_forked", True))
    if sys.version_info < (3, 12):
        _watch_settrace()
        debugger_tracing.before_a_thread_ends(_check_tracing)


def _lose() -> None:
    if _State.doubt is None and debugger_breakpoints.breakpoint_places():
        _State.doubt = _LOST
        debugger_messages.send_doubt(_LOST, is_news=True)


def _watch_settrace() -> None:
    theirs = sys.settrace

    def settrace(function: Any) -> None:
        caller = sys._getframe(1)
        is_the_probe = caller.f_globals.get("__package__") == __package__
        if not (
            is_the_probe
            or debugger_tracing.is_its_tracer(function)
            or debugger_frames.is_internal(caller)
        ):
            _lose()
        theirs(function)

    sys.settrace = settrace


def _check_tracing() -> None:
    if not debugger_tracing.is_tracing_this_thread():
        _lose()


def _watch_atexit() -> None:
    """The last handler to be registered is the first to run."""
    theirs = atexit.register

    def register(function: Any, /, *args: Any, **options: Any) -> Any:
        registered = theirs(function, *args, **options)
        atexit.unregister(_follow_exit_handlers)
        theirs(_follow_exit_handlers)
        return registered

    atexit.register = register


def _follow_exit_handlers() -> None:
    if sys.getprofile():  # the program's own
        _State.ran_at_exit = True
    else:
        sys.setprofile(_on_call_at_exit)


def _on_call_at_exit(frame: FrameType, event: str, argument: object) -> None:
    if event == "call" and _may_hold_breakpoints(frame.f_code.co_filename):
        _State.ran_at_exit = True
        sys.setprofile(None)


def _conclude() -> None:
    if sys.getprofile() is _on_call_at_exit:
        sys.setprofile(None)
    with contextlib.suppress(Exception):  # it may have detached
        _check_tracing()
        debugger_messages.send_doubt(_State.doubt or _unwatched(), is_news=bool(_State.doubt))


def _unwatched() -> str | None:
    if _State.ran_at_exit:
        return "debugpy does not stop in the program's atexit handlers"
    for copy, original in sys.modules["_debug_mcp_launcher"].State.outdated.items():
        if debugger_breakpoints.has_breakpoints_in(original):
            return f"the program may have imported {copy}, an installed copy that differs"
    if _State.has_forked:
        return "the program forked, and a fork may have run it unseen"
    if _work_of_children() > _State.children_before or _has_children():
        return "the program ran other processes, and one may have run it unseen"
    if debugger_breakpoints.breakpoint_places() != [] and (code := _left_to_run()):
        return f"the program's {code.co_name} may run as Python shuts down, which debugpy misses"
    if sys.version_info < (3, 10) and _has_a_breakpoint_that_may_vanish():
        return "Python before 3.10 may compile away a line such as pass, break or continue"
    return None


def _has_a_breakpoint_that_may_vanish() -> bool:
    for path, numbers in debugger_breakpoints.breakpoint_lines().items():
        with contextlib.suppress(OSError):
            lines = dict(enumerate(Path(path).read_bytes().splitlines(), 1))
            if any(re.match(_MAY_VANISH, lines.get(number, b"")) for number in numbers):
                return True
    return False


def _left_to_run() -> CodeType | None:
    """Code of the project's that Python calls once the debugger has gone."""
    objects = gc.get_objects()
    kinds = set(map(type, objects))
    handler = getattr(sys.modules.get("logging"), "Handler", ())
    flushed = [kind for kind in kinds if issubclass(kind, handler)]
    flushed += [type(sys.stdout), type(sys.stderr)]
    methods = [from_class(kind, "__del__") for kind in kinds]
    methods += [from_class(kind, name) for kind in flushed for name in ("flush", "close")]
    codes = [method.__code__ for method in methods if type(method) is FunctionType]
    if GeneratorType in kinds:
        codes += [each.gi_code for each in objects if type(each) is GeneratorType and each.gi_frame]
    ours = (code for code in codes if _may_hold_breakpoints(code.co_filename))
    return next((code for code in ours if code.co_name != "<genexpr>"), None)


@lru_cache(maxsize=1024)
def _may_hold_breakpoints(file: str) -> bool:
    if file.startswith(("<", *STANDARD_LIBRARY)) or "-packages" in file or "debugpy" in file:
        return debugger_breakpoints.has_breakpoints_in(file)
    return True


def _work_of_children() -> float:
    """Of those that it has waited for. Their time would not do: a quick one's rounds to zero."""
    if sys.platform == "win32":
        return 0
    import resource

    return sum(resource.getrusage(resource.RUSAGE_CHILDREN))


def _has_children() -> bool:
    """Any that it has not waited for, even one that has ended."""
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            return True
    return False
