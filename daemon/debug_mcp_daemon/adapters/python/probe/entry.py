"""What the host calls."""

from __future__ import annotations

import dis
import json
import os
import sys
import traceback
from pathlib import Path
from types import CodeType, FrameType, TracebackType
from typing import Any, Callable

from . import (
    children,
    debugger,
    debugger_frames,
    debugger_messages,
    debugger_stops,
    evaluation,
    exception_types,
    isolation,
    libraries,
    snapshots,
    threads,
    tracing,
    turns,
    values,
    vigil,
    watchpoints,
)
from .effects import Effect, without_effects
from .harmless import stored_in
from .previews import preview
from .values import Json

_MAX_LOCALS = 200
_MAX_GLOBALS = 10
_MAX_MESSAGE_CHARS = 1500
_MAX_CAUSES = 5
_MAX_CAUSE_CHARS = 300
_NOISE = ("", "Use -v to get more diff")
# The function that a trace is stepping through.
_traced: list[CodeType] = []


def install() -> None:
    debugger.self_test()
    isolation.isolate()
    debugger.keep_quiet()
    tracing.install()
    turns.install()
    children.install()
    debugger_messages.stop_stalling()
    debugger_messages.hook_exit()
    libraries.install()
    vigil.install()
    watchpoints.install()


def call(encoded: str) -> str:
    operation, handle, arguments = json.loads(bytes.fromhex(encoded))
    try:
        if operation in _IN_NO_FRAME:
            result = _IN_NO_FRAME[operation](**arguments)
        elif operation == "exception":
            result = _exception(*debugger_frames.paused_exception(handle))
        else:
            result = _IN_A_FRAME[operation](snapshots.note(_frame(handle)), **arguments)
    except values.Refusal as error:
        return json.dumps({"error": str(error)})
    except BaseException as error:
        return json.dumps({"error": _summary(error)})
    return json.dumps({"result": result})


def _frame(handle: int | None) -> FrameType:
    if handle is None:
        raise values.Refusal("There is no frame to evaluate in.")
    return threads.find_frame(handle) if handle < 0 else debugger_frames.paused_frame(handle)


def _evaluate(frame: FrameType, source: str) -> Json:
    try:
        return evaluation.evaluate(frame, source)
    finally:
        watchpoints.excuse_changes()


def _locals(frame: FrameType) -> tuple[list[Json], list[Json], str | None, int]:
    variables = values.variables(frame, None)
    variables, unread = variables[:_MAX_LOCALS], len(variables[_MAX_LOCALS:])
    handled = _handled_in(frame)
    if handled is not None and not any(item is handled for _, item in variables):
        variables.insert(0, ("(handling)", handled))
    # Each has a budget of its own, so that what is seen of it does not depend on the others.
    described = [values.Describer(60).value(name, item, 3, 0, 20) for name, item in variables]
    for name, item in values.globals_used(frame)[:_MAX_GLOBALS]:
        described.append({**values.Describer(20).value(name, item, 1, 0, 20), "outer": True})
    returned = frame.f_locals.get(debugger_frames.RETURN_VALUES) or {}
    calls = returned.items() if returned and not _is_unwinding_into(frame) else ()
    results = [values.Describer(0).value(name, item, 0, 0, 0, 200) for name, item in calls]
    returned.clear()
    if isinstance(frame.f_locals, dict):  # or the program would meet it in its own locals()
        frame.f_locals.pop(debugger_frames.RETURN_VALUES, None)
    return described, results, threads.current_task(), unread


def _handled_in(frame: FrameType) -> BaseException | None:
    """The exception whose `except` or `finally` block this frame is in."""
    _, error, trail = sys.exc_info()
    is_told_anyway = debugger_stops.is_post_mortem() or debugger_frames.is_in_a_trace()
    return error if trail and trail.tb_frame is frame and not is_told_anyway else None


def _is_unwinding_into(frame: FrameType) -> bool:
    """pydevd records a call that an exception ended as having returned None."""
    if "__exception__" in frame.f_locals:
        return True
    callee: FrameType | None = sys._getframe()
    while callee and callee.f_back is not frame:
        callee = callee.f_back
    if callee and not debugger_frames.is_internal(callee):
        instruction = dis.opname[callee.f_code.co_code[callee.f_lasti]]
        return not instruction.startswith(("RETURN", "YIELD", "INSTRUMENTED_", "RESUME"))
    handled = sys.exc_info()[2]
    return bool(handled and handled.tb_frame is frame and handled.tb_next)


