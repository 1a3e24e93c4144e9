"""Keeps the host's breakpoints and the editor's the same, whichever side changes them."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import anyio

from debug_mcp_common.errors import UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.breakpoints import anchors
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.editor.breakpoint_migration import BreakpointMigration
from debug_mcp_daemon.editor.breakpoints import EditorBreakpoint
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Breakpoint
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.sessions import Sessions
from debug_mcp_daemon.source import split_lines

HEADLESS_POLL_SECONDS = 1.0

log = logging.getLogger(__name__)


class _Pair(NamedTuple):
    """A breakpoint of the editor's, the host's id for it, and how both had it last."""

    id: int
    mark: EditorBreakpoint
    temporary: bool = False


class Gutter:
    def __init__(self, window: Window, sessions: Sessions, root: Path) -> None:
        self._window = window
        self._sessions, self._store = sessions, sessions.breakpoints.store
        self._migration = BreakpointMigration(
            root, self._store, window.has_joined, keeps_record=root == window.folders[0]
        )
        # Of each session whose debugger is the editor's, by id.
        self.rules: dict[str, BreakpointRules] = {}
        self._is_new = True
        self._pairs: dict[str, _Pair] = {}
        self._shown_for: list[Session] = []
        self._syncing = anyio.Lock()

    @property
    def has_leftovers(self) -> bool:
        """Whether it still shows a breakpoint of a session that has ended."""
        has_ended = any(session.state == "exited" for session in self._shown_for)
        return has_ended and any(pair.temporary for pair in self._pairs.values())

    def marks(self) -> list[EditorBreakpoint]:
        return [pair.mark for pair in self._pairs.values()]

    async def follow_headless_host(self) -> None:
        """A busy one keeps its clients for a while, and they may go on setting breakpoints."""
        while self._migration.overlaps:
            await anyio.sleep(HEADLESS_POLL_SECONDS)
            await self._sessions.sync_breakpoints().wait()

    async def clear_leftovers(self) -> None:
        while await self._sessions.until(lambda: self.has_leftovers):
            await self._sessions.sync_breakpoints().wait()
            await anyio.sleep(1 if self.has_leftovers else 0)

    def hand_back(self) -> None:
        if not self._is_new:
            self._migration.hand_back()

    async def sync(self) -> None:
        async with self._syncing:
            try:
                if self._is_new:
                    await self._window.editor.ask("sweepBreakpoints")
                listed = await self._window.editor.ask("breakpoints")
                shown = {
                    raw["id"]: EditorBreakpoint.from_json(raw) for raw in listed["breakpoints"]
                }
                typed_in = _take_texts(listed.get("documents", []))
                if self._is_new:
                    self._take_over(shown)
                self._migration.take_news()
                self._pull(shown)
                self._anchor_again(typed_in)
                await self._push()
            except UserError as error:
                log.warning("The editor's breakpoints may differ from the host's: %s", error)
            else:
                self._migration.keep_record()
            self._sessions.offer_breakpoints()

    def _take_over(self, shown: dict[str, EditorBreakpoint]) -> None:
        """Pair things so that the editor's breakpoints win, but for what a headless host did."""
        self._is_new, recorded = False, self._migration.read_record()
        stored = {EditorBreakpoint.of(each).place: each for each in self._store}
        unchanged = {
            place for place, each in stored.items() if EditorBreakpoint.of(each) in recorded
        }
        for editors_id, mark in shown.items():
            if breakpoint := stored.pop(mark.place, None):
                # No agent has chosen to change a condition that it has never seen.
                is_unseen = mark not in recorded and mark.has_options
                wins = is_unseen or mark.place in unchanged
                agreed = EditorBreakpoint.of(breakpoint) if wins else mark
                self._pairs[editors_id] = _Pair(breakpoint.id, agreed)
            elif mark in recorded:
                self._pairs[editors_id] = _Pair(self._store.new_id(), mark)
        self._store.remove(stored[place].id for place in unchanged & stored.keys())

    def _pull(self, shown: dict[str, EditorBreakpoint]) -> None:
        """Take in what the person added, changed and removed."""
        store = self._store
        gone = {self._pairs.pop(each).id for each in self._pairs.keys() - shown.keys()}
        places = {shown[each].place for each in self._pairs}
        for editors_id, mark in shown.items():
            pair = self._pairs.get(editors_id)
            # The host has no columns, so it knows only the first breakpoint on a line.
            if pair.mark == mark if pair else mark.place in places:
                continue
            if pair and pair.temporary and replace(mark, line=pair.mark.line) == pair.mark:
                self._pairs[editors_id] = pair._replace(mark=mark)  # it has only moved
                continue
            if pair and pair.temporary:
                gone.add(pair.id)  # by changing it, the person has made it theirs
            id = pair.id if pair and not pair.temporary else store.new_id()
            store.put(self._as_changed(id, mark))
            # One that was temporary is replaced, so that the extension does not sweep it up.
            self._pairs[editors_id] = _Pair(id, mark, bool(pair and pair.temporary))
            places.add(mark.place)
        self._sessions.breakpoints.remove(gone)

    def _as_changed(self, id: int, mark: EditorBreakpoint) -> Breakpoint:
        new, old = mark.to_breakpoint(id), next((b for b in self._store if b.id == id), None)
        new.by_user = not old or old.by_user or old.options != new.options
        anchors.anchor_in(anchors.text_of(new.path), new)
        # Only an edit moves one. If the editor has lost its statement in that, it is put back.
        if old and old.anchor and old.anchor[1:2] != new.anchor[1:2]:
            new.anchor = old.anchor
        return new

    def _anchor_again(self, typed_in: dict[Path, tuple[str, ...]]) -> None:
        """Where the person has typed, the editor knows best where each statement has gone."""
        lines = {pair.id: pair.mark.line for pair in self._pairs.values()}
        for breakpoint in self._store:
            if breakpoint.path in typed_in and breakpoint.id in lines:
                before, breakpoint.line = breakpoint.anchor, lines[breakpoint.id]
                anchors.anchor_in(typed_in[breakpoint.path], breakpoint)
                if breakpoint.anchor != before:
                    self._store.save()

    async def _push(self) -> None:
        wanted = await self._wanted()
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

    async def _wanted(self) -> dict[_Pair, None]:
        """The workspace's, and each that a session was started with unless its place is taken."""
        store = self._store
        for breakpoint in self._sessions.all_breakpoints():
            anchors.follow_text(breakpoint)
        wanted = [_Pair(each.id, EditorBreakpoint.of(each)) for each in store]
        places = {pair.mark.place for pair in wanted}
        self._shown_for = self._sessions.live
        for session in self._shown_for:
            for breakpoint in filter(_is_for_show, [*session.scope, *store]):
                if (mark := await self._as_understood(session, breakpoint)).place not in places:
                    places.add(mark.place)
                    wanted.append(_Pair(breakpoint.id, mark, temporary=True))
        return dict.fromkeys(wanted)

    async def _as_understood(self, session: Session, breakpoint: Breakpoint) -> EditorBreakpoint:
        """The editor's debugger may know a function by another name, or only by its line."""
        mark, rules = EditorBreakpoint.of(breakpoint), self.rules.get(session.id)
        if not (mark.function and rules):
            return mark
        with tolerated():
            if found := await anyio.to_thread.run_sync(rules.find_function, mark.function):
                return replace(mark, function=None, path=found[0], line=found[1])
        return replace(mark, function=rules.function_name(mark.function))


def _take_texts(documents: list[Json]) -> dict[Path, tuple[str, ...]]:
    """Remember the unsaved ones, and give those that the person has typed in."""
    typed_in = {}
    anchors.unsaved.clear()
    for document in documents:
        path, lines = Path(document["path"]).resolve(), split_lines(document["text"])
        if document["isUnsaved"]:
            anchors.unsaved[path] = lines
        if document["wasTypedIn"]:
            typed_in[path] = lines
    return typed_in


def _is_for_show(breakpoint: Breakpoint) -> bool:
    return not (breakpoint.variable or breakpoint.once)
