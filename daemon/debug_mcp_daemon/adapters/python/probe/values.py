"""Variables and their children, a page at a time."""

from __future__ import annotations

import ast
import contextlib
import difflib
import inspect
import types
from collections import abc
from itertools import chain, islice
from typing import Any, Dict, Iterable, Iterator

from . import reprs
from .effects import Effect, without_effects
from .harmless import from_class
from .previews import WIDTH, contents, fields, is_a, is_table, is_text, plain_text, preview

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
                text, length = plain_text(value)
                described["digest"] = hash(bytes(text) if type(text) is bytearray else text)
                described["length"] = length if length > width else None
            elif listed := contents(value, start, count if depth > 0 else 0):
                described["length"] = length = listed[0]
                self.fill(described, _named(value, listed[1]), length, depth, start, count)
                if depth > 0 and "more" in described and length <= _MAX_DIGESTED:
                    described["digest"] = _digest(value)
            elif is_table(value):  # whose fields are its library's insides
                described["digest"] = hash(without_effects(repr, value)) if depth > 0 else None
            elif depth > 0 and not is_a(value, _DEFINITIONS) and (stored := fields(value)):
                self.fill(described, stored[start:], len(stored), depth, start, count)
        except BaseException:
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


def _named(container: Any, page: list[tuple[Any, Any]]) -> Iterator[tuple[str, Any]]:
    is_mapping = is_a(container, abc.Mapping)
    return ((f"[{preview(key) if is_mapping else key}]", item) for key, item in page)


def _digest(container: Any) -> int | None:
    if is_a(container, dict):
        return hash(tuple(map(id, chain(dict.keys(container), dict.values(container)))))
    base: Any = next((base for base in (list, set) if is_a(container, base)), None)
    return hash(tuple(map(id, base.__iter__(container)))) if base else None


def page_of_text(name: str, text: Any, start: int, count: int) -> Json:
    part, length = plain_text(text, start, start + count)
    shown = repr(part) + ("..." if start + count < length else "")
    if not (start or length > count or reprs.is_standard(type(text))):
        shown = preview(text, max(count, PAGE_CHARS))
    page: Json = {"name": name, "type": type(text).__name__, "value": shown}
    if start or length > count:
        page["length"] = length
    if start + count < length:
        page.update(more=length - start - count, next=start + count)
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
            with contextlib.suppress(Refusal):
                if is_a(owner, abc.Mapping):
                    return _child(owner, f"[{step!r}]", name)
            if from_class(type(owner), "__getattr__"):
                raise Refusal(
                    f"{name} stores no {step}, but may compute it. Use evaluate."
                ) from None
            known = [
                *dict(fields(owner)),
                *(key for base in type(owner).__mro__ for key in vars(base)),
            ]
            raise Refusal(f"{name} has no {step}.{suggest(step, known)}") from None
    is_record = is_a(owner, tuple) and fields(owner)
    listed = contents(tuple(tuple.__iter__(owner)) if is_record else owner, 0, 5000)
    if listed is None and from_class(type(owner), "__getitem__"):
        raise Refusal(f"{name}{step} is computed by the program's code. Use evaluate.")
    if listed is None:
        raise Refusal(f"{name} is a {type(owner).__name__}, which has no {step}.")
    try:
        return item_of(owner, ast.literal_eval(step[1:-1]))
    except (TypeError, LookupError):
        is_missing = True
    except (Effect, ValueError, SyntaxError):  # a variable, a slice, or a lookup with effects
        is_missing = False
    items = dict(_named(owner, listed[1]))
    if step in items:
        return items[step]
    if not is_missing:
        hint = suggest(step, items)
        raise Refusal(f"{name}{step} cannot be looked up without running code. Use evaluate.{hint}")
    raise Refusal(f"{name} has {listed[0]} items, and no {step}.{suggest(step, items)}")


def item_of(container: Any, key: Any) -> Any:
    return without_effects(_item, container, key)


def _item(container: Any, key: Any) -> Any:
    # Looking up a missing key would add it to a defaultdict.
    if is_a(container, abc.Mapping) and key not in container:
        raise KeyError(key)
    return container[key]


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
