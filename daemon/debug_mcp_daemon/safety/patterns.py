"""Searching with a caller's regular expression, in bounded time and memory."""

import math
import re
import time

from debug_mcp_common.errors import BadInput, TimedOut

GREP_SECONDS = 2.0
MAX_PATTERN_CHARS = 10_000
MAX_EXPANDED = 200_000
_REPEAT = re.compile(r"(\)?)(?:\{(\d+)(,?)|\+)")
_RECURSION = re.compile(r"(?<!\\)(?:\\\\)*\(\?(?:[R&]|P[>&]|[+-]?\d)")


def grep(pattern: str, lines: list[tuple[int, str]]) -> dict[int, int]:
    """By each matching line's number, where in it the match begins."""
    # Not `re`, which cannot be stopped: one bad pattern would hang the host for every client.
    import regex

    if _is_too_large(pattern):
        raise BadInput("grep is too long, recursive, or repeats too much. Use a simpler pattern.")
    deadline = time.monotonic() + GREP_SECONDS
    try:
        search = regex.compile(pattern, cache_pattern=False).search
    except Exception as error:  # its parser raises several kinds
        raise BadInput(f"grep is not a regular expression: {error}.") from None
    try:
        return {
            number: found.start()
            for number, text in lines
            if (found := search(text, timeout=_left(deadline), concurrent=True))
        }
    except TimeoutError:
        raise TimedOut(f"grep took over {GREP_SECONDS:g} s. Use a simpler pattern.") from None
    except MemoryError:
        raise BadInput("grep needs too much memory. Use a simpler pattern.") from None


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _is_too_large(pattern: str) -> bool:
    """Compiling writes out each repeat, and cannot be stopped. This takes all groups as nested."""
    # In a verbose pattern, spaces and comments may stand anywhere.
    if len(pattern) > MAX_PATTERN_CHARS or ("#" in pattern and "\n" in pattern):
        return True
    squeezed = "".join(pattern.split())
    groups: list[int] = []
    singles: list[int] = []
    for after_group, least, is_open in _REPEAT.findall(squeezed):
        digits = least.lstrip("0")[:12]
        copies = max(1, int(digits or 0) + bool(is_open)) if least else 2
        (groups if after_group else singles).append(copies)
    size = (len(squeezed) + sum(singles)) * math.prod(groups)
    return size > MAX_EXPANDED or bool(_RECURSION.search(squeezed))
