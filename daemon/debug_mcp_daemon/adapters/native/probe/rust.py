"""The shapes of Rust's values, from their layout. A layout that is not known shows as stored."""

from __future__ import annotations

import contextlib
import re
from itertools import islice
from typing import Callable, Iterator

from . import shapes
from .shapes import Group, Leaf, Part, Raw, Shape, Through

_STANDARD = re.compile(r"(?:std|core|alloc)::(?:\w+::)*(\w+)(?:<|$)")
_UNSIZED_TEXT = re.compile(r"(?:^&(?:mut )?|^\*\w+ |^[\w:]+<)(?:str|std::[\w:]+::(?:Path|OsStr))\b")
_WRAPPERS = ("Cell", "RefCell", "UnsafeCell", "ManuallyDrop", "MaybeDangling", "Pin")
_BUCKETS_AT_ONCE = 4096


def shape(raw: Raw) -> Shape:
    if raw.kind == "void" or raw.type_name == "()":
        return Leaf("()")
    if raw.kind == "float":
        return Leaf(shapes.real(raw).replace("nan", "NaN"))
    if raw.kind == "char" and raw.size == 4 and 0 <= raw.number() < 0x110000:
        return Leaf(shapes.quote(chr(raw.number()), "'"))
    if raw.kind in ("pointer", "reference"):
        if not raw.number():
            return Leaf("NULL")
        is_code = raw.at(0, raw.element()).kind == "other"
        if is_code:
            return Leaf(raw.display())
        target = raw.target()
        # A number would pass for the field's own, or for an address.
        return Through(target, "-> " if raw.may_be_raw and target.kind != "struct" else "")
    if raw.kind != "struct":
        return shapes.plain(raw)
    standard = _STANDARD.match(raw.type_name)
    if held := raw.variant():
        if standard and standard[1] == "Cow":
            return Through(held.fields()[0][1])
        return _stored(held, short_name(held.type_name))
    with contextlib.suppress(LookupError):
        return _wide_pointer(raw) or _standard(standard[1] if standard else "", raw)
    return _stored(raw, "")


def short_name(type_name: str) -> str:
    """`Some` for `core::option::Option<a::B>::Some<a::B>`."""
    bare, count = type_name.replace("->", ""), 1
    while count:
        bare, count = re.subn("<[^<>]*>", "", bare)
    return bare.rpartition("::")[2]


def _stored(raw: Raw, prefix: str) -> Shape:
    fields = raw.fields()
    name = prefix or ("" if raw.type_name.startswith("(") else short_name(raw.type_name))
    if not fields:
        return Leaf(name)
    if all(re.fullmatch(r"__\d+", called) for called, _ in fields):
        return shapes.in_order([it for _, it in sorted(fields, key=lambda f: int(f[0][2:]))], name)
    for _, field in fields:
        field.may_be_raw = True
    return shapes.stored(raw, fields, prefix)


def _wide_pointer(raw: Raw) -> Shape | None:
    fields = dict(raw.fields())
    if list(fields) == ["pointer", "vtable"]:
        if held := raw.trait_object():
            return Through(held, short_name(held.type_name))
        return Leaf(f"{fields['pointer'].number():#x} <its type is not known>")
    if list(fields) != ["data_ptr", "length"]:
        return None
    start, length = fields["data_ptr"], fields["length"].number()
    if _UNSIZED_TEXT.search(raw.type_name):
        return shapes.counted_text(raw, start.number(), length)
    if re.match(r"(&(mut )?|\*\w+ |[\w:]+<)\[", raw.type_name):
        return shapes.side_by_side(raw, start.number(), start.element(), length)
    return None


