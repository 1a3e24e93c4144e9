"""The processes and sockets that one session's debugger needs, and their common end."""

import logging
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import anyio
import psutil
from anyio.abc import ByteReceiveStream, ByteStream, Process, TaskGroup, TaskStatus

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.series import Series
from debug_mcp_daemon.dap.client import Client
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Attach, Breakpoint, Launch
from debug_mcp_daemon.model.events import Event, Noted, Printed
from debug_mcp_daemon.processes.console import Console
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.processes.terminal import HAS_PTY, NO_PTY, Terminal, open_terminal
from debug_mcp_daemon.recording.store import Recordings
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths

# How long output may trail a process's exit. A grandchild can hold the pipe open for ever.
DRAIN_SECONDS = 0.25
LAST_WORDS_BYTES = 2000
MAX_TOOL_OUTPUT_BYTES = 64 << 20


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AdapterConnection:
    """A debugger that is ready for the handshake, and the request that will start it."""

    stream: ByteStream
    command: Literal["launch", "attach"]
    arguments: Json
    endpoint: str | None = None
    # Of its parent's process. It may answer nothing while that is paused.
    is_a_thread: bool = False

    @classmethod
    def of(cls, stream: ByteStream, target: Launch | Attach, arguments: Json) -> Self:
        if isinstance(target, Launch):
            return cls(stream, "launch", arguments)
        endpoint = f"{target.host}:{target.port}" if target.port else None
        return cls(stream, "attach", arguments, endpoint)


@dataclass(frozen=True)
class HostServices:
    """What the host lends to its sessions and tasks."""

    tasks: TaskGroup
    supervisor: Supervisor
    folders: Sequence[Path]
    allowed: Callable[[], AllowedPaths]
    recordings: Recordings
    # They may outlast their sessions, for a program that was left running.
    held: set[object] = field(default_factory=set)


