"""GDB, which speaks DAP from version 14."""

import re
import shlex
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import ClassVar

from debug_mcp_common.errors import Refused, UserError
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
from debug_mcp_daemon.adapters.native.values import EMPTY, NativeValues
from debug_mcp_daemon.adapters.support import locate, transports
from debug_mcp_daemon.adapters.support.definitions import find_definition
from debug_mcp_daemon.adapters.support.fields import Fields, as_table
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder, LaunchType
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.dap.client import REQUEST_SECONDS, Halt
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.stepping import Asked, StepRules
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Attach, ExceptionMode, Frame, Launch, MotionKind, Raised
from debug_mcp_daemon.processes.supervisor import signal_name

FIRST_WITH_DAP = 14
MOST_ITEMS = 10_000
_LENGTH = re.compile(r"(?:of length |with |size=)(\d+)")
_ADDRESS = re.compile("0x[0-9a-f]+")
_IS_EMPTY = re.compile(r"std::[\w:]+ (of length|with) 0\b|\w+\(size=0\)")
_PASS_ON = """/bin/sh -c 'exec "$0" "$@"'"""
# The printers of libstdc++, for a GDB that was not built for this system and misses them.
_LOAD_STL_PRINTERS = """
import glob, sys
sys.path += glob.glob("/usr/share/gcc*/python")
try:
    from libstdcxx.v6 import register_libstdcxx_printers
    register_libstdcxx_printers(None)
except Exception:
    pass
"""
# To count a container's items GDB lists them all, which never ends if it is yet to be constructed.
_BOUND_PRINTERS = f"""
import gdb, itertools
def bounded_visualizer(value, find=gdb.default_visualizer):
    printer = find(value)
    if listing := getattr(printer, "children", None):
        def children():
            try:
                yield from itertools.islice(listing(), {MOST_ITEMS})
            except gdb.error:
                return
        printer.children, printer.all_children = children, listing
    return printer
gdb.default_visualizer = bounded_visualizer
"""


class _Values(NativeValues):
    opaque = re.compile(
        rf"{NativeValues.opaque.pattern}|std::\w+ (of length|with) .*|.*\(size=\d+\)"
        r"|std::(optional|\w+_ptr)<.*>( \(use count.*)?",
        re.IGNORECASE,
    )

    def tidy(self, raw: Json) -> Json | None:
        kind = re.sub(r" (?=\[)", "", raw.get("type") or "")
        text = EMPTY if _IS_EMPTY.match(raw.get("value") or "") else raw.get("value")
        if raw.get("indexedVariables") == MOST_ITEMS and (length := _LENGTH.search(text or "")):
            raw = raw | {"indexedVariables": int(length[1]), "listed": MOST_ITEMS}
        return super().tidy(raw | {"type": kind, "value": text})

    async def interrupt(self) -> None:
        await self.client.request("pause", {"threadId": self.client.thread})

    async def children(self, parent: Json, start: int = 0, count: int | None = None) -> list[Json]:
        if listed := parent.get("listed"):
            if start >= listed:
                raise Refused(f"GDB lists a container's first {listed} items. Use evaluate.")
            parent = parent | {"indexedVariables": listed}
        if re.match(r"std::\w*map with|\w+Map\(size", parent.get("value") or ""):
            # Keys and values come as alternate children.
            flat = await super().children(parent, 2 * start, count and 2 * count)
            pairs = zip(flat[::2], flat[1::2], strict=False)
            return [item | {"name": f"[{key['value'] or key['name']}]"} for key, item in pairs]
        children = await super().children(parent, start, count)
        if _ADDRESS.match(parent.get("value") or "") and [c["name"] for c in children] == ["value"]:
            [pointee] = children
            if pointee.get("variablesReference") and not pointee["value"]:
                return await self.children(pointee, start, count)
            return [pointee | {"name": "*"}]
        return children


