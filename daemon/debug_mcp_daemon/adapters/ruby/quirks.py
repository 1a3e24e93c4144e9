"""rdbg's quirks."""

import json
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import anyio

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support import outlines, syntax
from debug_mcp_daemon.adapters.support.definitions import find_definition
from debug_mcp_daemon.adapters.support.stepping import CarriedValues, UserCodeSteps
from debug_mcp_daemon.breakpoints.options import LOG_MARK, log_mark, split_message
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.client import REQUEST_SECONDS, Client, Halt
from debug_mcp_daemon.dap.exceptions import ExceptionRules, is_among
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.stepping import Asked
from debug_mcp_daemon.dap.values import RETURNED, UNKNOWN
from debug_mcp_daemon.model import (
    Attach,
    BoundBreakpoint,
    Breakpoint,
    ExceptionMode,
    Frame,
    Info,
    Locals,
    MotionKind,
    Outline,
    Raised,
    Thread,
    Value,
)

_SCALARS = ("Integer", "Float", "Symbol", "NilClass", "TrueClass", "FalseClass", "String")
_STRING = r'"(?:[^"\\]|\\.)*+"'
_ADDRESS = re.compile(rf"(?P<kept>{_STRING})|(?P<start>#<[\w:]+):0x[0-9a-f]+")
_ESCAPE = re.compile(r"\\(?:x(\w\w)|u(\w{4})|u\{(\w+)\}|(.))")
_FAILED = "debug-mcp: "
_TEST_FAILED = "debug-mcp failure: "
_POSTMORTEM = re.compile(r"Enter postmortem mode with #<([\w:]*\w)(?::( ?)(.*))?>", re.DOTALL)
# Its greeting, and the source and stack that it lists at a pause.
_CHATTER = re.compile(
    r"Ruby REPL:|duplicated breakpoint: "
    r"|\[\d+, \d+\] in |(=>)? *(\d+\||#\d+\t|# and \d+ frames)|\s*\Z"
)
_EXPRESSIONS = (
    *("call", "argument_list", "array", "hash", "pair", "binary", "unary", "conditional", "return"),
    *("assignment", "operator_assignment", "element_reference", "string", "chained_string"),
    *("splat_argument", "hash_splat_argument", "string_array", "symbol_array", "scope_resolution"),
)
_UI = "DEBUGGER__::SESSION.instance_variable_get(:@ui)"
# A stop inside an evaluation would hang it.
_EVALUATING = "::Thread.current[:debug_mcp_evaluating]"
_RAISING = "::Thread.current[:debug_mcp_raising]"
# What it says of the stop at a program's first line, and of one at `debugger` or `binding.break`.
_ONCE = "temporary bp"
_HAS_ASKED = "::Kernel.caller_locations.any? { |call| call.base_label == 'debugger' }"


class _Values(CarriedValues):
    name_test = f"defined?({{}}) || {UNKNOWN}"

    def tidy(self, raw: Json) -> Json | None:
        name, text = raw["name"], raw.get("value") or ""
        if (
            name.startswith("#")
            or name in ("_raised", "%raised")
            or (name, text) == ("%self", "main")
        ):
            return None
        name = {"%self": "self", "_return": RETURNED, "%return": RETURNED}.get(name, name)
        text = _ADDRESS.sub(lambda found: found["kept"] or found["start"], text)
        tidied = raw | {"name": name, "value": text}
        if raw.get("type") == "String":
            tidied["textReference"] = raw.get("variablesReference")
        return tidied | {"variablesReference": 0} if raw.get("type") in _SCALARS else tidied

    async def locals(self, frame: Frame) -> Locals:
        found = await super().locals(frame)
        if found.returning and found.returning.type == "NilClass":
            is_sure = not self.client.info.shared
            is_sure = is_sure and (await self.evaluate(frame, f"!{_RAISING}")).value == "true"
            found.returning.absent = not is_sure
        return found

    async def named(self, parent: Json) -> list[Json]:
        return await self.children(parent | {"indexedVariables": 0})

    async def text(self, frame: Frame, raw: Json, start: int, end: int) -> tuple[str, int] | None:
        if not (reference := raw.get("textReference")):
            return None
        parts = await self.client.request("variables", {"variablesReference": reference})
        whole = (each["value"] for each in parts["variables"] if each["name"] == "#dump")
        if not (literal := re.match(_STRING, next(whole, raw["value"]))):
            return None
        text = _unquote(literal[0])
        return text[start:end], len(text)

    def quote(self, text: str) -> str:
        quoted = re.sub(r"#(?=[{$@])", r"\\#", super().quote(text))
        return re.sub(
            r"\\(?:x(..)|.)", lambda it: f"\\x{it[1].upper()}" if it[1] else it[0], quoted
        )

    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        # It answers with an exception as if that were the expression's value.
        guarded = f"""begin
            {_EVALUATING} = true
            {text}
        rescue Exception
            :"{_FAILED}#{{$!.class}}: #{{$!.message}}"
        ensure
            {_EVALUATING} = false
        end"""
        value = await super().evaluate(frame, guarded, context)
        if value.type == "SyntaxError":
            raise BadInput(f"SyntaxError in {text}")
        if value.value.startswith(f':"{_FAILED}'):
            raise Refused(_message(value.value[1:]).removeprefix(_FAILED))
        return replace(value, name=text)


