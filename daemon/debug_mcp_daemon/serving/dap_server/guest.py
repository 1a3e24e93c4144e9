"""Any editor, come through `debug-mcp dap` to join a session. Its leaving ends nothing.

The host cannot tell who ran that command, so the settings bind it as they bind `debug-mcp call`.
"""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import ByteStream

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.framing import Decoder, encode
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.project.settings import Settings
from debug_mcp_daemon.project.workspace import Workspace
from debug_mcp_daemon.serving.dap_server.breakpoints import SharedBreakpoints
from debug_mcp_daemon.serving.dap_server.server import DapServer, capabilities
from debug_mcp_daemon.serving.lines import DISCONNECTED, Lines
from debug_mcp_daemon.sessions.session import END_SECONDS, RESTARTED, Session
from debug_mcp_daemon.tools.framework.redaction import redact

MOST_REQUESTS_AT_ONCE = 256


class Guest(DapServer):
    def __init__(self, workspace: Workspace, stream: ByteStream, hello: Json) -> None:
        super().__init__(workspace)
        self._stream, self._lines = stream, Lines(stream)
        self._asked_for = hello.get("session")
        # The editor's directory as it spells it, which may be through a link.
        self._directory = Path(str(hello.get("directory") or workspace.folders[0]))
        self._real_directory = Path(os.path.realpath(self._directory))
        self._client: object = None
        self._has_stopped = False
        self._capabilities: Json = {}
        self._changing_breakpoints = anyio.Lock()
        self._following = anyio.CancelScope()

    @property
    def settings(self) -> Settings:
        return self.workspace.settings.current()

    async def serve(self) -> None:
        """Returns when the editor has left."""
        room, decoder = anyio.Semaphore(MOST_REQUESTS_AT_ONCE), Decoder()

        async def answer(request: Json) -> None:
            await self.answer(request)
            room.release()
            if request["command"] == "disconnect":
                self._life.cancel()

        async def follow() -> None:
            with self._following:
                await self.follow()

        async with anyio.create_task_group() as tasks:
            self._life = tasks.cancel_scope
            tasks.start_soon(follow)
            with suppress(*DISCONNECTED), tolerated():  # nothing can follow what is not DAP
                while True:
                    for message in decoder.feed(await self._stream.receive()):
                        match message:
                            case {"type": "request", "seq": int(), "command": str()}:
                                await room.acquire()
                                tasks.start_soon(answer, message)
            self._life.cancel()

    async def answer(self, request: Json) -> None:
        await super().answer(request)
        stop = self._session and self._session.stop
        match request:  # an editor has opened the file of a frame whose variables it shows
            case {"command": "scopes", "arguments": {"frameId": id}} if stop:
                self._breakpoints.open_files |= {f.path for f in stop.frames if f.id == id}

    async def send(self, message: Json) -> None:
        try:
            await self._lines.send(encode(message))
        except DISCONNECTED:
            self._life.cancel()

    def editors_path(self, path: Path) -> str:
        if path.is_relative_to(self._real_directory):
            return str(self._directory / path.relative_to(self._real_directory))
        return str(path)

    async def own_request(self, command: str, arguments: Json) -> Json:
        match command:
            case "initialize":
                self._client = arguments.get("clientID")
                self._capabilities = capabilities(None)
                with tolerated():  # attach says what is wrong, and may name another
                    self._capabilities = capabilities(self._choose(self._asked_for))
                return self._capabilities
            case "launch":
                raise Refused("debug-mcp dap joins a session that exists. Use the request attach.")
            case "attach":
                await self._attach(arguments.get("session") or self._asked_for)
            case "disconnect" | "terminate" if self._session:
                self._following.cancel()
                for state in self._breakpoints.take_back():
                    await self.event("breakpoint", reason="removed", breakpoint=state)
                if command == "terminate":  # Helix's only way to leave
                    await self.event("terminated")
            case "setBreakpoints" | "setFunctionBreakpoints":
                return {"breakpoints": await self._set_breakpoints(command, arguments)}
        return {}

    async def announce_stop(self, body: Json) -> None:
        await super().announce_stop(body)
        if self._client == "hx" and not self._has_stopped:
            # Helix 25.07 spends a session's first stop on making it the active one.
            await super().announce_stop(body)
        self._has_stopped = True

    async def keep_up(self) -> None:
        """The editor has one session to show, so it goes where the program stops."""
        sessions, session, root = self.sessions, self.session, self.session.root
        if root.close_reason == RESTARTED:
            await sessions.until(lambda: root not in sessions.all, 5 * END_SECONDS)
        if not session.stop and (family := sessions.family_of(session)):
            best = max(family, key=_claim)
            self._session = best if best.stop or session.state == "exited" else session
        async with self._changing_breakpoints:
            for reason, state in self._breakpoints.news(self.session, self.workspace.allowed()):
                await self.event("breakpoint", reason=reason, breakpoint=self._shown_state(state))

    def _choose(self, id: object) -> Session:
        if not self.sessions.live:
            raise Refused(
                f"No program is being debugged in {self.workspace.folders[0]}. "
                "Have an agent start one, or run `debug-mcp call start_debugging`."
            )
        session = self.sessions.named(str(id)) if id else max(self.sessions.live, key=_claim)
        if session.state == "exited":
            raise Refused(f"{session.id} has exited.")
        return self.sessions.program_of(session)

    async def _attach(self, id: object) -> None:
        if self._session:
            raise Refused(f"{self._session.id} has already been joined.")
        self.permit("read-only", "attach")
        self._session = session = self._choose(id)
        self._breakpoints = SharedBreakpoints(
            self.sessions, self._client, self.first_line, self.editors_path
        )
        if (offer := capabilities(session)) != self._capabilities:
            await self.event("capabilities", capabilities=offer)

    async def _set_breakpoints(self, command: str, arguments: Json) -> list[Json]:
        session, path, spots = self.session, None, arguments.get("breakpoints") or []
        if not (isinstance(spots, list) and all(isinstance(spot, dict) for spot in spots)):
            raise BadInput("breakpoints must be a list of objects.")
        match arguments:
            case {"source": {"path": str(named)}} if "\0" not in named:
                path = Path(os.path.realpath(self._directory / named))
            case _ if command == "setBreakpoints":
                raise BadInput("setBreakpoints needs a source with a path.")
        async with self._changing_breakpoints:
            permit = partial(self._permit_change, path)
            states = await self._breakpoints.replace(session, path, spots, permit)
        return [self._shown_state(state) for state in states]

    def _permit_change(self, path: Path | None) -> None:
        self.permit("assisted", "Changing breakpoints")
        self.workspace.allowed().check(path)

    def _shown_state(self, state: Json) -> Json:
        """Its message may quote a value."""
        return redact(state) if self.settings.redact_secrets else state


def _claim(session: Session) -> tuple[bool, int, float]:
    """Highest for the paused session that stopped last."""
    stop = session.last_stop
    return bool(session.stop), stop.number if stop else 0, session.active_at