def _exception(error: Any, trail: TracebackType | None) -> Json | None:
    launcher = sys.modules.get("_debug_mcp_launcher")
    about = launcher.State.failures.get(launcher._thread.get_ident(), {}) if launcher else {}
    is_an_exit = isinstance(error, (SystemExit, GeneratorExit))
    # A test fails if it calls sys.exit.
    if is_an_exit and not (exception_types.is_named(type(error)) or "test" in about):
        return None
    if _is_elsewhere(trail) or not exception_types.is_wanted(error):
        return None
    members = exception_types.members(error)
    causes = [f"contains {_located(inner)}" for inner in members[:_MAX_CAUSES]]
    if len(members) > _MAX_CAUSES:
        causes.append(f"contains {len(members) - _MAX_CAUSES} more")
    causes[:0] = _origin(trail)
    link = error
    for count in range(_MAX_CAUSES + 1):
        relation = "caused by" if link.__cause__ is not None else "while handling"
        if link.__cause__ is None and (link.__suppress_context__ or link.__context__ is None):
            break
        link = link.__context__ if link.__cause__ is None else link.__cause__
        causes.append(f"{relation} {_located(link) if count < _MAX_CAUSES else 'earlier ones'}")
    return {"type": type(error).__name__, "message": _message(error), "causes": causes, **about}


def _origin(trail: TracebackType | None) -> list[str]:
    """An exception in flight has left the library's frames, so the stack lacks them."""
    deeper = [] if debugger_stops.is_post_mortem() else list(traceback.walk_tb(trail))[1:]
    return [
        f"raised at {debugger_frames.client_path(frame)}:{line} in {frame.f_code.co_name}"
        for frame, line in deeper[-1:]
    ]


def _is_elsewhere(trail: TracebackType | None) -> bool:
    """Told to stop at every exception, pydevd stops again in each frame that one passes."""
    frames = [frame for frame, _ in traceback.walk_tb(trail)]
    if debugger_stops.is_post_mortem() or not frames:
        return False
    if _traced:
        return frames[0].f_code is not _traced[0]
    return not all(map(debugger_frames.is_library, frames[1:]))


def _message(error: BaseException, limit: int = _MAX_MESSAGE_CHARS) -> str:
    try:
        lines = "\n".join(
            [without_effects(str, error), *stored_in(error).get("__notes__", ())]
        ).splitlines()
        text = "\n".join(line for line in lines if line.strip() not in _NOISE)
    except Effect:
        return f"{preview(error.args)} [str() not run: evaluate it to run it]"
    except BaseException:
        return "<str() failed>"
    if (excess := len(text) - limit) <= 0:
        return text
    if "Traceback (most recent call last)" in text[:50]:  # a worker's, which ends where it failed
        tail = text[max(excess, text.find('  File "', excess)) :]
        return f"({len(text) - len(tail)} earlier characters) ...\n{tail}"
    return f"{text[:limit]}... ({excess} more characters)"


def _summary(error: BaseException, limit: int = _MAX_MESSAGE_CHARS) -> str:
    message = _message(error, limit)
    return type(error).__name__ + (f": {message}" if message else "")


def _located(error: BaseException) -> str:
    places = list(traceback.walk_tb(error.__traceback__))
    ours = [place for place in places if not debugger_frames.is_library(place[0])] or places
    if not ours:
        return _summary(error, _MAX_CAUSE_CHARS)
    frame, line = ours[-1]
    return f"{_summary(error, _MAX_CAUSE_CHARS)} ({Path(frame.f_code.co_filename).name}:{line})"


_IN_NO_FRAME: dict[str, Callable[..., object]] = {
    "threads": threads.describe,
    "interrupt": evaluation.interrupt,
    "search_path": lambda: [os.path.abspath(entry) for entry in sys.path if type(entry) is str],
    "step_in_libraries": debugger_frames.step_in_libraries,
    "untrace_exceptions": _traced.clear,
    "narrow_exceptions": exception_types.narrow,
    "enable_watchpoints": watchpoints.enable,
    "remove_watchpoint": watchpoints.remove,
}
_IN_A_FRAME: dict[str, Callable[..., object]] = {
    "address": id,
    "locals": _locals,
    "trace_exceptions": lambda frame: _traced.append(frame.f_code),
    "read": values.read,
    "evaluate": _evaluate,
    "lacks": evaluation.lacks,
    "watch": watchpoints.add,
}
