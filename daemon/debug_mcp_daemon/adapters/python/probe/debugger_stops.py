"""How pydevd stops and resumes a thread."""

from __future__ import annotations

import _thread
import re
import threading
import types
from typing import Any, Callable

from . import isolation
from .debugger import MONITORS, bundled, instance, stop_notifier, thread_number
from .debugger_breakpoints import breakpoint_at
from .debugger_messages import send_about_breakpoints

_STEPS = "CMD_STEP_(INTO|OVER|RETURN)"
# The threads whose line's breakpoint has had its say, and that are about to wait.
_judged: set[int] = set()


def intercept_stops(
    stop: Callable[[Any, str, Callable[[], None]], None],
    resumed: Callable[[Any, types.FrameType], None],
    on_suspending: Callable[[], None],
    options_in: Callable[[str | None], Any],
) -> None:
    """`stop` gets a thread that is about to stop, why, and the call that makes it do so."""
    debugger, commands = instance(), bundled("comm_constants")
    steps = {number for name, number in vars(commands).items() if re.match(_STEPS, name)}
    kind, suspended = type(debugger), bundled("constants").STATE_SUSPEND

    def set_suspend(thread: Any, stop_reason: int, *args: Any, **options: Any) -> None:
        def suspend() -> None:
            stop_notifier()._pause_requested = False  # or a bystander would announce this stop
            _judged.add(_thread.get_ident())
            on_suspending()
            kind.set_suspend(debugger, thread, stop_reason, *args, **options)

        if options.get("is_pause") or isolation.ident_of(thread) != _thread.get_ident():
            kind.set_suspend(debugger, thread, stop_reason, *args, **options)
            return on_suspending()
        is_line = stop_reason == commands.CMD_SET_BREAK and "suspend_requested" not in options
        # A bystander that is resumed as it is about to wait takes its hold for a step.
        if stop_reason != commands.CMD_THREAD_SUSPEND:
            stop(thread, "step" if stop_reason in steps else "breakpoint" * is_line, suspend)
        if MONITORS or not is_line:  # here pydevd goes on to wait, even if the stop was declined
            _judged.add(_thread.get_ident())
        return None

    def handle_breakpoint_condition(info: Any, breakpoint: Any, frame: types.FrameType) -> Any:
        if ours := options_in(breakpoint.condition):
            holds = ours.stops(frame, by_name=not hasattr(breakpoint, "line"))
        else:
            holds = kind.handle_breakpoint_condition(debugger, info, breakpoint, frame)
        if info.pydev_state == suspended:
            _judged.add(_thread.get_ident())
        return holds

    def do_wait_suspend(thread: Any, frame: Any, event: str, *args: Any, **options: Any) -> None:
        was_judged = _thread.get_ident() in _judged
        _judged.discard(_thread.get_ident())
        if is_suspended(thread):
            kind.do_wait_suspend(debugger, thread, frame, event, *args, **options)
            resumed(thread, frame)
        # pydevd skips the breakpoint on a bystander's line, even if it is resumed before it waits.
        breakpoint = None if was_judged or event != "line" else breakpoint_at(frame)
        if breakpoint:
            if is_stopped_by(breakpoint, thread, frame):
                set_suspend(thread, commands.CMD_SET_BREAK)
            _judged.add(_thread.get_ident())
            do_wait_suspend(thread, frame, event, *args, **options)

    debugger.set_suspend, debugger.do_wait_suspend = set_suspend, do_wait_suspend
    debugger.handle_breakpoint_condition = handle_breakpoint_condition


def intercept_resuming(resuming: Callable[[Callable[[], None]], None]) -> None:
    """`resuming` gets the call that resumes the threads, which it does one by one."""
    theirs = bundled("thread_lifecycle").resume_threads

    def resume_threads(*args: Any, **options: Any) -> None:
        resuming(lambda: theirs(*args, **options))

    bundled("api").resume_threads = bundled("comm").resume_threads = resume_threads


def stop_for(
    changes: list[Any], frame: types.FrameType, event: str, caller: types.FrameType | None
) -> None:
    """Stop this thread for watchpoints. It returns when the thread is resumed."""
    debugger, commands, thread = instance(), bundled("comm_constants"), threading.current_thread()
    info = debugger.set_additional_thread_info(thread)
    debugger.set_suspend(thread, commands.CMD_SET_FUNCTION_BREAK)
    send_about_breakpoints(changes=changes, threadId=thread_number(thread))
    _judged.discard(_thread.get_ident())  # a breakpoint on this line has yet to have its say
    debugger.do_wait_suspend(thread, frame, "line" if event == "line" else "call", None)
    if MONITORS and event == "return" and info.pydev_step_stop is frame:
        # It is too late for pydevd to hear of this return.
        info.pydev_step_stop = caller
        info.pydev_step_cmd = commands.CMD_STEP_OVER if caller else commands.CMD_STEP_INTO_MY_CODE
        debugger.set_trace_for_frame_and_parents(_thread.get_ident(), caller)


def is_stopped_by(breakpoint: Any, thread: Any, frame: types.FrameType) -> bool:
    """Asking counts as a hit."""
    if breakpoint.is_logpoint:
        return False
    holds = instance().handle_breakpoint_condition
    return not breakpoint.has_condition or bool(holds(thread.additional_info, breakpoint, frame))


def take_requests(thread: Any) -> None:
    """Do what the client has asked of this thread, as it would if it were suspended."""
    thread_id = bundled("constants").get_thread_id(thread)
    queue, _ = instance().get_internal_queue_and_event(thread_id)
    while not queue.empty():
        queue.get().do_it(instance())


def is_suspended(thread: Any) -> bool:
    return bool(thread.additional_info.pydev_state == bundled("constants").STATE_SUSPEND)


def is_stepping(thread: Any) -> bool:
    return bool(thread.additional_info.pydev_original_step_cmd != -1)


def is_about_to_stop(thread: Any) -> bool:
    """For a reason of its own, rather than for a pause or another thread's stop."""
    is_bystander = thread.stop_reason == bundled("comm_constants").CMD_THREAD_SUSPEND
    return is_suspended(thread) and not is_bystander


def has_announced_a_stop() -> bool:
    notifier = stop_notifier()
    return bool(notifier._last_resume_notification_time < notifier._last_suspend_notification_time)


def is_any_waking() -> bool:
    """Whether a thread has been resumed, and has yet to leave its wait."""
    return not all(map(is_suspended, list(stop_notifier()._suspended_thread_id_to_thread.values())))


def is_post_mortem() -> bool:
    reason = getattr(threading.current_thread(), "stop_reason", None)
    return bool(reason == bundled("comm_constants").CMD_ADD_EXCEPTION_BREAK)
