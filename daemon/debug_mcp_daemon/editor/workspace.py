"""Adds a window's part to a workspace. Where the editor has no debugger, ours still serves."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskStatus

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.table import all_adapters, choose
from debug_mcp_daemon.breakpoints import anchors
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.editor.gutter import Gutter
from debug_mcp_daemon.editor.jobs import EditorJobs
from debug_mcp_daemon.editor.launch_files import Launches
from debug_mcp_daemon.editor.launches import plan_for
from debug_mcp_daemon.editor.link import EditorLink
from debug_mcp_daemon.editor.runs import Runs
from debug_mcp_daemon.editor.saving import save_before_start
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Attach, Configured, Launch
from debug_mcp_daemon.model.events import Selected
from debug_mcp_daemon.project.settings import Settings
from debug_mcp_daemon.project.workspace import AnyTarget, Workspace
from debug_mcp_registry.version import __version__

ASKING_SECONDS = 3


async def add_editor(
    window: Window, workspace: Workspace, *, task_status: TaskStatus[None]
) -> None:
    """Runs for as long as the window is there."""
    sessions = workspace.sessions
    async with anyio.create_task_group() as tasks:
        workspace.jobs = EditorJobs(window, tasks, workspace.new_output, workspace.own_jobs)
        gutter = Gutter(window, sessions, workspace.folders[0])
        runs = Runs(window, workspace, gutter)
        workspace.kind, workspace.editors_links = "window", partial(_links, runs)
        workspace.editors_python = partial(_python, window)
        sessions.share_breakpoints = gutter.sync
        sessions.prepare = partial(save_before_start, window, sessions)

        def select(news: Json) -> None:
            if (link := runs.get(news.get("run"))) and link.shows_stop:
                link.emit(Selected(news["threadId"], news["frameId"]))

        window.editor.listeners |= {
            "selected": select,
            "breakpointsChanged": lambda _: sessions.sync_breakpoints(),
        }
        await window.editor.ask("hello", version=__version__)
        await gutter.sync()
        task_status.started()
        tasks.start_soon(gutter.clear_leftovers)
        tasks.start_soon(gutter.follow_headless_host)
        try:
            await anyio.sleep_forever()
        finally:
            gutter.hand_back()


async def remove_editor(workspace: Workspace, reason: str) -> None:
    """For a host that outlives its window. What it runs itself carries on."""
    if workspace.jobs is not workspace.own_jobs:
        for job in workspace.jobs.latest.values():
            job.finish(reason=reason)
    workspace.jobs = workspace.own_jobs
    workspace.editors_links = workspace.editors_python = None
    anchors.unsaved.clear()
    await workspace.sessions.lose_editor(reason)
    workspace.kind = "headless"


async def _links(runs: Runs, target: AnyTarget) -> Sequence[Link]:
    launches = await Launches.ask(runs.window)
    if isinstance(target, Configured):
        plans = launches.plans(target) if launches.can_run(target) else []
        return [EditorLink(runs, plan) for plan in plans]
    debug_type = _editors_type(target, launches.types, runs.workspace.settings.current())
    if not debug_type:
        return []
    plan = await anyio.to_thread.run_sync(plan_for, debug_type, target, runs.window)
    return [EditorLink(runs, plan, target)]


async def _python(window: Window, path: Path) -> Path | None:
    with anyio.move_on_after(ASKING_SECONDS), tolerated():
        folder = window.editors_path(window.folder_of(path))
        if chosen := (await window.editor.ask("python", folder=folder)).get("python"):
            return Path(chosen) if Path(chosen).is_absolute() else None
    return None


def _editors_type(target: Launch | Attach, types: list[str], settings: Settings) -> str | None:
    """The editor's debugger for this target, unless ours serves it better."""
    if target.adapter in [adapter.name for adapter in all_adapters(settings.adapters)]:
        return None
    if isinstance(target, Launch) and target.url:
        return None
    if target.adapter in types:
        return target.adapter
    adapter = choose(target, settings.adapters)
    # For a terminal, the editor would type the client's environment into it.
    ours_is_better = isinstance(target, Attach) or bool(
        target.test or target.terminal or target.daemons or target.stdin is not None
    )
    ours_is_better |= isinstance(target, Launch) and adapter.runs_tests(target)
    if ours_is_better and adapter.is_installed(target.env):
        return None
    return adapter.editors_type if adapter.editors_type in types else None
