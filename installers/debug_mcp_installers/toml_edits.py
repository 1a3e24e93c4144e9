"""Changes one key of a TOML text, and leaves all else as it stands.

tomlkit rewrites single statements only. Given the whole file, it would delete a table together
with the comments that follow it, which usually describe the next one.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from debug_mcp_common.errors import BadInput

_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:[^"\\]|\\.)*+"'
    r"|'[^']*'"
    r"|#[^\n]*"
    r"|[\[\]{}=\n]|\Z",
    re.DOTALL,
)


@dataclass(frozen=True)
class _Statement:
    """A table header or an assignment: whole lines, and the full path of what they define."""

    start: int
    end: int
    table: tuple[str, ...]
    path: tuple[str, ...]
    is_header: bool

    def encloses(self, keys: Sequence[str]) -> bool:
        return not self.is_header and self.path == tuple(keys[: len(self.path)])


def load(text: str, name: str) -> object:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise BadInput(f"{name} is nested too deeply.") from None
    except ValueError as error:
        with suppress(TOMLKitError, ValueError, RecursionError):
            return tomlkit.parse(text).unwrap()  # TOML 1.1, which tomllib may not know
        raise BadInput(f"{name}: {error}.") from None


def put(text: str, keys: Sequence[str], value: object) -> str:
    """Replace the value at `keys`, or add it as a new table."""
    for statement in _statements(text):
        if statement.encloses(keys):
            return _rewrite(text, statement, keys, value)
    newline = "\r\n" if "\r\n" in text else "\n"
    for key in reversed(keys):
        value = {key: value}
    assert isinstance(value, dict)
    gap = "" if not text else newline if text.endswith("\n") else newline * 2
    return text + gap + tomlkit.dumps(value).replace("\n", newline)


def delete(text: str, keys: Sequence[str]) -> str:
    for statement in reversed(list(_statements(text))):
        if statement.path[: len(keys)] == tuple(keys):
            head = text[: statement.start]
            if statement.is_header:
                head = re.sub(r"(?<=\n)\r?\n\Z", "", head)
            text = head + text[statement.end :]
        elif statement.encloses(keys):
            text = _rewrite(text, statement, keys, None)
    return text


def _rewrite(text: str, statement: _Statement, keys: Sequence[str], value: object) -> str:
    """Set the key within one assignment, or delete it if `value` is None."""
    document = tomlkit.parse(text[statement.start : statement.end])
    *outer, last = keys[len(statement.table) :]
    table: Any = document
    for key in outer:
        table = table[key]
    if value is None:
        table.pop(last, None)
    else:
        table[last] = value
    return text[: statement.start] + document.as_string() + text[statement.end :]


def _statements(text: str) -> Iterator[_Statement]:
    table: tuple[str, ...] = ()
    start = depth = 0
    equals = None
    for token in _TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif token[0] == "=" and equals is None:
            equals = token.start()
        elif token[0] in ("\n", "") and depth == 0:
            end = token.end()
            if equals is not None:
                path = table + _path_in(text[start:equals] + "= 0")
                yield _Statement(start, end, table, path, is_header=False)
            elif text[start:end].lstrip().startswith("["):
                table = _path_in(text[start:end])
                yield _Statement(start, end, table, table, is_header=True)
            start, equals = end, None


def _path_in(statement: str) -> tuple[str, ...]:
    path = []
    value = load(statement, "")
    while isinstance(value, dict) and value:
        [(key, value)] = value.items()
        path.append(key)
    return tuple(path)
