"""debugpy's quirks, and the probe that we load into the program to see past them.

The probe needs nothing but `evaluate`, so it also serves sessions that an editor started. It
reaches into pydevd: if it cannot be loaded, everything falls back to plain DAP.
"""

import ast
import base64
import json
import logging
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.definitions import find_definition
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import Breakpoint, parse_hit_condition, split_message
from debug_mcp_daemon.debugging.dialect import MAX_FRAMES, REQUEST_SECONDS, Dialect, real_path
from debug_mcp_daemon.debugging.model import Frame, Raised, Thread, Value
from debug_mcp_daemon.debugging.target import ExceptionMode
from debug_mcp_daemon.debugging.values import DapValues, Query, UnknownName, Values
from debug_mcp_registry.errors import UserError

PEEK_SECONDS = 2.0
# In the order in which they import each other.
_PROBE_MODULES = ("previews", "values", "evaluation", "debugger", "threads", "gates", "entry")

log = logging.getLogger(__name__)


@cache
def _probe_loader() -> str:
    """One expression that makes the probe the package `_debug_mcp`, with no file involved."""
    folder = Path(__file__).with_name("probe")
    sources = {name: (folder / f"{name}.py").read_text("utf-8") for name in _PROBE_MODULES}
    # debugpy neither traces nor shows code from a file named "<frozen ...>".
    program = f"""
import sys, types
package = sys.modules["_debug_mcp"] = types.ModuleType("_debug_mcp")
package.__path__ = []
for name, source in {sources!r}.items():
    module = sys.modules["_debug_mcp." + name] = types.ModuleType("_debug_mcp." + name)
    module.__package__ = "_debug_mcp"
    setattr(package, name, module)
    exec(compile(source, "<frozen _debug_mcp.%s>" % name, "exec"), vars(module))
package.entry.install()
"""
    packed = base64.b64encode(zlib.compress(program.encode())).decode()
    return f"exec(__import__('zlib').decompress(__import__('base64').b64decode('{packed}')), {{}})"


