"""Tools for the workspace's breakpoints."""

from dataclasses import dataclass, replace
from typing import Annotated

from debug_mcp_daemon.debugging import inspection
from debug_mcp_daemon.debugging.breakpoints import Breakpoint, parse_hit_condition, split_message
from debug_mcp_daemon.debugging.limits import OUTSIDE
from debug_mcp_daemon.tools.arguments import exactly_one
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.places import check_line, line_with_text
from debug_mcp_daemon.tools.result import Result, most_of, plural
from debug_mcp_daemon.tools.tool import MaxChars, tool
from debug_mcp_daemon.tools.views.breakpoints import was_moved
from debug_mcp_daemon.tools.views.source import shorten
from debug_mcp_registry.errors import UserError


@dataclass
class BreakpointState(Result):
    id: int
    file: str | None
    line: int | None
    function: str | None
    variable: str | None
    condition: str | None
    hit_condition: str | None
    log_message: str | None
    enabled: bool
    source: str | None = None
    # Set for one that belongs to a session rather than to the workspace.
    session: str | None = None
    # None while no session is live.
    verified: bool | None = None
    moved_to: int | None = None
    hits: int = 0
    problem: str | None = None

    def text(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else self.function
        words = [
            f"breakpoint {self.id} " + (f"at {place}" if place else f"on {self.variable}"),
            self.condition and f"if {self.condition}",
            self.hit_condition and f"on hit {self.hit_condition}",
            self.log_message and f"logs {self.log_message!r}",
        ]
        facts = [
            not self.enabled and "disabled",
            self.session and f"{self.session} only",
            self.moved_to and f"moved to line {self.moved_to}",
            self.verified is not None and ("verified" if self.verified else "not verified"),
            self.problem,
            self.hits and plural(self.hits, "hit"),
        ]
        line = " ".join(filter(None, words))
        line += f" ({', '.join(str(fact) for fact in facts if fact)})".removesuffix(" ()")
        return f"{line}: {self.source}" if self.source else line


@dataclass
class BreakpointList(Result):
    breakpoints: list[BreakpointState]
    more: int | None = None

    def text(self) -> str:
        lines = [entry.text().removeprefix("breakpoint ") for entry in self.breakpoints]
        lines += [f"... {self.more} more: raise max_chars"] if self.more else []
        return "\n".join(lines) or "no breakpoints"

    def shrink(self) -> bool:
        kept = most_of(len(self.breakpoints))
        cut = len(self.breakpoints) - kept
        self.breakpoints, self.more = self.breakpoints[:kept], (self.more or 0) + cut
        return cut > 0


@dataclass
class Removed(Result):
    removed: list[int]
    remaining: int

    def text(self) -> str:
        return f"removed {plural(len(self.removed), 'breakpoint')}, {self.remaining} left"


@tool("assisted", idempotent=True)
async def set_breakpoint(
    call: Call,
    file: str | None = None,
    line: int | None = None,
    text: Annotated[str | None, "Text on the line, instead of its number"] = None,
    function: str | None = None,
    variable: Annotated[str | None, "Stop when it is written; needs a paused session"] = None,
    id: Annotated[int | None, 'Change this breakpoint; "" clears an option'] = None,
    condition: str | None = None,
    hit_condition: Annotated[str | None, "5, >5 or %5"] = None,
    log_message: Annotated[str | None, "Log instead of stopping: total={total}"] = None,
    enabled: bool | None = None,
) -> BreakpointState:
    """Set a breakpoint for all sessions, present and future, at one of: file with line or text,
    function, variable. It follows its line when the file is edited."""
    exactly_one(file=file, function=function, variable=variable, id=id)
    if (file is None) != (line is None and text is None):
        raise UserError("file goes with line or text.")
    if hit_condition:
        parse_hit_condition(hit_condition)
    split_message(log_message or "")
    if id is not None:
        base = _by_id(call, id)
        call.limits.check(base.path)
    elif file:
        path = call.file(file)
        line = check_line(path, line or 0) if text is None else line_with_text(path, text, line)
        base = _in_place_of_its_twin(call, Breakpoint(path=path, line=line))
    elif function or variable:
        base = _in_place_of_its_twin(call, Breakpoint(function=function, variable=variable))
    else:
        raise UserError("file, function and variable cannot be empty.")
    breakpoint = replace(
        base,
        condition=_changed(base.condition, condition),
        hit_condition=_changed(base.hit_condition, hit_condition),
        log_message=_changed(base.log_message, log_message),
        enabled=base.enabled if enabled is None else enabled,
    )
    if variable:
        await inspection.watch(call.debugger.session(None), breakpoint)
    else:
        await call.debugger.put_breakpoint(breakpoint)
    return _state(call, breakpoint)


@tool("assisted", destructive=False, idempotent=True)
async def remove_breakpoints(
    call: Call, ids: list[int] | None = None, file: str | None = None, all: bool = False
) -> Removed:
    """Remove breakpoints: by ids, those of a file, or all."""
    exactly_one(ids=ids, file=file, all=all or None)
    debugger = call.debugger
    chosen = debugger.breakpoints() if ids is None else [_by_id(call, id) for id in ids]
    if file is not None:
        # By name first: the file may since have been deleted.
        named = [one for one in chosen if one.path and call.show(one.path) == file]
        chosen = named or [one for one in chosen if one.path == call.file(file)]
    removed = {breakpoint.id for breakpoint in chosen}
    await debugger.remove_breakpoints(removed)
    return Removed(sorted(removed), len(debugger.breakpoints()))


@tool("read-only")
async def list_breakpoints(call: Call, max_chars: MaxChars = None) -> BreakpointList:
    """Every breakpoint, with its options, state and hit count."""
    return BreakpointList([_state(call, one) for one in call.debugger.breakpoints()])


def _changed(old: str | None, new: str | None) -> str | None:
    return old if new is None else new or None


def _by_id(call: Call, id: int) -> Breakpoint:
    known = {breakpoint.id: breakpoint for breakpoint in call.debugger.breakpoints()}
    if id not in known:
        ids = ", ".join(map(str, list(known)[:30])) or "none"
        raise UserError(f"No breakpoint {id}. There are: {ids}.")
    return known[id]


def _in_place_of_its_twin(call: Call, new: Breakpoint) -> Breakpoint:
    """Setting a breakpoint where the workspace has one replaces it."""
    for old in call.debugger.store:
        if (old.path, old.function) == (new.path, new.function):
            old.follow_text()
            if old.line == new.line:
                new.id = old.id
    return new


def _state(call: Call, breakpoint: Breakpoint) -> BreakpointState:
    found = breakpoint.follow_text()
    state = BreakpointState(
        breakpoint.id,
        call.show(breakpoint.path) if breakpoint.path else None,
        breakpoint.line or None,
        breakpoint.function,
        breakpoint.variable,
        breakpoint.condition,
        breakpoint.hit_condition,
        breakpoint.log_message,
        breakpoint.enabled,
        problem=None if found else "its line's text is no longer in the file",
    )
    # With nothing running, the last session still tells whether it was hit.
    for session in call.debugger.live or call.debugger.sessions[-1:]:
        if breakpoint in session.own_breakpoints:
            state.session = session.root.id
        placement = session.placements.get(breakpoint.id)
        state.hits += placement.hits if placement else 0
        if placement and session.state != "exited" and breakpoint.enabled:
            state.verified = state.verified or placement.verified
            state.moved_to = placement.line if was_moved(placement) else state.moved_to
            state.problem = placement.error or (None if state.verified else placement.message)
    if not call.limits.allows(breakpoint.path):
        state.problem = OUTSIDE
    lines, number = call.lines(breakpoint.path), state.moved_to or breakpoint.line
    if 0 < number <= len(lines):
        state.source = shorten(lines[number - 1].strip(), 80)
    return state
