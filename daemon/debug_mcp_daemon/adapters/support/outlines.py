"""What a trace must know of a function's text. Which of its lines run is the debugger's to say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from debug_mcp_daemon.adapters.support import syntax
from debug_mcp_daemon.model import Frame, Outline, short_name
from debug_mcp_daemon.source import line_at, lines_or_none

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CLOSURES = 20
_CLOSURES = ("arrow_function", "function_expression", "function_declaration", "func_literal")
_RUBY_BLOCKS = ("do_block", "block", "for")
_LOOPS = re.compile(r"(for|for_in|while|do|labeled)_statement|(for|while|until)(_modifier)?|begin")
_SWITCHES = re.compile(r"(\w+_switch|select)_statement")
_RUST_LOOPS = ("for_expression", "while_expression", "loop_expression")
_RUST_BRANCHES = ("if_expression", "match_expression", "match_arm")
_STATEMENT = re.compile(r"\W*(if|for|while|switch|do|try|match|loop|return|let)\b")


def parsed(frame: Frame) -> Outline | None:
    """For Go, JavaScript and Ruby."""
    function = syntax.function_named(frame.path, frame.line, short_name(frame.function))
    if function is None:
        return None
    first, last = syntax.line(function), function.end_point[0] + 1
    body = _first_line(function)
    is_ruby = function.type.endswith("method")
    is_go = bool(frame.path and frame.path.suffix == ".go")
    inner = list(_descendants(function))
    closures = [it for it in inner if it.type in (_RUBY_BLOCKS if is_ruby else _CLOSURES)]
    loops = closures + [it for it in inner if _LOOPS.fullmatch(it.type)]
    handlers = [it for it in inner if it.type in ("rescue", "ensure")]
    entries = [n for it in closures + handlers if (n := _first_line(it)) > syntax.line(it)]
    name = syntax.text(function.child_by_field_name("name"))
    words = [syntax.text(it) for it in inner if it.type == "identifier"]
    if is_ruby and body > first and words.count(name) > 1:
        entries.insert(0, body)  # it calls itself
    named = (function.child_by_field_name(it) for it in ("receiver", "parameters", "parameter"))
    returns = (it for it in inner if it.type == "return_statement" and _begins_its_line(frame, it))
    results = [it for it in inner if it.type == "return_statement"]
    if (whole := function.child_by_field_name("body")) and function.type == "arrow_function":
        results += [whole] * (whole.type != "statement_block")
    return Outline(
        lines=range(first, last + 1),
        header=range(first, body),
        parameters=re.findall(r"[\w$]+", " ".join(map(syntax.text, named))),
        exits={last, *map(syntax.line, returns)} if is_go else (),
        closures=entries[:MAX_CLOSURES],
        nests_closures=True,
        closure_parameters=[(_lines(it), _parameters(it)) for it in closures],
        silent_tests=[test for it in reversed(inner) if (test := _silent_test(it))],
        switches=[_lines(it) for it in inner if is_go and _SWITCHES.fullmatch(it.type)],
        return_tails={line for it in results for line in _lines(it)[1:]},
        shows_results=not is_go,
        loses_steps=any(it.type == "finally_clause" for it in inner),
        cleanups=[_lines(it) for it in inner if it.type in ("finally_clause", "ensure")],
        loops=[*map(_lines, loops)],
    )


def braced(frame: Frame) -> Outline:
    """For C, C++, Rust and daslang, whose first stop may be at the function's own `{`."""
    text = line_at(frame.path, frame.line).partition("//")[0].strip()
    name = re.escape(short_name(frame.function))
    names_it = re.search(rf"\b{name}\s*[(<]|^[^(]*\)", text) and not _STATEMENT.match(text)
    is_header = bool(names_it and text.endswith("{"))
    header = range(frame.line, frame.line + is_header)
    return Outline(range(0), header, switches=_rust_branches(frame))


def _parameters(closure: Node) -> list[str]:
    listed = closure.child_by_field_name("parameters")
    inner = _descendants(listed) if listed else ()
    return [syntax.text(it) for it in inner if it.type == "identifier"]


def _rust_branches(frame: Frame) -> list[range]:
    is_rust = frame.path and frame.path.suffix == ".rs"
    function = is_rust and syntax.function_named(frame.path, frame.line, short_name(frame.function))
    inner = list(_descendants(function)) if function else []
    loops = {syntax.line(it) for it in inner if it.type in _RUST_LOOPS}
    return [
        _lines(it) for it in inner if it.type in _RUST_BRANCHES and syntax.line(it) not in loops
    ]


def _silent_test(node: Node) -> tuple[int, range] | None:
    """Of a Ruby loop: its test's line, and its body's."""
    body, last = node.child_by_field_name("body"), node.end_point[0] + 1
    if node.type in ("while", "until") and _first_line(node) > syntax.line(node):
        return syntax.line(node), range(_first_line(node), last)
    if node.type in ("while_modifier", "until_modifier") and body and body.type == "begin":
        return last, range(_first_line(node), last)
    return None


def _lines(node: Node) -> range:
    return range(syntax.line(node), node.end_point[0] + 2)


def _first_line(function: Node) -> int:
    body = function.child_by_field_name("body")
    if function.type == "ensure":
        return syntax.line(syntax.first_statement(function))
    return syntax.line(syntax.first_statement(body) if body else function)


def _begins_its_line(frame: Frame, node: Node) -> bool:
    return lines_or_none(frame.path)[node.start_point[0]].lstrip().startswith("return")


def _descendants(node: Node) -> Iterator[Node]:
    waiting = node.named_children[::-1]
    while waiting:
        yield (each := waiting.pop())
        waiting += each.named_children[::-1]
