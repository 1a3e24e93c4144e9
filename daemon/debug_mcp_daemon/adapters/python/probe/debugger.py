"""The way into pydevd, a test of all that the probe takes from it, and its place in a process."""

from __future__ import annotations

import os
import sys
import threading
from functools import reduce
from typing import Any, Callable

from . import isolation

MONITORS = sys.version_info >= (3, 12)

_DEBUGGERS_PARTS = """set_suspend do_wait_suspend handle_breakpoint_condition breakpoints
    get_internal_queue_and_event
    function_breakpoint_name_to_breakpoint has_plugin_line_breaks on_breakpoints_changed
    find_frame get_file_type in_project_scope set_use_libraries_filter writer.add_command
    cmd_factory.make_io_message suspended_frames_manager.get_frames_list apply_files_filter
    cmd_factory.make_get_thread_stack_message _clear_caches ready_to_run is_attached
    set_trace_for_frame_and_parents get_exception_breakpoint"""
_NOTIFIERS_PARTS = """_pause_requested _suspended_thread_id_to_thread
    _last_resume_notification_time _last_suspend_notification_time"""


def instance() -> Any:
    return sys.modules["pydevd"].get_global_debugger()


def ids() -> Any:
    return sys.modules["_pydevd_bundle._debug_adapter.pydevd_base_schema"].BaseSchema


def bundled(name: str) -> Any:
    return sys.modules[f"_pydevd_bundle.pydevd_{name}"]


def stop_notifier() -> Any:
    return instance()._threads_suspended_single_notification


def self_test() -> None:
    """Raises unless this pydevd has what the probe uses. It may be an editor's, or remote."""
    for owner, paths in (
        (instance(), _DEBUGGERS_PARTS),
        (stop_notifier(), _NOTIFIERS_PARTS),
        (bundled("vars"), "evaluate_expression"),
        (bundled("constants"), "get_thread_id set_global_debugger STATE_SUSPEND"),
        (bundled("api"), "_get_code_lines resume_threads"),
        (bundled("comm"), "resume_threads"),
        (bundled("thread_lifecycle"), "resume_threads"),
        (bundled("net_command"), "NetCommand"),
        (bundled("dont_trace_files"), "DONT_TRACE PYDEV_FILE"),
        (sys.modules["pydevd_tracing"], "set_trace_to_threads _load_python_helper_lib"),
        (ids(), "_translate_id_from_dap _translate_id_to_dap"),
        (sys.modules["pydevd_file_utils"], "map_file_to_client NORM_PATHS_AND_BASE_CONTAINER"),
    ):
        for path in paths.split():
            reduce(getattr, path.split("."), owner)


def is_attached() -> bool:
    return bool(instance() and instance().is_attached())


def hide_file(name: str) -> None:
    """For good: a fork forgets the patterns that debugpy gave it."""
    files = bundled("dont_trace_files")
    files.DONT_TRACE[name] = files.PYDEV_FILE


def keep_quiet() -> None:
    """Its warnings would go to the program's stderr."""
    log = sys.modules["_pydev_bundle.pydev_log"]._LoggingGlobals
    if not bundled("constants").DebugInfoHolder.PYDEVD_DEBUG_FILE:
        log._debug_stream, log._debug_stream_initialized = bundled("constants").NULL, True
    sys.modules["pydevd_tracing"].TracingFunctionHolder._warn = False
    for namespace in (*isolation.namespaces(), vars(bundled("daemon_thread"))):
        if "notify_about_gevent_if_needed" in namespace:
            namespace["notify_about_gevent_if_needed"] = lambda *_: False
    instance().threading_active = isolation.threads
    instance().threading_current_thread = threading.current_thread


def start_children_with(command: Callable[[list[str]], list[str]]) -> None:
    monkey: Any = sys.modules["_pydev_bundle.pydev_monkey"]

    def patch_args(args: Any, *_: Any, **__: Any) -> Any:
        words = [os.fsdecode(word) for word in monkey.remove_quotes_from_args(args)]
        is_python = bool(words) and monkey.is_python(words[0])
        changed = command(list(words)) if is_python else words
        return args if changed == words else monkey.quote_args(changed)

    monkey.patch_args = patch_args


def leave_this_fork() -> None:
    """It has none of the debugger's threads, so it would wait at a breakpoint for ever."""
    if not MONITORS:
        sys.settrace(None)
        threading.settrace(None)
    bundled("constants").set_global_debugger(None)


def program_threads() -> list[threading.Thread]:
    return [t for t in threading.enumerate() if not getattr(t, "is_pydev_daemon_thread", False)]


def count_its_threads() -> int:
    return len(threading.enumerate()) - len(program_threads())


def thread_number(thread: threading.Thread) -> int:
    return int(ids()._translate_id_to_dap(bundled("constants").get_thread_id(thread)))
