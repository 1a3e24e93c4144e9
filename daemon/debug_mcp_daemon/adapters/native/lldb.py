"""lldb-dap."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import connecting, finding
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.native.common import (
    HARMLESS_SIGNALS,
    LIBRARY_FUNCTIONS,
    NativeAdapter,
    NativeDialect,
    NativeValues,
)
from debug_mcp_daemon.adapters.stage import Stage, signal_name
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS
from debug_mcp_daemon.debugging.model import RETURNED, Thread
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_registry.errors import UserError

_ELSEWHERE = (
    "/usr/lib/llvm-*/bin/lldb-dap",
    "/opt/homebrew/opt/llvm/bin/lldb-dap",
    "/Library/Developer/CommandLineTools/usr/bin/lldb-dap",
    "/Applications/Xcode.app/Contents/Developer/usr/bin/lldb-dap",
)
_CHATTER = re.compile(
    r"Process \d+ exited with|(error|warning): .*(DW_|DWARF)|(warning: )?This version of LLDB"
    r"|\s*Watchpoint \d+ hit|(old|new) value: |\s*\Z"
    r"|Setting source map:|\(lldb\) settings set target.source-map"
)
_MAP = re.compile(r"(const |&(mut )?)?(std::\w*map|\w+Map)<")
_PACKET_HISTORY = "process plugin packet history"
# A line with a Rust macro has several locations in one function, and would stop at each.
_ONE_LOCATION_EACH = """
for point in lldb.debugger.GetSelectedTarget().breakpoint_iter():
    seen = set()
    for location in point:
        address = location.GetAddress()
        inlined = address.GetBlock().GetContainingInlinedBlock()
        place = address.GetFunction().GetStartAddress().GetFileAddress()
        if address.GetFunction() and not inlined:
            location.SetEnabled(place not in seen)
            seen.add(place)
"""
# Its own formatter asks the allocator for the entries' type, which GCC often leaves out, and then
# shows every hash table as empty.
_MEND_HASH_TABLES = """
try:
    from lldb.formatters.cpp.gnu_libstdcpp import StdUnorderedMapSynthProvider as provider
    provider.extract_type = (
        lambda self: self.head.GetType().GetCanonicalType().GetTemplateArgumentType(1)
    )
except ImportError:
    pass
