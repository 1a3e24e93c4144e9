"""Runs tasks, each after those it depends on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import anyio

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.adapters.support.resources import HostServices
from debug_mcp_daemon.faults import explain
from debug_mcp_daemon.processes.supervisor import signal_name
from debug_mcp_daemon.processes.terminal import HAS_PTY, NO_PTY, Terminal, open_terminal
from debug_mcp_daemon.project.jobs import Job, Jobs
from debug_mcp_daemon.project.settings import SettingsSource
from debug_mcp_daemon.project.tasks import TaskPlan
from debug_mcp_daemon.sessions.output import Output

MAX_RUNNING = 64
FAILURE_LINES = 20
# A background task with no pattern is taken to be ready once it has lasted this long.
UNTRACKED_SECONDS = 2.0


@dataclass(eq=False)
class Run:
    job: Job
    # Started for the sake of others, it is given up when the last of them is.
    on_request: bool
    waiters: int = 0
    terminal: Terminal | None = None
    # The dependencies of a task that has no command are all there is to it.
    parts: list[Run] = field(default_factory=list)
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    over: anyio.Event = field(default_factory=anyio.Event)


# What has been started for one launch or call, so that a task that two others need runs once.
Batch = dict[str, Run]


class TaskRunner:
    def __init__(self, services: HostServices, jobs: Jobs, settings: SettingsSource) -> None:
        self._services = services
        self._jobs = jobs
        self._settings = settings
        # A run outlasts its job while a daemon that the task left behind is alive.
        self._runs: list[Run] = []

    def runs_of(self, name: str) -> list[Run]:
        return [run for run in self._runs if run.job.name == name]

    def start(self, plan: TaskPlan, batch: Batch, on_request: bool = True) -> Run:
        for run in self.runs_of(plan.name):
            if run.job.state != "exited":
                run.on_request |= on_request
                return batch.setdefault(plan.name, run)
        if plan.name in batch:
            return batch[plan.name]
        if (other := self._jobs.latest.get(plan.name)) and other.kind == "terminal":
            raise BadInput(f"A terminal is named {plan.name!r} too. Close it with stop_task.")
        if len(self._runs) >= MAX_RUNNING:
            raise Refused(f"{MAX_RUNNING} tasks are running. End one with stop_task.")
        job = Job("task", plan.name, plan.command, Output(self._settings.current().buffer_lines))
        run = batch[plan.name] = Run(self._jobs.track(job), on_request)
        self._runs.append(run)
        self._services.tasks.start_soon(self._run, plan, run, batch)
        return run

    async def require(self, plan: TaskPlan, batch: Batch, write_line: Callable[[str], None]) -> Run:
        """Wait until a task has succeeded or is ready. If it fails, its end is written."""
        run = self.start(plan, batch, on_request=False)
        run.waiters += 1
        try:
            await run.job.settled.wait()
        finally:
            run.waiters -= 1
            if not (run.job.settled.is_set() or run.waiters or run.on_request):
                with anyio.CancelScope(shield=True):
                    await stop([run])
        if not run.job.succeeded:
            for _, line in run.job.output.read(last=FAILURE_LINES):
                write_line(line)
            raise Refused(f"{plan.name} failed ({run.job.outcome()})")
        return run

    async def _run(self, plan: TaskPlan, run: Run, batch: Batch) -> None:
        try:
            with run.scope:
                await self._run_dependencies(plan, run, batch)
                await (self._run_command(plan, run) if plan.argv else _follow(run))
        except Exception as error:
            run.job.finish(reason=explain(error))
        finally:
            run.job.finish(reason="stopped")
            self._runs.remove(run)
            run.over.set()

    async def _run_dependencies(self, plan: TaskPlan, run: Run, batch: Batch) -> None:
        async def require(dependency: TaskPlan) -> None:
            done = await self.require(dependency, batch, run.job.output.write_line)
            run.parts += [] if plan.argv else [done]
            run.job.output.write_line(f"[{dependency.name}: {done.job.outcome()}]")

        async with anyio.create_task_group() as together:
            for dependency in plan.dependencies:
                if plan.in_sequence:
                    await require(dependency)
                else:
                    together.start_soon(require, dependency)

    async def _run_command(self, plan: TaskPlan, run: Run) -> None:
        job, readiness = run.job, plan.readiness

        def write(chunk: bytes) -> None:
            since = job.output.end
            job.output.write_bytes(chunk)
            if readiness and job.state == "running":
                job.look_for_readiness(readiness.is_shown_by, since)

        supervisor = self._services.supervisor
        async with open_terminal(supervisor, plan.argv, plan.cwd, plan.env, write) as run.terminal:
            job.notes += [] if HAS_PTY else [NO_PTY]
            if readiness and not readiness.is_known:
                with anyio.move_on_after(UNTRACKED_SECONDS) as lasting:
                    await run.terminal.process.wait()
                if lasting.cancelled_caught:
                    job.presume_ready("it has no endsPattern")
            finish(job, await run.terminal.wait())
            # A database or build server that it started is meant to stay.
            await supervisor.until_all_end(run.terminal.process)


async def stop(runs: Sequence[Run]) -> None:
    for run in runs:
        run.scope.cancel()
    for run in runs:
        await run.over.wait()
        await stop(run.parts)


def finish(job: Job, exit_code: int) -> None:
    signal = signal_name(exit_code)
    job.finish(None if signal else exit_code, signal)


async def _follow(run: Run) -> None:
    """A task that has no command is as its parts are."""
    jobs = [part.job for part in run.parts]
    if any(job.state == "ready" for job in jobs):
        run.job.mark_ready()
    for job in jobs:
        await job.exited.wait()
    if failed := next((job for job in jobs if not job.succeeded), None):
        run.job.finish(reason=f"{failed.name} ended ({failed.outcome()})")
    else:
        run.job.finish(0)
    for part in run.parts:
        await part.over.wait()
