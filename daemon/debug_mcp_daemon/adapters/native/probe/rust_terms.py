"""Evaluates Rust from the values' layout. lldb would read it as C++, and GDB knows only a part."""

from __future__ import annotations

import math
import operator
import re
import struct
from typing import Any, Callable, NamedTuple

from . import rust
from .describing import MOST_KEYS, Describer, only_its_code_can_index
from .shapes import MAX_TEXT_BYTES, Group, Raw, Refusal, Text, Through, quote

_COMPARISONS = dict(zip("== != < <= > >=".split(), "eq ne lt le gt ge".split()))
_ARITHMETIC = dict(zip("+ - * & | ^ >>".split(), "add sub mul and_ or_ xor rshift".split()))
# These mean the same, and bind alike, in C++.
_SHARED = (*_COMPARISONS, "&&", "||", "+", "-", "*", "/", "%")
_IS_VARIANT = {"is_some": "Some", "is_none": "None", "is_ok": "Ok", "is_err": "Err"}
_SEARCHES = {"starts_with": str.startswith, "ends_with": str.endswith, "contains": str.__contains__}


class Unknown(Exception):
    """It is for the debugger to evaluate, or to refuse."""


class _Variant(NamedTuple):
    name: str
    parts: list[Any]


class _Single(float):
    """An f32."""


class _Character(str):
    __slots__ = ()


