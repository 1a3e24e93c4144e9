"""Which declaration each name stands for at a place in the source. V8 gives only the name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from debug_mcp_daemon.adapters.support import syntax
from debug_mcp_daemon.model import Frame
from debug_mcp_daemon.source import line_at

if TYPE_CHECKING:
    from tree_sitter import Node

_LOOP = re.compile("(for|for_in|while|do)_statement")
_NAMES = ("identifier", "shorthand_property_identifier_pattern")
# Of a pattern that has more in it than what it declares, the part that does.
_DECLARING = ("pattern", "left", "name", "value")


class Binding(NamedTuple):
    # Where in the file it is declared.
    offset: int
    # Of the innermost function.
    is_parameter: bool = False
    # Its declaration has yet to run.
    is_pending: bool = False
    # If so, V8 may still show what it held in the round before.
    is_in_a_loop: bool = False


def at(frame: Frame) -> dict[str, Binding]:
    """Without the names that are hoisted, which hide nothing in their own function."""
    found: dict[str, Binding] = {}
    if not (node := _node_at(frame)):
        return found
    is_own = True
    scopes = [node, *syntax.ancestors(node)]
    # At a function's first character it is being made, and not run.
    scopes = [it for it in scopes if not syntax.is_function(it) or it.start_byte < node.start_byte]
    for depth, scope in enumerate(scopes):
        is_function = syntax.is_function(scope)
        is_in_a_loop = any(_LOOP.fullmatch(it.type) for it in scopes[depth:])
        for pattern, ready in _declared_by(scope):
            is_pending = is_own and node.start_byte < ready
            for name in _names(pattern):
                binding = Binding(name.start_byte, is_own and is_function, is_pending, is_in_a_loop)
                found.setdefault(syntax.text(name), binding)
        if is_function and scope.type != "arrow_function":
            found.setdefault("this", Binding(scope.start_byte))
        is_own = is_own and not is_function
    return found


def _node_at(frame: Frame) -> Node | None:
    text = line_at(frame.path, frame.line)
    before = text.encode("utf-16-le", "replace")[: 2 * max(frame.position - 1, 0)]
    column = len(before.decode("utf-16-le", "replace").encode())
    column = max(column, len(text) - len(text.lstrip()))
    row, root = max(frame.line - 1, 0), syntax.root(frame.path)
    # A function returns just past its last character.
    last = root.descendant_for_point_range((row, max(column - 1, 0)), (row, column))
    for each in (last, *syntax.ancestors(last)) if last else ():
        if syntax.is_function(each) and each.end_point == (row, column):
            return last
    node = root.descendant_for_point_range((row, column), (row, column + 1))
    # Between statements, or past the end of one, it is at the last that has begun.
    while node and (begun := [it for it in node.children if it.start_point <= (row, column)]):
        if syntax.is_function(begun[-1]):
            break
        node = begun[-1]
    return node


def _declared_by(scope: Node) -> Iterator[tuple[Node, int]]:
    """Each pattern, and the offset from which its names have their values."""
    field = scope.child_by_field_name
    if syntax.is_function(scope) or scope.type == "catch_clause":
        if parameters := field("parameters") or field("parameter"):
            yield parameters, 0
    elif scope.type == "for_in_statement":
        left, body = field("left"), field("body")
        if left and body and syntax.text(field("kind")) in ("let", "const"):
            yield left, body.start_byte
    elif scope.type in ("program", "statement_block", "for_statement", "switch_body"):
        statements = scope.named_children
        if scope.type == "switch_body":
            statements = [it for case in statements for it in case.named_children]
        for statement in statements:
            statement = statement.child_by_field_name("declaration") or statement
            for each in statement.named_children if statement.type == "lexical_declaration" else ():
                if name := each.child_by_field_name("name"):
                    yield name, each.end_byte


def _names(pattern: Node) -> Iterator[Node]:
    if pattern.type in _NAMES:
        yield pattern
    declaring = next(filter(None, map(pattern.child_by_field_name, _DECLARING)), None)
    for part in [declaring] if declaring else pattern.named_children:
        yield from _names(part)
