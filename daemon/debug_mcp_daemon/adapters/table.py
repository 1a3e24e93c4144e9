"""Every debugger that we know, and which one a target calls for."""

import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches

import psutil

from debug_mcp_common.errors import (
    BadInput,
    Disconnected,
    did_you_mean,
)
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.browser.adapter import Browser
from debug_mcp_daemon.adapters.custom import Custom
from debug_mcp_daemon.adapters.daslang import Daslang
from debug_mcp_daemon.adapters.go.adapter import Delve
from debug_mcp_daemon.adapters.java.adapter import Jdi
from debug_mcp_daemon.adapters.javascript.adapter import JsDebug
from debug_mcp_daemon.adapters.native.gdb import Gdb
from debug_mcp_daemon.adapters.native.lldb import Lldb
from debug_mcp_daemon.adapters.python.adapter import Debugpy
from debug_mcp_daemon.adapters.ruby.adapter import Rdbg
from debug_mcp_daemon.adapters.support import locate, process_info
from debug_mcp_daemon.adapters.support.adapter import Adapter
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.model import Attach, Launch

# In order of preference: a Go binary is a native binary too.
BUILT_IN: list[type[Adapter]] = [Browser, Debugpy, Delve, JsDebug, Rdbg, Jdi, Daslang, Lldb, Gdb]

# Each `type` of launch.json, with its debugger. Any other type must be the name of an adapter.
LAUNCH_TYPES = {name: adapter for adapter in BUILT_IN for name in adapter.launch_types}
_BY_ANY_NAME = {adapter.name: adapter for adapter in BUILT_IN} | LAUNCH_TYPES


def all_adapters(settings: Mapping[str, Json]) -> list[Adapter]:
    """The user's own come first, so that they can take over a language."""
    built_in = [adapter.of(settings) for adapter in BUILT_IN]
    taken = {adapter.name for adapter in built_in}
    return [*(Custom(name, settings[name]) for name in settings if name not in taken), *built_in]


def quirks_for(debug_type: str) -> Quirks:
    """Those of the debugger that an editor knows by this `type`."""
    adapter = _BY_ANY_NAME.get(debug_type, Adapter)
    # Ours load the page itself, and an editor's debugger for Java is not ours.
    return Adapter.quirks if adapter in (Browser, Jdi) else adapter.quirks


def choose(target: Launch | Attach, settings: Mapping[str, Json]) -> Adapter:
    adapters = {adapter.name: adapter for adapter in all_adapters(settings)}
    known = f"There are: {', '.join(adapters)}."
    if isinstance(target, Attach) and target.pid:
        process_info.live_process(target.pid)
    if name := target.adapter:
        if name not in adapters and name in _BY_ANY_NAME:
            name = _BY_ANY_NAME[name].name
        if name not in adapters:
            guess = did_you_mean(name, get_close_matches(name, adapters, n=1))
            raise BadInput(f"No adapter {name!r}.{guess} {known}")
        return adapters[name]
    if isinstance(target, Attach) and not target.program:
        process = _process_of(target)
        by_port = next((each for each in BUILT_IN if each.usual_port == (target.port or 0)), None)
        if runtime := (process and _runtime_of(process)) or by_port:
            return adapters[runtime.name]
        if process and target.pid:
            process_info.check_traceable(target.pid)
            target = replace(target, program=process_info.executable(process))
        elif target.core:
            raise BadInput("Give the binary that made this core dump, as program.")
        elif not process and process_info.is_local(target.host):
            raise Disconnected(
                f"No debug server is seen on {target.host}:{target.port}, so a connection would "
                f"be refused. Start one, or if another user runs it name its `adapter`. {known}"
            )
    if able := [adapter for adapter in adapters.values() if adapter.claims(target)]:
        if (folder := target.program) and folder.is_dir():
            # A project's own manifest outweighs a script of another language somewhere in it.
            own = [it for it in able if any((folder / m).exists() for m in it.manifests.split())]
            able = own or able
        # If none is installed, the first says how to get it.
        return next((adapter for adapter in able if adapter.is_installed(target.env)), able[0])
    is_a_script = target.program and locate.runs_with(target.program, "sh")
    advice = " To debug what it starts, give it as command." if is_a_script else ""
    raise BadInput(f"Cannot tell which debugger this needs: name one in `adapter`. {known}{advice}")


def _process_of(attach: Attach) -> psutil.Process | None:
    if attach.pid:
        return process_info.live_process(attach.pid)
    return (
        process_info.listener(attach.port)
        if attach.port and process_info.is_local(attach.host)
        else None
    )


def _runtime_of(process: psutil.Process) -> type[Adapter] | None:
    names = process_info.names(process)
    for adapter in BUILT_IN:
        if any(re.fullmatch(adapter.process_names, name) for name in names if name):
            return adapter
    return None
