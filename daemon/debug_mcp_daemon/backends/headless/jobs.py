"""Tasks and terminals of a host that has no editor."""

from collections.abc import Mapping
from pathlib import Path

import anyio

from debug_mcp_daemon.backends.headless.catalogue import read_catalogue
from debug_mcp_daemon.backends.headless.link import Site
from debug_mcp_daemon.backends.headless.resolving import read_context
from debug_mcp_daemon.backends.headless.shells import NamedShell
from debug_mcp_daemon.backends.headless.tasks import TaskRunner, stop
from debug_mcp_daemon.debugging.jobs import OPEN_FILE, Catalogue, Job, Jobs
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_daemon.workspace.tasks import TaskPlan, TaskPlanner
from debug_mcp_registry.errors import UserError


class HeadlessJobs(Jobs):
    def __init__(self, site: Site, settings: SettingsSource) -> None:
        super().__init__()
        self._site = site
        self._settings = settings
        self._shells: dict[str, NamedShell] = {}
        self.runner = TaskRunner(site, self, settings)

    async def catalogue(self, env: Mapping[str, str]) -> Catalogue:
        root, settings = self._site.folders[0], self._settings.current()
        return await anyio.to_thread.run_sync(read_catalogue, root, settings, env)

    async def run_task(
        self, name: str, folder: str | None, inputs: Mapping[str, str], env: Mapping[str, str]
    ) -> Job:
        file = Path(inputs[OPEN_FILE]) if OPEN_FILE in inputs else None

        def plan() -> TaskPlan:
            context = read_context(
                self._site.folders[0], self._settings.current(), env, inputs, file
            )
            planner = TaskPlanner(context.for_tasks())
            task = planner.find(name, None, folder)
            try:
                return planner.plan(task)
            except (UserError, OSError) as error:
                raise UserError(f"Cannot run {name}. {error}") from None

        return self.runner.start(await anyio.to_thread.run_sync(plan), {}).job

    async def run_in_terminal(
        self, command: str, terminal: str, directory: Path, env: Mapping[str, str]
    ) -> Job:
        if (shell := self._shells.get(terminal)) and shell.is_open:
            return self.track(await shell.run(command))
        last = self.latest.get(terminal)
        output = last.output if last else Output(self._settings.current().buffer_lines)
        shell = NamedShell(terminal, output, directory, env)
        job: Job = await self._site.tasks.start(shell.serve, self._site.supervisor, command)
        self._shells[terminal] = shell
        return self.track(job)

    async def stop(self, job: Job) -> None:
        if job.kind == "task":
            await stop(self.runner.runs_of(job.name))
        elif shell := self._shells.pop(job.name, None):
            await shell.close()

    async def send_input(self, job: Job, text: str, eof: bool, interrupt: bool) -> None:
        owner = self.runner.runs_of(job.name)[-1] if job.kind == "task" else self._shells[job.name]
        if owner.terminal is None:
            raise UserError(
                f"{job.name} is waiting for other tasks. Send the input to one of them."
            )
        await owner.terminal.send_input(text, eof, interrupt)
