"""Keeps the host's breakpoints and the editor's the same, whichever side changes them."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import anyio

from debug_mcp_daemon.backends.editor.handover import Handover
from debug_mcp_daemon.backends.editor.marks import Mark
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_registry.errors import UserError

HEADLESS_POLL_SECONDS = 1.0

log = logging.getLogger(__name__)


class _Pair(NamedTuple):
    """A breakpoint of the editor's, the host's id for it, and how both had it last."""

    id: int
    mark: Mark
    temporary: bool = False


class Gutter:
    def __init__(self, window: Window, debugger: Debugger) -> None:
        self._window = window
        self._debugger = debugger
        self._handover = Handover(window.folders[0], debugger.store)
        self._is_new = True
        self._pairs: dict[str, _Pair] = {}
        self._shown_for: list[Session] = []
        self._syncing = anyio.Lock()

    @property
    def has_leftovers(self) -> bool:
        """Whether it still shows a breakpoint of a session that has ended."""
        has_ended = any(session.state == "exited" for session in self._shown_for)
        return has_ended and any(pair.temporary for pair in self._pairs.values())

    def marks(self) -> list[Mark]:
        return [pair.mark for pair in self._pairs.values()]

    async def follow_headless_host(self) -> None:
        """A busy one keeps its clients for a while, and they may go on setting breakpoints."""
        while self._handover.overlaps:
            await anyio.sleep(HEADLESS_POLL_SECONDS)
            await self._debugger.sync_breakpoints()

    def hand_back(self) -> None:
        if not self._is_new:
            self._handover.hand_back()

    async def sync(self) -> None:
        async with self._syncing:
            try:
                if self._is_new:
                    await self._window.editor.ask("sweepBreakpoints")
                listed = (await self._window.editor.ask("breakpoints"))["breakpoints"]
                shown = {raw["id"]: Mark.from_json(raw) for raw in listed}
                if self._is_new:
                    self._take_over(shown)
                self._handover.take_news()
                self._pull(shown)
                await self._push()
            except UserError as error:
                log.warning("The editor's breakpoints may differ from the host's: %s", error)
            else:
                self._handover.keep_record()

    def _take_over(self, shown: dict[str, Mark]) -> None:
        """Pair things so that the editor's breakpoints win, but for what a headless host did."""
        self._is_new, recorded = False, self._handover.read_record()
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
    return not (breakpoint.variable or breakpoint.once)
