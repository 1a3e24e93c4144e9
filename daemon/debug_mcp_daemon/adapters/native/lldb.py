"""lldb-dap."""

import math
import os
import re
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import ClassVar

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.native.common import (
    CATCHES,
    HARMLESS_SIGNALS,
    LIBRARY_FUNCTIONS,
    NativeAdapter,
    NativeBreakpoints,
    NativeClient,
    NativeExceptions,
)
from debug_mcp_daemon.adapters.native.names import rust_definitions
from debug_mcp_daemon.adapters.native.traps import TrapCommands
from debug_mcp_daemon.adapters.native.values import NativeValues
from debug_mcp_daemon.adapters.support import locate, process_info, transports
from debug_mcp_daemon.adapters.support.definitions import find_definitions
from debug_mcp_daemon.adapters.support.fields import PLATFORM, as_table
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder, LaunchType
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.dap.bindings import SeveralPlaces
from debug_mcp_daemon.dap.client import REQUEST_SECONDS, Client, Halt
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.stepping import Asked, StepRules
from debug_mcp_daemon.dap.values import RETURNED, DapValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import (
    Attach,
    BoundBreakpoint,
    Breakpoint,
    Frame,
    Launch,
    MotionKind,
    Thread,
)
from debug_mcp_daemon.processes.supervisor import signal_name