class _Client(NativeClient):
    loading = ("python {}",)
    question = "python __import__('_debug_mcp').call('{}')"
    previous_instruction = "with language c -- info line *($pc - 1)"
    trap_commands = TrapCommands(
        symbol="with breakpoint pending on -- break -qualified {}",
        path="break -qualified {}",
        matching="rbreak {}",
        address="with language c -- break *{:#x}",
        first_argument=(
            "with language c -- output/x $_isvoid($rdi) ? ($_isvoid($x0) ? $a0 : $x0) : $rdi"
        ),
    )
    _stack_requests: tuple[Json, ...] = ()
    _frames_lost = False

    def supports(self, command: str) -> bool:
        ours = command == "setDataBreakpoints" and not self.info.shared
        return ours or super().supports(command)

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if self._frames_lost and command in ("stackTrace", "scopes", "evaluate"):
            # A call in an expression voids the frame ids. Asked in the same order, they come back.
            self._frames_lost = False
            for earlier in self._stack_requests:
                await super().request("stackTrace", earlier)
        if command == "stackTrace" and arguments and arguments not in self._stack_requests:
            self._stack_requests += (arguments,)
        return await super().request(command, arguments, seconds)

    def event(self, name: str, body: Json) -> Json | None:
        if self.info.shared:
            return super().event(name, body)
        # Its own chatter comes as stdout. A call in an expression looks like a run and a stop.
        is_chatter = (name, body.get("category")) == ("output", "stdout")
        if is_chatter or name == "continued":
            return None
        if name == "stopped":
            reason = body.get("reason") or ""
            self._frames_lost = reason == "function call"
            if self._frames_lost:
                return None
            self._stack_requests = ()
            attached = (
                "exception" if self.is_core else "pause" if self.target.stop_on_entry else reason
            )
            body["reason"] = {"signal": "exception", "attach": attached}.get(reason, reason)
        return super().event(name, body)

    async def exit_status(self) -> Json | None:
        with tolerated():
            return {"signal": signal_name(-await self.number("$_exitsignal"))}
        return None

    async def number(self, expression: str) -> int:
        said = await self.command(f"with language c -- output/d {expression}")
        # A warning about the language may follow.
        if not (number := re.search(r"^\d+", said, re.MULTILINE)):
            raise Refused(f"{expression} is {said}")
        return int(number[0])


class _Breakpoints(NativeBreakpoints):
    mistakes_steps_for_hits = True
    _watchpoints: tuple[str, ...] = ()

    def as_test(self, condition: str) -> str:
        return condition if self.client.crate else super().as_test(condition)

    async def send(self, command: str, arguments: Json) -> list[Json]:
        if command == "setBreakpoints" and self._gated:
            try:
                await self.client.ask("is_loaded", None)
            except Refused:
                # While it runs, the probe cannot enable one that a line now shares. So renew them.
                await super().send(command, arguments | {"breakpoints": []})
        if command != "setDataBreakpoints" or self.client.info.shared:
            return await super().send(command, arguments)
        # GDB has watchpoints only as commands. `watch_address_of` has already made these.
        wanted = [entry["dataId"] for entry in arguments["breakpoints"]]
        for number in self._watchpoints:
            await self.client.command(f"{'enable' if number in wanted else 'disable'} {number}")
        return [{"id": int(number), "verified": True} for number in wanted]

    async def watch_address_of(self, variable: str, frame: Frame) -> str:
        if self.client.info.shared:
            return await super().watch_address_of(variable, frame)
        said = await self.client.command(f"watch -location {' '.join(variable.split())}", frame)
        if not (number := re.search(r"atchpoint (\d+)", said)):
            raise Refused(f"{variable} cannot be watched: {said}")
        self._watchpoints += (number[1],)
        return number[1]

    def find_function(self, name: str) -> tuple[Path, int] | None:
        # It knows a Rust function only by its whole path.
        if self.client.crate and not name.startswith(f"{self.client.crate}::"):
            try:
                return find_definition(name, self.client.target, (".rs",), rust_definitions)
            except UserError:
                if "::" not in name:
                    raise
        return None


