"""The editor's tasks, whoever runs them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup

from debug_mcp_common.errors import UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.fields import as_list
from debug_mcp_daemon.editor.launch_files import objects_in
from debug_mcp_daemon.editor.terminals import Terminals
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.project.jobs import Entry, Job, Jobs
from debug_mcp_daemon.project.readiness import Readiness
from debug_mcp_daemon.project.tasks import reference_name
from debug_mcp_daemon.sessions.output import Output

POLL_SECONDS = 0.05
# How long output may trail the news that a task has ended.
DRAIN_SECONDS = 10.0
SUSPICIOUS_SECONDS = 4.0
FAILURE_LINES = 20
NOT_BEGUN = "the editor has not started it, and may be asking the user something"


@dataclass(eq=False)
class _Run:
    job: Job
    # As the extension describes it.
    task: Json
    began: bool = False
    ended: bool = False
    was_stopped: bool = False
    exit_code: int | None = None
    # The tasks that ran while it waited to begin.
    before: list[Job] = field(default_factory=list)


class Tasks:
    def __init__(
        self,
        window: Window,
        jobs: Jobs,
        group: TaskGroup,
        new_output: Callable[[], Output],
        terminals: Terminals,
    ) -> None:
        self._window, self._jobs, self._group = window, jobs, group
        self._new_output, self._terminals = new_output, terminals
        self._runs: dict[tuple[str, str | None], _Run] = {}
        self._known: list[Json] = []
        window.editor.listeners |= {
            "taskBegan": self._began,
            "taskSpawned": self._spawned,
            "taskExited": self._exited,
            "taskEnded": self._ended,
        }

    async def entries(self) -> list[Entry]:
        return [
            Entry(
                name=task["name"],
                folder=self._window.label(task.get("folder")),
                type=task.get("type"),
                runs=task.get("runs"),
                after=_dependencies(task) or None,
                background=task.get("background") or None,
            )
            for task in await self._list()
        ]

    async def run(self, name: str, folder: str | None) -> Job:
        tasks = await self._list()
        task = tasks[self._window.pick("task", name, folder, [_key(each) for each in tasks])]
        if not (run := self._runs.get(_key(task))) or run.ended:
            self._group.start_soon(self._ask_to_run, run := self._add(task))
        return run.job

    async def stop(self, job: Job) -> None:
        for run in [run for run in self._runs.values() if run.job is job]:
            for part in run.before if not run.began else ():
                await self.stop(part)
            run.was_stopped = True
            await self._window.editor.ask("stopTask", **run.task)
            with anyio.move_on_after(DRAIN_SECONDS if run.began else 0):
                await job.exited.wait()
            job.finish(reason="stopped")

    async def _list(self) -> list[Json]:
        answer = await self._window.editor.ask("tasks")
        written = {
            (str(each.get("label")), file.get("folder")): each
            for file in answer["files"]
            for each in objects_in(file["content"], "tasks")
        }
        self._known = [task | {"written": written.get(_key(task), {})} for task in answer["tasks"]]
        return self._known

    def _add(self, task: Json) -> _Run:
        name = task["name"]
        if sum(other["name"] == name for other in self._known) > 1:
            name += f" ({self._window.label(task.get('folder'))})"
        job = self._jobs.track(Job("task", name, str(task.get("runs") or ""), self._new_output()))
        run = self._runs[_key(task)] = _Run(job, task)
        self._group.start_soon(self._follow, run)
        return run

    def _began(self, task: Json) -> None:
        run = self._runs.get(_key(task))
        if run is None or run.ended:
            run = self._add(task)
            run.job.by_user = True
        run.began = True
        for waiting in self._runs.values():
            if not waiting.began and _dependencies(waiting.task):
                waiting.before.append(run.job)

    def _spawned(self, task: Json) -> None:
        if run := self._runs.get(_key(task)):
            self._terminals.expect(run.job, task["terminal"])

    def _exited(self, task: Json) -> None:
        if run := self._runs.get(_key(task)):
            run.exit_code = task.get("exitCode")

    def _ended(self, task: Json) -> None:
        if run := self._runs.get(_key(task)):
            run.ended = True

    async def _ask_to_run(self, run: _Run) -> None:
        try:
            await self._window.editor.ask("runTask", math.inf, **run.task)
        except UserError as error:
            run.job.finish(reason=str(error))

    async def _follow(self, run: _Run) -> None:
        job, read = run.job, 0
        busy = anyio.current_time()
        readiness = await self._readiness(run)
        while not (run.ended or job.state == "exited" or (not run.began and _failure(run))):
            if run.began or any(part.state != "exited" for part in run.before):
                busy = anyio.current_time()
            job.notes[:] = [note for note in job.notes if note != NOT_BEGUN]
            if anyio.current_time() - busy > SUSPICIOUS_SECONDS:
                job.notes.append(NOT_BEGUN)
            if readiness and run.began and job.state == "running":
                if not readiness.is_known:
                    job.presume_ready("it has no endsPattern")
                job.look_for_readiness(readiness.is_shown_by, read)
                read = job.output.end
            await anyio.sleep(POLL_SECONDS)
        with anyio.move_on_after(DRAIN_SECONDS) as draining:
            while job.state != "exited" and self._terminals.has_more_of(job):  # noqa: ASYNC110
                await anyio.sleep(POLL_SECONDS)
        if draining.cancelled_caught:
            job.notes.append("the editor did not pass on all of its output")
        if run.was_stopped:
            job.finish(reason="stopped")
        elif run.began and run.exit_code is None:
            job.finish(reason="the editor gave no exit code")
        elif run.began:
            job.finish(run.exit_code)
        else:
            await _finish_unbegun(run)
        if self._runs.get(_key(run.task)) is run:
            del self._runs[_key(run.task)]

    async def _readiness(self, run: _Run) -> Readiness | None:
        if not run.task.get("background"):
            return None
        with tolerated():
            for task in await self._list():
                if _key(task) == _key(run.task):
                    return Readiness(as_list(task["written"].get("problemMatcher")))
        return Readiness([])


async def _finish_unbegun(run: _Run) -> None:
    """It only runs other tasks, or one of those has failed."""
    with anyio.move_on_after(DRAIN_SECONDS):
        for part in run.before:
            await part.settled.wait()
    for part in run.before:
        run.job.output.write_line(f"[{part.name}: {part.outcome()}]")
    if failed := _failure(run):
        for _, line in failed.output.read(last=FAILURE_LINES):
            run.job.output.write_line(line)
        run.job.finish(reason=f"{failed.name} failed ({failed.outcome()})")
    elif run.before:
        run.job.finish(0)
    else:
        run.job.finish(reason="the editor did not run it")


def _failure(run: _Run) -> Job | None:
    return next((part for part in run.before if part.exit_code), None)


def _dependencies(task: Json) -> list[str]:
    return [reference_name(each) for each in as_list(task.get("written", {}).get("dependsOn"))]


def _key(task: Json) -> tuple[str, str | None]:
    return task["name"], task.get("folder")
