"""lldb's values and frames."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Callable, Iterator

import lldb  # type: ignore[import-not-found, import-untyped, unused-ignore]

from . import entry
from .calls import Calls, Debugger, Place
from .frames import COMPILERS_OWN, Frame, Variable
from .rust import short_name
from .shapes import OPTIMIZED_OUT, Group, Leaf, Part, Raw, Refusal, Shape, Unreadable

# lldb-dap's frame ids hold the thread's index above this many bits.
_FRAME_BITS = 19
_KINDS = {
    lldb.eTypeClassEnumeration: "enum",
    lldb.eTypeClassPointer: "pointer",
    lldb.eTypeClassReference: "reference",
    lldb.eTypeClassArray: "array",
    lldb.eTypeClassStruct: "struct",
    lldb.eTypeClassClass: "struct",
    lldb.eTypeClassUnion: "struct",
}
_BASIC_KINDS = {
    lldb.eBasicTypeVoid: "void",
    lldb.eBasicTypeBool: "bool",
    lldb.eBasicTypeChar32: "char",
    **dict.fromkeys((lldb.eBasicTypeFloat, lldb.eBasicTypeDouble), "float"),
}
_ROLES = {lldb.eValueTypeVariableArgument: "argument", lldb.eValueTypeVariableLocal: "local"}
_NOT_KEPT = re.compile("optimized out|not available|no location|empty constant|DW_OP|register")
_MAP = re.compile(r"std::(__\w+::)?\w*map<")
# The type of a buffer's capacity, whose upper half of values an enum may use as its tags.
_CAPACITY = re.compile(r"::(UsizeNoHighBit|Cap)$")
_MANY_ROUNDS = 50
_LOW = 0xFFFFFFFF
# lldb's error for an expression of type void.
_NO_RESULT = 0x1001
_NOT_PARSED = (lldb.eErrorTypeExpression, lldb.eExpressionParseError)


class _Raw(Raw):
    def __init__(self, value: Any) -> None:
        self._value = value.GetNonSyntheticValue() if value.IsSynthetic() else value
        self.type = value.GetType()
        self._bare = self.type.GetCanonicalType().GetUnqualifiedType()
        self.size = self._bare.GetByteSize()
        self.is_union = self._bare.GetTypeClass() == lldb.eTypeClassUnion
        self.kind = _KINDS.get(self._bare.GetTypeClass()) or _BASIC_KINDS.get(
            self._bare.GetBasicType(),
            "int" if self._bare.GetTypeFlags() & lldb.eTypeIsInteger else "other",
        )

    @property
    def type_name(self) -> str:  # type: ignore[override]
        return self._bare.GetName() or ""

    @property
    def label(self) -> str:  # type: ignore[override]
        name = self.type.GetDisplayTypeName() or ""
        return self.type.GetName() if name.endswith("<>") else name

    def check(self) -> None:
        error = self._value.GetError()
        if error.Fail() and self.kind != "void" and (self.size or not self.type.IsValid()):
            is_gone = _NOT_KEPT.search(error.GetCString() or "")
            raise Unreadable(OPTIMIZED_OUT if is_gone else "unreadable")

    def address(self) -> int | None:
        address = self._value.GetLoadAddress()
        return None if address == lldb.LLDB_INVALID_ADDRESS else int(address)

    def data(self) -> bytes:
        self.check()
        data = self._value.GetData().ReadRawData(lldb.SBError(), 0, self.size)
        if data is None:
            raise Unreadable("unreadable")
        return bytes(data)

    def number(self) -> int:
        self.check()
        type = self._bare.GetEnumerationIntegerType() if self.kind == "enum" else self._bare
        is_signed = bool(type.GetTypeFlags() & lldb.eTypeIsSigned)
        if self.size > 8:
            return int.from_bytes(self.data(), "little", signed=is_signed)
        error, value = lldb.SBError(), self._value
        number = value.GetValueAsSigned(error) if is_signed else value.GetValueAsUnsigned(error)
        if error.Fail():
            raise Unreadable("unreadable")
        return int(number)

    def display(self) -> str:
        return " ".join(filter(None, [self._value.GetValue(), self._value.GetSummary()]))

    def enumerators(self) -> dict[int, str]:
        members = list(self._bare.GetEnumMembers())[::-1]
        return {it.GetValueAsUnsigned() % (1 << 8 * self.size): it.GetName() for it in members}

    def fields(self) -> list[tuple[str, Raw]]:
        children = map(self._child, range(self._value.GetNumChildren()))
        fields: list[tuple[str, Raw]] = [(it.GetName() or "", _Raw(it)) for it in children if it]
        if not fields and re.search(r"::(Ok<void,|Some<void>|Err<.*, void>$)", self.type_name):
            return [("__0", self.at(0, self.type.GetBasicType(lldb.eBasicTypeVoid)))]  # a `()`
        return fields

    def _child(self, index: int) -> Any:
        return self._value.GetChildAtIndex(index, lldb.eNoDynamicValues, False)

    def _variants(self) -> dict[str, dict[str, Raw]]:
        """lldb lists each as `$variant$TAG`. One without a tag is what any other value means."""
        if self._bare.GetFieldAtIndex(0).GetName() != "$variants$":
            return {}
        listed = [(name[9:], dict(it.fields())) for name, it in self.fields()[0][1].fields()]
        # It gives each 128-bit tag as 16. Such tags count up from 0.
        is_wide = len(listed) > 1 and all(tag == "16" for tag, _ in listed)
        return {str(index) if is_wide else tag: it for index, (tag, it) in enumerate(listed)}

    def variant(self) -> Raw | None:
        if not (variants := self._variants()):
            return None
        untagged = variants.pop("", {}).get("value")
        tag = next((each["$discr$"] for each in variants.values() if "$discr$" in each), None)
        if tag is None:
            return untagged or next(iter(variants.values()))["value"]
        number = tag.number()
        # lldb keeps only the low 32 bits of a variant's tag, so the rest are judged here.
        if untagged and tag.size >= 8:
            is_capacity = _holds_a_capacity(untagged, _place(tag))
            if not (number >> 63 if is_capacity else -_LOW <= number <= _LOW):
                return untagged
        mask = min(_LOW, (1 << 8 * tag.size) - 1)
        held = [it["value"] for key, it in variants.items() if int(key) & mask == number & mask]
        if len(held) > 1 or not (held or untagged):
            raise Unreadable("unreadable: lldb cannot tell its variant")
        return held[0] if held else untagged

    def has_variant(self, name: str) -> bool:
        names = [it["value"].type_name for it in self._variants().values()]
        return name in map(short_name, names or self.enumerators().values())

    def target(self) -> Raw:
        pointer = self._value.GetDynamicValue(lldb.eDynamicDontRunTarget)
        return _Raw((pointer if pointer.IsValid() else self._value).Dereference())

    def trait_object(self) -> Raw | None:
        fields, target = dict(self.fields()), self._value.GetTarget()
        address = fields["vtable"].number()
        for table in target.FindGlobalVariables(r"::\{vtable\}$", 100_000, lldb.eMatchTypeRegex):
            named = re.search(r"<(.*) as .*>::\{vtable\}$", table.GetName())
            if named and table.GetLoadAddress() == address:
                for type in target.FindTypes(named[1]):
                    return self.at(fields["pointer"].number(), type)
        return None

    def element(self) -> Any:
        is_array = self.kind == "array"
        declared = self.type.GetArrayElementType() if is_array else self.type.GetPointeeType()
        if declared.IsValid():
            return declared
        return self._bare.GetArrayElementType() if is_array else self._bare.GetPointeeType()

    def argument(self, index: int) -> Any:
        type = self._bare.GetTemplateArgumentType(index)
        if not type.IsValid():
            raise LookupError(self.type_name)
        return type

    def item(self, index: int) -> Raw:
        return _Raw(self._child(index))

    def at(self, address: int, type: Any) -> Raw:
        made = _Raw(self._value.CreateValueFromAddress("item", address, type))
        if not made.type.IsValid():  # void, or a function
            made.kind = "other" if type.GetCanonicalType().IsFunctionType() else "void"
        return made

    def memory(self, address: int, size: int) -> bytes:
        error, target = lldb.SBError(), self._value.GetTarget()
        if not 0 < address < 1 << 64:
            raise Unreadable("unreadable")
        data = target.GetProcess().ReadMemory(address, size, error)
        if error.Fail() or len(data) < size:
            # A core dump leaves out what is in the binary.
            data = target.ReadMemory(
                target.ResolveLoadAddress(address), size, error := lldb.SBError()
            )
        if error.Fail() or not data:
            raise Unreadable("unreadable")
        return bytes(data)

    def formatted(self) -> Shape | None:
        listed = self._value.GetSyntheticValue()
        if not (listed.IsValid() and listed.IsSynthetic()):
            summary = self._value.GetSummary()
            return Leaf(summary.strip()) if summary else None
        length, is_map = listed.GetNumChildren(), _MAP.match(self.type_name)

        def parts(start: int) -> Iterator[Part]:
            for index in range(start, length):
                child = listed.GetChildAtIndex(index)
                item, name = _Raw(child), child.GetName() or ""
                if is_map:
                    yield item.find("first"), item.find("second")
                else:
                    yield index if name.startswith("[") else name, item

        is_named = length and not is_map and isinstance(next(parts(0))[0], str)
        if is_named and (summary := self._value.GetSummary() or "").startswith('"'):
            return Leaf(summary)
        return Group("map" if is_map else "record" if is_named else "list", length, parts)


def _place(raw: Raw) -> int:
    if (address := raw.address()) is None:
        raise Unreadable("unreadable: lldb cannot tell its variant")
    return address


def _holds_a_capacity(raw: Raw, address: int) -> bool:
    if raw.kind not in ("struct", "array") or not _place(raw) <= address < _place(raw) + raw.size:
        return False
    if _CAPACITY.search(raw.type_name):
        return True
    assert isinstance(raw, _Raw)
    if raw.kind == "array":
        return _holds_a_capacity(raw.item(0), address)
    if variants := raw._variants():
        return "" in variants and _holds_a_capacity(variants[""]["value"], address)
    return any(_holds_a_capacity(field, address) for _, field in raw.fields())


class _Frame(Frame):
    def __init__(self, debugger: Any, id: int) -> None:
        self._target = debugger.GetSelectedTarget()
        self._thread = self._target.GetProcess().GetThreadByIndexID(id >> _FRAME_BITS)
        self._frame = self._thread.GetFrameAtIndex(id & (1 << _FRAME_BITS) - 1)
        if not self._frame.IsValid():
            raise Refusal("The frame is gone.")
        place = self._frame.GetLineEntry()
        self.path, self.line = place.GetFileSpec().fullpath or "", place.GetLine()
        self.is_rust = self._frame.GetCompileUnit().GetLanguage() == lldb.eLanguageTypeRust

    def variables(self) -> list[Variable]:
        found: list[Variable] = []
        block = self._frame.GetBlock()
        while block.IsValid():
            values = block.GetVariables(self._frame, True, True, True, lldb.eNoDynamicValues)
            found[:0] = self._declared(values)
            if block.IsInlined():
                break
            block = block.GetParent()
        return found

    def globals(self) -> list[Variable]:
        return self._declared(self._frame.GetVariables(False, False, True, True))

    def _declared(self, values: Any) -> list[Variable]:
        found = []
        for value in values:
            name, declared = value.GetName() or "<", value.GetDeclaration()
            if COMPILERS_OWN.match(name):
                continue
            line = declared.GetLine() if declared.GetFileSpec().fullpath == self.path else 0
            role = _ROLES.get(value.GetValueType(), "static")
            found.append(Variable(name.lstrip(":"), _Raw(self._relocated(value)), role, line))
        return sorted(
            found, key=lambda it: (it.role != "argument", it.role != "argument" and it.line)
        )

    def _relocated(self, value: Any) -> Any:
        """For a pointer that was optimized into a constant, lldb gives its address in the file."""
        if not (value.GetType().IsPointerType() and value.GetLocation() == "scalar"):
            return value
        number, said = value.GetValueAsUnsigned(), lldb.SBCommandReturnObject()
        pc = self._frame.GetPC() - bool(self._frame.GetFrameID())
        commands = self._target.GetDebugger().GetCommandInterpreter()
        commands.HandleCommand(f"image lookup --verbose --address {pc}", said)
        constant = rf'"{re.escape(value.GetName())}".*DW_OP_addr {number:#x}, DW_OP_stack_value'
        if not re.search(constant, said.GetOutput() or ""):
            return value
        loaded = self._frame.GetModule().ResolveFileAddress(number).GetLoadAddress(self._target)
        order, size = self._target.GetByteOrder(), self._target.GetAddressByteSize()
        data = lldb.SBData.CreateDataFromUInt64Array(order, size, [loaded])
        return self._target.CreateValueFromData(value.GetName(), data, value.GetType())

    def evaluate(self, text: str) -> Raw | None:
        value = self._frame.GetValueForVariablePath(text, lldb.eDynamicDontRunTarget)
        if not text.strip().isidentifier() or not value.IsValid():
            if value.GetError().Fail() or not re.fullmatch(r"[\w.*&\[\]]+(->[\w.\[\]]+)*", text):
                value = self._compiled(text)
            error = value.GetError()
            if error.GetError() == _NO_RESULT:
                return None
            if error.Fail():
                raise Refusal(error.GetCString() or "it has no value")
            return _Raw(value)
        return _Raw(self._relocated(value))

    def _compiled(self, text: str) -> Any:
        options = lldb.SBExpressionOptions()
        options.SetIgnoreBreakpoints(True)
        options.SetAutoApplyFixIts(False)
        value = self._frame.EvaluateExpression(text, options)
        error = value.GetError()
        self.has_mended = (error.GetType(), error.GetError()) == _NOT_PARSED
        return self._frame.EvaluateExpression(text) if self.has_mended else value

    def returned(self) -> Raw | None:
        value = self._thread.GetStopReturnValue()
        if not value.IsValid() or self._frame.GetFrameID():
            return None
        if self.is_rust and value.GetByteSize() == 1 and _Raw(value).kind == "struct":
            # It leaves an enum's byte at zero.
            register = self._frame.FindRegister("al") or self._frame.FindRegister("w0")
            if not register:
                return None
            value = self._target.CreateValueFromData("result", register.GetData(), value.GetType())
        return _Raw(value)

    def pc(self) -> int:
        return int(self._frame.GetPC())

    def instruction(self, address: int) -> tuple[str, int, int] | None:
        target = self._target
        place = target.ResolveLoadAddress(address)
        if place.GetFunction() != self._frame.GetFunction():
            return None
        found = target.ReadInstructions(place, 1).GetInstructionAtIndex(0)
        text = f"{found.GetMnemonic(target)} {found.GetOperands(target)}"
        return text, found.GetByteSize(), place.GetLineEntry().GetLine()

    def begins_its_line(self) -> bool:
        if self._frame.GetFrameID():
            return False
        unit, here = self._frame.GetCompileUnit(), self._frame.GetLineEntry()
        start = self._frame.GetFunction().GetStartAddress().GetLoadAddress(self._target)
        index = unit.FindLineEntryIndex(0, self.line, here.GetFileSpec(), True)
        while index < unit.GetNumLineEntries():
            address = unit.GetLineEntryAtIndex(index).GetStartAddress().GetLoadAddress(self._target)
            if start <= address <= self._frame.GetPC():
                return bool(address == self._frame.GetPC())
            index = unit.FindLineEntryIndex(index + 1, self.line, here.GetFileSpec(), True)
        return False


class _Debugger(Debugger):
    def __init__(self, debugger: Any) -> None:
        self._debugger = debugger

    @property
    def _target(self) -> Any:
        return self._debugger.GetSelectedTarget()

    def state(self) -> str:
        process = self._target.GetProcess()
        if not process.IsValid():
            return "unstarted"
        return "stopped" if process.GetState() == lldb.eStateStopped else "running"

    def places(self, breakpoint: int) -> Iterator[Place]:
        for location in self._target.FindBreakpointByID(breakpoint):
            function = location.GetAddress().GetFunction()
            if function and location.IsEnabled() and location.IsResolved():
                ends = (function.GetStartAddress(), function.GetEndAddress())
                start, end = (it.GetLoadAddress(self._target) for it in ends)
                yield Place(breakpoint, location.GetLoadAddress(), start, end, function.GetName())

    def enable(self, place: Place, is_enabled: bool) -> None:
        # By its id: to enable a location of a breakpoint that was deleted would crash lldb.
        point = self._target.FindBreakpointByID(place.breakpoint)
        if not is_enabled:
            _muted[place.breakpoint, place.address] = 0
            point.SetScriptCallbackFunction(f"{__name__}.on_a_round")
        elif _muted.pop((place.breakpoint, place.address), 0) >= _MANY_ROUNDS:
            point.FindLocationByAddress(place.address).SetEnabled(True)

    def code(self, start: int, end: int) -> Iterator[str]:
        target = self._target
        for it in target.ResolveLoadAddress(start).GetFunction().GetInstructions(target):
            if start <= it.GetAddress().GetLoadAddress(target) < end:
                yield f"{it.GetMnemonic(target)} {it.GetOperands(target)}"

    def positions(self) -> list[tuple[int, int]]:
        threads = self._target.GetProcess()
        return [(it.GetThreadID(), it.GetFrameAtIndex(0).GetPC()) for it in threads]

    def listen(self, address: int, passed: Callable[[int], None]) -> Callable[[], object]:
        point = self._target.BreakpointCreateByAddress(address)
        id = point.GetID()
        _listeners[id] = passed
        point.SetScriptCallbackFunction(f"{__name__}.on_passing")
        return lambda: self._remove(id)

    def _remove(self, id: int) -> None:
        self._target.BreakpointDelete(id)
        _listeners[id] = lambda _thread: None  # a halt there may be on its way


_listeners: dict[int, Callable[[int], None]] = {}
# By breakpoint and address: the rounds that it has let pass, while the program had one thread.
_muted: dict[tuple[int, int], int] = {}


def on_a_round(frame: Any, location: Any, _session: Any) -> bool:
    """Among threads, lldb loses hits of a location that comes and goes. So it is only muted."""
    key = (location.GetBreakpoint().GetID(), location.GetLoadAddress())
    if key not in _muted:
        return True
    _muted[key] += frame.GetThread().GetProcess().GetNumThreads() == 1
    if _muted[key] >= _MANY_ROUNDS:
        location.SetEnabled(False)
    return False


def on_passing(frame: Any, location: Any, _session: Any) -> bool:
    _listeners[location.GetBreakpoint().GetID()](frame.GetThread().GetThreadID())
    return False


class _Program(Calls):
    """Questions about no one frame."""

    def __init__(self, debugger: Any) -> None:
        super().__init__(_Debugger(debugger))
        self._lldb = debugger

    def spelling(self, path: str, lines: list[int]) -> str | None:
        """The other name by which the debug info knows this file."""
        target, names = self._lldb.GetSelectedTarget(), []
        for line in lines:
            trial = target.BreakpointCreateByLocation(Path(path).name, line)
            names += [it.GetAddress().GetLineEntry().GetFileSpec().fullpath for it in trial]
            target.BreakpointDelete(trial.GetID())
        return next(
            (it for it in names if it and it != path and Path(it).resolve() == Path(path)), None
        )

    def are_listeners(self, breakpoints: list[int]) -> bool:
        return all(id in _listeners for id in breakpoints)

    def places(self, frames: list[int]) -> list[tuple[str, int]]:
        return [(it.path, it.line) for it in (_Frame(self._lldb, id) for id in frames)]


_programs: dict[int, _Program] = {}


def call(debugger: Any, packed: str, result: Any, _session: Any) -> None:
    """A command's body. What a script prints would turn up in the program's output."""
    program = _programs.setdefault(debugger.GetID(), _Program(debugger))
    result.AppendMessage(entry.answer(packed, lambda id: _Frame(debugger, id), program))
