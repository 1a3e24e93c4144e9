"""A recording, indexed in one pass. Everything finer is worked out when it is asked for."""

import gc
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from debug_mcp_daemon.model.program import uncoloured
from debug_mcp_daemon.recording.calls import ROLE_MASK, Invocation
from debug_mcp_daemon.recording.files import LOST, Events
from debug_mcp_daemon.recording.modules import Module
from debug_mcp_daemon.recording.recorder import layout
from debug_mcp_daemon.recording.recorder.tables import Site


class Type(NamedTuple):
    name: str
    # The built-in container that it is, if any.
    shape: str
    # The full name and the identity of itself and of each class that it inherits from.
    bases: list[tuple[str, int]]
    # If its class lists its items in an order of its own: "own" where snapshots have that order,
    # and "unknown" where they do not.
    order: str


@dataclass
class Failure:
    # Empty for a program's uncaught exception.
    test: str
    message: str
    at: int
    # The outermost recorded call that the exception passed.
    call: Invocation | None


@dataclass
class TestRun:
    name: str
    begin: int
    end: int | None = None


class Timeline:
    def __init__(self, folder: Path) -> None:
        self.log = Events(folder)
        self.modules: dict[int, Module] = {}
        self.types: dict[int, Type] = {}
        # The file of each module object, by its identity.
        self.namespaces: dict[int, str] = {}
        # Why a file was not recorded.
        self.spared: dict[str, str] = {}
        self.stopped: str | None = None
        for entry in self.log.index:
            match entry:
                case "module", number, path, name, tables:
                    self.modules[number] = Module(number, path, name, tables)
                case "type", tag, *description:
                    self.types[tag] = Type(*description)
                case "namespace", identity, path:
                    self.namespaces[identity] = path
                case "spared", path, reason:
                    self.spared[path] = reason
                case "stopped", reason:
                    self.stopped = reason
        self.calls: list[Invocation] = []
        # The latest call to have had each frame's address.
        self.by_frame: dict[int, Invocation] = {}
        self.generators: dict[int, Invocation] = {}
        # Events: by the identity that they change; by the module whose shared names they set.
        self.changes: dict[int, list[int]] = defaultdict(list)
        self.shared: dict[int, list[int]] = defaultdict(list)
        self.raises: list[int] = []
        # For each yield: who took it, and at which line.
        self.takers: dict[int, tuple[Invocation, int]] = {}
        self.failures: list[Failure] = []
        self.tests: list[TestRun] = []
        self._owners: list[Invocation | None] = []
        gc.disable()  # with this many new objects, it would take half of the time
        try:
            self._index()
        finally:
            gc.enable()

    @property
    def end(self) -> int:
        return len(self.log)

    def call_of(self, at: int) -> Invocation:
        call = self._owners[at]
        assert call, at
        return call

    def site(self, at: int) -> Site:
        return self.call_of(at).site(at)

    def role(self, at: int) -> int:
        return self.log.sites[at] & ROLE_MASK

    def test_at(self, at: int) -> TestRun | None:
        index = bisect_right(self.tests, at, key=lambda test: test.begin)
        test = self.tests[index - 1] if index else None
        return test if test and (test.end is None or at < test.end) else None

    @cached_property
    def by_number(self) -> dict[int, Invocation]:
        return {call.number: call for call in self.calls}

    @cached_property
    def bases_of_classes(self) -> dict[int, list[tuple[str, int]]]:
        """By the identity of each class of which an instance was seen."""
        return {kind.bases[0][1]: kind.bases for kind in self.types.values() if kind.bases}

    def _index(self) -> None:
        log, by_frame, own = self.log, self.by_frame, self._owners.append
        payloads, tags, find = log.payloads, log.tags, self.by_frame.get
        born: dict[int, tuple[int, int]] = {}
        cells: dict[int, Invocation] = {}
        call: Invocation | None = None
        for at, (site, frame) in enumerate(zip(log.sites, log.frames, strict=True)):
            role = site & ROLE_MASK
            if role <= layout.RAISED:
                call = find(frame) or self._begin(at, frame)
                call.events.append(at)
                own(call)
                if not role:
                    continue
                if role == layout.RAISED:
                    self.raises.append(at)
                    continue
                if role & layout.CHANGE and tags[at] >= layout.FIRST_TYPE:
                    self.changes[payloads[at]].append(at)
                if role & layout.SHARED:
                    self.shared[log.modules[at]].append(at)
                continue
            if role == layout.ENTER:
                caller = find(payloads[at])
                call = self._begin(at, frame, caller, payloads[at] == layout.AN_ONLOOKER)
                if frame in born and (generator := born.pop(frame)):
                    call.generator, self.generators[generator[0]] = generator, call
            elif role == layout.CALLER and call:
                call.number, call.caller_line, call.thread = frame, payloads[at], log.extras[at]
            elif role == layout.LEAVE and (call := find(frame)):
                call.left = at
            elif role == layout.TAKER and (taker := find(payloads[at])):
                taker.taken.append(at - 1)
                self.takers[at - 1] = taker, log.extras[at]
            elif role == layout.CELL and call and tags[at]:
                cells[payloads[at]] = call
            elif role == layout.CELL and call and payloads[at] in cells:
                call.owners[log.text(log.extras[at])] = cells[payloads[at]]
            elif role == layout.BORN:
                born[frame] = payloads[at], at
            elif role == layout.MARKER:
                self._mark(at, by_frame.get(frame))
            own(call)

    def _begin(
        self, at: int, frame: int, caller: Invocation | None = None, is_hidden: bool = False
    ) -> Invocation:
        call = self.by_frame[frame] = Invocation(self.log, self.modules[self.log.modules[at]], at)
        if is_hidden or (caller and caller.is_hidden):
            call.is_hidden = True
            return call
        if caller:
            call.caller, call.depth = caller, caller.depth + 1
            caller.children.append(call)
        self.calls.append(call)
        return call

    def _mark(self, at: int, call: Invocation | None) -> None:
        if (marker := self.log.text(self.log.extras[at])) is LOST:
            return
        kind, name, message = marker
        if kind == "test":
            self.tests.append(TestRun(name, at))
        elif kind == "failure":
            self.failures.append(Failure(name, uncoloured(message), at, call))
        elif self.tests:
            self.tests[-1].end = at
