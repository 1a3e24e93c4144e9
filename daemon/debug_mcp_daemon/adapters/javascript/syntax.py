"""What js-debug cannot tell us, read from the source's text and indentation."""

import re
from collections.abc import Iterator, Sequence

_MODIFIERS = r"(?:(?:export|default|async|static|get|set|public|private|protected|override)\s+)*"
_RUNS_NOTHING = re.compile(
    rf"[^\w$(\[]|$|{_MODIFIERS}(function|class|abstract|interface|type|declare|import)\b"
    r"|export\s*[{*]|(let|var) [^=]*$"
)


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