class _Exceptions(NativeExceptions):
    client: _Client
    panic_function = "__rustc::rust_panic"

    def functions(self, mode: ExceptionMode) -> list[str]:
        # Its own filter for them stops like any breakpoint.
        return super().functions(mode) + ["__cxa_throw"] * (mode == "all")

    async def signal(self, halt: Halt) -> Raised | None:
        if halt.ids:
            return None
        number = int(await self.client.number("$_siginfo.si_signo"))
        raised = Raised(signal_name(-number) or "signal", signal.strsignal(number) or "")
        if raised.type in ("SIGSEGV", "SIGBUS"):
            address = await self.client.number(
                "(unsigned long) $_siginfo._sifields._sigfault.si_addr"
            )
            raised.message += f" (fault address={address:#x})"
        return raised


class _Steps(StepRules):
    client: _Client
    _catchpoint: str | None = None

    async def enter_libraries(self, enabled: bool) -> None:
        self.client.is_traced = enabled
        # Or a trace would take a call that threw for one that returned.
        if self._catchpoint:
            await self.client.command(f"delete {self._catchpoint}")
        self._catchpoint = None
        if enabled and not (self.client.info.shared or self.client.crate):
            with tolerated():
                said = await self.client.command(f"break *{CATCHES}")
                self._catchpoint = "".join(re.findall(r"Breakpoint (\d+)", said))

    async def begin(self, kind: MotionKind, thread: int, frames: list[Frame]) -> str:
        # It refuses to finish `main`, beyond which there is nothing of the program's.
        is_outermost = kind == "out" and len(frames) == 1
        return "continue" if is_outermost else await super().begin(kind, thread, frames)

    def is_stray(self, halt: Halt, frames: list[Frame], asked: Asked) -> bool:
        # It leaves a process stopped once it has attached to it.
        return halt.reason == "attach" and not self.client.info.shared


def _cppdbg(builder: LaunchBuilder) -> None:
    """Its own debugger is tied to its editor, so its keys become commands of GDB or LLDB."""
    fields = builder.fields
    builder.env = fields.environment("environment") | builder.env
    builder.set(stop_on_entry=fields.flag("stopAtEntry"), terminal=fields.flag("externalConsole"))
    builder.set(core=fields.text("coreDumpPath"))
    if address := fields.text("miDebuggerServerAddress"):
        builder.set_address(address)
    builder.attach |= bool(address) or "core" in builder.values
    debugger = PureWindowsPath(fields.text("miDebuggerPath") or "gdb").stem
    if debugger not in ("gdb", "lldb", "lldb-mi"):
        builder.notes.append(f"{debugger} is not used: to use it, set [adapters.gdb] command")
    commands = [*filter(None, map(_plain_command, fields.items("setupCommands")))]
    moved = [
        (old, str(as_table(new).get("editorPath", new)))
        for old, new in fields.table("sourceFileMap").items()
    ]
    if fields.text("MIMode") == "lldb":
        builder.adapters = ("lldb", "gdb")
        kept: Json = {"initCommands": commands, "sourceMap": moved}
    else:
        commands += [f"set substitute-path {shlex.join(pair)}" for pair in moved]
        if libraries := fields.text("additionalSOLibSearchPath"):
            commands.append(f"set solib-search-path {libraries.replace(';', ':')}")
        kept = {"initCommands": commands}
    fields.rest = {key: value for key, value in kept.items() if value}


def _plain_command(setup: object) -> str | None:
    """One of cppdbg's `setupCommands`, unless it is only about how its editor shows things."""
    text = re.sub("^-gdb-set ", "set ", str(as_table(setup).get("text", "")).strip())
    if console := re.fullmatch(r'-interpreter-exec console "(.*)"', text):
        return console[1]
    return None if text.startswith(("-", "set disassembly-flavor")) else text