_ELSEWHERE = (
    "/usr/lib/llvm-*/bin/lldb-dap",
    *(
        f"{homebrew}/opt/{formula}/bin/lldb-dap"
        for homebrew in ("/opt/homebrew", "/usr/local")
        for formula in ("lldb", "llvm", "llvm@*")
    ),
    "/Library/Developer/CommandLineTools/usr/bin/lldb-dap",
    "/Applications/Xcode.app/Contents/Developer/usr/bin/lldb-dap",
)
# macOS then turns these into signals, which a program can be given.
PASS_ON_FAULTS = (
    "settings set platform.plugin.darwin.ignored-exceptions "
    "EXC_BAD_ACCESS|EXC_BAD_INSTRUCTION|EXC_ARITHMETIC"
)
_XCRUN_SECONDS = 10
_CHATTER = re.compile(
    r"Process \d+ exited with|(error|warning): .*(DW_|DWARF)|(warning: )?This version of LLDB"
    r"|\s*Watchpoint \d+ hit|(old|new) value: |\s*\Z"
    r"|Setting source map:|\(lldb\) settings set target.source-map"
    r"|\w+Sanitizer report breakpoint hit"
)
# Its own stops in a sanitizer, which tell less than ours.
_SANITIZER_HOOK = re.compile(r"__asan::|.*__(tsan|ubsan)_on_report")
# For a race it calls into the sanitizer, which may crash and keep a lock. lldb 20 cannot be told.
_LEAVE_RACES_TO_US = (
    "script _ = lldb.debugger.GetCommandInterpreter().HandleCommand("
    "'plugin disable instrumentation-runtime.ThreadSanitizer', lldb.SBCommandReturnObject())"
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


class _Client(NativeClient):
    command_prefix = "`"
    loading = ("script {}; import _debug_mcp", "command script add -f _debug_mcp.call _debug_mcp")
    question = "_debug_mcp {}"
    previous_instruction = "image lookup --address '$pc - 1'"
    trap_commands = TrapCommands(
        symbol="breakpoint set --skip-prologue false --fullname {}",
        path="breakpoint set --func-regex '^{}(::h[0-9a-f]+)?$'",
        matching="breakpoint set --func-regex '{}'",
        address="breakpoint set --address {:#x}",
        first_argument="register read arg1",
    )
    _exit_code = 0
    _has_attached = False
    _threads: Sequence[Thread] = ()

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        body = await super().request(command, arguments, seconds)
        if command == "stackTrace" and self.probed:
            # It looks for a caller's file at the return address, which may be past its end.
            lost = [raw for raw in body.get("stackFrames") or [] if not _has_a_file(raw)]
            with tolerated():
                ids = [raw["id"] for raw in lost]
                places = await self.ask("places", None, frames=ids) if lost else []
                for raw, (path, line) in zip(lost, places, strict=True):
                    if _has_a_file(found := {"source": {"path": path}, "line": line}):
                        raw.update(found, presentationHint="normal")
        return body

    async def threads(self) -> list[Thread]:
        # It lists them only at a stop, and a pause needs one to name.
        with tolerated():
            self._threads = await super().threads() or self._threads
        return [Thread(thread.id, thread.name) for thread in self._threads]

    async def exit_status(self) -> Json | None:
        """It gives a fatal signal's number as the exit code. Its server's last packet tells."""
        with tolerated():
            could_be_one = 0 < self._exit_code <= 64
            # The whole packet, since one that holds the program's memory may begin alike.
            killed = rf"read packet: \$X{self._exit_code:02x}(;process:[0-9a-f]+)?#"
            if could_be_one and re.search(killed, await self.command(_PACKET_HISTORY)):
                return {"signal": signal_name(-self._exit_code)}
        return None

    def event(self, name: str, body: Json) -> Json | None:
        description = body.get("description") or ""
        is_its_own = name == "output" and body.get("category") != "stdout"
        if is_its_own and _CHATTER.match(body.get("output") or ""):
            return None
        if name == "process":
            self._has_attached = True
        if name == "exited":
            self._exit_code = body.get("exitCode") or 0
        if name == "stopped":
            if "SIGSTOP" in description and not self.is_core:
                # On its way to a process that is to keep running, it reports a passing stop.
                keeps_running = isinstance(self.target, Attach) and not self.target.stop_on_entry
                if keeps_running and not self._has_attached:
                    return None
                body["reason"] = "pause"
            elif description.startswith(("data breakpoint", "watchpoint")):
                body["reason"] = "data breakpoint"
        return super().event(name, body)


class _Breakpoints(NativeBreakpoints):
    def __init__(self, client: Client, values: DapValues) -> None:
        super().__init__(client, values)
        self._spellings: dict[str, str] = {}

    async def _set_in_file(self, arguments: Json) -> list[Json]:
        """A binary that was built under a linked folder has that folder's name in it."""
        path, asked = arguments["source"]["path"], arguments["breakpoints"]
        source = arguments["source"] | {"path": self._spellings.get(path, path)}
        answers = await super().send("setBreakpoints", arguments | {"source": source})
        is_lost = asked and not any(answer.get("verified") for answer in answers)
        if is_lost and self.client.probed and path not in self._spellings:
            lines = [entry["line"] for entry in asked]
            with tolerated():
                if spelling := await self.client.ask("spelling", None, path=path, lines=lines):
                    await super().send("setBreakpoints", arguments | {"breakpoints": []})
                    self._spellings[path] = spelling
                    return await self._set_in_file(arguments)
        return answers

    def entry_point(self) -> Breakpoint | None:
        return Breakpoint(function="main")

    def find_function(self, name: str) -> tuple[Path, int] | None:
        # It knows a generic Rust function only with its types, as `largest<i32>`.
        generic = partial(rust_definitions, only_generic=True)
        own = name.removeprefix(f"{self.client.crate}::")
        if self.client.crate and (
            found := find_definitions(own, self.client.target, (".rs",), generic)
        ):
            raise SeveralPlaces(f"{name} is generic. Give file:line.", found, by_name=True)
        return None

    async def send(self, command: str, arguments: Json) -> list[Json]:
        if command == "setDataBreakpoints":
            # Or a read would stop the program too.
            written = [{"accessType": "write"} | entry for entry in arguments["breakpoints"]]
            arguments = {"breakpoints": written}
        if command != "setBreakpoints":
            return await super().send(command, arguments)
        answers = await self._set_in_file(arguments)
        if self.client.crate:
            with tolerated():
                await self.client.command(f"script exec({_ONE_LOCATION_EACH!r})")
        return answers


class _Steps(StepRules):
    client: _Client

    def __init__(self, client: Client, values: DapValues) -> None:
        super().__init__(client, values)
        # By thread: the hit that it was last told to be at.
        self._told: dict[int, Halt] = {}
        # Each breakpoint's hits when a step began, if other threads stood at breakpoints.
        self._counts: Counter[int] | None = None

    async def begin(self, kind: MotionKind, thread: int, frames: list[Frame]) -> str:
        self._told.pop(thread, None)
        with tolerated():
            self._counts = await self._hit_counts() if self._told else None
        return await super().begin(kind, thread, frames)

    async def enter_libraries(self, enabled: bool) -> None:
        self.client.is_traced = enabled
        # A step over a line that throws would never end.
        if not self.client.info.shared:
            watch = (
                f"breakpoint set --name {CATCHES} --skip-prologue false --breakpoint-name _catch"
            )
            await self.client.command(watch if enabled else "breakpoint delete _catch")

    async def review(self, halts: list[Halt], bound: Sequence[BoundBreakpoint]) -> list[Halt]:
        """A step may hold the other threads still, and their old hits are then announced again."""
        # With one thread's stop it announces the others that stand at a silent breakpoint.
        ours = {each.adapter_id for each in bound}
        for halt in halts if self.client.probed and len(halts) > 1 else ():
            if halt.ids and ours.isdisjoint(halt.ids):
                halt.is_stray = await self.client.ask("are_listeners", None, breakpoints=halt.ids)
        before, self._counts = self._counts, None
        again = [halt for halt in halts if self._told.get(halt.thread) == halt]
        self._told = {halt.thread: halt for halt in halts if halt.ids}
        if before is not None and again:
            new = await self._hit_counts() - before
            new.subtract(halt.ids[0] for halt in halts if halt.ids and halt not in again)
            for halt in again:
                halt.is_stray |= new[halt.ids[0]] <= 0
        return []

    async def _hit_counts(self) -> Counter[int]:
        said = await self.client.command("breakpoint list --brief")
        counts = re.findall(r"(?m)^(\d+): .*hit count = (\d+)", said)
        return Counter({int(id): int(hits) for id, hits in counts})

    def is_stray(self, halt: Halt, frames: list[Frame], asked: Asked) -> bool:
        if frames and "breakpoint" in halt.reason and _SANITIZER_HOOK.match(frames[0].function):
            return True
        # It keeps a step that a breakpoint interrupted, and finishes it on the next continue.
        return halt.reason == "step" and asked == "continue"


def _codelldb(builder: LaunchBuilder) -> None:
    fields = builder.fields
    cargo = fields.take("cargo")
    builder.cargo = {"args": cargo} if isinstance(cargo, list) else as_table(cargo)
    if builder.values.get("program") == "${cargo:program}":
        del builder.values["program"]
    if (terminal := fields.text("terminal")) is not None:
        builder.set(terminal=terminal != "console")
    stdio = fields.take("stdio")
    source, *sinks = stdio if isinstance(stdio, list) and stdio else [stdio] * 2
    if source:
        builder.stdin_file = str(source)
    for sink in dict.fromkeys(str(it) for it in sinks if it):
        builder.notes.append(f"output is not sent to {sink}: use read_output")
    _attach_by_program(builder)
    if isinstance(source_map := fields.rest.get("sourceMap"), dict):
        fields.rest["sourceMap"] = [[old, new] for old, new in source_map.items() if new]


def _lldb_dap(builder: LaunchBuilder) -> None:
    fields = builder.fields
    builder.set(terminal=fields.flag("runInTerminal"), core=fields.text("coreFile"))
    builder.set(port=fields.number("gdb-remote-port"), host=fields.text("gdb-remote-hostname"))
    _attach_by_program(builder)


def _attach_by_program(builder: LaunchBuilder) -> None:
    program = builder.values.get("program")
    if builder.attach and program and not builder.values.keys() & {"pid", "port", "core"}:
        builder.set(pid=process_info.only_one_running(builder.folder / program))


class Lldb(NativeAdapter):
    name = "lldb"
    quirks = Quirks(_Client, _Values, _Breakpoints, NativeExceptions, _Steps)
    launch_types: ClassVar = {
        **dict.fromkeys(("lldb-dap", "lldb-vscode"), LaunchType(_lldb_dap)),
        "lldb": LaunchType(
            _codelldb,
            ignored="sourceLanguages expressions relativePathBase breakpointMode",
            editor_only="targetCreateCommands processCreateCommands",
            fallback="gdb",
        ),
    }
    process_names = "lldb-server.*|debugserver"
    how_to_install = "Install it (`apt install lldb-19`, `brew install lldb`) or GDB 14+"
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
        found = locate.installations("lldb-dap", env, _ELSEWHERE)
        return found or _in_xcode(env) or locate.installations("lldb-vscode", env)

    async def start(
        self, target: Launch | Attach, resources: SessionResources, rust: Path | None
    ) -> AdapterConnection:
        avoided = LIBRARY_FUNCTIONS if target.just_my_code else "^$"
        commands = [f"settings set target.process.thread.step-avoid-regexp {avoided}"]
        commands.append("settings set target.process.stop-on-exec false")
        commands.append(f"script exec({_MEND_HASH_TABLES!r})")
        if PLATFORM == "osx" and target.break_on_exceptions == "none":
            commands.append(PASS_ON_FAULTS)
        quiet = "?process handle --stop false --pass true --notify false " + " ".join(
            HARMLESS_SIGNALS
        )
        arguments: Json = {"program": str(target.program)} if target.program else {}
        if isinstance(target, Launch):
            arguments |= {"args": list(target.args), "cwd": str(target.cwd)}
            commands.append(_LEAVE_RACES_TO_US)
            if console := resources.open_console(target):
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
        stream = await transports.over_stdio(resources, self.command(target.env), target)
        return AdapterConnection.of(stream, target, arguments)


def _in_xcode(env: Mapping[str, str]) -> list[str]:
    """In the Xcode that is selected, wherever it is and whatever it is called."""
    ask = partial(
        subprocess.check_output, env=env, stderr=subprocess.DEVNULL, timeout=_XCRUN_SECONDS
    )
    with suppress(OSError, subprocess.SubprocessError):
        ask(["xcode-select", "-p"])  # with none selected, xcrun would offer to install one
        return [os.fsdecode(ask(["xcrun", "-f", "lldb-dap"])).strip()]
    return []


def _has_a_file(frame: Json) -> bool:
    path = (frame.get("source") or {}).get("path") or ""
    return bool(frame.get("line")) and os.path.isfile(path)  # noqa: PTH113 (a long name raises)


def _quote(path: Path | str) -> str:
    return '"{}"'.format(re.sub(r'["\\`]', r"\\\g<0>", str(path)))
