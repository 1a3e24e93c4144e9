"""Runs tasks, each after those it depends on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import anyio

from debug_mcp_daemon.adapters.stage import signal_name
from debug_mcp_daemon.backends.headless.link import Site
from debug_mcp_daemon.debugging.jobs import Job, Jobs
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.processes.terminal import HAS_PTY, NO_PTY, Terminal, open_terminal
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_daemon.workspace.tasks import TaskPlan
from debug_mcp_registry.errors import UserError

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
    def __init__(self, site: Site, jobs: Jobs, settings: SettingsSource) -> None:
        self._site = site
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
            raise UserError(f"A terminal is named {plan.name!r} too. Close it with stop_task.")
        if len(self._runs) >= MAX_RUNNING:
            raise UserError(f"{MAX_RUNNING} tasks are running. End one with stop_task.")
        job = Job("task", plan.name, plan.command, Output(self._settings.current().buffer_lines))
        run = batch[plan.name] = Run(self._jobs.track(job), on_request)
        self._runs.append(run)
        self._site.tasks.start_soon(self._run, plan, run, batch)
        return run

    async def require(self, plan: TaskPlan, batch: Batch, output: Output) -> Run:
        """Wait until a task has succeeded or is ready. If it fails, its end goes to `output`."""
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
                output.write_line(line)
            raise UserError(f"{plan.name} failed ({run.job.outcome()})")
        return run

    async def _run(self, plan: TaskPlan, run: Run, batch: Batch) -> None:
        try:
            with run.scope:
                await self._run_dependencies(plan, run, batch)
                await (self._run_command(plan, run) if plan.argv else _follow(run))
        except* UserError as errors:
            run.job.finish(reason=str(errors.exceptions[0]))
        finally:
            run.job.finish(reason="stopped")
            self._runs.remove(run)
            run.over.set()

    async def _run_dependencies(self, plan: TaskPlan, run: Run, batch: Batch) -> None:
        async def require(dependency: TaskPlan) -> None:
            done = await self.require(dependency, batch, run.job.output)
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

        supervisor = self._site.supervisor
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
