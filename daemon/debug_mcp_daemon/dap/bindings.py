"""Breakpoints as one debugger holds them."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import anyio

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.breakpoints.anchors import follow_text, line_in
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.client import Halt, real_path
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import BoundBreakpoint, Breakpoint, Frame, short_name
from debug_mcp_daemon.source import lines_or_none

# DAP replaces a whole group at a time: one file's breakpoints, all functions', or all watchpoints.
Group = Path | Literal["function", "data"]
_NO_CODE = "the debugger has no code for its function, as when nothing uses it"
REMOVED_KEPT = 4096


class SeveralPlaces(BadInput):
    """A function has no one line to stand in for it."""

    def __init__(
        self, message: str, places: Sequence[tuple[Path, int]] = (), by_name: bool = False
    ) -> None:
        super().__init__(message)
        # With `by_name`, the debugger is to look for it as well.
        self.places, self.by_name = places, by_name


def group_of(bound: BoundBreakpoint) -> Group:
    return bound.path or ("data" if bound.breakpoint.variable else "function")


@dataclass
class _Spot:
    """One entry of a request. Debuggers keep one breakpoint per place, so ours share it."""

    arguments: Json
    sharing: list[BoundBreakpoint] = field(default_factory=list)
    hosted: bool = False


class Bindings:
    def __init__(self, rules: BreakpointRules) -> None:
        self.rules = rules
        self.wanted: list[Breakpoint] = []
        self.by_id: dict[int, BoundBreakpoint] = {}
        # The host's own: on functions that run when the program fails, and on its entry.
        self.traps: list[BoundBreakpoint] = []
        self._entry: list[BoundBreakpoint] = []
        self._sent: dict[Group, list[_Spot]] = {}
        # The debugger's ids. A thread may have reached one before it was removed.
        self._removed: deque[int | None] = deque(maxlen=REMOVED_KEPT)
        self._applying = anyio.Lock(fast_acquire=True)
        self._is_open = False
        self._inherited: dict[int, BoundBreakpoint] = {}
        # The text that a program which loads code anew has of each file.
        self._loaded: dict[Path, tuple[str, ...]] = {}
        # For any other: a file as it was when a breakpoint in it was first hit.
        self._as_first_hit: dict[Path | None, tuple[str, ...]] = {}
        self.changed = False
        self._doubt: tuple[str | None, bool] = (None, False)

    @property
    def live(self) -> list[BoundBreakpoint]:
        others = (other for bound in self.by_id.values() for other in bound.others)
        everything = (*self.traps, *self._entry, *self.by_id.values(), *others)
        return [bound for bound in everything if bound.breakpoint.enabled]

    @property
    def _on_functions(self) -> list[BoundBreakpoint]:
        own = (bound for bound in self.live if bound.breakpoint.id in self.by_id)
        return [bound for bound in own if bound.breakpoint.function]

    def want(self, breakpoints: Sequence[Breakpoint]) -> None:
        self.wanted, self.changed = list(breakpoints), True

    def inherit(self, earlier: "Bindings") -> None:
        """From the launch's previous program. A watchpoint ends with its process."""
        self.want([breakpoint for breakpoint in earlier.wanted if not breakpoint.variable])
        self._inherited = earlier.by_id
        self.by_id.update(self._inherited)

    async def open(self, failure_functions: Iterable[str], stop_on_entry: bool) -> None:
        """The debugger is ready for them."""
        self.traps = [
            BoundBreakpoint(Breakpoint(-number, function=name), 0)
            for number, name in enumerate(failure_functions, start=2)
        ]
        if stop_on_entry and (entry := self.rules.entry_point()):
            self._entry = [BoundBreakpoint(replace(entry, id=-1), entry.line)]
        if self._inherited:
            self.by_id.clear()
        self._is_open = True
        await self.apply()
        for id, bound in self.by_id.items():
            bound.set_from_the_start = True
            if old := self._inherited.get(id):
                bound.hits, bound.passed, bound.reached = old.hits, old.passed, old.reached
                bound.logged = old.logged
                bound.was_verified = old.was_verified or old.verified
                bound.set_from_the_start = old.set_from_the_start

    async def apply(self, if_changed: bool = False) -> None:
        """Send each group that differs from what the debugger has."""
        async with self._applying:
            if not self._is_open or (if_changed and not self.changed):
                return
            self.changed = False
            await self._adopt_wanted()
            groups: dict[Group, list[BoundBreakpoint]] = defaultdict(list)
            for bound in self.live:
                if not bound.unplaceable:
                    groups[group_of(bound)].append(bound)
            before = dict(self._sent)
            for group in [*self._sent, *(new for new in groups if new not in self._sent)]:
                await self._send(group, self._spots(groups[group]))
            if self._sent != before:
                with tolerated():
                    await self.rules.expect_calls(self._on_functions)

    async def follow_edits(self, files: Sequence[Path]) -> None:
        """The program now runs these as they are, so their lines may have moved."""
        for bound in self.by_id.values():
            if bound.breakpoint.path in files:
                follow_text(bound.breakpoint)
                bound.asked = bound.breakpoint.line
                self._as_first_hit.pop(bound.breakpoint.path, None)
        await self.apply()

    async def follow_load(self, event: Json) -> None:
        """The program takes in code while it runs, and may now have another version of a file."""
        async with self._applying:
            self._as_first_hit.clear()
            places = [place for bound in self.by_id.values() for place in (bound, *bound.others)]
            texts = await self.rules.loaded(event, {place.path for place in places if place.path})
            for path, lines in texts.items():
                if self._loaded.get(path) != lines:
                    self._loaded[path] = lines
                    await self._move_to(path, lines)
        await self.apply(if_changed=True)

    async def _move_to(self, path: Path, lines: tuple[str, ...]) -> None:
        is_on_disk = lines == lines_or_none(path)  # which is where a function is looked for
        for bound in self.by_id.values():
            if bound.breakpoint.path == path:
                follow_text(bound.breakpoint)
                if (line := line_in(lines, bound.breakpoint)) != bound.asked:
                    bound.asked, bound.line, bound.unplaceable = line, line, False
            elif is_on_disk and any(place.path == path for place in (bound, *bound.others)):
                asked, bound.others, bound.unplaceable = bound.asked, [], False
                await self._located(bound)
                bound.line = bound.line if bound.asked == asked else bound.asked
        self.changed = True

    async def withdraw(self) -> None:
        """Take every breakpoint out of the debugger, for good."""
        self.wanted, self.traps, self._entry = [], [], []
        await self.apply()
        self._is_open = False

    def update(self, raw: Json) -> None:
        """Take in a `breakpoint` event. A `doubt` is our own addition, and is about them all."""
        if "doubt" in raw:
            self._doubt = (raw["doubt"] and str(raw["doubt"]), bool(raw.get("isNews")))
            self._spread_doubt()
        path = real_path((raw.get("source") or {}).get("path") or ".")
        for bound in self._named([raw.get("id")], path, raw.get("line") or 0):
            self._take_answer(bound, raw)

    def hit_by(self, halt: Halt, top: Frame | None) -> list[BoundBreakpoint]:
        places = {self._main(place): place for place in self._places_hit(halt, top)}
        for main, place in places.items():
            if place.path and place.path not in self._as_first_hit:
                self._as_first_hit[place.path] = lines_or_none(place.path)
            # js-debug may bind one in a page's new code without a word.
            place.verified |= bool(top and place.path and place.path == top.path)
            for spot in self._sent.get(group_of(place), []) if main.others else ():
                main.hosted = spot.hosted if place in spot.sharing else main.hosted
        return list(places)

    async def rounds(self, halt: Halt, top: Frame | None) -> list[BoundBreakpoint]:
        """The functions' breakpoints that this halt has reached with no new call."""
        hit, rounds = self._places_hit(halt, top), []
        places = [place for place in self._on_functions if place in hit]
        for id in dict.fromkeys(place.adapter_id for place in places) if top else ():
            own = [place for place in places if place.adapter_id == id]
            lines = [place for place in hit if place.adapter_id == id and place not in own]
            with tolerated():
                assert top
                kind = await self.rules.kind_of_hit([*own, *lines], halt.thread, top)
                for main in map(self._main, own):
                    main.may_count_rounds |= kind == "either"
                    rounds += [main] * (kind == "round")
        return rounds

    def _main(self, place: BoundBreakpoint) -> BoundBreakpoint:
        return self.by_id.get(place.breakpoint.id, place)

    def _spread_doubt(self) -> None:
        for bound in self.by_id.values():
            bound.doubt, bound.doubt_is_news = self._doubt

    def _places_hit(self, halt: Halt, top: Frame | None) -> list[BoundBreakpoint]:
        self.changed, self._entry = self.changed or bool(self._entry), []
        live = self.live
        named = self._named(halt.ids, top.path if top else None, top.line if top else 0)
        if halt.reason == "data breakpoint":
            watchpoints = [bound for bound in live if bound.data_id]
            hit = [bound for bound in watchpoints if bound in named]
            return hit if hit or halt.changes else watchpoints
        if top is None or "breakpoint" not in halt.reason:
            return named
        # Two breakpoints that the debugger moved to one line are reported as one.
        here = [b for b in live if group_of(b) == top.path and b.verified and _reaches(b, top)]
        by_name = [b for b in live if group_of(b) == "function" and b.verified]
        here += [b for b in by_name if b.line == top.line and is_in(b.breakpoint.function, top)]
        return [*named, *(bound for bound in here if bound not in named)] or [
            bound for bound in live if is_in(bound.breakpoint.function, top)
        ]

    def were_removed(self, halt: Halt) -> bool:
        return bool(halt.ids) and all(id in self._removed for id in halt.ids)

    def are_elsewhere(self, halt: Halt, top: Frame) -> bool:
        """Whether the halt names line breakpoints, and its thread stands at none of them."""
        named = [bound for bound in self.live if bound.adapter_id in halt.ids]
        return bool(named) and all(
            b.path and (b.path, b.line) != (top.path, top.line) for b in named
        )

    def _named(self, ids: Sequence[object], path: Path | None, line: int) -> list[BoundBreakpoint]:
        """js-debug may give one id to several places. The one that is meant is the nearest."""

        def distance(bound: BoundBreakpoint) -> tuple[bool, int]:
            return bound.path != path, abs((bound.line or bound.asked) - line)

        named = []
        for id in dict.fromkeys(ids):
            alike = [bound for bound in self.live if id is not None and bound.adapter_id == id]
            named += [bound for bound in alike if distance(bound) == min(map(distance, alike))]
        return named

    async def _adopt_wanted(self) -> None:
        kept = {}
        for breakpoint in self.wanted:
            bound = old = self.by_id.get(breakpoint.id)
            if old and old.breakpoint is not breakpoint:
                bound = BoundBreakpoint(breakpoint, old.asked, data_id=old.data_id, hits=old.hits)
                bound.logged = old.logged
                is_same = old.breakpoint.options == breakpoint.options
                bound.set_from_the_start = old.set_from_the_start and is_same
                bound.reached = old.reached and is_same
            elif not (old or breakpoint.variable):
                follow_text(breakpoint)
                running = self._as_first_hit.get(breakpoint.path) or lines_or_none(breakpoint.path)
                bound = BoundBreakpoint(breakpoint, line_in(running, breakpoint))
            if bound:
                kept[breakpoint.id] = bound if bound is old else await self._located(bound)
        self._removed += [
            place.adapter_id
            for id, old in self.by_id.items()
            if kept.get(id) is not old
            for place in (old, *old.others)
        ]
        dropped = [old.data_id for id, old in self.by_id.items() if old.data_id and id not in kept]
        self.by_id.clear()
        self.by_id.update(kept)
        # A program may have loaded a file again unseen. Its breakpoints can then be set anew.
        for path in self._as_first_hit.keys() - {bound.path for bound in kept.values()}:
            del self._as_first_hit[path]
        self._spread_doubt()
        for data_id in dropped:
            with tolerated():
                await self.rules.forget_watchpoint(data_id)

    async def _located(self, bound: BoundBreakpoint) -> BoundBreakpoint:
        try:
            if function := bound.breakpoint.function:
                found = await anyio.to_thread.run_sync(self.rules.find_function, function)
                bound.stand_in, bound.asked = found or (None, 0)
        except UserError as error:
            # The editor shows a breakpoint as one mark.
            if isinstance(error, SeveralPlaces) and not self.rules.client.info.shared:
                _bind_to_each(bound, error)
            else:
                bound.unplaceable, bound.message = True, str(error)
        return bound

    def _spots(self, group: list[BoundBreakpoint]) -> list[_Spot]:
        spots: dict[tuple[str, object], _Spot] = {}
        for bound in group:
            place: tuple[str, object] = ("line", bound.asked)
            if bound.data_id:
                place = ("dataId", bound.data_id)
            elif bound.breakpoint.function and not bound.stand_in:
                place = ("name", self.rules.function_name(bound.breakpoint.function))
            spots.setdefault(place, _Spot(dict([place]))).sharing.append(bound)
        for spot in spots.values():
            if "name" in spot.arguments and not _one_function(spot):
                # `A.run` and `B.run` may both be `run` to the debugger. Their lines will do.
                spot.sharing = [one for one in spot.sharing if not self._main(one).stand_in]
            options = self._options(self._main(spot.sharing[0])) if len(spot.sharing) == 1 else None
            spot.hosted = options is None
            if spot.hosted and (name := _one_function(spot)):
                options = self._options(BoundBreakpoint(Breakpoint(function=name), 0))
            spot.arguments |= options or {}
            spot.arguments |= self.rules.hints([one.breakpoint for one in spot.sharing])
            for bound in spot.sharing:
                bound.hosted = spot.hosted
        return [spot for spot in spots.values() if spot.sharing]

    def _options(self, bound: BoundBreakpoint) -> Json | None:
        breakpoint = bound.breakpoint
        is_ours = breakpoint.watch or (breakpoint.variable and self.rules.has_own_watchpoints)
        if self.rules.client.info.shared and not is_ours:
            written = {
                "condition": breakpoint.condition,
                "hitCondition": breakpoint.hit_condition,
                "logMessage": breakpoint.log_message,
            }
            return {key: value for key, value in written.items() if value}
        return self.rules.options(breakpoint, bound.proven or not breakpoint.has_options)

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
            answers = await self.rules.send(command, arguments)
            answers = answers or self._earlier_answers(group, spots)
            self._sent[group] = spots
        except UserError as error:
            answers = [{"verified": False, "message": str(error)}] * len(spots)
        for spot, answer in zip(spots, answers, strict=False):
            for bound in spot.sharing:
                self._take_answer(bound, answer)

    def _earlier_answers(self, group: Group, spots: list[_Spot]) -> list[Json]:
        """js-debug gives none when nothing differs from what it has."""
        sent = self._sent.get(group, [])
        if [spot.arguments for spot in sent] != [spot.arguments for spot in spots]:
            return []
        earlier = (spot.sharing[0] for spot in sent)
        return [{"id": it.adapter_id, "verified": it.verified, "line": it.line} for it in earlier]

    def _take_answer(self, bound: BoundBreakpoint, raw: Json) -> None:
        bound.adapter_id = raw.get("id")
        bound.verified = bool(raw.get("verified"))
        bound.is_unset = bool(raw.get("isUnset"))
        bound.line = raw.get("line") or bound.line or bound.asked
        is_pending = bound.verified or raw.get("reason") == "pending"
        bound.message = None if is_pending else raw.get("unsent") or raw.get("message")
        path = group_of(bound)
        is_moved = bound.line > bound.asked and not self.rules.client.info.shared
        if (
            is_moved
            and isinstance(path, Path)
            and self.rules.has_left(path, bound.asked, bound.line)
        ):
            self._removed.append(bound.adapter_id)
            bound.adapter_id, bound.line, bound.verified = None, bound.asked, False
            bound.unplaceable, bound.message, self.changed = True, _NO_CODE, True


def _one_function(spot: _Spot) -> str | None:
    names = {bound.breakpoint.function for bound in spot.sharing}
    return names.pop() if len(names) == 1 else None


def _bind_to_each(bound: BoundBreakpoint, several: SeveralPlaces) -> None:
    (bound.stand_in, bound.asked), *rest = several.places
    bound.others = [BoundBreakpoint(bound.breakpoint, line, stand_in=path) for path, line in rest]
    bound.others += [BoundBreakpoint(bound.breakpoint, 0)] * several.by_name


def _reaches(bound: BoundBreakpoint, frame: Frame) -> bool:
    """Some debuggers move a breakpoint past blank lines and comments, and do not say so."""
    if bound.adapter_id is not None or not 0 < frame.line - bound.line < 20:
        return bound.line == frame.line
    skipped = lines_or_none(frame.path)[bound.line - 1 : frame.line - 1]
    return bool(skipped) and all(re.match(r"\s*(#|//|$)", line) for line in skipped)


def is_in(function: str | None, frame: Frame) -> bool:
    return bool(function) and short_name(function or "") == short_name(frame.function)
