"""A window's launch configurations, tasks and terminals."""

from collections.abc import Callable, Mapping
from pathlib import Path

from anyio.abc import TaskGroup

from debug_mcp_daemon.backends.editor.launches import Launches
from debug_mcp_daemon.backends.editor.tasks import Tasks
from debug_mcp_daemon.backends.editor.terminals import Terminals
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.debugging.jobs import Catalogue, Job, Jobs
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_registry.errors import UserError


class EditorJobs(Jobs):
    def __init__(
        self, window: Window, group: TaskGroup, new_output: Callable[[], Output], own: Jobs
    ) -> None:
        super().__init__()
        self._window = window
        self._own = own
        self._terminals = Terminals(window, self, new_output)
        self._tasks = Tasks(window, self, group, new_output, self._terminals)

    async def catalogue(self, env: Mapping[str, str]) -> Catalogue:
        launches = await Launches.ask(self._window)
        own = await self._own.catalogue(env)
        configurations = [launches.entry(each) for each in launches.configurations]
        runnable = {entry.name for entry in own.configurations if not entry.problem}
        for entry in configurations:
            if entry.name in runnable:  # by a debugger of ours, if not by one of the editor's
                entry.problem = None
        types = [name.removeprefix("pwa-") for name in launches.types]  # js-debug has both
        return Catalogue(
            configurations=configurations,
            compounds=[launches.entry(each) for each in launches.compounds],
            tasks=await self._tasks.entries(),
            adapters=list(dict.fromkeys([*own.adapters, *types])),
            problems=own.problems,
        )

    async def run_task(
        self, name: str, folder: str | None, inputs: Mapping[str, str], env: Mapping[str, str]
    ) -> Job:
        if inputs:
            raise UserError(
                "In an editor the user gives a task its inputs and file. Leave them out."
            )
        return await self._tasks.run(name, folder)

    async def run_in_terminal(
        self, command: str, terminal: str, directory: Path, env: Mapping[str, str]
    ) -> Job:
        return await self._terminals.run(command, terminal, directory)

    async def stop(self, job: Job) -> None:
        await (self._tasks.stop(job) if job.kind == "task" else self._terminals.close(job))

    async def send_input(self, job: Job, text: str, eof: bool, interrupt: bool) -> None:
        await self._terminals.type_for(job, text, eof, interrupt)
