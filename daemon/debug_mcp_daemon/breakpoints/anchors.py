"""A line breakpoint stays with its line's text when the file is edited."""

from dataclasses import replace
from pathlib import Path

from debug_mcp_daemon.model import Breakpoint
from debug_mcp_daemon.source import lines_or_none, squeeze

# A window's files that have unsaved edits. A breakpoint's line is one of this text.
unsaved: dict[Path | None, tuple[str, ...]] = {}


def anchored(breakpoint: Breakpoint) -> Breakpoint:
    """Have it remember the text of its line, unless it does."""
    if not breakpoint.anchor:
        anchor_in(lines_or_none(breakpoint.path), breakpoint)
    return breakpoint


def anchor_in(lines: tuple[str, ...], breakpoint: Breakpoint) -> None:
    breakpoint.anchor = _around(lines, breakpoint.line)


def text_of(path: Path | None) -> tuple[str, ...]:
    return unsaved[path] if path in unsaved else lines_or_none(path)


def line_in(lines: tuple[str, ...], breakpoint: Breakpoint) -> int:
    """In another version of its file."""
    _follow(lines, copy := replace(breakpoint))
    return copy.line


def follow_text(breakpoint: Breakpoint) -> bool:
    """Move it to where its line's text now stands. False if the text is gone from the file."""
    return _follow(text_of(breakpoint.path), breakpoint)


def _follow(lines: tuple[str, ...], breakpoint: Breakpoint) -> bool:
    if not breakpoint.anchor or _around(lines, breakpoint.line) == breakpoint.anchor:
        return True
    before, text, after = breakpoint.anchor

    def likeness(number: int) -> tuple[int, int, int]:
        here = _around(lines, number)
        kept = [old for old, new in ((before, here[0]), (after, here[2])) if old == new]
        # A blank neighbour says less than one with text.
        return len(kept), sum(map(bool, kept)), -abs(number - breakpoint.line)

    numbers = range(1, len(lines) + 1)
    same = [number for number in numbers if squeeze(lines[number - 1]) == text]
    # A line that was itself edited is still known by both of its neighbours.
    between = [n for n in numbers if (before or after) and likeness(n)[0] == 2]
    if not (same or between):
        return False
    breakpoint.line = max(same + between, key=lambda n: (likeness(n)[0] + (n in same), likeness(n)))
    breakpoint.anchor = _around(lines, breakpoint.line)
    return True


def _around(lines: tuple[str, ...], number: int) -> list[str]:
    if not 1 <= number <= len(lines):
        return []
    return [squeeze(lines[i]) if 0 <= i < len(lines) else "" for i in range(number - 2, number + 1)]
