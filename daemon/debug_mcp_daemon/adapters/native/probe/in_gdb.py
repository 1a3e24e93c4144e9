"""GDB's values and frames."""

from __future__ import annotations

import contextlib
import re
import sys
from itertools import islice
from typing import Any, Callable, Iterator

import gdb  # type: ignore[import-not-found, import-untyped, unused-ignore]

from . import entry
from .calls import Calls, Debugger, Place
from .frames import COMPILERS_OWN, Frame, Variable
from .rust import short_name
from .shapes import OPTIMIZED_OUT, Group, Leaf, Part, Raw, Refusal, Shape, Through, Unreadable

_KINDS = {
    gdb.TYPE_CODE_BOOL: "bool",
    gdb.TYPE_CODE_INT: "int",
    gdb.TYPE_CODE_CHAR: "char",
    gdb.TYPE_CODE_FLT: "float",
    gdb.TYPE_CODE_ENUM: "enum",
    gdb.TYPE_CODE_PTR: "pointer",
    gdb.TYPE_CODE_REF: "reference",
    gdb.TYPE_CODE_RVALUE_REF: "reference",
    gdb.TYPE_CODE_ARRAY: "array",
    gdb.TYPE_CODE_STRUCT: "struct",
    gdb.TYPE_CODE_UNION: "struct",
    gdb.TYPE_CODE_VOID: "void",
}
# How libstdc++'s printers give a length.
_LENGTH = re.compile(r"(?:of length|with) (\d+)")
_COUNTED_ITEMS = 1000
_WIDE_TAG = "unreadable: GDB cannot read an enum with a 128-bit tag"


class _Raw(Raw):
    def __init__(self, value: Any, type: Any = None) -> None:
        self._value = value
        self.type = value.type if type is None else type
        self._bare = self.type.strip_typedefs().unqualified()
        self.kind = _KINDS.get(self._bare.code, "other")
        self.size = self._bare.sizeof
        self.is_union = self._bare.code == gdb.TYPE_CODE_UNION

    @property
    def type_name(self) -> str:  # type: ignore[override]
        return self._bare.name or str(self._bare)

    @property
    def label(self) -> str:  # type: ignore[override]
        return re.sub(r" (?=\[\d)", "", str(self.type))

    def check(self) -> None:
        if self.kind not in ("struct", "array") and self._value.is_optimized_out:
            raise Unreadable(OPTIMIZED_OUT)
        if self.kind in ("struct", "array") and self.address() is None:
            whole = self._value.format_string(raw=True, max_depth=0)
            if whole == f"<{OPTIMIZED_OUT}>":
                raise Unreadable(OPTIMIZED_OUT)

    def address(self) -> int | None:
        address = self._value.address
        return None if address is None else int(address)

    def data(self) -> bytes:
        address = self.address()
        return self.memory(address, self.size) if address else bytes(self._value.bytes)

    def number(self) -> int:
        if self._value.is_optimized_out:
            raise Unreadable(OPTIMIZED_OUT)
        return int(self._value)

    def display(self) -> str:
        return str(self._value)

    def enumerators(self) -> dict[int, str]:
        return {it.enumval % (1 << 8 * self.size): it.name for it in self._bare.fields()[::-1]}

    def fields(self) -> list[tuple[str, Raw]]:
        stored = (field for field in self._bare.fields() if hasattr(field, "bitpos"))
        return [(field.name or "", _Raw(self._value[field])) for field in stored]

    def variant(self) -> Raw | None:
        # GDB has already left out the variants that it is not.
        fields = self._bare.fields()
        if not fields or not (last := fields[-1]).name:
            return None
        is_enum = (last.type.name or "").startswith(f"{self.type_name}::{last.name}")
        variants = [it for it in fields if it.name and not it.artificial]
        if is_enum and len(variants) > 1:  # of a value in a register, only its printer does that
            said = self._value.format_string(raw=True, max_depth=1)
            name = re.match(rf"{re.escape(self.type_name)}::(\w+)", said)
            if not (last := next((it for it in variants if name and it.name == name[1]), None)):
                raise Unreadable("unreadable: GDB cannot tell its variant")
        return _Raw(self._value[last]) if is_enum else None

    def has_variant(self, name: str) -> bool:
        if self.kind == "enum":
            return name in map(short_name, self.enumerators().values())
        with contextlib.suppress(gdb.error):
            return bool(gdb.lookup_type(f"{self.type_name}::{name}").name)
        return False

    def target(self) -> Raw:
        if _is_fatal(self.element()):
            return _Unread(self.element(), _WIDE_TAG)
        target = self._value.referenced_value()
        with contextlib.suppress(gdb.error):
            if target.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT:
                actual = target.dynamic_type
                target = target if actual == target.type else target.cast(actual)
        return _Raw(target)

    def trait_object(self) -> Raw | None:
        gdb.set_convenience_variable("_debug_mcp", self._value)
        with contextlib.suppress(gdb.error):
            return _Raw(gdb.parse_and_eval("*$_debug_mcp"))
        return None

    def element(self) -> Any:
        return self._bare.target()

    def argument(self, index: int) -> Any:
        return self._bare.template_argument(index)

    def item(self, index: int) -> Raw:
        return _Raw(self._value[index])

    def at(self, address: int, type: Any) -> Raw:
        if not address or type.strip_typedefs().code in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC):
            return _Unread(type, "unreadable")
        if _is_fatal(type):
            return _Unread(type, _WIDE_TAG)
        return _Raw(gdb.Value(address).cast(type.pointer()).dereference())

    def memory(self, address: int, size: int) -> bytes:
        try:
            return bytes(gdb.selected_inferior().read_memory(address, size))
        except (gdb.error, OverflowError):
            raise Unreadable("unreadable") from None

    def formatted(self) -> Shape | None:
        printer = gdb.default_visualizer(self._value)
        if printer is None:
            return None
        said = printer.to_string() if hasattr(printer, "to_string") else None
        if not hasattr(printer, "children"):
            return Through(_Raw(said)) if isinstance(said, gdb.Value) else Leaf(self.display())
        hint = printer.display_hint() if hasattr(printer, "display_hint") else None
        # Past the bound that the host has put on GDB's own listings.
        listing = getattr(printer, "all_children", printer.children)

        def parts(start: int) -> Iterator[Part]:
            children = ((name, _Raw(gdb.Value(item))) for name, item in listing())
            if hint == "map":
                pairs = ((key, item) for (_, key), (_, item) in zip(children, children))
                return islice(pairs, start, None)
            named = ((n if not n.startswith("[") else i, it) for i, (n, it) in enumerate(children))
            return islice(named, start, None)

        stated = _LENGTH.search(said) if isinstance(said, str) else None
        length = int(stated[1]) if stated else sum(1 for _ in islice(parts(0), _COUNTED_ITEMS))
        is_named = any(isinstance(name, str) for name, _ in islice(parts(0), 1))
        style = "map" if hint == "map" else "record" if is_named else "list"
        return Group(style, length if stated or length < _COUNTED_ITEMS else None, parts)


