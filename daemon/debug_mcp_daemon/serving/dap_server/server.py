"""One editor's conversation about one session.

The editor sees only the stops that an agent would, and its buttons do what the tools do.
"""

import itertools
from abc import ABC, abstractmethod
from pathlib import Path

import anyio

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.framing import refusal, response_to
from debug_mcp_daemon.dap.stepping import MOTIONS
from debug_mcp_daemon.faults import explain
from debug_mcp_daemon.model import Frame, Motion, Stop
from debug_mcp_daemon.project.settings import Mode, Settings
from debug_mcp_daemon.project.workspace import Workspace
from debug_mcp_daemon.safety import secrets
from debug_mcp_daemon.serving.dap_server.past import PastValues
from debug_mcp_daemon.sessions import inspection
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework import recorded
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.clients import Caller, Memory
from debug_mcp_daemon.tools.framework.redaction import redact, redact_answer

POLL_SECONDS = 0.2
MOST_LINES_AT_ONCE = 1000
# The host gives every debugger these.
_OURS = (
    *("supportsConfigurationDoneRequest", "supportsRestartRequest", "supportsFunctionBreakpoints"),
    *("supportsConditionalBreakpoints", "supportsHitConditionalBreakpoints", "supportsLogPoints"),
    "supportsExceptionInfoRequest",
)
_THE_DEBUGGERS = (
    *("supportsEvaluateForHovers", "supportsSetVariable", "supportsSetExpression"),
    *("supportsCompletionsRequest", "supportsClipboardContext"),
)
_OWN = ("launch", "attach", "disconnect", "terminate", "setBreakpoints", "setFunctionBreakpoints")
# What the debugger itself answers, each with the tightest mode that allows it.
_PASSED_ON: dict[str, Mode] = {
    **dict.fromkeys(("scopes", "variables"), "read-only"),
    **dict.fromkeys(("evaluate", "completions", "setVariable", "setExpression"), "assisted"),
}


