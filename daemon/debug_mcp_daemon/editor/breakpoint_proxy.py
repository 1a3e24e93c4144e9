"""Answers a session's breakpoint requests from what passes between the editor and the debugger.

The editor sets the workspace's breakpoints itself. What it does not know of, such as a place to
run to, goes to the debugger directly, merged with the editor's list.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.bindings import Bindings, Group, group_of
from debug_mcp_daemon.dap.client import real_path
from debug_mcp_daemon.editor.breakpoints import OPTIONS, EditorBreakpoint
from debug_mcp_daemon.model import BoundBreakpoint
from debug_mcp_daemon.racing import Changes

COMMANDS = ("setBreakpoints", "setFunctionBreakpoints")
EDITOR_SECONDS = 5.0
_NOT_SENT = {
    "verified": False,
    "unsent": "the editor has not set it: its breakpoints may be deactivated",
}

# A line, or a function's name.
Place = int | str


@dataclass
class _Group:
    source: Json | None = None
    editors: list[Json] = field(default_factory=list)
    # Where the session wants something of its own.
    extra: dict[Place, Json] = field(default_factory=dict)
    # What the debugger has, and what it said of each.
    held: dict[Place, Json] = field(default_factory=dict)
    answers: dict[Place, Json] = field(default_factory=dict)


class BreakpointProxy:
    def __init__(
        self,
        bindings: Bindings,
        send: Callable[[str, Json], Awaitable[Json]],
        marks: Callable[[], list[EditorBreakpoint]],
    ) -> None:
        self._bindings, self._send, self._marks = bindings, send, marks
        self._changes = Changes()
        self._correcting = anyio.Lock()
        self._groups: dict[Group, _Group] = defaultdict(_Group)

    async def answer(self, arguments: Json, wait: bool) -> Json:
        """With `wait`, the editor has only just been told, and has yet to tell the debugger."""
        key = _key(arguments)
        group = self._groups[key]
        group.source = group.source or arguments.get("source")
        ids, extra = [], {}
        for spot in arguments["breakpoints"]:
            here = [p for p in self._bound_in(key) if self._as_asked(p) == _place(spot)]
            breakpoints = [bound.breakpoint for bound in here]
            # The editor moves a breakpoint with its text, even while the program runs.
            moved = spot | {"line": self._as_set(here[0])} if here and "line" in spot else spot
            ids.append((_place(moved), breakpoints[0].id if here else None))
            if not here or any(
                each.scoped or each.function != spot.get("name") for each in breakpoints
            ):
                extra[_place(moved)] = moved

        def editor_has_sent() -> bool:
            marks = [m for m in self._marks() if m.enabled and (m.path or "function") == key]
            return _by_place([mark.to_spot() for mark in marks]) == _by_place(group.editors)

        await self._changes.until(editor_has_sent, EDITOR_SECONDS if wait else 0)
        group.extra = extra
        await self._correct(group)
        return {"breakpoints": [group.answers.get(p, _NOT_SENT) | {"id": id} for p, id in ids]}

    def note(self, arguments: Json, body: Json, by_editor: bool) -> None:
        """Take in a request that the debugger has answered."""
        key = _key(arguments)
        group, spots = self._groups[key], arguments.get("breakpoints") or []
        if by_editor:
            group.editors, group.source = spots, arguments.get("source")
        answers = dict(zip(map(_place, spots), body.get("breakpoints") or [], strict=False))
        if answers or group.held != _by_place(spots):  # js-debug answers a repeat with nothing
            group.held, group.answers = _by_place(spots), answers
        self._announce(key)
        self._changes.notify()

    def update(self, raw: Json) -> None:
        """Take in a `breakpoint` event."""
        for key, group in self._groups.items():
            for answer in group.answers.values():
                if answer.get("id", -1) == raw.get("id"):
                    answer.update(raw)
                    self._announce(key)

    def our_ids(self, debuggers_ids: list[int]) -> list[int | None]:
        """The debugger's ids change with each request, so the session is given ids of ours."""
        return [
            bound.adapter_id
            for key, group in self._groups.items()
            for bound in self._bound_in(key)
            if group.answers.get(self._as_set(bound), {}).get("id") in debuggers_ids
        ]

    def forget_debugger(self) -> None:
        for group in self._groups.values():
            group.editors, group.held, group.answers = [], {}, {}

    async def correct(self) -> None:
        """Put back what a request of the editor's has replaced."""
        for group in list(self._groups.values()):
            if group.extra:
                await self._correct(group)

    async def _correct(self, group: _Group) -> None:
        async with self._correcting:
            spots = [spot for spot in group.editors if _place(spot) not in group.extra]
            spots += group.extra.values()
            if _by_place(spots) == group.held:
                return
            if group.source:
                await self._send("setBreakpoints", {"source": group.source, "breakpoints": spots})
            else:
                await self._send("setFunctionBreakpoints", {"breakpoints": spots})

    def _announce(self, key: Group) -> None:
        for bound in self._bound_in(key):
            answer = self._groups[key].answers.get(self._as_set(bound), _NOT_SENT)
            self._bindings.update(answer | {"id": bound.adapter_id})

    def _bound_in(self, key: Group) -> list[BoundBreakpoint]:
        ours = self._bindings.by_id.values()
        return [each for each in ours if group_of(each) == key and each.breakpoint.enabled]

    def _as_asked(self, bound: BoundBreakpoint) -> Place:
        return self._as_set(bound) if group_of(bound) == "function" else bound.asked

    def _as_set(self, bound: BoundBreakpoint) -> Place:
        function = bound.breakpoint.function
        if function and not bound.stand_in:
            return self._bindings.rules.function_name(function)
        return bound.breakpoint.line or bound.asked


def _key(arguments: Json) -> Group:
    if "source" not in arguments:
        return "function"
    path = arguments["source"].get("path") or ""
    return real_path(path) if Path(path).is_absolute() else Path(path)


def _place(spot: Json) -> Place:
    place: Place = spot.get("name") or spot.get("line", 0)
    return place


def _by_place(spots: list[Json]) -> dict[Place, Json]:
    return {_place(spot): _essence(spot) for spot in spots}


def _essence(spot: Json) -> Json:
    return {key: spot[key] for key in ("line", "name", *OPTIONS.values()) if spot.get(key)}