"""


class _Values(NativeValues):
    opaque = re.compile(
        rf"{NativeValues.opaque.pattern}|size=[1-9]\d*| Has Value=true ", re.IGNORECASE
    )
    error_noise = re.compile(r"(?m)^error: |<user expression \d+>:\d+:\d+: |\n +\d* \|.*")

    def tidy(self, raw: Json) -> Json | None:
        if raw["name"] == "[raw]":
            return None
        name = RETURNED if raw["name"] == "(Return Value)" else raw["name"]
        return super().tidy(raw | {"name": name})

    def is_keyed(self, raw: Json) -> bool:
        return bool(_MAP.match(raw.get("type") or ""))

    async def children(self, parent: Json, start: int = 0, count: int | None = None) -> list[Json]:
        children = await super().children(parent, start, count)
        if "Has Value=" in (parent.get("value") or ""):
            return [child | {"name": "[contained value]"} for child in children]
        if not (count and self.is_keyed(parent)):
            return children
        # A map's entries come as numbered pairs.
        for index, entry in enumerate(children[:count]):
            if len(pair := await super().children(entry)) == 2 and pair[0]["value"]:
                children[index] = pair[1] | {"name": f"[{pair[0]['value']}]"}
        return children


class LldbDialect(NativeDialect):
    command_prefix = "`"
    previous_instruction = "image lookup --address '$pc - 1'"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.values = _Values(self)
        self._exit_code = 0
        # On its way to a process that is to keep running, it reports a stop that does not last.
        self._attaching = isinstance(link.target, Attach) and not link.target.stop_on_entry
        self._threads: list[Thread] = []

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if command == "setDataBreakpoints" and arguments:
            # Or a read would stop the program too.
            written = [{"accessType": "write"} | entry for entry in arguments["breakpoints"]]
            arguments = {"breakpoints": written}
        body = await super().request(command, arguments, seconds)
        if command == "setBreakpoints" and self.crate:
            with suppress(UserError):
                await self.command(f"script exec({_ONE_LOCATION_EACH!r})")
        return body

    async def threads(self) -> list[Thread]:
        # It lists them only at a stop, and a pause needs one to name.
        with suppress(UserError):
            self._threads = await super().threads() or self._threads
        return [Thread(thread.id, thread.name) for thread in self._threads]

    async def exit_status(self) -> Json | None:
        """It gives a fatal signal's number as the exit code. Its server's last packet tells."""
        with suppress(UserError):
            could_be_one = 0 < self._exit_code <= 64
            if could_be_one and "read packet: $X" in await self.command(_PACKET_HISTORY):
                return {"signal": signal_name(-self._exit_code)}
        return None

    def entry_point(self) -> Breakpoint | None:
        return Breakpoint(function="main")

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        description = body.get("description") or ""
        is_its_own = name == "output" and body.get("category") != "stdout"
        if is_its_own and _CHATTER.match(body.get("output") or ""):
            return None
        if name == "process":
            self._attaching = False
        if name == "exited":
            self._exit_code = body.get("exitCode") or 0
        if name == "stopped":
            if "SIGSTOP" in description and not self.is_core:
                if self._attaching:
                    return None
                body["reason"] = "pause"
            elif description.startswith(("data breakpoint", "watchpoint")):
                body["reason"] = "data breakpoint"
        return super().event(name, body)


class Lldb(NativeAdapter):
    name = "lldb"
    dialect = LldbDialect
    how_to_install = "Install it (`apt install lldb-19`, `brew install llvm`) or GDB 14+"
    config_keys = """
        program args cwd env stopOnEntry pid waitFor coreFile gdb-remote-port gdb-remote-hostname
        initCommands preRunCommands postRunCommands launchCommands attachCommands stopCommands
        exitCommands terminateCommands sourceMap sourcePath debuggerRoot disableASLR disableSTDIO
        shellExpandArguments detachOnError targetTriple platformName timeout commandEscapePrefix
        customFrameFormat customThreadFormat displayExtendedBacktrace stdio
        enableAutoVariableSummaries enableSyntheticChildDebugging
    """
    reserved_keys = "runInTerminal console"

    def search(self, env: Mapping[str, str]) -> list[str]:
        found = finding.installations("lldb-dap", env, _ELSEWHERE)
        return found or finding.installations("lldb-vscode", env)

    async def start(self, target: Launch | Attach, stage: Stage, rust: Path | None) -> Opening:
        avoided = LIBRARY_FUNCTIONS if target.just_my_code else "^$"
        commands = [f"settings set target.process.thread.step-avoid-regexp {avoided}"]
        commands.append(f"script exec({_MEND_HASH_TABLES!r})")
        if rust:
            commands.append(f"command script import {_quote(rust / 'lldb_lookup.py')}")
            if (rust / "lldb_commands").exists():
                commands.append(f"command source -s true {_quote(rust / 'lldb_commands')}")
        quiet = "?process handle --stop false --pass true --notify false " + " ".join(
            HARMLESS_SIGNALS
        )
        arguments: Json = {"program": str(target.program)} if target.program else {}
        if isinstance(target, Launch):
            arguments |= {"args": list(target.args), "cwd": str(target.cwd)}
            if console := stage.open_console(target):
                paths = {"input": console.input, "output": console.output, "error": console.output}
                commands += [f"settings set target.{s}-path {_quote(p)}" for s, p in paths.items()]
        else:
            arguments["sourceMap"] = [[old, str(new)] for old, new in target.source_paths.items()]
            arguments["stopOnEntry"] = target.stop_on_entry
            if target.port:
                arguments["timeout"] = math.ceil(target.verify_timeout)
                arguments |= {"gdb-remote-hostname": target.host, "gdb-remote-port": target.port}
            else:
                arguments |= {"pid": target.pid} if target.pid else {"coreFile": str(target.core)}
        arguments |= target.adapter_config
        arguments["preRunCommands"] = [quiet, *arguments.get("preRunCommands", [])]
        # A leading `?` keeps a command quiet unless it fails.
        arguments["initCommands"] = [f"?{line}" for line in commands] + arguments.get(
            "initCommands", []
        )
        stream = await connecting.over_stdio(stage, self.command(target.env), target)
        return Opening.of(stream, target, arguments)


def _quote(path: Path | str) -> str:
    return '"{}"'.format(re.sub(r'["\\`]', r"\\\g<0>", str(path)))
