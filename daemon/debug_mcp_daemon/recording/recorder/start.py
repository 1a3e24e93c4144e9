"""Run by the launcher: loads the recorder where neither the program nor the debugger sees it."""

from __future__ import annotations

import builtins
import os
import sys
import types
from typing import Any

_PACKAGE = "_debug_mcp_recorder"
# In the order in which they import each other.
_MODULES = "layout log libraries snapshots hooks tables rewriting expressions statements loading"


def start(plan: dict[str, Any]) -> Any:
    package = sys.modules[_PACKAGE] = types.ModuleType(_PACKAGE)
    package.__path__ = []
    # A copy, since the program may patch them, and Python clears them as it ends.
    own_builtins, sources = dict(vars(builtins)), b""
    for name in _MODULES.split():
        module = sys.modules[f"{_PACKAGE}.{name}"] = types.ModuleType(f"{_PACKAGE}.{name}")
        vars(module).update(__package__=_PACKAGE, __builtins__=own_builtins)
        with open(os.path.join(plan["recorder"], f"{name}.py"), "rb") as file:
            sources += (source := file.read())
        # debugpy neither traces nor shows code from a file named "<frozen ...>".
        exec(compile(source, f"<frozen {module.__name__}>", "exec"), vars(module))
    for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
        del sys.modules[name]
    recorder = module.Recorder(plan, sources)
    recorder.install()
    return recorder
