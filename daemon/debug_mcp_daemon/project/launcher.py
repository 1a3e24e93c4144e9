"""Sessions that come from launch.json: their tasks, their compounds and their restarts."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

import anyio

from debug_mcp_common.errors import Refused, UserError
from debug_mcp_daemon.adapters.link import OwnLink
from debug_mcp_daemon.adapters.native import cargo
from debug_mcp_daemon.adapters.support.resources import HostServices
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Attach, Configured, Launch
from debug_mcp_daemon.model.events import Logged, Noted, Preparing
from debug_mcp_daemon.project.command import CommandLink, behind_node
from debug_mcp_daemon.project.files import Definition
from debug_mcp_daemon.project.resolving import Resolved, Resolver, read_context
from debug_mcp_daemon.project.settings import SettingsSource
from debug_mcp_daemon.project.task_runner import Batch, Run, TaskRunner
from debug_mcp_daemon.project.tasks import TaskPlan


@dataclass(frozen=True)
class Launcher:
    services: HostServices
    runner: TaskRunner
    settings: SettingsSource

    async def links(self, request: Configured, stop_all: bool = False) -> list[ConfiguredLink]:
        # Finding a debugger may mean running it, to see its version.
        entry, resolved, left_out = await anyio.to_thread.run_sync(self._resolve, request)
        resolved[0].builder.notes += left_out
        launch = _Launching(request, stop_all or entry.body.get("stopAll") is True)
        return [self._kind_of(each)(self, each, launch) for each in resolved]

    def _kind_of(self, resolved: Resolved) -> type[ConfiguredLink]:
        target, settings = resolved.builder.target(), self.settings.current().adapters
        is_a_command = isinstance(target, Launch) and behind_node(target, settings)
        return ConfiguredCommand if is_a_command else ConfiguredLink

    def _resolve(self, request: Configured) -> tuple[Definition, list[Resolved], list[str]]:
        root, settings = self.services.folders[0], self.settings.current()
        context = read_context(root, settings, request.env, request.inputs, request.file)
        project = context.project
        entries = [*project.configurations, *project.compounds]
        entry = project.find("configuration", entries, request.name, request.folder)
        try:
            return entry, *Resolver(context, settings, request.overrides).resolve_all(entry)
        except (UserError, OSError) as error:
            raise Refused(f"Cannot start {entry.name}. {error}") from None


@dataclass
class _Launching:
    """What the links of one call share."""

    request: Configured
    stop_all: bool
    batch: Batch = field(default_factory=dict)


class ConfiguredLink(OwnLink):
    def __init__(self, launcher: Launcher, resolved: Resolved, launch: _Launching) -> None:
        target = resolved.builder.target()
        launcher.services.allowed().check_target(target)
        self._launcher, self._resolved, self._launching = launcher, resolved, launch
        self._link_to(target)
        self.info.name, self.info.ends_the_rest = resolved.entry.name, launch.stop_all
        self._is_prepared = False
        # A restart waits for the postDebugTask of the run before it.
        self._clean_ups: list[Run] = []
        self._earlier_clean_ups: list[Run] = []

    def _link_to(self, target: Launch | Attach) -> None:
        OwnLink.__init__(self, self._launcher.services, self._resolved.adapter, target)

    def _as_it_runs(self, target: Launch | Attach) -> Launch | Attach:
        return target

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        try:
            async with super().opened():
                yield
        finally:
            for plan in self._resolved.after if self._is_prepared else ():
                with tolerated():  # too many tasks
                    self._clean_ups.append(self._launcher.runner.start(plan, {}))
                    self.emit(Noted(f"started postDebugTask {plan.name}"))

    async def again(self) -> Link:
        folder = self._resolved.entry.scope.name
        request = replace(self._launching.request, name=self.info.name, folder=folder)
        link, *_ = await self._launcher.links(request, self._launching.stop_all)
        link._earlier_clean_ups = self._clean_ups
        return link

    async def prepare(self) -> None:
        builder, notes = self._resolved.builder, []
        for run in self._earlier_clean_ups:
            self.emit(Preparing(f"running postDebugTask {run.job.name}"))
            await run.job.settled.wait()
        for plan in self._resolved.before:
            self.emit(Preparing(f"still running preLaunchTask {plan.name}"))
            notes += (await self._require(plan)).job.notes
        if builder.cargo:
            self.emit(Preparing("still running cargo"))
            await cargo.build_configured(builder, self.resources)
        self.emit(Preparing("starting"))
        try:
            builder.set(only=getattr(self.info.target, "only", None))
            self.info.target = self._as_it_runs(builder.ready_target())
            await super().prepare()
        except UserError as error:
            raise type(error)(f"Cannot start {self.info.name}. {error}") from None
        for note in notes + builder.notes:
            self.emit(Noted(note.replace(f"{builder.folder}/", "")))
        self._is_prepared = True

    async def _require(self, plan: TaskPlan) -> Run:
        runner, batch = self._launcher.runner, self._launching.batch
        try:
            return await runner.require(plan, batch, lambda line: self.emit(Logged(line)))
        except UserError as error:
            raise Refused(
                f"preLaunchTask {error}, so {self.info.name} was not launched. "
                f"All of its output: read_output source={plan.name!r}."
            ) from None


class ConfiguredCommand(ConfiguredLink, CommandLink):
    """One that has npm or the like as its runtime."""

    def _link_to(self, target: Launch | Attach) -> None:
        launcher = self._launcher
        settings = launcher.settings.current().adapters
        CommandLink.__init__(self, launcher.services, settings, self._as_it_runs(target))

    def _as_it_runs(self, target: Launch | Attach) -> Launch:
        assert isinstance(target, Launch)
        return behind_node(target, self._launcher.settings.current().adapters) or target
