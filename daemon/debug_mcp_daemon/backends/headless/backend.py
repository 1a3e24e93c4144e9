"""The backend of a host that has no editor."""

from pathlib import Path

import anyio
from anyio.abc import TaskStatus

from debug_mcp_daemon.adapters.catalog import choose
from debug_mcp_daemon.backends.headless.configured import Launcher
from debug_mcp_daemon.backends.headless.jobs import HeadlessJobs
from debug_mcp_daemon.backends.headless.link import DapLink, Site
from debug_mcp_daemon.debugging.backend import Backend, Link
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.target import Attach, Configured, Launch
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.workspace.settings import SettingsSource


class HeadlessBackend(Backend):
    kind = "headless"
    jobs: HeadlessJobs
    _site: Site

    def __init__(self, root: Path, supervisor: Supervisor, settings: SettingsSource) -> None:
        self.folders = [root]
        self._supervisor = supervisor
        self._settings = settings

    @property
    def buffer_lines(self) -> int:
        return self._settings.current().buffer_lines

    @property
    def busy(self) -> bool:
        return bool(self._site.stages) or self.jobs.busy

    async def serve(self, debugger: Debugger, *, task_status: TaskStatus[None]) -> None:
        async with anyio.create_task_group() as tasks:
            self._site = Site(tasks, self._supervisor, self.folders)
            self.jobs = HeadlessJobs(self._site, self._settings)
            task_status.started()
            await anyio.sleep_forever()

    async def links(self, target: Launch | Attach | Configured) -> list[Link]:
        if isinstance(target, Configured):
            return [*await Launcher(self._site, self.jobs.runner, self._settings).links(target)]
        return [DapLink(self._site, choose(target, self._settings.current().adapters), target)]