class SessionResources:
    """Lent to an adapter. What is started here ends when the session does."""

    tasks: TaskGroup
    label: str
    # Those that the session starts with.
    breakpoints: Sequence[Breakpoint]
    # Makes a child session of a process, under a debugger of its own. Calls back once that has
    # attached, and returns when the session is over.
    follow: Callable[[Attach, str, Callable[[], object]], Awaitable[None]]

    def __init__(
        self,
        services: HostServices,
        client: Client,
        emit: Callable[[Event], None],
        adopt: Callable[[AdapterConnection, str], None],
    ) -> None:
        self._services, self.folders = services, services.folders
        self.client, self.emit, self.recordings = client, emit, services.recordings
        # Makes a child session, with a name, of a debugger that has connected.
        self.adopt = adopt
        self.program: Terminal | None = None
        self.console: Console | None = None
        self.series: Series | None = None
        # Asked as the program ends. Each gives None unless it has seen a test runner.
        self.test_witnesses: list[Callable[[], bool | None]] = []
        # Each hears all that the program prints.
        self.listeners: list[Callable[[bytes], object]] = []
        # The end of what the debugger itself printed. It is shown only if the debugger fails.
        self.last_words = b""
        self._released = anyio.Event()
        # Shielded from the host's shutdown: a debugger must detach before it is killed.
        self._scope = anyio.CancelScope(shield=True)
        self._spawned: list[Process] = []
        self._drained: dict[Process, anyio.Event] = {}

    async def open(self) -> None:
        self._services.tasks.start_soon(self._hold, held := anyio.Event())
        with anyio.CancelScope(shield=True):
            await held.wait()

    async def _hold(self, held: anyio.Event) -> None:
        self._services.held.add(self)
        try:
            with self._scope:
                async with anyio.create_task_group() as self.tasks:
                    held.set()
                    await anyio.sleep_forever()
        except Exception:
            log.exception("A task of session %s failed", self.label)
        finally:
            if "scratch" in vars(self):
                shutil.rmtree(self.scratch, ignore_errors=True)
            self._services.held.discard(self)
            self._released.set()

    @cached_property
    def scratch(self) -> Path:
        """A private folder for what the session builds."""
        return Path(tempfile.mkdtemp(prefix="debug-mcp-"))

    async def release(self) -> None:
        self._scope.cancel()
        with anyio.CancelScope(shield=True):
            await self._released.wait()

    def release_after(self, wait: Callable[[], Awaitable[object]]) -> None:
        """Outlive the session until `wait` returns, or the host stops."""

        async def linger() -> None:
            await wait()
            self._scope.cancel()

        self._scope.shield = False
        self.tasks.start_soon(linger)

    def left_behind(self) -> list[str]:
        """Once the program has ended: the processes of its own that still run."""
        supervisor, names = self._services.supervisor, []
        for process in [self.program.process] if self.program else self._spawned:
            for each in supervisor.left_behind_by(process):
                with suppress(psutil.Error):
                    names.append(f"pid {each.pid}, {each.name()}")
        return names

    def note(self, text: str) -> None:
        self.emit(Noted(text))

    def own(self, stream: ByteStream) -> ByteStream:
        async def close_at_the_end() -> None:
            try:
                await anyio.sleep_forever()
            finally:
                await anyio.aclose_forcefully(stream)

        self.tasks.start_soon(close_at_the_end)
        return stream

    async def spawn(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        stdin: int = subprocess.DEVNULL,
        stderr: int = subprocess.STDOUT,
    ) -> Process:
        """Start a process. Reading its output is up to the caller."""

        async def keep(*, task_status: TaskStatus[Process]) -> None:
            spawn = self._services.supervisor.spawn
            async with spawn(argv, cwd=cwd, env=env, stdin=stdin, stderr=stderr) as process:
                task_status.started(process)
                await anyio.sleep_forever()

        process: Process = await self.tasks.start(keep)
        self._spawned.append(process)
        return process

    def write_output(self, chunk: bytes) -> None:
        self.emit(Printed(printed := self.client.take_output(chunk)))
        if self.series:
            self.series.hear(printed)
        for listener in self.listeners:
            listener(printed)

    def keep_last_words(self, process: Process, stream: ByteReceiveStream | None) -> None:
        def keep(chunk: bytes) -> None:
            self.last_words = (self.last_words + chunk)[-LAST_WORDS_BYTES:]

        self._copy(process, stream, keep)

    async def run(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> tuple[int, str]:
        """Run a tool, such as a compiler, to its end. Gives its exit code and its output."""
        said = bytearray()
        async with self._services.supervisor.spawn(
            argv, cwd=cwd, env=env, stderr=subprocess.STDOUT
        ) as tool:
            self._copy(
                tool,
                tool.stdout,
                lambda chunk: said.extend(chunk[: MAX_TOOL_OUTPUT_BYTES - len(said)]),
            )
            return await self.exit_code(tool), said.decode(errors="replace")

    def open_console(self, launch: Launch) -> Console | None:
        """For a program that the debugger starts. Windows has no such thing."""
        if sys.platform != "win32":
            self.console = Console(self.scratch, launch.terminal, self.write_output)
            self.tasks.start_soon(self.console.serve)
            self.tasks.start_soon(_feed, self.console, launch.stdin)
        return self.console

    def _copy(
        self, process: Process, stream: ByteReceiveStream | None, write: Callable[[bytes], None]
    ) -> None:
        async def copy() -> None:
            with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
                while stream and (chunk := await anext(stream, b"")):
                    write(chunk)
                    await anyio.lowlevel.checkpoint()  # a flood must not starve other clients
            drained.set()

        drained = self._drained[process] = anyio.Event()
        self.tasks.start_soon(copy)

    async def exit_code(self, process: Process) -> int:
        code = await process.wait()
        if process in self._drained:
            with anyio.move_on_after(DRAIN_SECONDS):
                await self._drained[process].wait()
        return code

    async def run_in_terminal(self, launch: Launch, arguments: Json) -> Json:
        """Answer a debugger's request to start the program for it."""
        changed = {**launch.env, **(arguments.get("env") or {})}
        env = {name: value for name, value in changed.items() if value is not None}
        launch = replace(launch, env=env, cwd=Path(arguments.get("cwd") or launch.cwd))
        return {"processId": (await self.start_program(arguments["args"], launch)).pid}

    async def start_program(self, argv: Sequence[str], launch: Launch) -> Terminal:
        """Start the debuggee itself, so that its input, output and exit status are ours."""
        if launch.terminal and not HAS_PTY:
            self.note(NO_PTY)
        pty = launch.terminal and HAS_PTY and launch.stdin is None
        env = {"TERM": "dumb", **launch.env} if pty else launch.env

        async def keep(*, task_status: TaskStatus[Terminal]) -> None:
            supervisor, write = self._services.supervisor, self.write_output
            async with open_terminal(supervisor, argv, launch.cwd, env, write, pty=pty) as terminal:
                task_status.started(terminal)
                await anyio.sleep_forever()

        program: Terminal = await self.tasks.start(keep)
        self.program, self.client.info.pid = program, program.pid
        self.tasks.start_soon(_feed, program, launch.stdin)
        return program


async def _feed(program: Terminal | Console, text: str | None) -> None:
    with tolerated():  # a program need not read all of its input
        if text is not None:
            await program.send_input(text, eof=True, interrupt=False)
