"""Values under lldb and GDB: through our probe, or else as the debugger displays them."""

import re
from dataclasses import asdict
from typing import Any

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json, valuepath
from debug_mcp_daemon.adapters.native import rust_syntax
from debug_mcp_daemon.adapters.native.common import NativeClient
from debug_mcp_daemon.adapters.native.names import plain_type, without_headers
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Locals, Query, Value

EMPTY = "size=0"
_SIZE = re.compile(r"\.(size|len|length)\(\)$")
# Whole numbers and truth. The debuggers show little else as we do.
_SHOWN_ALIKE = re.compile(
    r"((unsigned |long )*(int|long|short)|size_t|[iu]size|\w*(16|32|64)(_t)?) -?\d+"
    r"|(bool|_Bool) (true|false)"
)
_REMARK = re.compile(r"(^|: )note: ")
_NO_METHOD = re.compile(
    r"(?:no member named '|no member or method named |Could not find function named '.*?"
    r"|Couldn't find method .*?)(\w+)(?:'|\.?$)",
    re.MULTILINE,
)
_ERROR_CHARS = 300
_MAX_REMEMBERED = 1000
_SCOPES = ["Locals", "Globals", "Registers"]


class NativeValues(DapValues):
    client: NativeClient
    name_test = "{}"

    async def scopes(self, frame: Frame) -> list[str]:
        return _SCOPES if self.client.probed else await super().scopes(frame)

    async def locals(self, frame: Frame) -> Locals:
        if not self.client.probed:
            return await super().locals(frame)
        found = await self._ask("locals", frame, is_traced=self.client.is_traced)
        variables, returned = ([*map(_value, found[key])] for key in ("variables", "returned"))
        return Locals(variables, returned, is_on_last_line=found["is_last"], unread=found["unread"])

    async def read(self, frame: Frame, query: Query) -> Value:
        scope = (query.scope or "").lower()
        if self.client.probed and any(name.startswith(scope) for name in ("locals", "globals")):
            try:
                return _value(await self._ask("read", frame, **asdict(query)))
            except Refused as error:
                raise BadInput(str(error)) from None
        return await super().read(frame, query)

    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        try:
            if self.client.probed and frame and context != "repl":
                return await self._evaluate(frame, text)
            return await super().evaluate(frame, text, context)
        except Refused as error:
            if str(error).startswith("cannot tell"):
                raise
            # A container's methods are often not in the binary, but its contents tell as much.
            path = text if self.client.probed else _SIZE.sub("", text)
            with tolerated():
                if frame and (steps := valuepath.parse(path)):
                    value = await self.read(frame, Query(path=steps, depth=0))
                    if path == text:
                        return value
                    if value.length or value.value == EMPTY:
                        return Value(text, str(value.length or 0))
            raise

    async def _evaluate(self, frame: Frame, text: str) -> Value:
        tree = rust_syntax.tree(text) if self.client.crate else None
        asked = text if self.client.crate else without_headers(text)
        described = await self._ask("evaluate", frame, text=asked, tree=tree)
        is_plain = described.pop("is_plain", False) and asked == text
        value = _value(described | {"name": text})
        is_plain = is_plain and bool(_SHOWN_ALIKE.fullmatch(f"{value.type} {value.value}"))
        known = self.client.left_alone
        if text in known or len(known) < _MAX_REMEMBERED:
            known[text] = is_plain and known.get(text, True)
        return value

    def explain(self, error: str, expression: str) -> str:
        """Without the overloads that were tried, and the default arguments of templates."""
        said = super().explain(error, expression)
        if not expression:
            return said
        lines = [plain_type(line) for line in said.splitlines() if not _REMARK.search(line)]
        said = "\n".join(dict.fromkeys(lines))
        said = said if len(said) <= _ERROR_CHARS else f"{said[:_ERROR_CHARS]}..."
        missing = _NO_METHOD.search(said)
        if missing and re.search(rf"\b{missing[1]}\s*\(", expression):
            said += (
                f"\nCannot tell whether {missing[1]} exists: the debugger sees only some methods."
            )
        return said

    def tidy(self, raw: Json) -> Json | None:
        text = re.sub(r'^0x[0-9a-f]+ (?=")', "", raw.get("value") or "")
        raw = raw | {"value": text}
        if text == "<optimized out>" or text.startswith("<error"):
            raw |= {"absent": True, "variablesReference": 0}
        elif re.fullmatch("0x0+", text):
            raw |= {"value": "NULL", "variablesReference": 0}
        elif text.startswith('"'):
            raw |= {"variablesReference": 0, "indexedVariables": 0}
        return raw | {"type": plain_type(raw.get("type") or "")}

    async def named(self, parent: Json) -> list[Json]:
        return []

    def preview(self, opened: Value, width: int) -> str:
        match opened.children:
            case [only] if only.name in ("[contained value]", "get()"):
                return only.value
            case [only] if only.name[:1].isupper() and re.match(r"\(|\{\}", only.value):
                return only.name + only.value.removeprefix("{}")  # a variant of a Rust enum
        return super().preview(opened, width)

    async def _ask(self, operation: str, frame: Frame, **arguments: Any) -> Any:
        try:
            return await self.client.ask(operation, frame, **arguments)
        except Refused as error:
            raise Refused(self.explain(str(error), arguments.get("text", ""))) from None

    async def _knows(self, frame: Frame, name: str) -> bool:
        if not self.client.probed:
            return await super()._knows(frame, name)
        try:
            await self._ask("evaluate", frame, text=name, tree=None)
        except Refused:
            return False
        return True


def _value(described: Json) -> Value:
    children = described.pop("children", None)
    described["type"] = plain_type(described.get("type") or "") or None
    return Value(**described, children=children and [*map(_value, children)])
