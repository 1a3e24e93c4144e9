"""Gives each debugger that the editor starts to its link: one that asked for it, or a new one."""

import math
from dataclasses import replace

import anyio

from debug_mcp_common.errors import Refused, TimedOut, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript.in_editor import is_js_debug
from debug_mcp_daemon.adapters.python.in_editor import is_debugpy, with_defaults
from debug_mcp_daemon.dap.debuggee import DapDebuggee
from debug_mcp_daemon.editor.gutter import Gutter
from debug_mcp_daemon.editor.launch_files import Launches
from debug_mcp_daemon.editor.launches import EditorLaunch, guard, unguard
from debug_mcp_daemon.editor.link import EditorLink
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.model.debuggee import Spawned
from debug_mcp_daemon.model.events import Noted, Preparing
from debug_mcp_daemon.project.workspace import Workspace
from debug_mcp_daemon.racing import first_of

START_SECONDS = 600
# A start that has shown no sign of life by then is most likely waiting for the person.
SUSPICIOUS_SECONDS = 4
TASK_LINES_SHOWN = 20
# Tells apart two starts of one program.
TOKEN = "__debugMcp"


class Runs:
    def __init__(self, window: Window, workspace: Workspace, gutter: Gutter) -> None:
        self.window, self.workspace, self.gutter = window, workspace, gutter
        self._jobs, self._sessions = workspace.jobs, workspace.sessions
        self._links: dict[int, EditorLink] = {}
        self._awaited: list[EditorLink] = []
        window.editor.handlers["amend"] = self._amend
        window.editor.listeners |= {
            "runBegan": self._began,
            "runMessage": self._heard,
            "runEnded": self._ended,
        }

    def get(self, run: int | None) -> EditorLink | None:
        return None if run is None else self._links.get(run)

    def forget(self, link: EditorLink) -> None:
        self._links = {run: other for run, other in self._links.items() if other is not link}
        self._awaited = [other for other in self._awaited if other is not link]

    async def start(self, link: EditorLink) -> None:
        """Have the editor start a link's plan, and keep its session told of what holds it up."""
        plan = link.plan
        for note in plan.notes:
            link.emit(Noted(note))
        self._awaited.append(link)
        await self._sessions.sync_breakpoints().wait()  # its own must be in the editor by now

        async def ask() -> None:
            what = plan.start
            if what is None:
                await anyio.sleep_forever()
            if isinstance(what, dict):
                what = guard(what) | {TOKEN: id(link)}
            editor = self.window.editor
            answer = await editor.ask("startDebugging", math.inf, folder=plan.folder, what=what)
            if not answer.get("started") and link.root is None:
                raise Refused(f"The editor did not start {plan.name}. Ask the user what it shows.")
            await anyio.sleep_forever()

        await first_of(ask, lambda: self._watch_start(link))

    async def plan_again(self, plan: EditorLaunch) -> EditorLaunch:
        if isinstance(plan.start, dict):
            return plan
        # By name it is read afresh, but then a compound's member starts alone.
        is_written = (await Launches.ask(self.window)).has(plan.name, plan.folder)
        resolved = {key: value for key, value in plan.configuration.items() if key[:2] != "__"}
        return replace(plan, start=plan.name if is_written else resolved)

    async def _watch_start(self, link: EditorLink) -> None:
        plan, activity = link.plan, "starting"
        task = plan.configuration.get("preLaunchTask")
        earlier = self._jobs.latest.get(str(task))
        began = busy = anyio.current_time()
        while not link.has_started:
            now, job = anyio.current_time(), self._jobs.latest.get(str(task))
            if now - began > START_SECONDS:
                raise TimedOut(f"{plan.name} did not start in {START_SECONDS} s: {activity}.")
            if link.root is not None:
                activity = "the editor's debugger is starting"
            elif job and job.state != "exited":
                activity, busy = f"the editor waits for its preLaunchTask {task}", now
            elif job and job is not earlier and job.exit_code and now - busy > 1:
                tail = [line for _, line in job.output.read(job.first_line, TASK_LINES_SHOWN)]
                problem = f"The preLaunchTask {task} exited with code {job.exit_code}."
                raise Refused(
                    "\n".join([f"{problem} The editor may be asking the user what to do.", *tail])
                )
            elif plan.questions:
                activity = f"the editor asks the user for {', '.join(plan.questions)}"
            elif now - busy > SUSPICIOUS_SECONDS:
                activity = "the editor has not started it, and may be showing a dialog"
            link.emit(Preparing(activity))
            await anyio.sleep(0.1)

    async def _amend(self, request: Json) -> Json:
        configuration: Json = request["configuration"]
        link = self._awaiting(configuration)
        if request["substituted"]:
            configuration = with_defaults(unguard(configuration), is_agents=bool(link))
            if link and not self._is_allowed(link, configuration):
                return {}
        elif link:
            configuration = link.plan.amend(configuration)
            if not configuration.get("stopOnEntry") and _must_hold(link):
                link.is_held = configuration["stopOnEntry"] = True
        return {"configuration": configuration}

    def _is_allowed(self, link: EditorLink, configuration: Json) -> bool:
        try:
            self.workspace.allowed().check_target(link.plan.loads(configuration))
        except UserError as error:
            link.fail(error)
            return False
        return True

    def _awaiting(self, configuration: Json) -> EditorLink | None:
        for link in self._awaited:
            if isinstance(link.plan.start, dict):
                if configuration.get(TOKEN) == id(link):
                    return link
            elif configuration.get("name") == link.plan.name:
                return link
        return None

    def _began(self, news: Json) -> None:
        run, configuration = news["run"], news["configuration"]
        parent = self.get(news.get("parent"))
        if news["type"] == "node-terminal" and not news.get("parent"):
            return  # a terminal, in which each program that is run becomes a session
        if parent and parent.speaker is None:
            parent.speaker, self._links[run] = run, parent
            return
        if not parent and (link := self._awaiting(configuration)):
            self._awaited.remove(link)
            link.plan = replace(link.plan, configuration=configuration)
        else:
            plan = EditorLaunch(
                name=news["name"],
                type=news["type"],
                attaches=parent.info.attached
                if parent
                else configuration.get("request") == "attach",
                folder=news.get("folder"),
                configuration=configuration,
            )
            link = EditorLink(self, plan)
            if parent:
                link.info.started_by, link.info.exception_mode = (
                    "parent",
                    parent.info.exception_mode,
                )
                parent.emit(Spawned(DapDebuggee(link)))
            else:
                self._sessions.adopt(DapDebuggee(link))
        self._links[run], link.root = link, run
        # js-debug's root has no threads: it and its first child are one session to us.
        if news.get("parent") or not is_js_debug(news["type"]):
            link.speaker = run

    def _heard(self, news: Json) -> None:
        if link := self.get(news["run"]):
            link.hear_message(news["run"], news["message"])

    def _ended(self, news: Json) -> None:
        if link := self._links.pop(news["run"], None):
            if link.root == news["run"]:
                link.lose_root()
            else:
                link.lose_speaker()


def _must_hold(link: EditorLink) -> bool:
    """Whether the host must speak to the debugger first. The editor would not wait for that."""
    if is_debugpy(link.info.adapter) and not link.info.attached:
        return any(each.condition or each.watch for each in link.bindings.wanted)
    return isinstance(link.info.target, Launch) and bool(link.info.target.test)