class _Unread(_Raw):
    """A type whose value cannot be had."""

    def __init__(self, type: Any, why: str) -> None:
        super().__init__(None, type)
        self.why = why

    def check(self) -> None:
        raise Unreadable(self.why)


def _is_fatal(type: Any) -> bool:
    """GDB crashes on reading a Rust enum whose tag has 128 bits, such as `Option<u128>`."""
    bare = type.strip_typedefs()
    if bare.code == gdb.TYPE_CODE_ARRAY:
        return _is_fatal(bare.target())
    if bare.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) or bare.alignof < 16:
        return False
    stored = (field for field in bare.fields() if hasattr(field, "bitpos"))
    return any(it.type.sizeof > 8 if it.artificial else _is_fatal(it.type) for it in stored)


class _Frame(Frame):
    def __init__(self, _id: int) -> None:
        # The request that carries the question has selected it.
        self._frame = gdb.selected_frame()
        place = self._frame.find_sal()
        self._table = place.symtab
        self.path, self.line = place.symtab.fullname() if place.symtab else "", place.line
        self.is_rust = self._frame.language() == "rust"

    def variables(self) -> list[Variable]:
        found: list[Variable] = []
        with contextlib.suppress(RuntimeError):  # it has no debug info
            block = self._frame.block()
            while block and not block.is_static:
                found[:0] = self._declared(block)
                block = None if block.function else block.superblock
        return found

    def globals(self) -> list[Variable]:
        if not self._table:
            return []
        blocks = (self._table.global_block(), self._table.static_block())
        return [variable for block in blocks for variable in self._declared(block)]

    def _declared(self, block: Any) -> list[Variable]:
        found = []
        for symbol in block:
            is_named = symbol.is_constant and block.superblock and not block.is_static
            if not (symbol.is_argument or symbol.is_variable or is_named):
                continue
            if COMPILERS_OWN.match(symbol.name):
                continue
            is_static = symbol.addr_class == gdb.SYMBOL_LOC_STATIC
            role = "argument" if symbol.is_argument else "static" if is_static else "local"
            is_here = symbol.symtab and symbol.symtab.fullname() == self.path
            found.append(
                Variable(symbol.name, self._read(symbol), role, symbol.line if is_here else 0)
            )
        return sorted(
            found, key=lambda it: (it.role != "argument", it.role != "argument" and it.line)
        )

    def _read(self, symbol: Any) -> Raw:
        if _is_fatal(symbol.type):
            return _Unread(symbol.type, _WIDE_TAG)
        try:
            return _Raw(symbol.value(self._frame))
        except gdb.error:
            return _Unread(symbol.type, "unreadable")

    def evaluate(self, text: str) -> Raw | None:
        for each in self.variables() if self.is_rust else ():
            if _is_fatal(each.raw.type) and each.name in re.findall(r"\w+", text):
                raise Refusal(f"{each.name} is {_WIDE_TAG}.")
        try:
            value = gdb.parse_and_eval(text)
            if value.type.code != gdb.TYPE_CODE_VOID and value.type.sizeof <= 8:
                value.fetch_lazy()  # a bad address is the expression's error
        except gdb.error as error:
            raise Refusal(str(error)) from None
        return None if value.type.code == gdb.TYPE_CODE_VOID else _Raw(value)

    def returned(self) -> Raw | None:
        value = _finished.get("finish-value")
        return _Raw(value) if value is not None and self._frame.newer() is None else None

    def pc(self) -> int:
        return int(self._frame.pc())

    def instruction(self, address: int) -> tuple[str, int, int] | None:
        if not (block := self._function()).start <= address < block.end:
            return None
        [found] = self._frame.architecture().disassemble(address)
        return found["asm"], found["length"], gdb.find_pc_line(address).line

    def _function(self) -> Any:
        block = self._frame.block()
        while not block.function:
            block = block.superblock
        return block

    def begins_its_line(self) -> bool:
        block = self._function()
        own = (entry for entry in self._table.linetable() if entry.line == self.line)
        starts = [entry.pc for entry in own if block.start <= entry.pc < block.end]
        return bool(starts) and self._frame.newer() is None and self._frame.pc() == min(starts)


