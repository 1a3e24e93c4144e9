"""One of the editor's debug sessions, followed by its messages and driven by custom requests."""

from __future__ import annotations

import math
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.catalog import dialect_for
from debug_mcp_daemon.backends.editor import debugpy, exchanges, js_debug
from debug_mcp_daemon.backends.editor.exchanges import Exchanges
from debug_mcp_daemon.backends.editor.plans import Plan
from debug_mcp_daemon.backends.editor.terminals import keystrokes
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_registry.errors import UserError

if TYPE_CHECKING:
    from debug_mcp_daemon.backends.editor.runs import Runs

MOST_EARLY_EVENTS = 10_000


class EditorLink(Link):
    shared = True
    session: Session

    def __init__(self, runs: Runs, plan: Plan, target: Launch | Attach | None = None) -> None:
        self.plan, self.target = plan, target
        self.name, self.adapter, self.attached = plan.name, plan.type, plan.attaches
        self.capabilities = {}
        self.dialect = dialect_for(plan.type)(self)
        # Of a configuration, a session needs only this much. The editor knows the rest.
        folder, mode = Path(plan.folder or runs.window.folders[0]), plan.exception_mode
        self.dialect.target = target or Launch(
            cwd=folder, env={}, break_on_exceptions=mode or "uncaught"
        )
        # The editor's run, and the one that has the program's threads. For js-debug they differ.
        self.root: int | None = None
        self.speaker: int | None = None
        # Whether the editor shows the current stop, so that a selected frame is one of its frames.
        self.shows_stop = False
        # The program stops on entry only so that the host can prepare the debugger.
        self.is_held = False
        self._runs = runs
        self._editor = runs.window.editor
        self._exchanges = Exchanges(self._send, runs.gutter.marks)
        self._asking: list[Json] = []
        # Events wait here until the session knows its breakpoints.
        self._early: deque[tuple[str, Json]] | None = deque(maxlen=MOST_EARLY_EVENTS)
        self._last_stop: Json | None = None
        # The pid of the shell, when the program runs in a terminal.
        self._shell: int | None = None
        self._wake = anyio.Event()
        self._is_ready = self._was_overwritten = self._has_ended = self._has_capabilities = False
        self._said_goodbye = self._person_resumed = False
        self._failure: str | None = None

    async def run(self, session: Session) -> None:
        if self.plan.exception_mode:  # only now, since it is no target to hold to allowed_paths
            self.target = self.dialect.target
        self._exchanges.session = session
        self.session, self.dialect.output = session, session.output
        try:
            async with anyio.create_task_group() as self._tasks:
                if self.root is None:
                    self._tasks.start_soon(self._runs.start, self)
                await self._follow()
                self._tasks.cancel_scope.cancel()
        finally:
            self._runs.forget(self)

    async def request(self, command: str, arguments: Json) -> Json:
        if command in exchanges.COMMANDS:
            return await self._exchanges.answer(arguments, wait=self._early is None)
        return await self._send(command, arguments)

    async def end(self, terminate: bool) -> None:
        if self.root is None:
            return
        if terminate == self.attached:  # not what the editor's own button does
            await self._send("disconnect", {"terminateDebuggee": terminate})
        await self._editor.ask("stopRun", run=self.root)
        await self.session.debugger.until(lambda: self._has_ended, math.inf)

    async def again(self) -> Link:
        plan = await self._runs.plan_again(self.plan)
        return EditorLink(self._runs, plan, None if plan.exception_mode else self.target)

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        if self._shell is None:
            raise UserError(
                f"{self.name} runs in the editor's debug console, which gives it no input. "
                "Start it with terminal=true."
            )
        keys = keystrokes(text, eof, interrupt)
        await self._editor.ask("typeInTerminal", process=self._shell, text=keys)

    # What the editor's runs tell it

    def hear(self, run: int, message: Json) -> None:
        command, body = message.get("command"), message.get("body") or {}
        if message["type"] == "event":
            self._said_goodbye |= run == self.root and message["event"] == "terminated"
            if run == self.speaker:
                self._hear_event(message["event"], body)
            elif message["event"] == "output":
                for name, meaning in js_debug.root_events(body):
                    self._hear_event(name, meaning)
        elif message["type"] == "request":
            if command in ("disconnect", "terminate"):
                self._hear_farewell(run)
            elif run == self.speaker:
                self._hear_request(message["command"], message.get("arguments") or {})
        elif command in ("launch", "attach") and not message.get("success"):
            detail = (body.get("error") or {}).get("format")
            self.fail(detail or message.get("message") or f"{command} failed")
        elif command == "initialize":
            self.capabilities |= body
            self._has_capabilities = True
        elif command == "runInTerminal":
            self._shell = body.get("shellProcessId")
            if not self.plan.reports_output:
                self.session.notes.append("its output goes to a terminal of the editor, not here")
        elif run == self.speaker:
            self._hear_response(message["command"], message)
        self._wake.set()

    def lose_speaker(self) -> None:
        """js-debug's root outlives its program when it restarts it, or runs several in turn."""
        self._hear_event("continued", {})
        self.speaker = None
        self._exchanges.forget_debugger()

    def lose_root(self) -> None:
        self._has_ended = True
        self._wake.set()

    def fail(self, reason: str) -> None:
        self._failure = self._failure or reason
        self._wake.set()

    def _hear_farewell(self, run: int) -> None:
        """The editor also disconnects from a debugger that has said that it is done."""
        if run == self.root and not (self._said_goodbye or self._failure):
            self.session.close_reason = self.session.close_reason or "the user stopped it"

    def _hear_request(self, command: str, arguments: Json) -> None:
        if command == "configurationDone":
            self._is_ready = True
        elif command == "stackTrace":
            self.shows_stop |= arguments not in self._asking
        else:
            self._person_resumed = arguments not in self._asking
            if self._person_resumed:  # debuggers need not announce what a request implies
                self._hear_event("continued", {})

    def _hear_response(self, command: str, response: Json) -> None:
        if command in exchanges.COMMANDS:
            by_editor = response["request"] not in self._asking
            self._exchanges.note(response["request"], response.get("body") or {}, by_editor)
            self._was_overwritten |= by_editor
            self._runs.debugger.notify()
        elif command in ("launch", "attach"):
            self._is_ready |= not self.dialect.supports("configurationDone")
        elif self._last_stop and response.get("request") not in self._asking:
            self._hear_event("stopped", self._last_stop)  # the person's step was refused

    def _hear_event(self, name: str, body: Json) -> None:
        if name == "breakpoint":
            return self._exchanges.update(body.get("breakpoint") or {})
        if name in ("stopped", "continued"):
            self.selected, self.shows_stop = None, False
        if name == "stopped":
            self._last_stop = body
        return self._pass_on(name, body)

    def _pass_on(self, name: str, body: Json) -> None:
        if self._early is not None:
            self._early.append((name, body))
            return
        if name == "stopped":
            hit = self._exchanges.our_ids(body.get("hitBreakpointIds") or [])
            body = body | {"hitBreakpointIds": hit}
            was_held, self.is_held = self.is_held and body.get("reason") == "entry", False
            if was_held or (self.dialect.takes_first_look(body) and not self._person_resumed):
                self._tasks.start_soon(self._look_first, body, was_held)
                return
        elif name == "exited" and self.session.close_reason:
            return  # the code of a program that was killed says nothing
        elif name == "output" and (text := body.get("output")):
            printed = self.dialect.without_clutter(text.encode(errors="replace"))
            body = body | {"output": printed.decode()}
        self.session.on_event(name, body)

    # The session's task

    async def _follow(self) -> None:
        while not (self._has_ended or self._failure):
            await self._wake.wait()
            self._wake = anyio.Event()
            with suppress(UserError):  # a short program can be over before it is asked
                await self._catch_up()
        self._release_events()
        if self._failure:
            raise UserError(self._failure)
        await self.session.begin()

    async def _catch_up(self) -> None:
        if self._has_capabilities:
            self._has_capabilities = False
            mode = self.session.exception_mode
            if mode and (filters := self.dialect.exception_filters(mode)) is not None:
                await self._editor.tell("exceptionFilters", run=self.root, filters=filters)
        if self._is_ready:
            self._is_ready = False
            try:
                await self._runs.gutter.sync()
                await self.session.configure()
                if debugpy.is_debugpy(self.adapter):
                    with anyio.move_on_after(REQUEST_SECONDS), suppress(UserError):
                        await self._send(*debugpy.REPORT_NAME_ERRORS)
            finally:
                self._release_events()
            await self.session.begin()
        if self._was_overwritten:
            self._was_overwritten = False
            await self._exchanges.correct()

    async def _look_first(self, stopped: Json, was_held: bool) -> None:
        with suppress(UserError):
            if was_held:
                await self._send("continue", {"threadId": stopped["threadId"]})
            if was_held or await self.dialect.carry_on(stopped):
                return
        self.session.on_event("stopped", stopped)

    def _release_events(self) -> None:
        early, self._early = self._early, None
        for name, body in early or ():
            self._pass_on(name, body)

    async def _send(self, command: str, arguments: Json) -> Json:
        if self.speaker is None:
            raise UserError(f"{self.name} is not running a program yet. Use wait_for_stop.")
        self._asking.append(arguments)
        try:
            return await self._editor.ask_patiently(
                "runRequest", run=self.speaker, command=command, args=arguments
            )
        finally:
            self._asking.remove(arguments)
