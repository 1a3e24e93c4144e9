"""One debugger that the host starts and talks to: the handshake, and how it ends."""

from __future__ import annotations

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Literal, NoReturn

import anyio
import psutil

from debug_mcp_common.errors import Disconnected, Refused, TimedOut, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support import process_info
from debug_mcp_daemon.adapters.support.adapter import CLIENT, Adapter
from debug_mcp_daemon.adapters.support.resources import (
    AdapterConnection,
    HostServices,
    SessionResources,
)
from debug_mcp_daemon.adapters.support.series import Series
from debug_mcp_daemon.dap.connection import CLOSED, Connection
from debug_mcp_daemon.dap.debuggee import DapDebuggee
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.faults import first_cause, tolerated
from debug_mcp_daemon.model import Attach, Info, Launch
from debug_mcp_daemon.model.debuggee import Spawned
from debug_mcp_daemon.model.events import Exited, LeftBehind, Noted, Preparing, Tested
from debug_mcp_daemon.model.targets import describe
from debug_mcp_daemon.processes.supervisor import signal_name
from debug_mcp_daemon.racing import Changes, first_of

# Long enough for a debugger that compiles the program first.
START_SECONDS = 600
# `exited` may follow `terminated`, or never come.
LATE_EXIT_SECONDS = 0.2
LOST_DEBUGGER_SECONDS = 2.0
HELPER_SECONDS = 0.3
DAEMON_POLL_SECONDS = 0.5


