"""What lldb-dap and GDB share: the programs they take, and how those programs fail."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.native import building, cargo_runs, ctest, forks, sanitizers
from debug_mcp_daemon.adapters.native.lookouts import Lookout, NativeRun
from debug_mcp_daemon.adapters.native.names import (
    crate_name,
    plain_function,
    with_implementer,
    without_headers,
)
from debug_mcp_daemon.adapters.native.probe_loader import probe_loader
from debug_mcp_daemon.adapters.native.traps import TrapCommands, Traps
from debug_mcp_daemon.adapters.native.watching import Watched
from debug_mcp_daemon.adapters.support import binaries, outlines, process_info, syntax, transports
from debug_mcp_daemon.adapters.support.locate import Installed, existing_program, on_path
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.breakpoints.options import split_message
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules, HitKind, truth_of
from debug_mcp_daemon.dap.client import MAX_FRAMES, REQUEST_SECONDS, Client, Halt
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import (
    Attach,
    BoundBreakpoint,
    Breakpoint,
    ExceptionMode,
    Frame,
    Launch,
    Outline,
    Raised,
    short_name,
)

# Programs get these in the ordinary course of things, and both debuggers would stop at each.
HARMLESS_SIGNALS = ("SIGPIPE", "SIGUSR1", "SIGUSR2", "SIGHUP")
# Every C++ handler begins by calling this.
CATCHES = "__cxa_begin_catch"
LIBRARY_FUNCTIONS = r"^<?(std|core|alloc|__gnu_cxx)::"

_PANIC = re.compile(
    r".*panicked at [^\n]*:\n(.*?)(?:\nnote: run with|\nstack backtrace:|\Z)", re.DOTALL
)
_UNCAUGHT = re.compile(
    r"terminate called after throwing an instance of '(.*)'(?:\n +what\(\): +(.*))?"
    r"|terminating due to uncaught exception of type (\S+?)(?:: (.*))?$",
    re.MULTILINE,
)
# The commands of either debugger that cannot resume the program, nor run others that can.
_LOOKING = re.compile(
    r"(p|po|print|output|call|expr|expression|v|x|bt|backtrace|where|i|info|list|ptype|whatis|show"
    r"|help|disassemble|set var(iable)?|frame (variable|info)|target variable|register read"
    r"|memory read|image (list|lookup)|thread (list|backtrace)|breakpoint list)([ /].*)?"
)
SIGNAL = re.compile(r"(SIG[A-Z0-9]+|EXC_[A-Z_]+):? ?(.*)")
_ASSERTION = re.compile(r"Assertion.*failed.*")


class NativeClient(Client):
    library_paths = re.compile(
        r"^/(usr/(include|lib)|lib|rustc)|/\.(cargo|rustup)/|/rustlib/"
        r"|^/(opt/(homebrew|local)|usr/local/(Cellar|opt|include)|Library/Developer|System/Library)/"
        r"|\.(sdk/(usr|System)|xctoolchain)/"
        r"|/google(test|mock)/(src|include)/"  # which most projects build along with their own code
    )
    command_prefix = ""
    # The commands that load the probe, and the one that puts a question to it.
    loading: tuple[str, ...] = ()
    question = ""
    probed = is_traced = False
    # The command that prints the source line of the instruction that has just run.
    previous_instruction = ""
    # The binary's name, if it is a Rust program.
    crate: str | None = None
    # Of the last stop.
    thread = 0
    _reason = ""
    trap_commands: TrapCommands
    lookouts: Sequence[Lookout] = ()

    @cached_property
    def traps(self) -> Traps:
        return Traps(self, self.trap_commands, self.command)

    @cached_property
    def left_alone(self) -> dict[str, bool]:
        """By expression: whether the debugger has always got it by itself, as we would show it."""
        return {}

    async def prepare(self) -> str | None:
        if self.info.shared:  # the editor's debugger may be any
            return None
        with tolerated():
            for line in self.loading:
                await self.command(line.format(probe_loader(self.info.adapter)))
            self.probed = await self.ask("is_loaded", None)
        return None if self.probed else f"{self.info.adapter}'s Python failed, so values show raw"

    async def ask(self, operation: str, frame: Frame | None, **arguments: Any) -> Any:
        """The probe's answer."""
        # As hex, which neither debugger's command line rewrites.
        packed = json.dumps([operation, frame and frame.id, arguments]).encode().hex()
        said = await self.command(self.question.format(packed), frame)
        answers = [each for each in said.splitlines() if each.startswith(('{"result', '{"error'))]
        if not answers:
            raise Refused(f"The program's values cannot be read: {said[-200:]}")
        answer = json.loads(answers[-1])
        if "error" in answer:
            raise Refused(answer["error"])
        return answer["result"]

    def only_looks(self, line: str) -> bool:
        return bool(_LOOKING.fullmatch(line.strip().removeprefix(self.command_prefix)))

    def event(self, name: str, body: Json) -> Json | None:
        if name == "stopped":
            self.thread = body.get("threadId") or 0
            self._reason = body.get("reason") or ""
        return super().event(name, body)

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        body = await super().request(command, arguments, seconds)
        if command == "stackTrace" and self._reason in ("breakpoint", "function breakpoint"):
            # A function may begin with a library's code, inlined. The stop is still its own.
            frames = body.get("stackFrames") or []
            addresses = [raw.get("instructionPointerReference") for raw in frames]
            while len(frames) > 1 and addresses[0] and addresses.pop(0) == addresses[0]:
                if (top := self.frame(frames[0])) and not top.library:
                    break
                del frames[0]
        return body

    async def command(self, line: str, frame: Frame | None = None) -> str:
        """What one of the debugger's own commands prints."""
        arguments: Json = {"expression": self.command_prefix + line, "context": "repl"}
        arguments |= {"frameId": frame.id} if frame else {}
        return str((await self.request("evaluate", arguments)).get("result") or "").strip()

    async def stack(self, thread: int, levels: int = MAX_FRAMES) -> list[Frame]:
        frames = await super().stack(thread, levels)
        is_watchpoint = (thread, self._reason) == (self.thread, "data breakpoint")
        if is_watchpoint and frames and (path := frames[0].path):
            # The processor stops after the write, which may be on the next line by then.
            with tolerated():
                said = await self.command(self.previous_instruction, frames[0])
                if path.name in said and (line := re.search(r"(?:^Line | at .+?:)(\d+)", said)):
                    frames[0] = replace(frames[0], line=int(line[1]))
        return frames

    def catching(self, frames: list[Frame]) -> Raised | None:
        return Raised("exception", "thrown") if frames[0].function.endswith(CATCHES) else None

    def outline(self, frame: Frame) -> Outline | None:
        return outlines.braced(frame)

    def frame(self, raw: Json) -> Frame | None:
        frame = super().frame(raw)
        if frame is None:
            return None
        # Not Path.is_file, which raises for the long name of a symbol that stands in for a file.
        has_source = bool(frame.path and frame.line and os.path.isfile(frame.path))  # noqa: PTH113
        function = plain_function(frame.function)
        path = frame.path if has_source else None
        function = with_implementer(function, path, frame.line) if not frame.library else function
        return replace(frame, function=function, path=path, library=frame.library or not has_source)


