"""One list of breakpoints for the host and an editor that reaches it only through DAP.

An editor sends a file's whole list at each change. Only its differences from what the editor last
had are the person's doing: the rest of the list must not undo what an agent did.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.breakpoints.anchors import follow_text
from debug_mcp_daemon.breakpoints.options import parse_hit_condition, split_message
from debug_mcp_daemon.model import Breakpoint
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.sessions import Sessions
from debug_mcp_daemon.tools.views.breakpoints import was_moved
from debug_mcp_daemon.tools.views.places import check_line

# Editors that list a breakpoint once they are told of it. When any other leaves such a breakpoint
# out, it may never have had it.
_TAKE_NEW_ONES = ("hx", "neovim", "vscode")
_OPTIONS = {"condition": "condition", "hit_condition": "hitCondition", "log_message": "logMessage"}


class _Known(NamedTuple):
    """A breakpoint as the editor has it."""

    path: Path | None
    state: Json
    options: dict[str, str | None]
    was_listed: bool
    # Whether it first heard of it from the host.
    is_lent: bool


class SharedBreakpoints:
    def __init__(
        self,
        sessions: Sessions,
        client: object,
        first_line: int,
        editors_path: Callable[[Path], str],
    ) -> None:
        self._sessions, self._editors_path = sessions, editors_path
        self._takes_new_ones, self._shift = client in _TAKE_NEW_ONES, 1 - first_line
        self._known: dict[int, _Known] = {}
        # nvim-dap puts a breakpoint on line 1 of a file that it has yet to load.
        self._needs_open_files = client == "neovim"
        self.open_files: set[Path | None] = set()

    async def replace(
        self, session: Session, path: Path | None, spots: list[Json], permit: Callable[[], None]
    ) -> list[Json]:
        """The editor's list for a file, or with no path for functions. Gives each one's state."""
        self.open_files.add(path)
        present = [each for each in self._of(session) if each.path == path]
        for breakpoint in present:
            follow_text(breakpoint)
        outcomes: list[Breakpoint | UserError] = []
        for spot in spots:
            try:
                outcomes.append(self._take(present, path, spot, permit))
            except UserError as error:
                outcomes.append(error)
        listed = {each.id for each in outcomes if isinstance(each, Breakpoint)}
        dropped = [
            id
            for id, known in self._known.items()
            if known.path == path and id not in listed
            if known.was_listed or self._takes_new_ones
        ]
        for id in dropped:
            del self._known[id]
        if dropped:
            permit()
        await self._sessions.remove_breakpoints(dropped)
        states = []
        for spot, outcome in zip(spots, outcomes, strict=True):
            if isinstance(outcome, UserError):
                place = {"line": spot["line"]} if type(spot.get("line")) is int else {}
                states.append({"verified": False, "message": str(outcome), **place})
            else:
                states.append(state := self._state(session, outcome))
                is_lent = outcome.id in self._known and self._known[outcome.id].is_lent
                self._known[outcome.id] = _Known(path, state, _options(spot), True, is_lent)
        return states

    def news(self, session: Session, allowed: AllowedPaths) -> Iterator[tuple[str, Json]]:
        """The reason and the breakpoint of each event that brings the editor up to date."""
        wanted = {one.id: one for one in self._of(session) if one.enabled}
        for id in self._known.keys() - wanted.keys():
            yield "removed", self._known.pop(id).state
        for id, breakpoint in wanted.items():
            state, known = self._state(session, breakpoint), self._known.get(id)
            if known and known.state != state:
                self._known[id] = known._replace(state=state)
                yield "changed", state
            elif not known and self._can_show(breakpoint.path) and allowed.allows(breakpoint.path):
                self._known[id] = _Known(breakpoint.path, state, _options({}), False, True)
                yield "new", state

    def take_back(self) -> list[Json]:
        """Those that the editor has only from the host, and should not keep once it leaves."""
        lent = [id for id, known in self._known.items() if known.is_lent]
        return [self._known.pop(id).state for id in lent]

    def _can_show(self, path: Path | None) -> bool:
        return path is not None and (path in self.open_files or not self._needs_open_files)

    def _of(self, session: Session) -> list[Breakpoint]:
        every = [*self._sessions.breakpoints.store, *session.scope]
        return [one for one in every if not (one.variable or one.once or one.record)]

    def _take(
        self, present: list[Breakpoint], path: Path | None, spot: Json, permit: Callable[[], None]
    ) -> Breakpoint:
        match spot:
            case {"line": int(line)} if path:
                asked = Breakpoint(path=path, line=line + self._shift)
            case {"name": str(name)} if name and not path:
                asked = Breakpoint(function=name)
            case _:
                raise BadInput(f"A breakpoint needs a {'line' if path else 'name'}.")
        old = self._twin(present, asked)
        known = self._known.get(old.id) if old else None
        before = known.options if known else _options({})
        changes: Json = {key: new for key, new in _options(spot).items() if new != before[key]}
        if old and old.enabled and not changes:
            return old
        permit()
        if changes.get("hit_condition"):
            parse_hit_condition(changes["hit_condition"])
        split_message(changes.get("log_message") or "")
        if path and not old:
            check_line(path, asked.line)
        by_user = not old or old.by_user or bool(changes)
        new = replace(old or asked, enabled=True, by_user=by_user, **changes)
        self._sessions.breakpoints.put(new)
        present[:] = [new, *(each for each in present if each is not old)]
        return new

    def _twin(self, present: list[Breakpoint], asked: Breakpoint) -> Breakpoint | None:
        """The one at that place, or else the one that the editor was told is there."""
        here = [one for one in present if (one.line, one.function) == (asked.line, asked.function)]
        shown_here = [
            one
            for one in present
            if one.id in self._known
            if self._known[one.id].state.get("line") == asked.line - self._shift
        ]
        return next(iter(here + shown_here), None)

    def _state(self, session: Session, breakpoint: Breakpoint) -> Json:
        family = self._sessions.family_of(session)
        bounds = [bound for each in family if (bound := each.debuggee.bound.get(breakpoint.id))]
        bound = max(bounds, key=lambda each: each.verified, default=None)
        state: Json = {"id": breakpoint.id, "verified": bool(bound and bound.verified)}
        if bound and (problem := bound.error or (None if bound.verified else bound.message)):
            state["message"] = problem
        if path := breakpoint.path:
            line = bound.line if bound and was_moved(bound) else breakpoint.line
            source = {"name": path.name, "path": self._editors_path(path)}
            state |= {"source": source, "line": line - self._shift}
        return state


def _options(spot: Json) -> dict[str, str | None]:
    return {ours: str(spot.get(theirs) or "") or None for ours, theirs in _OPTIONS.items()}
