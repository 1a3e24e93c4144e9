"""A value in one short line, at a cost that does not grow with the value."""

from __future__ import annotations

import enum
import math
import re
from collections import abc, deque
from itertools import islice
from typing import Any, Iterable, Iterator

WIDTH = 100
_WHOLE_WIDTH = 1000
_MAX_NESTING = 4
_SMALL_MATRIX = 16
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_TEXTS = (str, bytes, bytearray)
_BRACKETS = ((list, "[]"), (deque, "[]"), (tuple, "()"), (set, "{}"), (frozenset, "{}"))


def is_a(value: object, kinds: Any) -> bool:
    """Not isinstance(), which asks the object, and so wakes a lazy proxy."""
    return issubclass(type(value), kinds)


def is_text(value: object) -> bool:
    return is_a(value, _TEXTS) and not is_a(value, enum.Enum)


def is_container(value: Any) -> bool:
    if is_text(value) or hasattr(type(value), "_fields"):
        return False
    is_array = hasattr(type(value), "__array_interface__") and value.ndim > 0
    return is_array or is_a(value, (abc.Mapping, abc.Sequence, abc.Set, abc.ValuesView))


def is_table(value: object) -> bool:
    return type(value).__module__.partition(".")[0] in ("numpy", "pandas", "polars", "torch")


def fields(value: Any) -> list[tuple[str, Any]]:
    """What the object stores, public names first. No property is run."""
    kind = type(value)
    if is_a(value, tuple) and hasattr(kind, "_fields"):
        return list(zip(kind._fields, value))
    try:
        found = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        found = {}
    for base in kind.__mro__:
        if "__slots__" in vars(base):
            for name, slot in vars(base).items():
                if type(slot).__name__ == "member_descriptor":
                    try:
                        found[name] = slot.__get__(value)
                    except AttributeError:
                        continue
    named = [(str(name), item) for name, item in found.items() if not str(name).startswith("__")]
    return sorted(named, key=lambda field: field[0].startswith("_"))


def preview(value: Any, width: int = WIDTH, nesting: int = 0) -> str:
    try:
        return _preview(value, max(width, 16), nesting)
    except Exception as error:
        return f"<{type(value).__name__}: repr raised {type(error).__name__}>"


def _preview(value: Any, width: int, nesting: int) -> str:
    kind = type(value)
    if value is None or kind in (bool, float):
        return repr(value)
    if is_text(value):
        # The start of a very long text says as much as a full line of it would.
        shown = width // 2 if width <= WIDTH < len(value) // 10 else width
        return repr(value[:shown]) + ("..." if len(value) > shown else "")

    def parts(pairs: Iterable[tuple[str, Any]]) -> Iterator[str]:
        for label, item in pairs if nesting < _MAX_NESTING else ():
            yield label + preview(item, width * 2 // 3 - len(label), nesting + 1)

    if is_a(value, dict):
        pairs = ((preview(key, 40, nesting + 1) + ": ", item) for key, item in value.items())
        return "{" + _join(parts(pairs), len(value), width, "...") + "}"
    for container, brackets in _BRACKETS:
        if is_a(value, container) and not hasattr(kind, "_fields") and len(value):
            inside = _join(parts(("", item) for item in value), len(value), width, "...")
            comma = "," if container is tuple and len(value) == 1 else ""
            return brackets[0] + inside + comma + brackets[1]
    # Asked for by itself, a table keeps its rows.
    is_whole = width >= _WHOLE_WIDTH and not nesting
    if not is_whole and (outline := _outline(value, width)):
        return outline
    if not _has_only_fields_to_show(kind):
        text = repr(value)
        if not (_ADDRESS.search(text[:500]) and not callable(value) and fields(value)):
            text = _ADDRESS.sub("", text[: width * 4])
            text = text if is_whole else " ".join(text.split())
            return text[:width] + ("..." if len(text) > width else "")
    stored = fields(value)
    inside = _join(parts((f"{n}=", item) for n, item in stored), len(stored), width, "+{} more")
    return f"{kind.__name__}({inside})"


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


def _has_only_fields_to_show(kind: Any) -> bool:
    """Generated reprs print every field in full, however large."""
    generated = ("__dataclass_fields__", "__attrs_attrs__", "__pydantic_fields__")
    is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    is_plain = kind.__repr__ is object.__repr__ or kind.__name__ == "SimpleNamespace"
    return is_plain or is_named_tuple or any(hasattr(kind, name) for name in generated)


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
