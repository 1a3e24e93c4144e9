"""The reprs that print all of a value, however large, and that a preview therefore imitates."""

from __future__ import annotations

import heapq
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from operator import itemgetter
from types import FunctionType, SimpleNamespace
from typing import Any

from .harmless import from_class

_MAX_RANKED = 200_000
_BARE = (dict, list, tuple)
_NAMED = (set, frozenset, deque, OrderedDict, defaultdict, Counter)
_STANDARD = {
    id(vars(kind)["__repr__"])
    for kind in (object, SimpleNamespace, str, bytes, bytearray, *_BARE, *_NAMED)
}


def is_standard(kind: type) -> bool:
    return id(from_class(kind, "__repr__")) in _STANDARD


def lists_pairs(container: object) -> bool:
    return sys.version_info < (3, 12) and issubclass(type(container), OrderedDict)


def commonest(mapping: Any, count: int) -> list[tuple[Any, Any]] | None:
    """A Counter prints its largest counts first."""
    if not issubclass(type(mapping), Counter) or dict.__len__(mapping) > _MAX_RANKED:
        return None
    if not set(map(type, dict.values(mapping))) <= {int, float, bool}:
        return None
    return heapq.nlargest(count, dict.items(mapping), key=itemgetter(1))


def title(record: type) -> str:
    """A dataclass prints where it was defined, and attrs the classes around it."""
    if from_class(record, "__attrs_attrs__") is not None:
        return record.__qualname__.rpartition(">.")[2]
    return record.__qualname__ if from_class(record, "__dataclass_params__") else record.__name__


def enclose(container: Any, inside: str, length: int) -> str:
    """Put around a container's items what its repr would."""
    kind = type(container)
    if issubclass(kind, tuple):
        return f"({inside}{',' * (length == 1)})"
    is_list = issubclass(kind, (list, deque)) or lists_pairs(container)
    text = f"[{inside}]" if is_list else f"{{{inside}}}"
    if not issubclass(kind, _NAMED) or (kind is set and length):
        return text
    if issubclass(kind, defaultdict):
        factory = vars(defaultdict)["default_factory"].__get__(container)
        text = f"{factory if factory is None or type(factory) is type else '...'}, {text}"
    elif issubclass(kind, deque):
        limit = vars(deque)["maxlen"].__get__(container)
        text += "" if limit is None else f", maxlen={limit}"
    elif not length:
        text = ""
    return f"{kind.__name__}({text})"


def generated_from(kind: type) -> list[str] | None:
    """The fields that a record's repr prints. None if it may print anything else."""
    owner = vars(next(base for base in kind.__mro__ if "__repr__" in vars(base)))
    computes_fields = type(from_class(kind, "__getattribute__")) is FunctionType
    if type(function := owner["__repr__"]) is not FunctionType or computes_fields:
        return None
    function = vars(function).get("__wrapped__", function)
    file = getattr(getattr(function, "__code__", None), "co_filename", "")
    module = str(getattr(function, "__globals__", {}).get("__name__"))
    if "_fields" in owner and module == "collections":
        return list(owner["_fields"])
    if "__dataclass_fields__" in owner and _is_made_by_dataclasses(function):
        declared = owner["__dataclass_fields__"].values()
        return [each.name for each in declared if each.repr and each._field_type.name == "_FIELD"]
    if "__attrs_attrs__" in owner and file.startswith("<attrs generated"):
        shown = [each for each in owner["__attrs_attrs__"] if each.repr]
        return [each.name for each in shown] if all(each.repr is True for each in shown) else None
    return _of_a_model(kind) if module == "pydantic.main" else None


def _is_made_by_dataclasses(function: Any) -> bool:
    code = getattr(function, "__code__", None)
    return bool(code and code.co_filename == "<string>" and "__qualname__" in code.co_names)


def _of_a_model(kind: type) -> list[str] | None:
    declared = from_class(kind, "__pydantic_fields__")
    is_stock = str(from_class(kind, "__repr_args__").__module__).startswith("pydantic.")
    has_more = from_class(kind, "__pydantic_computed_fields__")
    has_more = has_more or (from_class(kind, "model_config") or {}).get("extra") == "allow"
    if declared is None or has_more or not is_stock:
        return None
    return [name for name, field in declared.items() if field.repr]
