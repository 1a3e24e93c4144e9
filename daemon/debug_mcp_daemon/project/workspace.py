"""Everything that a host keeps for its workspace. A window adds the editor's part to it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

import anyio
from anyio.abc import TaskGroup

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.adapters.link import OwnLink
from debug_mcp_daemon.adapters.support.resources import HostServices
from debug_mcp_daemon.adapters.table import choose
from debug_mcp_daemon.breakpoints.scopes import Breakpoints
from debug_mcp_daemon.breakpoints.store import BreakpointStore
from debug_mcp_daemon.dap.debuggee import DapDebuggee
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.model import Attach, Breakpoint, Configured, Launch
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.project.command import CommandLink, as_meant
from debug_mcp_daemon.project.jobs import Job, Jobs
from debug_mcp_daemon.project.launcher import Launcher
from debug_mcp_daemon.project.own_jobs import OwnJobs
from debug_mcp_daemon.project.settings import SettingsSource
from debug_mcp_daemon.recording.store import ONLY_PYTHON, Recordings
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths
from debug_mcp_daemon.sessions.ids import SessionIds
from debug_mcp_daemon.sessions.output import Output
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.sessions import Sessions
from debug_mcp_registry.paths import workspace_state_dir

AnyTarget = Launch | Attach | Configured


class Workspace:
    def __init__(self, folders: list[Path], settings: SettingsSource, tasks: TaskGroup) -> None:
        self.folders, self.settings, self.tasks = folders, settings, tasks
        self.kind: Literal["headless", "window"] = "headless"
        state = workspace_state_dir(folders[0])
        store, self.recordings = BreakpointStore(state / "breakpoints.json"), Recordings(state)
        discard, new_id = self.recordings.discard, SessionIds(folders).new
        self.sessions = Sessions(
            Breakpoints(store), tasks, self.new_output, self.allowed, discard, new_id
        )
        self.supervisor = Supervisor()
        self._services = HostServices(
            tasks, self.supervisor, folders, self.allowed, self.recordings
        )
        self.own_jobs = OwnJobs(self._services, settings)
        self.jobs: Jobs = self.own_jobs
        # Gives the editor's links to a target, or none where our debuggers serve it.
        self.editors_links: Callable[[AnyTarget], Awaitable[Sequence[Link]]] | None = None
        # Gives the interpreter that the person has chosen for a path.
        self.editors_python: Callable[[Path], Awaitable[Path | None]] | None = None

    @property
    def busy(self) -> bool:
        return (
            bool(self.sessions.live or self._services.held) or self.own_jobs.busy or self.jobs.busy
        )

    def allowed(self) -> AllowedPaths:
        return AllowedPaths(self.settings.current().allowed_paths, self.folders)

    def new_output(self) -> Output:
        return Output(self.settings.current().buffer_lines)

    def outputs(self) -> dict[str, Output]:
        """Of tasks and terminals, by name."""
        return {name: job.output for name, job in self.latest_jobs().items()}

    def latest_jobs(self) -> dict[str, Job]:
        return self.own_jobs.latest | self.jobs.latest

    def jobs_for(self, name: str) -> Jobs:
        """In a window, a terminal or a running task that the host began itself stays with it."""
        job = self.latest_jobs().get(name)
        is_open = job and (job.kind == "terminal" or job.state != "exited")
        return self.own_jobs if is_open and job is self.own_jobs.latest.get(name) else self.jobs

    async def start(self, target: AnyTarget, breakpoints: list[Breakpoint]) -> list[Session]:
        """One session, or several for a compound."""
        if isinstance(target, Launch):
            target = as_meant(target, self.settings.current().adapters)
            if self.editors_python and not target.command:
                chosen = await self.editors_python(target.program or target.cwd)
                target = replace(target, editors_python=chosen)
        # The recorder comes with our launcher, which the editor's debugger does not use.
        must_record = isinstance(target, Launch) and target.is_recorded
        must_record |= isinstance(target, Configured) and "record" in target.overrides
        is_ours = must_record or (
            isinstance(target, Launch) and (target.command or target.toolchain)
        )
        links = await self.editors_links(target) if self.editors_links and not is_ours else ()
        links = links or await self._own_links(target)
        if must_record and not any(link.info.can_be_recorded for link in links):
            raise Refused(ONLY_PYTHON)
        if not isinstance(target, Configured):  # whose program is known only later
            self.allowed().check_target(target)
        return self.sessions.start([DapDebuggee(link) for link in links], breakpoints)

    async def _own_links(self, target: AnyTarget) -> Sequence[Link]:
        if isinstance(target, Configured):
            return await Launcher(self._services, self.own_jobs.runner, self.settings).links(target)
        adapters = self.settings.current().adapters
        if isinstance(target, Launch) and target.command:
            return [CommandLink(self._services, adapters, target)]
        return [OwnLink(self._services, choose(target, adapters), target)]


@asynccontextmanager
async def open_workspace(folders: list[Path], settings: SettingsSource) -> AsyncIterator[Workspace]:
    async with anyio.create_task_group() as tasks:
        workspace = Workspace(folders, settings, tasks)
        workspace.recordings.tidy()
        try:
            yield workspace
        finally:
            with anyio.CancelScope(shield=True):
                await workspace.sessions.close()
            workspace.recordings.tidy()
        tasks.cancel_scope.cancel()
