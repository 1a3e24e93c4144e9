"""A frame's variables, and which of them hold nothing yet."""

from __future__ import annotations

import linecache
import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from .shapes import Raw

COMPILERS_OWN = re.compile(r"<|__(for_\w+|(range|begin|end)\d*|(PRETTY_)?FUNCTION__|func__)$")
_NOT_CODE = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_HEADER = re.compile(r"\b(for|if|while|switch|catch)\b")
_GOES_BACK = re.compile(r"\b(for|while|do)\b|^\s*\w+\s*:(?!:)", re.MULTILINE)


class Variable(NamedTuple):
    name: str
    raw: Raw
    # argument, local or static.
    role: str
    # Of its declaration. 0 if that is not known, or is in another file.
    line: int


class Frame(ABC):
    is_rust: bool
    path: str
    line: int
    # Whether the debugger corrected the last expression, as it would not correct a condition.
    has_mended = False

    @abstractmethod
    def variables(self) -> list[Variable]:
        """Those of its blocks, from the outermost in."""

    @abstractmethod
    def globals(self) -> list[Variable]: ...

    @abstractmethod
    def evaluate(self, text: str) -> Raw | None:
        """None for a statement. Raises `Refusal` with the debugger's words."""

    @abstractmethod
    def returned(self) -> Raw | None:
        """The result of the function that a step has just left."""

    @abstractmethod
    def pc(self) -> int: ...

    @abstractmethod
    def instruction(self, address: int) -> tuple[str, int, int] | None:
        """Its text, its size and its line. None outside this function."""

    @abstractmethod
    def begins_its_line(self) -> bool:
        """Whether it stands at the first instruction that its line has."""


def visible(frame: Frame) -> list[tuple[Variable, bool]]:
    """Each name's innermost variable, and whether it is yet to be initialized."""
    variables = frame.variables()
    found: dict[str, tuple[Variable, bool]] = {}
    for index, variable in enumerate(variables):
        is_last = all(later.line != variable.line for later in variables[index + 1 :])
        is_unset = _is_unset(frame, variable, is_last)
        # Until its declaration, a name still means the outer variable.
        if not (variable.name in found and is_unset and variable.line > frame.line):
            found[variable.name] = variable, is_unset
    return list(found.values())


def _is_unset(frame: Frame, variable: Variable, is_last_of_its_line: bool) -> bool:
    """True only where that is sure. Rust lists a variable only once its `let` has run."""
    if frame.is_rust or variable.role != "local" or not (variable.line and frame.line):
        return False
    if variable.line > frame.line:
        return not re.search(r"^\s*\w+\s*:(?!:)", _code(frame, frame.line - 1, frame.line))
    if variable.line == frame.line and frame.begins_its_line():
        return True
    code, name = _code(frame, variable.line, frame.line), re.escape(variable.name)
    declared = re.search(rf"\b{name}\b", code)
    if not declared or _HEADER.search(code, 0, declared.start()):
        return False
    rest = code[declared.end() :]
    if re.match(r"\s*(\[[^\]]*\]\s*)*[;,]", rest):
        # It has no initializer, and nothing has named it since.
        if frame.begins_its_line():
            rest = rest[: rest.rfind("\n") + 1] + "do" * bool(_GOES_BACK.search(rest))
        is_c = frame.path.endswith(".c")
        may_construct = not is_c and variable.raw.kind in ("struct", "array")
        return not (may_construct or _GOES_BACK.search(rest) or re.search(rf"\b{name}\b", rest))
    # The program is still inside its initializer.
    return is_last_of_its_line and ";" not in rest.rstrip().rstrip(";")


def _code(frame: Frame, first: int, last: int) -> str:
    linecache.checkcache(frame.path)
    try:
        text = "".join(linecache.getlines(frame.path)[max(0, first - 1) : last])
    except (SyntaxError, ValueError):  # it is not UTF-8
        return ""
    return _NOT_CODE.sub(" ", text).rstrip()
