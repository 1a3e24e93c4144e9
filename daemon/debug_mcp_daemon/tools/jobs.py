"""Tools that run tasks and terminals, and type into what is running."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import anyio

from debug_mcp_daemon.debugging import control
from debug_mcp_daemon.debugging.jobs import Job
from debug_mcp_daemon.debugging.prompts import Listener
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.racing import first_of
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.reporting import OUTPUT_LINE_CHARS, await_report, report
from debug_mcp_daemon.tools.result import Message, Result, most_of
from debug_mcp_daemon.tools.tool import Timeout, tool
from debug_mcp_daemon.tools.views.report import output_text
from debug_mcp_daemon.tools.views.source import shorten
from debug_mcp_registry.errors import UserError, did_you_mean

OUTPUT_LINES = 30
MAX_TERMINALS = 16
MAX_COMMAND_CHARS = 32_000
# How long a program may leave its input unread, when there is more than its buffer holds.
INPUT_SECONDS = 5.0
# After input, a program that is silent for this long has given its answer.
ANSWER_SECONDS = 2.0


@dataclass
class JobReport(Result):
    kind: str
    name: str
    state: str
    exit_code: int | None
    signal: str | None
    reason: str | None
    output: list[str]
    earlier_output: int | None
    notes: list[str] | None

    def text(self) -> str:
        status = None if self.exit_code is None else f"code {self.exit_code}"
        facts = filter(None, [f"signal {self.signal}" if self.signal else status, self.reason])
        subject = self.name if self.name == self.kind else f"{self.kind} {self.name}"
        headline = f"{subject} {self.state}: {', '.join(facts)}".removesuffix(": ")
        notes = [f"note: {note}" for note in self.notes or ()]
        return "\n".join([headline, *output_text(self.output, self.earlier_output), *notes])

    def shrink(self) -> bool:
        cut = len(self.output) - most_of(len(self.output))
        self.output, self.earlier_output = self.output[cut:], (self.earlier_output or 0) + cut
        return cut > 0


@tool()
async def run_task(
    call: Call,
    name: str,
    folder: str | None = None,
    inputs: Annotated[dict[str, str] | None, "Values for ${input:id}"] = None,
    timeout: Timeout = None,
) -> JobReport:
    """Run a tasks.json task until it exits or, in the background, is ready."""
    job = await call.debugger.backend.jobs.run_task(name, folder, inputs or {}, call.caller.env)
    return await _await_job(call, job, job.settled.wait, Listener(job.output), timeout)


@tool("assisted", idempotent=True)
async def stop_task(
    call: Call, name: str, folder: str | None = None, timeout: Timeout = None
) -> Result:
    """End a task or terminal, and all it started."""
    jobs = call.debugger.backend.jobs
    job = jobs.latest.get(f"{name} ({folder})") or jobs.latest.get(name)
    if job is None:
        raise UserError(
            f"No task or terminal {name!r} has been run.{_choices(name, [*jobs.latest])}"
        )
    with anyio.move_on_after(max(1, call.seconds(timeout))):
        await jobs.stop(job)
    if job.kind == "terminal" and job.state == "exited":
        jobs.latest.pop(job.name, None)
        return Message(f"Closed {job.name}.")
    return _report(call, job)


@tool()
async def run_in_terminal(
    call: Call,
    command: str,
    terminal: Annotated[str, "Name; keeps its cwd and variables"] = "terminal",
    timeout: Timeout = None,
) -> JobReport:
    """Run a shell command on a pty until it exits or prompts."""
    jobs = call.debugger.backend.jobs
    if not command.strip() or "\0" in command or len(command) > MAX_COMMAND_CHARS:
        raise UserError(f"command must be 1 to {MAX_COMMAND_CHARS} characters, none of them NUL.")
    async with jobs.opening:
        _check_terminal(call, terminal)
        job = await jobs.run_in_terminal(command, terminal, call.caller.directory, call.caller.env)
    return await _await_job(call, job, job.exited.wait, Listener(job.output), timeout)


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
        raise UserError("Give text, eof or interrupt.")
    line = "" if text is None else text.removesuffix("\n") + "\n"
    chosen = _reader(call, target)
    listener = Listener(chosen.output, ANSWER_SECONDS if timeout is None else None, fresh=True)
    if isinstance(chosen, Job):
        await _deliver(call.debugger.backend.jobs.send_input(chosen, line, eof, interrupt))
        return await _await_job(call, chosen, chosen.exited.wait, listener, timeout)
    await call.debugger.until(lambda: not chosen.starting or chosen.state != "running", 5)
    await _deliver(chosen.root.link.send_input(line, eof, interrupt))
    if chosen.state == "paused" and chosen.stop_shown.get(call.caller.id) is chosen.last_stop:
        return Message(f"Sent. {chosen.id} is paused, and can read it once it continues.")
    stop = partial(control.next_stop, chosen, call.caller.id, call.seconds(timeout))
    waiting = await _wait(stop, listener, call.seconds(timeout))
    if chosen.state != "running" or control.unseen_stop(call.debugger.live, call.caller.id):
        return await await_report(call, chosen, 0)
    result = await report(call, chosen, look=False)
    result.reason = result.reason or waiting
    return result


def _check_terminal(call: Call, name: str) -> None:
    latest = call.debugger.backend.jobs.latest
    last = latest.get(name)
    terminals = [job.name for job in latest.values() if job.kind == "terminal"]
    if not 0 < len(name) <= 100 or (last and last.kind == "task"):
        raise UserError("terminal must be 1 to 100 characters, and not the name of a task.")
    if last and last.state != "exited":
        raise UserError(
            f"{name} is still running {shorten(last.command)}. "
            "Use send_input or stop_task, or name another terminal."
        )
    if not last and len(terminals) >= MAX_TERMINALS:
        raise UserError(f"{len(terminals)} terminals are open. Close one with stop_task.")


def _reader(call: Call, name: str | None) -> Session | Job:
    """Input is never sent on a guess."""
    debugger = call.debugger
    everything: dict[str, Session | Job] = {**debugger.backend.jobs.latest}
    everything |= {session.id: session for session in debugger.sessions}
    live = {key: item for key, item in everything.items() if item.state != "exited"}
    if name is None:
        likely = [key for key, item in live.items() if _may_read(item)] or list(live)
        if len(likely) != 1:
            raise UserError(f"Give target: {', '.join(likely)}." if live else "Nothing is running.")
        name = likely[0]
    if name in live:
        return live[name]
    if name in everything:
        raise UserError(f"Nothing is running in {name} any more.")
    raise UserError(f"No session, terminal or task {name!r}.{_choices(name, list(live))}")


def _may_read(item: Session | Job) -> bool:
    if isinstance(item, Job):
        return item.state == "running"
    return not (item.parent or item.link.attached)


def _choices(name: str, known: list[str]) -> str:
    return did_you_mean(name, known) or (f" There are: {', '.join(known)}." if known else "")


async def _deliver(sending: Awaitable[None]) -> None:
    with anyio.move_on_after(INPUT_SECONDS):
        return await sending
    raise UserError("The program is not reading its input. Only part of the text was sent.")


async def _wait(
    event: Callable[[], Awaitable[object]], listener: Listener, seconds: float
) -> str | None:
    """Wait for the event, and say why if the wait ends without it."""

    async def happened() -> str | None:
        await event()
        return None

    with anyio.move_on_after(seconds):
        return await first_of(happened, listener.until_it_waits)
    return f"not done within {seconds:g} s" if seconds else None


async def _await_job(
    call: Call,
    job: Job,
    event: Callable[[], Awaitable[object]],
    listener: Listener,
    timeout: float | None,
) -> JobReport:
    waiting = await _wait(event, listener, call.seconds(timeout))
    result = _report(call, job)
    result.reason = waiting if job.state == "running" else result.reason
    return result


def _report(call: Call, job: Job) -> JobReport:
    lines, earlier = job.output.unseen(call.caller.id, OUTPUT_LINES)
    first = job.output.end + bool(job.output.read(job.output.end)) - len(lines)
    # In a terminal, what came before the command and the mark of its end are not its output.
    earlier = max(0, min(earlier, first - job.first_line))
    lines = lines[max(0, job.first_line - first) :]
    if job.kind == "terminal" and lines[-1:] == [f"[{job.outcome()}]"]:
        lines.pop()
    return JobReport(
        job.kind,
        job.name,
        job.state,
        job.exit_code,
        job.signal,
        job.reason,
        [shorten(line, OUTPUT_LINE_CHARS) for line in lines],
        earlier or None,
        job.notes or None,
    )
