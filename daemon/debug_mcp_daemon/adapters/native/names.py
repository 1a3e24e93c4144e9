"""The names of functions and types, as a programmer writes them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from debug_mcp_daemon.adapters.support import syntax

if TYPE_CHECKING:
    from tree_sitter import Node

# Literals are matched only to be passed over, and so is a call that has its cast.
_FROM_HEADERS = re.compile(
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|\)\s*\w+|(?<![\w.>:])"""
    r"(?:(?P<null>NULL|nullptr)\b|(?P<function>strlen|(?:mem|strn?(?:case)?)cmp)(?=\())"
)
_TYPE_NOISE = re.compile(
    r"\b(?:std|core|alloc)::(?:[a-z_]+::)+(?=[A-Z])|(?<=std::)__(?:cxx11|1)::"
    r"|, (?:alloc::alloc::Global|std::hash::random::RandomState)"
    r"|, std::(?:allocator|char_traits|less|hash|equal_to|default_delete)"
    r"<(?:[^<>]|<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)*> ?"
)
_JSON = re.compile(
    r"nlohmann::(?:\w+::)?basic_json<(?:std::map, std::vector, std::string, bool, long, "
    r"(?:[^<>]|<[^<>]*>)*)?>"
)
# Rust's older mangling spells punctuation so, and lldb leaves it.
_ESCAPE = re.compile(r"\$(SP|BP|RF|LT|GT|LP|RP|C|u[0-9a-f]{2,5})\$")
_PUNCTUATION = dict(zip(("SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"), "@*&<>(),", strict=True))


def crate_name(binary: Path) -> str:
    return re.sub(r"-[0-9a-f]{16}$", "", binary.stem).replace("-", "_")


def plain_type(name: str) -> str:
    name = _TYPE_NOISE.sub("", name).replace("basic_string<char>", "string")
    name = _JSON.sub("nlohmann::json", name)
    return re.sub(r".*>::(?=size_type$)| (?=>)", "", name)


def plain_function(name: str) -> str:
    name = re.sub(r"::h[0-9a-f]{16}$|(?<=[\w>\]])\(.*\)( const)?$", "", name)
    if _ESCAPE.search(name):
        name = re.sub(r"(^|::)_(?=\$)", r"\1", name).replace("..", "::")
        name = _ESCAPE.sub(lambda it: _PUNCTUATION.get(it[1]) or chr(int(it[1][1:], 16)), name)
    # A trait's method is known by its type: `<shop::Flat as shop::Rule>::apply`.
    name = re.sub(r"^<([\w:]+(?:<.*>)?) as [\w:]+(?:<.*?>)?>(?=::)", r"\1", name)
    return _TYPE_NOISE.sub("", name) if "<" in name else name


def with_implementer(name: str, path: Path | None, line: int) -> str:
    """GDB knows a Rust `impl` block only by its number: `shop::{impl#0}::apply`."""
    if name.count("{impl#") != 1 or not (function := syntax.function_at(path, line)):
        return name
    blocks = (each for each in syntax.ancestors(function) if each.type == "impl_item")
    kind = next((syntax.text(each.child_by_field_name("type")) for each in blocks), "")
    return re.sub(r"\{impl#\d+\}", lambda found: kind.partition("<")[0] or found[0], name)


def without_headers(expression: str) -> str:
    """C, with what only a header would have told the debugger: NULL, and what strlen returns."""

    def spelled_out(found: re.Match[str]) -> str:
        if found["function"]:
            return f"({'unsigned long' if found[0] == 'strlen' else 'int'}){found[0]}"
        return "0" if found["null"] else found[0]

    return _FROM_HEADERS.sub(spelled_out, expression)


def rust_definitions(
    path: Path, name: str, only_generic: bool = False
) -> Iterator[tuple[str, int]]:
    for found in syntax.matches(path, "(function_item name: (_) @name body: (_) @body)"):
        if syntax.text(found["name"]) != name:
            continue
        around = list(syntax.ancestors(found["name"]))
        generics = (each.child_by_field_name("type_parameters") for each in around)
        has_types = any(
            it.type != "lifetime_parameter" for g in generics if g for it in g.named_children
        )
        takes_any = "impl " in syntax.text(around[0].child_by_field_name("parameters"))
        is_default = any(each.type == "trait_item" for each in around)
        is_generic = has_types or takes_any or is_default
        if is_generic or not only_generic:
            impls = (each for each in around if each.type == "impl_item")
            owner = syntax.text(next((each.child_by_field_name("type") for each in impls), None))
            # In the body: the first line of a crate also holds the test runner's `main`.
            line = syntax.line(_first_with_code(found["body"]))
            if is_generic and syntax.line(found["name"]) > 1:
                line = syntax.line(found["name"])  # for some types, a later line may have no code
            yield owner.partition("<")[0].rpartition("::")[2], line


def _first_with_code(body: Node) -> Node:
    """The only code on a `loop` line is the jump back, which comes after the first round."""
    first = syntax.first_to_run(body)
    loop = first.named_children[0] if first.type == "expression_statement" else first
    inside = loop.child_by_field_name("body") if loop.type == "loop_expression" else None
    return _first_with_code(inside) if inside else first
