"""Changes one key of a JSON text, comments allowed, and leaves all else as it stands."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from debug_mcp_common import jsonc
from debug_mcp_common.jsonc import Member, Node

_REST_OF_LINE = re.compile(r"(?:[ \t]+|//[^\r\n]*|/\*[^\r\n]*?\*/)*+")
_LINE_END = re.compile(r"[ \t]*[\r\n]")


def load(text: str, name: str) -> object:
    with suppress(ValueError, RecursionError):  # a large file is plain JSON, and this is far faster
        return json.loads(text, parse_constant=int)  # int refuses NaN and Infinity, as clients do
    root = jsonc.parse(text, name)
    return root.value if root else {}


def put(text: str, keys: Sequence[str], value: object) -> str:
    """Set the value at `keys`, adding any objects that lead to it."""
    newline = match[0] if (match := re.search(r"\r\n?|\n", text)) else "\n"
    root = jsonc.parse(text, "config")
    if root is None:
        return put(text + (newline if text.strip() else "") + "{}" + newline, keys, value)
    unit = (_indent_at(text, root.members[0].start) if root.members else "") or "  "

    node = root
    for depth, key in enumerate(keys):
        member = _member(node, key)
        if member is None:
            for inner in reversed(keys[depth + 1 :]):
                value = {inner: value}
            return _append(text, node, key, value, newline, unit)
        node = member.node
    return text[: node.start] + _on_one_line(value) + text[node.end :]


def delete(text: str, keys: Sequence[str]) -> str:
    """Remove the value at `keys`, and any repeats of its key that it was hiding."""
    parent = jsonc.parse(text, "config")
    for key in keys[:-1]:
        step = parent and _member(parent, key)
        parent = step.node if step else None
    if parent is None or (member := _member(parent, keys[-1])) is None:
        return text
    text = _remove(text, parent, member)
    is_repeated = sum(other.key == member.key for other in parent.members) > 1
    return delete(text, keys) if is_repeated else text


def _member(node: Node, key: str) -> Member | None:
    return next((member for member in reversed(node.members) if member.key == key), None)


def _append(text: str, parent: Node, key: str, value: object, newline: str, unit: str) -> str:
    last = parent.members[-1] if parent.members else None
    if last is None:
        anchor, before, after = parent.start + 1, "", ""
    elif last.comma is None:
        anchor, before, after = last.node.end, ",", ""
    else:
        anchor, before, after = last.comma + 1, "", ","

    # A comment at the end of a line stays with what it describes.
    line_end = match.end() if (match := _REST_OF_LINE.match(text, anchor)) else anchor
    closes_on_this_line = text[line_end] == "}"
    if last and closes_on_this_line:
        added = f"{before} {_on_one_line(key)}: {_on_one_line(value)}{after}"
        return text[:anchor] + added + text[anchor:]

    outer = _indent_at(text, parent.start)
    margin = newline + (_indent_at(text, last.start) if last else outer + unit)
    added = margin + _on_many_lines(key, value, margin, unit) + after
    if closes_on_this_line:
        added += newline + outer
    return text[:anchor] + before + text[anchor:line_end] + added + text[line_end:]


def _remove(text: str, parent: Node, member: Member) -> str:
    head, tail = text[: member.start], text[member.node.end :]
    if member.comma is not None:
        tail = text[member.node.end : member.comma] + text[member.comma + 1 :]
    elif len(parent.members) > 1 and (comma := parent.members[-2].comma) is not None:
        head = head[:comma] + head[comma + 1 :]

    if _LINE_END.match(tail):
        head = head.rstrip(" \t").removesuffix("\n").removesuffix("\r")
    else:
        head = head.removesuffix(" ")
    return head + tail


def _indent_at(text: str, position: int) -> str:
    line = text[max(text.rfind("\n", 0, position), text.rfind("\r", 0, position)) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _on_one_line(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _on_many_lines(key: str, value: object, margin: str, unit: str) -> str:
    if not isinstance(value, dict):
        return f"{_on_one_line(key)}: {_on_one_line(value)}"
    inner = margin + unit
    members = ",".join(inner + _on_many_lines(k, v, inner, unit) for k, v in value.items())
    return f"{_on_one_line(key)}: {{{members}{margin}}}"