class OwnLink(Link):
    resources: SessionResources

    def __init__(
        self,
        services: HostServices,
        adapter: Adapter,
        target: Launch | Attach,
        name: str = "",
        info: Info | None = None,
    ) -> None:
        mode = target.break_on_exceptions
        info = info or Info(name or describe(target), adapter.name, target, mode)
        if isinstance(target, Attach):
            info.attached, info.pid = True, target.pid
            info.endpoint = describe(target) if target.port else None
        super().__init__(info, adapter.quirks, services.allowed)
        self._services, self._adapter = services, adapter
        # A child is born with one.
        self._opened: AdapterConnection | None = None
        self._connection: Connection | None = None
        self._series: Series | None = None
        self._end = Exited(None, None)
        self._heard = {name: anyio.Event() for name in ("initialized", "terminated", "exited")}
        self._changes = Changes()
        self._children: set[OwnLink] = set()
        self._has_started = self._is_ending = self._left_running = self._is_over = False

    async def prepare(self) -> None:
        """What must be done before the debugger starts."""
        self.allowed().check_target(self.info.target)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        resources = SessionResources(self._services, self.client, self.emit, self._adopt)
        resources.label, resources.breakpoints = self.label, self.bindings.wanted
        self.resources, resources.series, resources.follow = resources, self._series, self._follow
        try:
            await resources.open()
            if not self._opened:
                await self.prepare()
            async with self._explaining(), anyio.create_task_group() as self._tasks:
                yield
                self._tasks.cancel_scope.cancel()
        except Exception:
            resources.write_output(resources.last_words)
            raise
        finally:
            self._is_over = True
            self._changes.notify()
            if self._left_running:
                resources.release_after(self._until_process_ends)
            else:
                await resources.release()

    async def until_configurable(self) -> bool:
        if self._connection:
            await self._until_over(self._connection)
            await self._see_to_daemons()
            return False
        if not (opened := self._opened or await self._start_debugger()):
            return False
        self.info.endpoint = opened.endpoint or self.info.endpoint
        connection = self._connection = Connection(
            self.resources.own(opened.stream),
            self._hear_and_mark,
            lambda request: self._tasks.start_soon(self._answer, connection, request),
            self.label,
        )
        self._tasks.start_soon(connection.read)
        greeting = CLIENT | {"adapterID": self.info.adapter}
        self.info.capabilities |= await self.checked("initialize", greeting)
        # Some debuggers answer the launch at once, others only after `configurationDone`.
        self._launch = await connection.send(opened.command, opened.arguments)

        async def launch_fails() -> None:
            await self._launch.body()
            await connection.closed.wait()
            raise Disconnected(CLOSED)

        await first_of(self._heard["initialized"].wait, launch_fails)
        return True

    async def let_run(self) -> None:
        with tolerated(Disconnected):  # a short program can be over before either answer is sent
            if self.client.supports("configurationDone"):
                await self.send("configurationDone", {})
            await self._launch.body()
        self._mark_started()
        target, resources = self.info.target, self.resources
        wants_input = isinstance(target, Launch) and (target.stdin is not None or target.terminal)
        if wants_input and not (self._opened or resources.program or resources.console):
            starter = self.info.adapter
            self.emit(Noted(f"stdin and terminal are not applied: {starter} starts the program"))

    def _mark_started(self) -> None:
        self._has_started, self._starting.deadline = True, math.inf
        self._changes.notify()

    async def send(self, command: str, arguments: Json) -> Json:
        if self._connection is None:
            raise Refused(f"{self.info.adapter} is still starting. Use wait_for_stop.")
        return await self._connection.request(command, arguments)

    async def end(self, terminate: bool) -> None:
        self._is_ending = True
        if self._connection is None or (terminate and self.resources.program):
            return  # ours to kill, which is quicker than asking
        self._left_running = not (terminate or self.info.attached or self._opened)
        is_a_thread = self._opened and self._opened.is_a_thread
        with anyio.move_on_after(LATE_EXIT_SECONDS if is_a_thread else None):
            await self.send("disconnect", {"terminateDebuggee": terminate})

    async def again(self) -> Link:
        self.allowed().check_target(self.info.target)
        return OwnLink(self._services, self._adapter, self.info.target, self.info.name)

    def on_exit(self, end: Exited) -> None:
        if ran := {witness() for witness in self.resources.test_witnesses} - {None}:
            self.emit(Tested(any(ran)))
            target = self.info.target
            if isinstance(target, Launch) and target.test and end.code == 0 and not any(ran):
                end = Exited(1, None)  # most runners call that a success
        self._end = end
        if not self._series:
            self.emit(end)

    def successor(self) -> Link | None:
        if self._is_ending or not (self._series and self._series.advance(self._end, self.emit)):
            return None
        self.info.pid = None
        link = OwnLink(self._services, self._adapter, self.info.target, info=self.info)
        link._series = self._series
        return link

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        keyboard = self._connection and (self.resources.program or self.resources.console)
        if not keyboard:
            raise Refused(f"{self.info.name} does not take its input from this host.")
        if interrupt and not self.resources.program:
            raise Refused(
                f"{self.info.adapter} takes an interrupt for itself. Use pause_execution."
            )
        await keyboard.send_input(text, eof, interrupt)

    @asynccontextmanager
    async def _explaining(self) -> AsyncIterator[None]:
        """Puts a deadline on the start, and says why it failed."""
        adapter = self.info.adapter
        is_traced = self._adapter.attaches_with_ptrace and not self._opened
        if traced := is_traced and self.info.pid:
            process_info.check_traceable(traced)
        try:
            with anyio.move_on_after(START_SECONDS) as self._starting:
                yield
        except Exception as failure:
            if self._has_started or not isinstance(error := first_cause(failure), UserError):
                raise
            if str(error) == CLOSED:
                await anyio.sleep(LATE_EXIT_SECONDS)  # for its last words
                raise Disconnected(f"{adapter} closed its connection as it started.") from None
            advice = process_info.ptrace_advice() if traced else ""
            raise type(error)(self.client.explain(str(error)) + advice) from None
        if self._starting.cancelled_caught:
            raise TimedOut(f"{adapter} did not start within {START_SECONDS} s.")

    async def _start_debugger(self) -> AdapterConnection | None:
        """None once a program that it cannot take has run by itself."""
        if not self._series:
            config, warnings = self._adapter.vet(self.info.target.adapter_config)
            for warning in warnings:
                self.emit(Noted(warning))
            target = replace(self.info.target, adapter_config=config)
            plan = self._adapter.plan
            if not (runs := isinstance(target, Launch) and await plan(target, self.resources)):
                return await self._adapter.open(target, self.resources)
            for origin in filter(None, (run.origin for run in runs)):
                self.allowed().check_directory(origin)
            self._series = self.resources.series = Series(runs)
        run = self._series.current
        if run.is_debugged:
            return await self._adapter.open(run.launch, self.resources)
        self.emit(Preparing(f"running {run.name}"))
        self._starting.deadline = math.inf
        argv = [str(run.launch.program), *run.launch.args]
        code = await (await self.resources.start_program(argv, run.launch)).wait()
        self.hear("exited", {"exitCode": code, "signal": signal_name(code)})
        return None

    async def _until_over(self, connection: Connection) -> None:
        if program := self.resources.program:
            code = await first_of(program.wait, partial(self._fail_if_lost, connection))
            with anyio.move_on_after(LATE_EXIT_SECONDS):  # for the last of its log messages
                await connection.closed.wait()
            return self.hear("exited", {"exitCode": code, "signal": signal_name(code)})
        await first_of(self._heard["terminated"].wait, connection.closed.wait)
        if not (self._said_goodbye or self._opened):
            raise self._crash
        with anyio.move_on_after(LATE_EXIT_SECONDS):
            await first_of(self._heard["exited"].wait, connection.closed.wait)
        status = None if self._is_ending else await self.client.exit_status()
        return self.hear("exited", status) if status else None

    async def _see_to_daemons(self) -> None:
        target = self.info.target
        if self._opened or self._is_ending or not isinstance(target, Launch):
            return
        if target.daemons and self.resources.left_behind():
            self.emit(Noted("the program has ended, and what it left running goes on"))
        # Helpers, such as multiprocessing's, end by themselves just after the program.
        with anyio.move_on_after(None if target.daemons else HELPER_SECONDS):
            while names := self.resources.left_behind():  # noqa: ASYNC110
                await anyio.sleep(DAEMON_POLL_SECONDS if target.daemons else HELPER_SECONDS / 10)
        if names:
            self.emit(LeftBehind(names))

    async def _fail_if_lost(self, connection: Connection) -> NoReturn:
        """Fails if the program outlives its debugger, unless it goes on as a child session."""
        await connection.closed.wait()
        while True:
            await anyio.sleep(LOST_DEBUGGER_SECONDS)
            if not self._said_goodbye and all(child._is_over for child in self._children):
                raise self._crash

    @property
    def _crash(self) -> Disconnected:
        return Disconnected(f"{self.info.adapter} closed its connection: it may have crashed.")

    @property
    def _said_goodbye(self) -> bool:
        return self._heard["terminated"].is_set() or self._heard["exited"].is_set()

    async def _until_process_ends(self) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(self.info.pid or 0)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
                await anyio.sleep(1)

    def _hear_and_mark(self, name: str, body: Json) -> None:
        self.hear(name, body)
        if name in self._heard:
            self._heard[name].set()

    async def _answer(self, connection: Connection, request: Json) -> None:
        arguments, target = request.get("arguments") or {}, self.info.target
        body: Json = {}
        try:
            match request.get("command"):
                case "runInTerminal" if isinstance(target, Launch) and not self._opened:
                    body = await self.resources.run_in_terminal(target, arguments)
                case "startDebugging":
                    opened = await self._adapter.open_child(arguments)
                    self._adopt(opened, opened.arguments.get("name") or "child")
                case command:
                    raise Refused(f"{command} is not supported")
        except UserError as error:
            return await connection.respond(request, {}, str(error))
        return await connection.respond(request, body)

    def _adopt(self, opened: AdapterConnection, name: str) -> None:
        self._spawn(OwnLink(self._services, self._adapter, self.info.target, name), opened)

    def _spawn(
        self,
        child: OwnLink,
        opened: AdapterConnection,
        pid: int | None = None,
        started_by: Literal["agent", "parent"] = "parent",
    ) -> None:
        child._opened, child.info.started_by, child.info.pid = opened, started_by, pid
        child.info.endpoint, child.info.is_a_thread = None, opened.is_a_thread
        self._children = {child, *(other for other in self._children if not other._is_over)}
        self.emit(Spawned(DapDebuggee(child)))

    async def _follow(self, process: Attach, name: str, attached: Callable[[], object]) -> None:
        child = OwnLink(self._services, self._adapter, process, name)
        child.info.started_by, child.info.attached = "parent", False
        await self._changes.until(lambda: self._has_started)
        self.emit(Spawned(DapDebuggee(child)))

        def pass_on(printed: bytes) -> None:
            """The two print to one place."""
            child.client.take_output(printed)
            for listener in child.resources.listeners:
                listener(printed)

        await child._changes.until(lambda: child._has_started or child._is_over)
        self.resources.listeners.append(pass_on)
        attached()
        await child._changes.until(lambda: child._is_over)
        self.resources.listeners.remove(pass_on)
