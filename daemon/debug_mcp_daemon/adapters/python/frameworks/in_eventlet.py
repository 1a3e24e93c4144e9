"""eventlet makes every RLock that it can reach green. The debugger's threads are real ones."""

from __future__ import annotations

import sys
from typing import Any

_OURS = ("pydev", "_pydev", "debugpy", "_debug_mcp")


def hook(patcher: Any, _: Any) -> None:
    make_green, upgrade_instances = patcher._green_existing_locks, patcher._upgrade_instances

    def spare_ours(lock_type: type) -> None:
        modules = dict(sys.modules)
        ours = [module for name, module in modules.items() if name.startswith(_OURS)]
        others = {id(module): module for module in modules.values() if module not in ours}
        spared: set[Any] = set()
        upgrade_instances(ours, lock_type, spared.add, {**others, id(sys.modules): sys.modules})

        class Sparing(type):
            def __instancecheck__(cls, value: object) -> bool:
                return isinstance(value, lock_type) and value not in spared

        make_green(Sparing("ProgramsLock", (), {}))
        if messages := modules.get("_debug_mcp.debugger_messages"):
            messages.hook_shutdown()

    patcher._green_existing_locks = spare_ours