class RubyClient(Client):
    answers_unknown_requests = False
    library_paths = re.compile(r"/lib/ruby/|/gems/|/adapters/ruby/testing\.rb$")
    clutter = re.compile(
        rb"DEBUGGER(\[[^]\n]*#\d+\])?: (Debugger can attach via .*"
        rb"|wait for debugger connection\.\.\.|SIGURG handler is overridden .*"
        rb"|Connected\.|Disconnected\.|Session start .*|(At|De)taching after .*"
        rb"|(Reader|Greeting)(Thread)?Error: .*| *BP - .* is activated\.)\r?\n"
    )

    def __init__(self, info: Info, send: Callable[[str, Json], Awaitable[Json]]) -> None:
        super().__init__(info, send)
        # Set once the program is held at its start. Connecting sooner would race with that stop.
        self.waiting = anyio.Event()
        self.configured = anyio.Event()
        # Where it runs, which for a test is its project's folder.
        self.folder = info.target.cwd
        self.uncaught: Raised | None = None

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if command == "continue" and getattr(self.target, "test", None):
            self.uncaught = None  # the runner goes on
        return await super().request(command, arguments, seconds)

    async def until_started(self) -> None:
        self.configured.set()

    def without_clutter(self, printed: bytes) -> bytes:
        if b"wait for debugger connection" in printed:
            self.waiting.set()
        return super().without_clutter(printed)

    def supports(self, command: str) -> bool:
        # It advertises both, but ignores one and dies of the other.
        return command not in ("setFunctionBreakpoints", "exceptionInfo") and super().supports(
            command
        )

    def only_looks(self, line: str) -> bool:
        return True  # its commands begin with a comma, and `_Values` sends only Ruby

    def event(self, name: str, body: Json) -> Json | None:
        if name == "output":
            text = body.get("output") or ""
            if text.startswith(_TEST_FAILED):
                self.uncaught = _failure(text.removeprefix(_TEST_FAILED))
            elif uncaught := _POSTMORTEM.match(text):
                # Ruby quotes a message of several lines, and then leaves out the space.
                kind, space, message = uncaught.groups("")
                self.uncaught = Raised(kind, message if space else _message(message))
            # Its own copy of the backtrace follows.
            if _CHATTER.match(text) or (self.uncaught and not LOG_MARK.match(text)):
                return None
        elif name == "stopped" and self.uncaught:
            body = body | {"reason": "exception"}
        return super().event(name, body)

    def outline(self, frame: Frame) -> Outline | None:
        return outlines.parsed(frame)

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


class _Breakpoints(BreakpointRules):
    client: RubyClient
    suffixes = (".rb", ".rake", ".ru", ".erb")
    truth_test = "({}\n) ? true : false"

    async def send(self, command: str, arguments: Json) -> list[Json]:
        if self.client.info.shared or command != "setBreakpoints":
            return await super().send(command, arguments)
        path, asked = Path(arguments["source"]["path"]), arguments["breakpoints"]
        lines = [_start_of_statement(path, entry["line"]) for entry in asked]
        guarded = [
            {"line": line, "condition": f"!{_EVALUATING} && ({entry.get('condition', 'true')})"}
            for entry, line in zip(asked, lines, strict=True)
        ]
        answers = await super().send(command, arguments | {"breakpoints": guarded})
        return [{"line": line} | answer for answer, line in zip(answers, lines, strict=False)]

    def options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        if not (proven and breakpoint.log_message) or breakpoint.hit_condition or breakpoint.watch:
            return super().options(breakpoint, proven)
        # It has no logpoints, but a condition can send the line and then be false.
        parts = split_message(log_mark(breakpoint.id) + breakpoint.log_message)
        parts[::2] = [
            json.dumps(text, ensure_ascii=False).replace("#", r"\#") for text in parts[::2]
        ]
        parts[1::2] = [f"({expression}).inspect" for expression in parts[1::2]]
        send = f"{_UI}.puts({' + '.join(parts)})"
        return {"condition": f"({breakpoint.condition or 'true'}) && {send} && false"}

    def find_function(self, name: str) -> tuple[Path, int] | None:
        target = replace(self.client.target, cwd=self.client.folder)
        return find_definition(name, target, self.suffixes, _definitions)


