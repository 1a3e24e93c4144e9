"""Tells a call from a round of the loop that its function begins with.

A function's breakpoint is on its first statement, to which such a loop comes back. So a silent
breakpoint on the first instruction notes each thread that enters, and only its next hit is a call.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Callable, Iterable, NamedTuple

from .exits import jump_target


class Place(NamedTuple):
    """One location of a breakpoint, and the machine's function that holds it."""

    breakpoint: int
    address: int
    start: int
    end: int
    function: str


class Debugger:
    def state(self) -> str:
        """`unstarted`, `stopped` or `running`."""
        raise NotImplementedError

    def places(self, breakpoint: int) -> Iterable[Place]:
        """Those that are enabled."""
        raise NotImplementedError

    def enable(self, place: Place, is_enabled: bool) -> None:
        raise NotImplementedError

    def code(self, start: int, end: int) -> Iterable[str]:
        raise NotImplementedError

    def positions(self) -> list[tuple[int, int]]:
        """Each thread, and its address."""
        raise NotImplementedError

    def listen(self, address: int, passed: Callable[[int], None]) -> Callable[[], object]:
        """Tell `passed` of each thread that gets there, with no stop. The result ends that."""
        raise NotImplementedError


class _Gate:
    """One breakpoint in one function. It is shut between calls, so rounds cause no stop."""

    def __init__(self, debugger: Debugger, places: list[Place]) -> None:
        self._debugger, self._places = debugger, places
        self._is_open = True
        self.entered: set[int] = set()
        self.remove: Callable[[], object] = lambda: None
        self.next_hit = "call"

    def enter(self, thread: int) -> None:
        self.entered.add(thread)
        self.set_open(True)

    def set_open(self, is_open: bool) -> None:
        if self._is_open != is_open:
            for place in self._places:
                self._debugger.enable(place, is_open)
            self._is_open = is_open

    def hit(self, thread: int, may_shut: bool) -> str:
        kind = "round"
        if thread in self.entered:
            self.entered.remove(thread)
            kind, self.next_hit = self.next_hit, "call"
        self.set_open(bool(self.entered) or not may_shut)
        return kind


class Calls:
    def __init__(self, debugger: Debugger) -> None:
        self._debugger = debugger
        # By breakpoint, then by address: a gate, or else what every hit there is.
        self._known: dict[int, dict[int, _Gate | str]] = {}
        # Those that were set while the program ran, and so perhaps in the middle of a call.
        self._late: set[int] = set()

    def expect_calls(self, functions: list[tuple[int, str]]) -> None:
        """These are now all the breakpoints on functions."""
        wanted, state = dict(functions), self._debugger.state()
        for id in [*self._known]:
            for gate in self._gates(id):
                gate.set_open(True)  # a line's breakpoint may have come to share it
                if id not in wanted:
                    gate.remove()
            if id not in wanted:
                del self._known[id]
                self._late.discard(id)
        for id in wanted.keys() - self._known.keys():
            self._known[id] = {}
            if state == "stopped":
                self._examine(id, wanted[id], was_hit=False)
            elif state == "running":
                self._late.add(id)

    def kind_of_hit(
        self, breakpoint: int, function: str, thread: int, address: int, may_shut: bool
    ) -> tuple[str, bool]:
        """`call`, `round` or `either`, and whether the breakpoint has a gate anywhere."""
        if breakpoint not in self._known:
            self._late.add(breakpoint)
        known = self._known.setdefault(breakpoint, {})
        if address not in known:
            self._examine(breakpoint, function, was_hit=True)
        found = known.get(address, "call")
        kind = found if isinstance(found, str) else found.hit(thread, may_shut)
        return kind, bool(self._gates(breakpoint))

    def _gates(self, breakpoint: int) -> set[_Gate]:
        return {it for it in self._known.get(breakpoint, {}).values() if isinstance(it, _Gate)}

    def _examine(self, breakpoint: int, function: str, was_hit: bool) -> None:
        known, by_function = self._known[breakpoint], defaultdict(list)
        for place in sorted(self._debugger.places(breakpoint), key=lambda it: it.address):
            if place.address not in known:
                by_function[place.start].append(place)
        # A line that stands in for a Rust function may also hold a closure.
        own = [start for start, (it, *_) in by_function.items() if "{closure#" not in it.function]
        for start, places in by_function.items():
            is_a_closure = own and start not in own
            found = _Gate(self._debugger, places) if is_a_closure else self._guard(places, function)
            if isinstance(found, _Gate) and not is_a_closure:
                # A thread that stands at an older breakpoint has yet to be judged.
                on_the_way = range(start, places[0].address + was_hit)
                found.entered = {id for id, pc in self._debugger.positions() if pc in on_the_way}
                found.next_hit = "either" if breakpoint in self._late else "call"
                found.remove = self._debugger.listen(start, found.enter)
            known.update((place.address, found) for place in places)

    def _guard(self, places: list[Place], function: str) -> _Gate | str:
        first = places[0]
        jumps = (jump_target(text) for text in self._debugger.code(first.address, first.end))
        back = {to for to in jumps if to and first.start <= to <= first.address}
        is_inlined = not re.search(rf"(?<!\w){re.escape(function)}(?!\w)", first.function)
        if is_inlined or first.start in (*back, first.address):  # no instruction is the call's own
            return "either" if back else "call"
        return _Gate(self._debugger, places) if back or len(places) > 1 else "call"
