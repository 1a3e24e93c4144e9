"""Tools for the workspace's breakpoints."""

from dataclasses import dataclass, replace
from typing import Annotated

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.breakpoints.anchors import anchored, follow_text, unsaved
from debug_mcp_daemon.breakpoints.options import parse_hit_condition, split_message
from debug_mcp_daemon.model import Breakpoint
from debug_mcp_daemon.safety.allowed_paths import OUTSIDE
from debug_mcp_daemon.sessions import inspection
from debug_mcp_daemon.tools.framework.arguments import exactly_one
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Result, most_of, plural
from debug_mcp_daemon.tools.framework.tool import MaxChars, tool
from debug_mcp_daemon.tools.views.breakpoints import was_moved
from debug_mcp_daemon.tools.views.places import check_line, line_with_text
from debug_mcp_daemon.tools.views.source import shorten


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
    set_by_user: bool | None = None
    # The options that setting it has taken away.
    replaced: str | None = None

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
            self.set_by_user and "the user's",
            self.replaced and f"no longer has {self.replaced}",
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
    # Enough to set them again.
    set_by_user: list[BreakpointState] | None = None

    def text(self) -> str:
        lines = [f"removed {plural(len(self.removed), 'breakpoint')}, {self.remaining} left"]
        return "\n".join(lines + [f"removed {each.text()}" for each in self.set_by_user or ()])


@tool("assisted", idempotent=True)
async def set_breakpoint(
    call: Call,
    file: str | None = None,
    line: int | None = None,
    text: Annotated[str | None, "Text on the line, instead of its number"] = None,
    function: str | None = None,
    variable: Annotated[
        str | None, "Stop when it changes: x, a.b or a[1]; needs a paused session"
    ] = None,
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
        raise BadInput("file goes with line or text.")
    if hit_condition:
        parse_hit_condition(hit_condition)
    split_message(log_message or "")
    if id is not None:
        base = _by_id(call, id)
        call.allowed.check(base.path)
    elif file:
        path = call.file(file)
        if text is None:
            line = check_line(path, line or 0)
        else:
            line = line_with_text(call, path, text, line)
        follow_text(base := anchored(Breakpoint(path=path, line=line)))
    elif function or variable:
        base = Breakpoint(function=function, variable=variable)
    else:
        raise BadInput("file, function and variable cannot be empty.")
    # One that the workspace has at this place is replaced, but the person's is only added to.
    old = base if id is not None else _twin(call, base)
    base = old if old and old.by_user else replace(base, id=old.id) if old else base
    breakpoint = replace(
        base,
        condition=_changed(base.condition, condition),
        hit_condition=_changed(base.hit_condition, hit_condition),
        log_message=_changed(base.log_message, log_message),
        enabled=base.enabled if enabled is None else enabled,
    )
    lost = _options_lost(old, breakpoint) if old else None
    if lost and base.by_user and id is None:
        raise Refused(
            f"The user's breakpoint {base.id} is there, with {lost}. "
            f"To change that, give id={base.id}."
        )
    scope = None
    if variable:  # a watchpoint is on an address, so it belongs to this run of this session
        session = call.session(None)
        position = await inspection.locate(session, None, None, "set a watchpoint")
        breakpoint.id, scope = call.sessions.breakpoints.store.new_id(), session.scope
        await session.debuggee.watch(breakpoint, position.frame)
    await call.sessions.put_breakpoint(breakpoint, scope)
    state = _state(call, breakpoint)
    state.replaced = lost if id is None or base.by_user else None
    if variable and (bound := session.debuggee.bound.get(breakpoint.id)) and bound.is_unset:
        state.problem = "it does not exist yet"
    return state


@tool("assisted", destructive=False, idempotent=True)
async def remove_breakpoints(
    call: Call, ids: list[int] | None = None, file: str | None = None, all: bool = False
) -> Removed:
    """Remove breakpoints: by ids, those of a file, or all."""
    exactly_one(ids=ids, file=file, all=all or None)
    chosen = call.sessions.all_breakpoints() if ids is None else [_by_id(call, id) for id in ids]
    if file is not None:
        # By name first: the file may since have been deleted.
        named = [one for one in chosen if one.path and call.show(one.path) == file]
        chosen = named or [one for one in chosen if one.path == call.file(file)]
    removed = {breakpoint.id for breakpoint in chosen}
    users = [_state(call, one) for one in chosen if one.by_user]
    await call.sessions.remove_breakpoints(removed)
    return Removed(sorted(removed), len(call.sessions.all_breakpoints()), users or None)


@tool("read-only")
async def list_breakpoints(call: Call, max_chars: MaxChars = None) -> BreakpointList:
    """Every breakpoint, with its options, state and hit count."""
    return BreakpointList([_state(call, one) for one in call.sessions.all_breakpoints()])


def _changed(old: str | None, new: str | None) -> str | None:
    return old if new is None else new or None


def _by_id(call: Call, id: int) -> Breakpoint:
    known = {breakpoint.id: breakpoint for breakpoint in call.sessions.all_breakpoints()}
    if id not in known:
        ids = ", ".join(map(str, list(known)[:30])) or "none"
        raise BadInput(f"No breakpoint {id}. There are: {ids}.")
    return known[id]


def _twin(call: Call, new: Breakpoint) -> Breakpoint | None:
    for old in call.sessions.breakpoints.store:
        if (old.path, old.function) == (new.path, new.function):
            follow_text(old)
            if old.line == new.line:
                return old
    return None


def _options_lost(old: Breakpoint, new: Breakpoint) -> str | None:
    had = {name: getattr(old, name) for name in ("condition", "hit_condition", "log_message")}
    lost = (f"{name}={it!r}" for name, it in had.items() if it and it != getattr(new, name))
    return " and ".join(lost) or None


def _state(call: Call, breakpoint: Breakpoint) -> BreakpointState:
    found = follow_text(breakpoint)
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
        set_by_user=breakpoint.by_user or None,
    )
    # With nothing running, the last session still tells whether it was hit.
    for session in call.sessions.live or [last.root for last in call.sessions.all[-1:]]:
        if breakpoint in session.scope:
            state.session = session.root.id
        bound = session.debuggee.bound.get(breakpoint.id)
        state.hits += session.count(breakpoint.id, "hits")
        if bound and session.state != "exited" and breakpoint.enabled:
            state.verified = state.verified or bound.verified
            state.moved_to = bound.line if was_moved(bound) else state.moved_to
            state.problem = bound.error or (None if state.verified else bound.message)
    if not call.allowed.allows(breakpoint.path):
        state.problem = OUTSIDE
    lines, number = call.lines(breakpoint.path), state.moved_to or breakpoint.line
    if lines and breakpoint.path in unsaved and not state.moved_to:
        state.problem = state.problem or "this line number includes the user's unsaved edits"
        lines = call.masked(unsaved[breakpoint.path])
    if 0 < number <= len(lines):
        state.source = shorten(lines[number - 1].strip(), 80)
    return state
