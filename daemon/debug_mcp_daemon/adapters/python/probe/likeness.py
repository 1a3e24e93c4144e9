"""A copy of what a value holds, to compare with later. It keeps none of the program's objects."""

from __future__ import annotations

import contextlib
import sys
import types
import zlib
from collections import OrderedDict, deque
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from .harmless import STANDARD_LIBRARY
from .previews import fields, is_table, preview

UNSET = "(not set)"
_MOST_ITEMS = 20_000
# An inner container or object takes as long to copy as this many items.
_INNER_COST = 20
_MOST_BYTES = 4 << 20
_DEEPEST = 8
# Kept as they are: they cannot change, and nobody can tell when they die.
_SCALARS = frozenset([type(None), bool, int, float, complex, str, bytes, range])
# These too. By name, since the program may not have imported them.
_NAMED_SCALARS = {"decimal": ("Decimal",), "datetime": ("date", "time", "datetime", "timedelta")}
_CONTAINERS = (OrderedDict, dict, list, tuple, deque, set, frozenset)
_SEALED = (types.ModuleType, types.FunctionType, types.MethodType, type, BaseException)


class Missing:
    """Stands for a variable, attribute or item that does not exist."""


class Likeness(NamedTuple):
    kind: type
    # Of an object. Containers with equal contents are alike.
    identity: int = 0
    length: int = 0
    keys: tuple[Any, ...] = ()
    # So that 1 is not taken for True.
    kinds: tuple[type, ...] = ()
    items: Any = ()


class Copier:
    def __init__(self) -> None:
        self._budget = _MOST_ITEMS
        self._seen: set[int] = set()
        self.is_whole = True

    def copy(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _SCALARS or kind.__name__ in _NAMED_SCALARS.get(kind.__module__, ()):
            return value
        if id(value) in self._seen or issubclass(kind, _SEALED):
            return Likeness(kind, id(value))
        if self._budget <= 0 or depth > _DEEPEST:
            self.is_whole = False
            return Likeness(kind, id(value))
        self._budget -= _INNER_COST
        if not issubclass(kind, _CONTAINERS):
            self._seen.add(id(value))
            return self._object(value, depth)
        base: Any = (
            kind if kind in _CONTAINERS else next(b for b in _CONTAINERS if b in kind.__mro__)
        )
        length, room = base.__len__(value), max(self._budget, 0)
        self.is_whole &= length <= room
        self._budget -= min(length, room)
        self._seen.add(id(value))
        items = self._each(tuple(islice(base.__iter__(value), room)), depth)
        if base in (set, frozenset):
            copy = Likeness(kind, 0, length, items=frozenset(items[1]))
        elif issubclass(base, dict):
            held = self._each(tuple(islice(base.values(value), room)), depth)
            copy = Likeness(kind, 0, length, items[1], *held)
        else:
            copy = Likeness(kind, 0, length, (), *items)
        self._seen.discard(id(value))
        return copy

    def _each(self, items: tuple[Any, ...], depth: int) -> tuple[tuple[type, ...], tuple[Any, ...]]:
        kinds = tuple(map(type, items))
        if _SCALARS.issuperset(kinds):
            return kinds, items
        return kinds, tuple([self.copy(item, depth + 1) for item in items])

    def _object(self, value: Any, depth: int) -> Likeness:
        kind: Any = type(value)
        if not _is_a_librarys(kind):
            stored = fields(value)
        elif (checksum := self._checksum(value)) is not None:
            return Likeness(kind, items=checksum)
        else:  # the rest are its caches and locks
            stored = [field for field in fields(value) if not field[0].startswith("_")]
            self.is_whole &= not is_table(value)
        names, held = zip(*stored) if stored else ((), ())
        return Likeness(kind, id(value), len(names), names, *self._each(held, depth))

    def _checksum(self, value: Any) -> int | None:
        """Of a bytearray, an array or the like."""
        with contextlib.suppress(TypeError, ValueError, BufferError), memoryview(value) as view:
            self.is_whole &= view.nbytes <= _MOST_BYTES
            return zlib.crc32(view.tobytes()) if view.nbytes <= _MOST_BYTES else view.nbytes
        return None


@lru_cache(maxsize=256)
def _is_a_librarys(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__dict__", {}).get("__file__")
    if not file:
        return kind.__module__ != "__main__"
    return "-packages" in file or file.startswith(STANDARD_LIBRARY)


def are_alike(old: Any, new: Any) -> bool:
    return old is new or (type(old) is type(new) and old == new)


def difference(old: Any, new: Any, path: str = "") -> tuple[str, str, str, str | None] | None:
    """The first part that differs: its path, what it was, what it is, and a remark."""
    if are_alike(old, new):
        return None
    if not (type(old) is type(new) is Likeness and old[:2] == new[:2]):
        return _replaced(old, new, path)
    if type(old.items) is not tuple or (old.length != new.length and not (old.keys or new.keys)):
        sizes = f"it had {old.length} items, and has {new.length}"
        return path, _text(old), _text(new), sizes if old.length != new.length else None
    before, after = (dict(zip(each.keys or range(each.length), each.items)) for each in (old, new))
    for key in {**before, **after}:
        step = f".{key}" if old.identity else f"[{_text(key)}]"
        if found := difference(before.get(key, _NONE), after.get(key, _NONE), path + step):
            return found
    if old.length != new.length:
        return path, _text(old), _text(new), f"it had {old.length} items, and has {new.length}"
    return None if old.keys == new.keys else (path, _text(old), _text(new), "in another order")


def _replaced(old: Any, new: Any, path: str) -> tuple[str, str, str, str | None] | None:
    remark = None
    if type(old) is type(new) and type(old) in (str, bytes):
        same = next(
            (i for i, (a, b) in enumerate(zip(old, new)) if a != b), min(len(old), len(new))
        )
        remark = f"they differ from index {same}"
    elif type(old) is type(new) is Likeness:
        remark = "another object"
    elif type(old) is type(new) and repr(old) == repr(new):
        return None  # a NaN, which is unlike itself
    return path, _text(old), _text(new), remark if _text(old) == _text(new) else None


def _text(copy: Any) -> str:
    if type(copy) is not Likeness:
        return preview(copy)
    return UNSET if copy.kind is Missing else f"{copy.kind.__name__}(...)"


MISSING = Missing()
_NONE = Likeness(Missing)
