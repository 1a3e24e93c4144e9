"""GDB, which speaks DAP from version 14."""

import re
import shlex
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import connecting, finding
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.definitions import find_definition
from debug_mcp_daemon.adapters.native.common import (
    EMPTY,
    HARMLESS_SIGNALS,
    LIBRARY_FUNCTIONS,
    NativeAdapter,
    NativeDialect,
    NativeValues,
)
from debug_mcp_daemon.adapters.stage import Stage, signal_name
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS
from debug_mcp_daemon.debugging.model import Frame, Raised
from debug_mcp_daemon.debugging.target import Attach, ExceptionMode, Launch
from debug_mcp_registry.errors import UserError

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
        printer.children = children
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

    async def children(self, parent: Json, start: int = 0, count: int | None = None) -> list[Json]:
        if listed := parent.get("listed"):
            if start >= listed:
                raise UserError(f"GDB lists a container's first {listed} items. Use evaluate.")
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


class GdbDialect(NativeDialect):
    panic_function = "__rustc::rust_panic"
    previous_instruction = "with language c -- info line *($pc - 1)"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.values = _Values(self)
        self._watchpoints: list[str] = []
        self._stack_requests: list[Json] = []
        self._frames_lost = False

    def supports(self, command: str) -> bool:
        ours = command == "setDataBreakpoints" and not self.link.shared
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
            self._stack_requests.append(arguments)
        if command != "setDataBreakpoints" or self.link.shared:
            return await super().request(command, arguments, seconds)
        # GDB has watchpoints only as commands. `watch_address_of` has already made these.
        wanted = [entry["dataId"] for entry in (arguments or {})["breakpoints"]]
        for number in self._watchpoints:
            await self.command(f"{'enable' if number in wanted else 'disable'} {number}")
        return {"breakpoints": [{"id": int(number), "verified": True} for number in wanted]}

    async def watch_address_of(self, variable: str, frame: Frame) -> str:
        if self.link.shared:
            return await super().watch_address_of(variable, frame)
        said = await self.command(f"watch -location {' '.join(variable.split())}", frame)
        if not (number := re.search(r"atchpoint (\d+)", said)):
            raise UserError(f"{variable} cannot be watched: {said}")
        self._watchpoints.append(number[1])
        return number[1]

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        if self.link.shared:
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
            self._stack_requests = []
            attached = "exception" if self.is_core else "pause"
            body["reason"] = {"signal": "exception", "attach": attached}.get(reason, reason)
        return super().event(name, body)

    def exception_functions(self, mode: ExceptionMode) -> list[str]:
        # Its own filter for them stops like any breakpoint.
        return super().exception_functions(mode) + ["__cxa_throw"] * (mode == "all")

    def find_function(self, name: str) -> tuple[Path, int] | None:
        # It knows a Rust function only by its whole path.
        if self.crate and not name.startswith(f"{self.crate}::"):
            try:
                return find_definition(name, self.target, (".rs",), _rust_definitions)
            except UserError:
                if "::" not in name:
                    raise
        return None

    def takes_first_look(self, stopped: Json) -> bool:
        # It leaves a process stopped once it has attached to it.
        wanted = self.is_core or not self.target or self.target.stop_on_entry
        return stopped.get("reason") == "attach" and not wanted

    async def carry_on(self, stopped: Json) -> bool:
        await self.request("continue", {"threadId": stopped["threadId"]})
        return True

    async def signal(self, stopped: Json) -> Raised | None:
        if stopped.get("hitBreakpointIds"):
            return None
        number = int(await self._number("$_siginfo.si_signo"))
        raised = Raised(signal_name(-number) or "signal", signal.strsignal(number) or "")
        if raised.type in ("SIGSEGV", "SIGBUS"):
            address = await self._number("(unsigned long) $_siginfo._sifields._sigfault.si_addr")
            raised.message += f" (fault address={address:#x})"
        return raised

    async def exit_status(self) -> Json | None:
        with suppress(UserError):
            return {"signal": signal_name(-await self._number("$_exitsignal"))}
        return None

    async def _number(self, expression: str) -> int:
        said = await self.command(f"with language c -- output/d {expression}")
        if not said.isdecimal():
            raise UserError(f"{expression} is {said}")
        return int(said)


class Gdb(NativeAdapter):
    name = "gdb"
    dialect = GdbDialect
    how_to_install = "Install version 14 or later (`apt install gdb`, `conda install gdb`)"
    config_keys = """
        program args cwd env stopOnEntry stopAtBeginningOfMainSubprogram pid target coreFile
        adaSourceCharset initCommands
    """

    def search(self, env: Mapping[str, str]) -> list[str]:
        found = finding.installations("gdb", env)
        return [path for path in found if _version(path) >= FIRST_WITH_DAP]

    async def start(self, target: Launch | Attach, stage: Stage, rust: Path | None) -> Opening:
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
            if console := stage.open_console(target):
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
        return Opening.of(await connecting.over_stdio(stage, argv, target), target, arguments)


def _rust_definitions(lines: Sequence[str], name: str) -> Iterator[tuple[int, int]]:
    start = re.compile(rf"[^/]*\bfn {re.escape(name)}[(<][^;]*(\{{|$)")
    for index, line in enumerate(lines):
        if start.match(line):
            # In the body: the first line of a crate also holds the test runner's `main`.
            yield index, index + (2 if line.rstrip().endswith("{") else 1)


@lru_cache
def _version(path: str) -> int:
    with suppress(OSError, subprocess.SubprocessError):
        said = subprocess.run([path, "--version"], capture_output=True, timeout=5).stdout
        if version := re.search(rb"(\d+)\.\d+\S*$", said.partition(b"\n")[0].strip()):
            return int(version[1])
    return 0
