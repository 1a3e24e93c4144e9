"""Well-known containers whose items are not where they seem. None of their Python code is run."""

from __future__ import annotations

from functools import partial
from itertools import chain, islice
from typing import Any, Callable, Tuple

# Given a value and a count: how many items it has, and the keys and values of the first.
Reader = Callable[[Any, int], Tuple[int, Any, Any]]
_PLAIN_KEYS = (str, int, float, bytes)


def _field(value: object, name: str) -> Any:
    return object.__getattribute__(value, "__dict__")[name]


def _sorted_list(value: Any, count: int) -> tuple[int, Any, Any]:
    rows = _field(value, "_lists")
    return sum(map(len, rows)), None, list(islice(chain.from_iterable(rows), count))


def _sorted_set(value: Any, count: int) -> tuple[int, Any, Any]:
    return _sorted_list(_field(value, "_list"), count)


def _sorted_dict(value: Any, count: int) -> tuple[int, Any, Any]:
    keys = _sorted_set(value, count)[2]
    if all(type(key) in _PLAIN_KEYS for key in keys):
        return dict.__len__(value), keys, [dict.get(value, key) for key in keys]
    # To look another key up would call its `__hash__`.
    by_address = {id(key): item for key, item in dict.items(value)}
    return dict.__len__(value), keys, [by_address[id(key)] for key in keys]


def _multidict(base: Any, value: Any, count: int) -> tuple[int, Any, Any]:
    pairs = list(islice(base.items(value), count))
    keys = [str.__getitem__(key, slice(None)) for key, _ in pairs]
    return base.__len__(value), keys, [item for _, item in pairs]


_IN_PYTHON = {
    "sortedcontainers.sortedlist.SortedList": _sorted_list,
    "sortedcontainers.sortedset.SortedSet": _sorted_set,
    "sortedcontainers.sorteddict.SortedDict": _sorted_dict,
}
_IN_C = ("multidict._multidict.MultiDict", "multidict._multidict.MultiDictProxy")


def reader_of(bases: tuple[type, ...], names: list[str]) -> Reader | None:
    for base, name in zip(bases, names):
        if name in _IN_C:
            return partial(_multidict, base)
        if name in _IN_PYTHON:
            return _IN_PYTHON[name]
    return None
