"""Gives each debugger that the editor starts to its link: one that asked for it, or a new one."""

import math
from dataclasses import replace

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.backends.editor.debugpy import is_debugpy, with_defaults
from debug_mcp_daemon.backends.editor.gutter import Gutter
from debug_mcp_daemon.backends.editor.js_debug import is_js_debug
from debug_mcp_daemon.backends.editor.launches import Launches
from debug_mcp_daemon.backends.editor.link import EditorLink
from debug_mcp_daemon.backends.editor.plans import Plan, guard, unguard
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.jobs import Jobs
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_daemon.racing import first_of
from debug_mcp_registry.errors import UserError

START_SECONDS = 600
# A start that has shown no sign of life by then is most likely waiting for the person.
SUSPICIOUS_SECONDS = 4
TASK_LINES_SHOWN = 20
# Tells apart two starts of one program.
TOKEN = "__debugMcp"


class Runs:
    def __init__(self, window: Window, debugger: Debugger, gutter: Gutter, jobs: Jobs) -> None:
        self.window, self.debugger, self.gutter = window, debugger, gutter
        self._jobs = jobs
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
        link.session.notes += plan.notes
        self._awaited.append(link)
        await self.debugger.sync_breakpoints()  # the session's own must be in the editor by now

        async def ask() -> None:
            what = plan.start
            if what is None:
                await anyio.sleep_forever()
            if isinstance(what, dict):
                what = guard(what) | {TOKEN: id(link)}
            editor = self.window.editor
            answer = await editor.ask("startDebugging", math.inf, folder=plan.folder, what=what)
            if not answer.get("started") and link.root is None:
                raise UserError(f"The editor did not start {plan.name}. It has told the user why.")
            await anyio.sleep_forever()

        await first_of(ask, lambda: self._watch_start(link))

    async def plan_again(self, plan: Plan) -> Plan:
        if isinstance(plan.start, dict):
            return plan
        # By name it is read afresh, but then a compound's member starts alone.
        is_written = (await Launches.ask(self.window)).has(plan.name, plan.folder)
        resolved = {key: value for key, value in plan.configuration.items() if key[:2] != "__"}
        return replace(plan, start=plan.name if is_written else resolved)

    async def _watch_start(self, link: EditorLink) -> None:
        plan, session = link.plan, link.session
        task = plan.configuration.get("preLaunchTask")
        earlier = self._jobs.latest.get(str(task))
        began = busy = anyio.current_time()
        while session.starting:
            now, job = anyio.current_time(), self._jobs.latest.get(str(task))
            if now - began > START_SECONDS:
                raise UserError(
                    f"{plan.name} did not start in {START_SECONDS} s: {session.starting}."
                )
            if link.root is not None:
                session.starting = "the editor's debugger is starting"
            elif job and job.state != "exited":
                session.starting, busy = f"the editor waits for its preLaunchTask {task}", now
            elif job and job is not earlier and job.exit_code and now - busy > 1:
                tail = [line for _, line in job.output.read(job.first_line, TASK_LINES_SHOWN)]
                problem = f"The preLaunchTask {task} exited with code {job.exit_code}."
                raise UserError(
                    "\n".join([f"{problem} The editor may be asking the user what to do.", *tail])
                )
            elif plan.questions:
                session.starting = f"the editor asks the user for {', '.join(plan.questions)}"
            elif now - busy > SUSPICIOUS_SECONDS:
                session.starting = "the editor has not started it, and may be showing a dialog"
            await anyio.sleep(0.1)

    async def _amend(self, request: Json) -> Json:
        configuration: Json = request["configuration"]
        link = self._awaiting(configuration)
        if request["substituted"]:
            configuration = with_defaults(unguard(configuration))
            if link and not self._is_allowed(link, configuration):
                return {}
        elif link:
            configuration = link.plan.amend(configuration)
            if not configuration.get("stopOnEntry") and _must_hold(link):
                link.is_held = configuration["stopOnEntry"] = True
        return {"configuration": configuration}

    def _is_allowed(self, link: EditorLink, configuration: Json) -> bool:
        try:
            self.debugger.limits().check_target(link.plan.loads(configuration))
        except UserError as error:
            link.fail(str(error))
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
            plan = Plan(
                name=news["name"],
                type=news["type"],
                attaches=parent.attached if parent else configuration.get("request") == "attach",
                folder=news.get("folder"),
                configuration=configuration,
            )
            link = EditorLink(self, plan)
            link.session = self.debugger.adopt(link, parent.session if parent else None)
        self._links[run], link.root = link, run
        # js-debug's root has no threads: it and its first child are one session to us.
        if news.get("parent") or not is_js_debug(news["type"]):
            link.speaker = run

    def _heard(self, news: Json) -> None:
        if link := self.get(news["run"]):
            link.hear(news["run"], news["message"])

    def _ended(self, news: Json) -> None:
        if link := self._links.pop(news["run"], None):
            if link.root == news["run"]:
                link.lose_root()
            else:
                link.lose_speaker()
            self.debugger.notify()


def _must_hold(link: EditorLink) -> bool:
    """Whether the host must speak to the debugger first. The editor would not wait for that."""
    if is_debugpy(link.adapter) and not link.attached:
        breakpoints = [*link.session.own_breakpoints, *link.session.debugger.store]
        return any(each.condition or each.watch for each in breakpoints)
    return isinstance(link.target, Launch) and bool(link.target.test)
