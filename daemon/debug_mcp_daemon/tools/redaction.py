"""A result with its secrets masked.

It is a copy. Stops keep their true values, so a secret that changes is still reported as changed.
"""

import re
from collections.abc import Iterable
from copy import copy
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar, cast

from debug_mcp_daemon.debugging.model import Frame, Value
from debug_mcp_daemon.debugging.values import Query, Values
from debug_mcp_daemon.safety import secrets

T = TypeVar("T")

# Enough to hold the start of a private key that a page falls in.
MARGIN_CHARS = 8000
_CHARACTER = re.compile(r"(const |signed |unsigned )*(char|wchar_t|byte|u8|uint8(_t)?)")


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
            return [_masked(inner) for inner in item]
        case Value():
            return _masked_value(item)
        case dict():
            return {key: _masked_field(item, key) for key in item}
    if not is_dataclass(item):
        return item
    twin = copy(item)
    vars(twin).update((key, _masked(inner)) for key, inner in vars(item).items() if inner)
    return twin


def _masked_value(value: Value) -> Value:
    twin = copy(value)
    twin.name, twin.value = secrets.mask(value.name), secrets.mask_value(value.name, value.value)
    # An array of characters would spell the secret out.
    is_array = value.children and _CHARACTER.fullmatch(value.children[0].type or "")
    twin.children = None if is_array and twin.value != value.value else _masked(value.children)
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
