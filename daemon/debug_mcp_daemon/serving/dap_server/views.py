"""Shows in a window each session that the host runs itself.

Only the extension reaches these, so whoever uses them is the person, whom no setting binds.
"""

from pathlib import Path

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.framing import refusal
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Breakpoint
from debug_mcp_daemon.project.settings import Settings
from debug_mcp_daemon.project.workspace import Workspace
from debug_mcp_daemon.serving.dap_server.server import DapServer, capabilities
from debug_mcp_daemon.sessions.session import Session

# How long the editor may go on talking to a view whose session has ended.
FAREWELL_SECONDS = 5.0
_UNBOUND = Settings(redact_secrets=False)


class Views:
    def __init__(self, window: Window, workspace: Workspace) -> None:
        self._window, self._workspace, self._sessions = window, workspace, workspace.sessions
        # By a key of ours, since a restart reuses a session's id.
        self._views: dict[int, _View] = {}

    async def serve(self) -> None:
        self._window.editor.listeners |= {"viewMessage": self._heard, "viewSelected": self._select}
        async with anyio.create_task_group() as self._tasks:
            while await self._sessions.until(self._unshown):
                for session in self._unshown():
                    view = _View(self._window, self._workspace, session)
                    self._views[id(view)] = view
                    self._tasks.start_soon(self._keep, view)
                self._sessions.sync_breakpoints()

    def _unshown(self) -> list[Session]:
        """A child process is worth the person's attention only once it stops."""
        shown = [view.session for view in self._views.values() if not view.has_ended]
        return [
            session
            for session in self._sessions.live
            if not session.info.shared and session not in shown
            if session.last_stop or not (session.starting or session.parent)
        ]

    async def _keep(self, view: "_View") -> None:
        session = view.session
        configuration = {
            "type": "debug-mcp",
            "request": "attach" if session.info.attached else "launch",
            "name": f"{session.info.name} (agent)",
            "session": id(view),
            "internalConsoleOptions": "neverOpen",
        }
        folder = self._window.editors_path(self._window.folders[0])
        with tolerated():
            await self._window.editor.ask("startDebugging", folder=folder, what=configuration)
        await self._sessions.until(lambda: session.state == "exited" or view.is_configured.is_set())
        if view.is_configured.is_set():
            await view.follow()
        else:
            await view.event("terminated")
        # An agent may yet go back into the session's past, which is then shown afresh.
        view.has_ended = True
        self._sessions.notify()
        await anyio.sleep(FAREWELL_SECONDS)
        del self._views[id(view)]

    def _heard(self, news: Json) -> None:
        request = news["message"]
        if view := self._views.get(news["session"]):
            view.id = news["view"]
            self._tasks.start_soon(view.answer, request)
        else:
            response = refusal(request, "That session has ended.")
            self._tasks.start_soon(_send, self._window, news["view"], response)

    def _select(self, news: Json) -> None:
        for view in self._views.values():
            if view.id == news["view"] and view.shows_stop:
                view.session.select(news["threadId"], news["frameId"])


class _View(DapServer):
    def __init__(self, window: Window, workspace: Workspace, session: Session) -> None:
        super().__init__(workspace, session)
        self._window = window
        self.id = ""
        self.has_ended = False

    @property
    def settings(self) -> Settings:
        return _UNBOUND

    @property
    def shows_output(self) -> bool:
        return not self.session.parent  # whose output is its parent's

    async def send(self, message: Json) -> None:
        await _send(self._window, self.id, message)

    def editors_path(self, path: Path) -> str:
        return self._window.editors_path(path)

    async def own_request(self, command: str, arguments: Json) -> Json:
        match command:
            case "initialize":
                return capabilities(self.session) | {"supportTerminateDebuggee": True}
            case "setBreakpoints" | "setFunctionBreakpoints":
                # They reach the session by way of the gutter.
                await self.sessions.sync_breakpoints().wait()
                path = arguments.get("source", {}).get("path")
                return {"breakpoints": [self._state(path, s) for s in arguments["breakpoints"]]}
            # Only Stop asks for this. Disconnect, and a window that closes, end nothing.
            case "disconnect" if arguments.get("terminateDebuggee") and not self.has_ended:
                await self.sessions.end(self.session, True, "the user stopped it")
        return {}

    def _state(self, path: str | None, spot: Json) -> Json:
        def is_meant(breakpoint: Breakpoint) -> bool:
            if path is None:
                return breakpoint.function == str(spot["name"])
            return (breakpoint.path, breakpoint.line) == (Path(path).resolve(), spot["line"])

        for bound in self.session.debuggee.bound.values():
            if is_meant(bound.breakpoint):
                return {"verified": bound.verified, "message": bound.message}
        return {"verified": False}


async def _send(window: Window, view: str, message: Json) -> None:
    await window.editor.tell("viewMessage", view=view, message=message)