class DapServer(ABC):
    def __init__(self, workspace: Workspace, session: Session | None = None) -> None:
        self.workspace, self.sessions, self._session = workspace, workspace.sessions, session
        # Whether the editor has read the current stop, so that a frame it selects is of that stop.
        self.shows_stop = False
        # What the editor calls the first line.
        self.first_line = 1
        self.is_configured = anyio.Event()
        self._shown: Stop | None = None
        # After a motion the editor awaits a stop, even if that turns out to be the same one.
        self._has_moved = False
        # A stop must not overtake the answer to the request that led to it.
        self._telling = anyio.Lock()
        self._past = PastValues()
        self._sequence = itertools.count(1)

    @property
    @abstractmethod
    def settings(self) -> Settings:
        """Those that bind this editor."""

    @abstractmethod
    async def send(self, message: Json) -> None: ...

    @abstractmethod
    async def own_request(self, command: str, arguments: Json) -> Json:
        """Answer a request that begins or ends the conversation, or that sets breakpoints."""

    @abstractmethod
    def editors_path(self, path: Path) -> str: ...

    async def keep_up(self) -> None:  # noqa: B027
        """Runs after each change, before the editor hears of a stop or an end."""

    async def announce_stop(self, body: Json) -> None:
        await self.event("stopped", **body)

    @property
    def session(self) -> Session:
        if self._session is None:
            raise Refused("No session has been joined. Send attach first.")
        return self._session

    def permit(self, mode: Mode, action: str) -> None:
        settings = self.settings
        if settings.problem:
            raise Refused(settings.problem)
        if not settings.permits(mode):
            raise Refused(
                f"{action} is not allowed in {settings.mode} mode, which {settings.mode_file} sets."
            )

    async def answer(self, request: Json) -> None:
        command = request["command"]
        if command in MOTIONS:
            async with self._telling:
                self._has_moved |= await self._respond(request)
            self.sessions.notify()
        elif await self._respond(request):
            if command in ("launch", "attach"):
                await self.event("initialized")
            elif command == "configurationDone":
                self.is_configured.set()
                self.sessions.notify()

    async def follow(self) -> None:
        """Tell the editor what the session does, whoever causes it, until it ends."""
        await self.is_configured.wait()
        output, printed = self.session.output, 0

        def has_changed() -> bool:
            session = self.session
            return session.stop is not self._shown or session.state == "exited" or self._has_moved

        while True:
            await self.keep_up()
            if self.session.output is not output:
                output, printed = self.session.output, 0
            has_ended = self.session.state == "exited"
            printed = await self._print(printed, has_ended)
            if has_ended:
                break
            async with self._telling:
                await self._show_stop()
            await self.sessions.until(has_changed, POLL_SECONDS)
        if self.session.exit_code is not None:
            await self.event("exited", exitCode=self.session.exit_code)
        await self.event("terminated")

    async def event(self, event: str, **body: object) -> None:
        await self._emit({"type": "event", "event": event} | ({"body": body} if body else {}))

    async def _emit(self, message: Json) -> None:
        await self.send({"seq": next(self._sequence), **message})

    async def _respond(self, request: Json) -> bool:
        masks = self.settings.redact_secrets
        secrets.masking.set(masks)
        try:
            body = await self._body(request["command"], request.get("arguments") or {})
            response = response_to(request) | ({"body": body} if body else {})
        except Exception as error:
            lines = explain(error).split("\n")
            response = refusal(request, "\n".join(secrets.mask_lines(lines) if masks else lines))
        await self._emit(response)
        return bool(response["success"])

    async def _body(self, command: str, arguments: Json) -> Json:
        if not isinstance(arguments, dict):
            raise BadInput(f"The arguments of {command} must be an object.")
        match command:
            case "initialize":
                self.first_line = int(arguments.get("linesStartAt1") is not False)
                return await self.own_request(command, arguments)
            case _ if command in _OWN:
                return await self.own_request(command, arguments)
        session = self.session
        self.permit("read-only", command)
        match command:
            case "configurationDone" | "setExceptionBreakpoints":
                pass
            case _ if command in MOTIONS and MOTIONS[command][0] not in ("jump", "reenter"):
                self.permit("full", command)
                await self._move(Motion(*MOTIONS[command], number(arguments, "threadId")))
                return {"allThreadsContinued": True} if command == "continue" else {}
            case "pause":
                self.permit("full", command)
                await session.pause(number(arguments, "threadId"))
            case "restart":
                self.permit("full", command)
                await self.sessions.restart(session)
            case "threads":
                return self._masked({"threads": await self._threads()})
            case "stackTrace":
                return await self._stack(arguments)
            case "exceptionInfo":
                return self._masked(_exception(session.paused_stop("read the exception")))
            case _ if command in _PASSED_ON:
                self.permit(_PASSED_ON[command], command)
                return self._masked(redact_answer(arguments, await self._look(command, arguments)))
            case _:
                raise BadInput(f"debug-mcp does not take the request {command[:80]!r}.")
        return {}

    def _masked(self, body: Json) -> Json:
        return redact(body) if secrets.masking.get() else body

    async def _move(self, motion: Motion) -> None:
        session = self.session
        if motion.backward or session.past:
            caller = Caller("an editor", self.workspace.folders[0], {})
            await recorded.move(
                Call(self.workspace, caller, Memory(), self.settings), session, motion
            )
        else:
            await session.resume(motion)

    async def _threads(self) -> list[Json]:
        session = self.session
        if session.state == "exited" or (session.starting and not session.stop):
            return []
        if session.past:
            return [{"id": each.id, "name": each.name} for each in await session.debuggee.threads()]
        return list((await session.debuggee.request("threads", {})).get("threads") or [])

    async def _stack(self, arguments: Json) -> Json:
        stop, thread = self.session.paused_stop("read the stack"), number(arguments, "threadId")
        is_stopped_one = thread in (None, stop.thread)
        frames = stop.frames if is_stopped_one else await self.session.debuggee.stack(thread or 0)
        self.shows_stop = True
        # An editor opens the first frame that is not dimmed.
        focus = stop.focus if is_stopped_one else 0
        listed = [self._frame(frame, index < focus) for index, frame in enumerate(frames)]
        page = listed[number(arguments, "startFrame") or 0 :][: number(arguments, "levels") or None]
        return {"stackFrames": page, "totalFrames": len(listed)}

    def _frame(self, frame: Frame, is_dimmed: bool) -> Json:
        line = max(0, frame.line - 1 + self.first_line)
        shown: Json = {"id": frame.id, "name": frame.function, "line": line, "column": 1}
        if frame.library:
            shown["presentationHint"] = "subtle"
        if frame.path and frame.path.is_absolute():
            shown["source"] = {"name": frame.path.name, "path": self.editors_path(frame.path)}
            shown["source"] |= {"presentationHint": "deemphasize"} if is_dimmed else {}
        return shown

    async def _look(self, command: str, arguments: Json) -> Json:
        session = self.session
        stop = session.paused_stop(f"answer {command}")
        if session.past:
            return await self._past.answer(session.debuggee.values, stop, command, arguments)
        if command == "evaluate":
            session.root.has_evaluated = True
            if not self.settings.permits("full"):  # a debugger's command may move the program
                arguments = arguments | {"context": "watch"}
        body = await session.debuggee.request(command, arguments)
        if command in ("setVariable", "setExpression") or arguments.get("context") == "repl":
            await inspection.refresh_locals(session, stop)
        return body

    async def _show_stop(self) -> None:
        was, stop = self._shown, self.session.stop
        if stop is was and not self._has_moved:
            return
        self._shown, self._has_moved, self.shows_stop = stop, False, False
        if was:
            await self.event("continued", threadId=was.thread, allThreadsContinued=True)
        if stop:
            body: Json = {"reason": stop.reason, "threadId": stop.thread, "allThreadsStopped": True}
            if stop.past:
                body["description"] = "Paused in the past"
            await self.announce_stop(body)

    async def _print(self, since: int, has_ended: bool) -> int:
        """Whole lines, and at the end an unfinished one too."""
        if not self.shows_output:
            return since
        secrets.masking.set(self.settings.redact_secrets)
        output, end = self.session.output, self.session.output.end
        lines = [
            text for at, text in output.read(since, MOST_LINES_AT_ONCE) if at < end + has_ended
        ]
        if lines:
            await self.event("output", category="stdout", output="\n".join(lines) + "\n")
        return end

    @property
    def shows_output(self) -> bool:
        return True


def capabilities(session: Session | None) -> Json:
    theirs = session.info.capabilities if session else {}
    return {
        **{name: bool(theirs.get(name)) for name in _THE_DEBUGGERS},
        **dict.fromkeys(_OURS, True),
        "supportsStepBack": bool(session and recorded.is_recorded(session)),
    }


def number(arguments: Json, name: str) -> int | None:
    value = arguments.get(name)
    if value is None or type(value) is int:
        return value
    raise BadInput(f"{name} must be an integer, not {value!r:.80}.")


def _exception(stop: Stop) -> Json:
    if not (raised := stop.exception):
        raise Refused("The program did not stop at an exception.")
    description = "\n".join([raised.message, *raised.causes])
    return {"exceptionId": raised.type, "description": description, "breakMode": "always"}
