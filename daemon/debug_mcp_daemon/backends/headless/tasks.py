"""Runs tasks, each after those it depends on."""

from __future__ import annotations

from dataclasses import dataclass, field

import anyio

from debug_mcp_daemon.adapters.stage import signal_name
from debug_mcp_daemon.backends.headless.link import Site
from debug_mcp_daemon.debugging.jobs import Job, Jobs
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.processes.terminal import HAS_PTY, NO_PTY, Terminal, open_terminal
from debug_mcp_daemon.workspace.readiness import Readiness
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_daemon.workspace.tasks import TaskPlan
from debug_mcp_registry.errors import UserError

MAX_RUNNING = 64
FAILURE_LINES = 20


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
        # A run outlasts its job while a daemon that the task left behind may be alive.
        self.runs: dict[str, Run] = {}

    def start(self, plan: TaskPlan, batch: Batch, on_request: bool = True) -> Run:
        last = self.runs.get(plan.name)
        if last and last.job.state != "exited":
            last.on_request |= on_request
            return batch.setdefault(plan.name, last)
        if plan.name in batch:
            return batch[plan.name]
        if (other := self._jobs.latest.get(plan.name)) and other.kind == "terminal":
            raise UserError(f"A terminal is named {plan.name!r} too. Close it with stop_task.")
        if sum(run.job.state != "exited" for run in self.runs.values()) >= MAX_RUNNING:
            raise UserError(f"{MAX_RUNNING} tasks are running. End one with stop_task.")
        job = Job("task", plan.name, plan.command, Output(self._settings.current().buffer_lines))
        run = self.runs[plan.name] = batch[plan.name] = Run(self._jobs.track(job), on_request)
        self._site.tasks.start_soon(self._run, plan, run, batch, last)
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
                    await self.stop(run)
        if not run.job.succeeded:
            for _, line in run.job.output.read(last=FAILURE_LINES):
                output.write_line(line)
            raise UserError(f"{plan.name} failed ({run.job.outcome()})")
        return run

    async def stop(self, run: Run) -> None:
        run.scope.cancel()
        await run.over.wait()
        for part in run.parts:
            await self.stop(part)

    async def _run(self, plan: TaskPlan, run: Run, batch: Batch, last: Run | None) -> None:
        try:
            with run.scope:
                if last:
                    last.scope.cancel()
                    await last.over.wait()
                needed = await self._run_dependencies(plan, run, batch)
                await (self._run_command(plan, run) if plan.argv else _follow(run.job, needed))
        except* UserError as errors:
            run.job.finish(reason=str(errors.exceptions[0]))
        finally:
            run.job.finish(reason="stopped")
            run.over.set()

    async def _run_dependencies(self, plan: TaskPlan, run: Run, batch: Batch) -> list[Run]:
        needed = [] if plan.argv else run.parts

        async def require(dependency: TaskPlan) -> None:
            needed.append(done := await self.require(dependency, batch, run.job.output))
            run.job.output.write_line(f"[{dependency.name}: {done.job.outcome()}]")

        async with anyio.create_task_group() as together:
            for dependency in plan.dependencies:
                if plan.in_sequence:
                    await require(dependency)
                else:
                    together.start_soon(require, dependency)
        return needed

    async def _run_command(self, plan: TaskPlan, run: Run) -> None:
        job, readiness = run.job, plan.readiness

        def write(chunk: bytes) -> None:
            since = job.output.end
            job.output.write_bytes(chunk)
            if readiness and job.state == "running":
                _check_readiness(job, readiness, since)

        supervisor = self._site.supervisor
        async with open_terminal(supervisor, plan.argv, plan.cwd, plan.env, write) as run.terminal:
            job.notes += [] if HAS_PTY else [NO_PTY]
            if readiness and not readiness.is_known:
                job.notes.append(f"no endsPattern says when {job.name} is ready: not waited for")
                job.mark_ready()
            finish(job, await run.terminal.wait())
            # A database or build server that it started is meant to stay.
            await anyio.sleep_forever()


def finish(job: Job, exit_code: int) -> None:
    signal = signal_name(exit_code)
    job.finish(None if signal else exit_code, signal)


def _check_readiness(job: Job, readiness: Readiness, since: int) -> None:
    try:
        if any(readiness.is_shown_by(line) for _, line in job.output.read(since)):
            job.mark_ready()
    except UserError as error:
        job.notes.append(f"{job.name} is taken to be ready: {error}")
        job.mark_ready()


async def _follow(job: Job, parts: list[Run]) -> None:
    if any(part.job.state == "ready" for part in parts):
        job.mark_ready()
    for part in parts:
        await part.job.exited.wait()
    failed = next((part.job for part in parts if not part.job.succeeded), None)
    if failed:
        raise UserError(f"{failed.name} ended ({failed.outcome()})")
    job.finish(0)
