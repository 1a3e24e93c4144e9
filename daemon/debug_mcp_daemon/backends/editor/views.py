"""Shows in the editor a session that the host runs itself, by playing its debug adapter.

The editor sees only the stops that an agent would, and its buttons do what the tools do.
"""

import math
from contextlib import suppress
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from debug_mcp_daemon import Json
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.model import Stop
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_registry.errors import UserError

OUTPUT_SECONDS = 0.2
# How long the editor may go on talking to a view whose session has ended.
FAREWELL_SECONDS = 5.0
MOST_LINES_AT_ONCE = 1000
# The host gives every debugger these.
_OURS = (
    *("supportsConfigurationDoneRequest", "supportsRestartRequest", "supportsFunctionBreakpoints"),
    *("supportsConditionalBreakpoints", "supportsHitConditionalBreakpoints", "supportsLogPoints"),
)
_PASSED_ON = (
    *("supportsEvaluateForHovers", "supportsSetVariable", "supportsSetExpression"),
    *("supportsCompletionsRequest", "supportsExceptionInfoRequest", "supportsClipboardContext"),
)


class Views:
    def __init__(self, window: Window, debugger: Debugger, tasks: TaskGroup) -> None:
        self._window, self._debugger, self._tasks = window, debugger, tasks
        # By a key of ours, since a restart reuses a session's id.
        self._views: dict[int, _View] = {}
        window.editor.listeners["viewMessage"] = self._heard

    async def serve(self) -> None:
        while await self._debugger.until(self._unshown, math.inf):
            for session in self._unshown():
                self._views[id(session)] = view = _View(self._window, session)
                self._tasks.start_soon(self._keep, view)
            self._debugger.sync_breakpoints_soon()

    def _unshown(self) -> list[Session]:
        """A child process is worth the person's attention only once it stops."""
        return [
            session
            for session in self._debugger.live
            if not session.link.shared and id(session) not in self._views
            if session.last_stop or not (session.starting or session.parent)
        ]

    def select(self, view_id: str, frame: tuple[int, int]) -> None:
        for view in self._views.values():
            if view.id == view_id and view.shows_stop:
                view.session.link.selected = frame

    async def _keep(self, view: "_View") -> None:
        session = view.session
        configuration = {
            "type": "debug-mcp",
            "request": "attach" if session.link.attached else "launch",
            "name": f"{session.link.name} (agent)",
            "session": id(session),
            "internalConsoleOptions": "neverOpen",
        }
        folder = self._window.editors_path(self._window.folders[0])
        with suppress(UserError):
            await self._window.editor.ask(
                "startDebugging", folder=folder, what=configuration, view=True
            )
        await self._debugger.until(lambda: session.state == "exited", math.inf)
        await anyio.sleep(FAREWELL_SECONDS)
        del self._views[id(session)]

    def _heard(self, news: Json) -> None:
        request = news["message"]
        if view := self._views.get(news["session"]):
            view.id = news["view"]
            self._tasks.start_soon(view.answer, request)
        else:
            refusal = _response(request) | {"message": "That session has ended."}
            self._tasks.start_soon(_send, self._window, news["view"], refusal)


class _View:
    def __init__(self, window: Window, session: Session) -> None:
        self.session = session
        self.id = ""
        self.shows_stop = False
        self._window = window

    async def answer(self, request: Json) -> None:
        response = _response(request)
        try:
            body = await self._body(request["command"], request.get("arguments") or {})
            response |= {"success": True, "body": body}
        except UserError as error:
            response["message"] = str(error)
        await _send(self._window, self.id, response)
        if request["command"] == "initialize":
            await self._event("initialized")
        elif request["command"] == "configurationDone":
            await self._follow()

    async def _body(self, command: str, arguments: Json) -> Json:
        session = self.session
        match command:
            case "initialize":
                passed_on = {name: session.link.capabilities.get(name) for name in _PASSED_ON}
                return passed_on | dict.fromkeys(_OURS, True)
            case "launch" | "attach" | "configurationDone" | "setExceptionBreakpoints":
                pass
            case "setBreakpoints" | "setFunctionBreakpoints":
                # They reach the session by way of the gutter.
                await session.debugger.sync_breakpoints()
                path = arguments.get("source", {}).get("path")
                return {"breakpoints": [self._state(path, s) for s in arguments["breakpoints"]]}
            case "continue" | "next" | "stepIn" | "stepOut":
                await session.resume(command, {"threadId": arguments["threadId"]})
            case "pause":
                await session.pause(arguments["threadId"])
            case "restart":
                await session.debugger.restart(session)
            case "disconnect":
                await session.end(arguments.get("terminateDebuggee"), "the user stopped it")
            case "stackTrace":
                self.shows_stop = True
                return self._as_opened(await session.link.dialect.request(command, arguments))
            case _:
                return await session.link.dialect.request(command, arguments)
        return {}

    def _state(self, path: str | None, spot: Json) -> Json:
        def is_meant(breakpoint: Breakpoint) -> bool:
            if path is None:
                return breakpoint.function == str(spot["name"])
            return (breakpoint.path, breakpoint.line) == (Path(path).resolve(), spot["line"])

        for placement in self.session.placements:
            if is_meant(placement.breakpoint):
                return {"verified": placement.verified, "message": placement.message}
        return {"verified": False}

    def _as_opened(self, trace: Json) -> Json:
        for frame in trace.get("stackFrames") or []:
            source = frame.get("source") or {}
            if (path := Path(source.get("path") or "")).is_absolute():
                source["path"] = self._window.editors_path(path)
        return trace

    async def _follow(self) -> None:
        session = self.session
        shown: Stop | None = None
        printed = 0

        def current() -> Stop | None:
            return session.last_stop if session.state == "paused" else None

        def has_changed() -> bool:
            return current() is not shown or session.state == "exited"

        while True:
            if not session.parent:  # whose output is its parent's
                printed = await self._print(printed)
            if session.state == "exited":
                return await self._event("terminated")
            if current() is not shown:
                was, shown = shown, current()
                session.link.selected, self.shows_stop = None, False
                if was:
                    await self._event("continued", threadId=was.thread, allThreadsContinued=True)
                if shown:
                    where = {"threadId": shown.thread, "allThreadsStopped": True}
                    await self._event("stopped", reason=shown.reason, **where)
            await session.debugger.until(has_changed, OUTPUT_SECONDS)

    async def _print(self, since: int) -> int:
        output, end = self.session.output, self.session.output.end
        lines = [line for number, line in output.read(since, MOST_LINES_AT_ONCE) if number < end]
        if lines:
            await self._event("output", category="stdout", output="\n".join(lines) + "\n")
        return end

    async def _event(self, event: str, **body: object) -> None:
        await _send(self._window, self.id, {"type": "event", "event": event, "body": body})


def _response(request: Json) -> Json:
    answers = {"request_seq": request["seq"], "command": request["command"]}
    return {"type": "response", "success": False, **answers}


async def _send(window: Window, view: str, message: Json) -> None:
    await window.editor.tell("viewMessage", view=view, message=message)
