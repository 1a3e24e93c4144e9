"""A window's launch configurations, tasks and terminals."""

from collections.abc import Callable, Mapping
from pathlib import Path

from anyio.abc import TaskGroup

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.editor.launch_files import Launches
from debug_mcp_daemon.editor.tasks import Tasks
from debug_mcp_daemon.editor.terminals import Terminals
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.project.jobs import Job, Jobs, Offerings
from debug_mcp_daemon.sessions.output import Output


class EditorJobs(Jobs):
    def __init__(
        self, window: Window, group: TaskGroup, new_output: Callable[[], Output], own: Jobs
    ) -> None:
        super().__init__()
        self._window = window
        self._own = own
        self._terminals = Terminals(window, self, new_output)
        self._tasks = Tasks(window, self, group, new_output, self._terminals)

    async def offerings(self, env: Mapping[str, str]) -> Offerings:
        launches = await Launches.ask(self._window)
        own = await self._own.offerings(env)
        configurations = [launches.entry(each) for each in launches.configurations]
        runnable = {entry.name for entry in own.configurations if not entry.problem}
        for entry in configurations:
            if entry.name in runnable:  # by a debugger of ours, if not by one of the editor's
                entry.problem = None
        types = [name.removeprefix("pwa-") for name in launches.types]  # js-debug has both
        return Offerings(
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
            raise BadInput(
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
