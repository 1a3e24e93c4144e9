"""Every thread's and asyncio task's stack, read without stopping any of them."""

from __future__ import annotations

import _thread
import itertools
import sys
import weakref
from types import FrameType
from typing import Any, Iterator

from . import debugger, debugger_frames, isolation
from .values import Json, Refusal

# A frame's handle is its thread's number and its depth, so that no frame is kept alive.
_DEPTHS = 100_000
_MAX_TASKS = 2000

_task_numbers: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
_next_task_number = itertools.count(100_001)


def describe(levels: int) -> list[Json]:
    return [
        {
            "id": number,
            "name": name,
            "waiting": waiting,
            "frames": [_frame(number, len(frames) - i, f) for i, f in enumerate(frames[:levels])],
        }
        for number, name, frames, waiting in _stacks()
    ]


def current_task() -> str | None:
    asyncio = sys.modules.get("asyncio")
    loop = getattr(asyncio, "_get_running_loop", lambda: None)()
    task = asyncio.current_task(loop) if asyncio and loop else None
    return task.get_name() if task else None


def find_frame(handle: int) -> FrameType:
    wanted, depth = divmod(-handle, _DEPTHS)
    for number, _, frames, _ in _stacks():
        if number == wanted and depth <= len(frames):
            return frames[-depth]
    raise Refusal("That frame has ended: its thread is still running.")


def _frame(number: int, depth: int, frame: FrameType) -> list[object]:
    path, is_library = debugger_frames.client_path(frame), debugger_frames.is_library(frame)
    return [-(number * _DEPTHS + depth), frame.f_code.co_name, path, frame.f_lineno, is_library]


def _stacks() -> Iterator[tuple[int, str, list[FrameType], str | None]]:
    tops = sys._current_frames()
    # With this frame in it, only a collection would free them all.
    tops[_thread.get_ident()] = sys._getframe(1)
    loops = []
    for thread in debugger.program_threads():
        frames = _program_frames(tops.get(isolation.ident_of(thread) or 0))
        yield debugger.thread_number(thread), thread.name, frames, None
        loops += [f.f_locals.get("self") for f in frames if f.f_code.co_name == "run_forever"]
        # uvloop has no frames of its own.
        runners = (f for f in frames if f.f_globals.get("__name__") == "asyncio.runners")
        loops += [
            f.f_locals.get("loop") or getattr(f.f_locals.get("self"), "_loop", None)
            for f in runners
        ]
    asyncio = sys.modules.get("asyncio")
    for loop in {id(loop): loop for loop in loops}.values():
        if asyncio and isinstance(loop, asyncio.AbstractEventLoop):
            tasks = sorted(asyncio.all_tasks(loop), key=lambda t: (len(t.get_name()), t.get_name()))
            yield from filter(None, map(_task_stack, tasks[:_MAX_TASKS]))
            if unread := tasks[_MAX_TASKS:]:
                rest = f"and {len(unread) - 1} more tasks, not read"
                yield _number_of(unread[0]), unread[0].get_name(), [], rest


def _program_frames(frame: FrameType | None) -> list[FrameType]:
    """Innermost first. In a paused thread, the debugger's own wait sits above the program."""
    frames: list[FrameType] = []
    in_program = False
    innermost_first: list[FrameType] = []
    while frame:
        innermost_first.append(frame)
        frame = frame.f_back
    for frame in reversed(innermost_first):
        if in_program and debugger_frames.is_tracer(frame):
            break
        if not debugger_frames.is_internal(frame):
            frames.append(frame)
            in_program = in_program or not debugger_frames.is_library(frame)
    return frames[::-1]


def _task_stack(task: Any) -> tuple[int, str, list[FrameType], str | None] | None:
    awaited = task.get_coro()
    if getattr(awaited, "cr_running", False):
        return None  # it is on its thread's stack
    frames: list[FrameType] = []
    while frame := getattr(awaited, "cr_frame", None) or getattr(awaited, "gi_frame", None):
        frames.insert(0, frame)
        awaited = getattr(awaited, "cr_await", None) or getattr(awaited, "gi_yieldfrom", None)
    return _number_of(task), task.get_name(), frames, _awaits(task, frames)


def _number_of(task: Any) -> int:
    if task not in _task_numbers:
        _task_numbers[task] = next(_next_task_number)
    return _task_numbers[task]


def _awaits(task: Any, frames: list[FrameType]) -> str | None:
    library = list(itertools.takewhile(debugger_frames.is_library, frames))
    if len(library) == len(frames):  # a library's own task, which does not await itself
        library = library[:-1]
    if library:  # the call that the program made: `Lock.acquire`, `sleep`
        owner = library[-1].f_locals.get("self")
        prefix = "" if owner is None else f"{type(owner).__name__}."
        return f"awaits {prefix}{library[-1].f_code.co_name}"
    future = getattr(task, "_fut_waiter", None)
    if future is None:
        return None
    pending = [child for child in getattr(future, "_children", [future]) if not child.done()]
    names = [child.get_name() if hasattr(child, "get_name") else "a future" for child in pending]
    return "awaits " + ", ".join(names[:5]) + (f" and {len(names) - 5} more" * (len(names) > 5))
