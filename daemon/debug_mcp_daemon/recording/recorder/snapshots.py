"""A value as it is now, without running or holding any of it.

A snapshot is a plain value, or (tag, identity, length, keys, items). Its keys are a text where the
object is best shown as one, and None for a sequence. Its items are None where they were not kept.
"""

from __future__ import annotations

import itertools
import types
from collections import OrderedDict, deque
from functools import partial
from itertools import islice
from time import perf_counter
from typing import Any, Callable, NamedTuple
from weakref import ref

from .layout import (
    BOOL,
    BORN,
    EVENT,
    FIRST_TYPE,
    FLAG_BITS,
    HAS_SNAPSHOT,
    INT,
    MOST_NUMBERED,
    NONE,
    TEXT,
)
from .libraries import Reader, reader_of
from .log import Log

MISSING: Any = object()
LARGEST_INT = 2**63 - 1
_TEXT_CHARS, _SHARED_TEXT_CHARS, _INNER_TEXT_CHARS = 2000, 100, 120
_WIDTHS = (20, 6)
# Each site's first few values are always kept. The rest may take this share of the time.
_ALWAYS_KEPT, _TIME_SHARE, _BURST_SECONDS = 4, 0.1, 2.0
_HEAP_TYPE = 1 << 9
_CONTAINERS: tuple[type, ...] = (OrderedDict, dict, list, tuple, set, frozenset, deque, bytearray)
_SCALARS: tuple[type, ...] = (str, bytes, int, float, complex)
# Their reprs are written in C, and call nothing of the program's.
_PRINTABLE = frozenset(
    """builtins.range builtins.complex builtins.builtin_function_or_method builtins.ellipsis
    builtins.NotImplementedType decimal.Decimal datetime.date datetime.timedelta datetime.timezone
    re.Pattern re.Match""".split()
)
_FRAME_NAMES = {"generator": "gi_frame", "coroutine": "cr_frame", "async_generator": "ag_frame"}
_name_of, _bases_of, _namespace_of, _flags_of, _weak_slot_of = (
    vars(type)[name].__get__
    for name in ("__qualname__", "__mro__", "__dict__", "__flags__", "__weakrefoffset__")
)


class Kind(NamedTuple):
    tag: int
    container: Any
    # Shows an object of this type as one text.
    show: Callable[[Any], str] | None
    # The descriptor of an object's `__dict__`.
    namespace: Any
    slots: dict[str, Any]
    is_followed: bool
    frame_name: str | None
    reference: object
    reader: Reader | None
    # Whether it is a dict or a list that keeps an item as it is given.
    stores_plainly: bool


