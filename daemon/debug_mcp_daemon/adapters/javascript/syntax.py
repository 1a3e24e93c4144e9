"""What js-debug cannot tell us, read from the source's text and indentation."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from debug_mcp_daemon.debugging.source import lines_or_none

_MODIFIERS = r"(?:(?:export|default|async|static|get|set|public|private|protected|override)\s+)*"
_RUNS_NOTHING = re.compile(
    rf"[^\w$(\[]|$|{_MODIFIERS}(function|class|abstract|interface|type|declare|import)\b"
    r"|export\s*[{*]|(let|var) [^=]*$"
)


def original(script: Path | None) -> Path | None:
    """The file that a script was compiled from, or itself. None if there is no telling."""
    mapped = re.match(r"//# sourceMappingURL=(\S+)", "".join(lines_or_none(script)[-1:]))
    if not (script and mapped):
        return script
    with suppress(OSError, ValueError, KeyError, TypeError):
        source_map = script.parent / mapped[1]
        [source] = json.loads("".join(lines_or_none(source_map)))["sources"]
        return Path(source_map.parent, source).resolve()
    return None


def first_statement(lines: Sequence[str]) -> int | None:
    return next((n for n, line in enumerate(lines, 1) if not _RUNS_NOTHING.match(line)), None)


def is_in_try(lines: Sequence[str], line: int) -> bool:
    depth = None
    for text in reversed(lines[:line]):
        indent = len(text) - len(text.lstrip())
        if text.strip() and (depth is None or indent < depth):
            if re.search(r"\btry\s*\{", text):
                return True
            depth = indent
    return False


def lines_from_top_level_await(lines: Sequence[str]) -> Iterator[int]:
    """The lines outside any function, from the first of them that awaits."""
    function_indent, has_awaited = None, False
    for number, text in enumerate(lines, 1):
        indent = len(text) - len(text.lstrip())
        if not text.strip() or (function_indent is not None and indent > function_indent):
            continue
        function_indent = indent if re.search(r"=>|\b(function|class)\b", text) else None
        has_awaited = has_awaited or bool(re.search(r"\bawait\b", text))
        if has_awaited and function_indent is None:
            yield number


def definitions(lines: Sequence[str], name: str) -> Iterator[tuple[int, int]]:
    name = re.escape(name)
    start = re.compile(
        rf"\s*{_MODIFIERS}(?:function\b[\s*]*{name}\s*[(<]"
        rf"|(?:(?:const|let|var)\s+|[\w$.]+\.)?{name}\s*(?::[^=]+)?[=:]\s*(?:async\s*)?"
        rf"(?:function\b|(?:<.*>)?\((?:[^()]*\)[^()]*=>|$)|[\w$]+\s*=>)"
        rf"|\*?{name}\s*(?:<.*>)?\([^()'\"`]*\)\s*(?::[^=;]+)?\{{)"
    )
    for index, line in enumerate(lines):
        if len(line) > 500 or not start.match(line):
            continue
        # The body starts after the parameters, which may take several lines.
        for last in range(index, min(index + 20, len(lines))):
            code = re.sub(r"\s*//.*", "", lines[last]).rstrip()
            head = "".join(lines[index:last]) + code
            if head.count("(") > head.count(")"):
                continue
            if code.endswith(("{", "=>")):
                yield index, last + 2
            elif (
                "function" in head.partition("(")[0].split()[:3]
                and code.endswith("}")
                and "=" not in head.partition("(")[0]
            ):
                yield index, last + 1
            break
