"""What js-debug cannot tell us, read from the source."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from debug_mcp_daemon.adapters.support import syntax
from debug_mcp_daemon.source import lines_or_none

if TYPE_CHECKING:
    from tree_sitter import Node

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_FUNCTION = "[(arrow_function body: (_) @body) (function_expression body: (_) @body)]"
_DEFINITIONS = f"""
    (function_declaration name: (_) @name body: (_) @body) @declared
    (generator_function_declaration name: (_) @name body: (_) @body) @declared
    (method_definition name: (_) @name body: (_) @body)
    (variable_declarator name: (_) @name value: {_FUNCTION})
    (public_field_definition name: (_) @name value: {_FUNCTION})
    (pair key: (_) @name value: {_FUNCTION})
    (assignment_expression
        left: [(identifier) @name (member_expression property: (_) @name)] right: {_FUNCTION})
"""
_TESTS = """(call_expression
    function: [(identifier) @runner (member_expression) @runner]
    arguments: (arguments . (_) @name))"""
_MODULES = """
    (import_statement source: (string (string_fragment) @module))
    (call_expression function: (identifier) @_function (#eq? @_function "require")
        arguments: (arguments . (string (string_fragment) @module)))
"""
_IMPORTS = """(import_statement
    (import_clause [
        (identifier) @default
        (namespace_import (identifier) @all)
        (named_imports (import_specifier) @named)])
    source: (string (string_fragment) @module))"""
_RUNS_NOTHING = re.compile(
    "comment|hash_bang|import|export|empty|class|function|interface|type|ambient"
)


class Import(NamedTuple):
    module: str
    # A name, `default`, or `*` for the module itself.
    export: str


def source_map_of(script: Path | None) -> str | None:
    """The URL that a compiled file gives for it."""
    mapped = re.match(r"//# sourceMappingURL=(\S+)", "".join(lines_or_none(script)[-1:]))
    return mapped[1] if mapped else None


def original(script: Path | None) -> Path | None:
    """The file that a script was compiled from, or itself. None if there is no telling."""
    if not (script and (mapped := source_map_of(script))):
        return script
    with suppress(OSError, ValueError, KeyError, TypeError):
        source_map = script.parent / mapped
        [source] = json.loads("".join(lines_or_none(source_map)))["sources"]
        return Path(source_map.parent, source).resolve()
    return None


def first_statement(path: Path | None) -> int | None:
    """The line of the first that runs any code."""
    for node in syntax.root(path).named_children:
        node = node.child_by_field_name("declaration") or node
        declared = [each for each in node.named_children if each.type == "variable_declarator"]
        is_bare = declared and not any(each.child_by_field_name("value") for each in declared)
        is_directive = node.child_count and node.children[0].type == "string"
        if not (_RUNS_NOTHING.search(node.type) or is_bare or is_directive):
            return syntax.line(node)
    return None


def imports_or_exports(path: Path) -> bool:
    kinds = {node.type for node in syntax.root(path).children}
    return bool(kinds & {"import_statement", "export_statement"})


def statement_at(path: Path | None, line: int, column: int) -> Node | None:
    """The innermost that holds this place, unless that is a block, a loop or a function."""
    for each in _holding(path, line, column):
        if re.fullmatch("(expression|return|throw|if)_statement|lexical_declaration", each.type):
            return each
        if re.search("statement|function|method", each.type):
            break
    return None


def is_debugger_at(path: Path | None, line: int, column: int) -> bool:
    return any(node.type == "debugger_statement" for node in _holding(path, line, column))


def _holding(path: Path | None, line: int, column: int) -> list[Node]:
    point = (max(line - 1, 0), max(column - 1, 0))
    node = syntax.root(path).descendant_for_point_range(point, point)
    return [node, *syntax.ancestors(node)] if node else []


def is_all_of_a_loop(statement: Node) -> bool:
    for outer in syntax.ancestors(statement):
        if outer.type != "statement_block":
            return bool(re.fullmatch("(while|do|for|for_in)_statement", outer.type))
        if sum(it.type != "comment" for it in outer.named_children) > 1:
            break
    return False


def begins_with_a_loop(path: Path | None, line: int) -> bool:
    """Whether the function whose first statement is on this line comes back to where it starts."""
    for found in syntax.matches(path, _DEFINITIONS):
        node: Node | None = syntax.first_to_run(found["body"])
        if node and syntax.line(node) != line:
            continue
        while node and node.type in ("labeled_statement", "try_statement", "statement_block"):
            inner = node.child_by_field_name("body") or syntax.first_to_run(node)
            node = None if inner == node else inner
        start = node and node.child_by_field_name("initializer")
        if node and node.type in ("while_statement", "do_statement"):
            return True
        if start and start.type == "empty_statement":
            return True
    return False


def is_in_try(path: Path | None, line: int) -> bool:
    """Whether it stands in a `try` block that has a `catch`."""
    tries = syntax.matches(path, "(try_statement body: (_) @body handler: (_))")
    return any(syntax.holds(found["body"], line) for found in tries)


def top_level_lines(path: Path, from_await: bool) -> list[int]:
    """The lines outside any function: all, or those from the first of them that awaits."""
    inner = "[(function_declaration) (function_expression) (arrow_function) (class_body)] @it"
    spans = [found["it"] for found in syntax.matches(path, f"{inner} (method_definition) @it")]
    inside = {row + 1 for it in spans for row in range(it.start_point[0], it.end_point[0] + 1)}
    awaits = [syntax.line(found["it"]) for found in syntax.matches(path, '"await" @it')]
    first = min(set(awaits) - inside, default=None) if from_await else 1
    return (
        [n for n in range(first, len(lines_or_none(path)) + 1) if n not in inside] if first else []
    )


def definitions(path: Path, name: str) -> Iterator[tuple[str, int]]:
    for found in syntax.matches(path, _DEFINITIONS):
        line = syntax.line(syntax.first_to_run(found["body"]))
        # On the line of an expression, a breakpoint would stop where the function is made.
        if syntax.text(found["name"]) == name and (
            "declared" in found or line > syntax.line(found["name"])
        ):
            bodies = (node for node in syntax.ancestors(found["name"]) if node.type == "class_body")
            owner = next((body.parent for body in bodies), None)
            yield syntax.text(owner and owner.child_by_field_name("name")), line


def test_names(path: Path) -> Iterator[tuple[str | None, bool]]:
    """Each name, or None for one that the file computes, and whether it is a suite's."""
    for found in syntax.matches(path, _TESTS):
        runner = syntax.text(found["runner"])
        if re.match(r"(t\.)?(test|it|describe|suite|context|specify)\b", runner):
            parts = [part.type for part in found["name"].named_children]
            name = syntax.text(found["name"])[1:-1]
            is_plain = parts == ["string_fragment"] and not {*name} & {*"%$"}
            yield name if is_plain else None, runner.startswith(("describe", "suite", "context"))


def deno_test_at(path: Path | None, line: int) -> str | None:
    for found in syntax.matches(path, _TESTS):
        call, name = found["runner"].parent, found["name"]
        is_plain = [part.type for part in name.named_children] == ["string_fragment"]
        if syntax.text(found["runner"]) == "Deno.test" and call and syntax.holds(call, line):
            return syntax.text(name)[1:-1] if is_plain else None
    return None


def imported_modules(path: Path) -> set[str]:
    return {syntax.text(found["module"]) for found in syntax.matches(path, _MODULES)}


def uses_deno(path: Path) -> bool:
    """Whether it has what no other runtime would take: Deno's tests, or its kinds of import."""
    calls = (syntax.text(found["runner"]) for found in syntax.matches(path, _TESTS))
    is_imported = any(it.startswith(("jsr:", "npm:", "https:")) for it in imported_modules(path))
    return is_imported or "Deno.test" in calls


def imports(path: Path | None) -> dict[str, Import]:
    """By the name that the file knows each by."""
    found = {}
    for match in syntax.matches(path, _IMPORTS):
        module = syntax.text(match["module"])
        if named := match.get("named"):
            export, alias = (named.child_by_field_name(it) for it in ("name", "alias"))
            found[syntax.text(alias or export)] = Import(module, syntax.text(export))
        else:
            name = syntax.text(match.get("all") or match["default"])
            found[name] = Import(module, "*" if "all" in match else "default")
    return found


def top_level_words(path: Path | None) -> set[str]:
    """Among them is every name that the file declares outside its functions and blocks."""
    found = set[str]()
    for node in syntax.root(path).named_children:
        node = node.child_by_field_name("declaration") or node
        is_whole = node.type == "import_statement"
        names = [it.child_by_field_name("name") for it in (node, *node.named_children)]
        for each in [node] if is_whole else names:
            found.update(re.findall(r"[\w$]+", syntax.text(each)))
    return found


def words(path: Path | None) -> frozenset[str]:
    return _words(lines_or_none(path))


@lru_cache(maxsize=8)
def _words(lines: tuple[str, ...]) -> frozenset[str]:
    return frozenset(re.findall(r"[\w$]+", "\n".join(lines)))
