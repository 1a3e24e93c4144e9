"""Waits on a task or a terminal's command, and reports what is new of it to one caller."""

from dataclasses import dataclass
from functools import partial

import anyio

from debug_mcp_daemon.project.jobs import Job
from debug_mcp_daemon.racing import first_of
from debug_mcp_daemon.sessions.input_detection import until_prompt
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Result, most_of
from debug_mcp_daemon.tools.views.report import output_text
from debug_mcp_daemon.tools.views.reporting import OUTPUT_LINE_CHARS
from debug_mcp_daemon.tools.views.source import shorten

OUTPUT_LINES = 30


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


async def await_job(
    call: Call,
    job: Job,
    seconds: float,
    until_output: str | None = None,
    silence: float | None = None,
    fresh: bool = False,
) -> JobReport:
    """Wait until it exits, is ready, prompts, prints `until_output` or falls silent."""
    wants_more = until_output or (silence and job.state == "ready")
    start = max((job.first_line, ""), call.memory.seen_to(job.output) if fresh else (0, ""))

    async def changed() -> str | None:
        await (job.exited if wants_more else job.settled).wait()
        return None

    async def printed() -> str | None:
        await job.output.until_written(until_output or "", start)
        return None

    prompted = partial(until_prompt, job.output, call.memory.position(job.output), silence)
    reason = (
        f"not done within {seconds:g} s (wait_for_stop session={job.name!r})" if seconds else None
    )
    with anyio.move_on_after(seconds):
        reason = await first_of(changed, printed if until_output else prompted)
    result = job_report(call, job)
    if job.state == "running":
        result.reason = reason
    return result


def job_report(call: Call, job: Job) -> JobReport:
    lines, earlier = call.memory.unseen(job.output, OUTPUT_LINES)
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
