"""Whether a function is on its last line, as its machine code has it."""

from __future__ import annotations

import linecache
import re

from .frames import Frame

_MOST_INSTRUCTIONS = 200
# x86's and ARM's.
_RETURN = re.compile(r"(repz? |bnd )?ret")
_CALL = re.compile(r"call|blr?\b")
_JUMP = re.compile(r"(notrack |bnd )?(jmp|br?\s)")
_BRANCH = re.compile(r"j|b\.|[ct]bn?z")
_TARGET = re.compile(r"[\s,](0x[0-9a-f]+)\s*(<.*|;.*|//.*)?$")
_NO_CODE = re.compile(r"[\s};]*(//.*)?\s*")


def is_on_its_last_line(frame: Frame) -> bool:
    """True only if every way on from here returns before it reaches another line with code."""
    waiting, seen, returns = [frame.pc()], set(), False
    while waiting:
        address = waiting.pop()
        if address in seen:
            continue
        seen.add(address)
        if len(seen) > _MOST_INSTRUCTIONS:
            return False
        if not (found := frame.instruction(address)):
            continue  # past the end, after a call that never returns
        text, size, line = found
        if line not in (0, frame.line) and not _has_no_code(frame, line):
            return False
        if _RETURN.match(text):
            returns = True
            continue
        if not _CALL.match(text) and (_JUMP.match(text) or _BRANCH.match(text)):
            if not (target := _TARGET.search(text)):
                return False
            waiting.append(int(target[1], 16))
        if not _JUMP.match(text):
            waiting.append(address + size)
    return returns


def jump_target(instruction: str) -> int | None:
    is_a_jump = _JUMP.match(instruction) or _BRANCH.match(instruction)
    target = _TARGET.search(instruction) if is_a_jump else None
    return int(target[1], 16) if target else None


def _has_no_code(frame: Frame, line: int) -> bool:
    text = linecache.getline(frame.path, line)
    return bool(text and _NO_CODE.fullmatch(text))
