"""debugpy's quirks, and the probe that we load into the program to see past them.

The probe needs nothing but `evaluate`, so it also serves sessions that an editor started. It
reaches into pydevd: if it cannot be loaded, everything falls back to plain DAP.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json, valuepath
from debug_mcp_daemon.adapters.python import functions
from debug_mcp_daemon.adapters.support.definitions import find_definition, find_definitions
from debug_mcp_daemon.adapters.support.sent_package import package_loader
from debug_mcp_daemon.breakpoints.options import LOG_MARK, parse_hit_condition, split_message
from debug_mcp_daemon.dap.bindings import SeveralPlaces
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.client import MAX_FRAMES, REQUEST_SECONDS, Client, Halt, real_path
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.stepping import StepRules
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import (
    Breakpoint,
    ExceptionMode,
    Frame,
    Launch,
    Locals,
    MotionKind,
    Outline,
    Query,
    Raised,
    Thread,
    Value,
    read_up_to,
)

PEEK_SECONDS = 2.0
# In the order in which they import each other.
_PROBE_MODULES = """isolation debugger debugger_frames debugger_breakpoints debugger_messages
    debugger_tracing debugger_stops harmless stores effects reprs previews values evaluation
    threads comprehensions functions breakpoint_options tracing snapshots turns children libraries
    vigil likeness watched following watchpoints exception_types entry"""


@cache
def _probe_loader() -> str:
    folder = Path(__file__).with_name("probe")
    # debugpy neither traces nor shows code from a file named "<frozen ...>".
    file_name = "<frozen _debug_mcp.%s>"
    return package_loader(folder, _PROBE_MODULES.split(), file_name, "package.entry.install()")


class _Client(Client):
    # It never answers a request that it does not know.
    answers_unknown_requests = False
    probed = False
    search_path: Sequence[Path] = ()

    @cached_property
    def changes(self) -> dict[int, list[Json]]:
        """By thread: what the probe is about to stop it for."""
        return {}

    def supports(self, command: str) -> bool:
        return command == "pydevdSystemInfo" or super().supports(command)

    @property
    def is_on_our_launcher(self) -> bool:
        return isinstance(self.target, Launch) and not self.info.shared

    def event(self, name: str, body: Json) -> Json | None:
        if name == "breakpoint" and "changes" in (about := body.get("breakpoint") or {}):
            self.changes[about["threadId"]] = about["changes"]
            return None
        if name == "stopped" and (changes := self.changes.pop(body.get("threadId", 0), None)):
            body = body | {
                "reason": "data breakpoint",
                "hitBreakpointIds": [-change["breakpoint"] for change in changes],
                "changes": changes,
            }
        # The program's output comes on its own pipes. This is a breakpoint's, or a warning.
        is_unmarked = name == "output" and not LOG_MARK.search(body.get("output") or "")
        if (
            is_unmarked
            and self.is_on_our_launcher
            and "redirectOutput" not in self.target.adapter_config
        ):
            return None
        return super().event(name, body)

    def outline(self, frame: Frame) -> Outline | None:
        return functions.outline(frame)

    def only_looks(self, line: str) -> bool:
        return True

    async def prepare(self) -> str | None:
        try:
            await self.request("evaluate", {"expression": _probe_loader()})
        except Refused as error:
            cause = str(error).strip().rpartition("\n")[2]
            return f"our probe did not load into this debugpy ({cause}), so values show raw"
        self.probed = True
        if names := self.target.exception_types:
            await self.probe("narrow_exceptions", None, names=names)
        if self.is_on_our_launcher:
            self.search_path = [Path(entry) for entry in await self.probe("search_path", None)]
        return None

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
            raise Refused(f"The program's values cannot be read: {text[:200]}") from None
        if "error" in answer:
            raise Refused(answer["error"])
        return answer["result"]

    def frame(self, raw: Json) -> Frame | None:
        frame = super().frame(raw)
        if frame is None or frame.function.startswith("[Chained Exc:"):
            return None
        return replace(frame, function=frame.function.removesuffix(" (Current frame)"))

    async def stack(self, thread: int, levels: int = MAX_FRAMES) -> list[Frame]:
        # A traceback lists a frame again each time that the exception is raised in it.
        frames = await super().stack(thread, levels)
        return [next(same) for _, same in groupby(frames, key=lambda frame: frame.id)]

    async def stacks(self) -> list[Thread]:
        # debugpy waits half a second for each thread that is blocked.
        return await self.peek() or await super().stacks()

    async def peek(self) -> list[Thread] | None:
        if self.probed:
            with tolerated():
                threads = await self.probe("threads", None, PEEK_SECONDS, levels=MAX_FRAMES)
                return [_thread(raw) for raw in threads]
        return None


class _Values(DapValues):
    client: _Client
    default_context = "repl"
    name_test = "{}"

    def tidy(self, raw: Json) -> Json | None:
        clutter = raw["name"].endswith(" variables") or raw["name"] == "len()"
        return None if clutter else raw

    async def scopes(self, frame: Frame) -> list[str]:
        return ["locals", "globals"] if self.client.probed else await super().scopes(frame)

    async def locals(self, frame: Frame) -> Locals:
        if not self.client.probed:
            return await super().locals(frame)
        variables, returned, task, unread = await self.client.probe("locals", frame)
        return Locals([*map(_value, variables)], [*map(_value, returned)], task, unread=unread)

    async def read(self, frame: Frame, query: Query) -> Value:
        if not self.client.probed:
            return await super().read(frame, query)
        return _value(await self.client.probe("read", frame, **asdict(query)))

    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        if not self.client.probed:
            return await super().evaluate(frame, text, context)
        return _value(await self.client.probe("evaluate", frame, source=text))

    async def lacks(self, frame: Frame, text: str) -> set[str]:
        if not self.client.probed:
            return await super().lacks(frame, text)
        return set(await self.client.probe("lacks", frame, source=text))

    async def address(self, frame: Frame) -> int | None:
        return int(await self.client.probe("address", frame)) if self.client.probed else None

    async def interrupt(self) -> None:
        if self.client.probed:
            await self.client.probe("interrupt", None)


class _Breakpoints(BreakpointRules):
    client: _Client
    suffixes = (".py", ".pyw", ".html", ".jinja", ".jinja2", ".j2")

    @property
    def has_own_watchpoints(self) -> bool:
        return self.client.probed

    @cached_property
    def _found(self) -> dict[str, tuple[tuple[tuple[str, int], ...], bool]]:
        """By function: each definition's file name and line, and whether they are the project's."""
        return {}

    def options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        """All options run in the probe: at full speed, and with their errors reported."""
        name = breakpoint.function
        if not self.client.probed:
            return super().options(breakpoint, proven)
        if not (breakpoint.has_options or name):
            return {"number": breakpoint.id} if breakpoint.variable else {}
        message = split_message(breakpoint.log_message) if breakpoint.log_message else ()
        asked = (
            breakpoint.id,
            name and (name, *self._found.get(name, ((), False))),
            breakpoint.condition,
            breakpoint.hit_condition and parse_hit_condition(breakpoint.hit_condition),
            tuple(message),
            breakpoint.watch,
        )
        number = {"number": breakpoint.id} if breakpoint.variable else {}
        return {"condition": f"debug_mcp_options, {asked!a}", **number}

    async def watchpoint(self, variable: str, frame: Frame) -> str:
        if not self.client.probed:
            return await super().watchpoint(variable, frame)
        return str(await self.client.probe("watch", frame, path=valuepath.parse(variable) or [""]))

    async def forget_watchpoint(self, data_id: str) -> None:
        await self.client.probe("remove_watchpoint", None, handle=int(data_id))

    async def send(self, command: str, arguments: Json) -> list[Json]:
        if command != "setDataBreakpoints":
            return await super().send(command, arguments)
        asked = arguments["breakpoints"]
        wanted = [(int(one["dataId"]), one["number"], one.get("condition")) for one in asked]
        have_values = await self.client.probe("enable_watchpoints", None, wanted=wanted)
        return [
            {"verified": False, "message": "it has ended"}
            if has_value is None
            # Negative, so as not to be one of debugpy's.
            else {"id": -one["number"], "verified": True, "isUnset": not has_value}
            for one, has_value in zip(asked, have_values, strict=True)
        ]

    def function_name(self, name: str) -> str:
        return name.rpartition(".")[2]

    def find_function(self, name: str) -> tuple[Path, int] | None:
        """By name, debugpy stops before the first statement, and never in a coroutine."""
        target = self.client.target
        if self.client.probed and not self.client.info.shared:
            places = []
            with tolerated():  # with too many, its name will do
                places = find_definitions(name, target, (".py",), functions.definitions)
            is_own = bool(places)
            places = places or functions.in_libraries(name, self.client.search_path)
            self._found[name] = tuple((path.name, line) for path, line in places), is_own
            if places:
                raise SeveralPlaces(f"{name} may be defined elsewhere too", places, by_name=True)
            return None
        with tolerated():  # it is a plain function, or several: leave it to debugpy
            finder = partial(functions.definitions, only_resumable=True)
            return find_definition(name, target, (".py",), finder)
        return None

    def is_true(self, value: Value) -> bool:
        return super().is_true(value) and value.length != 0


class _Exceptions(ExceptionRules):
    client: _Client
    steps_past = True

    def filters(self, mode: ExceptionMode) -> list[str]:
        # Our launcher stops at an uncaught exception by itself, at no cost until then.
        uncaught = ["uncaught"] * (mode != "none" and not self.client.is_on_our_launcher)
        return ["raised"] * (mode == "all") + uncaught

    async def narrow_to(self, frame: Frame | None) -> None:
        if self.client.probed:
            await self.client.probe("trace_exceptions" if frame else "untrace_exceptions", frame)

    async def is_of_a_wanted_type(self, raised: Raised, frames: Sequence[Frame]) -> bool:
        return self.client.probed or await super().is_of_a_wanted_type(raised, frames)

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        if not (self.client.probed and frames):
            return await super().read(halt, frames)
        raised = await self.client.probe("exception", frames[0])
        return Raised(**raised) if raised else None


class _Steps(StepRules):
    client: _Client
    _has_new_view = False

    async def begin(self, kind: MotionKind, thread: int, frames: list[Frame]) -> str:
        if self._has_new_view:  # a step's depth is measured against these, and they lack libraries
            self._has_new_view, frames[:] = False, await self.client.stack(thread)
        return await super().begin(kind, thread, frames)

    async def enter_libraries(self, enabled: bool) -> None:
        if self.client.probed:
            self._has_new_view = enabled
            await self.client.probe("step_in_libraries", None, enabled=enabled)


PYTHON = Quirks(_Client, _Values, _Breakpoints, _Exceptions, _Steps)


def _thread(raw: Json) -> Thread:
    frames = [
        Frame(id, function, real_path(file) if Path(file).is_absolute() else None, line, library)
        for id, function, file, line, library in raw["frames"]
    ]
    return Thread(
        raw["id"], raw["name"], read_up_to(MAX_FRAMES, frames, len(frames)), raw.get("waiting")
    )


def _value(raw: Json) -> Value:
    value = Value(**raw)
    if value.children:
        value.children = [_value(child) for child in raw["children"]]
    return value