class NativeBreakpoints(BreakpointRules):
    client: NativeClient
    suffixes = (
        *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".inc"),
        *(".rs", ".m", ".mm", ".s", ".zig", ".swift", ".f90", ".d", ".cu"),
    )

    stops_when_a_condition_fails = True

    def __init__(self, client: Client, values: DapValues) -> None:
        super().__init__(client, values)
        self._watched: dict[str, Watched] = {}
        # The breakpoints whose hits the probe must sort, before any condition is put to them.
        self._gated: set[int] = set()
        self._expects_calls = False

    async def expect_calls(self, places: Sequence[BoundBreakpoint]) -> None:
        functions = [(it.adapter_id, _function_of(it)) for it in places if it.adapter_id]
        if self.client.probed and (functions or self._expects_calls):
            self._gated &= {place.breakpoint.id for place in places}
            await self.client.ask("expect_calls", None, functions=functions)
            self._expects_calls = bool(functions)

    async def kind_of_hit(
        self, sharing: Sequence[BoundBreakpoint], thread: int, top: Frame
    ) -> HitKind:
        if not self.client.probed:
            return "call"
        answer: tuple[HitKind, bool] = await self.client.ask(
            "kind_of_hit",
            None,
            breakpoint=sharing[0].adapter_id,
            function=_function_of(sharing[0]),
            thread=thread,
            address=top.position,
            may_shut=all(place.breakpoint.function for place in sharing),
        )
        kind, is_gated = answer
        self._expects_calls = True
        self._gated |= {it.breakpoint.id for it in sharing if is_gated and it.breakpoint.function}
        return kind

    async def holds(self, frame: Frame | None, condition: str) -> bool:
        said = (await self.values.evaluate(frame, self.as_test(condition))).value
        return said != "0" if said.removeprefix("-").isdecimal() else truth_of(said)

    def as_test(self, condition: str) -> str:
        return f"!!({condition if self.client.crate else without_headers(condition)})"

    def options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        if breakpoint.id in self._gated:
            return None
        if breakpoint.condition and breakpoint.log_message:
            return None  # GDB would log whatever the condition gave, and lldb if it failed
        expressions = split_message(breakpoint.log_message or "")[1::2]
        expressions += [self.as_test(breakpoint.condition)] if breakpoint.condition else []
        if self.client.probed and not all(map(self.client.left_alone.get, expressions)):
            return None
        options = super().options(breakpoint, proven)
        if options and breakpoint.condition:
            options["condition"] = self.as_test(breakpoint.condition)
        return options

    def has_left(self, path: Path, asked: int, line: int) -> bool:
        return path.suffix == ".rs" and syntax.is_past_its_function(path, asked, line)

    def function_name(self, name: str) -> str:
        # Rust's own `main` is called by another, which has no source.
        return f"{self.client.crate}::main" if self.client.crate and name == "main" else name

    async def watchpoint(self, variable: str, frame: Frame) -> str:
        data_id = await self.watch_address_of(variable, frame)
        with tolerated():
            self._watched[data_id] = await Watched.of(
                self.values, variable, self.client.thread, frame
            )
        return data_id

    async def watch_address_of(self, variable: str, frame: Frame) -> str:
        return await super().watchpoint(variable, frame)

    async def outlived_its_variable(self, data_id: str) -> bool:
        with tolerated():
            if watched := self._watched.get(data_id):
                return await watched.is_gone(self.values, self.client.thread)
        return False

    async def watched_change(self, data_id: str, frame: Frame) -> tuple[str, str] | None:
        with tolerated():
            if watched := self._watched.get(data_id):
                return await watched.change(self.values, frame)
        return None


