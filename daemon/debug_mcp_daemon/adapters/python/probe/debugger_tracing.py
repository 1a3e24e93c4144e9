"""How pydevd watches the program: by a trace function, or from Python 3.12 by sys.monitoring."""

from __future__ import annotations

import _thread
import contextlib
import sys
import threading
import types
from typing import Any, Callable, Iterator

from . import isolation
from .debugger import MONITORS, bundled, instance, program_threads
from .debugger_breakpoints import breakpoint_at, breakpoint_places

DISABLE = sys.monitoring.DISABLE if MONITORS else None  # type: ignore[attr-defined]
unobserved_threads: set[int] = set()


def needs_tracing() -> bool:
    if breakpoint_places() != [] or instance().break_on_uncaught_exceptions:
        return True
    return bool(bundled("additional_thread_info").any_thread_stepping())


@contextlib.contextmanager
def unobserved() -> Iterator[None]:
    """No breakpoint or step takes notice of what this thread runs."""
    monitoring = sys.modules["pydevd"].pydevd_sys_monitoring if MONITORS else None
    was_on = monitoring and monitoring.suspend_current_thread_tracing()
    is_outermost = (ident := _thread.get_ident()) not in unobserved_threads
    unobserved_threads.add(ident)
    try:
        yield
    finally:
        if is_outermost:
            unobserved_threads.discard(ident)
        if monitoring and was_on:
            monitoring.resume_current_thread_tracing()


def tracer() -> Any:
    return instance().trace_dispatch


def is_its_tracer(function: Any) -> bool:
    inner = function
    for _ in range(2):  # a partial, perhaps inside a wrapper of ours
        inner = getattr(inner, "func", inner)
    return "pydevd" in str(getattr(inner, "__module__", type(inner).__module__))


def is_tracing_this_thread() -> bool:
    if sys.version_info >= (3, 12):
        return sys.monitoring.get_tool(sys.monitoring.DEBUGGER_ID) == "pydevd"
    return is_its_tracer(sys.gettrace())


def real_settrace() -> Callable[[Any], None]:
    """What stands in its place is written in Python, and so would itself be traced."""
    holder = sys.modules["pydevd_tracing"].TracingFunctionHolder
    return holder._original_tracing or sys.settrace


def can_trace_other_threads() -> bool:
    """It needs a native library for that, which it has for the usual processors."""
    return sys.modules["pydevd_tracing"]._load_python_helper_lib() is not None


def ask_before_tracing_a_thread(should_trace: Callable[[], bool]) -> None:
    debugger = instance()

    def enable_tracing(*args: Any, **options: Any) -> None:
        if args or options or should_trace():
            type(debugger).enable_tracing(debugger, *args, **options)

    debugger.enable_tracing = enable_tracing


def before_a_thread_ends(notice: Callable[[], None]) -> None:
    debugger = instance()

    def disable_tracing() -> None:
        if sys._getframe(1).f_globals.get("__name__") == "_pydev_bundle.pydev_monkey":
            notice()
        type(debugger).disable_tracing(debugger)

    debugger.disable_tracing = disable_tracing


def stop_tracing_this_thread() -> None:
    threading.settrace(None)
    instance().disable_tracing()


def trace_every_thread() -> None:
    threading.settrace(instance().trace_dispatch)
    running = set(sys._current_frames())
    idents = [isolation.ident_of(thread) for thread in program_threads()]
    known = [ident for ident in idents if ident in running]
    sys.modules["pydevd_tracing"].set_trace_to_threads(instance().trace_dispatch, known, False)
    instance().set_tracing_for_untraced_contexts()


def _monitoring() -> Any:
    return sys.modules.get("_pydevd_sys_monitoring._pydevd_sys_monitoring")


def wrap_monitoring(**wrappers: Callable[[Any], Any]) -> None:
    """Put a function around each of its callbacks. Compiled ones cannot be reached."""
    if not (module := _monitoring()):
        return
    for name, wrap in wrappers.items():
        theirs = vars(module).setdefault(f"_unwrapped_{name}", vars(module)[f"_{name}_event"])
        vars(module)[f"_{name}_event"] = wrap(theirs)

    def get_frame(depth: int = 0) -> types.FrameType | None:
        frame = sys._getframe(depth + 1)
        return frame.f_back if frame.f_globals.get("__package__") == __package__ else frame

    def is_stepping(info: Any) -> bool:
        """Its own leaves out a thread that is yet to be held, whose lines we would switch off."""
        return bool(info.pydev_step_cmd != -1 or info.is_in_wait_loop)

    def line_at(info: Any, offset: int) -> int | None:
        """Its own gives a line's first instruction to the line before."""
        return next((n for start, end, n in info.code_obj.co_lines() if start <= offset < end), -1)

    module._getframe, module.FuncCodeInfo.get_line_of_offset = get_frame, line_at
    # It takes 3.13 to report each round of a loop as a line, and so would not ask for jumps.
    module.IS_PY313_OR_GREATER = False
    thread_states().PyDBAdditionalThreadInfo._is_stepping = is_stepping
    module.update_monitor_events()


def thread_states() -> Any:
    """Its `_infos_stepping` is true while a thread steps, or is about to be held."""
    return bundled("additional_thread_info_regular")


def needs_only_lines_of(code: types.CodeType) -> bool:
    debugger, monitoring = instance(), sys.monitoring  # type: ignore[attr-defined]
    if not debugger or debugger.has_plugin_line_breaks or thread_states()._infos_stepping:
        return False
    has_lines = monitoring.get_local_events(monitoring.DEBUGGER_ID, code) & monitoring.events.LINE
    return bool(has_lines) and code.co_name not in debugger.function_breakpoint_name_to_breakpoint


def is_needed_at(frame: types.FrameType) -> bool:
    return bool(instance() and (instance().has_plugin_line_breaks or breakpoint_at(frame)))


def is_this_thread_held() -> bool:
    info = getattr(_monitoring()._thread_local_info, "thread_info", None)
    state = info and info.trace and info.additional_info.pydev_state
    return bool(state == bundled("constants").STATE_SUSPEND)


def forget_jump() -> None:
    vars(_monitoring()._thread_local_info).pop("f_disable_next_line_if_match", None)
