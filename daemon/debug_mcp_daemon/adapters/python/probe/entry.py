"""What the host calls."""

from __future__ import annotations

import dis
import json
import sys
import traceback
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any, Callable

from . import debugger, evaluation, threads, values
from .values import Json

_MAX_LOCALS = 200
_MAX_GLOBALS = 10
_MAX_MESSAGE_CHARS = 1500
_MAX_CAUSES = 5
_NOISE = ("", "Use -v to get more diff")


def install() -> None:
    debugger.stop_stalling()
    debugger.hook_exit()


def call(encoded: str) -> str:
    operation, handle, arguments = json.loads(bytes.fromhex(encoded))
    try:
        if operation in _IN_NO_FRAME:
            result = _IN_NO_FRAME[operation](**arguments)
        elif operation == "exception":
            result = _exception(*debugger.paused_exception(handle))
        else:
            result = _IN_A_FRAME[operation](_frame(handle), **arguments)
    except values.Refusal as error:
        return json.dumps({"error": str(error), "unknown": isinstance(error, evaluation.Unknown)})
    except BaseException as error:
        return json.dumps({"error": _summary(error)})
    return json.dumps({"result": result})


def _frame(handle: int | None) -> FrameType:
    if handle is None:
        raise values.Refusal("There is no frame to evaluate in.")
    return threads.find_frame(handle) if handle < 0 else debugger.paused_frame(handle)


def _locals(frame: FrameType) -> list[Json]:
    variables = values.variables(frame, None)[:_MAX_LOCALS]
    # Each has a budget of its own, so that what is seen of it does not depend on the others.
    described = [values.Describer(60).value(name, item, 3, 0, 20) for name, item in variables]
    for name, item in values.globals_used(frame)[:_MAX_GLOBALS]:
        described.append({**values.Describer(20).value(name, item, 1, 0, 20), "outer": True})
    returned = frame.f_locals.get(debugger.RETURN_VALUES) or {}
    if returned and not _is_unwinding_into(frame):
        for function, item in returned.items():
            described.append(values.Describer(0).value(f"(return) {function}", item, 0, 0, 0, 200))
    returned.clear()
    if isinstance(frame.f_locals, dict):  # or the program would meet it in its own locals()
        frame.f_locals.pop(debugger.RETURN_VALUES, None)
    return described


def _is_unwinding_into(frame: FrameType) -> bool:
    """pydevd records a call that an exception ended as having returned None."""
    if "__exception__" in frame.f_locals:
        return True
    callee: FrameType | None = sys._getframe()
    while callee and callee.f_back is not frame:
        callee = callee.f_back
    if callee and not debugger.is_internal(callee):
        instruction = dis.opname[callee.f_code.co_code[callee.f_lasti]]
        return not instruction.startswith(("RETURN", "YIELD", "INSTRUMENTED_", "RESUME"))
    handled = sys.exc_info()[2]
    return bool(handled and handled.tb_frame is frame and handled.tb_next)


def _exception(error: Any, trail: TracebackType | None) -> Json | None:
    if isinstance(error, (SystemExit, GeneratorExit)) or _is_passing_through(trail):
        return None
    causes = [f"contains {_located(inner)}" for inner in _members(error)[:_MAX_CAUSES]]
    link = error
    while len(causes) < _MAX_CAUSES:
        relation = "caused by" if link.__cause__ is not None else "while handling"
        if link.__cause__ is None and (link.__suppress_context__ or link.__context__ is None):
            break
        link = link.__context__ if link.__cause__ is None else link.__cause__
        causes.append(f"{relation} {_located(link)}")
    return {"type": type(error).__name__, "message": _message(error), "causes": causes}


def _is_passing_through(trail: TracebackType | None) -> bool:
    """Told to stop at every exception, pydevd stops again in each frame that one passes."""
    deeper = list(traceback.walk_tb(trail))[1:]
    return not debugger.is_post_mortem() and not all(debugger.is_library(f) for f, _ in deeper)


def _members(error: Any) -> list[BaseException]:
    is_group = any(base.__name__ == "BaseExceptionGroup" for base in type(error).__mro__)
    return list(error.exceptions) if is_group else []


def _message(error: BaseException) -> str:
    try:
        lines = "\n".join([str(error), *getattr(error, "__notes__", ())]).splitlines()
        text = "\n".join(line for line in lines if line.strip() not in _NOISE)
    except Exception:
        return "<str() failed>"
    excess = len(text) - _MAX_MESSAGE_CHARS
    return f"{text[:_MAX_MESSAGE_CHARS]}... ({excess} more characters)" if excess > 0 else text


def _summary(error: BaseException) -> str:
    message = _message(error)
    return type(error).__name__ + (f": {message}" if message else "")


def _located(error: BaseException) -> str:
    places = list(traceback.walk_tb(error.__traceback__))
    ours = [place for place in places if not debugger.is_library(place[0])] or places
    if not ours:
        return _summary(error)[:300]
    frame, line = ours[-1]
    return f"{_summary(error)[:300]} ({Path(frame.f_code.co_filename).name}:{line})"


_IN_NO_FRAME: dict[str, Callable[..., object]] = {
    "threads": threads.describe,
    "step_in_libraries": debugger.step_in_libraries,
}
_IN_A_FRAME: dict[str, Callable[..., object]] = {
    "locals": _locals,
    "read": values.read,
    "evaluate": evaluation.evaluate,
}
