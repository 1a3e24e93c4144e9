"""rdbg's quirks."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.definitions import find_definition
from debug_mcp_daemon.adapters.stepping import CarriedValues, SteppingDialect
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import LOG_MARK, Breakpoint, log_mark, split_message
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS
from debug_mcp_daemon.debugging.model import RETURNED, Frame, Raised, Thread, Value
from debug_mcp_daemon.debugging.target import Attach, ExceptionMode
from debug_mcp_daemon.debugging.values import UnknownName
from debug_mcp_registry.errors import UserError

_SCALARS = ("Integer", "Float", "Symbol", "NilClass", "TrueClass", "FalseClass", "String")
_FAILED = "debug-mcp: "
_POSTMORTEM = re.compile(r"Enter postmortem mode with #<([\w:]*\w)(?:: ?(.*))?>", re.DOTALL)
# Its greeting, and the source and stack that it lists at a pause.
_CHATTER = re.compile(r"Ruby REPL:|\[\d+, \d+\] in |(=>)? *(\d+\||#\d+\t|# and \d+ frames)|\s*\Z")
_UI = "DEBUGGER__::SESSION.instance_variable_get(:@ui)"
# A stop inside an evaluation would hang it.
_EVALUATING = "::Thread.current[:debug_mcp_evaluating]"


class _Values(CarriedValues):
    def tidy(self, raw: Json) -> Json | None:
        name, text = raw["name"], raw.get("value") or ""
        if (
            name.startswith("#")
            or name in ("_raised", "%raised")
            or (name, text) == ("%self", "main")
        ):
            return None
        name = {"%self": "self", "_return": RETURNED, "%return": RETURNED}.get(name, name)
        tidied = raw | {"name": name, "value": re.sub(r"(#<[\w:]+):0x[0-9a-f]+", r"\1", text)}
        return tidied | {"variablesReference": 0} if raw.get("type") in _SCALARS else tidied

    async def evaluate(
        self, frame: Frame | None, expression: str, context: str | None = None
    ) -> Value:
        # It answers with an exception as if that were the expression's value.
        guarded = f"""begin
            {_EVALUATING} = true
            {expression}
        rescue Exception
            :"{_FAILED}#{{$!.class}}: #{{$!.message}}"
        ensure
            {_EVALUATING} = false
        end"""
        value = await super().evaluate(frame, guarded, context)
        if value.type == "SyntaxError":
            raise UserError(f"SyntaxError in {expression}")
        if value.value.startswith(f':"{_FAILED}'):
            error = value.value.removeprefix(f':"{_FAILED}').removesuffix('"')
            raise (UnknownName if error.startswith("NameError") else UserError)(error)
        return replace(value, name=expression)


class RubyDialect(SteppingDialect):
    answers_unknown_requests = False
    suffixes = (".rb", ".rake", ".ru", ".erb")
    library_paths = re.compile(r"/lib/ruby/|/gems/")
    clutter = re.compile(rb"DEBUGGER: .*\n")

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.values = _Values(self)
        # Set once the program is held at its start. Connecting sooner would race with that stop.
        self.waiting = anyio.Event()
        self._uncaught: Raised | None = None

    def without_clutter(self, printed: bytes) -> bytes:
        if b"wait for debugger connection" in printed:
            self.waiting.set()
        return super().without_clutter(printed)

    def supports(self, command: str) -> bool:
        # It advertises both, but ignores one and dies of the other.
        return command not in ("setFunctionBreakpoints", "exceptionInfo") and super().supports(
            command
        )

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if command == "setExceptionBreakpoints" and arguments == {"filters": ["any"]}:
            arguments = {
                "filters": [],
                "filterOptions": [{"filterId": "any", "condition": f"!{_EVALUATING}"}],
            }
        elif command == "setBreakpoints" and arguments and not self.link.shared:
            guarded = [
                entry | {"condition": f"!{_EVALUATING} && ({entry.get('condition', 'true')})"}
                for entry in arguments["breakpoints"]
            ]
            arguments = arguments | {"breakpoints": guarded}
        return await super().request(command, arguments, seconds)

    def exception_filters(self, mode: ExceptionMode) -> list[str]:
        return ["any"] if mode == "all" else []

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        if name == "output":
            text = body.get("output") or ""
            if uncaught := _POSTMORTEM.match(text):
                self._uncaught = Raised(uncaught[1], uncaught[2] or "")
            # Its own copy of the backtrace follows.
            if _CHATTER.match(text) or (self._uncaught and not LOG_MARK.match(text)):
                return None
        elif name == "stopped" and self._uncaught:
            body = body | {"reason": "exception"}
        return super().event(name, body)

    def native_options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        if not (proven and breakpoint.log_message) or breakpoint.hit_condition or breakpoint.watch:
            return super().native_options(breakpoint, proven)
        # It has no logpoints, but a condition can send the line and then be false.
        parts = split_message(log_mark(breakpoint.id) + breakpoint.log_message)
        parts[::2] = [
            json.dumps(text, ensure_ascii=False).replace("#", r"\#") for text in parts[::2]
        ]
        parts[1::2] = [f"({expression}).inspect" for expression in parts[1::2]]
        send = f"{_UI}.puts({' + '.join(parts)})"
        return {"condition": f"({breakpoint.condition or 'true'}) && {send} && false"}

    def find_function(self, name: str) -> tuple[Path, int] | None:
        return find_definition(name, self.target, self.suffixes, _definitions)

    def is_true(self, value: Value) -> bool:
        return value.type not in ("NilClass", "FalseClass")

    def frame(self, raw: Json) -> Frame | None:
        frame = super().frame(raw)
        # A method written in C borrows its caller's file and line.
        return frame and replace(frame, library=frame.library or frame.function.startswith("[C] "))

    async def threads(self) -> list[Thread]:
        # A name such as `#2 worker@a.rb:7:in 'block'` repeats the id and the stack.
        threads = await super().threads()
        return [
            Thread(each.id, "".join(re.findall(r"^#\d+ (.*?)@", each.name))) for each in threads
        ]

    async def exception(self, stopped: Json, frames: Sequence[Frame]) -> Raised | None:
        if self._uncaught:
            return None if self._uncaught.type == "SystemExit" else self._uncaught
        value = await self.values.evaluate(frames[0], '"#{_raised.class}: #{_raised.message}"')
        kind, _, message = value.value.strip('"').partition(": ")
        return None if kind == "SystemExit" else Raised(kind, message)

    def takes_first_look(self, stopped: Json) -> bool:
        return self._awaited_us(stopped) or super().takes_first_look(stopped)

    async def carry_on(self, stopped: Json) -> bool:
        if not self._awaited_us(stopped):
            return await super().carry_on(stopped)
        await self.request("continue", {"threadId": stopped["threadId"]})
        return True

    def _awaited_us(self, stopped: Json) -> bool:
        """Whether it was held until a debugger came, which is to let it run."""
        keeps_running = isinstance(self.target, Attach) and not self.target.stop_on_entry
        return keeps_running and stopped.get("reason") == "pause" and self._asked is None

    async def begin_step_out(self, thread: int) -> str:
        return "next" if self.values.returning else "stepOut"

    async def finish_step_out(self, frames: list[Frame], steps: int) -> str | None:
        # Its step out ends on the method's last line, where the value is to be seen.
        if steps > 1 or self.values.returning:
            return None
        await self.values.locals(frames[0])
        return "next" if self.values.returning else None


def _definitions(lines: Sequence[str], name: str) -> Iterator[tuple[int, int]]:
    start = re.compile(
        rf"\s*(?:private\s+|protected\s+)?def\s+(?:self\.)?{re.escape(name)}(?![\w?!=])"
    )
    return ((index, index + 1) for index, line in enumerate(lines) if start.match(line))
