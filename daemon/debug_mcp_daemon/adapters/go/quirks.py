"""Delve's quirks."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import anyio

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.go.failures import GoExceptions
from debug_mcp_daemon.adapters.go.values import GoValues
from debug_mcp_daemon.adapters.support import locate, outlines, syntax
from debug_mcp_daemon.adapters.support.definitions import sources
from debug_mcp_daemon.adapters.support.stepping import UserCodeSteps
from debug_mcp_daemon.breakpoints.options import split_message
from debug_mcp_daemon.dap.bindings import is_in
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.client import REQUEST_SECONDS, Client, Halt, real_path
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.stepping import REQUESTS, Asked
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import (
    Attach,
    BoundBreakpoint,
    Breakpoint,
    Frame,
    MotionKind,
    Outline,
    Thread,
)
from debug_mcp_daemon.processes.supervisor import signal_name
from debug_mcp_daemon.source import lines_or_none

_PACKAGE = "(package_clause (package_identifier) @name)"
_DEFINITIONS = """(function_declaration name: (_) @name)
    (method_declaration receiver: (_ (_ type: (_) @receiver)) name: (_) @name)"""
_EXITED = re.compile(r"Process \d+ has exited with status (-?\d+)")
_CHATTER = re.compile(
    r"Type 'dlv help'|Detaching|Closing client|Process \d+ has exited|Step interrupted"
)
# Around a logpoint's line, and around the compiler's errors.
_LOGPOINT = re.compile(r"^> \[Go \d+\]: (?=<<)")
_BUILD_ERROR = re.compile(r"^Build Error: .*\n(# .*\n)?| \(exit status 1\)$")


class _Client(Client):
    library_paths = re.compile(r"/pkg/mod/|/vendor/|_testmain\.go$")
    clutter = re.compile(rb"(?m)^DAP server listening at: 127\.0\.0\.1:\d+\r?\n")
    # Another goroutine has interrupted a step, which Delve will finish and cannot drop.
    owes_a_step = False
    _exit_code: int | None = None
    _goroutine = 0
    _is_halted = _is_built = False

    @property
    def outlives_its_client(self) -> bool:
        return isinstance(self.target, Attach) and bool(self.target.port)

    def only_looks(self, line: str) -> bool:
        return True

    def explain(self, failure: str) -> str:
        return "The program does not build." if "Build error" in failure else failure

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        self._is_halted &= command not in REQUESTS.values()
        return await super().request(command, arguments, seconds)

    def event(self, name: str, body: Json) -> Json | None:
        if name == "stopped":
            self._is_halted, self.owes_a_step = True, False
            self._goroutine = body.get("threadId") or 0
            if (body.get("text") or "").startswith("error evaluating expression"):
                body = body | {"reason": "breakpoint"}  # its condition failed, and not the program
        elif name == "output":
            text = body.get("output") or ""
            if body.get("category") == "console":
                self.owes_a_step |= text.startswith("Step interrupted")
                if exited := _EXITED.match(text):
                    self._exit_code = int(exited[1])
                if _CHATTER.match(text):
                    return None
            if not self._is_built and text.startswith("Building "):
                return None
            body = body | {"output": (_LOGPOINT if self._is_built else _BUILD_ERROR).sub("", text)}
        elif name == "initialized":
            self._is_built = True
        return super().event(name, body)

    async def exit_status(self) -> Json | None:
        # It says how the program ended only as it disconnects.
        with tolerated():
            await self.request("disconnect", {}, seconds=2)
        code = self._exit_code
        return None if code is None else {"exitCode": code, "signal": signal_name(code)}

    def outline(self, frame: Frame) -> Outline | None:
        outline = outlines.parsed(frame)
        return outline and replace(outline, guard=f"runtime.curg.goid == {self._goroutine}")

    def frame(self, raw: Json) -> Frame | None:
        frame = super().frame(raw)
        if frame and "[go.shape." in frame.function:
            frame = replace(frame, function=re.sub(r"\[go\.shape\..*\]", "", frame.function))
        if frame and (re.search(r"\.(go|defer)wrap\d+$", frame.function) or _is_instance(frame)):
            return replace(frame, library=True)  # the compiler's own
        if frame and frame.path and _is_standard_library(frame.path.parent):
            return replace(frame, library=self.target.just_my_code)
        return frame

    async def threads(self) -> list[Thread]:
        if not (self._is_halted or self.is_core):
            # Its own answer. Asked just as the program resumes, it would block until a stop.
            return [Thread(-1, "")]
        # A name such as `* [Go 1] main.main (Thread 77)` only repeats the id and the stack.
        return [replace(thread, name="") for thread in await super().threads()]


class _Breakpoints(BreakpointRules):
    suffixes = (".go", ".s")
    truth_test = "{}"
    stops_when_a_condition_fails = True
    values: GoValues

    def __init__(self, client: Client, values: DapValues) -> None:
        super().__init__(client, values)
        self._spellings: dict[str, str] = {}

    async def _is_known_by_another_name(self, path: str) -> bool:
        """A binary that was built under a linked folder has that folder's name in it."""
        with tolerated():
            asked = {"expression": f"dlv sources {re.escape(Path(path).name)}$", "context": "repl"}
            for spelling in (await self.client.request("evaluate", asked))["result"].splitlines():
                if spelling != path and real_path(spelling) == Path(path):
                    self._spellings[path] = spelling
        return path in self._spellings

    def _users_own(self, function: str) -> list[str]:
        """Under test: the package's own, or else its module's."""
        roots = [self.client.target.cwd]
        if suite := self.client.suite:
            module = locate.nearest("go.mod", Path(suite))
            roots[:0] = [Path(suite), module.parent] if module else [Path(suite)]
        return next(filter(None, (_qualified(function, root) for root in roots)), [])

    def options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        # Delve calls no function for a breakpoint.
        expressions = [breakpoint.condition, *split_message(breakpoint.log_message or "")[1::2]]
        has_a_call = any(text in self.values.calls for text in expressions)
        return None if has_a_call else super().options(breakpoint, proven)

    def entry_point(self) -> Breakpoint | None:
        return Breakpoint(function="main.main")

    async def send(self, command: str, arguments: Json) -> list[Json]:
        if command == "setBreakpoints" and (
            path := self._spellings.get(arguments["source"]["path"])
        ):
            return await super().send(command, arguments | {"source": {"path": path}})
        answers = await super().send(command, arguments)
        is_lost = command == "setBreakpoints" and "could not find file" in str(answers)
        if is_lost and await self._is_known_by_another_name(arguments["source"]["path"]):
            return await self.send(command, arguments)
        if command != "setFunctionBreakpoints":
            return answers
        # A name that several functions have means each of the user's, and none of a library's.
        asked: list[tuple[int, Json]] = []
        for index, entry in enumerate(arguments["breakpoints"]):
            names = []
            if "ambiguous" in (answers[index].get("message") or ""):
                names = await anyio.to_thread.run_sync(self._users_own, entry["name"])
            asked += [(index, entry | {"name": name}) for name in names or [entry["name"]]]
        entries = [entry for _, entry in asked]
        if entries == arguments["breakpoints"]:
            return answers
        best: dict[int, Json] = {}
        again = await super().send(command, {"breakpoints": entries})
        for (index, _), answer in zip(asked, again, strict=True):
            if not best.get(index, {}).get("verified"):
                best[index] = answer
        return list(best.values())


