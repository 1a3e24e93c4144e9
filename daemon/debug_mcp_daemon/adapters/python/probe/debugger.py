"""Everything that the probe takes from pydevd's insides."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import socket
import sys
import threading
import time
import types
from typing import Any

RETURN_VALUES = "__pydevd_ret_val_dict"
_FLUSH_SECONDS = 10

_just_my_code: list[bool] = []


def _debugger() -> Any:
    return sys.modules["pydevd"].get_global_debugger()


def _ids() -> Any:
    return importlib.import_module("_pydevd_bundle._debug_adapter.pydevd_base_schema").BaseSchema


def stop_stalling() -> None:
    """pydevd writes a header and a body apart, and Nagle's algorithm then holds the body 40 ms."""
    with contextlib.suppress(OSError):
        _debugger().writer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def hook_exit() -> None:
    """Left alone, pydevd loses the log messages still queued at exit, and then dawdles."""
    atexit.register(_flush)
    # A multiprocessing worker ends with os._exit(), and runs only threading's hooks.
    with contextlib.suppress(AttributeError, RuntimeError):
        threading._register_atexit(_hurry)  # type: ignore[attr-defined]


def _hurry() -> None:
    """pydevd polls for the program's end, and then for its own threads': 0.7 s in all."""
    _flush()
    with contextlib.suppress(AttributeError, RuntimeError):  # it may have detached
        debugger = _debugger()
        debugger._PyDB__wait_for_threads_to_finish = debugger.writer.join
        debugger.check_alive_thread.join()  # which ends it, and leaves the rest to `atexit`


def _flush() -> None:
    deadline = time.monotonic() + _FLUSH_SECONDS
    while time.monotonic() < deadline:
        writer = getattr(_debugger(), "writer", None)
        if writer is None or writer.empty() or not writer.is_alive():
            break
        time.sleep(0.002)
    time.sleep(0.002)  # the last message has left the queue, but perhaps not the process


def send_output(text: str) -> None:
    debugger = _debugger()
    debugger.writer.add_command(debugger.cmd_factory.make_io_message(text, "1"))


def step_in_libraries(enabled: bool) -> None:
    """Set just-my-code aside, or put it back as it was."""
    debugger = _debugger()
    if enabled:
        _just_my_code.append(debugger.get_use_libraries_filter())
        debugger.set_use_libraries_filter(False)
    elif _just_my_code:
        debugger.set_use_libraries_filter(_just_my_code.pop())


def _paused_thread(frame_id: int) -> tuple[Any, int]:
    inner_id = _ids()._translate_id_from_dap(frame_id)
    manager = _debugger().suspended_frames_manager
    return manager.get_thread_id_for_variable_reference(inner_id), inner_id


def paused_frame(frame_id: int) -> types.FrameType:
    frame: types.FrameType = _debugger().find_frame(*_paused_thread(frame_id))
    return frame


def paused_exception(frame_id: int) -> tuple[Any, types.TracebackType | None]:
    """With its traceback, which an exception still in flight does not hold yet."""
    thread_id, _ = _paused_thread(frame_id)
    frames = _debugger().suspended_frames_manager.get_frames_list(thread_id)
    return frames.exc_desc, frames.trace_obj


def is_post_mortem() -> bool:
    commands = importlib.import_module("_pydevd_bundle.pydevd_comm_constants")
    reason = getattr(threading.current_thread(), "stop_reason", None)
    return bool(reason == commands.CMD_ADD_EXCEPTION_BREAK)


def program_threads() -> list[threading.Thread]:
    return [t for t in threading.enumerate() if not getattr(t, "is_pydev_daemon_thread", False)]


def thread_number(thread: threading.Thread) -> int:
    constants = importlib.import_module("_pydevd_bundle.pydevd_constants")
    return int(_ids()._translate_id_to_dap(constants.get_thread_id(thread)))


def is_internal(frame: types.FrameType) -> bool:
    debugger = _debugger()
    return bool(debugger.get_file_type(frame) == debugger.PYDEV_FILE)


def is_tracer(frame: types.FrameType) -> bool:
    return "pydevd" in frame.f_code.co_filename and is_internal(frame)


def is_library(frame: types.FrameType) -> bool:
    return not _debugger().in_project_scope(frame)


def client_path(frame: types.FrameType) -> str:
    files = sys.modules["pydevd_file_utils"]
    path = files.get_abs_path_real_path_and_base_from_frame(frame)[0]
    return str(files.map_file_to_client(path)[0])
