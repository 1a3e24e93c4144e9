"""js-debug's quirks."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.definitions import find_definition
from debug_mcp_daemon.adapters.javascript import syntax
from debug_mcp_daemon.adapters.stepping import CarriedValues, SteppingDialect
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import LOG_MARK, Breakpoint, log_mark, split_message
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS
from debug_mcp_daemon.debugging.model import RETURNED, Frame, Raised, Value
from debug_mcp_daemon.debugging.source import lines_or_none
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_registry.errors import UserError

# How many statements a step out walks, in the hope of seeing the return value.
MAX_WALK = 12
# A failed assertion, or an error that the user's own code made.
_MAY_FAIL_A_TEST = (
    "error?.code === 'ERR_ASSERTION' || /Assertion/.test(error?.name) || !!error?.matcherResult"
    r" || /^(?!.*(node_modules|node:)).*:\d+/.test(/\n\s+at (.*)/.exec(error?.stack)?.[1])"
)
# The description of `this`, where that is no class's name.
_RECEIVER = re.compile(r"^(global|Object|.*\{)\.")
_NO_TYPESCRIPT = ". If this Node cannot run TypeScript, give the compiled file or install tsx."
_EXPECTS_ERRORS = re.compile(r"throws|toThrow|rejects|getActual|waitForActual", re.IGNORECASE)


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

    @property
    def _stops_at_failures(self) -> bool:
        launch = self.target
        is_test = isinstance(launch, Launch) and launch.test
        return bool(is_test and launch and launch.break_on_exceptions == "uncaught")

    def entry_point(self) -> Breakpoint | None:
        # Its own is the first place in the file, which may be inside a function.
        program = syntax.original(self.target.program) if self.target else None
        line = syntax.first_statement(lines_or_none(program))
        return Breakpoint(path=program, line=line) if line else None

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if command == "setExceptionBreakpoints" and self._stops_at_failures:
            # The runner catches a test's failure.
            failures = {"filterId": "all", "condition": _MAY_FAIL_A_TEST}
            arguments = {"filters": ["uncaught"], "filterOptions": [failures]}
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
        if self._stops_at_failures and _is_expected(frames):
            return None
        if misspelt := re.match(r"(.*:\d+)\n.*\n.*\n+SyntaxError: (.*)", text):
            advice = _NO_TYPESCRIPT if re.search(r"\.[mc]?tsx?:", misspelt[1]) else ""
            return Raised("SyntaxError", f"{misspelt[2]} at {misspelt[1]}{advice}")
        if named := re.match(r"([\w$]+)(?: \[\w+\])?: (.*)", text, re.DOTALL):
            return Raised(named[1], " ".join(named[2].split()))
        return Raised("exception", text)

    def takes_first_look(self, stopped: Json) -> bool:
        return self._is_unasked(stopped) or super().takes_first_look(stopped)

    async def carry_on(self, stopped: Json) -> bool:
        if not self._is_unasked(stopped):
            return await super().carry_on(stopped)
        # A breakpoint of its own, hit just as it is set, is taken for a `debugger` statement.
        frames = await self.stack(stopped["threadId"], 1)
        line = _line_of(frames[0]) if frames else ""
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
        if re.search(r"return|=>|\}", _line_of(top)):
            await self.values.locals(top)
        if self.values.returning or steps >= MAX_WALK:
            self._leaving = None
            return "stepOut"
        return "next"


def _line_of(frame: Frame) -> str:
    return "".join(lines_or_none(frame.path)[frame.line - 1 : frame.line])


def _is_expected(frames: Sequence[Frame]) -> bool:
    """Whether the test itself will catch what was thrown, or the runner is only passing it on."""
    return all(frame.library for frame in frames) or any(
        _EXPECTS_ERRORS.search(frame.function)
        if frame.library
        else syntax.is_in_try(lines_or_none(frame.path), frame.line)
        for frame in frames
    )
