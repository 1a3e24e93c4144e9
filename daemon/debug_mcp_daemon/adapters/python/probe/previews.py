"""A value in one short line, at a cost that does not grow with it, and with no effect on it."""

from __future__ import annotations

import contextlib
import enum
import math
import re
from collections import OrderedDict, abc, deque
from itertools import islice
from types import BuiltinMethodType, FunctionType, MethodType, SimpleNamespace
from typing import Any, Iterable, Iterator

from . import reprs
from .effects import Effect, without_effects
from .harmless import from_class, stored_in

WIDTH = 100
_WHOLE_WIDTH = 1000
_MAX_NESTING = 4
_SMALL_MATRIX = 16
_ADDRESS = re.compile(r" at (0x[0-9a-fA-F]+)")
_ONLY_A_CLASS = re.compile(r"<[\w.<>]+ object>")
_TEXTS = (str, bytes, bytearray)
_NOT_RUN = " [its repr may have effects: evaluate repr(...) to run it]"
# Where a pydantic model keeps the fields that are not in its `__dict__`.
_MORE_FIELDS = ("__pydantic_extra__", "__pydantic_private__")
_BUILT_IN = (OrderedDict, dict, list, deque, tuple, set, frozenset, range)


def is_a(value: object, kinds: Any) -> bool:
    """Not isinstance(), which asks the object, and so wakes a lazy proxy."""
    return issubclass(type(value), kinds)


def is_text(value: object) -> bool:
    return is_a(value, _TEXTS) and not is_a(value, enum.Enum)


def plain_text(value: Any, start: int = 0, end: int | None = None) -> tuple[Any, int]:
    """A part of a text and its whole length, whatever a subclass has made of its methods."""
    base: Any = next(base for base in _TEXTS if is_a(value, base))
    return base.__getitem__(value, slice(start, end)), base.__len__(value)


def contents(value: Any, start: int, count: int) -> tuple[int, list[tuple[Any, Any]]] | None:
    """A container's length, and a page of its keys and items. None if it cannot be listed."""
    kind = type(value)
    if is_text(value) or from_class(kind, "_fields"):
        return None
    if base := next((base for base in _BUILT_IN if is_a(value, base)), None):
        if _has_own_order(value):
            with contextlib.suppress(BaseException):
                return without_effects(_page_in_own_order, base, value, start, count)
        return _page(base, value, start, count)
    is_array = from_class(kind, "__array_interface__")
    if is_array or is_a(value, (abc.Mapping, abc.Sequence, abc.Set, abc.ValuesView)):
        with contextlib.suppress(BaseException):
            return without_effects(_page, kind, value, start, count)
    return None


def _page(kind: Any, value: Any, start: int, count: int) -> tuple[int, list[tuple[Any, Any]]]:
    pairs = kind.items(value) if issubclass(kind, abc.Mapping) else enumerate(kind.__iter__(value))
    return kind.__len__(value), list(islice(pairs, start, start + count))


def _has_own_order(value: object) -> bool:
    """Whether it is a dict or a set whose class lists it otherwise than it is stored."""
    return is_a(value, (dict, set)) and type(from_class(type(value), "__iter__")) is FunctionType


def _page_in_own_order(
    base: Any, value: Any, start: int, count: int
) -> tuple[int, list[tuple[Any, Any]]]:
    keys = list(islice(type(value).__iter__(value), start, start + count))
    if base is set:
        return set.__len__(value), list(enumerate(keys, start))
    if not all(dict.__contains__(value, key) for key in keys):
        raise KeyError  # it stores them under other keys
    return dict.__len__(value), [(key, dict.get(value, key)) for key in keys]


def is_table(value: object) -> bool:
    return str(type(value).__module__).partition(".")[0] in ("numpy", "pandas", "polars", "torch")


def fields(value: Any) -> list[tuple[str, Any]]:
    """What the object stores, public names first. No property is run."""
    kind = type(value)
    if is_a(value, tuple) and (names := from_class(kind, "_fields")):
        return list(zip(names, tuple.__iter__(value)))
    found = stored_in(value)
    for base in kind.__mro__:
        if "__slots__" in vars(base):
            for name, slot in vars(base).items():
                if type(slot).__name__ == "member_descriptor":
                    try:
                        found[name] = slot.__get__(value)
                    except AttributeError:
                        continue
    for name in _MORE_FIELDS:
        found.update(more if type(more := found.get(name)) is dict else {})
    named = [(str(name), item) for name, item in found.items() if not _is_special(str(name))]
    return sorted(named, key=lambda field: field[0].startswith("_"))


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def preview(value: Any, width: int = WIDTH, within: tuple[int, ...] = ()) -> str:
    """What `repr` gives, abridged. `within` has the ids of the values that it is a part of."""
    try:
        return _preview(value, max(width, 16), within)
    except BaseException as error:  # even an exit, or one bad value would hide the others
        return _unreadable(value, error)


def _unreadable(value: object, error: BaseException) -> str:
    return f"<{type(value).__name__}: repr raised {type(error).__name__}>"


