"""From an expression as the source would have it to one that V8 can evaluate."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from debug_mcp_daemon.adapters.javascript.outline import Import
from debug_mcp_daemon.adapters.support import syntax

if TYPE_CHECKING:
    from tree_sitter import Node

WEBPACKS_ALIAS = re.compile(r".+__WEBPACK_IMPORTED_MODULE_\d+__")
_TYPES = ("type_annotation", "type_arguments", "type_parameters")
_CASTS = ("as_expression", "satisfies_expression", "non_null_expression")
_NAMES = ("identifier", "shorthand_property_identifier")
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")


def free_names(text: str) -> set[str]:
    """Those that it uses and does not itself declare."""
    used, declared = set[str](), set[str]()
    waiting = [_parse(text)]
    while waiting:
        node = waiting.pop()
        waiting += node.named_children
        if node.type in _NAMES:
            (declared if _is_declared(node) else used).add(syntax.text(node))
    return used - declared


def compiled(
    text: str, names: Mapping[str, str], awaiting: str | None = None, opening: str | None = None
) -> str:
    """Without types, and with each of `names` replaced.

    A call of `awaiting` stands for `await`, and one of `opening` reaches `#private` members.
    """
    root, source = _parse(text), text.encode(errors="replace")
    if root.has_error:
        return text  # V8 says what is wrong with it

    def write(node: Node) -> str:
        parts = node.named_children
        if node.type in _TYPES:
            return ""
        if node.type in _CASTS or node.type == "type_assertion":
            return write(parts[-1 if node.type == "type_assertion" else 0])
        if node.type in _NAMES and (name := syntax.text(node)) in names:
            return names[name] if node.type == "identifier" else f"{name}: {names[name]}"
        if node.type == "await_expression" and awaiting and not _is_in_a_function(node):
            return f"{awaiting}({write(parts[0])})"
        is_member = node.type == "member_expression"
        if opening and is_member and parts[-1].type == "private_property_identifier":
            is_called = node.parent and node.parent.child_by_field_name("function") == node
            owner = f"{opening}({write(parts[0])}{', true' if is_called else ''})"
            chain = "?." if node.child_by_field_name("optional_chain") else ""
            return f'{owner}{chain}["{syntax.text(parts[-1])}"]'
        written, position = "", node.start_byte
        for child in node.children:
            written += source[position : child.start_byte].decode()
            written += (
                "" if (node.type, child.type) == ("optional_parameter", "?") else write(child)
            )
            position = child.end_byte
        return written + source[position : node.end_byte].decode()

    # V8 would take an object for a block.
    is_object = bool(re.fullmatch(r"\s*\{.*\}\s*", text, re.DOTALL)) and _is_object(text)
    return f"({compiled(f'({text})', names, awaiting, opening)})" if is_object else write(root)


def reference(wanted: Import, aliases: Sequence[Sequence[str]]) -> str | None:
    """An imported name, through the variable in which the compiler has put its module."""
    exact = [alias for alias, module in aliases if module == wanted.module]
    # Vite has resolved the module's name to a path.
    tail = [part for part in _parts(wanted.module) if not re.fullmatch(r"\.+|[@~#$]", part)]
    for size in range(len(tail), 0, -1):
        exact = exact or [
            it for it, module in aliases if _ends_with(module, tail[-size:], size == len(tail))
        ]
    if not exact or len({module for alias, module in aliases if alias in exact}) > 1:
        return None
    return _member(exact[0], wanted.export)


def webpacks_reference(wanted: Import, aliases: Iterable[str]) -> str | None:
    """webpack names a module's variable after the import's own words, with `_` for the rest."""
    stem = re.sub(r"[^a-zA-Z0-9$]+", "_", re.sub(r"^(?=\d)", "_", wanted.module))
    named = [it for it in aliases if it.startswith(f"{stem}__WEBPACK_")]
    return _member(named[0], wanted.export) if len(named) == 1 else None


def _member(alias: str, export: str) -> str:
    if export == "*":
        return alias
    if export == "default":
        return f'("default" in Object({alias}) ? {alias}.default : {alias})'
    return f"(0, {alias}.{export})"


def _ends_with(module: str, tail: list[str], is_whole: bool) -> bool:
    parts = _parts(module)
    is_package = is_whole and "/".join(["node_modules", *tail, ""]) in f"{module}/"
    return is_package or parts[-len(tail) :] == tail


def _parts(module: str) -> list[str]:
    parts = PurePosixPath(re.sub(r"(\.[cm]?[jt]sx?)?(\?.*)?$", "", module, count=1)).parts
    return list(parts[:-1] if parts[-1:] == ("index",) else parts)


def _parse(text: str) -> Node:
    return syntax.parse(".ts", text)


def _is_object(text: str) -> bool:
    return not _parse(f"({text})").has_error


def _is_declared(name: Node) -> bool:
    parent = name.parent
    fields = ("name", "pattern", "parameter")
    return bool(parent) and any(parent and parent.child_by_field_name(it) == name for it in fields)


def _is_in_a_function(node: Node) -> bool:
    return any(each.type in _FUNCTIONS for each in syntax.ancestors(node))