class _Steps(UserCodeSteps):
    client: _Client
    values: GoValues

    def __init__(self, client: Client, values: DapValues) -> None:
        super().__init__(client, values)
        self._goroutine = 0
        self._leaving: tuple[range, list[str]] = (range(0), [])
        # How many hits of each breakpoint have been made halts.
        self._told: Counter[int] = Counter()

    async def begin(self, kind: MotionKind, thread: int, frames: list[Frame]) -> str:
        if not self.client.owes_a_step:
            self._goroutine = thread
            return await super().begin(kind, thread, frames)
        if thread != self._goroutine:
            raise Refused(
                f"Delve cannot begin a step until the one in goroutine {self._goroutine} has "
                f"ended. Use step thread={self._goroutine}, or continue_execution."
            )
        return "continue"

    async def begin_out(self, frames: list[Frame]) -> str:
        # Delve goes on through the compiler's wrappers, which leave the results where they are.
        wrappers = len([*takewhile(_is_wrapper, frames[1:])])
        depths = range(len(frames) - 1 - wrappers, len(frames))
        self._leaving = (depths, await self.values.result_types(frames[0]) if frames else [])
        return "stepOut"

    async def go_on_out(self, frames: list[Frame], parts: int) -> str | None:
        depths, types = self._leaving
        if len(frames) in depths:
            await self.values.read_results(frames[0], types)
        return None

    def is_stray(self, halt: Halt, frames: list[Frame], asked: Asked) -> bool:
        # A busy goroutine may be caught as it takes the scheduler's signal, with no stack to show.
        in_handler = any(frame.function == "runtime.sigtramp" for frame in frames[:10])
        if "breakpoint" in halt.reason and frames and _is_instance(frames[0]):
            return True
        if halt.reason == asked == "pause":
            return in_handler and not self.client.is_core
        return halt.reason == "step" and asked == "continue"

    async def review(self, halts: list[Halt], bound: Sequence[BoundBreakpoint]) -> list[Halt]:
        """Delve names one goroutine, but counts the hits of all."""
        halt, halts = halts[0], []
        self._told.update(halt.ids)
        untold: dict[int, BoundBreakpoint] = {}
        missing: Counter[int] = Counter()
        for each in bound:
            prints_its_own = each.breakpoint.log_message and not each.hosted and each.path
            if (
                (id := each.adapter_id)
                and id not in untold
                and each.verified
                and not prints_its_own
            ):
                count = await self.values.evaluate(None, f"delve.bphitcount[{id}]")
                hits = int(count.value.partition(" ")[0])
                missing[id], self._told[id], untold[id] = hits - self._told[id], hits, each
        for goroutine, top in await self._on_threads(halt) if +missing else ():
            for id in +missing:
                if await self._has_hit(untold[id], top):
                    missing[id] -= 1
                    if goroutine != halt.thread:
                        halts.append(Halt(goroutine, "breakpoint", [id]))
                    elif halt.reason != "entry":  # it was told as a step's end, or a pause
                        halt.reason, halt.ids = "breakpoint", [id]
        return halts

    async def _on_threads(self, halt: Halt) -> list[tuple[int, Frame]]:
        """The goroutines that were running, with the lowest address in each line first."""
        found = []
        for thread in (await self.client.request("threads")).get("threads") or []:
            is_told = thread["id"] == halt.thread and halt.ids
            if "(Thread " in (thread.get("name") or "") and not is_told:
                asked = {"threadId": thread["id"], "levels": 1}
                for raw in (await self.client.request("stackTrace", asked))["stackFrames"][:1]:
                    address = int(raw.get("instructionPointerReference") or "0", 0)
                    found.append((address, thread["id"], self.client.frame(raw)))
        return [(id, top) for _, id, top in sorted(found, key=lambda each: each[:2]) if top]

    async def _has_hit(self, bound: BoundBreakpoint, top: Frame) -> bool:
        is_there = bound.path == top.path or is_in(bound.breakpoint.function, top)
        if not (is_there and bound.line == top.line):
            return False
        condition = None if bound.hosted else bound.breakpoint.condition
        return not condition or (await self.values.evaluate(top, condition)).value == "true"


GO = Quirks(_Client, GoValues, _Breakpoints, GoExceptions, _Steps)


def _is_instance(frame: Frame) -> bool:
    """`Max[int]` only passes a call on to the generic function's code, `Max[go.shape.int]`."""
    return "[" in frame.function and "[...]" not in frame.function


def _is_wrapper(frame: Frame) -> bool:
    return frame.function.endswith("-fm") or _is_instance(frame)


def _qualified(function: str, root: Path) -> list[str]:
    """Each `package.function` or `package.Type.function` that the sources under `root` define."""
    names = set()
    for path in sources(root, (".go",)):
        if any(function in line for line in lines_or_none(path)):
            package = [syntax.text(found["name"]) for found in syntax.matches(path, _PACKAGE)]
            for found in syntax.matches(path, _DEFINITIONS):
                receiver = re.findall(r"^\*?(\w+)", syntax.text(found.get("receiver")))
                if syntax.text(found["name"]) == function:
                    names.add(".".join([*package, *receiver, function]))
    return sorted(names)


@lru_cache(maxsize=1024)
def _is_standard_library(folder: Path) -> bool:
    return any(
        above.name == "src" and (above / "runtime/proc.go").exists() for above in folder.parents
    )
