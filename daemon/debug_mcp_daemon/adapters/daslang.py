"""daslang, whose debugger runs inside the program."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support import locate, outlines, transports
from debug_mcp_daemon.adapters.support.definitions import find_definition
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.client import REQUEST_SECONDS, Client, Halt
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.model import Attach, Breakpoint, Frame, Launch, Outline, Raised, Thread
from debug_mcp_daemon.source import line_at, lines_or_none

_NO_WATCHPOINT = (
    "daslang does not support watchpoints on Linux, nor over four elsewhere. Try trace."
)
_LOOP, _WHILE = re.compile(r"\s*(for|while)\b"), re.compile(r"\s*while\b")
_WHOLE_IF = re.compile(r"\bif\b.*\}|\S\s+if\b")
_TOO_LATE = "daslang passes breakpoints in initializers, and during a step"


class _Values(DapValues):
    name_test = "{}"

    # Its previews do not show where an inner value begins and ends.
    opaque = re.compile(r"(?!variant\().*", re.DOTALL)

    def tidy(self, raw: Json) -> Json | None:
        text = re.sub(r"^\(.* 0x[0-9a-f]+ ref = (.*)\)$", r"\1", raw.get("value") or "")
        kind = raw.get("type") or ""
        if re.fullmatch(r"\(.* 0x0 ptr = null\)", text):
            return raw | {"value": "null", "variablesReference": 0}
        if not text and kind.startswith(("array<", "table<")):
            return raw | {"value": "[]" if kind[0] == "a" else "{}", "variablesReference": 0}
        return raw | {"value": re.sub(r"^\[\d+\] (.*)", r"[\1]", text)}

    def is_keyed(self, raw: Json) -> bool:
        return (raw.get("type") or "").startswith("table<")

    async def text(self, frame: Frame, raw: Json, start: int, end: int) -> tuple[str, int] | None:
        shown = raw["value"]
        is_text = (raw.get("type") or "").startswith("string") and shown[:1] == shown[-1:] == '"'
        return (shown[1:-1][start:end], len(shown) - 2) if is_text else None

    def quote(self, text: str) -> str:
        return f'"{text}"'


class _Client(Client):
    answers_unknown_requests = False
    clutter = re.compile(rb"(?m)^(\[I\] )?dap: (connected|install debug agent).*\n")
    _is_stepping = False

    @property
    def outlives_its_client(self) -> bool:
        return True

    def only_looks(self, line: str) -> bool:
        return True

    async def prepare(self) -> None:
        # It does not start until it has been asked for them.
        await self.threads()

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        self._is_stepping |= command in ("next", "stepIn", "stepOut")
        return await super().request(command, arguments, seconds)

    def event(self, name: str, body: Json) -> Json | None:
        if name == "stopped":
            if self._is_stepping and body.get("reason") == "breakpoint":
                return None  # it announces those that a step passes, but does not wait at them
            self._is_stepping = False
        if name == "breakpoint" and _is_unready(body.get("breakpoint") or {}):
            return None  # as it says of each when the program ends
        if name == "breakpoint":
            body = body | {"breakpoint": (body.get("breakpoint") or {}) | {"doubt": _TOO_LATE}}
        is_echo = name == "output" and body.get("category") == "console"
        return None if is_echo else super().event(name, body)

    def outline(self, frame: Frame) -> Outline | None:
        loops = list(_loops(frame.path))
        # It stops at each statement and names only its line, so few repeats are sure to be rounds.
        firsts = (it[:1] for _, it in loops if not _WHOLE_IF.search(line_at(frame.path, it.start)))
        tests = [loop for loop in loops[::-1] if _WHILE.match(line_at(frame.path, loop[0]))]
        return replace(outlines.braced(frame), loops=[*firsts], silent_tests=tests)

    def frame(self, raw: Json) -> Frame | None:
        return super().frame(raw | {"name": (raw.get("name") or "").removeprefix("def ")})

    async def threads(self) -> list[Thread]:
        # One without a name is called by its address.
        threads = await super().threads()
        return [Thread(each.id, re.sub(r"^0x.*", "", each.name)) for each in threads]


class _Breakpoints(BreakpointRules):
    suffixes = (".das",)
    truth_test = "{}"

    def entry_point(self) -> Breakpoint | None:
        program = self.client.target.program
        found = next(_definitions(program, "main"), None)
        return Breakpoint(path=program, line=found[1]) if found else None

    def find_function(self, name: str) -> tuple[Path, int] | None:
        return find_definition(name, self.client.target, self.suffixes, _definitions)

    async def send(self, command: str, arguments: Json) -> list[Json]:
        if command != "setDataBreakpoints":
            return await super().send(command, arguments)
        enabled = [entry | {"enabled": True} for entry in arguments["breakpoints"]]
        answers = await super().send(command, {"breakpoints": enabled})
        return [each | {"message": each.get("message") or _NO_WATCHPOINT} for each in answers]


class _Exceptions(ExceptionRules):
    lacks_types = "a panic has no type"

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        is_wanted = self.client.target.break_on_exceptions != "none"
        return Raised("panic", halt.text.strip()) if is_wanted else None


def _loops(path: Path | None) -> Iterator[tuple[int, range]]:
    """Each one's line, and those of the code that is indented under it."""
    lines = enumerate(lines_or_none(path), 1)
    code = [(n, start.end(), text) for n, text in lines if (start := re.match(r"\s*\b", text))]
    for index, (number, indent, text) in enumerate(code):
        if _LOOP.match(text):
            after = (later for later in range(index + 1, len(code)) if code[later][1] <= indent)
            if body := code[index + 1 : next(after, None)]:
                yield number, range(body[0][0], body[-1][0] + 1)


