"""Go's values, without the types that Delve repeats in them, and a function's results."""

import ast
import re
from collections import deque
from functools import cached_property

from debug_mcp_common.errors import UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support import syntax
from debug_mcp_daemon.adapters.support.stepping import CarriedValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Value, short_name

# Go's calling convention on amd64 puts results here, in order.
_RESULT_REGISTERS = ("RAX", "RBX", "RCX", "RDI", "RSI", "R8", "R9", "R10", "R11")
_RESULT = re.compile(r"~r\d+")
_IMPORT_PATH = re.compile(r"(?:[\w.~-]+/)+(?!\d+\b(?![\w.]))")
# Strings are matched only to be kept as they are.
_STRING = r'(?P<string>"(?:[^"\\]|\\.)*")'
_PATHS = re.compile(rf"{_STRING}|{_IMPORT_PATH.pattern}")
_STRUCT_TYPE = r'struct \{(?: (?:"(?:[^"\\]|\\.)*"|[^{}"]|\{[^{}]*\})*)?\}'
_NOISE = re.compile(
    rf"{_STRING}|(?:\[\](?:{_STRUCT_TYPE}|interface \{{\}}|[\w.*\[\]-])+ )?len: \d+, cap: \d+, "
    rf"|(?<![\w\]]){_STRUCT_TYPE} (?=\{{)|, (?=\])|(?<=\d) = 0x[0-9a-f]+$"
)
# The package of a field that is not exported.
_FIELDS_PACKAGE = re.compile(r"(?<=[{;] )[\w.-]+\.(?=\w+ [^}])")
_NESTED = re.compile(r"\{(?:[^{}]|\{[^{}]*\})*(?:\}|$)|\[(?:[^\[\]]|\[[^\[\]]*\])*\]")
_CUT = re.compile(r'\.\.\.\+\d+ more"$')
# The most of a string that Delve gives at once.
_CHUNK_BYTES = 4096
_NOT_FOUND = re.compile(r"(?:has no member|could not find symbol(?: value for)?) (?:\S*\.)?(\w+)")
_CALL_NEEDED = "without using 'call'"


