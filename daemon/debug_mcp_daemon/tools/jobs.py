"""Tools that run tasks and terminals, and type into what is running."""

import math
import re
from collections.abc import Awaitable
from dataclasses import replace
from typing import Annotated

import anyio

from debug_mcp_common.errors import (
    BadInput,
    Refused,
    TimedOut,
    did_you_mean,
)
from debug_mcp_daemon.project.jobs import OPEN_FILE, Job
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework.arguments import check_command
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Message, Result
from debug_mcp_daemon.tools.framework.tool import Timeout, tool
from debug_mcp_daemon.tools.views.job_reports import JobReport, await_job, job_report
from debug_mcp_daemon.tools.views.reporting import await_report
from debug_mcp_daemon.tools.views.source import shorten

MAX_TERMINALS = 16
# How long a program may leave its input unread, when there is more than its buffer holds.
INPUT_SECONDS = 5.0
# After input, a program that is silent for this long has given its answer.
ANSWER_SECONDS = 2.0


@tool()
async def run_task(
    call: Call,
    name: str,
    folder: str | None = None,
    inputs: Annotated[dict[str, str] | None, "Values for ${input:id}"] = None,
    file: Annotated[str | None, "For ${file}"] = None,
    timeout: Timeout = None,
) -> JobReport:
    """Run a tasks.json task until it exits or, in the background, is ready."""
    given = {key: value for key, value in (inputs or {}).items() if key != OPEN_FILE}
    if file:
        given[OPEN_FILE] = str(call.path(file))
    job = await call.workspace.jobs_for(name).run_task(name, folder, given, call.caller.env)
    return await await_job(call, job, call.seconds(timeout))


@tool("assisted", idempotent=True)
async def stop_task(
    call: Call, name: str, folder: str | None = None, timeout: Timeout = None
) -> Result:
    """End a task or terminal, and all it started."""
    latest = call.workspace.latest_jobs()
    job = latest.get(f"{name} ({folder})") or latest.get(name)
    if job is None:
        raise BadInput(f"There is no task or terminal {name!r} to stop.{_choices(name, [*latest])}")
    if job.by_user and call.settings.mode != "full":
        raise Refused(f"In {call.settings.mode} mode only the user can end {job.name}. Ask them.")
    jobs = call.workspace.jobs_for(job.name)
    with anyio.move_on_after(max(1, call.seconds(timeout))):
        await jobs.stop(job)
    if job.kind == "terminal" and job.state == "exited":
        jobs.latest.pop(job.name, None)
        return Message(f"Closed {job.name}.")
    return replace(job_report(call, job), notes=None)


@tool()
async def run_in_terminal(
    call: Call,
    command: str,
    terminal: Annotated[str, "Name; keeps its cwd and variables"] = "terminal",
    until_output: Annotated[str | None, "Also return once it prints this"] = None,
    timeout: Timeout = None,
) -> JobReport:
    """Run a shell command on a pty until it exits or prompts."""
    jobs = call.workspace.jobs_for(terminal)
    check_command(command)
    call.allowed.check_directory(call.caller.directory)
    async with jobs.opening:
        _check_terminal(call, terminal)
        job = await jobs.run_in_terminal(command, terminal, call.caller.directory, call.caller.env)
    return await await_job(call, job, call.seconds(timeout), until_output)


@tool()
async def send_input(
    call: Call,
    text: Annotated[str | None, "A newline is added"] = None,
    target: Annotated[str | None, "Session, terminal or task; default: the one running"] = None,
    eof: Annotated[bool, "Ctrl+D"] = False,
    interrupt: Annotated[bool, "Ctrl+C"] = False,
    timeout: Timeout = None,
) -> Result:
    """Type into a program. Returns its answer or next stop."""
    if text is None and not (eof or interrupt):
        raise BadInput("Give text, eof or interrupt.")
    line = "" if text is None else text.removesuffix("\n") + "\n"
    chosen = _reader(call, target)
    seconds, silence = call.seconds(timeout), ANSWER_SECONDS if timeout is None else math.inf
    if isinstance(chosen, Job):
        await _deliver(
            call.workspace.jobs_for(chosen.name).send_input(chosen, line, eof, interrupt)
        )
        return await await_job(call, chosen, seconds, silence=silence)
    await call.sessions.until(lambda: not chosen.starting or chosen.state != "running", 5)
    await _deliver(chosen.root.debuggee.send_input(line, eof, interrupt))
    if chosen.state == "paused" and call.memory.stops.get(chosen) is chosen.last_stop:
        return Message(f"Sent. {chosen.id} is paused, and can read it once it continues.")
    return await await_report(call, chosen, seconds, silence=silence)


def _check_terminal(call: Call, name: str) -> None:
    latest = call.workspace.latest_jobs()
    last = latest.get(name)
    terminals = [job.name for job in latest.values() if job.kind == "terminal"]
    if not 0 < len(name) <= 100 or re.fullmatch(r"s\d+", name) or (last and last.kind == "task"):
        raise BadInput("terminal must be 1 to 100 characters, and not a task's or session's name.")
    if last and last.state != "exited":
        raise Refused(
            f"{name} is still running {shorten(last.command)}. "
            "Use send_input or stop_task, or name another terminal."
        )
    if not last and len(terminals) >= MAX_TERMINALS:
        raise Refused(f"{len(terminals)} terminals are open. Close one with stop_task.")


def _reader(call: Call, name: str | None) -> Session | Job:
    """Input is never sent on a guess."""
    everything: dict[str, Session | Job] = {**call.workspace.latest_jobs()}
    everything |= {session.id: session for session in call.sessions.all}
    live = {key: item for key, item in everything.items() if item.state != "exited"}
    if name is None:
        own = call.memory.own(call.sessions.all)
        live = {key: item for key, item in live.items() if isinstance(item, Job) or item in own}
        likely = [key for key, item in live.items() if _may_read(item)] or list(live)
        if len(likely) != 1:
            raise BadInput(f"Give target: {', '.join(likely)}." if live else "Nothing is running.")
        name = likely[0]
    if reader := live.get(name):
        return call.keep(reader) if isinstance(reader, Session) else reader
    if name in everything:
        raise Refused(f"Nothing is running in {name} any more.")
    raise BadInput(f"No session, terminal or task {name!r}.{_choices(name, list(live))}")


def _may_read(item: Session | Job) -> bool:
    if isinstance(item, Job):
        return item.state == "running"
    return not (item.parent or item.info.attached)


def _choices(name: str, known: list[str]) -> str:
    return did_you_mean(name, known) or (f" There are: {', '.join(known)}." if known else "")


async def _deliver(sending: Awaitable[None]) -> None:
    with anyio.move_on_after(INPUT_SECONDS):
        return await sending
    raise TimedOut("The program is not reading its input. Only part of the text was sent.")
