"""The text of a breakpoint's options: hit conditions and log messages."""

import operator
import re
from collections.abc import Callable

from debug_mcp_common.errors import BadInput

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


def parse_hit_condition(text: str) -> tuple[str, int]:
    parsed = _HIT_CONDITION.fullmatch(text)
    if not parsed or (parsed[1] == "%" and int(parsed[2]) == 0):
        raise BadInput(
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
        raise BadInput(f"log_message {message!r} has a {{ without its }}.")
    return parts
