"""What a C++ container's methods would give, from its layout. They are often not in the binary."""

from __future__ import annotations

import ast
import contextlib
import re
from typing import Callable, Match

from .describing import Describer
from .shapes import MAX_TEXT_BYTES, Group, Raw, Shape, Text

_STRING = r'"(?:[^"\\]|\\.)*"'
_PATH = r"[^\W\d]\w*(?:(?:\.|->)\w+\b(?!\()|\[\d+\])*"
# Literals are matched only to be passed over.
_TERM = re.compile(
    rf"""{_STRING}|'(?:[^'\\]|\\.)'|(?<![\w.>:$])(?P<path>{_PATH})(?![\w(:])"""
    rf"(?:(?P<arrow>\.|->)(?P<method>\w+)\(\)|\s*(?P<sign>[=!]=)\s*(?P<literal>{_STRING}))"
)
# What may stand beside a comparison without taking a part of it.
_OPENS = re.compile(r"(^|[(,?]|&&|\|\|)\s*$")
_CLOSES = re.compile(r"\s*($|[),?]|&&|\|\|)")
# Not a smart pointer or an optional, whose methods are not those of what it holds.
_CONTAINERS = re.compile(r"std::(__\w+::)?(basic_string\w*|vector|array|deque|list|\w*(map|set))<")


def worked_out(text: str, describer: Describer, variable: Callable[[str], Raw]) -> str:
    """The expression, with each such term replaced by its value."""

    def replace(term: Match[str]) -> str:
        is_whole = _OPENS.search(text, 0, term.start()) and _CLOSES.match(text, term.end())
        if term["method"] or (term["sign"] and is_whole):
            with contextlib.suppress(Exception):  # the debugger may yet manage, or say why not
                name, *steps = re.findall(r"\[\d+\]|\w+", term["path"])
                raw = variable(name)
                for step in steps:
                    raw = describer.child(raw, step, name)
                return _value(term, raw, describer)
        return term[0]

    return _TERM.sub(replace, text)


def _value(term: Match[str], raw: Raw, describer: Describer) -> str:
    if raw.kind == "reference":
        raw = raw.target()
    if raw.kind == "pointer" and term["arrow"] == "->":
        if not raw.number():
            return "(*(volatile int *)0)"  # which fails only if it is reached: `p && p->size()`
        raw = raw.target()
    if term["method"] == "has_value" and raw.type_name.startswith("std::optional<"):
        return _truth(bool(raw.find("_M_engaged").number()))
    if not _CONTAINERS.match(raw.type_name):
        return term[0]
    shape = describer.resolve(raw)[0]
    # Python reads these escapes as C++ does.
    if term["sign"] and isinstance(shape, Text) and not re.search(r"\\[^\\\"'nrt]", term[0]):
        wanted = ast.literal_eval(term["literal"]).encode(shape.encoding)
        return _truth((shape.read(len(wanted) + 1) == wanted) == (term["sign"] == "=="))
    if term["method"] in ("size", "length"):
        return f"{_length(shape)}UL"
    if term["method"] == "empty":
        return _truth(_length(shape) == 0)
    return term[0]


def _length(shape: Shape) -> int:
    if isinstance(shape, Text) and shape.encoding == "utf-8":
        return len(shape.read(MAX_TEXT_BYTES))
    if isinstance(shape, Group) and shape.style in ("list", "map") and shape.length is not None:
        return shape.length
    raise LookupError


def _truth(holds: bool) -> str:
    return "true" if holds else "false"
