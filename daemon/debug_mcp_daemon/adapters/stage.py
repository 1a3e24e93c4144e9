"""The processes and sockets that one session's debugger needs, and their common end."""

import logging
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, TypeVar

import anyio
from anyio.abc import ByteReceiveStream, ByteStream, Process, TaskGroup, TaskStatus

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.console import Console
from debug_mcp_daemon.debugging.dialect import Dialect
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.processes.terminal import HAS_PTY, NO_PTY, open_terminal
from debug_mcp_registry.errors import UserError

# How long output may trail a process's exit. A grandchild can hold the pipe open for ever.
DRAIN_SECONDS = 0.25
LAST_WORDS_BYTES = 2000
MAX_TOOL_OUTPUT_BYTES = 64 << 20

DialectT = TypeVar("DialectT", bound=Dialect)

log = logging.getLogger(__name__)


class Program(Protocol):
    """A debuggee that the host itself started, on pipes or in a terminal."""

    @property
    def pid(self) -> int: ...

    async def wait(self) -> int:
        """The exit code, or minus the signal, once its output has been read."""

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None: ...


class Stage:
    """Lent to an adapter. What is started on it ends when the session does."""

    tasks: TaskGroup

    def __init__(
        self,
        supervisor: Supervisor,
        folders: Sequence[Path],
        session: Session,
        adopt: Callable[[Opening, str], None],
    ) -> None:
        self.supervisor = supervisor
        self.folders = folders
        self.session = session
        # Makes a child session, with a name, of a debugger that has connected.
        self.adopt = adopt
        self.program: Program | None = None
        self.console: Console | None = None
        # The end of what the debugger itself printed. It is shown only if the debugger fails.
        self.last_words = b""
        self.released = anyio.Event()
        # Shielded from the host's shutdown: a debugger must detach before it is killed.
        self._scope = anyio.CancelScope(shield=True)
        self._drained: dict[Process, anyio.Event] = {}

    async def hold(self, held: anyio.Event) -> None:
        try:
            with self._scope:
                async with anyio.create_task_group() as self.tasks:
                    held.set()
                    await anyio.sleep_forever()
        except Exception:
            log.exception("A task of session %s failed", self.session.id)
        finally:
            if "scratch" in vars(self):
                shutil.rmtree(self.scratch, ignore_errors=True)
            self.released.set()

    @cached_property
    def scratch(self) -> Path:
        """A private folder for what the session builds."""
        return Path(tempfile.mkdtemp(prefix="debug-mcp-"))

    async def release(self) -> None:
        self._scope.cancel()
        with anyio.CancelScope(shield=True):
            await self.released.wait()

    def release_after(self, wait: Callable[[], Awaitable[object]]) -> None:
        """Outlive the session until `wait` returns, or the host stops."""

        async def linger() -> None:
            await wait()
            self._scope.cancel()

        self._scope.shield = False
        self.tasks.start_soon(linger)

    def dialect(self, kind: type[DialectT]) -> DialectT:
        """The session's dialect, for its adapter to tell it of the program."""
        assert isinstance(self.session.link.dialect, kind)
        return self.session.link.dialect

    def note(self, text: str) -> None:
        self.session.notes.append(text)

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
        """Start a process. Reading its output is up to the caller: see `capture`."""

        async def keep(*, task_status: TaskStatus[Process]) -> None:
            spawn = self.supervisor.spawn
            async with spawn(argv, cwd=cwd, env=env, stdin=stdin, stderr=stderr) as process:
                task_status.started(process)
                await anyio.sleep_forever()

        process: Process = await self.tasks.start(keep)
        return process

    def capture(self, process: Process, stream: ByteReceiveStream | None) -> None:
        """Copy one of the process's streams to the session's output."""
        self._copy(process, stream, self.write_output)

    def write_output(self, chunk: bytes) -> None:
        self.session.output.write_bytes(self.session.link.dialect.without_clutter(chunk))

    def keep_last_words(self, process: Process, stream: ByteReceiveStream | None) -> None:
        def keep(chunk: bytes) -> None:
            self.last_words = (self.last_words + chunk)[-LAST_WORDS_BYTES:]

        self._copy(process, stream, keep)

    async def run(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> tuple[int, str]:
        """Run a tool, such as a compiler, to its end. Gives its exit code and its output."""
        said = bytearray()
        async with self.supervisor.spawn(argv, cwd=cwd, env=env, stderr=subprocess.STDOUT) as tool:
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
            if launch.stdin is not None:
                self.tasks.start_soon(self.console.feed, launch.stdin)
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

    async def start_program(self, argv: Sequence[str], launch: Launch) -> Program:
        """Start the debuggee itself, so that its input, output and exit status are ours."""
        program: Program
        if launch.terminal and HAS_PTY and launch.stdin is None:
            program = await self.tasks.start(self._keep_in_terminal, argv, launch)
        else:
            if launch.terminal and not HAS_PTY:
                self.note(NO_PTY)
            process = await self.spawn(argv, launch.cwd, launch.env, stdin=subprocess.PIPE)
            self.capture(process, process.stdout)
            program = _PipedProgram(self, process)
        self.program, self.session.link.pid = program, program.pid

        async def feed(text: str) -> None:
            with suppress(UserError):  # a program need not read all of its input
                await program.send_input(text, eof=True, interrupt=False)

        if launch.stdin is not None:
            self.tasks.start_soon(feed, launch.stdin)
        return program

    async def _keep_in_terminal(
        self, argv: Sequence[str], launch: Launch, *, task_status: TaskStatus[Program]
    ) -> None:
        env = {"TERM": "dumb", **launch.env}
        async with open_terminal(
            self.supervisor, argv, launch.cwd, env, self.write_output
        ) as terminal:
            task_status.started(terminal)
            await anyio.sleep_forever()


class _PipedProgram:
    def __init__(self, stage: Stage, process: Process) -> None:
        self._stage = stage
        self._process = process
        self._writing = anyio.Lock()
        self.pid = process.pid

    async def wait(self) -> int:
        return await self._stage.exit_code(self._process)

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        stdin = self._process.stdin
        try:
            if stdin and (text or eof):
                async with self._writing:
                    await stdin.send(text.encode(errors="replace"))
                    if eof:
                        await stdin.aclose()
            if interrupt:
                self._process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))
        except (anyio.ClosedResourceError, anyio.BrokenResourceError, OSError):
            raise UserError("The program's input is closed.") from None


def signal_name(exit_code: int) -> str | None:
    try:
        return signal.Signals(-exit_code).name if exit_code < 0 else None
    except ValueError:
        return f"signal {-exit_code}"


def describe_exit(exit_code: int) -> str:
    name = signal_name(exit_code)
    return f"was killed by {name}" if name else f"exited with code {exit_code}"