def _function_of(place: BoundBreakpoint) -> str:
    return short_name(place.breakpoint.function or "")


class NativeExceptions(ExceptionRules):
    client: NativeClient
    panic_function = "rust_panic"
    lacks_types = "it does not tell the type of a throw or a panic"

    def filters(self, mode: ExceptionMode) -> list[str]:
        return [name for name in self.offered if mode == "all" and name == "cpp_throw"]

    def functions(self, mode: ExceptionMode) -> list[str]:
        return [self.panic_function] if self.client.crate and mode != "none" else []

    async def arm(self) -> None:
        for lookout in self.client.lookouts:
            lookout.traps = self.client.traps
            await lookout.arm()

    def is_trap(self, halt: Halt) -> bool:
        return bool(self.client.traps.judges_of(halt))

    async def signal(self, halt: Halt) -> Raised | None:
        """The signal that caused this stop, if one did."""
        found = SIGNAL.search(halt.description)
        return Raised(found[1], found[2]) if found else None

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        judges = self.client.traps.judges_of(halt)
        raised = None if judges else await self._read_crash(halt, frames)
        for judge in judges:
            raised = raised or await judge(frames)
        for lookout in self.client.lookouts:
            raised = raised and await lookout.review(raised, frames)
        return raised

    async def _read_crash(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        said = await self.client.recent_output()
        if frames and "rust_panic" in frames[0].function:
            last = _PANIC.match(said)
            return Raised("panic", last[1].strip() if last else "")
        raised = await self.signal(halt)
        if raised is None:
            return Raised("exception", "thrown")
        # A Mach exception never reaches the program, which would only fault again, for ever.
        can_be_passed_on = not (self.client.is_core or raised.type.startswith("EXC_"))
        if self.client.target.break_on_exceptions == "none" and can_be_passed_on:
            return None
        if raised.type == "SIGABRT":
            if uncaught := _UNCAUGHT.search(said):
                return Raised(uncaught[1] or uncaught[3], uncaught[2] or uncaught[4] or "")
            if assertion := _ASSERTION.search(said):
                raised.message = assertion[0]
        return raised


class NativeAdapter(Installed):
    manifests = "Cargo.toml CMakeLists.txt CTestTestfile.cmake"

    def claims(self, target: Launch | Attach) -> bool:
        if isinstance(target, Launch) and building.can_plan(target):
            return True
        return bool(target.program and binaries.is_binary(target.program))

    def take_command(self, argv: Sequence[str], launch: Launch) -> Launch | None:
        is_followed = cargo_runs.is_followed(argv, launch.cwd) or ctest.is_followed(argv)
        return replace(launch, toolchain=tuple(argv)) if is_followed else None

    async def plan(self, launch: Launch, resources: SessionResources) -> list[Run]:
        self.locate(launch.env)
        return await building.plan(launch, resources)

    @abstractmethod
    async def start(
        self, target: Launch | Attach, resources: SessionResources, rust: Path | None
    ) -> AdapterConnection:
        """Debug a binary. `rust` is the folder of Rust's formatters, if they are needed."""

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        self.locate(target.env)
        if isinstance(target, Launch):
            source = existing_program(target)
            if not (binaries.is_binary(source) and os.access(source, os.X_OK)):
                raise BadInput(f"{source} is not an executable binary.")
        elif target.core:
            binaries.check_core(target.core)
        elif (
            target.port
            and process_info.is_local(target.host)
            and not process_info.is_open(target.port)
        ):
            # lldb would retry until its timeout. A server that listens takes only one connection.
            advice = f"Start `gdbserver` or `lldb-server gdbserver` on port {target.port}."
            await (await transports.connect(target.host, target.port, advice)).aclose()
        program = target.program
        if isinstance(target, Attach) and target.pid:
            program = program or process_info.executable(process_info.live_process(target.pid))
        if program:
            check_debug_info(program, target, resources, "-g (Cargo: debug = true)")
        rust = None
        assert isinstance(resources.client, NativeClient)
        if program and binaries.is_rust(program):
            resources.client.crate = crate_name(program)
            rust = await _rust_formatters(target, resources)
        if program and (isinstance(target, Launch) or resources.client.info.started_by == "parent"):
            target = await _watched(target, program, resources)
        # Or both debuggers may wait for a symbol server at each library.
        env = {"DEBUGINFOD_URLS": "", **target.env}
        return await self.start(replace(target, env=env), resources, rust)


async def _watched(
    target: Launch | Attach, program: Path, resources: SessionResources
) -> Launch | Attach:
    """Posts the program's lookouts, and gives it the environment that they and its forks need."""
    client, run = resources.client, resources.series and resources.series.current
    assert isinstance(client, NativeClient)
    lookouts = [*run.lookouts] if isinstance(run, NativeRun) else []
    if sanitizers.are_in(program):
        lookouts.insert(0, sanitizers.Reports(client.library_paths, target.cwd))
        target = replace(target, env=sanitizers.environment(target.env))
        if sanitizers.find_leaks(program):
            resources.note(sanitizers.NO_LEAK_CHECK)
    if target.break_on_exceptions != "none":
        client.lookouts = lookouts
        resources.listeners += [lookout.hear for lookout in lookouts]
    if not isinstance(target, Launch):
        return target
    return await forks.followed(target, resources, is_test=isinstance(run, NativeRun))


def check_debug_info(
    program: Path, target: Launch | Attach, resources: SessionResources, flags: str
) -> None:
    if not binaries.lacks_debug_info(program):
        return
    problem = f"{program.name} has no debug info: rebuild it with {flags}"
    wants_lines = any(each.path and each.scoped for each in resources.breakpoints)
    if wants_lines and not target.adapter:
        raise Refused(f"{problem}. If the breakpoints are in a library, name the `adapter`.")
    resources.note(problem)


async def _rust_formatters(target: Launch | Attach, resources: SessionResources) -> Path | None:
    if rustc := on_path("rustc", target.env):
        code, sysroot = await resources.run([rustc, "--print", "sysroot"], target.cwd, target.env)
        if code == 0 and (folder := Path(sysroot.strip(), "lib/rustlib/etc")).is_dir():
            return folder
    return None
