"""Lines of source."""

from collections.abc import Iterable
from dataclasses import dataclass

MAX_LINE_CHARS = 200


@dataclass
class SourceLine:
    line: int
    text: str
    current: bool | None = None


def excerpt(
    lines: tuple[str, ...], numbers: Iterable[int], context: int, mark: bool = True
) -> list[SourceLine]:
    """These lines, marked, with the lines around them."""
    marked = {number for number in numbers if 1 <= number <= len(lines)}
    shown = {near for line in marked for near in range(line - context, line + context + 1)}
    return [
        SourceLine(number, shorten(lines[number - 1].rstrip()), (mark and number in marked) or None)
        for number in sorted(shown)
        if 1 <= number <= len(lines)
    ]


def shorten(text: str, width: int = MAX_LINE_CHARS) -> str:
    return text if len(text) <= width else f"{text[:width]}... (+{len(text) - width} characters)"


def source_text(lines: list[SourceLine]) -> list[str]:
    width = len(str(lines[-1].line)) if lines else 0
    return [
        f"{'>' if line.current else ' '} {line.line:>{width}} | {line.text}".rstrip()
        for line in lines
    ]
