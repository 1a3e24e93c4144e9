"""Source files as tree-sitter's trees. Its grammars are compiled into their wheels."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from debug_mcp_daemon.source import line_at, lines_or_none

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

# By suffix: the grammar's package, and its function. TSX's takes in JavaScript and JSX as well.
_GRAMMARS = {
    **dict.fromkeys((".ts", ".mts", ".cts"), ("typescript", "language_typescript")),
    **dict.fromkeys((".rb", ".rake", ".ru", ".erb", ".gemspec"), ("ruby", "language")),
    ".go": ("go", "language"),
    ".rs": ("rust", "language"),
}
_RUBY_FILES = ("Rakefile", "Gemfile", "Guardfile")
_FUNCTIONS = (
    *("function_declaration", "function_expression", "arrow_function", "method_definition"),
    *("generator_function", "generator_function_declaration"),
    *("method_declaration", "func_literal", "function_item", "closure_expression"),
    *("method", "singleton_method"),
)
_BODIES = (
    *("block", "statement_list", "body_statement", "block_body"),
    *("do", "then", "ensure", "begin"),
)
_DECLARATIONS = (
    *("function_declaration", "type_alias_declaration", "interface_declaration"),
    *("_item", "comment"),
)
_JAVASCRIPT = ("typescript", "language_tsx")
_MARKUP = (".vue", ".svelte", ".html")
_SCRIPT = re.compile(
    r"""<!--.*?(?:-->|\Z)|<script(?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?>(.*?)(?:</script|\Z)""",
    re.DOTALL | re.IGNORECASE,
)


def root(path: Path | None) -> Node:
    """Of an empty tree, for a file that cannot be read."""
    lines = lines_or_none(path)
    return _parse(_grammar(path), _scripts(lines) if path and path.suffix in _MARKUP else lines)


def parse(suffix: str, source: str) -> Node:
    return _parse(_GRAMMARS[suffix], (source,))


def matches(path: Path | None, query: str) -> Iterator[dict[str, Node]]:
    """Each match of a tree-sitter query, as its captures. None in a file of another language."""
    from tree_sitter import QueryCursor

    compiled = _query(_grammar(path), query)
    for _, captures in QueryCursor(compiled).matches(root(path)) if compiled else ():
        yield {name: nodes[0] for name, nodes in captures.items()}


def text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def holds(node: Node, number: int) -> bool:
    return line(node) <= number <= node.end_point[0] + 1


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def is_function(node: Node) -> bool:
    return node.type in _FUNCTIONS


def function_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in _FUNCTIONS), None)


def node_at(path: Path | None, number: int) -> Node | None:
    """The smallest that holds the start of this line's code."""
    text = "".join(lines_or_none(path)[number - 1 : number])
    point = (max(number - 1, 0), len(text) - len(text.lstrip()))
    return root(path).descendant_for_point_range(point, point)


def function_at(path: Path | None, number: int) -> Node | None:
    """The innermost function that holds the start of this line's code."""
    node = node_at(path, number)
    return node and function_around(node)


def is_past_its_function(path: Path, number: int, later: int) -> bool:
    """Whether the function that holds a line ends before a later one. Not for its closing line."""
    function = function_at(path, number)
    if function is None:
        return False
    last = function.end_point[0] + 1
    return last < later and (number < last or line(function) == last)


def function_named(path: Path | None, number: int, name: str) -> Node | None:
    """The one that a call has just entered: it begins on this line, or else holds it."""
    inner = function_at(path, number)
    row = max(number - 1, 0)
    waiting = list((inner or root(path)).named_children)
    while waiting:
        node = waiting.pop()
        if node.start_point[0] <= row <= node.end_point[0]:
            is_new = node.type in _FUNCTIONS and node.start_point[0] == row
            names = (each.child_by_field_name("name") for each in (node, node.parent) if each)
            if is_new and name in map(text, names):
                return node
            waiting += node.named_children
    return inner


def first_statement(body: Node) -> Node:
    """The body itself if it is empty, or is an expression."""
    statements = body.named_children if body.type.endswith(_BODIES) else []
    first = next((each for each in statements if not each.type.endswith("comment")), body)
    return first_statement(first) if first.type == "statement_list" else first


def first_to_run(body: Node) -> Node:
    """Past any declarations: a breakpoint on an inner function would stop inside that."""
    node = first_statement(body)
    while node != body and node.type.endswith(_DECLARATIONS) and node.next_named_sibling:
        node = node.next_named_sibling
    return node


@lru_cache(maxsize=16)
def _scripts(lines: tuple[str, ...]) -> tuple[str, ...]:
    """What is in its `<script>` elements, each where it stands, and blanks for the rest."""
    markup, code, end = "\n".join(lines), [], 0
    for found in _SCRIPT.finditer(markup):
        if found[1]:
            code += [re.sub(".", " ", markup[end : found.start(1)]), found[1]]
            end = found.end(1)
    return tuple("".join(code).split("\n"))


def _grammar(path: Path | None) -> tuple[str, str]:
    if path and not path.suffix:
        first = line_at(path, 1)
        if path.name in _RUBY_FILES or (first.startswith("#!") and "ruby" in first):
            return _GRAMMARS[".rb"]
    return _GRAMMARS.get(path.suffix if path else "", _JAVASCRIPT)


@cache
def _language(grammar: tuple[str, str]) -> Language:
    from tree_sitter import Language

    return Language(getattr(importlib.import_module(f"tree_sitter_{grammar[0]}"), grammar[1])())


@cache
def _query(grammar: tuple[str, str], source: str) -> Query | None:
    from tree_sitter import Query, QueryError

    try:
        return Query(_language(grammar), source)
    except QueryError:  # it names nodes that this language lacks
        return None


@lru_cache(maxsize=16)
def _parse(grammar: tuple[str, str], lines: tuple[str, ...]) -> Node:
    from tree_sitter import Parser

    return Parser(_language(grammar)).parse("\n".join(lines).encode(errors="replace")).root_node