class Camera:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._kinds: dict[int, Kind] = {}
        self._serials: dict[int, tuple[int, object]] = {}
        self._tags, self._numbers = itertools.count(FIRST_TYPE + 1), itertools.count(-1, -1)
        self._heat: dict[int, int] = {}
        self._paid_until = 0.0
        self.keeps_all = False
        log.announce("type", FIRST_TYPE, "object", "", [], "")

    def refresh(self) -> None:
        """A new test deserves its own detail."""
        self._heat.clear()
        self._paid_until = min(self._paid_until, perf_counter() - _BURST_SECONDS / 20)

    def encode(self, value: Any, site: int) -> tuple[int, int, int]:
        """The tag, payload and extra of anything but a float. With no site, no snapshot."""
        cls = type(value)
        if cls is str:
            if len(value) > _SHARED_TEXT_CHARS:
                return TEXT, self._log.text(value[:_TEXT_CHARS]), len(value)
            number = self._log.known.get(value)
            if number is None:
                number = self._log.known[value] = self._log.text(value)
            return TEXT, number, 0
        if value is None:
            return NONE, 0, 0
        if cls is bool:
            return BOOL, value, 0
        if cls is int:
            if -LARGEST_INT < value < LARGEST_INT:
                return INT, value, 0
            return TEXT, self._log.text(_large(value)), 0
        if cls is bytes:
            return TEXT, self._log.text(value[:_TEXT_CHARS]), len(value)
        kind = self._kinds.get(id(cls)) or self._learn(cls)
        identity = self._serial(value, kind) if kind.is_followed else id(value)
        if site:
            heat = self._heat[site] = self._heat.get(site, 0) + 1
            began = perf_counter()
            if heat <= _ALWAYS_KEPT or began > self._paid_until or self.keeps_all:
                number = self._log.text(self._take(value, 0))
                if heat > _ALWAYS_KEPT:
                    owed = (perf_counter() - began) / _TIME_SHARE
                    self._paid_until = max(self._paid_until, began - _BURST_SECONDS) + owed
                return kind.tag, identity, number << FLAG_BITS | HAS_SNAPSHOT
        length = kind.container.__len__(value) if kind.container else 0
        return kind.tag, identity, length << FLAG_BITS

    def kind_of(self, value: object) -> Kind:
        return self._kinds.get(id(type(value))) or self._learn(type(value))

    def stored(self, owner: Any, is_attribute: bool, key: Any) -> Any:
        """An attribute or item, if it can be read without asking the object. Else MISSING."""
        cls = type(owner)
        kind = self._kinds.get(id(cls)) or self._learn(cls)
        if is_attribute:
            if key in kind.slots:
                return _slot(kind.slots[key], owner)
            found = _slot(kind.namespace, owner)
            is_plain = type(found) is dict or type(found) is types.MappingProxyType
            return found.get(key, MISSING) if is_plain and found else MISSING
        if issubclass(cls, dict) and (type(key) is str or type(key) is int):
            return dict.get(owner, key, MISSING)
        if cls is list and type(key) is int and -len(owner) <= key < len(owner):
            return owner[key]
        return MISSING

    def message(self, error: BaseException) -> object:
        """Its text if Python's own code makes that, or else a snapshot of its arguments."""
        arguments = vars(BaseException)["args"].__get__(error)
        is_plain = all(type(each) is str or type(each) is int for each in arguments)
        to_text = _inherited(type(error), "__str__")
        if is_plain and type(to_text) is types.WrapperDescriptorType:
            return to_text(error)[:_TEXT_CHARS]
        return self._take(arguments[0] if len(arguments) == 1 else arguments, 0)

    def _take(self, value: Any, depth: int) -> object:
        cls = type(value)
        if value is None or cls is bool or cls is float:
            return value
        if cls is int:
            return value if -LARGEST_INT < value < LARGEST_INT else _large(value)
        if cls is str or cls is bytes:
            is_short = len(value) <= _INNER_TEXT_CHARS
            return value if is_short else (TEXT, 0, len(value), value[:_INNER_TEXT_CHARS], None)
        kind = self._kinds.get(id(cls)) or self._learn(cls)
        identity = self._serial(value, kind) if kind.is_followed else id(value)
        length = kind.container.__len__(value) if kind.container else 0
        try:
            if kind.show:
                return kind.tag, identity, length, kind.show(value)[:_TEXT_CHARS], None
            if depth < len(_WIDTHS):
                length, keys, items = _parts(value, kind, length, _WIDTHS[depth])
                depth += 1
                keys = keys and [k if type(k) is str else self._take(k, depth) for k in keys]
                return kind.tag, identity, length, keys, [self._take(i, depth) for i in items]
        # Another thread has changed it, the stack is full, or a reader does not find its fields.
        except (RuntimeError, LookupError, TypeError):
            pass
        return kind.tag, identity, length, None, None

    def _serial(self, value: Any, kind: Kind) -> int:
        """Unlike an address, it is never used again."""
        address = id(value)
        known = self._serials.get(address)
        if known is None:
            forget = partial(self._serials.pop, address)  # in C: nothing traces it
            known = self._serials[address] = next(self._numbers), ref(value, forget)
            if kind.frame_name and (frame := getattr(value, kind.frame_name)):
                self._log.add(EVENT.pack(BORN, MOST_NUMBERED, 0, id(frame), known[0], 0))
            elif type(value) is types.ModuleType:
                path = _module_namespace(value).get("__file__")
                self._log.announce("namespace", known[0], path if type(path) is str else "")
        return known[0]

    def _learn(self, cls: type) -> Kind:
        bases = _bases_of(cls)
        names = [_full_name(base) for base in bases]
        container = next((each for each in _CONTAINERS if issubclass(cls, each)), None)
        slots = {
            name: slot
            for base in bases
            if "__slots__" in _namespace_of(base)
            for name, slot in _namespace_of(base).items()
            if type(slot) is types.MemberDescriptorType
        }
        if issubclass(cls, BaseException):
            slots = {"args": vars(BaseException)["args"], **slots}
        own = _inherited(cls, "__dict__")
        is_real = type(own) is types.GetSetDescriptorType or type(own) is types.MemberDescriptorType
        frame_name = _FRAME_NAMES.get(names[0].replace("builtins.", "", 1))
        # NumPy and PyTorch refuse some operations on an object that has a weak reference.
        minds = issubclass(cls, type) or any(n.startswith(("numpy.", "torch.")) for n in names)
        is_followed = bool(_flags_of(cls) & _HEAP_TYPE and _weak_slot_of(cls) and not minds)
        reader = reader_of(bases, names)
        is_overridden = type(_inherited(cls, "__iter__")) is types.FunctionType
        order = "own" if reader else "unknown" if container and is_overridden else ""
        if (tag := next(self._tags)) > MOST_NUMBERED:
            tag = FIRST_TYPE
        else:
            shape = "array" if names[0] == "numpy.ndarray" else ""
            shape = container.__name__ if container else shape
            lineage = list(zip(names, map(id, bases)))
            self._log.announce("type", tag, _name_of(cls), shape, lineage, order)
        kind = self._kinds[id(cls)] = Kind(
            tag,
            container,
            _way_to_show(cls, names),
            own if is_real else None,
            slots,
            is_followed or bool(frame_name) or cls is types.ModuleType,
            frame_name,
            ref(cls, partial(self._kinds.pop, id(cls))),
            reader,
            issubclass(cls, (dict, list))
            and type(_inherited(cls, "__setitem__")) is not types.FunctionType,
        )
        return kind


