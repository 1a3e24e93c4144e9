"""Frames as pydevd sees them: whose they are, which it passes over, and those of a stop."""

from __future__ import annotations

import _thread
import sys
import traceback
import types
from typing import Any, Callable, ContextManager

from . import isolation
from .debugger import bundled, ids, instance, program_threads

RETURN_VALUES = "__pydevd_ret_val_dict"
_just_my_code: list[bool] = []


def is_internal(frame: types.FrameType) -> bool:
    debugger = instance()
    return bool(debugger.get_file_type(frame) == debugger.PYDEV_FILE)


def is_tracer(frame: types.FrameType) -> bool:
    return "pydevd" in frame.f_code.co_filename and is_internal(frame)


def is_library(frame: types.FrameType) -> bool:
    return not instance().in_project_scope(frame)


def program_frame(frame: types.FrameType) -> types.FrameType:
    while frame.f_back and is_internal(frame):
        frame = frame.f_back
    return frame


def top_frames() -> dict[int, types.FrameType]:
    """By thread of the program's."""
    idents = set(map(isolation.ident_of, program_threads()))
    tops = {**sys._current_frames(), _thread.get_ident(): program_frame(sys._getframe())}
    return {ident: top for ident, top in tops.items() if ident in idents}


def has_a_frame_to_show(trail: types.TracebackType | None, only_in_the_project: bool) -> bool:
    hides_libraries = only_in_the_project or instance().get_use_libraries_filter()
    frames = [frame for frame, _ in traceback.walk_tb(trail) if not is_internal(frame)]
    # No generator: pydevd, stopping at every exception, trips over the closing of one of ours.
    return bool(frames) and not (hides_libraries and all(map(is_library, frames)))


def client_path(frame: types.FrameType) -> str:
    files = sys.modules["pydevd_file_utils"]
    return client_path_of(files.get_abs_path_real_path_and_base_from_frame(frame)[0])


def client_path_of(file: str) -> str:
    files = sys.modules["pydevd_file_utils"]
    return str(files.map_file_to_client(files.absolute_path(file))[0])


def make_exceptions_to_filters(
    is_shown: Callable[[types.FrameType], bool],
    is_aimed_at: Callable[[types.FrameType], bool],
    listing: Callable[[], ContextManager[None]],
) -> None:
    """Which frames of libraries it is to list, and which to trace. `listing` is around a list."""
    debugger = instance()
    factory, kind = debugger.cmd_factory, type(debugger)

    def apply_files_filter(frame: Any, file: str, only_the_project: bool) -> bool:
        if is_shown(frame) or not kind.apply_files_filter(debugger, frame, file, only_the_project):
            return False
        if debugger is not instance():  # it is the parent's, in a fork
            return True
        # With a made-up frame, it asks whether a file can take a breakpoint.
        return type(frame).__name__ != "_DummyFrame" and not is_aimed_at(frame)

    def list_stack(*args: Any, **options: Any) -> Any:
        with listing():
            return type(factory).make_get_thread_stack_message(factory, *args, **options)

    debugger.apply_files_filter = apply_files_filter
    factory.make_get_thread_stack_message = list_stack


def step_in_libraries(enabled: bool) -> None:
    """Set just-my-code aside, or put it back as it was."""
    debugger = instance()
    if enabled:
        _just_my_code.append(debugger.get_use_libraries_filter())
        debugger.set_use_libraries_filter(False)
    elif _just_my_code:
        debugger.set_use_libraries_filter(_just_my_code.pop())


def skips_libraries() -> bool:
    return bool(_just_my_code[0] if _just_my_code else instance().get_use_libraries_filter())


def is_in_a_trace() -> bool:
    return bool(_just_my_code)


def _paused_thread(frame_id: int) -> tuple[Any, int]:
    inner_id = ids()._translate_id_from_dap(frame_id)
    manager = instance().suspended_frames_manager
    return manager.get_thread_id_for_variable_reference(inner_id), inner_id


def paused_frame(frame_id: int) -> types.FrameType:
    frame: types.FrameType = instance().find_frame(*_paused_thread(frame_id))
    return frame


def paused_exception(frame_id: int) -> tuple[Any, types.TracebackType | None]:
    """With its traceback, which an exception still in flight does not hold yet."""
    thread_id, _ = _paused_thread(frame_id)
    frames = instance().suspended_frames_manager.get_frames_list(thread_id)
    return frames.exc_desc, frames.trace_obj


def run_in(frame: types.FrameType, source: str) -> Any:
    """pydevd knows how to write locals back into a frame, and how to `await`."""
    return bundled("vars").evaluate_expression(instance(), frame, source, is_exec=True)