class PythonDialect(Dialect):
    # It never answers a request that it does not know.
    answers_unknown_requests = False
    steps_past_exceptions = True
    suffixes = (".py", ".pyw", ".html", ".jinja", ".jinja2", ".j2")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.values = _PlainValues(self)
        self._probed = False

    def supports(self, command: str) -> bool:
        return command == "pydevdSystemInfo" or super().supports(command)

    async def prepare(self) -> None:
        try:
            await self.request("evaluate", {"expression": _probe_loader()})
        except UserError as error:
            log.warning("The Python probe did not load: %s", error)
        else:
            self.values, self._probed = _ProbedValues(self), True

    async def probe(
        self, operation: str, frame: Frame | None, seconds: float = REQUEST_SECONDS, **rest: Any
    ) -> Any:
        # As hex, since debugpy rewrites some character sequences in an expression.
        call = json.dumps([operation, frame and frame.id, rest]).encode().hex()
        arguments: Json = {
            "expression": f"__import__('_debug_mcp').entry.call('{call}')",
            "context": "clipboard",
            "format": {"rawString": True},
        }
        # A frame of ours, from `peek`, has a negative id: its thread may be in no state to answer.
        if frame and frame.id >= 0:
            arguments["frameId"] = frame.id
        text = (await self.request("evaluate", arguments, seconds)).get("result") or ""
        try:
            answer = json.loads(text)
        except ValueError:
            raise UserError(f"The program's values cannot be read: {text[:200]}") from None
        if "error" in answer:
            raise (UnknownName if answer.get("unknown") else UserError)(answer["error"])
        return answer["result"]

    def exception_filters(self, mode: ExceptionMode) -> list[str]:
        return {"none": [], "uncaught": ["uncaught"], "all": ["raised", "uncaught"]}[mode]

    def native_options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        """All options run in the probe: at full speed, and with their errors reported."""
        owner = (breakpoint.function or "").rpartition(".")[0]
        if not self._probed:
            return super().native_options(breakpoint, proven)
        if not (breakpoint.has_options or owner):
            return {}
        message = split_message(breakpoint.log_message) if breakpoint.log_message else ()
        gate = (
            breakpoint.id,
            owner,
            breakpoint.condition,
            breakpoint.hit_condition and parse_hit_condition(breakpoint.hit_condition),
            tuple(message),
            breakpoint.watch,
        )
        return {"condition": f"__import__('_debug_mcp').gates.check({gate!r}, globals(), locals())"}

    def function_name(self, name: str) -> str:
        return name.rpartition(".")[2]

    def find_function(self, name: str) -> tuple[Path, int] | None:
        """debugpy's function breakpoints never hit in a coroutine or a generator."""
        with suppress(UserError):  # it is a plain function, or several: leave it to debugpy
            return find_definition(name, self.target, (".py",), _resumable_definitions)
        return None

    def is_true(self, value: Value) -> bool:
        return super().is_true(value) and value.length != 0

    def frame(self, raw: Json) -> Frame | None:
        frame = super().frame(raw)
        if frame is None or frame.function.startswith("[Chained Exc:"):
            return None
        return replace(frame, function=frame.function.removesuffix(" (Current frame)"))

    async def stack(self, thread: int, levels: int = MAX_FRAMES) -> list[Frame]:
        # A traceback lists a frame again each time that the exception is raised in it.
        frames = await super().stack(thread, levels)
        return [next(same) for _, same in groupby(frames, key=lambda frame: frame.id)]

    async def step_in_libraries(self, enabled: bool) -> None:
        if self._probed:
            await self.probe("step_in_libraries", None, enabled=enabled)

    async def stacks(self) -> list[Thread]:
        # debugpy waits half a second for each thread that is blocked.
        return await self.peek() or await super().stacks()

    async def peek(self) -> list[Thread] | None:
        if self._probed:
            with suppress(UserError):
                threads = await self.probe("threads", None, PEEK_SECONDS, levels=MAX_FRAMES)
                return [_thread(raw) for raw in threads]
        return None

    async def exception(self, stopped: Json, frames: Sequence[Frame]) -> Raised | None:
        if not (self._probed and frames):
            return await super().exception(stopped, frames)
        raised = await self.probe("exception", frames[0])
        return Raised(**raised) if raised else None


def _resumable_definitions(lines: Sequence[str], name: str) -> Iterator[tuple[int, int]]:
    source = "\n".join(lines)
    if f"def {name}" not in source:
        return
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
                yields = any(isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(node))
                body = node.body[bool(ast.get_docstring(node)) :]
                runs = [one for one in body if not isinstance(one, ast.Global | ast.Nonlocal)]
                if runs and (yields or isinstance(node, ast.AsyncFunctionDef)):
                    yield node.lineno - 1, runs[0].lineno


def _thread(raw: Json) -> Thread:
    frames = [
        Frame(id, function, real_path(file) if Path(file).is_absolute() else None, line, library)
        for id, function, file, line, library in raw["frames"]
    ]
    return Thread(raw["id"], raw["name"], frames, raw.get("waiting"))


def _value(raw: Json) -> Value:
    value = Value(**raw)
    if value.children:
        value.children = [_value(child) for child in raw["children"]]
    return value


class _ProbedValues(Values):
    def __init__(self, dialect: PythonDialect) -> None:
        self._probe = dialect.probe

    async def scopes(self, frame: Frame) -> list[str]:
        return ["locals", "globals"]

    async def locals(self, frame: Frame) -> list[Value]:
        return [_value(raw) for raw in await self._probe("locals", frame)]

    async def read(self, frame: Frame, query: Query) -> Value:
        return _value(await self._probe("read", frame, **asdict(query)))

    async def evaluate(
        self, frame: Frame | None, expression: str, context: str | None = None
    ) -> Value:
        return _value(await self._probe("evaluate", frame, source=expression))


class _PlainValues(DapValues):
    default_context = "repl"

    def tidy(self, raw: Json) -> Json | None:
        clutter = raw["name"].endswith(" variables") or raw["name"] == "len()"
        return None if clutter else raw