def _is_unready(breakpoint: Json) -> bool:
    return "instrumentation wasn't" in (breakpoint.get("message") or "")


def _definitions(path: Path | None, name: str) -> Iterator[tuple[str, int]]:
    """By a pattern, since no parser of daslang is to be had."""
    lines = lines_or_none(path)
    start = re.compile(rf"\s*(\[.*\]\s*)?def (\w+ )*{re.escape(name)}\b")
    for index, line in enumerate(lines):
        if start.match(line):
            # It does not move a breakpoint to the next line that has code.
            body = (n for n in range(index + 1, len(lines)) if re.match(r"\s*\w", lines[n]))
            yield "", (index if line.rstrip().endswith("}") else next(body, index)) + 1


class Daslang(locate.Installed):
    name = "daslang"
    quirks = Quirks(_Client, _Values, _Breakpoints, _Exceptions)
    process_names = "daslang"
    usual_port = 10000
    how_to_install = "Run `pip install daslang`"
    config_keys = "cwd paths pathAliases steppingDebugger runtimeArgs"
    attaches_with_ptrace = False

    def claims(self, target: Launch | Attach) -> bool:
        return bool(target.program and target.program.suffix == ".das")

    def search(self, env: Mapping[str, str]) -> list[str]:
        return locate.installations("daslang", env)

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        arguments: Json = {"cwd": str(target.cwd), **target.adapter_config}
        if isinstance(target, Attach):
            advice = "Start it with `daslang --das-wait-debugger FILE -- --das-debug-port PORT`."
            if not target.port:
                raise Refused(f"daslang attaches only by port. {advice}")
            aliases = {remote: str(local) for remote, local in target.source_paths.items()}
            stream = await transports.connect(target.host, target.port, advice)
            return AdapterConnection.of(stream, target, {"pathAliases": aliases} | arguments)
        argv = self.command(target.env)
        script = str(locate.existing_program(target))
        if target.test:
            raise Refused("daslang cannot pick out a test. Give program and args.")
        port = transports.free_port()
        # Optimized code has no place for a breakpoint on a line that was folded away.
        argv += ["--das-wait-debugger", "-no-optimization", *arguments.pop("runtimeArgs", [])]
        argv += [script, "--", "--das-debug-port", str(port)]
        argv += ["--das-stepping-debugger"] if arguments.pop("steppingDebugger", False) else []
        program = await resources.start_program([*argv, *target.args], target)
        stream = await transports.once_listening("daslang", port, program.wait)
        resources.note(
            f"daslang listens on port {port} of every interface, and cannot be told not to"
        )
        return AdapterConnection(stream, "launch", arguments, f"{transports.LOOPBACK}:{port}")