class Evaluator:
    """Each node gives a value of the program, as a `Raw`, or else one that was worked out."""

    def __init__(self, describer: Describer, variable: Callable[[str], Raw]) -> None:
        self._describer, self._name = describer, variable

    def is_plain(self, node: list[Any]) -> bool:
        """Whether both debuggers get it right, and so may judge it at each hit by themselves."""
        kind = node[0]
        if kind == "binary":
            return node[1] in _SHARED and all(map(self.is_plain, node[2:]))
        if kind == "unary":
            is_logical = node[1] == "!" and (node[2][0] in ("binary", "unary") or self._is(node[2]))
            return (node[1] == "-" or is_logical) and self.is_plain(node[2])
        return kind == "literal" or self._is(node, "int")

    def _is(self, node: list[Any], other: str = "") -> bool:
        """Whether it is a variable or a field, as stored, that is a bool or of this other kind."""
        raw = self._stored(node)
        return raw is not None and raw.kind in ("bool", other) and raw.size <= 8

    def _stored(self, node: list[Any]) -> Raw | None:
        if node[0] == "name":
            return self._name(node[1])
        owner = self._stored(node[1]) if node[0] == "field" else None
        if owner and owner.kind in ("pointer", "reference"):
            owner = owner.target()
        if owner is None or owner.kind != "struct":
            return None
        owner.check()
        return dict(owner.fields()).get(node[2])

    def result(self, node: list[Any]) -> Raw | str:
        found = self._evaluate(node)
        if isinstance(found, Raw):
            return found
        if isinstance(found, (str, _Variant)):
            raise Unknown
        if isinstance(found, _Single):
            shorter = (float(f"{found:.{digits}g}") for digits in range(1, 10))
            found = next((it for it in shorter if _single(it) == found), found)
        return repr(found).lower().replace("nan", "NaN")

    def _evaluate(self, node: list[Any]) -> Any:
        return node[1] if node[0] in ("literal", "spelled") else self._run(*node)

    def _run(self, kind: str, *parts: Any) -> Any:
        return getattr(self, f"_{kind}")(*parts)

    def _character(self, text: str, is_byte: bool) -> int | str:
        return ord(text) if is_byte else _Character(text)

    def _variant(self, path: str, *parts: list[Any]) -> _Variant:
        return _Variant(path.rpartition("::")[2], [*map(self._evaluate, parts)])

    def _field(self, owner: list[Any], name: str) -> Raw:
        return self._describer.child(self._container(owner)[0], name, _called(owner))

    def _index(self, owner: list[Any], key: list[Any]) -> Raw:
        value = self._value(self._evaluate(_unborrowed(key)))
        if not isinstance(value, (int, str)):
            raise Unknown
        step = quote(value) if isinstance(value, str) else str(value).lower()
        raw, group = self._container(owner)
        if group.style == "tuple" and isinstance(value, int):  # whose fields are not its items
            raise Refusal(only_its_code_can_index(_called(owner), f"[{step}]"))
        return self._describer.child(raw, f"[{step}]", _called(owner))

    def _container(self, node: list[Any]) -> tuple[Raw, Group]:
        raw = self._evaluate(node)
        if isinstance(raw, Raw) and isinstance(shape := self._describer.resolve(raw)[0], Group):
            return raw, shape
        raise Unknown

    def _unary(self, sign: str, node: list[Any]) -> Any:
        found = self._evaluate(node)
        if sign == "*" and isinstance(found, Raw):
            found.check()
            if isinstance(shape := rust.shape(found), Through):
                return shape.inner
        elif sign in "!-":
            value = self._value(found)
            if sign == "!" and isinstance(value, bool):
                return not value
            if sign == "!":
                raise Refusal("! is evaluated only on a bool.")
            if _is_number(value):
                return type(value)(-value)
        raise Unknown

    def _binary(self, sign: str, left: list[Any], right: list[Any]) -> Any:
        if sign in ("&&", "||"):
            first = self._truth(left)
            return self._truth(right) if first == (sign == "&&") else first
        if sign in _COMPARISONS:
            sides = [self._evaluate(_unborrowed(side)) for side in (left, right)]
            if (left, right) == (_unborrowed(left), _unborrowed(right)):
                self._refuse_pointers(sides)
            return self._compare(sign, *sides)
        a, b = _alike(*(self._value(self._evaluate(side)) for side in (left, right)))
        is_logic = sign in "&|^" and isinstance(a, bool) and isinstance(b, bool)
        if not (is_logic or (_is_number(a) and type(a) is type(b))):
            raise Unknown
        if sign in _ARITHMETIC:
            result = getattr(operator, _ARITHMETIC[sign])(a, b)
        elif sign not in "/%" or not b:
            raise Unknown
        elif isinstance(a, float):
            result = a / b if sign == "/" else math.fmod(a, b)
        else:  # towards zero
            quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
            result = quotient if sign == "/" else a - b * quotient
        return _single(result) if isinstance(a, _Single) else result

    def _truth(self, node: list[Any]) -> bool:
        if isinstance(value := self._value(self._evaluate(node)), bool):
            return value
        raise Refusal("&& and || take only a bool.")

    def _refuse_pointers(self, sides: list[Any]) -> None:
        """Neither debugger tells a reference from a raw pointer, which compares by address."""
        pointers = [it for it in sides if isinstance(it, Raw) and it.kind == "pointer"]
        if not pointers or any(isinstance(it, _Variant) for it in sides):
            return
        if not any(isinstance(self._value(it), str) for it in sides):
            raise Refusal("write *a to compare a value, or `a as usize` for an address.")

    def _compare(self, sign: str, left: Any, right: Any) -> bool:
        for raw, wanted in ((left, right), (right, left)):
            if isinstance(raw, Raw) and isinstance(wanted, _Variant) and sign in ("==", "!="):
                return self._holds(raw, wanted) == (sign == "==")
        a, b = _alike(self._value(left), self._value(right))
        a, b = (it.number() if isinstance(it, Raw) and it.kind == "enum" else it for it in (a, b))
        if isinstance(a, Raw) or isinstance(b, Raw):
            raise Refusal("only numbers, text and variants can be compared. Compare their parts.")
        if isinstance(a, str) != isinstance(b, str):
            raise Refusal("text cannot be compared with a number.")
        return bool(getattr(operator, _COMPARISONS[sign])(a, b))

    def _holds(self, raw: Raw, wanted: _Variant) -> bool:
        raw = self._beyond_pointers(raw)
        if not raw.has_variant(wanted.name):  # a constant, perhaps
            raise Unknown
        held = self._held(raw)
        if held.name == wanted.name and len(held.parts) != len(wanted.parts):
            raise Refusal(f"{held.name} holds {len(held.parts)} values.")
        pairs = zip(held.parts, wanted.parts)
        return held.name == wanted.name and all(self._compare("==", *pair) for pair in pairs)

    def _held(self, raw: Raw) -> _Variant:
        shape = self._describer.resolve(raw)[0]
        if isinstance(shape, Group):
            return _Variant(shape.prefix, [part for _, part in shape.parts(0)])
        return _Variant(getattr(shape, "text", ""), [])

    def _cast(self, node: list[Any], type: str) -> Any:
        found = self._evaluate(node)
        is_stored = isinstance(found, Raw) and found.kind in ("pointer", "enum")
        value = found.number() if is_stored else self._value(found)
        value = ord(value) if isinstance(value, _Character) else value
        sized = re.fullmatch(r"([iu])(8|16|32|64|128|size)", type)
        if isinstance(value, (int, float)) and type in ("f32", "f64"):
            return _single(value) if type == "f32" else float(value)
        if not (sized and isinstance(value, (int, float))):
            raise Unknown
        span = 1 << (8 * struct.calcsize("P") if sized[2] == "size" else int(sized[2]))
        least = -span // 2 if sized[1] == "i" else 0
        if isinstance(value, float):
            return 0 if math.isnan(value) else int(max(least, min(value, least + span - 1)))
        return (value - least) % span + least

    def _method(self, owner: list[Any], name: str, *nodes: list[Any]) -> Any:
        """Only the standard library's types come as text, lists and maps."""
        found = self._evaluate(owner)
        arguments = [self._evaluate(_unborrowed(node)) for node in nodes]
        if name == "is_null" and isinstance(found, Raw) and found.kind == "pointer":
            return not found.number()
        value = self._value(found)
        if isinstance(value, str):
            return _of_text(value, name, [*map(self._value, arguments)])
        if not isinstance(value, Raw):
            raise Unknown
        if re.match(r"core::(option::Option|result::Result)<", value.type_name):
            held = self._held(value)
            if name in _IS_VARIANT:
                return held.name == _IS_VARIANT[name]
            if name == "unwrap" and held.name in ("Some", "Ok"):
                return held.parts[0]
            raise Refusal(f"unwrap() on {held.name}.") if name == "unwrap" else Unknown
        shape = self._describer.resolve(value)[0]
        if not isinstance(shape, Group) or shape.style not in ("list", "map"):
            raise Unknown
        if name in ("len", "is_empty"):
            return shape.length if name == "len" else not shape.length
        if name == ("contains_key" if shape.style == "map" else "contains") and len(nodes) == 1:
            if (shape.length or 0) > MOST_KEYS:
                raise Refusal(f"{_called(owner)} has over {MOST_KEYS} items to search.")
            items = (part[shape.style == "list"] for part in shape.parts(0))
            return any(self._compare("==", item, arguments[0]) for item in items)
        raise Unknown

    def _beyond_pointers(self, raw: Raw) -> Raw:
        for _ in range(12):
            raw.check()
            if not isinstance(shape := rust.shape(raw), Through):
                return raw
            raw = shape.inner
        raise Unknown

    def _value(self, found: Any) -> Any:
        """A number, a bool or text as Python's own. Anything else stays as it is."""
        if isinstance(found, _Variant):  # or a constant, or a static
            raise Unknown
        if not isinstance(found, Raw):
            return found
        raw = self._beyond_pointers(found)
        if raw.kind == "char" and raw.size == 4:
            return _Character(chr(raw.number()))
        if raw.kind in ("int", "char", "bool"):
            return bool(raw.number()) if raw.kind == "bool" else raw.number()
        if raw.kind == "float" and raw.size in (4, 8):
            [number] = struct.unpack("f" if raw.size == 4 else "d", raw.data())
            return _Single(number) if raw.size == 4 else number
        if isinstance(shape := rust.shape(raw), Text):
            return shape.read(MAX_TEXT_BYTES).decode(errors="surrogateescape")
        return raw


def _of_text(text: str, method: str, arguments: list[Any]) -> Any:
    if method in ("len", "is_empty"):
        return len(text.encode(errors="surrogateescape")) if method == "len" else not text
    if method == "as_str":
        return text
    if method in _SEARCHES and len(arguments) == 1 and isinstance(arguments[0], str):
        return _SEARCHES[method](text, arguments[0])
    raise Unknown


def _unborrowed(node: list[Any]) -> list[Any]:
    return _unborrowed(node[2]) if node[:2] == ["unary", "&"] else node


def _called(node: list[Any]) -> str:
    return str(node[-1]) if node[0] in ("name", "field") else "it"


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def _single(number: float) -> _Single:
    is_too_large = abs(number) >= 2**128 - 2**103
    return _Single(
        number * math.inf if is_too_large else struct.unpack("f", struct.pack("f", number))[0]
    )


def _alike(a: Any, b: Any) -> tuple[Any, Any]:
    """A literal beside an f32 is one too."""
    if _Single in (type(a), type(b)) and _is_number(a) and _is_number(b):
        return _single(a), _single(b)
    return a, b
