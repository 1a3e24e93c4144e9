"""JSON with comments and trailing commas, as editors and agent clients keep their settings.

`read` gives a file's value. `parse` also gives the place of each value in the text, so that an
edit can leave every other byte alone.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from debug_mcp_common import textfiles
from debug_mcp_common.errors import BadInput

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 100

_TRIVIA = re.compile(r"(?:[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\\r\n]+|\\.)*+"')
_LITERAL = re.compile(r"(?:true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)\b")
_WORD = re.compile(r"\w{1,20}|.", re.DOTALL)
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODER = json.JSONDecoder(strict=False)  # editors let a tab stand in a string


@dataclass(frozen=True, slots=True)
class Node:
    """A value that stands at `text[start:end]`. Only an object has members."""

    value: object
    start: int
    end: int
    members: tuple["Member", ...] = ()


@dataclass(frozen=True, slots=True)
class Member:
    """A key that begins at `start`, its value, and where the comma after it is, if it has one."""

    key: str
    start: int
    node: Node
    comma: int | None


def read(path: Path) -> object:
    """The file's value, or None if it holds only space and comments. A repeated key's last wins."""
    content = textfiles.read_bytes(path, MAX_BYTES)
    if content is None:
        raise BadInput(f"{path} does not exist.")
    text, _ = textfiles.decode(content, path)
    root = parse(text, str(path))
    return root.value if root else None


def parse(text: str, name: str) -> Node | None:
    """The root of `text`, or None if there is none. Errors begin with `name:line:column`."""
    return _Parser(text, name).document()


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self.at = 0

    def document(self) -> Node | None:
        root = self.value(depth=0) if self.peek() else None
        if self.peek():
            self.expected("the end of the file")
        return root

    def value(self, depth: int) -> Node:
        first = self.peek()
        if first in ("{", "[") and depth == MAX_DEPTH:
            self.fail(f"nested more than {MAX_DEPTH} levels deep")
        if first == "{":
            return self.mapping(depth + 1)
        if first == "[":
            return self.array(depth + 1)
        return self.string() if first == '"' else self.literal()

    def mapping(self, depth: int) -> Node:
        start = self.step()
        members = []
        while self.peek() != "}":
            if self.peek() != '"':
                self.expected("a key in double quotes or '}'")
            key = self.string()
            if self.peek() != ":":
                self.expected("':'")
            self.step()
            node = self.value(depth)
            members.append(Member(str(key.value), key.start, node, self.separator("}")))
        self.step()
        return Node({m.key: m.node.value for m in members}, start, self.at, tuple(members))

    def array(self, depth: int) -> Node:
        start = self.step()
        items = []
        while self.peek() != "]":
            items.append(self.value(depth).value)
            self.separator("]")
        self.step()
        return Node(items, start, self.at)

    def separator(self, closer: str) -> int | None:
        following = self.peek()
        if following not in (",", closer):
            self.expected(f"',' or '{closer}'")
        return self.step() if following == "," else None

    def string(self) -> Node:
        match = _STRING.match(self.text, self.at)
        if not match:
            self.fail("this string has no closing quote on its line")
        if _UNDECODED.search(match[0]):
            self.fail("this string is not UTF-8; save the file as UTF-8")
        try:
            return self.scalar(match)
        except json.JSONDecodeError as error:
            self.at += error.pos
            self.fail("invalid escape; write a backslash as \\\\")

    def literal(self) -> Node:
        match = _LITERAL.match(self.text, self.at)
        if not match:
            self.expected("a value")
        try:
            return self.scalar(match)
        except ValueError:
            self.fail("this number has too many digits")

    def scalar(self, match: re.Match[str]) -> Node:
        node = Node(_DECODER.raw_decode(match[0])[0], *match.span())
        self.at = node.end
        return node

    def peek(self) -> str:
        """Skip space and comments, and give the next character, or "" at the end."""
        if trivia := _TRIVIA.match(self.text, self.at):
            self.at = trivia.end()
        return self.text[self.at : self.at + 1]

    def step(self) -> int:
        self.at += 1
        return self.at - 1

    def expected(self, wanted: str) -> NoReturn:
        if self.text.startswith("/*", self.at):
            self.fail("this comment has no closing */")
        word = _WORD.match(self.text, self.at)
        self.fail(f"expected {wanted}, found {repr(word[0]) if word else 'the end of the file'}")

    def fail(self, problem: str) -> NoReturn:
        lines = re.split(r"\r\n?|\n", self.text[: self.at])
        raise BadInput(f"{self.name}:{len(lines)}:{len(lines[-1]) + 1}: {problem}.")
