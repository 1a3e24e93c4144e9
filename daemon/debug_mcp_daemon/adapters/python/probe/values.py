"""Variables and their children, a page at a time."""

from __future__ import annotations

import ast
import difflib
import inspect
import types
from collections import abc
from itertools import chain, islice
from typing import Any, Dict, Iterable, Iterator

from .previews import WIDTH, fields, is_a, is_container, is_table, is_text, preview

Json = Dict[str, Any]

PAGE_ITEMS = 50
PAGE_CHARS = 2000
_MAX_DIGESTED = 200_000
_DEFINITIONS = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, type)


class Refusal(Exception):
    """A question that has no answer, as opposed to a fault."""


def suggest(name: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(name, list(islice(known, 5000)))
    return f" Did you mean {' or '.join(near)}?" if near else ""


def variables(frame: types.FrameType, scope: str | None) -> list[tuple[str, Any]]:
    """A scope's data. A module's imports, functions and classes are in its source."""
    if not any(name.startswith((scope or "l").lower()) for name in ("locals", "globals")):
        raise Refusal(f"No scope {scope!r} here. There are: locals, globals.")
    names = frame.f_globals if (scope or "l").lower()[0] == "g" else frame.f_locals
    is_module = names is frame.f_globals
    return [
        (name, value)
        for name, value in list(names.items())
        if str(name).isidentifier()
        and not (name.startswith("__") and (is_module or name.endswith("__") or "pydevd" in name))
        and not (is_module and _is_definition(value))
    ]


def globals_used(frame: types.FrameType) -> list[tuple[str, Any]]:
    local, outer = frame.f_locals, frame.f_globals
    named = (name for name in frame.f_code.co_names if name in outer and name not in local)
    return [(name, outer[name]) for name in named if not _is_definition(outer[name])]


def _is_definition(value: object) -> bool:
    return is_a(value, _DEFINITIONS) or type(value).__module__ in ("typing", "__future__")


class Describer:
    def __init__(self, budget: int) -> None:
        # How many children may still be described. Objects refer to each other without end.
        self._budget = budget

    def value(
        self, name: str, value: Any, depth: int, start: int, count: int, width: int = WIDTH
    ) -> Json:
        described: Json = {"name": name, "value": preview(value, width)}
        if value is not None:
            described["type"] = type(value).__name__
        try:
            if is_text(value):
                if len(value) > width:
                    described.update(length=len(value), digest=hash(value[:]))
            elif is_container(value):
                described["length"] = len(value)
                self.fill(described, _items(value, start), len(value), depth, start, count)
                if depth > 0 and "more" in described and len(value) <= _MAX_DIGESTED:
                    described["digest"] = _digest(value)
            elif is_table(value):  # whose fields are its library's insides
                described["digest"] = hash(repr(value)) if depth > 0 else None
            elif depth > 0 and not is_a(value, _DEFINITIONS) and (stored := fields(value)):
                self.fill(described, stored[start:], len(stored), depth, start, count)
        except Exception:
            pass  # another thread changed it meanwhile, or it is not what it claims to be
        return described

    def fill(
        self,
        parent: Json,
        children: Iterable[tuple[str, Any]],
        total: int,
        depth: int,
        start: int,
        count: int,
    ) -> None:
        if depth <= 0 or self._budget <= 0:
            return
        page = list(islice(children, count))
        self._budget -= len(page)
        inner = min(count, PAGE_ITEMS)
        parent["children"] = [self.value(name, item, depth - 1, 0, inner) for name, item in page]
        if start + len(page) < total:
            parent.update(more=total - start - len(page), next=start + len(page))


def _items(container: Any, start: int) -> Iterator[tuple[str, Any]]:
    if is_a(container, abc.Mapping):
        for key, item in islice(container.items(), start, None):
            yield f"[{preview(key)}]", item
    else:
        for index, item in enumerate(islice(container, start, None), start):
            yield f"[{index}]", item


def _digest(container: Any) -> int | None:
    if is_a(container, dict):
        return hash(tuple(map(id, chain(container, container.values()))))
    return hash(tuple(map(id, container))) if is_a(container, (list, set)) else None


def page_of_text(name: str, text: Any, start: int, count: int) -> Json:
    shown = repr(text[start : start + count]) + ("..." if start + count < len(text) else "")
    page: Json = {"name": name, "type": type(text).__name__, "value": shown}
    if start or len(text) > count:
        page["length"] = len(text)
    if start + count < len(text):
        page.update(more=len(text) - start - count, next=start + count)
    return page


def read(
    frame: types.FrameType,
    scope: str | None,
    path: list[str],
    depth: int,
    start: int,
    count: int | None,
) -> Json:
    describer = Describer(max(2000, count or 0))
    listed = variables(frame, scope)
    if not path:
        whole: Json = {"name": scope or "locals", "value": ""}
        describer.fill(whole, listed[start:], len(listed), depth, start, count or PAGE_ITEMS)
        return whole
    name = path[0]
    visible = {**frame.f_globals, **({} if scope else frame.f_locals), **dict(listed)}
    if name not in visible:
        raise Refusal(f"This frame has no {name}.{suggest(name, visible)}")
    value = visible[name]
    for step in path[1:]:
        value = _child(value, step, name)
        name += step if step.startswith("[") else f".{step}"
    if is_text(value):
        return page_of_text(name, value, start, count or PAGE_CHARS)
    described = describer.value(name, value, depth, start, count or PAGE_ITEMS)
    if "children" not in described:
        described["value"] = preview(value, count or PAGE_CHARS)
    return described


def _child(owner: Any, step: str, name: str) -> Any:
    """Reading calls no property, and looks only into containers: it serves read-only mode."""
    if is_text(owner):
        raise Refusal(f"{name} is text. Read a part of it with start and count.")
    if not step.startswith("["):
        try:
            return _stored(owner, step, name)
        except AttributeError:
            if is_a(owner, abc.Mapping) and step in owner:
                return owner[step]
            raise Refusal(f"{name} has no {step}.{suggest(step, dir(owner))}") from None
    if not (is_container(owner) or is_a(owner, tuple)):
        raise Refusal(f"{name} is a {type(owner).__name__}, which has no {step}.")
    try:
        key = ast.literal_eval(step[1:-1])
        # Looking up a missing key would add it to a defaultdict.
        if not is_a(owner, abc.Mapping) or key in owner:
            return owner[key]
    except (ValueError, SyntaxError, TypeError, LookupError):
        pass
    listed = dict(islice(_items(owner, 0), 5000))
    if step in listed:
        return listed[step]
    raise Refusal(f"{name} has {len(owner)} items, and no {step}.{suggest(step, listed)}")


def _stored(owner: Any, field: str, name: str) -> Any:
    stored = dict(fields(owner))
    if field in stored:
        return stored[field]
    found = inspect.getattr_static(owner, field)
    if is_a(found, (types.GetSetDescriptorType, types.MemberDescriptorType)):
        return getattr(owner, field)
    if hasattr(type(found), "__get__") and not is_a(found, _DEFINITIONS):
        raise Refusal(f"{name}.{field} is computed by the program's code. Use evaluate.")
    return found
