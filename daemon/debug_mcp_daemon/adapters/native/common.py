"""What lldb-dap and GDB share: the programs they take, and how those programs fail."""

import os
import re
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import binaries, connecting, running
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.finding import Installed, existing_program, on_path
from debug_mcp_daemon.adapters.native import building
from debug_mcp_daemon.adapters.native.watching import Watched
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.debugging import valuepath
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.dialect import MAX_FRAMES, REQUEST_SECONDS, Dialect
from debug_mcp_daemon.debugging.model import Frame, Raised, Value
from debug_mcp_daemon.debugging.placements import short_name
from debug_mcp_daemon.debugging.source import lines_or_none
from debug_mcp_daemon.debugging.target import Attach, ExceptionMode, Launch
from debug_mcp_daemon.debugging.values import DapValues, Query, UnknownName
from debug_mcp_registry.errors import UserError

# Programs get these in the ordinary course of things, and both debuggers would stop at each.
HARMLESS_SIGNALS = ("SIGPIPE", "SIGUSR1", "SIGUSR2", "SIGHUP")
LIBRARY_FUNCTIONS = r"^<?(std|core|alloc|__gnu_cxx)::"

_PANIC = re.compile(
    r"panicked at [^\n]*:\n(.*?)(?:\nnote: run with|\nstack backtrace:|\Z)", re.DOTALL
)
_UNCAUGHT = re.compile(
    r"terminate called after throwing an instance of '(.*)'(?:\n +what\(\): +(.*))?"
    r"|terminating due to uncaught exception of type (\S+?)(?:: (.*))?$",
    re.MULTILINE,
)
SIGNAL = re.compile(r"(SIG[A-Z0-9]+|EXC_[A-Z_]+):? ?(.*)")
EMPTY = "size=0"
_SIZE = re.compile(r"\.(size|len)\(\)$")
_ASSERTION = re.compile(r"Assertion.*failed.*")
_TYPE_NOISE = re.compile(
    r"\b(?:std|core|alloc)::(?:[a-z_]+::)+(?=[A-Z])|(?<=std::)__(?:cxx11|1)::"
    r"|, (?:alloc::alloc::Global|std::hash::random::RandomState)"
    r"|, std::(?:allocator|char_traits|less|hash|equal_to|default_delete)"
    r"<(?:[^<>]|<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)*> ?"
)


class NativeValues(DapValues):
    def tidy(self, raw: Json) -> Json | None:
        text = re.sub(r'^0x[0-9a-f]+ (?=")', "", raw.get("value") or "")
        raw = raw | {"value": text}
        if re.fullmatch("0x0+", text):
            raw |= {"value": "NULL", "variablesReference": 0}
        elif text.startswith('"'):
            raw |= {"variablesReference": 0, "indexedVariables": 0}
        kind = _TYPE_NOISE.sub("", raw.get("type") or "").replace("basic_string<char>", "string")
        return raw | {"type": re.sub(r".*>::(?=size_type$)| (?=>)", "", kind)}

    def preview(self, opened: Value, width: int) -> str:
        match opened.children:
            case [only] if only.name in ("[contained value]", "get()"):
                return only.value
            case [only] if only.name[:1].isupper() and re.match(r"\(|\{\}", only.value):
                return only.name + only.value.removeprefix("{}")  # a variant of a Rust enum
        return super().preview(opened, width)

    async def evaluate(
        self, frame: Frame | None, expression: str, context: str | None = None
    ) -> Value:
        try:
            return await super().evaluate(frame, expression, context)
        except UserError as error:
            # A container's methods are often not in the binary, but its formatter knows as much.
            path = _SIZE.sub("", expression)
            with suppress(UserError):
                if (
                    frame
                    and not isinstance(error, UnknownName)
                    and (steps := valuepath.parse(path))
                ):
                    value = await self.read(frame, Query(path=steps, depth=0))
                    if path == expression:
                        return value
                    if value.length or value.value == EMPTY:
                        return Value(expression, str(value.length or 0))
            raise