class GoValues(CarriedValues):
    name_test = "{}"
    error_noise = re.compile("^Unable to evaluate expression: ")

    @cached_property
    def calls(self) -> deque[str]:
        """The latest expressions that called a function."""
        return deque(maxlen=1000)

    def tidy(self, raw: Json) -> Json | None:
        if _RESULT.fullmatch(raw["name"]):
            return None  # it holds nothing until the function has returned
        kind, text = raw.get("type") or "", raw.get("value") or ""
        if entry := re.fullmatch(r'([^"]+?): ([^"]+|struct .*)', kind):  # of a map
            key, kind = self._plain(raw["name"], entry[1]), entry[2]
            raw = raw | {"name": f"[{key}]"}
        text, kind = self._plain(text, kind), _FIELDS_PACKAGE.sub("", _IMPORT_PATH.sub("", kind))
        if filled := kind.startswith(("chan", "<-chan")) and re.fullmatch(r"(\d+)/(\d+)", text):
            text = f"chan(len {filled[1]}, cap {filled[2]})"
        if kind in ("*testing.T", "*testing.B"):
            text = "(the test)"
        return raw | {"value": text, "type": kind, "absent": text.startswith("(unreadable")}

    def _plain(self, text: str, kind: str) -> str:
        text = _PATHS.sub(_only_strings, text).removeprefix(f"{_IMPORT_PATH.sub('', kind)} ")
        return _NOISE.sub(_only_strings, text)

    def is_keyed(self, raw: Json) -> bool:
        # Of what has items, only a map has a colon after its first one.
        first = _NESTED.sub("", re.sub(_STRING, "", raw["value"]).removeprefix("["))
        return ": " in first.partition(",")[0]

    def is_listed(self, named: Json) -> bool:
        return False  # a length, or the same bytes as a string

    def length_of(self, text: str) -> int:
        return len(text.encode(errors="surrogateescape"))

    async def text(self, frame: Frame, raw: Json, start: int, end: int) -> tuple[str, int] | None:
        shown, name = raw["value"], raw.get("evaluateName")
        if shown.startswith('"') and raw.get("variablesReference"):  # an interface holds it
            held = await self.children(raw)
            return await self.text(frame, held[0], start, end) if len(held) == 1 else None
        if not re.fullmatch(_STRING, shown):
            return None
        if not _CUT.search(shown):
            data = _unquote(shown)
            length, data = len(data), data[start : end + 3]
        elif name:
            length, data = int(await self._result_of(frame, f"len({name})")), b""
            for first in range(start, last := min(end + 3, length), _CHUNK_BYTES):
                part = f"{name}[{first}:{min(first + _CHUNK_BYTES, last)}]"
                data += _unquote(await self._result_of(frame, part))
        else:
            return None
        # A page ends between characters.
        size = end - start
        while size < len(data) and data[size] & 0xC0 == 0x80:
            size += 1
        return data[:size].decode(errors="surrogateescape"), length

    async def _result_of(self, frame: Frame, expression: str) -> str:
        asked = {"expression": expression, "frameId": frame.id, "context": "variables"}
        return str((await self.client.request("evaluate", asked))["result"])

    async def children(self, parent: Json, start: int = 0, count: int | None = None) -> list[Json]:
        children = await super().children(parent, start, count)
        # As in Go itself, a field is reached through a pointer or an interface.
        is_wrapper = [child["name"] for child in children] in ([""], ["data"])
        is_struct = (parent.get("value") or "").startswith("{data:")
        if is_wrapper and not is_struct and children[0].get("variablesReference"):
            return await self.children(children[0], start, count)
        return [child | {"name": child["name"] or "*"} for child in children]

    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        if assigned := re.fullmatch(r"([\w.*\[\]\"]+)\s*=[^=].*", text):
            try:
                await super().evaluate(frame, f"call {text}", context)
            except UserError as error:
                # After a pause that named no goroutine, it assigns and then fails.
                if "Internal Error" not in str(error):
                    raise
            return await super().evaluate(frame, assigned[1], context)
        try:
            return await super().evaluate(frame, text, context)
        except UserError as error:
            if _CALL_NEEDED not in str(error):
                raise
        if text not in self.calls:
            self.calls.append(text)
        return await super().evaluate(frame, f"call {text}", context)

    def explain(self, error: str, expression: str) -> str:
        missing = _NOT_FOUND.search(error)
        if missing and re.search(rf"\b{missing[1]}(\.\w+)?\s*\(", expression):
            return (
                f"{expression} calls what is not in the binary. Cannot tell whether it exists: "
                "Go's linker drops a function or method that the program never calls."
            )
        return super().explain(error, expression)

    async def result_types(self, frame: Frame) -> list[str]:
        function = syntax.function_named(frame.path, frame.line, short_name(frame.function))
        results = function and function.child_by_field_name("result")
        named = [
            syntax.text(name)
            for declared in (results.named_children if results else ())
            if declared.type == "parameter_declaration"
            for name in declared.children_by_field_name("name")
        ]
        scope = (await self._scopes(frame))[0]
        reference = {"variablesReference": scope["variablesReference"]}
        variables = (await self.client.request("variables", reference)).get("variables") or []
        types = {raw["name"]: raw["type"] for raw in variables}
        # One that an inner variable hides is listed in brackets.
        is_hidden = any(name not in types or f"({name})" in types for name in named)
        if is_hidden or "optimized" in scope["name"]:
            return []
        return [types[name] for name in named or filter(_RESULT.fullmatch, types)]

    async def read_results(self, frame: Frame, types: list[str]) -> None:
        """Delve does not pass results on, but just after a return they are still in registers."""
        with tolerated():
            registers, shown = list(_RESULT_REGISTERS), []
            for kind in types:
                if len(registers) < 3 or not (text := await self._result(frame, kind, registers)):
                    return
                shown.append(text)
            if shown:
                self.returned = Value("", ", ".join(shown))

    async def _result(self, frame: Frame, kind: str, registers: list[str]) -> str | None:
        async def show(expression: str) -> str:
            return (await self.evaluate(frame, expression)).value

        async def word() -> int:
            return int((await show(f"uint64({registers.pop(0)})")).split()[0], 0)

        first = await word()
        if sized := re.fullmatch(r"(u?)int(8|16|32|64|)", kind):
            size = int(sized[2] or 64) // 8
            return str(
                int.from_bytes(first.to_bytes(8, "little")[:size], "little", signed=not sized[1])
            )
        if kind == "bool":
            return "true" if first & 0xFF else "false"
        if kind.startswith("*"):
            return await show(f"({kind})({first})") if first else "nil"
        if kind == "error":
            registers.pop(0)
            return "an error" if first else "nil"
        if kind == "string":
            length = await word()
            text = (
                await show(f"string((*(*[{min(length, 200)}]byte)({first}))[:])")
                if length
                else '""'
            )
            return text + ("..." if length > 200 else "")
        return None


def _only_strings(found: re.Match[str]) -> str:
    return found["string"] or ""


def _unquote(literal: str) -> bytes:
    """Go's escapes are Python's, but for `\\x`, which is a byte."""
    bytewise = re.sub(
        r"\\(?:x([89a-f].)|.)", lambda it: f"\\udc{it[1]}" if it[1] else it[0], literal
    )
    return str(ast.literal_eval(bytewise)).encode(errors="surrogateescape")
