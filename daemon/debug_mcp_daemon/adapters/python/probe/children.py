"""A Python child starts on our launcher, which loads the debugger only when it is needed."""

from __future__ import annotations

import os
import sys
from typing import Any

from . import debugger, debugger_breakpoints

# With more, a child loads the debugger at once.
_MOST_NAMES = 100


def install() -> None:
    if launcher := sys.modules.get("_debug_mcp_launcher"):
        debugger.hide_file("debugpy_launcher.py")
        debugger.start_children_with(lambda words: _command(launcher, words))
        if not launcher.PLAN["children"] and hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=debugger.leave_this_fork)


def _command(launcher: Any, words: list[str]) -> list[str]:
    def plan_for(target: dict[str, str]) -> dict[str, Any] | None:
        if target.get("program") in ("", "-"):
            return None
        awaited = debugger_breakpoints.breakpoint_places()
        awaited = awaited if awaited is not None and len(awaited) <= _MOST_NAMES else None
        # Beneath a command, the program that matters may be at any depth.
        plan = launcher.PLAN
        record = plan["record"] if plan.get("command") and not plan["is_in_a_test"] else None
        return {**plan, "awaited": None if record else awaited, "record": record}

    options = launcher.run_file("_debug_mcp_options", "python_options.py")
    return list(options["on_launcher"](words, launcher.__file__, plan_for))
