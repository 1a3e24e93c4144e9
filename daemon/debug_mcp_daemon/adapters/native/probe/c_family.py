"""The shapes of C's and C++'s values."""

from __future__ import annotations

import contextlib
import re

from . import shapes
from .shapes import Leaf, Raw, Shape, Text, Through

_STANDARD = re.compile(r"std::(?:__\w+::)?(\w+)<")
_JSON = re.compile(r"nlohmann::(?:\w+::)?basic_json<(?!.*>::\w+$)")
_CHARACTERS = ("char", "wchar_t", "char8_t", "char16_t", "char32_t")


def shape(raw: Raw) -> Shape:
    if raw.kind == "reference":
        return Through(raw.target())
    if raw.kind == "pointer":
        return _pointer(raw)
    if raw.kind == "float":
        return Leaf(re.sub(r"\.0$", "", shapes.real(raw)))
    if _is_character(raw):
        code = raw.number()
        is_shown = 0 <= code < (128 if raw.size == 1 else 0xD800)
        return Leaf(f"{code} " + shapes.quote(chr(code), "'") if is_shown else str(code))
    if raw.kind == "array":
        return _array(raw)
    if raw.kind != "struct":
        return shapes.plain(raw)
    if standard := _STANDARD.match(raw.type_name):
        with contextlib.suppress(LookupError):  # another library's, or another version's
            return _standard(standard[1], raw)
    if _JSON.match(raw.type_name):
        with contextlib.suppress(LookupError):
            return _json(raw)
    stored = (field for field in raw.fields() if not field[0].startswith("_vptr"))
    return raw.formatted() or shapes.stored(raw, list(stored))


def _is_character(raw: Raw) -> bool:
    return raw.type_name in _CHARACTERS or raw.label.endswith("wchar_t")


def _may_be_text(raw: Raw) -> bool:
    return raw.type_name.endswith("signed char") and "int8" not in raw.label


def _pointer(raw: Raw) -> Shape:
    address = raw.number()
    if not address:
        return Leaf("NULL")
    first = raw.at(address, raw.element())
    if first.kind == "other":  # a function, which the debugger names
        return Leaf(raw.display())
    if first.kind == "void" or not first.size:
        return Leaf(hex(address))
    try:
        raw.memory(address, 1)
    except shapes.Unreadable:
        return Leaf(f"{address:#x} <unreadable>")
    if _is_character(first) or _may_be_text(first):
        return shapes.terminated_text(raw, address, first.size)
    return Through(raw.target(), "-> ")


def _array(raw: Raw) -> Shape:
    first = raw.at(0, raw.element())
    if not raw.size:  # its length is known only to the program
        return Leaf(hex(raw.address() or 0))
    if _is_character(first) or _may_be_text(first):
        text = shapes.before_nul(data := raw.data(), first.size)
        is_all = text and text.isascii() and text == data.rstrip(b"\0")
        if _is_character(first) or (is_all and text.decode().isprintable()):
            return Text(lambda most: text[:most], shapes.encoding(first.size))
    return shapes.array(raw)


def _json(raw: Raw) -> Shape:
    """nlohmann's has a tag that names the valid member of its union."""
    tag = raw.find("m_type")
    name = tag.enumerators()[tag.number()].rpartition("::")[2]
    if name in ("null", "discarded"):
        return Leaf(name)
    held = dict(raw.find("m_value").fields())[name]
    return Through(held.target() if held.kind == "pointer" else held)


def _standard(name: str, raw: Raw) -> Shape:
    """Those that the debuggers' formatters show differently, cut short, or not at all."""
    if name in ("basic_string", "basic_string_view"):
        names = ("_M_p", "_M_string_length") if name == "basic_string" else ("_M_str", "_M_len")
        start, length = map(raw.find, names)
        width = raw.at(0, start.element()).size
        return shapes.counted_text(raw, start.number(), length.number(), width)
    if name == "vector" and (start := raw.find("_M_start")).kind == "pointer":
        size = raw.find("_M_finish").number() - start.number()
        count = size // raw.at(0, start.element()).size
        return shapes.side_by_side(raw, start.number(), start.element(), count)
    if name == "array":
        return shapes.array(raw.first(lambda _, field: field.kind == "array"))
    if name == "pair":
        return shapes.record([(each, raw.find(each)) for each in ("first", "second")], "", "tuple")
    if name == "optional":
        return Through(raw.find("_M_value")) if raw.find("_M_engaged").number() else Leaf("nullopt")
    if name == "shared_ptr":
        return _pointer(raw.find("_M_ptr"))
    if name == "unique_ptr" and "default_delete" in raw.type_name:
        return _pointer(raw.pointer())
    if name == "atomic":
        return Through(raw.find("_M_i"))
    held = raw.formatted() if name in ("variant", "tuple") else None
    if isinstance(held, shapes.Group) and (items := [item for _, item in held.parts(0)]):
        return Through(items[0]) if name == "variant" else shapes.in_order(items)
    raise LookupError(name)