def _parts(value: Any, kind: Kind, length: int, width: int) -> tuple[int, Any, Any]:
    """How many items or fields there are, and the keys and values of the first."""
    if kind.reader:
        return kind.reader(value, width)
    if (container := kind.container) is None:
        found = _slot(kind.namespace, value)
        fields = found.copy() if type(found) is dict and len(found) < 1000 else {}
        for name, slot in kind.slots.items():
            if (item := _slot(slot, value)) is not MISSING:
                fields[name] = item
        return len(fields), list(islice(fields, width)), list(islice(fields.values(), width))
    if container is dict or container is OrderedDict:
        # An OrderedDict's own order would cost a call of each key's `__hash__`.
        is_plain = container is OrderedDict and all(type(k) is str for k in dict.keys(value))
        pairs = list(islice((OrderedDict if is_plain else dict).items(value), width))
        return length, [key for key, _ in pairs], [item for _, item in pairs]
    is_named = container is tuple and type(value) is not tuple
    names = _inherited(type(value), "_fields") if is_named else None
    keys = list(names[:width]) if type(names) is tuple else None
    return length, keys, list(islice(container.__iter__(value), width))


def _way_to_show(cls: type, names: list[str]) -> Callable[[Any], str] | None:
    name = _name_of(cls)
    if issubclass(cls, type):
        return lambda value: f"<class {_full_name(value)}>"
    if issubclass(cls, types.ModuleType):
        return lambda value: f"<module {_module_namespace(value).get('__name__')}>"
    if cls is types.FunctionType or names[0].replace("builtins.", "", 1) in _FRAME_NAMES:
        return lambda value: f"<{name} {value.__qualname__}>"
    if cls is types.MethodType:
        return _method_text
    if "enum.Enum" in names:
        return lambda value: f"{name}.{_enum_namespace(value).get('_name_')}"
    if names[0] == "numpy.ndarray" or (names[0].startswith("numpy.") and "numpy.generic" in names):
        return _array_text
    if names[0] in ("datetime.datetime", "datetime.time"):
        return _time_text
    if cls is bytearray:
        return lambda value: f"bytearray({bytes(value[:_INNER_TEXT_CHARS])!r})"
    if names[0] in _PRINTABLE:
        return repr
    for base in _SCALARS:
        if issubclass(cls, base):
            return partial(_scalar_text, name, base)
    return None


def _module_namespace(module: Any) -> Any:
    return vars(types.ModuleType)["__dict__"].__get__(module)


def _enum_namespace(member: Any) -> Any:
    return _inherited(type(member), "__dict__").__get__(member)


def _method_text(method: Any) -> str:
    is_plain = type(method.__func__) is types.FunctionType
    return f"<method {method.__func__.__qualname__}>" if is_plain else "<method>"


def _scalar_text(name: str, base: Any, value: Any) -> str:
    if base is str or base is bytes:
        return f"{name}({base.__getitem__(value, slice(_TEXT_CHARS))!r})"
    return f"{name}({_large(int.__int__(value)) if base is int else base.__repr__(value)})"


def _time_text(value: Any) -> str:
    """A time zone may be the program's own class."""
    zone = type(value.tzinfo)
    if value.tzinfo is None or _full_name(zone) == "datetime.timezone":
        return repr(value)
    return f"{repr(value.replace(tzinfo=None))[:-1]}, tzinfo=<{_name_of(zone)}>)"


def _array_text(value: Any) -> str:
    if value.dtype.kind not in "biufcU":
        return f"<array of shape {value.shape}>"
    if not value.shape:
        return repr(value.item())
    first = repr(value.flat[: _WIDTHS[0]].tolist())[:-1] + ", ..." * (value.size > _WIDTHS[0])
    return f"array({first}]" + (f", shape={value.shape})" if value.ndim > 1 else ")")


def _large(number: int) -> Any:
    """Python refuses to print a very long one."""
    bits = number.bit_length()
    return number if bits < 4000 else (FIRST_TYPE, 0, 0, f"<int of {bits} bits>", None)


def _slot(slot: Any, owner: object) -> Any:
    try:
        return slot and slot.__get__(owner)
    except (AttributeError, TypeError):
        return MISSING


def _inherited(cls: type, name: str) -> Any:
    """Not getattr(), which may ask the metaclass."""
    spaces = map(_namespace_of, _bases_of(cls))
    return next((space[name] for space in spaces if name in space), None)


def _full_name(cls: type) -> str:
    module = vars(type)["__module__"].__get__(cls) if not _flags_of(cls) & _HEAP_TYPE else None
    module = module or _namespace_of(cls).get("__module__")
    return f"{module if type(module) is str else '?'}.{_name_of(cls)}"