class NativeDialect(Dialect):
    suffixes = (
        *(".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".inc"),
        *(".rs", ".m", ".mm", ".s", ".zig", ".swift", ".f90", ".d", ".cu"),
    )
    library_paths = re.compile(r"^/(usr/(include|lib)|lib|rustc)|/\.(cargo|rustup)/|/rustlib/")
    panic_function = "rust_panic"
    command_prefix = ""
    # The command that prints the source line of the instruction that has just run.
    previous_instruction = ""
    # The binary's name, if it is a Rust program.
    crate: str | None = None

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._thread = 0
        self._reason = ""
        self._watched: dict[str, Watched] = {}

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        if name == "stopped":
            self._thread = body.get("threadId") or 0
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

    async def watchpoint(self, variable: str, frame: Frame) -> str:
        data_id = await self.watch_address_of(variable, frame)
        with suppress(UserError):
            self._watched[data_id] = await Watched.of(self, variable, self._thread, frame)
        return data_id

    async def watch_address_of(self, variable: str, frame: Frame) -> str:
        return await super().watchpoint(variable, frame)

    async def outlived_its_variable(self, data_id: str) -> bool:
        with suppress(UserError, KeyError):
            return await self._watched[data_id].is_gone(self, self._thread)
        return False

    async def watched_change(self, data_id: str, frame: Frame) -> tuple[str, str] | None:
        with suppress(UserError, KeyError):
            return await self._watched[data_id].change(self, frame)
        return None

    async def command(self, line: str, frame: Frame | None = None) -> str:
        """What one of the debugger's own commands prints."""
        arguments: Json = {"expression": self.command_prefix + line, "context": "repl"}
        arguments |= {"frameId": frame.id} if frame else {}
        return str((await self.request("evaluate", arguments)).get("result") or "").strip()

    async def stack(self, thread: int, levels: int = MAX_FRAMES) -> list[Frame]:
        frames = await super().stack(thread, levels)
        is_watchpoint = (thread, self._reason) == (self._thread, "data breakpoint")
        if is_watchpoint and frames and (path := frames[0].path):
            # The processor stops after the write, which may be on the next line by then.
            with suppress(UserError):
                said = await self.command(self.previous_instruction, frames[0])
                if path.name in said and (line := re.search(r"(?:^Line | at .+?:)(\d+)", said)):
                    frames[0] = replace(frames[0], line=int(line[1]))
        return frames

    def exception_filters(self, mode: ExceptionMode) -> list[str]:
        offered = self.link.capabilities.get("exceptionBreakpointFilters") or []
        names = [entry["filter"] for entry in offered]
        return [name for name in names if mode == "all" and name == "cpp_throw"]

    def function_name(self, name: str) -> str:
        # Rust's own `main` is called by another, which has no source.
        return f"{self.crate}::main" if self.crate and name == "main" else name

    def exception_functions(self, mode: ExceptionMode) -> list[str]:
        return [self.panic_function] if self.crate and mode != "none" else []

    def frame(self, raw: Json) -> Frame | None:
        frame = super().frame(raw)
        if frame is None:
            return None
        has_source = bool(frame.path and frame.line and frame.path.is_file())
        function = re.sub(r"::h[0-9a-f]{16}$|(?<=[\w>\]])\(.*\)( const)?$", "", frame.function)
        function = _TYPE_NOISE.sub("", function) if "<" in function else function
        path = frame.path if has_source else None
        return replace(frame, function=function, path=path, library=frame.library or not has_source)

    async def signal(self, stopped: Json) -> Raised | None:
        """The signal that caused this stop, if one did."""
        found = SIGNAL.search(stopped.get("description") or "")
        return Raised(found[1], found[2]) if found else None

    async def exception(self, stopped: Json, frames: Sequence[Frame]) -> Raised | None:
        said = await self.recent_output()
        if frames and "rust_panic" in frames[0].function:
            if any(map(_should_panic, frames)):
                return None
            return Raised("panic", "".join(_PANIC.findall(said)[-1:]).strip())
        raised = await self.signal(stopped)
        if raised is None:
            return Raised("exception", "thrown")
        if self.target and self.target.break_on_exceptions == "none" and not self.is_core:
            return None
        if raised.type == "SIGABRT":
            if uncaught := _UNCAUGHT.search(said):
                return Raised(uncaught[1] or uncaught[3], uncaught[2] or uncaught[4] or "")
            if assertion := _ASSERTION.search(said):
                raised.message = assertion[0]
        return raised


class NativeAdapter(Installed):
    def claims(self, target: Launch | Attach) -> bool:
        program = target.program
        return bool(program and (binaries.is_binary(program) or building.is_buildable(program)))

    @abstractmethod
    async def start(self, target: Launch | Attach, stage: Stage, rust: Path | None) -> Opening:
        """Debug a binary. `rust` is the folder of Rust's formatters, if they are needed."""

    async def open(self, target: Launch | Attach, stage: Stage) -> Opening:
        self.locate(target.env)
        if isinstance(target, Launch):
            source = existing_program(target)
            if building.is_buildable(source):
                target = await building.build(target, source, stage)
            elif not (binaries.is_binary(source) and os.access(source, os.X_OK)):
                raise UserError(f"{source} is not an executable binary.")
        elif target.core:
            binaries.check_core(target.core)
        elif target.port and running.is_local(target.host) and not running.is_open(target.port):
            # lldb would retry until its timeout. A server that listens takes only one connection.
            advice = f"Start `gdbserver` or `lldb-server gdbserver` on port {target.port}."
            await (await connecting.connect(target.host, target.port, advice)).aclose()
        program = target.program
        if isinstance(target, Attach) and target.pid:
            program = program or Path(f"/proc/{target.pid}/exe").resolve()
        if program:
            check_debug_info(program, target, stage, "-g (Cargo: debug = true)")
        rust = None
        if program and binaries.is_rust(program):
            crate = re.sub(r"-[0-9a-f]{16}$", "", program.stem).replace("-", "_")
            stage.dialect(NativeDialect).crate = crate
            rust = await _rust_formatters(target, stage)
        # Or both debuggers may wait for a symbol server at each library.
        env = {"DEBUGINFOD_URLS": "", **target.env}
        return await self.start(replace(target, env=env), stage, rust)


def _should_panic(frame: Frame) -> bool:
    """Whether this is a Rust test that passes by panicking."""
    above = "" if frame.library else "\n".join(lines_or_none(frame.path)[: frame.line])
    name = re.escape(short_name(frame.function))
    return bool(re.search(rf"#\[should_panic\b.*?\]\s*(#\[.*\]\s*)*(\w+ )*fn {name}\(", above))


def check_debug_info(program: Path, target: Launch | Attach, stage: Stage, flags: str) -> None:
    if not binaries.lacks_debug_info(program):
        return
    problem = f"{program.name} has no debug info: rebuild it with {flags}"
    wants_lines = any(breakpoint.path for breakpoint in stage.session.own_breakpoints)
    if wants_lines and not target.adapter:
        raise UserError(f"{problem}. If the breakpoints are in a library, name the `adapter`.")
    stage.note(problem)


async def _rust_formatters(target: Launch | Attach, stage: Stage) -> Path | None:
    if rustc := on_path("rustc", target.env):
        code, sysroot = await stage.run([rustc, "--print", "sysroot"], target.cwd, target.env)
        if code == 0 and (folder := Path(sysroot.strip(), "lib/rustlib/etc")).is_dir():
            return folder
    stage.note("Rust's formatters were not found, so values show raw: put rustc on PATH")
    return None
