"""A value as a debugger holds it, and the few shapes in which it can be shown."""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from typing import Any, Callable, Iterator, NamedTuple, Sequence, Tuple, Union

OPTIMIZED_OUT = "optimized out"
ONE_OF = "one of "
MAX_TEXT_BYTES = 64 << 20
_PAGE_BYTES = 4096


class Unreadable(Exception):
    """Its words are shown in place of the value."""


class Refusal(Exception):
    """A question that has no answer, as opposed to a fault."""


class Raw(ABC):
    # bool, int, char, float, enum, pointer, reference, array, struct, void or other.
    kind: str
    # The debugger's own object for the type, its name without aliases, and its name as declared.
    type: Any
    type_name: str
    label: str
    size: int
    is_union = False
    # In Rust, where neither debugger tells a raw pointer from a reference.
    may_be_raw = False

    @abstractmethod
    def check(self) -> None:
        """Raise `Unreadable` if the debugger does not have it."""

    @abstractmethod
    def address(self) -> int | None: ...

    @abstractmethod
    def data(self) -> bytes: ...

    @abstractmethod
    def number(self) -> int:
        """Of an integer, a character, an enumeration or a pointer."""

    @abstractmethod
    def display(self) -> str:
        """The debugger's own text."""

    @abstractmethod
    def enumerators(self) -> dict[int, str]: ...

    @abstractmethod
    def fields(self) -> list[tuple[str, Raw]]:
        """As stored. A base class is named by its type."""

    @abstractmethod
    def variant(self) -> Raw | None:
        """The one that a Rust enum holds. None for any other struct."""

    @abstractmethod
    def has_variant(self, name: str) -> bool:
        """Whether it is a Rust enum that could hold this one."""

    @abstractmethod
    def target(self) -> Raw:
        """What a pointer or a reference leads to."""

    @abstractmethod
    def trait_object(self) -> Raw | None:
        """What a Rust `dyn` pointer leads to, if its type can be found."""

    @abstractmethod
    def element(self) -> Any:
        """The type of an array's items, or of a pointer's target."""

    @abstractmethod
    def argument(self, index: int) -> Any:
        """A type that its own is generic over."""

    @abstractmethod
    def item(self, index: int) -> Raw:
        """Of an array."""

    @abstractmethod
    def at(self, address: int, type: Any) -> Raw:
        """Another value of the same program."""

    @abstractmethod
    def memory(self, address: int, size: int) -> bytes: ...

    @abstractmethod
    def formatted(self) -> Shape | None:
        """As the debugger's formatter for this type has it, if there is one."""

    def size_of(self, type: Any) -> int:
        """Not of a value: GDB gives a Rust enum the size of the variant that it holds."""
        return self.at(0, type).size

    def find(self, *names: str) -> Raw:
        """Each name's nearest field, however the library's version has wrapped it."""
        found = self
        for name in names:
            found = found.first(lambda called, _, name=name: called == name)  # type: ignore[misc]
        return found

    def pointer(self) -> Raw:
        """Itself, or the first pointer that it wraps."""
        return self if self.kind == "pointer" else self.first(lambda _, it: it.kind == "pointer")

    def scalar(self) -> Raw:
        return self if self.kind != "struct" else self.first(lambda _, it: it.kind != "struct")

    def first(self, is_wanted: Callable[[str, Raw], bool]) -> Raw:
        level: list[Raw] = [self]
        while level:
            fields = [field for each in level if each.kind == "struct" for field in each.fields()]
            for name, field in fields:
                if is_wanted(name, field):
                    return field
            level = [field for _, field in fields]
        raise LookupError(self.type_name)


class Leaf(NamedTuple):
    text: str


class Text(NamedTuple):
    # Gives up to so many bytes from the start.
    read: Callable[[int], bytes]
    encoding: str = "utf-8"


# A field's name, an item's position or an entry's key, and its value.
Part = Tuple[Union[str, int, Raw], Raw]


class Group(NamedTuple):
    # list, map, record or tuple.
    style: str
    length: int | None
    # From a position on.
    parts: Callable[[int], Iterator[Part]]
    prefix: str = ""
    # The address and size of its items, if they lie side by side.
    span: tuple[int, int] | None = None


