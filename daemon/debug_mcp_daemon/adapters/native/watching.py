"""What a hardware watchpoint does not know: the value at its address, and when that dies."""

import re
from dataclasses import dataclass

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame

# A function that calls no other may keep its variables this far below the stack pointer.
RED_ZONE_BYTES = 128
MAX_OWNERS_SEARCHED = 30


@dataclass
class Watched:
    # An expression that reads it in any frame.
    reader: str
    value: str
    thread: int
    # For a variable on the stack: the functions from its own down to the thread's first.
    owners: list[str]

    @classmethod
    async def of(cls, values: DapValues, variable: str, thread: int, frame: Frame) -> "Watched":
        pointer = await _evaluate(values, f"&({variable})", frame)
        kind, address = pointer.get("type") or "", _number(pointer)
        is_rust = kind.startswith("*")
        reader = f"*({address:#x} as {kind})" if is_rust else f"*({kind}) {address:#x}"
        watched = cls(reader, (await values.evaluate(frame, reader)).value, thread, [])
        frames = await values.client.stack(thread)
        owner = None
        with tolerated():
            for index, each in enumerate(frames[:MAX_OWNERS_SEARCHED]):
                top = _number(await _evaluate(values, "$sp", each))
                if address < top - (RED_ZONE_BYTES if index == 0 else 0):
                    break
                owner = index
            if owner is not None and owner < MAX_OWNERS_SEARCHED - 1:
                watched.owners = [each.function for each in frames[owner:]]
        return watched

    async def is_gone(self, values: DapValues, thread: int) -> bool:
        if not self.owners or thread != self.thread:
            return False
        functions = [frame.function for frame in await values.client.stack(thread)]
        # A stack that ends elsewhere was cut short, or was smashed by the very write.
        is_whole = functions[-1:] == self.owners[-1:] or functions[-1:] == ["_start"]
        return is_whole and self.owners[0] not in functions

    async def change(self, values: DapValues, frame: Frame) -> tuple[str, str]:
        old, self.value = self.value, (await values.evaluate(frame, self.reader)).value
        return old, self.value


async def _evaluate(values: DapValues, expression: str, frame: Frame) -> Json:
    arguments = {"expression": expression, "frameId": frame.id, "context": "watch"}
    return await values.client.request("evaluate", arguments)


def _number(evaluated: Json) -> int:
    if found := re.search(r"0x[0-9a-f]+|^\d+$", evaluated.get("result") or ""):
        return int(found[0], 0)
    raise Refused("it has no address")