class _Listener(gdb.Breakpoint):  # type: ignore[misc, unused-ignore]
    passed: Callable[[int], None]

    def stop(self) -> bool:
        self.passed(gdb.selected_thread().global_num)
        return False


def _locations(breakpoint: int) -> list[Any]:
    return [
        it for point in gdb.breakpoints() if point.number == breakpoint for it in point.locations
    ]


class _Debugger(Debugger):
    def state(self) -> str:
        # It takes no question while the program runs.
        return "stopped" if gdb.selected_inferior().pid else "unstarted"

    def places(self, breakpoint: int) -> Iterator[Place]:
        for location in (it for it in _locations(breakpoint) if it.enabled):
            block = gdb.block_for_pc(location.address)
            while block and block.superblock and not block.superblock.is_static:
                block = block.superblock
            if block and block.function and block.start <= location.address:
                name = block.function.print_name
                yield Place(breakpoint, location.address, block.start, block.end, name)

    def enable(self, place: Place, is_enabled: bool) -> None:
        for location in _locations(place.breakpoint):
            if location.address == place.address:
                location.enabled = is_enabled

    def code(self, start: int, end: int) -> Iterator[str]:
        return (
            it["asm"] for it in gdb.selected_inferior().architecture().disassemble(start, end - 1)
        )

    def positions(self) -> list[tuple[int, int]]:
        found, selected, frame = [], gdb.selected_thread(), gdb.selected_frame()
        for thread in gdb.selected_inferior().threads():
            thread.switch()
            found.append((thread.global_num, gdb.newest_frame().pc()))
        selected.switch()
        frame.select()
        return found

    def listen(self, address: int, passed: Callable[[int], None]) -> Callable[[], object]:
        with gdb.with_parameter("language", "c"):
            listener = _Listener(f"*{address:#x}", internal=True)
        listener.passed = passed
        return lambda: listener.delete()


_entries = Calls(_Debugger())


_finished: dict[str, Any] = {}


def _on_stop(event: Any) -> None:
    _finished.clear()
    _finished.update(getattr(event, "details", {}))


# For each call into the program that is under way: whether it was running before.
_calls: list[bool] = []


def _on_call(event: Any) -> None:
    """GDB's adapter takes the program for running after a call in a call, as `f("text")` makes."""
    with contextlib.suppress(KeyError, AttributeError, IndexError):  # in another version
        events = sys.modules["gdb.dap.events"]
        if isinstance(event, gdb.InferiorCallPreEvent):
            _calls.append(events._infcall_was_running)
        elif not _calls.pop() and events.inferior_running:
            vars(events)["_infcall_was_running"] = False
            events._on_inferior_call(event)


gdb.events.stop.connect(_on_stop)
gdb.events.inferior_call.connect(_on_call)


def call(packed: str) -> None:
    gdb.write(entry.answer(packed, _Frame, _entries))
