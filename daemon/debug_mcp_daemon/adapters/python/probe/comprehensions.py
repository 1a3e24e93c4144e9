"""Python reports a comprehension's line again for each item. To its reader, the line runs once."""

from __future__ import annotations

import dis
from functools import lru_cache
from types import CodeType, FrameType
from typing import NamedTuple

_OWN_FRAMES = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_BUILDS = ("BUILD_LIST", "BUILD_SET", "BUILD_MAP")


class Loop(NamedTuple):
    offsets: range
    # It was reached on the way into the loop.
    line: int
    variables: frozenset[str]


def loop_at(frame: FrameType) -> Loop | None:
    """The outermost comprehension that this frame is in the middle of."""
    loops = _loops(frame.f_code, frame.f_code.co_firstlineno)
    return next((loop for loop in loops if frame.f_lasti in loop.offsets), None)


@lru_cache(maxsize=256)
def _loops(code: CodeType, first_line: int) -> list[Loop]:
    if code.co_name in _OWN_FRAMES:
        names = frozenset(code.co_varnames + code.co_cellvars)
        return [Loop(range(-1, len(code.co_code)), first_line, names)]
    # From 3.12 they are inlined: a new container is swapped under the iterator.
    loops = []
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for index, step in enumerate(steps):
        if step.opname == "FOR_ITER":
            before = [each.opname for each in steps[max(0, index - 3) : index]]
            before = [name for name in before if name != "GET_ITER"][-2:]
            if len(before) == 2 and before[0] in _BUILDS and before[1] == "SWAP":
                # A jump may land on the EXTENDED_ARG before it.
                offsets = range(steps[index - 1].offset + 2, step.argval + 2)
                line = step.positions and step.positions.lineno
                loops.append(Loop(offsets, line or 0, _stored(steps, offsets)))
    return loops


def _stored(steps: list[dis.Instruction], offsets: range) -> frozenset[str]:
    stores = [s.argval for s in steps if s.offset in offsets and s.opname.startswith("STORE_")]
    return frozenset(name for each in stores for name in (each if type(each) is tuple else [each]))
