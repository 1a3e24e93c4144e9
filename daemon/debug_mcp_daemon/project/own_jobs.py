"""The tasks and terminals that the host runs itself."""

from collections.abc import Mapping
from pathlib import Path

import anyio

from debug_mcp_common.errors import Refused, UserError
from debug_mcp_daemon.adapters.support.resources import HostServices
from debug_mcp_daemon.project.jobs import OPEN_FILE, Job, Jobs, Offerings
from debug_mcp_daemon.project.listing import read_offerings
from debug_mcp_daemon.project.named_shell import NamedShell
from debug_mcp_daemon.project.resolving import read_context
from debug_mcp_daemon.project.settings import SettingsSource
from debug_mcp_daemon.project.task_runner import TaskRunner, stop
from debug_mcp_daemon.project.tasks import TaskPlan, TaskPlanner
from debug_mcp_daemon.sessions.output import Output


class OwnJobs(Jobs):
    def __init__(self, services: HostServices, settings: SettingsSource) -> None:
        super().__init__()
        self._services = services
        self._settings = settings
        self._shells: dict[str, NamedShell] = {}
        self.runner = TaskRunner(services, self, settings)

    async def offerings(self, env: Mapping[str, str]) -> Offerings:
        root, settings = self._services.folders[0], self._settings.current()
        return await anyio.to_thread.run_sync(read_offerings, root, settings, env)

    async def run_task(
        self, name: str, folder: str | None, inputs: Mapping[str, str], env: Mapping[str, str]
    ) -> Job:
        file = Path(inputs[OPEN_FILE]) if OPEN_FILE in inputs else None

        def plan() -> TaskPlan:
            context = read_context(
                self._services.folders[0], self._settings.current(), env, inputs, file
            )
            planner = TaskPlanner(context.for_tasks())
            task = planner.find(name, None, folder)
            try:
                return planner.plan(task)
            except (UserError, OSError) as error:
                raise Refused(f"Cannot run {name}. {error}") from None

        return self.runner.start(await anyio.to_thread.run_sync(plan), {}).job

    async def run_in_terminal(
        self, command: str, terminal: str, directory: Path, env: Mapping[str, str]
    ) -> Job:
        if (shell := self._shells.get(terminal)) and shell.is_open:
            return self.track(await shell.run(command))
        last = self.latest.get(terminal)
        output = last.output if last else Output(self._settings.current().buffer_lines)
        shell = NamedShell(terminal, output, directory, env)
        job: Job = await self._services.tasks.start(shell.serve, self._services.supervisor, command)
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
            raise Refused(f"{job.name} is waiting for other tasks. Send the input to one of them.")
        await owner.terminal.send_input(text, eof, interrupt)
