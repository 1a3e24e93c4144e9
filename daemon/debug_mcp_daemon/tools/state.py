"""get_state: what is going on in this workspace."""

from dataclasses import dataclass

from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Result
from debug_mcp_daemon.tools.framework.tool import SessionId, tool
from debug_mcp_daemon.tools.views.report import Report, output_text
from debug_mcp_daemon.tools.views.reporting import (
    OUTPUT_LINES,
    last_output,
    stale_source,
    stop_report,
    unsaid,
)
from debug_mcp_daemon.tools.views.source import shorten


@dataclass
class SessionState:
    id: str
    name: str
    adapter: str
    state: str
    parent: str | None
    started_by_user: bool | None
    pid: int | None
    endpoint: str | None
    exit_code: int | None
    signal: str | None
    close_reason: str | None

    def text(self) -> str:
        facts = [
            self.adapter,
            self.pid and f"pid {self.pid}",
            self.endpoint,
            self.parent and f"child of {self.parent}",
            self.started_by_user and "started by the user",
            self.exit_code is not None and f"code {self.exit_code}",
            self.signal and f"signal {self.signal}",
            self.close_reason,
        ]
        return f"{self.id} {self.state}: {self.name} ({', '.join(str(f) for f in facts if f)})"


@dataclass
class State(Result):
    host: str
    folders: list[str]
    mode: str
    sessions: list[SessionState]
    notes: list[str] | None
    last_stop: Report | None = None
    # Whether the program is still at `last_stop`.
    paused: bool | None = None
    output: list[str] | None = None
    earlier_output: int | None = None

    def text(self) -> str:
        lines = [f"{self.host} host for {', '.join(self.folders)}, mode {self.mode}"]
        lines += [session.text() for session in self.sessions] or ["no sessions"]
        if stop := self.last_stop:
            was_ended = any(s.id == stop.session and s.close_reason for s in self.sessions)
            since = "ended" if was_ended else "moved on"
            when = "is paused" if self.paused else f"last stopped, and has since {since}"
            when = "is in the past" if stop.past and self.paused else when
            lines += [f"{stop.session} {when}{stop.headline()}", *stop.body()]
        lines += output_text(self.output or [], self.earlier_output)
        return "\n".join(lines + [f"note: {note}" for note in self.notes or ()])

    def shrink(self) -> bool:
        return bool(self.last_stop and self.last_stop.shrink())


@tool("read-only")
async def get_state(call: Call, session: SessionId = None) -> State:
    """Sessions, including those the user started, and the last stop in full. Check it first: the
    user may already be paused."""
    notes = [*call.settings.ignored, *filter(None, [call.sessions.breakpoints.store.problem])]
    state = State(
        call.workspace.kind,
        [str(folder) for folder in call.workspace.folders],
        call.settings.mode,
        [_session_state(each) for each in call.sessions.all],
        notes or None,
    )
    for ended in call.sessions.all:
        if ended.state == "exited":  # so that wait_for_stop waits for the user's next run
            call.memory.ends.add(ended)
    if session is None and not call.sessions.all:
        return state
    chosen = call.session(session)
    if stop := chosen.last_stop:
        state.last_stop, state.paused = stop_report(call, chosen, stop), chosen.state == "paused"
        call.memory.stops[chosen] = stop
        notes += stale_source(call, chosen, stop) + unsaid(call, chosen, chosen.notes)
        state.notes = notes or None
    lines, state.earlier_output = last_output(chosen, OUTPUT_LINES)
    state.output = lines or None
    return state


def _session_state(session: Session) -> SessionState:
    info = session.info
    return SessionState(
        session.id,
        info.name,
        info.adapter,
        session.state,
        session.parent.id if session.parent else None,
        info.started_by == "user" or None,
        info.pid,
        info.endpoint,
        session.exit_code,
        session.signal,
        session.close_reason and shorten(session.close_reason),
    )