def _standard(name: str, raw: Raw) -> Shape:
    if name in ("String", "PathBuf", "OsString"):
        return shapes.counted_text(
            raw, raw.find("buf").pointer().number(), raw.find("len").number()
        )
    if name == "Vec":
        start = raw.find("buf").pointer().number()
        return shapes.side_by_side(raw, start, raw.argument(0), raw.find("len").number())
    if name == "VecDeque":
        return _deque(raw)
    if name in ("HashMap", "HashSet"):
        return _keyed(name, raw.find("items").number(), lambda: _buckets(raw.find("table")))
    if name in ("BTreeMap", "BTreeSet"):
        return _keyed(name, raw.find("length").number(), lambda: _tree(raw.find("root")))
    if name in ("Rc", "Arc"):
        return _counted(raw)
    if name in ("Mutex", "RwLock"):
        return Through(raw.find("data"))
    if name == "MaybeUninit":
        return shapes.record([("value", raw.find("value"))], name)
    if name in _WRAPPERS:
        fields = dict(raw.fields())
        return Through(fields.get("value") or next(iter(fields.values())))
    if name.startswith(("NonNull", "NonZero", "Atomic")):
        inner = raw.find("pointer") if name == "NonNull" else raw.scalar()
        inner.may_be_raw = True
        return Through(inner)
    if name == "Range":
        low, high = (shape(raw.find(each)) for each in ("start", "end"))
        if isinstance(low, Leaf) and isinstance(high, Leaf):
            return Leaf(f"{low.text}..{high.text}")
    raise LookupError(name)


def _counted(raw: Raw) -> Shape:
    pointer = raw.find("ptr", "pointer")
    if pointer.kind == "pointer":
        return Through(pointer.target().fields()[-1][1])
    length = pointer.find("length").number()
    first = pointer.find("data_ptr").target().fields()[-1][1]
    # lldb names `Rc<str>` and `Rc<[T]>` by their items alone.
    if _UNSIZED_TEXT.search(raw.type_name) or first.type_name == "unsigned char":
        return shapes.counted_text(raw, first.address() or 0, length)
    return shapes.side_by_side(raw, first.address() or 0, first.type, length)


def _deque(raw: Raw) -> Group:
    head, length = raw.find("head").scalar().number(), raw.find("len").number()
    room, start = raw.find("buf", "cap").scalar().number(), raw.find("buf").pointer().number()
    type = raw.argument(0)
    size = raw.size_of(type)

    def parts(first: int) -> Iterator[Part]:
        for index in range(first, length):
            yield index, raw.at(start + (head + index) % max(room, 1) * size, type)

    return Group("list", length, parts)


def _keyed(name: str, length: int, pairs: Callable[[], Iterator[tuple[Raw, Raw]]]) -> Group:
    def parts(start: int) -> Iterator[Part]:
        page = islice(pairs(), start, length)
        return page if name.endswith("Map") else enumerate((key for key, _ in page), start)

    return Group("map" if name.endswith("Map") else "list", length, parts)


def _buckets(table: Raw) -> Iterator[tuple[Raw, Raw]]:
    """A control byte with its top bit clear marks a full bucket. Buckets lie below the bytes."""
    control, count = table.find("ctrl").pointer().number(), table.find("bucket_mask").number() + 1
    pair = table.argument(0)
    size = table.size_of(pair)
    for first in range(0, count, _BUCKETS_AT_ONCE):
        marks = table.memory(control + first, min(_BUCKETS_AT_ONCE, count - first))
        for index, mark in enumerate(marks, first):
            if mark < 0x80:
                entry = dict(table.at(control - (index + 1) * size, pair).fields())
                yield entry["__0"], entry.get("__1", entry["__0"])


def _tree(root: Raw) -> Iterator[tuple[Raw, Raw]]:
    def walk(node: Raw, height: int) -> Iterator[tuple[Raw, Raw]]:
        fields = dict(node.fields())
        length = fields["len"].number()
        for index in range(length + 1):
            if height:  # the edges follow the part that every node has
                edge = node.memory((node.address() or 0) + node.size + index * word, word)
                yield from walk(node.at(int.from_bytes(edge, "little"), node.type), height - 1)
            if index < length:
                yield slot(fields["keys"], 0, index), slot(fields["vals"], 1, index)

    def slot(slots: Raw, argument: int, index: int) -> Raw:
        type = top.argument(argument)
        return top.at((slots.address() or 0) + index * top.size_of(type), type)

    held = root.variant()
    if held and held.fields():
        pointer = held.find("node").pointer()
        top, word = pointer.target(), pointer.size
        yield from walk(top, held.find("height").number())


def is_returned_as_in_c(raw: Raw) -> bool:
    """Both debuggers look for a result where C would leave it. Rust often packs it otherwise."""
    is_packed = raw.kind in ("struct", "array") and raw.size != 1 and raw.size <= 16
    return not is_packed or raw.type_name.startswith("&")
