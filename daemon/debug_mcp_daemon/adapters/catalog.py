"""Every debugger that we know, and which one a target calls for."""

import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches

import psutil

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import running
from debug_mcp_daemon.adapters.adapter import Adapter
from debug_mcp_daemon.adapters.custom import Custom
from debug_mcp_daemon.adapters.daslang import Daslang
from debug_mcp_daemon.adapters.go.adapter import Delve
from debug_mcp_daemon.adapters.javascript.adapter import JsDebug
from debug_mcp_daemon.adapters.native.gdb import Gdb
from debug_mcp_daemon.adapters.native.lldb import Lldb
from debug_mcp_daemon.adapters.python.adapter import Debugpy
from debug_mcp_daemon.adapters.ruby.adapter import Rdbg
from debug_mcp_daemon.debugging.dialect import Dialect
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_registry.errors import UserError, did_you_mean

# In order of preference: a Go binary is a native binary too.
BUILT_IN: list[type[Adapter]] = [Debugpy, Delve, JsDebug, Rdbg, Daslang, Lldb, Gdb]

# The `type` that editors give each debugger in launch.json, beside its own name.
_DEBUG_TYPES: dict[str, type[Adapter]] = {
    **{adapter.name: adapter for adapter in BUILT_IN},
    "python": Debugpy,
    "node": JsDebug,
    "pwa-node": JsDebug,
    "node-terminal": JsDebug,
    "go": Delve,
    "lldb-dap": Lldb,
    "cppdbg": Gdb,
}
# Processes that are debugged by the language they run, or that serve a debugger's protocol.
_RUNTIMES: dict[str, type[Adapter]] = {
    r"(python|pypy)[\d.]*[dtw]?": Debugpy,
    r"node(js)?": JsDebug,
    r"ruby[\d.]*": Rdbg,
    r"dlv": Delve,
    r"daslang": Daslang,
    r"gdbserver": Gdb,
    r"lldb-server.*|debugserver": Lldb,
}
_USUAL_PORTS: dict[int, type[Adapter]] = {5678: Debugpy, 9229: JsDebug, 2345: Delve, 10000: Daslang}


def all_adapters(settings: Mapping[str, Json]) -> list[Adapter]:
    """The user's own come first, so that they can take over a language."""
    built_in = [adapter(settings.get(adapter.name, {})) for adapter in BUILT_IN]
    taken = {adapter.name for adapter in built_in}
    return [*(Custom(name, settings[name]) for name in settings if name not in taken), *built_in]


def dialect_for(debug_type: str) -> type[Dialect]:
    """The quirks of the debugger that an editor knows by this `type`."""
    return _DEBUG_TYPES[debug_type].dialect if debug_type in _DEBUG_TYPES else Dialect


def choose(target: Launch | Attach, settings: Mapping[str, Json]) -> Adapter:
    adapters = {adapter.name: adapter for adapter in all_adapters(settings)}
    known = f"There are: {', '.join(adapters)}."
    if isinstance(target, Attach) and target.pid:
        running.live_process(target.pid)
    if name := target.adapter:
        if name not in adapters and name in _DEBUG_TYPES:
            name = _DEBUG_TYPES[name].name
        if name not in adapters:
            guess = did_you_mean(name, get_close_matches(name, adapters, n=1))
            raise UserError(f"No adapter {name!r}.{guess} {known}")
        return adapters[name]
    if isinstance(target, Attach) and not target.program:
        process = _process_of(target)
        if runtime := (process and _runtime_of(process)) or _USUAL_PORTS.get(target.port or 0):
            return adapters[runtime.name]
        if process and target.pid:
            running.check_traceable(target.pid)
            target = replace(target, program=running.executable(process))
        elif target.core:
            raise UserError("Give the binary that made this core dump, as program.")
        elif not process and running.is_local(target.host):
            raise UserError(
                f"No debug server is seen on {target.host}:{target.port}, so a connection would "
                f"be refused. Start one, or if another user runs it name its `adapter`. {known}"
            )
    if able := [adapter for adapter in adapters.values() if adapter.claims(target)]:
        # If none is installed, the first says how to get it.
        return next((adapter for adapter in able if adapter.is_installed(target.env)), able[0])
    raise UserError(f"Cannot tell which debugger this needs: name one in `adapter`. {known}")


def _process_of(attach: Attach) -> psutil.Process | None:
    if attach.pid:
        return running.live_process(attach.pid)
    return running.listener(attach.port) if attach.port and running.is_local(attach.host) else None


def _runtime_of(process: psutil.Process) -> type[Adapter] | None:
    names = running.names(process)
    for pattern, adapter in _RUNTIMES.items():
        if any(re.fullmatch(pattern, name) for name in names):
            return adapter
    return None
