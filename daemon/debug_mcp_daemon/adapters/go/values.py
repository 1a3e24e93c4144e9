"""Go's values, without the types that Delve repeats in them, and a function's results."""

import re
from contextlib import suppress

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.stepping import CarriedValues
from debug_mcp_daemon.debugging.model import RETURNED, Frame, Value
from debug_mcp_registry.errors import UserError

# Go's calling convention on amd64 puts results here, in order.
_RESULT_REGISTERS = ("RAX", "RBX", "RCX", "RDI", "RSI", "R8", "R9", "R10", "R11")
_RESULT = re.compile(r"~r\d+")
_IMPORT_PATH = re.compile(r"(?:[\w.~-]+/)+")
# Strings are matched only to be kept as they are.
_NOISE = re.compile(
    r'(?P<string>"(?:[^"\\]|\\.)*")|\[\][\w.*/\[\]-]+(?: \{\})? len: \d+, cap: \d+, |, (?=\])'
)
_CALL_NEEDED = "without using 'call'"


class GoValues(CarriedValues):
    error_noise = re.compile("^Unable to evaluate expression: ")

    def tidy(self, raw: Json) -> Json | None:
        if _RESULT.fullmatch(raw["name"]):
            return None  # it holds nothing until the function has returned
        kind = _IMPORT_PATH.sub("", raw.get("type") or "")
        text = _NOISE.sub(lambda found: found["string"] or "", raw.get("value") or "")
        if kind in ("*testing.T", "*testing.B"):
            text = "(the test)"
        return raw | {"value": text.removeprefix(f"{kind} "), "type": kind}

    async def children(self, parent: Json, start: int = 0, count: int | None = None) -> list[Json]:
        children = await super().children(parent, start, count)
        # As in Go itself, a field is reached through a pointer or an interface.
        is_wrapper = [child["name"] for child in children] in ([""], ["data"])
        is_struct = (parent.get("value") or "").startswith("{data:")
        if is_wrapper and not is_struct and children[0].get("variablesReference"):
            return await self.children(children[0], start, count)
        return [child | {"name": child["name"] or "*"} for child in children]

    async def evaluate(
        self, frame: Frame | None, expression: str, context: str | None = None
    ) -> Value:
        if assigned := re.fullmatch(r"([\w.*\[\]\"]+)\s*=[^=].*", expression):
            try:
                await super().evaluate(frame, f"call {expression}", context)
            except UserError as error:
                # After a pause that named no goroutine, it assigns and then fails.
                if "Internal Error" not in str(error):
                    raise
            return await super().evaluate(frame, assigned[1], context)
        try:
            return await super().evaluate(frame, expression, context)
        except UserError as error:
            if _CALL_NEEDED not in str(error):
                raise
        return await super().evaluate(frame, f"call {expression}", context)

    async def result_types(self, frame: Frame) -> list[str]:
        """Those of the function's unnamed results."""
        scope = (await self._scopes(frame))[0]
        reference = {"variablesReference": scope["variablesReference"]}
        variables = (await self.dialect.request("variables", reference)).get("variables") or []
        is_optimized = "optimized" in scope["name"]
        return [
            raw["type"] for raw in variables if _RESULT.fullmatch(raw["name"]) and not is_optimized
        ]

    async def read_results(self, frame: Frame, types: list[str]) -> None:
        """Delve does not pass results on, but just after a return they are still in registers."""
        with suppress(UserError, StopIteration):
            registers, shown = list(_RESULT_REGISTERS), []
            for kind in types:
                if len(registers) < 3 or not (text := await self._result(frame, kind, registers)):
                    return
                shown.append(text)
            if shown:
                self.returning = Value(RETURNED, ", ".join(shown))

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
