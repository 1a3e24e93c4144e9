"""Keeps the host's breakpoints and the editor's the same, whichever side changes them."""

import json
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import anyio

from debug_mcp_daemon.backends.editor.marks import Mark
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_registry.errors import UserError
from debug_mcp_registry.files import write_atomically

FORMAT_VERSION = 1

log = logging.getLogger(__name__)


class _Pair(NamedTuple):
    """A breakpoint of the editor's, the host's id for it, and how both had it last."""

    id: int
    mark: Mark
    temporary: bool = False


class Gutter:
    def __init__(self, window: Window, debugger: Debugger, record: Path) -> None:
        self._window = window
        self._debugger = debugger
        # What the store held when a window last had it. Any difference is a headless host's work.
        self._record = record
        self._recorded: set[Mark] | None = None
        self._pairs: dict[str, _Pair] = {}
        self._shown_for: list[Session] = []
        self._syncing = anyio.Lock()

    @property
    def has_leftovers(self) -> bool:
        """Whether it still shows a breakpoint of a session that has ended."""
        has_ended = any(session.state == "exited" for session in self._shown_for)
        return has_ended and any(pair.temporary for pair in self._pairs.values())

    async def sync(self) -> None:
        async with self._syncing:
            try:
                if self._recorded is None:
                    await self._window.editor.ask("sweepBreakpoints")
                listed = (await self._window.editor.ask("breakpoints"))["breakpoints"]
                shown = {raw["id"]: Mark.from_json(raw) for raw in listed}
                if self._recorded is None:
                    self._take_over(shown)
                self._pull(shown)
                await self._push()
            except UserError as error:
                log.warning("The editor's breakpoints may differ from the host's: %s", error)
            else:
                self._keep_record()

    def _take_over(self, shown: dict[str, Mark]) -> None:
        """Pair things so that the editor's breakpoints win, but for what a headless host did."""
        self._recorded = recorded = self._read_record()
        stored = {Mark.of(each).place: each for each in self._debugger.store}
        unchanged = {place for place, each in stored.items() if Mark.of(each) in recorded}
        for editors_id, mark in shown.items():
            if breakpoint := stored.pop(mark.place, None):
                agreed = Mark.of(breakpoint) if mark.place in unchanged else mark
                self._pairs[editors_id] = _Pair(breakpoint.id, agreed)
            elif mark in recorded:
                self._pairs[editors_id] = _Pair(self._debugger.store.new_id(), mark)
        self._debugger.store.remove(stored[place].id for place in unchanged & stored.keys())

    def _pull(self, shown: dict[str, Mark]) -> None:
        """Take in what the person added, changed and removed."""
        store = self._debugger.store
        gone = {self._pairs.pop(each).id for each in self._pairs.keys() - shown.keys()}
        places = {shown[each].place for each in self._pairs}
        for editors_id, mark in shown.items():
            pair = self._pairs.get(editors_id)
            # The host has no columns, so it knows only the first breakpoint on a line.
            if pair.mark == mark if pair else mark.place in places:
                continue
            if pair and pair.temporary:
                gone.add(pair.id)  # by changing it, the person has made it theirs
            id = pair.id if pair and not pair.temporary else store.new_id()
            store.put(mark.to_breakpoint(id))
            # One that was temporary is replaced, so that the extension does not sweep it up.
            self._pairs[editors_id] = _Pair(id, mark, bool(pair and pair.temporary))
            places.add(mark.place)
        store.remove(gone)
        for session in self._debugger.live:
            own = session.own_breakpoints
            own[:] = [breakpoint for breakpoint in own if breakpoint.id not in gone]

    async def _push(self) -> None:
        wanted = self._wanted()
        removed = [editors_id for editors_id, pair in self._pairs.items() if pair not in wanted]
        paired = set(self._pairs.values())
        added = [pair for pair in wanted if pair not in paired]
        if not (removed or added):
            return
        marks = [
            mark.to_json()
            | {"temporary": temporary, "path": mark.path and self._window.editors_path(mark.path)}
            for _, mark, temporary in added
        ]
        answer = await self._window.editor.ask("changeBreakpoints", removed=removed, added=marks)
        for editors_id in removed:
            del self._pairs[editors_id]
        self._pairs.update(zip(answer["ids"], added, strict=True))

    def _wanted(self) -> dict[_Pair, None]:
        """The workspace's, and each that a session was started with unless its place is taken."""
        store = self._debugger.store
        for breakpoint in store:
            breakpoint.follow_text()
        wanted = [_Pair(each.id, Mark.of(each)) for each in store]
        places = {pair.mark.place for pair in wanted}
        self._shown_for = self._debugger.live
        for session in self._shown_for:
            for breakpoint in filter(_is_for_show, [*session.own_breakpoints, *store]):
                if (mark := _as_understood(session, breakpoint)).place not in places:
                    places.add(mark.place)
                    wanted.append(_Pair(breakpoint.id, mark, temporary=True))
        return dict.fromkeys(wanted)

    def _read_record(self) -> set[Mark]:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            content = json.loads(self._record.read_bytes())
            if content["version"] == FORMAT_VERSION:
                return set(map(Mark.from_json, content["breakpoints"]))
        return set()  # then nothing is removed: each side gains what the other has

    def _keep_record(self) -> None:
        marks = set(map(Mark.of, self._debugger.store))
        if marks != self._recorded:
            self._recorded = marks
            content = {"version": FORMAT_VERSION, "breakpoints": [m.to_json() for m in marks]}
            with suppress(OSError):  # the store has already complained
                write_atomically(self._record, json.dumps(content).encode())


def _as_understood(session: Session, breakpoint: Breakpoint) -> Mark:
    """The editor's debugger may know a function by another name, or only by its line."""
    mark, dialect = Mark.of(breakpoint), session.link.dialect
    if not (mark.function and session.link.shared):
        return mark
    with suppress(UserError):
        if found := dialect.find_function(mark.function):
            return replace(mark, function=None, path=found[0], line=found[1])
    return replace(mark, function=dialect.function_name(mark.function))


def _is_for_show(breakpoint: Breakpoint) -> bool:
    return not (breakpoint.variable or breakpoint.once or breakpoint.watch or breakpoint.record)
