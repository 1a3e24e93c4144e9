"""A result with its secrets masked.

It is a copy. Stops keep their true values, so a secret that changes is still reported as changed.
"""

import json
import re
from collections.abc import Iterable
from copy import copy
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar, cast

from debug_mcp_daemon import Json
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Query, Value, Values
from debug_mcp_daemon.safety import secrets
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Result, render

T = TypeVar("T")

# Enough to hold the start of a private key that a page falls in.
MARGIN_CHARS = 8000
_ABOUT_MASKING = (
    f"what looks like a secret is shown as {secrets.MASK}; the program has the real value. "
    "The user can set redact_secrets = false"
)
_INDEX = re.compile(r"\[?_*\d+\]?")
_UNNAMED = re.compile(rf"{_INDEX.pattern}|\*|{secrets.INSIDE}")
_CHARACTER = re.compile(r"(const |signed |unsigned )*(char|wchar_t|byte|u8|uint8(_t)?)")


def render_redacted(result: Result, call: Call, limit: int) -> str:
    """The first reply with a mask in it says what that is, if there is room."""
    shown, format = redact(result), call.caller.format
    reply = render(shown, format, limit)
    if call.memory.knows_of_masking or secrets.MASK not in reply:
        return reply
    if format == "text":
        noted = f"{reply}\nnote: {_ABOUT_MASKING}"
    else:
        fields = json.loads(reply)
        fields["notes"] = [*fields.get("notes", ()), _ABOUT_MASKING]
        noted = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    call.memory.knows_of_masking = len(noted) <= limit
    return noted if call.memory.knows_of_masking else reply


def redact(item: T) -> T:
    texts: list[str] = []
    _gather(item, texts)
    return cast(T, _masked(item)) if secrets.may_hold_secrets("\n".join(texts)) else item


async def redact_page(page: Value, values: Values, frame: Frame, query: Query) -> Value:
    """A page from the middle of a secret has lost the shape that would give it away."""
    if page.children is not None or not (secrets.masking.get() and (query.start or page.more)):
        return page
    start = max(0, query.start - MARGIN_CHARS)
    count = query.start - start + len(page.value) + MARGIN_CHARS
    wider = await values.read(frame, replace(query, start=start, count=count))
    return replace(page, value=secrets.mask_page(page.name, page.value, wider.value))


async def redact_item(read: Value, values: Values, frame: Frame, query: Query) -> Value:
    """An item that is read alone, or begins a page, has lost the one that names it."""
    if not (secrets.masking.get() and query.path):
        return read
    if read.children and query.start:
        item, path, index = read.children[0], query.path, query.start
    elif found := re.fullmatch(r"\[(-?\d{1,9})\]", query.path[-1]):
        item, path, index = read, query.path[:-1], int(found[1])
    else:
        return read
    if index and item.value.endswith(("'", '"', "...")):
        with tolerated():
            if index < 0:
                index += (await values.read(frame, Query(query.scope, path, 1, 0, 1))).length or 0
            owner = await values.read(frame, Query(query.scope, path, 1, max(0, index - 1), 1))
            if index > 0 and owner.children and _INDEX.fullmatch(owner.children[0].name):
                is_pair = index == 1 and owner.more == 1
                item.value = secrets.mask_item(owner.children[0].value, item.value, is_pair)
    return read


def redact_answer(arguments: Json, body: Json) -> Json:
    """The answer to a raw request, which does not repeat the name that was asked about."""
    name = arguments.get("expression") or arguments.get("name")
    if not (secrets.masking.get() and isinstance(name, str)):
        return body
    shown = {key: text for key in ("result", "value") if isinstance(text := body.get(key), str)}
    return body | {key: secrets.mask_value(name, text) for key, text in shown.items()}


def _gather(item: Any, texts: list[str]) -> None:
    if isinstance(item, list):
        parts: Iterable[Any] = item
    elif isinstance(item, dict):
        parts = [*item, *item.values()]
    else:
        parts = vars(item).values() if is_dataclass(item) else ()
    for part in parts:
        if type(part) is str:
            texts.append(part)
        elif part and type(part) is not int:
            _gather(part, texts)


def _masked(item: Any) -> Any:
    match item:
        case str():
            return secrets.mask(item)
        case list():
            return _masked_in_pairs(item, [_masked(inner) for inner in item])
        case Value():
            return _masked_value(item)
        case dict():
            return {key: _masked_field(item, key) for key in item}
    if not is_dataclass(item):
        return item
    twin = copy(item)
    vars(twin).update((key, _masked(inner)) for key, inner in vars(item).items() if inner)
    return twin


def _masked_in_pairs(items: list[Any], masked: list[Any]) -> list[Any]:
    pairs = zip(items, masked[1:], strict=False)
    return masked[:1] + [_masked_after(*pair, is_pair=len(items) == 2) for pair in pairs]


def _masked_after(before: Any, item: Any, is_pair: bool) -> Any:
    match before, item:
        case str(), str():
            return secrets.mask_item(before, item, is_pair=False)
        case Value(), Value() if _INDEX.fullmatch(item.name):
            text = secrets.mask_item(before.value, item.value, is_pair)
            return item if text == item.value else replace(item, value=text, children=None)
        case {"value": str(first)}, {"name": str(name), "value": str(second)} if _INDEX.fullmatch(
            name
        ):
            # A raw list has other entries too, such as its length.
            return item | {"value": secrets.mask_item(first, second, name.strip("[]") == "1")}
    return item


def _masked_value(value: Value, owner: str = "") -> Value:
    # An item of a list, or all that a wrapper holds, goes by the name of its owner.
    name = f"{owner}[0]" if owner and _UNNAMED.fullmatch(value.name) else value.name
    twin = copy(value)
    twin.name, twin.value = secrets.mask(value.name), secrets.mask_value(name, value.value)
    if children := value.children:
        # An array of characters would spell the secret out.
        is_spelled = twin.value != value.value and _CHARACTER.fullmatch(children[0].type or "")
        masked = [_masked_value(child, name) for child in children]
        twin.children = None if is_spelled else _masked_in_pairs(children, masked)
    return twin


def _masked_field(body: dict[str, Any], key: str) -> Any:
    """A field of a raw DAP message, in which a variable's name stands beside its value."""
    inner = body[key]
    if not isinstance(inner, str):
        return _masked(inner)
    if key == "value":
        return secrets.mask_value(str(body.get("name")), inner)
    quoted = secrets.mask_value(key, f'"{inner}"')
    return quoted.removeprefix('"').removesuffix('"')
