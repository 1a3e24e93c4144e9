"""js-debug's quirks."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript import deno, failures, outline
from debug_mcp_daemon.adapters.javascript.preloading import PROBE
from debug_mcp_daemon.adapters.javascript.probing import Probed
from debug_mcp_daemon.adapters.javascript.values import JsValues
from debug_mcp_daemon.adapters.support import outlines, syntax
from debug_mcp_daemon.adapters.support.definitions import find_definition
from debug_mcp_daemon.adapters.support.stepping import UserCodeSteps
from debug_mcp_daemon.breakpoints.options import LOG_MARK, log_mark, split_message
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules, HitKind
from debug_mcp_daemon.dap.client import MAX_FRAMES, Halt
from debug_mcp_daemon.dap.exceptions import ExceptionRules, is_among
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.stepping import Asked
from debug_mcp_daemon.model import (
    BoundBreakpoint,
    Breakpoint,
    Frame,
    Launch,
    MotionKind,
    Outline,
    Raised,
    Target,
)
from debug_mcp_daemon.source import line_at

SUFFIXES = outline.SUFFIXES
# How many statements a step out walks, in the hope of seeing the return value.
MAX_WALK = 12
# Each error that an ES module catches costs a stop, so the host gives up after this many.
MOST_FALSE_ALARMS = 20
# The description of `this`, where that is no class's name.
_RECEIVER = re.compile(r"^(global|Object|Module|.*\{)\.")
_NO_TYPESCRIPT = ". If this Node cannot run TypeScript, give the compiled file or install tsx."


class _Client(Probed):
    library_paths = re.compile("/node_modules/")
    clutter = re.compile(
        rb"(?m)(^Debugger attached\.|Waiting for the debugger to disconnect\.\.\."
        rb"|^Debugger (listening|ending) on ws:.*|^For help, see: https://nodejs\.org/\S*inspector"
        rb"|^Visit chrome://inspect to .*|^Deno is waiting for debugger.*"
        rb"|^Debugger session \w+\.)\r?\n"
    )

    def only_looks(self, line: str) -> bool:
        return True

    def event(self, name: str, body: Json) -> Json | None:
        # What the program logs reaches us on its own stdout too.
        is_ours = isinstance(self.target, Launch) and not self.info.shared
        if name == "output" and is_ours and not LOG_MARK.search(body.get("output") or ""):
            return None
        return super().event(name, body)

    def outline(self, frame: Frame) -> Outline | None:
        parsed = outlines.parsed(frame)
        return parsed and replace(parsed, closure_parameters=())

    async def stack(self, thread: int, levels: int = MAX_FRAMES) -> list[Frame]:
        frames = await super().stack(thread, levels)
        # Between tasks, a pause lands in the hooks that js-debug has Node call.
        if frames and frames[-1].function == "emitHook" and not any(it.path for it in frames):
            return [replace(frames[0], function="<event loop>")]
        return frames

    def frame(self, raw: Json) -> Frame | None:
        frame = None if raw.get("presentationHint") == "label" else super().frame(raw)
        if frame and frame.path and frame.path.parent == PROBE:
            return None
        return frame and replace(frame, function=_RECEIVER.sub("", frame.function))


class JsBreakpoints(BreakpointRules):
    suffixes: tuple[str, ...] = SUFFIXES
    truth_test = "!!({}\n)"

    def entry_point(self) -> Breakpoint | None:
        return entry_point(self.client.target)

    async def send(self, command: str, arguments: Json) -> list[Json]:
        # Its message is only ever that the script has yet to load.
        return [answer | {"message": None} for answer in await super().send(command, arguments)]

    def options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        parts = split_message(breakpoint.log_message or "")[1::2]
        condition = (self.truth_test or "").format(breakpoint.condition)
        if isinstance(self.values, JsValues) and self.values.rewritten & {condition, *parts}:
            return None  # V8 could not read it
        options = super().options(breakpoint, proven)
        if not (options and breakpoint.log_message):
            return options
        # Its own logpoints print to the program's stdout. This console reaches only the debugger.
        parts = split_message(breakpoint.log_message)
        template = log_mark(breakpoint.id) + "%O".join(
            text.replace("%", "%%") for text in parts[::2]
        )
        values = "".join(f", ({expression})" for expression in parts[1::2])
        log = f"(console.context?.() ?? console).log({json.dumps(template)}{values})"
        return {"condition": f"(({breakpoint.condition or 'true'}) && {log}, false)"}

    def has_left(self, path: Path, asked: int, line: int) -> bool:
        # V8 never compiles a function that nothing refers to.
        return path.suffix in SUFFIXES and syntax.is_past_its_function(path, asked, line)

    async def kind_of_hit(
        self, sharing: Sequence[BoundBreakpoint], thread: int, top: Frame
    ) -> HitKind:
        # V8 can break nowhere ahead of such a loop, and its frames have no identity.
        return "either" if outline.begins_with_a_loop(sharing[0].path, sharing[0].asked) else "call"

    def find_function(self, name: str) -> tuple[Path, int] | None:
        return find_definition(name, self.client.target, self.suffixes, outline.definitions)


class _Exceptions(ExceptionRules):
    client: _Client
    steps_past = True
    # The condition on which V8 also stops at errors that it takes for caught.
    _suspects: str | None = None
    _module_stack: str | None = None
    _false_alarms = 0

    async def set_filters(self, filters: list[str]) -> None:
        if self.client.probe and "all" not in filters:
            filters = []
        self._suspects = None if "all" in filters else self._failure_condition()
        options = [{"filterId": "all", "condition": self._suspects}] if self._suspects else []
        if filters and (names := self.client.target.exception_types):
            # An uncaught error is judged by that filter's condition alone.
            conditions = dict.fromkeys(("uncaught", *filters), "true")
            conditions |= {option["filterId"]: option["condition"] for option in options}
            filters, wanted = [], failures.is_instance_of(names)
            options = [
                {"filterId": name, "condition": f"{wanted} && ({condition})"}
                for name, condition in conditions.items()
            ]
        arguments = {"filters": filters, "filterOptions": options}
        await self.client.request("setExceptionBreakpoints", arguments)

    def is_trap(self, halt: Halt) -> bool:
        return self.client.is_at_a_failure

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        if (probe := self.client.probe) and (probe.failure or not probe.wants_every_throw):
            raised = probe.raised()
            if (
                raised
                and raised.type == "SyntaxError"
                and re.search(r"\.[mc]?tsx?:\d+$", raised.message)
            ):
                raised.message += _NO_TYPESCRIPT
            return raised
        info = await self.client.request("exceptionInfo", {"threadId": halt.thread})
        text = re.sub(r"\n\s+at .*", "", info.get("exceptionId") or halt.text)
        if await self._is_false_alarm(info, frames):
            return None
        if misspelt := re.match(r"(.*:\d+)\n.*\n.*\n+SyntaxError: (.*)", text):
            advice = _NO_TYPESCRIPT if re.search(r"\.[mc]?tsx?:", misspelt[1]) else ""
            return Raised("SyntaxError", f"{misspelt[2]} at {misspelt[1]}{advice}")
        if named := re.match(r"([\w$]+)(?: \[\w+\])?: (.*)", text, re.DOTALL):
            return self._in_its_test(Raised(named[1], " ".join(named[2].split())), frames)
        return Raised("exception", text)

    def _in_its_test(self, raised: Raised, frames: Sequence[Frame]) -> Raised:
        for frame in reversed(frames) if self._suspects == failures.MAY_FAIL_A_TEST else ():
            if not frame.library and (test := outline.deno_test_at(frame.path, frame.line)):
                return replace(raised, test=test, suite=str(frame.path))
        return raised

    async def is_of_a_wanted_type(self, raised: Raised, frames: Sequence[Frame]) -> bool:
        failure = self.client.probe and self.client.probe.failure
        # Otherwise the filters' conditions have seen to it.
        wanted = [name.rpartition(".")[2] for name in self.client.target.exception_types]
        return not failure or is_among(wanted, [raised.type, *failure["classes"]])

    async def _is_false_alarm(self, info: Json, frames: Sequence[Frame]) -> bool:
        if not self._suspects:
            return False
        if not self._module_stack:
            return failures.is_expected_by_a_test(frames)
        stack = "\n" + ((info.get("details") or {}).get("stackTrace") or "")
        is_suspect = re.search(self._module_stack, stack)
        if not (is_suspect and failures.is_expected_by_a_module(frames)):
            return False
        self._false_alarms += 1
        if self._false_alarms == MOST_FALSE_ALARMS:
            await self.set_filters(["uncaught"])
        return True

    def _failure_condition(self) -> str | None:
        launch = self.client.target
        if not (isinstance(launch, Launch) and launch.break_on_exceptions == "uncaught"):
            return None
        if self.client.probe:
            return None
        if launch.test:
            return failures.MAY_FAIL_A_TEST
        is_worthwhile = self._false_alarms < MOST_FALSE_ALARMS
        if not (is_worthwhile and launch.program):
            return None
        if not ((in_deno := deno.is_wanted(launch)) or failures.is_es_module(launch.program)):
            return None
        self._module_stack = failures.module_stack_pattern(launch.program, in_deno)
        return failures.has_stack(self._module_stack)


class JsSteps(UserCodeSteps):
    _leaving: list[Frame] | None = None
    _origin: list[Frame] | None = None

    async def begin(self, kind: MotionKind, thread: int, frames: list[Frame]) -> str:
        self._origin = frames
        return await super().begin(kind, thread, frames)

    def is_stray(self, halt: Halt, frames: list[Frame], asked: Asked) -> bool:
        if isinstance(self.client, Probed) and self.client.is_at_a_failure:
            return False
        # A breakpoint of its own, hit just as it is set, is taken for a `debugger` statement.
        is_statement = "debugger statement" in halt.description and not self.client.info.shared
        line = line_at(frames[0].path, frames[0].line) if frames and is_statement else ""
        return asked in (None, "continue") and bool(line) and "debugger" not in line

    def has_paused_itself(self, frames: list[Frame]) -> bool:
        return any(outline.is_debugger_at(top.path, top.line, top.position) for top in frames[:1])

    def resumes_by_itself(self, origin: list[Frame], frames: list[Frame]) -> bool:
        # Other code runs during an await, and V8 still owes the step when that is over.
        is_elsewhere = bool(origin and frames) and frames[0].function != origin[0].function
        awaits = bool(origin) and "await" in line_at(origin[0].path, origin[0].line)
        return awaits and is_elsewhere and origin[0] not in frames

    async def go_on(self, kind: MotionKind, frames: list[Frame], parts: int) -> str | None:
        # V8 steps into the hooks through which Node keeps track of promises.
        if not frames[0].path and re.match(r"promise\w+Hook", frames[0].function):
            return "stepOut"
        if kind == "over" and await self._is_in_the_same_statement(frames):
            return "next"
        return await super().go_on(kind, frames, parts)

    async def _is_in_the_same_statement(self, frames: list[Frame]) -> bool:
        """A call of an import is compiled to `(0, module.name)()`, and V8 stops at each comma."""
        top, origin = frames[0], self._origin
        if not origin or frames != origin:
            return False
        start, here = (
            outline.statement_at(it.path, it.line, it.position) for it in (origin[0], top)
        )
        if not here or here != start:
            return False
        # A source map may give its first place twice. So does the next turn of `while (true)`.
        is_again = top.position == origin[0].position and outline.is_all_of_a_loop(here)
        return not (is_again or (await self.values.locals(top)).returning)

    async def begin_out(self, frames: list[Frame]) -> str:
        # V8 shows a return value only at the function's very end, and cannot run to there.
        self._leaving = None if self.values.returning else frames
        return "next" if self._leaving else "stepOut"

    async def go_on_out(self, frames: list[Frame], parts: int) -> str | None:
        top, leaving = frames[0], self._leaving
        if not leaving or len(frames) < len(leaving) or top.function != leaving[0].function:
            return None
        if re.search(r"return|=>|\}", line_at(top.path, top.line)):
            await self.values.locals(top)
        if self.values.returning or parts >= MAX_WALK:
            self._leaving = None
            return "stepOut"
        return "next"


JAVASCRIPT = Quirks(_Client, JsValues, JsBreakpoints, _Exceptions, JsSteps)


def entry_point(target: Target) -> Breakpoint | None:
    """js-debug's own is the first place in the file, which may be inside a function."""
    program = outline.original(target.program)
    line = outline.first_statement(program)
    return Breakpoint(path=program, line=line) if line else None
