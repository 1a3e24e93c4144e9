"""Tools that move a program on, or wait for it."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import anyio

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.stepping import MOTIONS
from debug_mcp_daemon.model import Breakpoint, Motion
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.session import KILLED, Session
from debug_mcp_daemon.tools.framework import recorded
from debug_mcp_daemon.tools.framework.arguments import Between
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.redaction import redact_answer
from debug_mcp_daemon.tools.framework.result import Message, Result
from debug_mcp_daemon.tools.framework.tool import MaxChars, SessionId, ThreadId, Timeout, tool
from debug_mcp_daemon.tools.views.job_reports import await_job
from debug_mcp_daemon.tools.views.places import parse_breakpoint
from debug_mcp_daemon.tools.views.report import Report
from debug_mcp_daemon.tools.views.reporting import await_report, report, report_if_moved

# Sent raw, these would put the host's picture of the session out of step with the debugger's.
_HAVE_A_TOOL = {
    **dict.fromkeys(("initialize", "launch", "configurationDone"), "start_debugging"),
    **dict.fromkeys(("disconnect", "terminate"), "stop_debugging"),
    **dict.fromkeys(
        ("setBreakpoints", "setFunctionBreakpoints", "setDataBreakpoints"), "set_breakpoint"
    ),
    "attach": "attach_to_process",
    "restart": "restart_debugging",
}
_NEED_A_THREAD = {"stackTrace", "exceptionInfo", "pause"}
_NEED_A_FRAME = {
    "scopes",
    "evaluate",
    "completions",
    "stepInTargets",
    "setExpression",
    "restartFrame",
}


@dataclass
class DapMessage(Result):
    session: str
    name: str
    body: Json
    # Where the program is now, if the request moved it.
    report: Report | None = None

    def text(self) -> str:
        body = json.dumps(self.body, ensure_ascii=False, separators=(",", ":"))
        now = f"\n{self.report.text()}" if self.report else ""
        return f"{self.session} {self.name}: {body}{now}"


@tool()
async def continue_execution(
    call: Call,
    session: SessionId = None,
    until: Annotated[str | None, 'Also stop here, once: "file:line"'] = None,
    reverse: Annotated[bool, "Back through a recording"] = False,
    timeout: Timeout = None,
) -> Report:
    """Resume, and wait for the next stop or the exit."""
    chosen = call.session(session, latest=reverse)
    goal = parse_breakpoint(call, until) if until else None
    if reverse or chosen.past:
        return await _continue_in_the_past(call, chosen, goal, reverse)
    if _is_at_an_unseen_failure(call, chosen):
        result = await report(call, chosen)
        result.add_note("not resumed, since you had not seen this stop: continue again")
        return result
    # Still running after a wait that timed out, it is already doing what is asked.
    if chosen.state != "running":
        chosen.paused_stop("continue")
    if goal:
        goal.once = True
        await call.sessions.put_breakpoint(goal, chosen.scope)
    if chosen.state == "paused":
        await chosen.resume()
    return await await_report(call, chosen, call.seconds(timeout))


def _is_at_an_unseen_failure(call: Call, session: Session) -> bool:
    """It came after the caller's wait had timed out. The person's stops are on their screen."""
    is_unseen = waits.unseen_stop([session], call.memory.stops) and not session.info.shared
    return bool(is_unseen and session.stop and session.stop.exception)


async def _continue_in_the_past(
    call: Call, session: Session, goal: Breakpoint | None, reverse: bool
) -> Report:
    await recorded.move(call, session, Motion("continue", backward=reverse), goal)
    return await report(call, session)


@tool()
async def step(
    call: Call,
    session: SessionId = None,
    kind: Annotated[Literal["over", "into", "out", "back"], "Default over"] = "over",
    count: Annotated[int, "Steps, 1-1000; default 1", Between(1, 1000)] = 1,
    to: Annotated[str | None, "Go to a recorded c41, c41:17 or app.py:17"] = None,
    thread: ThreadId = None,
    timeout: Timeout = None,
) -> Report:
    """Step, and see the new line and what changed. To follow a whole function, use trace."""
    chosen = call.session(session, latest=bool(to) or kind == "back")
    if to:
        await recorded.go_to(call, chosen, to)
        return await report(call, chosen)
    if kind == "back" or chosen.past:
        for _ in range(count):
            motion = Motion("over", backward=True) if kind == "back" else Motion(kind)
            await recorded.move(call, chosen, motion)
            if not (chosen.past and chosen.stop and chosen.stop.reason == "step"):
                break
        return await report(call, chosen)
    seconds = call.seconds(timeout)
    began = anyio.current_time()
    taken = await waits.step(call.sessions, chosen, Motion(kind, thread=thread), count, seconds)
    result = await await_report(call, chosen, seconds, spent=anyio.current_time() - began)
    if taken < count:
        result.add_note(f"took {taken} of {count} steps")
    return result


@tool(destructive=False, idempotent=True)
async def pause_execution(call: Call, session: SessionId = None, thread: ThreadId = None) -> Report:
    """Pause a running program. If it is blocked or deadlocked, shows where each thread waits."""
    chosen = call.session(session, latest=True)
    if session is None and chosen.state == "exited" and chosen.close_reason != KILLED:
        chosen = call.session(None)
    return await report(call, call.keep(await waits.pause(call.sessions, chosen, thread)))


@tool("read-only")
async def wait_for_stop(
    call: Call,
    session: Annotated[
        str | None,
        "Or a task or terminal. Default: any of yours, even one the user has yet to start",
    ] = None,
    timeout: Timeout = None,
    until_output: Annotated[str | None, "Also return once it has printed this"] = None,
    fresh: Annotated[bool, "until_output skips what you have seen, as after a reload"] = False,
    event: Annotated[str | None, "Return the next DAP event of this name instead"] = None,
) -> Result:
    """Wait for a stop or the exit. Returns at once if the program is paused."""
    if fresh and not until_output:
        raise BadInput("fresh goes with until_output.")
    seconds = call.seconds(timeout)
    began = anyio.current_time()

    def spent() -> float:
        return anyio.current_time() - began

    def own() -> list[Session]:
        return call.memory.own(call.sessions.all)

    job = call.workspace.latest_jobs().get(session or "")
    if job and all(other.id != session for other in call.sessions.all):
        return await await_job(call, job, seconds, until_output, fresh=fresh)
    chosen = call.session(session) if session else await _worth_waiting_for(call, seconds)
    if chosen is None:
        return Message(f"No session started within {seconds:g} s.")
    if session is None and not (event or until_output):
        chosen = await waits.any_stop(
            call.sessions, own, chosen, call.memory.stops, seconds - spent()
        )
    if (
        event
        and (body := await waits.next_event(call.sessions, chosen, event, seconds - spent()))
        is not None
    ):
        return DapMessage(chosen.id, event, body)
    result = await await_report(
        call, chosen, seconds, until_output, spent(), fresh=fresh, at_idle=False
    )
    if event:
        result.add_note(f"no {event} event came")
    return result


async def _worth_waiting_for(call: Call, seconds: float) -> Session | None:
    # In an editor the person may be about to press F5, so an end already reported is no answer.
    expects_another = call.workspace.kind == "window" and all(
        ended in call.memory.ends for ended in call.sessions.all[-1:]
    )
    if not call.sessions.live and (expects_another or not call.sessions.all):
        known = list(call.sessions.all)
        if not await call.sessions.until(lambda: call.sessions.all != known, seconds):
            return None
    latest = call.session(None, latest=True)
    is_old_news = latest.state == "exited" and latest in call.memory.ends
    return call.session(None) if is_old_news else latest


@tool()
async def dap_request(
    call: Call,
    command: str,
    arguments: Annotated[
        dict[str, Any] | None, "threadId and frameId default to the stop's"
    ] = None,
    session: SessionId = None,
    max_chars: MaxChars = None,
) -> Result:
    """Send any other Debug Adapter Protocol request that the debugger supports."""
    chosen = call.session(session)
    if command in _HAVE_A_TOOL:
        raise BadInput(f"Use {_HAVE_A_TOOL[command]} instead of {command}.")
    if chosen.state == "exited":
        chosen.paused_stop(f"send {command}")
    arguments = dict(arguments or {})
    match arguments:
        case {"source": {"path": str(path)}} if "\0" not in path:
            call.allowed.check(call.caller.directory / path)
    if chosen.state == "paused" and (stop := chosen.last_stop):
        if command in _NEED_A_THREAD:
            arguments.setdefault("threadId", stop.thread)
        if command in _NEED_A_FRAME and stop.frames:
            arguments.setdefault("frameId", stop.frames[stop.focus].id)
    if command in MOTIONS:
        thread = arguments.pop("threadId", None)
        if not isinstance(thread, int | None):
            raise BadInput(f"threadId must be an integer, not {thread!r:.80}.")
        await chosen.resume(Motion(*MOTIONS[command], thread, arguments))
        return await await_report(call, chosen, call.seconds(None))
    before = chosen.stop
    chosen.root.has_evaluated |= command == "evaluate"
    body = redact_answer(arguments, await chosen.debuggee.request(command, arguments))
    return DapMessage(chosen.id, command, body, await report_if_moved(call, chosen, before))
