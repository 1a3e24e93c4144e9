"""get_state: what is going on in this workspace."""

from dataclasses import dataclass

from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.reporting import OUTPUT_LINES, stop_report
from debug_mcp_daemon.tools.result import Result
from debug_mcp_daemon.tools.tool import SessionId, tool
from debug_mcp_daemon.tools.views.report import Report, output_text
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

    def text(self) -> str:
        lines = [f"{self.host} host for {', '.join(self.folders)}, mode {self.mode}"]
        lines += [session.text() for session in self.sessions] or ["no sessions"]
        if stop := self.last_stop:
            when = "is paused" if self.paused else "last stopped, and has since moved on"
            lines += [f"{stop.session} {when}{stop.headline()}", *stop.body()]
        lines += output_text(self.output or [], None)
        return "\n".join(lines + [f"note: {note}" for note in self.notes or ()])

    def shrink(self) -> bool:
        return bool(self.last_stop and self.last_stop.shrink())


@tool("read-only")
async def get_state(call: Call, session: SessionId = None) -> State:
    """Sessions, including those the user started, and the last stop in full. Check it first: the
    user may already be paused."""
    debugger = call.debugger
    notes = [*call.settings.ignored, *filter(None, [debugger.store.problem])]
    state = State(
        debugger.backend.kind,
        [str(folder) for folder in debugger.backend.folders],
        call.settings.mode,
        [_session_state(each) for each in debugger.sessions],
        notes or None,
    )
    for ended in debugger.sessions:
        if ended.state == "exited":  # so that wait_for_stop waits for the user's next run
            ended.end_shown.set(call.caller.id, True)
    if session is None and not debugger.sessions:
        return state
    chosen = debugger.session(session)
    if stop := chosen.last_stop:
        state.last_stop, state.paused = stop_report(call, chosen, stop), chosen.state == "paused"
        chosen.stop_shown.set(call.caller.id, stop)
    state.output = [shorten(line) for _, line in chosen.output.read(last=OUTPUT_LINES)] or None
    return state


def _session_state(session: Session) -> SessionState:
    link = session.link
    return SessionState(
        session.id,
        link.name,
        link.adapter,
        session.state,
        session.parent.id if session.parent else None,
        (link.target is None and session.parent is None) or None,
        link.pid,
        link.endpoint,
        session.exit_code,
        session.signal,
        session.close_reason and shorten(session.close_reason),
    )
