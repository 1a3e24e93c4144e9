"""One of the editor's debug sessions, followed by its messages and driven by custom requests."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Protocol

import anyio

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript import in_editor as js_debug
from debug_mcp_daemon.adapters.python import in_editor as debugpy
from debug_mcp_daemon.adapters.table import quirks_for
from debug_mcp_daemon.dap import wire_log
from debug_mcp_daemon.dap.client import REQUEST_SECONDS
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.dap.stepping import MOTIONS
from debug_mcp_daemon.editor import breakpoint_proxy
from debug_mcp_daemon.editor.breakpoint_proxy import BreakpointProxy
from debug_mcp_daemon.editor.gutter import Gutter
from debug_mcp_daemon.editor.launches import EditorLaunch
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Attach, Info, Launch
from debug_mcp_daemon.model.events import Dismissed, Noted, Started
from debug_mcp_daemon.processes.keyboard import keystrokes
from debug_mcp_daemon.project.workspace import Workspace
from debug_mcp_daemon.racing import Changes

MOST_EARLY_EVENTS = 10_000
IN_TERMINAL = "its output goes to a terminal of the editor, not here"


class Owner(Protocol):
    """What a link needs of the window that runs it."""

    window: Window
    workspace: Workspace
    gutter: Gutter

    async def start(self, link: EditorLink) -> None: ...

    async def plan_again(self, plan: EditorLaunch) -> EditorLaunch: ...

    def forget(self, link: EditorLink) -> None: ...


class EditorLink(Link):
    def __init__(
        self, runs: Owner, plan: EditorLaunch, target: Launch | Attach | None = None
    ) -> None:
        self.plan, self._target = plan, target
        mode = target.break_on_exceptions if target else plan.exception_mode
        # Of a configuration, a session needs only this much. The editor knows the rest.
        folder = Path(plan.folder or runs.window.folders[0])
        target = target or Launch(
            cwd=folder,
            env={},
            break_on_exceptions=mode or "uncaught",
            exception_types=plan.exception_types,
        )
        info = Info(plan.name, plan.type, target, mode, "agent" if mode else "user")
        info.attached, info.shared = plan.attaches, True
        super().__init__(info, quirks_for(plan.type), runs.workspace.allowed)
        self.has_started = False
        # The editor's run, and the one that has the program's threads. For js-debug they differ.
        self.root: int | None = None
        self.speaker: int | None = None
        # Whether the editor shows the current stop, so that a selected frame is one of its frames.
        self.shows_stop = False
        # The program stops on entry only so that the host can prepare the debugger.
        self.is_held = False
        self._runs = runs
        self._editor = runs.window.editor
        self._proxy = BreakpointProxy(self.bindings, self._send, runs.gutter.marks)
        self._asking: list[Json] = []
        # Events wait here until the session knows its breakpoints.
        self._early: deque[tuple[str, Json]] | None = deque(maxlen=MOST_EARLY_EVENTS)
        self._last_stop: Json | None = None
        # The pid of the shell, when the program runs in a terminal.
        self._shell: int | None = None
        self._changes = Changes()
        self._is_ready = self._was_overwritten = self._has_ended = self._has_capabilities = False
        self._said_goodbye = False

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        self._runs.gutter.rules[self.label] = self.bindings.rules
        try:
            async with anyio.create_task_group() as self._tasks:
                if self.root is None:
                    self._tasks.start_soon(self._runs.start, self)
                yield
                self._tasks.cancel_scope.cancel()
        finally:
            self._release_events()
            self._runs.gutter.rules.pop(self.label, None)
            self._runs.forget(self)

    async def until_configurable(self) -> bool:
        def has_news() -> bool:
            return (
                self._is_ready or self._has_ended or self._has_capabilities or self._was_overwritten
            )

        while await self._changes.until(has_news) and not self._has_ended:
            if self._has_capabilities:
                self._has_capabilities, mode = False, self.info.exception_mode
                if mode and (filters := self.exceptions.filters(mode)) is not None:
                    await self._editor.tell("exceptionFilters", run=self.root, filters=filters)
            if self._is_ready:
                self._is_ready = False
                await self._runs.gutter.sync()
                return True
            if self._was_overwritten:
                self._was_overwritten = False
                with tolerated():
                    await self._proxy.correct()
        self.emit(Started())
        return False

    async def let_run(self) -> None:
        if debugpy.is_debugpy(self.info.adapter):
            with anyio.move_on_after(REQUEST_SECONDS), tolerated():
                await self._send(*debugpy.REPORT_NAME_ERRORS)
        self.has_started = True
        self._release_events()

    async def send(self, command: str, arguments: Json) -> Json:
        if command in breakpoint_proxy.COMMANDS:
            return await self._proxy.answer(arguments, wait=self._early is None)
        return await self._send(command, arguments)

    async def end(self, terminate: bool) -> None:
        if self.root is None:
            return
        if terminate == self.info.attached:  # not what the editor's own button does
            await self._send("disconnect", {"terminateDebuggee": terminate})
        await self._editor.ask("stopRun", run=self.root)
        await self._changes.until(lambda: self._has_ended)

    async def again(self) -> Link:
        plan = await self._runs.plan_again(self.plan)
        return EditorLink(self._runs, plan, self._target)

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        if self._shell is None:
            raise Refused(
                f"{self.info.name} runs in the editor's debug console, which gives it no input. "
                "Start it with terminal=true."
            )
        keys = keystrokes(text, eof, interrupt)
        await self._editor.ask("typeInTerminal", process=self._shell, text=keys)

    # What the editor's runs tell it

    def hear_message(self, run: int, message: Json) -> None:
        wire_log.record(self.label, "editor", message)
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
                self._hear_farewell(run, message)
            elif run == self.speaker:
                self._hear_request(message["command"], message.get("arguments") or {})
        elif command in ("launch", "attach") and not message.get("success"):
            detail = (body.get("error") or {}).get("format")
            self.fail(Refused(detail or message.get("message") or f"{command} failed"))
        elif command == "initialize":
            self.info.capabilities |= body
            self._has_capabilities = True
        elif command == "runInTerminal":
            self._shell = body.get("shellProcessId")
            if not self.plan.reports_output:
                remedy = debugpy.FOR_OUTPUT if debugpy.is_debugpy(self.plan.type) else ""
                self.emit(Noted(IN_TERMINAL + remedy))
        elif run == self.speaker:
            self._hear_response(message["command"], message)
        self._changes.notify()

    def lose_speaker(self) -> None:
        """js-debug's root outlives its program when it restarts it, or runs several in turn."""
        self._hear_event("continued", {"byUser": True})
        self.speaker = None
        self._proxy.forget_debugger()

    def lose_root(self) -> None:
        self._has_ended = True
        self._changes.notify()

    def _hear_farewell(self, run: int, request: Json) -> None:
        """The editor also disconnects from a debugger that has said that it is done."""
        if run != self.root or self._said_goodbye or self._failure:
            return
        # Its buttons say what is to become of the program, if the debugger can be told that.
        terminates = request.get("arguments", {}).get("terminateDebuggee")
        if request["command"] == "terminate" or terminates:
            self.emit(Dismissed("the user stopped it"))
        elif terminates is False:
            self.emit(Dismissed("the user disconnected the editor's debugger from it"))
        elif self.info.capabilities.get("supportTerminateDebuggee"):
            self.emit(
                Dismissed("the editor let go of it, as when its window is closed or reloaded")
            )
        else:
            self.emit(Dismissed("it was ended in the editor"))

    def _hear_request(self, command: str, arguments: Json) -> None:
        if command == "configurationDone":
            self._is_ready = True
        elif command == "stackTrace":
            self.shows_stop |= arguments not in self._asking
        elif arguments not in self._asking:  # debuggers need not announce what a request implies
            self._hear_event("continued", {"byUser": True})

    def _hear_response(self, command: str, response: Json) -> None:
        if command in breakpoint_proxy.COMMANDS:
            by_editor = response["request"] not in self._asking
            self._proxy.note(response["request"], response.get("body") or {}, by_editor)
            self._was_overwritten |= by_editor
        elif command in ("launch", "attach"):
            self._is_ready |= not self.client.supports("configurationDone")
        elif self._last_stop and response.get("request") not in self._asking:
            self._hear_event("stopped", self._last_stop)  # the person's step was refused

    def _hear_event(self, name: str, body: Json) -> None:
        if name == "breakpoint":
            return self._proxy.update(body.get("breakpoint") or {})
        if name in ("stopped", "continued"):
            self.shows_stop = False
            self.info.halted_at = time.monotonic() if name == "stopped" else None
        if name == "stopped":
            self._last_stop = body
        return self._pass_on(name, body)

    def _pass_on(self, name: str, body: Json) -> None:
        if self._early is not None:
            self._early.append((name, body))
            return
        if name == "stopped":
            hit = self._proxy.our_ids(body.get("hitBreakpointIds") or [])
            body = body | {"hitBreakpointIds": hit}
            was_held, self.is_held = self.is_held and body.get("reason") == "entry", False
            if was_held and not self._has_ended:
                self._tasks.start_soon(self._let_go, body["threadId"])
                return
        elif name == "output" and (text := body.get("output")):
            printed = self.client.without_clutter(text.encode(errors="replace"))
            body = body | {"output": printed.decode()}
        self.hear(name, body)

    async def _let_go(self, thread: int) -> None:
        with tolerated():
            await self._send("continue", {"threadId": thread})

    def _release_events(self) -> None:
        early, self._early = self._early, None
        for name, body in early or ():
            self._pass_on(name, body)

    async def _send(self, command: str, arguments: Json) -> Json:
        if self.speaker is None:
            raise Refused(f"{self.info.name} is not running a program yet. Use wait_for_stop.")
        self._asking.append(arguments)
        if command in MOTIONS:
            self.info.halted_at = None
        wire_log.record(self.label, "->", {"command": command, "arguments": arguments})
        try:
            return await self._editor.ask_patiently(
                "runRequest", run=self.speaker, command=command, args=arguments
            )
        finally:
            self._asking.remove(arguments)