class _Exceptions(ExceptionRules):
    client: RubyClient
    steps_past = True

    def filters(self, mode: ExceptionMode) -> list[str]:
        return ["any"] if mode == "all" else []

    async def set_filters(self, filters: list[str]) -> None:
        options = [{"filterId": name, "condition": f"!{_EVALUATING}"} for name in filters]
        arguments = {"filters": [], "filterOptions": options}
        await self.client.request("setExceptionBreakpoints", arguments)

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        if uncaught := self.client.uncaught:
            return None if uncaught.type == "SystemExit" else uncaught
        value = await self.values.evaluate(frames[0], '"#{_raised.class}: #{_raised.message}"')
        kind, _, message = _message(value.value).partition(": ")
        return None if kind == "SystemExit" else Raised(kind, message)

    async def is_of_a_wanted_type(self, raised: Raised, frames: Sequence[Frame]) -> bool:
        kind = f"::{raised.type}" if self.client.uncaught else "_raised.class"
        line = await self.values.evaluate(frames[0], f"{kind}.ancestors.map(&:name).join(' ')")
        return is_among(self.client.target.exception_types, line.value.strip('"').split())


class _Steps(UserCodeSteps):
    client: RubyClient

    async def begin(self, kind: MotionKind, thread: int, frames: list[Frame]) -> str:
        if self.client.uncaught:
            raise Refused("These frames have ended, so they cannot be stepped. Use trace.")
        return await super().begin(kind, thread, frames)

    async def review(self, halts: list[Halt], bound: Sequence[BoundBreakpoint]) -> list[Halt]:
        """A program that we reach before its first line stops there, as if at a breakpoint."""
        halt, is_ours = halts[0], not self.client.info.shared
        if halt.text == _ONCE and is_ours and isinstance(self.client.target, Attach):
            await self.client.configured.wait()  # or it would run on without its breakpoints
            frames = await self.client.stack(halt.thread)
            if frames and (await self.values.evaluate(frames[0], _HAS_ASKED)).value == "false":
                halt.reason = "pause"
        return []

    def is_stray(self, halt: Halt, frames: list[Frame], asked: Asked) -> bool:
        """It was held until a debugger came, which is to let it run."""
        target = self.client.target
        keeps_running = isinstance(target, Attach) and not target.stop_on_entry
        is_late = halt.text == _ONCE and asked == "continue"
        return halt.reason == "pause" and (is_late or (keeps_running and asked is None))

    async def begin_out(self, frames: list[Frame]) -> str:
        return "next" if self.values.returning else "stepOut"

    async def go_on_out(self, frames: list[Frame], parts: int) -> str | None:
        # Its step out ends on the method's last line, where the value is to be seen.
        if parts > 1 or self.values.returned:
            return None
        await self.values.locals(frames[0])
        return "next" if self.values.returning else None


RUBY = Quirks(RubyClient, _Values, _Breakpoints, _Exceptions, _Steps)


def _failure(packed: str) -> Raised:
    """As testing.rb tells it."""
    fields = (bytes.fromhex(field).decode(errors="replace") for field in packed.split(","))
    kind, message, test, suite, earlier, *causes = fields
    return Raised(kind, message.strip(), causes, test or None, suite, int(earlier))


def _unquote(literal: str) -> str:
    return _ESCAPE.sub(_unescape, literal[1:-1])


def _message(shown: str) -> str:
    """The text itself, from what `inspect` made of it. That may have been cut short."""
    if not shown.startswith('"'):
        return shown
    literal = re.match(_STRING, shown)
    text = _unquote(literal[0]) + shown[literal.end() :] if literal else _unquote(f'{shown}"')
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _unescape(escape: re.Match[str]) -> str:
    if escape[4]:
        return dict(zip("abtnvfre", "\a\b\t\n\v\f\r\x1b", strict=True)).get(escape[4], escape[4])
    code = int(escape[1] or escape[2] or escape[3], 16)
    return chr(0xDC00 + code if escape[1] and code > 0x7F else code)


def _start_of_statement(path: Path, line: int) -> int:
    """rdbg would move a breakpoint on a later line to the next statement, and not say so."""
    node = syntax.node_at(path, line)
    while node and node.parent and node.type != "comment" and node.parent.type in _EXPRESSIONS:
        node = node.parent
    if node is None or node.type not in _EXPRESSIONS or syntax.line(node) == line:
        return line
    blocks = syntax.matches(path, "[(block) (do_block)] @it")
    return line if any(syntax.line(found["it"]) == line for found in blocks) else syntax.line(node)


def _definitions(path: Path, name: str) -> Iterator[tuple[str, int]]:
    query = "[(method name: (_) @name) (singleton_method name: (_) @name)]"
    for node in (found["name"] for found in syntax.matches(path, query)):
        if syntax.text(node) == name:
            owners = (each for each in syntax.ancestors(node) if each.type in ("class", "module"))
            owner = next((each.child_by_field_name("name") for each in owners), None)
            yield syntax.text(owner).rpartition("::")[2], syntax.line(node)
