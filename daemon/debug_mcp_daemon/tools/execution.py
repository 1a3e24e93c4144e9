"""Tools that move a program on, or wait for it."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging import control
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.tools.arguments import Between
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.job_reports import await_job
from debug_mcp_daemon.tools.places import parse_breakpoint
from debug_mcp_daemon.tools.reporting import await_report, report
from debug_mcp_daemon.tools.result import Message, Result
from debug_mcp_daemon.tools.tool import MaxChars, SessionId, ThreadId, Timeout, tool
from debug_mcp_daemon.tools.views.report import Report
from debug_mcp_registry.errors import UserError

_STEPS = {"over": "next", "into": "stepIn", "out": "stepOut"}
_RESUMING = {"continue", *_STEPS.values(), "stepBack", "reverseContinue", "goto", "restartFrame"}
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

    def text(self) -> str:
        body = json.dumps(self.body, ensure_ascii=False, separators=(",", ":"))
        return f"{self.session} {self.name}: {body}"


@tool()
async def continue_execution(
    call: Call,
    session: SessionId = None,
    until: Annotated[str | None, 'Also stop here, once: "file:line"'] = None,
    timeout: Timeout = None,
) -> Report:
    """Resume, and wait for the next stop or the exit."""
    chosen = call.debugger.session(session)
    goal = parse_breakpoint(call, until) if until else None
    # Still running after a wait that timed out, it is already doing what is asked.
    if chosen.state != "running":
        chosen.paused_stop("continue")
    if goal:
        await control.stop_once_at(chosen, goal)
    if chosen.state == "paused":
        await chosen.resume("continue")
    return await await_report(call, chosen, call.seconds(timeout))


@tool()
async def step(
    call: Call,
    session: SessionId = None,
    kind: Annotated[Literal["over", "into", "out"], "Default over"] = "over",
    count: Annotated[int, "Steps, 1-1000; default 1", Between(1, 1000)] = 1,
    thread: ThreadId = None,
    timeout: Timeout = None,
) -> Report:
    """Step, and see the new line and what changed. To follow a whole function, use trace."""
    chosen = call.debugger.session(session)
    seconds = call.seconds(timeout)
    began = anyio.current_time()
    taken = await control.step(chosen, _STEPS[kind], count, thread, seconds)
    result = await await_report(call, chosen, seconds, spent=anyio.current_time() - began)
    if taken < count:
        result.add_note(f"took {taken} of {count} steps")
    return result


@tool(destructive=False, idempotent=True)
async def pause_execution(call: Call, session: SessionId = None, thread: ThreadId = None) -> Report:
    """Pause a running program. If it is blocked or deadlocked, shows where each thread waits."""
    chosen = call.debugger.session(session, latest=True)
    if session is None and chosen.state == "exited":
        chosen = call.debugger.session(None)
    await control.pause(chosen, thread)
    return await report(call, chosen)


@tool("read-only")
async def wait_for_stop(
    call: Call,
    session: Annotated[
        str | None, "Or a task or terminal. Default: any, even one the user has yet to start"
    ] = None,
    timeout: Timeout = None,
    until_output: Annotated[str | None, "Also return once it has printed this"] = None,
    event: Annotated[str | None, "Return the next DAP event of this name instead"] = None,
) -> Result:
    """Wait for a stop or the exit. Returns at once if the program is paused."""
    seconds = call.seconds(timeout)
    began = anyio.current_time()

    def spent() -> float:
        return anyio.current_time() - began

    job = call.debugger.backend.jobs.latest.get(session or "")
    if job and all(other.id != session for other in call.debugger.sessions):
        return await await_job(call, job, seconds, until_output)
    chosen = call.debugger.session(session) if session else await _worth_waiting_for(call, seconds)
    if chosen is None:
        return Message(f"No session started within {seconds:g} s.")
    if session is None and not (event or until_output):
        chosen = await control.any_stop(chosen, call.caller.id, seconds - spent())
    if event and (body := await control.next_event(chosen, event, seconds - spent())) is not None:
        return DapMessage(chosen.id, event, body)
    result = await await_report(call, chosen, seconds, until_output, spent())
    if event:
        result.add_note(f"no {event} event came")
    return result


async def _worth_waiting_for(call: Call, seconds: float) -> Session | None:
    debugger = call.debugger
    # In an editor the person may be about to press F5, so an end already reported is no answer.
    expects_another = debugger.backend.kind == "window" and all(
        ended.end_shown.get(call.caller.id) for ended in debugger.sessions[-1:]
    )
    if not debugger.live and (expects_another or not debugger.sessions):
        known = list(debugger.sessions)
        if not await debugger.until(lambda: debugger.sessions != known, seconds):
            return None
    latest = debugger.session(None, latest=True)
    is_old_news = latest.state == "exited" and latest.end_shown.get(call.caller.id)
    return debugger.session(None) if is_old_news else latest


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
    chosen = call.debugger.session(session)
    if command in _HAVE_A_TOOL:
        raise UserError(f"Use {_HAVE_A_TOOL[command]} instead of {command}.")
    if chosen.state == "exited":
        chosen.paused_stop(f"send {command}")
    arguments = dict(arguments or {})
    match arguments:
        case {"source": {"path": str(path)}} if "\0" not in path:
            call.limits.check(call.caller.directory / path)
    if chosen.state == "paused" and (stop := chosen.last_stop):
        if command in _NEED_A_THREAD:
            arguments.setdefault("threadId", stop.thread)
        if command in _NEED_A_FRAME and stop.frames:
            arguments.setdefault("frameId", stop.frames[stop.focus].id)
    dialect = chosen.link.dialect
    if command in _RESUMING and dialect.supports(command):
        await chosen.resume(command, arguments)
        return await await_report(call, chosen, call.seconds(None))
    return DapMessage(chosen.id, command, await dialect.request(command, arguments))
