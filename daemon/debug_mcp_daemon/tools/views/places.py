"""From the way a caller names a place in the code to a breakpoint there."""

import re
from pathlib import Path

from debug_mcp_common.errors import (
    BadInput,
    did_you_mean,
)
from debug_mcp_daemon.breakpoints.store import MAX_BREAKPOINTS
from debug_mcp_daemon.model import Breakpoint
from debug_mcp_daemon.source import find_text, read_lines, squeeze
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.views.source import excerpt, source_text

_AT_LINE = re.compile(r"(.+?):(\d{1,9})(?:\s+if\s+(.+))?", re.DOTALL)
_AT_FUNCTION = re.compile(r"((?:[\w$.#<>~*()/-]|::)+)(?:\s+if\s+(.+))?", re.DOTALL)
_MATCHES_LISTED = 15


def parse_breakpoints(call: Call, texts: list[str]) -> list[Breakpoint]:
    if len(texts) > MAX_BREAKPOINTS:
        raise BadInput(f"A session takes at most {MAX_BREAKPOINTS} breakpoints.")
    return [parse_breakpoint(call, text) for text in dict.fromkeys(texts)]


def parse_breakpoint(call: Call, text: str) -> Breakpoint:
    function = _AT_FUNCTION.fullmatch(text.strip())
    if function and not function[1].isdecimal() and not _is_file(call, function[1]):
        return Breakpoint(function=function[1], condition=function[2])
    if at_line := _AT_LINE.fullmatch(text.strip()):
        path = call.file(at_line[1])
        return Breakpoint(path=path, line=check_line(path, int(at_line[2])), condition=at_line[3])
    raise BadInput(
        f"{text[:200]!r} is not a place. Write file:line or a function's name, "
        "and then, if you like, `if CONDITION`."
    )


def _is_file(call: Call, name: str) -> bool:
    return "." in name and len(name) < 255 and (call.caller.directory / name).is_file()


def check_line(path: Path, line: int) -> int:
    count = len(read_lines(path))
    if not 1 <= line <= count:
        raise BadInput(f"{path} has no line {line}: its lines are 1 to {count}.")
    return line


def line_with_text(call: Call, path: Path, text: str, line: int | None = None) -> int:
    """The one line that has this text. `line` chooses among several."""
    lines = call.masked(read_lines(path))
    matches = find_text(lines, text) if text.strip() else []
    if not matches:
        hint = did_you_mean(squeeze(text), (squeeze(other)[:200] for other in lines[:5000]))
        raise BadInput(f"No line of {path} has {text!r}.{hint}")
    if line in matches or (line is None and len(matches) == 1):
        return line or matches[0]
    listed = source_text(excerpt(lines, matches[:_MATCHES_LISTED], 0, mark=False))
    if len(matches) > _MATCHES_LISTED:
        listed.append(f"... {len(matches) - _MATCHES_LISTED} more: find_code")
    problem = f"is not on line {line}" if line else f"is on {len(matches)} lines"
    raise BadInput("\n".join([f"{text!r} {problem} of {path}. Give one as line:", *listed]))
