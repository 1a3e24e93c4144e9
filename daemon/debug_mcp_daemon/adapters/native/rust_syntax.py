"""A Rust expression as nested lists, for the probe to evaluate."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from debug_mcp_daemon.adapters.support import syntax

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_CHARS = 1000


@lru_cache(maxsize=256)
def tree(text: str) -> list[Any] | None:
    """None if it is not Rust, or holds anything that only the debugger could evaluate."""
    if len(text) > _MAX_CHARS:
        return None
    root = syntax.parse(".rs", f"const _: () = ({text}\n);")
    value = root.named_children[0].child_by_field_name("value")
    try:
        return _tree(value) if root.named_child_count == 1 and not root.has_error else None
    except (ValueError, SyntaxError, RecursionError):
        return None


def _tree(node: Node | None) -> list[Any]:
    if node is None:
        raise ValueError
    text, part, inner = syntax.text(node), node.child_by_field_name, node.named_children
    match node.type:
        case "parenthesized_expression":
            return _tree(inner[0])
        case "identifier" | "self" if text != "None":
            return ["name", text]
        case "identifier" | "scoped_identifier":
            return ["variant", text]
        case "field_expression":
            return ["field", _tree(part("value")), syntax.text(part("field"))]
        case "index_expression":
            return ["index", *map(_tree, inner)]
        case "unary_expression" | "reference_expression":
            operand = _tree(inner[-1])
            is_undone = text[0] == "!" and operand[:2] == ["unary", "!"]
            return operand[2] if is_undone else ["unary", text[0], operand]
        case "binary_expression":
            return ["binary", syntax.text(part("operator")), _tree(inner[0]), _tree(inner[-1])]
        case "type_cast_expression":
            return ["cast", _tree(part("value")), syntax.text(part("type"))]
        case "call_expression":
            callee, arguments = _tree(inner[0]), [*map(_tree, inner[-1].named_children)]
            if callee[0] == "field":
                return ["method", *callee[1:], *arguments]
            if callee[0] == "variant" or callee[1] in ("Some", "Ok", "Err"):
                return ["variant", callee[1], *arguments]
    return _literal(node.type, text)


def _literal(kind: str, text: str) -> list[Any]:
    if kind == "boolean_literal":
        return ["literal", text == "true"]
    if kind in ("integer_literal", "float_literal"):
        digits = re.sub(r"_|[iu](8|16|32|64|128|size)$", "", text)
        if digits.startswith(("0x", "0o", "0b")):
            return ["spelled", int(digits, 0)]
        number = int(digits) if digits.isdecimal() else float(re.sub(r"f(32|64)$", "", digits))
        return ["literal" if str(number) == text else "spelled", number]
    if kind == "char_literal":
        return ["character", _unquote(text.removeprefix("b")), text.startswith("b")]
    if kind == "string_literal" and text.startswith('"'):
        return ["spelled", _unquote(text)]
    raise ValueError(kind)


def _unquote(literal: str) -> str:
    def as_in_python(escape: re.Match[str]) -> str:
        return f"\\U{escape[1]:0>8}" if escape[1] else escape[0].replace("\\0", "\\x00")

    return str(ast.literal_eval(re.sub(r"\\(?:u\{(\w+)\}|.)", as_in_python, literal)))