def _gdb(builder: LaunchBuilder) -> None:
    """Both GDB's own keys and those of the Native Debug extension."""
    fields = builder.fields
    target = fields.text("target")
    builder.set(program=fields.text("executable"), args=fields.words("arguments") or None)
    builder.set(stop_on_entry=fields.flag("stopAtBeginningOfMainSubprogram", "stopAtEntry"))
    if target and not builder.attach:
        builder.set(program=target)
    elif target and ":" in target:
        builder.set_address(target)
    elif target:
        builder.set(pid=Fields({"target": target}).number("target"))


class Gdb(NativeAdapter):
    name = "gdb"
    quirks = Quirks(_Client, _Values, _Breakpoints, _Exceptions, _Steps)
    launch_types: ClassVar = {
        "gdb": LaunchType(_gdb, ignored="valuesFormatting remote", editor_only="ssh"),
        "cppdbg": LaunchType(
            _cppdbg,
            ignored="visualizerFile",
            editor_only="pipeTransport debugServerPath customLaunchSetupCommands",
            args_via_shell=True,
            fallback="lldb",
        ),
    }
    process_names = "gdbserver"
    how_to_install = "Install version 14 or later (`apt install gdb`, `conda install gdb`)"
    config_keys = """
        program args cwd env stopOnEntry stopAtBeginningOfMainSubprogram pid target coreFile
        adaSourceCharset initCommands
    """

    def search(self, env: Mapping[str, str]) -> list[str]:
        found = locate.installations("gdb", env)
        return [path for path in found if _version(path) >= FIRST_WITH_DAP]

    async def start(
        self, target: Launch | Attach, resources: SessionResources, rust: Path | None
    ) -> AdapterConnection:
        commands = [
            "set debuginfod enabled off",
            "set unwindonsignal on",
            "set print null-stop on",
            f"python exec({_LOAD_STL_PRINTERS + _BOUND_PRINTERS!r})",
        ]
        commands.append(f"handle {' '.join(HARMLESS_SIGNALS)} nostop pass")
        if target.just_my_code:
            commands += [f"skip -rfunction {LIBRARY_FUNCTIONS}"]
        if rust:
            commands += [f"python sys.path.append({str(rust)!r})", f"directory {rust}"]
            commands += [f"add-auto-load-safe-path {rust}"]
        arguments: Json = {"program": str(target.program)} if target.program else {}
        if isinstance(target, Launch):
            arguments |= {"args": list(target.args), "env": dict(target.env)}
            arguments["stopAtBeginningOfMainSubprogram"] = target.stop_on_entry
            if console := resources.open_console(target):
                # GDB runs `$SHELL -c "exec WRAPPER PROGRAM"`, so a wrapper can redirect.
                source, sink = shlex.quote(console.input), shlex.quote(console.output)
                commands.append(f"set exec-wrapper <{source} >{sink} 2>&1 {_PASS_ON}")
                target = replace(target, env={**target.env, "SHELL": "/bin/sh"})
        else:
            commands += [
                f"set substitute-path {shlex.quote(old)} {shlex.quote(str(new))}"
                for old, new in target.source_paths.items()
            ]
            if target.port:
                arguments["target"] = f"{target.host}:{target.port}"
                commands.append("set tcp auto-retry off")
            else:
                arguments |= {"pid": target.pid} if target.pid else {"coreFile": str(target.core)}
        arguments |= target.adapter_config
        commands += arguments.pop("initCommands", [])
        argv = [*self.command(target.env), "-q", "-nx", "-i", "dap"]
        argv += [word for line in commands for word in ("-iex", line)]
        # Loaded from the start, or every breakpoint would be pending.
        argv += [f"--se={arguments.pop('program')}"] if "program" in arguments else []
        return AdapterConnection.of(
            await transports.over_stdio(resources, argv, target), target, arguments
        )


@lru_cache
def _version(path: str) -> int:
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run([path, "--version"], capture_output=True, timeout=5).stdout
        if version := re.search(rb"(\d+)\.\d+\S*$", said.partition(b"\n")[0].strip()):
            return int(version[1])
    return 0
