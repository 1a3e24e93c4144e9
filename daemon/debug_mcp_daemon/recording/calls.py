"""One call in the past: its events, and the lines that they add up to."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from debug_mcp_daemon.recording.files import LOST, Events
from debug_mcp_daemon.recording.modules import Module
from debug_mcp_daemon.recording.recorder.layout import RAISED, ROLE_BITS
from debug_mcp_daemon.recording.recorder.tables import Scope, Site, Statement

ROLE_MASK = (1 << ROLE_BITS) - 1


class Details(NamedTuple):
    """Of an exception, as one frame met it."""

    tag: int = 0
    message: object = ""
    line: int = 0
    # The file, line and function that raised it, if those were not recorded.
    origin: tuple[str, int, str] | None = None
    # Whether it came from another recorded frame.
    is_passing: bool = False
    # The address of its `__cause__`, if that passed recorded code.
    cause: int = 0


@dataclass(eq=False, slots=True)
class Step:
    """One run of one statement, from just before the event `begin` to the event `end`."""

    call: Invocation
    statement: int
    begin: int
    end: int
    events: list[int]

    @property
    def source(self) -> Statement:
        return self.call.module.statements[self.statement]

    @property
    def line(self) -> int:
        return self.source.line


class Invocation:
    # 0 if its start has been dropped.
    number = 0
    thread = 0
    caller: Invocation | None = None
    caller_line = 0
    # In recorded calls.
    depth = 1
    # The event of its end.
    left: int | None = None
    # The identity of its generator or coroutine, and when that was first seen.
    generator: tuple[int, int] | None = None
    # Made by the debugger, or by a test runner as it words a failure.
    is_hidden = False

    def __init__(self, log: Events, module: Module, entered: int) -> None:
        self._log, self.module, self.entered = log, module, entered
        self.events = array("i")

    @property
    def id(self) -> str:
        return f"c{self.number or '?'}"

    @cached_property
    def children(self) -> list[Invocation]:
        return []

    @cached_property
    def taken(self) -> list[int]:
        """What generators yielded to it."""
        return []

    @cached_property
    def owners(self) -> dict[str, Invocation]:
        """The calls whose variables its closure holds."""
        return {}

    @cached_property
    def scope_number(self) -> int:
        known = (at for at in (self.entered, *self.events[:9]) if not self.is_raise(at))
        at = next(known, None)
        return 0 if at is None else self.module.statements[self.site(at).statement].scope

    @property
    def scope(self) -> Scope:
        return self.module.scopes[self.scope_number]

    @property
    def name(self) -> str:
        return self.scope.name.rpartition(".")[2]

    @property
    def function(self) -> tuple[int, int]:
        """The same for all calls of one function."""
        return self.module.number, self.scope_number

    @property
    def last(self) -> int:
        return self.left or (self.events[-1] if self.events else self.entered)

    @property
    def has_raised(self) -> bool:
        if self.left is None:
            return bool(self.events) and self.is_raise(self.events[-1])
        return bool(self._log.payloads[self.left])

    @property
    def seconds(self) -> float | None:
        if self.left is None or not self.number:
            return None
        return (self._log.extras[self.left] - self._log.extras[self.entered]) / 1e9

    @property
    def parameters(self) -> list[int]:
        first = self.events[: len(self.scope.parameters)]
        return [at for at in first if not self.is_raise(at) and self.site(at).kind == "parameter"]

    @cached_property
    def result(self) -> int | None:
        """The event of the value that it returned. None also for a function that just ended."""
        if self.left is None or self.has_raised:
            return None
        for at in reversed(self.events[-1000:]):
            if not self.is_raise(at) and self.site(at).returns:
                return at
        return None

    def is_raise(self, at: int) -> bool:
        return self._log.sites[at] & ROLE_MASK == RAISED

    def site(self, at: int) -> Site:
        return self.module.site(self._log.sites[at] >> ROLE_BITS)

    def details(self, at: int) -> Details:
        found = self._log.text(self._log.extras[at])
        return Details() if found is LOST else Details(*found)

    def runs_of(self, site: int) -> list[int]:
        return self._by_site.get(site, [])

    def latest(self, site: int, before: int) -> int | None:
        return last_before(self.runs_of(site), before)

    def previous(self, before: int) -> int:
        """Its own event before this one."""
        index = bisect_left(self.events, before)
        return self.events[index - 1] if index else self.entered

    def following(self, after: int) -> int | None:
        index = bisect_right(self.events, after)
        return self.events[index] if index < len(self.events) else None

    def children_between(self, start: int, end: int) -> list[Invocation]:
        first, last = (bisect_left(self.children, at, key=_ENTERED) for at in (start, end))
        return self.children[first:last]

    def step_at(self, at: int) -> Step | None:
        """The one that was running at that moment, or had run last."""
        index = bisect_right(self.steps, at, key=attrgetter("begin"))
        return self.steps[index - 1] if index else None

    def index_of(self, step: Step) -> int:
        return bisect_left(self.steps, step.begin, key=attrgetter("begin"))

    def same_line(self, step: Step) -> list[Step]:
        """With the statements that came before it in this run of its line."""
        first = last = self.index_of(step)
        while first and self.steps[first - 1].line == step.line:
            if self.steps[first - 1].statement >= self.steps[first].statement:
                break
            first -= 1
        return self.steps[first : last + 1]

    @cached_property
    def stores(self) -> dict[str, list[int]]:
        """The events that set each variable."""
        found: dict[str, list[int]] = defaultdict(list)
        for number, runs in self._by_site.items():
            for name in self.module.site(number).binds:
                found[name] = sorted(found[name] + runs)
        return dict(found)

    @cached_property
    def tests(self) -> list[int]:
        """The sites of the conditions that it came to."""
        kinds = ("test", "caught", "end")
        return [number for number in self._by_site if self.module.site(number).kind in kinds]

    @cached_property
    def steps(self) -> list[Step]:
        steps: list[Step] = []
        children, waiting = self.children, 0
        last_raise = None

        def add(statement: int | None, at: int) -> None:
            if statement is not None and not (steps and steps[-1].statement == statement):
                steps.append(Step(self, statement, at, at, []))
            elif steps:
                steps[-1].end = at

        def add_calls(before: int, statement: int | None) -> None:
            nonlocal waiting
            while waiting < len(children) and (child := children[waiting]).entered < before:
                waiting += 1
                for known in (steps[-1].statement if steps else None, statement):
                    if known is not None and self._holds(known, child.caller_line):
                        add(known, child.entered)
                        break
                else:  # the call is the only sign of its statement, or ends a `with`
                    found = self.module.statement_at(self.scope_number, child.caller_line)
                    is_exit = found is not None and self.module.statements[found].kind == "With"
                    add(None if is_exit else found, child.entered)

        for at in self.events[len(self.parameters) :]:
            if self.is_raise(at):
                line = self.details(at).line
                raising = self._log.payloads[at], line
                if raising == last_raise:
                    continue
                last_raise, is_same = raising, steps and self._holds(steps[-1].statement, line)
                found = self.module.statement_at(self.scope_number, line)
                statement = steps[-1].statement if is_same else found
            else:
                statement = self.site(at).statement
                if last_raise and self.module.statements[statement].line <= last_raise[1]:
                    last_raise = None  # a loop has come round
            if waiting < len(children):
                add_calls(at, statement)
            add(statement, at)
            if steps:
                steps[-1].events.append(at)
        add_calls(len(self._log), None)
        return steps

    def _holds(self, statement: int, line: int) -> bool:
        row = self.module.statements[statement]
        return row.line <= line <= row.last_line

    @cached_property
    def _by_site(self) -> dict[int, list[int]]:
        found, sites = defaultdict(list), self._log.sites
        for at in self.events:
            if (site := sites[at]) & ROLE_MASK != RAISED:
                found[site >> ROLE_BITS].append(at)
        return dict(found)


_ENTERED = attrgetter("entered")


def last_before(moments: list[int], before: int) -> int | None:
    index = bisect_left(moments, before)
    return moments[index - 1] if index else None