class Through(NamedTuple):
    """A pointer or a wrapper, shown as what it holds."""

    inner: Raw
    # Put before a number or the like, which would otherwise pass for the pointer's own.
    mark: str = ""


Shape = Union[Leaf, Text, Group, Through]


def record(fields: Sequence[Part], prefix: str = "", style: str = "record") -> Group:
    return Group(style, len(fields), lambda start: iter(fields[start:]), prefix)


def stored(raw: Raw, fields: Sequence[Part], prefix: str = "") -> Group:
    """Only one of a union's members is valid, and nothing says which."""
    return record(fields, ONE_OF if raw.is_union and len(fields) > 1 else prefix)


def in_order(items: Sequence[Raw], prefix: str = "") -> Group:
    return record(list(enumerate(items)), prefix, "tuple")


def array(raw: Raw) -> Group:
    each = raw.at(0, raw.element()).size
    length, address = raw.size // each if each else 0, raw.address()

    def parts(start: int) -> Iterator[Part]:
        return ((index, raw.item(index)) for index in range(start, length))

    return Group("list", length, parts, span=(address, raw.size) if address else None)


def side_by_side(owner: Raw, address: int, type: Any, length: int) -> Group:
    size = owner.size_of(type)
    if length < 0:
        raise Unreadable("unreadable")
    if length and size:
        owner.memory(address + length * size - 1, 1)  # garbage seldom gets past this

    def parts(start: int) -> Iterator[Part]:
        return ((index, owner.at(address + index * size, type)) for index in range(start, length))

    return Group("list", length, parts, span=(address, length * size))


def counted_text(owner: Raw, address: int, length: int, width: int = 1) -> Text:
    size = length * width
    if size:
        owner.memory(address + size - 1, 1)
    return Text(
        lambda most: owner.memory(address, min(size, most)) if size else b"", encoding(width)
    )


def terminated_text(owner: Raw, address: int, width: int = 1) -> Text:
    def read(most: int) -> bytes:
        pages, at = [], address
        while at < address + most:
            page = owner.memory(at, _PAGE_BYTES - at % _PAGE_BYTES)
            pages.append(before_nul(page, width))
            if len(pages[-1]) < len(page):
                break
            at += len(page)
        return b"".join(pages)[:most]

    return Text(read, encoding(width))


def before_nul(data: bytes, width: int) -> bytes:
    end = data.find(bytes(width))
    while end > 0 and end % width:
        end = data.find(bytes(width), end + 1)
    return data if end < 0 else data[:end]


def encoding(width: int) -> str:
    return {2: "utf-16-le", 4: "utf-32-le"}.get(width, "utf-8")


def quote(text: str, mark: str = '"') -> str:
    named = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\0", "\\": "\\\\", mark: "\\" + mark}

    def escape(character: str) -> str:
        if "\udc80" <= character <= "\udcff":  # a byte that is not part of a character
            return f"\\x{ord(character) - 0xDC00:02x}"
        return named.get(character) or (
            character if character.isprintable() else ascii(character)[1:-1]
        )

    return mark + "".join(map(escape, text)) + mark


def real(raw: Raw) -> str:
    """The fewest digits that give the same number back."""
    if raw.size not in (4, 8):
        return raw.display()
    code = "f" if raw.size == 4 else "d"
    [number] = struct.unpack(code, raw.data())
    for digits in range(1, 10) if raw.size == 4 else ():
        short = float(f"{number:.{digits}g}")
        if abs(short) < 3.4028235e38 and struct.pack(code, short) == raw.data():
            return repr(short)
    return repr(number)


def plain(raw: Raw) -> Shape:
    """What C, C++ and Rust have in common."""
    if raw.kind == "bool":
        return Leaf({0: "false", 1: "true"}.get(raw.number()) or str(raw.number()))
    if raw.kind in ("int", "char"):
        return Leaf(str(raw.number()))
    if raw.kind == "enum":
        name = raw.enumerators().get(raw.number() % (1 << 8 * raw.size))
        return Leaf(name.rpartition("::")[2] if name else str(raw.number()))
    if raw.kind == "array":
        return array(raw)
    return Leaf(raw.display())
