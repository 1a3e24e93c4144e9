"""One debugger that the host starts and talks to: the handshake, and how it ends."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import anyio
import psutil
from anyio.abc import TaskGroup

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import running
from debug_mcp_daemon.adapters.adapter import CLIENT, Adapter, Opening
from debug_mcp_daemon.adapters.stage import Stage, signal_name
from debug_mcp_daemon.dap.connection import Connection, Disconnected
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.racing import first_of
from debug_mcp_registry.errors import UserError

# Long enough for a debugger that compiles the program first.
START_SECONDS = 600
# `exited` may follow `terminated`, or never come.
LATE_EXIT_SECONDS = 0.2
LOST_DEBUGGER_SECONDS = 2.0


@dataclass(frozen=True)
class Site:
    """What the host lends to its links."""

    tasks: TaskGroup
    supervisor: Supervisor
    folders: Sequence[Path]
    stages: set[Stage] = field(default_factory=set)


class DapLink(Link):
    def __init__(
        self, site: Site, adapter: Adapter, target: Launch | Attach | None, name: str = ""
    ) -> None:
        self.name = name or (describe(target) if target else "child")
        self.adapter = adapter.name
        self.target = target
        self.attached = isinstance(target, Attach)
        self.pid = target.pid if isinstance(target, Attach) else None
        self.capabilities = {}
        self.dialect = adapter.dialect(self)
        self._site = site
        self._adapter = adapter
        self._opening: Opening | None = None
        self._connection: Connection | None = None
        self._events = {name: anyio.Event() for name in ("initialized", "terminated", "exited")}
        self._left_running = False

    async def run(self, session: Session) -> None:
        self._session = session
        self.dialect.output = session.output
        self.dialect.target = self.target or self.dialect.target
        self._stage = Stage(self._site.supervisor, self._site.folders, session, self._adopt)
        self._site.tasks.start_soon(self._hold_stage, held := anyio.Event())
        try:
            with anyio.CancelScope(shield=True):
                await held.wait()
            async with anyio.create_task_group() as self._tasks:
                with anyio.move_on_after(START_SECONDS) as starting:
                    connection = await self._start_or_explain()
                if starting.cancelled_caught:
                    raise UserError(f"{self.adapter} did not start within {START_SECONDS} s.")
                await self._begin_or_let_go()
                await self._until_over(connection)
                self._tasks.cancel_scope.cancel()
        except* UserError:
            self._stage.write_output(self._stage.last_words)
            raise
        finally:
            if self._left_running:
                self._stage.release_after(self._until_process_ends)
            else:
                await self._stage.release()

    async def request(self, command: str, arguments: Json) -> Json:
        if self._connection is None:
            raise UserError(f"{self.adapter} is still starting. Use wait_for_stop.")
        return await self._connection.request(command, arguments)

    async def end(self, terminate: bool) -> None:
        if self._connection is None or (terminate and self._stage.program):
            return  # ours to kill, which is quicker than asking
        self._left_running = not terminate and isinstance(self.target, Launch)
        if not terminate and self.dialect.outlives_its_client:
            await self._session.placements.withdraw()
            if self._session.state == "paused":
                await self._session.resume("continue")
        await self._connection.request("disconnect", {"terminateDebuggee": terminate})

    async def again(self) -> Link:
        if self.target is None:
            raise UserError(f"{self.name} was started by another session. Restart that one.")
        return DapLink(self._site, self._adapter, self.target, self.name)

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        if self._connection and self._stage.program:
            return await self._stage.program.send_input(text, eof, interrupt)
        if not (self._connection and self._stage.console):
            return await super().send_input(text, eof, interrupt)
        if interrupt:
            raise UserError(f"{self.adapter} takes an interrupt for itself. Use pause_execution.")
        return await self._stage.console.send(text, eof)

    async def _hold_stage(self, held: anyio.Event) -> None:
        self._site.stages.add(self._stage)
        try:
            await self._stage.hold(held)
        finally:
            self._site.stages.discard(self._stage)

    async def _begin_or_let_go(self) -> None:
        try:
            await self._session.begin()
        except UserError:
            # Killed without a word, a debugger may take the process with it.
            with anyio.move_on_after(LOST_DEBUGGER_SECONDS), suppress(UserError):
                await self.end(terminate=False)
            raise

    async def _start_or_explain(self) -> Connection:
        traced = self.pid if self.target and self._adapter.attaches_with_ptrace else None
        if traced:
            running.check_traceable(traced)
        try:
            return await self._start()
        except Disconnected:
            await anyio.sleep(LATE_EXIT_SECONDS)  # for its last words
            raise UserError(f"{self.adapter} closed its connection as it started.") from None
        except UserError as error:
            advice = running.ptrace_advice() if traced else ""
            raise UserError(self.dialect.explain(str(error)) + advice) from None

    async def _start(self) -> Connection:
        if self.target:
            config, warnings = self._adapter.vet(self.target.adapter_config)
            self._session.notes += warnings
            vetted = replace(self.target, adapter_config=config)
            self._opening = await self._adapter.open(vetted, self._stage)
        opening = self._opening
        assert opening, "a child is given its opening by `_adopt`"
        self.endpoint = opening.endpoint
        connection = self._connection = Connection(
            self._stage.own(opening.stream),
            self._on_event,
            lambda request: self._tasks.start_soon(self._answer, connection, request),
        )
        self._tasks.start_soon(connection.read)
        self.capabilities |= await self.request("initialize", CLIENT | {"adapterID": self.adapter})
        # Some debuggers answer the launch at once, others only after `configurationDone`.
        launch = await connection.send(opening.command, opening.arguments)

        async def launch_fails() -> None:
            await launch.body()
            await connection.closed.wait()
            raise Disconnected

        await first_of(self._events["initialized"].wait, launch_fails)
        await self._session.configure()
        # A short program can be over before either answer is sent.
        with suppress(Disconnected):
            if self.dialect.supports("configurationDone"):
                await self.request("configurationDone", {})
            await launch.body()
        target, stage = self.target, self._stage
        wants_input = isinstance(target, Launch) and (target.stdin is not None or target.terminal)
        if wants_input and not (stage.program or stage.console):
            stage.note(f"stdin and terminal are not applied: {self.adapter} starts the program")
        return connection

    async def _until_over(self, connection: Connection) -> None:
        if program := self._stage.program:
            code = await first_of(program.wait, partial(self._fail_if_lost, connection))
            with anyio.move_on_after(LATE_EXIT_SECONDS):  # for the last of its log messages
                await connection.closed.wait()
            self._session.on_event("exited", {"exitCode": code, "signal": signal_name(code)})
            return
        await first_of(self._events["terminated"].wait, connection.closed.wait)
        if not (self._said_goodbye() or self._session.parent):
            raise UserError(f"{self.adapter} closed its connection: it may have crashed.")
        with anyio.move_on_after(LATE_EXIT_SECONDS):
            await first_of(self._events["exited"].wait, connection.closed.wait)
        if not self._session.close_reason and (status := await self.dialect.exit_status()):
            self._session.on_event("exited", status)

    async def _fail_if_lost(self, connection: Connection) -> NoReturn:
        """Fails if the program outlives its debugger, unless it goes on as a child session."""
        await connection.closed.wait()
        while True:
            await anyio.sleep(LOST_DEBUGGER_SECONDS)
            if not (self._said_goodbye() or any(self._session.descendants())):
                raise UserError(f"{self.adapter} closed its connection: it may have crashed.")

    def _said_goodbye(self) -> bool:
        return self._events["terminated"].is_set() or self._events["exited"].is_set()

    async def _until_process_ends(self) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid or 0)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
                await anyio.sleep(1)

    def _on_event(self, name: str, body: Json) -> None:
        if name == "exited" and self._session.close_reason:
            pass  # the code of a program that we killed says nothing
        elif name == "stopped" and self.dialect.takes_first_look(body):
            self._tasks.start_soon(self._look_first, body)
        else:
            self._session.on_event(name, body)
        if name in self._events:
            self._events[name].set()

    async def _look_first(self, stopped: Json) -> None:
        with suppress(UserError):
            if await self.dialect.carry_on(stopped):
                return
        self._session.on_event("stopped", stopped)

    async def _answer(self, connection: Connection, request: Json) -> None:
        arguments = request.get("arguments") or {}
        body: Json = {}
        try:
            match request.get("command"):
                case "runInTerminal" if isinstance(self.target, Launch):
                    body = await self._stage.run_in_terminal(self.target, arguments)
                case "startDebugging":
                    opening = await self._adapter.open_child(arguments, self._stage)
                    self._adopt(opening, opening.arguments.get("name") or "child")
                case command:
                    raise UserError(f"{command} is not supported")
        except UserError as error:
            return await connection.respond(request, {}, str(error))
        return await connection.respond(request, body)

    def _adopt(self, opening: Opening, name: str) -> None:
        child = DapLink(self._site, self._adapter, None, name)
        child._opening, child.attached = opening, self.attached
        child.dialect.target = self.dialect.target
        self._session.debugger.adopt(child, parent=self._session)


def describe(target: Launch | Attach) -> str:
    if isinstance(target, Launch):
        return target.module or Path(target.test or target.program or "?").name
    if target.core:
        return target.core.name
    return f"pid {target.pid}" if target.pid else f"{target.host}:{target.port}"
