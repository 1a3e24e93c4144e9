"""js-debug's quirks."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.definitions import find_definition
from debug_mcp_daemon.adapters.javascript import failures, syntax
from debug_mcp_daemon.adapters.stepping import CarriedValues, SteppingDialect
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import LOG_MARK, Breakpoint, log_mark, split_message
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS
from debug_mcp_daemon.debugging.model import RETURNED, Frame, Raised, Value
from debug_mcp_daemon.debugging.source import line_at, lines_or_none
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_registry.errors import UserError

# How many statements a step out walks, in the hope of seeing the return value.
MAX_WALK = 12
# Each error that an ES module catches costs a stop, so the host gives up after this many.
MOST_FALSE_ALARMS = 20
# The description of `this`, where that is no class's name.
_RECEIVER = re.compile(r"^(global|Object|.*\{)\.")
_NO_TYPESCRIPT = ". If this Node cannot run TypeScript, give the compiled file or install tsx."


class _Values(CarriedValues):
    # A closure without a name is the module's, which is mostly imports.
    local_scopes = re.compile(r"local|block|catch|closure \(", re.IGNORECASE)
    error_noise = re.compile(r"^Uncaught |\n\s+at .*")

    async def locals(self, frame: Frame) -> list[Value]:
        # Where a pause finds an idle program: Node's own, which say nothing about it.
        return await super().locals(frame) if frame.path else []

    async def evaluate(
        self, frame: Frame | None, expression: str, context: str | None = None
    ) -> Value:
        value = await super().evaluate(frame, expression, context)
        assigned = re.fullmatch(r"\s*([\w$]+)\s*=[^=>][^;,]*", expression)
        if assigned and (await super().evaluate(frame, assigned[1], context)).value != value.value:
            raise UserError(f"{assigned[1]} was not changed: V8 has optimized this function.")
        return value

    def tidy(self, raw: Json) -> Json | None:
        name, text, kind = raw["name"], raw.get("value") or "", raw.get("type")
        if name in ("[[Prototype]]", "__proto__", "__dirname", "__filename"):
            return None
        if name == "this" and text in ("global", "undefined", "Object", "{}"):
            return None
        if (name, kind) in (("module", "Module"), ("require", "Function")) or (name, text) == (
            "exports",
            "{}",
        ):
            return None
        tidied = raw | {"name": RETURNED if name == "Return value" else name}
        if kind == "Function":
            return tidied | {
                "value": text.partition("\n")[0].removesuffix(" {"),
                "variablesReference": 0,
            }
        if counted := re.match(r"\((\d+)\) (?=\[)", text):
            return tidied | {
                "value": text[counted.end() :].replace("…]", "...]"),
                "indexedVariables": int(counted[1]),
            }
        return tidied | {"value": text.replace("\n", "\\n"), "type": None if kind == text else kind}


class JsDialect(SteppingDialect):
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
    library_paths = re.compile("/node_modules/")
    clutter = re.compile(
        rb"(Debugger attached\.|Waiting for the debugger to disconnect\.\.\."
        rb"|Debugger ending on ws:.*|For help, see: https://nodejs\.org/\S*)\r?\n"
    )

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.values = _Values(self)
        self._leaving: list[Frame] | None = None
        # The condition on which V8 also stops at errors that it takes for caught.
        self._suspects: str | None = None
        self._module_stack: str | None = None
        self._false_alarms = 0

    def _failure_condition(self) -> str | None:
        launch = self.target
        if not (isinstance(launch, Launch) and launch.break_on_exceptions == "uncaught"):
            return None
        if launch.test:
            return failures.MAY_FAIL_A_TEST
        is_worthwhile = self._false_alarms < MOST_FALSE_ALARMS
        if not (is_worthwhile and launch.program and failures.is_es_module(launch.program)):
            return None
        self._module_stack = failures.module_stack_pattern(launch.program)
        return failures.has_stack(self._module_stack)

    def entry_point(self) -> Breakpoint | None:
        # Its own is the first place in the file, which may be inside a function.
        program = syntax.original(self.target.program) if self.target else None
        line = syntax.first_statement(lines_or_none(program))
        return Breakpoint(path=program, line=line) if line else None

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if command == "setExceptionBreakpoints":
            self._suspects = self._failure_condition()
            if self._suspects:
                option = {"filterId": "all", "condition": self._suspects}
                arguments = {"filters": ["uncaught"], "filterOptions": [option]}
        body = await super().request(command, arguments, seconds)
        if command == "setBreakpoints":
            for answer in body.get("breakpoints") or []:
                answer["message"] = None  # only ever that its script has yet to load
        return body

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        # What the program logs reaches us on its own stdout too.
        is_ours = isinstance(self.target, Launch) and not self.link.shared
        if name == "output" and is_ours and not LOG_MARK.search(body.get("output") or ""):
            return None
        return super().event(name, body)

    def native_options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        options = super().native_options(breakpoint, proven)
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

    def find_function(self, name: str) -> tuple[Path, int] | None:
        return find_definition(name, self.target, self.suffixes, syntax.definitions)

    def frame(self, raw: Json) -> Frame | None:
        frame = None if raw.get("presentationHint") == "label" else super().frame(raw)
        return frame and replace(frame, function=_RECEIVER.sub("", frame.function))

    async def exception(self, stopped: Json, frames: Sequence[Frame]) -> Raised | None:
        info = await self.request("exceptionInfo", {"threadId": stopped["threadId"]})
        text = re.sub(r"\n\s+at .*", "", info.get("exceptionId") or stopped.get("text") or "")
        if await self._is_false_alarm(info, frames):
            return None
        if misspelt := re.match(r"(.*:\d+)\n.*\n.*\n+SyntaxError: (.*)", text):
            advice = _NO_TYPESCRIPT if re.search(r"\.[mc]?tsx?:", misspelt[1]) else ""
            return Raised("SyntaxError", f"{misspelt[2]} at {misspelt[1]}{advice}")
        if named := re.match(r"([\w$]+)(?: \[\w+\])?: (.*)", text, re.DOTALL):
            return Raised(named[1], " ".join(named[2].split()))
        return Raised("exception", text)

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
            await self.request("setExceptionBreakpoints", {"filters": ["uncaught"]})
        return True

    def takes_first_look(self, stopped: Json) -> bool:
        return self._is_unasked(stopped) or super().takes_first_look(stopped)

    async def carry_on(self, stopped: Json) -> bool:
        if not self._is_unasked(stopped):
            return await super().carry_on(stopped)
        # A breakpoint of its own, hit just as it is set, is taken for a `debugger` statement.
        frames = await self.stack(stopped["threadId"], 1)
        line = line_at(frames[0].path, frames[0].line) if frames else ""
        if not line or "debugger" in line or not self._is_unasked(stopped):
            return False
        await self.request("continue", {"threadId": stopped["threadId"]})
        return True

    def _is_unasked(self, stopped: Json) -> bool:
        is_statement = "debugger statement" in (stopped.get("description") or "")
        return is_statement and self._asked in (None, "continue") and not self.link.shared

    async def begin_step_out(self, thread: int) -> str:
        # V8 shows a return value only at the function's very end, and cannot run to there.
        self._leaving = None if self.values.returning else await self.stack(thread)
        return "next" if self._leaving else "stepOut"

    async def finish_step_out(self, frames: list[Frame], steps: int) -> str | None:
        top, leaving = frames[0], self._leaving
        if not leaving or len(frames) < len(leaving) or top.function != leaving[0].function:
            return None
        if re.search(r"return|=>|\}", line_at(top.path, top.line)):
            await self.values.locals(top)
        if self.values.returning or steps >= MAX_WALK:
            self._leaving = None
            return "stepOut"
        return "next"
