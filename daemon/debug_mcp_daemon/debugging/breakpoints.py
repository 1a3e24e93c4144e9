"""What a breakpoint asks for, whichever session it ends up in."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from debug_mcp_daemon.debugging.source import lines_or_none, squeeze
from debug_mcp_registry.errors import UserError

# A debugger's output carries these marks, so that the host can count and explain its hits.
LOG_MARK = re.compile(r"<<(hit|reached|error) (\d+)>>")
WATCH_SEPARATOR = "\x1f"

_HIT_CONDITION = re.compile(r"\s*(==|=|>=|>|<=|<|%)?\s*(\d{1,15})\s*")
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "%": lambda hit, every: hit % every == 0,
}


def log_mark(breakpoint_id: int) -> str:
    return f"<<hit {breakpoint_id}>>"


@dataclass(eq=False)
class Breakpoint:
    id: int = 0
    # One place: a line of a file, a function, or a variable.
    path: Path | None = None
    line: int = 0
    function: str | None = None
    variable: str | None = None
    condition: str | None = None
    hit_condition: str | None = None
    log_message: str | None = None
    enabled: bool = True
    # The text of the line before, the line, and the line after, to find it again after an edit.
    anchor: list[str] = field(default_factory=list)
    # Only somewhere to run to: it is removed at the next stop.
    once: bool = False
    # A trace's: expressions whose values go to `record` at each hit, instead of a stop.
    watch: tuple[str, ...] = ()
    record: Callable[[list[str]], None] | None = None

    def __post_init__(self) -> None:
        if self.path and not self.anchor:
            self.anchor = _around(lines_or_none(self.path), self.line)

    @property
    def has_options(self) -> bool:
        return bool(self.condition or self.hit_condition or self.log_message or self.watch)

    def follow_text(self) -> bool:
        """Move to where the line's text now stands. False if the text is gone from the file."""
        lines = lines_or_none(self.path)
        if not (self.path and self.anchor) or _around(lines, self.line) == self.anchor:
            return True
        before, text, after = self.anchor

        def likeness(number: int) -> tuple[int, int]:
            here = _around(lines, number)
            return (here[0] == before) + (here[2] == after), -abs(number - self.line)

        numbers = range(1, len(lines) + 1)
        same = [number for number in numbers if squeeze(lines[number - 1]) == text]
        # A line that was itself edited is still known by both of its neighbours.
        between = [n for n in numbers if (before or after) and likeness(n)[0] == 2]
        if not (same or between):
            return False
        self.line = max(
            [*same, *between], key=lambda n: (likeness(n)[0] + (n in same), likeness(n))
        )
        self.anchor = _around(lines, self.line)
        return True


def _around(lines: tuple[str, ...], number: int) -> list[str]:
    if not 1 <= number <= len(lines):
        return []
    return [squeeze(lines[i]) if 0 <= i < len(lines) else "" for i in range(number - 2, number + 1)]


def parse_hit_condition(text: str) -> tuple[str, int]:
    parsed = _HIT_CONDITION.fullmatch(text)
    if not parsed or (parsed[1] == "%" and int(parsed[2]) == 0):
        raise UserError(
            f"hit_condition {text!r} is not one of 5 (the fifth hit), >5, >=5, <5, <=5, "
            "or %5 (every fifth)."
        )
    return parsed[1] if parsed[1] in _COMPARISONS else "==", int(parsed[2])


def hit_passes(hit_condition: str, hit: int) -> bool:
    comparison, number = parse_hit_condition(hit_condition)
    return _COMPARISONS[comparison](hit, number)


def split_message(message: str) -> list[str]:
    """A log message as text, expression, text, ...: `a {b} c` gives `a `, `b`, ` c`."""
    parts, depth = [""], 0
    for character in message:
        opens, closes = character == "{", character == "}" and depth > 0
        depth += opens - closes
        if (opens and depth == 1) or (closes and depth == 0):
            parts.append("")
        else:
            parts[-1] += character
    if depth:
        raise UserError(f"log_message {message!r} has a {{ without its }}.")
    return parts