def _preview(value: Any, width: int, within: tuple[int, ...]) -> str:
    if value is None or type(value) in (bool, int, float):
        return _cut(repr(value), width)
    if reprs.is_standard(type(value)):
        return _from_parts(value, width, within)
    if (names := reprs.generated_from(type(value))) is not None:
        stored = dict(fields(value))
        if stored.keys() >= set(names):
            shown = [(name, stored[name]) for name in names]
            return _record(value, reprs.title(type(value)), shown, width, within)
    # Asked for by itself, a table keeps its rows.
    is_whole = width >= _WHOLE_WIDTH and not within
    if not is_whole and (outline := _outline(value, width)):
        return outline
    try:
        text = _without_address(without_effects(repr, value), value)
    except Effect:
        return _from_parts(value, width, within) + ("" if within else _NOT_RUN)
    except BaseException as error:  # as in `__init__`, before it has all its fields
        if not (is_a(value, _TEXTS + _BUILT_IN) or fields(value)):
            return _unreadable(value, error)
        return f"{_from_parts(value, width, within)} [repr raised {type(error).__name__}]"
    if _ONLY_A_CLASS.fullmatch(text) and not callable(value) and fields(value):
        return _from_parts(value, width, within)
    if is_whole:
        return _cut(text, width)
    if is_table(value):  # whose line breaks are only layout
        text = re.sub(r"\n\s*", " ", text[: width * 8]) + "..." * (len(text) > width * 8)
    return _cut(text[: width + 1].replace("\n", "\\n").replace("\r", "\\r"), width)


def _without_address(text: str, value: Any) -> str:
    """`<function f at 0x7f...>` loses its own address. Any other number is data."""
    owner = value.__self__ if type(value) in (MethodType, BuiltinMethodType) else value
    found = _ADDRESS.search(text, 0, 500) if text.startswith("<") else None
    if found and int(found[1], 16) == id(owner):
        return text[: found.start()] + text[found.end() :]
    return text


def _from_parts(value: Any, width: int, within: tuple[int, ...]) -> str:
    """From what it stores, with none of its code run."""
    if is_text(value):
        # The start of a very long text says as much as a full line of it would.
        length = plain_text(value, 0, 0)[1]
        shown = width // 2 if width <= WIDTH < length // 10 else width
        text = repr(plain_text(value, 0, shown)[0]) + ("..." if length > shown else "")
        is_named = is_a(value, bytearray)
        return text.replace("bytearray", type(value).__name__, 1) if is_named else text
    if not (is_a(value, _BUILT_IN[:-1]) and (listed := contents(value, 0, width))):
        name = "namespace" if type(value) is SimpleNamespace else type(value).__name__
        stored = list(stored_in(value).items()) if is_a(value, SimpleNamespace) else fields(value)
        is_in_c = type(new := from_class(type(value), "__new__")) is BuiltinMethodType
        if is_in_c and not (stored or new is object.__new__ or is_a(value, SimpleNamespace)):
            return f"<{name}>"  # it holds more than fields
        return _record(value, name, stored, width, within)
    length, page = listed
    if from_class(type(value), "__repr__") is vars(dict)["__repr__"]:  # which ignores `__iter__`
        length, page = _page(dict, value, 0, width)
    if reprs.lists_pairs(value):
        pairs = (("", pair) for pair in page)
    elif is_a(value, dict):
        page = reprs.commonest(value, width) or page
        pairs = ((preview(key, 40, (*within, id(value))) + ": ", item) for key, item in page)
    else:
        pairs = (("", item) for _, item in page)
    inside = _join(_parts(value, pairs, width, within), length, width, "...")
    return reprs.enclose(value, inside, length)


def _record(
    value: Any, title: str, shown: list[tuple[str, Any]], width: int, within: tuple[int, ...]
) -> str:
    if id(value) in within:
        return "..."
    parts = _parts(value, ((f"{name}=", item) for name, item in shown), width, within)
    return f"{title}({_join(parts, len(shown), width, '+{} more')})"


def _parts(
    whole: object, pairs: Iterable[tuple[str, Any]], width: int, within: tuple[int, ...]
) -> Iterator[str]:
    if len(within) < _MAX_NESTING and id(whole) not in within:
        for label, item in pairs:
            yield label + preview(item, width * 2 // 3 - len(label), (*within, id(whole)))


def _cut(text: str, width: int) -> str:
    return text[:width] + ("..." if len(text) > width else "")


def _outline(value: Any, width: int) -> str | None:
    """In one line, the shape of a table or a large matrix says more than its first cells."""
    if not is_table(value) or not isinstance(getattr(value, "shape", None), tuple):
        return None
    shape = "x".join(map(str, value.shape))
    if hasattr(type(value), "columns"):
        return f"{shape} table of {preview(list(value.columns), width - 20)}"
    if hasattr(type(value), "head"):
        return f"{shape} rows of {value.dtype}, from {preview(list(value.head(5)), width - 30)}"
    if len(value.shape) > 1 and math.prod(value.shape) > _SMALL_MATRIX:
        return f"{shape} of {value.dtype}"
    return None


def _join(parts: Iterator[str], total: int, width: int, rest: str) -> str:
    shown: list[str] = []
    used = 0
    # A long container shows only enough to give its flavour: its length is stated beside it.
    for part in islice(parts, max(3, width // 16) if total > width else total):
        used += len(part) + 2
        if shown and used > width:
            break
        shown.append(part)
    if len(shown) < total:
        shown.append(rest.format(total - len(shown)))
    return ", ".join(shown)
