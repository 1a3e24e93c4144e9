"""The backend of an editor window. Where the editor has no debugger for a target, ours serves."""

import math
from collections.abc import Mapping

import anyio
from anyio.abc import TaskStatus

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.catalog import all_adapters, choose
from debug_mcp_daemon.backends.editor.gutter import Gutter
from debug_mcp_daemon.backends.editor.jobs import EditorJobs
from debug_mcp_daemon.backends.editor.launches import Launches
from debug_mcp_daemon.backends.editor.link import EditorLink
from debug_mcp_daemon.backends.editor.plans import plan_for
from debug_mcp_daemon.backends.editor.runs import Runs
from debug_mcp_daemon.backends.editor.views import Views
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.backends.headless.backend import HeadlessBackend
from debug_mcp_daemon.debugging.backend import Backend, Link
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.debugging.target import Attach, Configured, Launch
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_registry.version import __version__

# Our debuggers that an editor may also have, and its `type` for each.
_EDITORS_TYPES = {"debugpy": "debugpy", "js-debug": "node"}


class EditorBackend(Backend):
    kind = "window"
    jobs: EditorJobs

    def __init__(self, window: Window, settings: SettingsSource) -> None:
        self.folders = window.folders
        self._window = window
        self._settings = settings
        self._own = HeadlessBackend(window.folders[0], Supervisor(), settings)
        self._own.folders = window.folders

    @property
    def buffer_lines(self) -> int:
        return self._own.buffer_lines

    @property
    def busy(self) -> bool:
        return self._own.busy or self.jobs.busy

    def outputs(self) -> Mapping[str, Output]:
        return {**self._own.outputs(), **super().outputs()}

    async def share_breakpoints(self) -> None:
        await self._gutter.sync()

    async def serve(self, debugger: Debugger, *, task_status: TaskStatus[None]) -> None:
        window = self._window
        self._debugger = debugger
        async with anyio.create_task_group() as tasks:
            await tasks.start(self._own.serve, debugger)
            self.jobs = EditorJobs(window, tasks, lambda: Output(self.buffer_lines), self._own.jobs)
            self._gutter = Gutter(window, debugger)
            self._runs = Runs(window, debugger, self._gutter, self.jobs)
            self._views = Views(window, debugger, tasks)
            window.editor.listeners |= {
                "selected": self._select,
                "breakpointsChanged": lambda _: debugger.sync_breakpoints_soon(),
            }
            await window.editor.ask("hello", version=__version__)
            await self._gutter.sync()
            task_status.started()
            tasks.start_soon(self._clear_leftovers)
            tasks.start_soon(self._gutter.follow_headless_host)
            tasks.start_soon(self._views.serve)
            try:
                await anyio.sleep_forever()
            finally:
                self._gutter.hand_back()

    async def links(self, target: Launch | Attach | Configured) -> list[Link]:
        launches = await Launches.ask(self._window)
        if not isinstance(target, Configured):
            if debug_type := self._editors_type(target, launches.types):
                return [EditorLink(self._runs, plan_for(debug_type, target, self._window), target)]
        elif launches.can_run(target):
            return [EditorLink(self._runs, plan) for plan in launches.plans(target)]
        return await self._own.links(target)

    def _editors_type(self, target: Launch | Attach, types: list[str]) -> str | None:
        """The editor's debugger for this target, unless ours serves it better."""
        settings = self._settings.current().adapters
        if target.adapter in [adapter.name for adapter in all_adapters(settings)]:
            return None
        if target.adapter in types:
            return target.adapter
        adapter = choose(target, settings)
        # For a terminal, the editor would type the client's environment into it.
        ours_is_better = (
            isinstance(target, Attach) or target.test or target.terminal or target.stdin is not None
        )
        if ours_is_better and adapter.is_installed(target.env):
            return None
        debug_type = _EDITORS_TYPES.get(adapter.name)
        return debug_type if debug_type in types else None

    def _select(self, news: Json) -> None:
        frame = (news["threadId"], news["frameId"])
        if (link := self._runs.get(news.get("run"))) and link.shows_stop:
            link.selected = frame
        self._views.select(news["view"], frame)

    async def _clear_leftovers(self) -> None:
        while await self._debugger.until(lambda: self._gutter.has_leftovers, math.inf):
            await self._debugger.sync_breakpoints()
            await anyio.sleep(1 if self._gutter.has_leftovers else 0)
