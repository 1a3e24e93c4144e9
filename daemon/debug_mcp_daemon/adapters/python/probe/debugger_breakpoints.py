"""The breakpoints that pydevd holds."""

from __future__ import annotations

import os
import sys
import time
import types
from functools import lru_cache
from typing import Any, Callable

from .debugger import MONITORS, bundled, instance


def on_breakpoints_changed(notice: Callable[[], None]) -> None:
    debugger = instance()
    is_fork = vars(sys.modules["pydevd"]).setdefault("_first_pid", os.getpid()) != os.getpid()

    def changed(*args: Any, **options: Any) -> None:
        notice()
        type(debugger).on_breakpoints_changed(debugger, *args, **options)
        if MONITORS and is_fork and not debugger.ready_to_run:
            debugger._clear_caches()  # or it never asks for the events that they need

    debugger.on_breakpoints_changed = changed
    # Or it compiles a file once for each of its breakpoints.
    api = bundled("api")
    lines_of = vars(api).setdefault("_uncached_code_lines", api._get_code_lines)
    cached = lru_cache(maxsize=4)(lambda path, _: sorted(lines_of(path)))
    started = time.time()

    def code_lines(path: Any) -> Any:
        if not isinstance(path, str):
            return lines_of(path)
        # It moves a breakpoint to a line with code. An edited file cannot say which those are.
        changed_at = os.stat(path).st_mtime
        return [] if started < changed_at <= time.time() else cached(path, changed_at)

    api._get_code_lines = code_lines


def pass_over_exceptions(is_unwanted: Callable[[type], bool]) -> None:
    theirs = bundled("breakpoints").get_exception_breakpoint
    instance().get_exception_breakpoint = lambda kind, breakpoints: (
        None if is_unwanted(kind) else theirs(kind, breakpoints)
    )


def condition_on_function(name: str) -> str | None:
    breakpoint = instance().function_breakpoint_name_to_breakpoint.get(name)
    return breakpoint.condition if breakpoint else None


def breakpoint_places() -> list[str] | None:
    """The files and functions that hold any. None if it may have to stop anywhere."""
    debugger = instance()
    anywhere = debugger.break_on_caught_exceptions or debugger.break_on_user_uncaught_exceptions
    if anywhere or debugger.has_plugin_line_breaks or debugger.has_plugin_exception_breaks:
        return None
    files = [path for path, lines in list(debugger.breakpoints.items()) if lines]
    return files + list(debugger.function_breakpoint_name_to_breakpoint)


def breakpoint_lines() -> dict[str, list[int]]:
    return {path: list(lines) for path, lines in list(instance().breakpoints.items())}


def stops_where_raised() -> bool:
    return bool(instance().break_on_caught_exceptions)


def breakpoints_in_file_of(frame: types.FrameType) -> Any:
    """By line."""
    path = sys.modules["pydevd_file_utils"].get_abs_path_real_path_and_base_from_frame(frame)[1]
    return instance().breakpoints.get(path, {})


def has_breakpoints_in(file: str) -> bool:
    canonical = sys.modules["pydevd_file_utils"].canonical_normalized_path
    return bool(instance() and instance().breakpoints.get(canonical(file)))


def breakpoint_at(frame: types.FrameType) -> Any:
    return breakpoints_in_file_of(frame).get(frame.f_lineno)
