"""Sessions that come from launch.json: their tasks, their compounds and their restarts."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace

import anyio

from debug_mcp_daemon.backends.headless import cargo
from debug_mcp_daemon.backends.headless.link import DapLink, Site
from debug_mcp_daemon.backends.headless.resolving import Resolved, Resolver, read_context
from debug_mcp_daemon.backends.headless.tasks import Batch, Run, TaskRunner
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.target import Configured
from debug_mcp_daemon.workspace.project import Definition
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_registry.errors import UserError


@dataclass(frozen=True)
class Launcher:
    site: Site
    runner: TaskRunner
    settings: SettingsSource

    async def links(self, request: Configured, stop_all: bool = False) -> list[ConfiguredLink]:
        # Finding a debugger may mean running it, to see its version.
        entry, resolved, left_out = await anyio.to_thread.run_sync(self._resolve, request)
        resolved[0].draft.notes += left_out
        launch = _Launching(request, stop_all or entry.body.get("stopAll") is True)
        return [ConfiguredLink(self, each, launch) for each in resolved]

    def _resolve(self, request: Configured) -> tuple[Definition, list[Resolved], list[str]]:
        root, settings = self.site.folders[0], self.settings.current()
        context = read_context(root, settings, request.env, request.inputs, request.file)
        project = context.project
        entries = [*project.configurations, *project.compounds]
        entry = project.find("configuration", entries, request.name, request.folder)
        try:
            return entry, *Resolver(context, settings, request.overrides).resolve_all(entry)
        except (UserError, OSError) as error:
            raise UserError(f"Cannot start {entry.name}. {error}") from None


@dataclass
class _Launching:
    """What the links of one call share."""

    request: Configured
    stop_all: bool
    batch: Batch = field(default_factory=dict)


class ConfiguredLink(DapLink):
    def __init__(self, launcher: Launcher, resolved: Resolved, launch: _Launching) -> None:
        super().__init__(
            launcher.site, resolved.adapter, resolved.draft.target(), resolved.entry.name
        )
        self._launcher = launcher
        self._resolved = resolved
        self._launch = launch
        self._running_as: Session | None = None
        # A restart waits for the postDebugTask of the run before it.
        self._clean_ups: list[Run] = []
        self._earlier_clean_ups: list[Run] = []

    async def run(self, session: Session) -> None:
        self._running_as = session
        try:
            await self._prepare(session)
            try:
                await super().run(session)
            finally:
                self._clean_up(session)
        except* UserError as errors:
            if not (session.starting and (others := self._others())):
                raise
            problem = errors.exceptions[0]
            for other in others:
                other.notes.append(f"{session.id} did not start: {problem}")
            live = ", ".join(f"{other.id} {other.link.name}" for other in others)
            raise UserError(f"{problem} Still live: {live}.") from None

    async def end(self, terminate: bool) -> None:
        await super().end(terminate)
        session = self._running_as
        if self._launch.stop_all and session and session.close_reason != "restarted":
            async with anyio.create_task_group() as ending:
                for other in self._others():
                    ending.start_soon(other.end)

    async def again(self) -> Link:
        request = replace(
            self._launch.request, name=self.name, folder=self._resolved.entry.scope.name
        )
        link, *_ = await self._launcher.links(request, self._launch.stop_all)
        link._earlier_clean_ups = self._clean_ups
        return link

    async def _prepare(self, session: Session) -> None:
        resolved, draft = self._resolved, self._resolved.draft
        for run in self._earlier_clean_ups:
            session.starting = f"running postDebugTask {run.job.name}"
            await run.job.settled.wait()
        for plan in resolved.before:
            session.starting = f"still running preLaunchTask {plan.name}"
            try:
                run = await self._launcher.runner.require(plan, self._launch.batch, session.output)
            except UserError as error:
                raise UserError(
                    f"preLaunchTask {error}, so {self.name} was not launched. "
                    f"All of its output: read_output source={plan.name!r}."
                ) from None
            session.notes += run.job.notes
        if draft.cargo:
            session.starting = "still running cargo"
            await cargo.build(draft, self._site.supervisor, session.output)
        session.starting = "starting"
        try:
            self.target = draft.ready_target()
            session.debugger.limits().check_target(self.target)
        except UserError as error:
            raise UserError(f"Cannot start {self.name}. {error}") from None
        session.notes += [note.replace(f"{draft.folder}/", "") for note in draft.notes]

    def _clean_up(self, session: Session) -> None:
        for plan in self._resolved.after:
            with suppress(UserError):  # too many tasks
                self._clean_ups.append(self._launcher.runner.start(plan, {}))
                session.notes.append(f"started postDebugTask {plan.name}")

    def _others(self) -> list[Session]:
        """The rest of its compound that goes on: not ending, nor in need of a task that failed."""
        if (session := self._running_as) is None:
            return []
        return [
            other
            for other in session.debugger.live
            if other is not session and other.family is session.family and not other.close_reason
            if isinstance(other.link, ConfiguredLink)
            and not (other.starting and other.link._has_failed_task())
        ]

    def _has_failed_task(self) -> bool:
        runs = filter(None, (self._launch.batch.get(plan.name) for plan in self._resolved.before))
        return any(run.job.state == "exited" and not run.job.succeeded for run in runs)
