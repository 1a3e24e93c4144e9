"""Breakpoints as one session's debugger holds them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.model import Frame
from debug_mcp_daemon.debugging.source import lines_or_none
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_registry.errors import UserError

# DAP replaces a whole group at a time: one file's breakpoints, all functions', or all watchpoints.
Group = Path | Literal["function", "data"]

# The id of the breakpoint that stands in for a stop on entry. It lasts until the first stop.
ENTRY = -1000


@dataclass(eq=False)
class Placement:
    breakpoint: Breakpoint
    # The line asked for. The running program keeps its lines when the file is edited.
    asked: int
    line: int = 0
    verified: bool = False
    message: str | None = None
    adapter_id: int | None = None
    data_id: str | None = None
    # Whether the host applies the options, rather than the debugger.
    hosted: bool = False
    proven: bool = False
    reached: bool = False
    passed: int = 0
    hits: int = 0
    error: str | None = None
    # It stands on a function that runs when the program fails, and nobody asked for it.
    catches_failure: bool = False
    # A function's file, for a debugger that breaks only on lines. It may not be found.
    stand_in: Path | None = None
    unplaceable: bool = False

    @property
    def group(self) -> Group:
        path = self.breakpoint.path or self.stand_in
        return path or ("data" if self.breakpoint.variable else "function")


@dataclass
class _Spot:
    """One entry of a request. Debuggers keep one breakpoint per place, so ours share it."""

    arguments: Json
    placements: list[Placement] = field(default_factory=list)


class Placements:
    def __init__(self, link: Link, wanted: Callable[[], Iterable[Breakpoint]]) -> None:
        self._link = link
        self._wanted = wanted
        self._by_id: dict[int, Placement] = {}
        self._sent: dict[Group, object] = {}
        self._syncing = anyio.Lock()
        # The wanted breakpoints have changed, and the debugger may not have heard yet.
        self.outdated = False

    def __iter__(self) -> Iterator[Placement]:
        return (placement for placement in self._by_id.values() if not placement.catches_failure)

    def get(self, breakpoint_id: int) -> Placement | None:
        return self._by_id.get(breakpoint_id)

    def catch_failures_in(self, functions: Iterable[str]) -> None:
        """Set the host's own breakpoints: on these functions, and on the entry if asked for."""
        hidden = [Breakpoint(-n, function=name) for n, name in enumerate(functions, start=1)]
        target = self._link.target
        stops_on_entry = isinstance(target, Launch) and target.stop_on_entry
        if stops_on_entry and not self._link.shared and (entry := self._link.dialect.entry_point()):
            hidden.append(replace(entry, id=ENTRY))
        for breakpoint in hidden:
            placement = Placement(breakpoint, breakpoint.line, catches_failure=True)
            self._by_id[breakpoint.id] = placement

    def watch(self, breakpoint: Breakpoint, data_id: str) -> None:
        self._by_id[breakpoint.id] = Placement(breakpoint, 0, data_id=data_id)

    async def sync(self) -> None:
        """Send each group that differs from what the debugger has."""
        async with self._syncing:
            self._adopt_wanted()
            groups: dict[Group, list[Placement]] = defaultdict(list, {g: [] for g in self._sent})
            for placement in self._by_id.values():
                if placement.breakpoint.enabled and not placement.unplaceable:
                    groups[placement.group].append(placement)
            for group, placements in groups.items():
                await self._send(group, self._spots(placements))
            self.outdated = False

    async def withdraw(self) -> None:
        """Take every breakpoint out of the debugger, for good."""
        self._wanted, self._by_id = list, {}
        await self.sync()

    def update(self, raw: Json) -> None:
        """Take in a `breakpoint` event."""
        for placement in self._by_id.values():
            if placement.adapter_id is not None and placement.adapter_id == raw.get("id"):
                _apply(placement, raw)

    def hit_by(self, stopped: Json, top: Frame | None) -> list[Placement]:
        self.outdated |= self._by_id.pop(ENTRY, None) is not None
        live = [placement for placement in self._by_id.values() if placement.breakpoint.enabled]
        ids = stopped.get("hitBreakpointIds") or []
        named = [placement for placement in live if placement.adapter_id in ids]
        reason = stopped.get("reason") or ""
        if reason == "data breakpoint":
            watchpoints = [placement for placement in live if placement.data_id]
            return [placement for placement in watchpoints if placement in named] or watchpoints
        if top is None or "breakpoint" not in reason:
            return named
        # Two breakpoints that the debugger moved to one line are reported as one.
        here = [p for p in live if p.group == top.path and p.verified and _reaches(p, top)]
        return [*named, *(p for p in here if p not in named)] or [
            placement for placement in live if _is_in(placement.breakpoint.function, top)
        ]

    def _adopt_wanted(self) -> None:
        kept = {key: old for key, old in self._by_id.items() if old.catches_failure}
        for breakpoint in self._wanted():
            old = self._by_id.get(breakpoint.id)
            if old and old.breakpoint is breakpoint:
                kept[breakpoint.id] = old
            elif old:
                new = Placement(breakpoint, old.asked, data_id=old.data_id, hits=old.hits)
                kept[breakpoint.id] = self._located(new)
            elif not breakpoint.variable:
                breakpoint.follow_text()
                kept[breakpoint.id] = self._located(Placement(breakpoint, breakpoint.line))
        self._by_id = kept

    def _located(self, placement: Placement) -> Placement:
        function = placement.breakpoint.function
        try:
            if function and (found := self._link.dialect.find_function(function)):
                placement.stand_in, placement.asked = found
        except UserError as error:
            placement.unplaceable, placement.message = True, str(error)
        return placement

    def _spots(self, placements: list[Placement]) -> list[_Spot]:
        dialect = self._link.dialect
        spots: dict[tuple[str, object], _Spot] = {}
        for placement in placements:
            place: tuple[str, object] = ("line", placement.asked)
            if placement.data_id:
                place = ("dataId", placement.data_id)
            elif placement.breakpoint.function and not placement.stand_in:
                place = ("name", dialect.function_name(placement.breakpoint.function))
            spots.setdefault(place, _Spot(dict([place]))).placements.append(placement)
        for spot in spots.values():
            options = self._options(spot.placements[0]) if len(spot.placements) == 1 else None
            spot.arguments |= options or {}
            for placement in spot.placements:
                placement.hosted = options is None
        return list(spots.values())

    def _options(self, placement: Placement) -> Json | None:
        breakpoint = placement.breakpoint
        if self._link.shared and not breakpoint.watch:
            written = {
                "condition": breakpoint.condition,
                "hitCondition": breakpoint.hit_condition,
                "logMessage": breakpoint.log_message,
            }
            return {key: value for key, value in written.items() if value}
        proven = placement.proven or not breakpoint.has_options
        return self._link.dialect.native_options(breakpoint, proven)

    async def _send(self, group: Group, spots: list[_Spot]) -> None:
        if self._sent.get(group, []) == spots:
            return
        arguments: Json = {"breakpoints": [spot.arguments for spot in spots]}
        if isinstance(group, Path):
            command = "setBreakpoints"
            arguments["source"] = {"name": group.name, "path": str(group)}
        else:
            command = "setDataBreakpoints" if group == "data" else "setFunctionBreakpoints"
        try:
            answers = (await self._link.dialect.request(command, arguments)).get("breakpoints")
            self._sent[group] = spots
        except UserError as error:
            answers = [{"verified": False, "message": str(error)}] * len(spots)
        for spot, answer in zip(spots, answers or [], strict=False):
            for placement in spot.placements:
                _apply(placement, answer)


def _apply(placement: Placement, raw: Json) -> None:
    placement.adapter_id = raw.get("id")
    placement.verified = bool(raw.get("verified"))
    placement.line = raw.get("line") or placement.line or placement.asked
    is_pending = placement.verified or raw.get("reason") == "pending"
    placement.message = None if is_pending else raw.get("message")


def _reaches(placement: Placement, frame: Frame) -> bool:
    """Some debuggers move a breakpoint past blank lines and comments, and do not say so."""
    if placement.adapter_id is not None or not 0 < frame.line - placement.line < 20:
        return placement.line == frame.line
    skipped = lines_or_none(frame.path)[placement.line - 1 : frame.line - 1]
    return bool(skipped) and all(re.match(r"\s*(#|//|$)", line) for line in skipped)


def _is_in(function: str | None, frame: Frame) -> bool:
    return bool(function) and short_name(function or "") == short_name(frame.function)


def short_name(function: str) -> str:
    """`total` for `Cart.total`, `shop::Cart::total(int)` and `shop.(*Cart).total`."""
    name = function.replace("(*", "").replace(").", ".").partition("(")[0]
    return name.replace("::", ".").replace("#", ".").rpartition(".")[2].strip()
