"""A process whose output we read and whose keys we press: on a pseudo-terminal, or on pipes.

Windows has no pseudo-terminal here, so there it always gets pipes.
"""

import os
import shutil
import signal
import struct
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import anyio
from anyio.abc import Process

from debug_mcp_common.errors import BadInput, Refused, UserError
from debug_mcp_daemon.processes import keyboard
from debug_mcp_daemon.processes.supervisor import Supervisor

if sys.platform != "win32":
    import fcntl
    import termios
else:
    from debug_mcp_daemon.processes import windows_console

HAS_PTY = sys.platform != "win32"
NO_PTY = "Windows has no terminal here, so it runs on pipes"
ROWS, COLUMNS = 50, 200
# How long output may trail the exit. A grandchild can hold the terminal open for ever.
DRAIN_SECONDS = 0.25
# Ctrl+C and /dev/tty need a controlling terminal, which only the new process itself can take.
_TAKE_TERMINAL = """\
import _signal, fcntl, os, sys, termios
fcntl.ioctl(1, termios.TIOCSCTTY, 0)
for name in "SIGHUP", "SIGINT", "SIGQUIT", "SIGPIPE", "SIGXFSZ":
    _signal.signal(getattr(_signal, name), _signal.SIG_DFL)
try:
    os.execv(sys.argv[1], sys.argv[2:])
except OSError as error:
    print(f"Cannot run {sys.argv[1]}: {error.strerror}.", flush=True)
    os._exit(126)
"""


class Terminal:
    def __init__(self, process: Process, pty: int | None, name: str | None) -> None:
        self.process = process
        self.pid = process.pid
        self._pty = pty
        self._name = name
        self._drained = anyio.Event()
        self._typing = anyio.Lock()

    async def wait(self) -> int:
        """The exit code, or minus the signal, once its output has been read."""
        code = await self.process.wait()
        with anyio.move_on_after(DRAIN_SECONDS):
            await self._drained.wait()
        return code

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        async with self._typing:
            if self._pty is None or self.process.returncode is not None:
                return await self.pipe(text, eof, interrupt)
            return await keyboard.type_into(self._pty, text, eof, interrupt)

    async def pipe(self, text: str, eof: bool = False, interrupt: bool = False) -> None:
        """Write to a process whose input is a pipe."""
        with keyboard.open_input():
            if not (stdin := self.process.stdin) or self.process.returncode is not None:
                raise anyio.ClosedResourceError
            if text:
                await stdin.send(text.encode(errors="replace"))
            if eof:
                await stdin.aclose()
            if interrupt:
                if sys.platform == "win32":
                    await windows_console.interrupt(self.pid)
                else:
                    self.process.send_signal(signal.SIGINT)

    async def interrupt_all(self) -> None:
        """As Ctrl+C does in a shell, which reaches what the process has started too."""
        if self._pty is not None or sys.platform == "win32":
            return await self.send_input("", eof=False, interrupt=True)
        with suppress(OSError):
            os.killpg(self.pid, signal.SIGINT)
        return None

    def discard_input(self) -> None:
        """Drop what was typed and never read."""
        if sys.platform != "win32" and self._name:
            with suppress(OSError, termios.error):
                theirs = os.open(self._name, os.O_RDWR | os.O_NOCTTY)
                try:
                    termios.tcflush(theirs, termios.TCIFLUSH)
                finally:
                    os.close(theirs)

    def hang_up(self) -> None:
        """An interactive shell ignores a request to terminate, but not this."""
        if sys.platform != "win32":
            with suppress(OSError):
                self.process.send_signal(signal.SIGHUP)

    async def _copy_output(self, write: Callable[[bytes], None]) -> None:
        # Linux reports the end of a terminal as an error.
        with suppress(OSError, anyio.ClosedResourceError, anyio.BrokenResourceError):
            while chunk := await self._read():
                write(chunk)
                await anyio.lowlevel.checkpoint()  # a flood must not starve other clients
        self._drained.set()

    async def _read(self) -> bytes:
        if self._pty is None:
            return await anext(self.process.stdout, b"") if self.process.stdout else b""
        while True:
            await anyio.wait_readable(self._pty)
            with suppress(BlockingIOError):
                return os.read(self._pty, 65536)


@asynccontextmanager
async def open_terminal(
    supervisor: Supervisor,
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    write: Callable[[bytes], None],
    piped_input: bool = False,
    pty: bool = True,
) -> AsyncIterator[Terminal]:
    """Run `argv`, passing what it prints to `write`. Leaving ends all that it started."""
    program = _locate(argv[0], cwd, env) if pty else argv[0]
    async with AsyncExitStack() as stack:
        ours = name = None
        if not (pty and HAS_PTY):
            pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.STDOUT}
            spawn = supervisor.spawn([program, *argv[1:]], cwd=cwd, env=env, **pipes)
            process = await stack.enter_async_context(spawn)
        else:
            ours, theirs = _open_pty()
            name = os.ttyname(theirs)
            stack.callback(os.close, ours)
            stack.callback(anyio.notify_closing, ours)
            try:
                spawn = supervisor.spawn(
                    [sys.executable, "-I", "-S", "-c", _TAKE_TERMINAL, program, *argv],
                    cwd=cwd,
                    env=env,
                    stdin=subprocess.PIPE if piped_input else theirs,
                    stdout=theirs,
                    stderr=theirs,
                )
                process = await stack.enter_async_context(spawn)
            except UserError as error:
                raise Refused(str(error).replace(sys.executable, argv[0])) from None
            finally:
                os.close(theirs)
        terminal = Terminal(process, ours, name)
        tasks = await stack.enter_async_context(anyio.create_task_group())
        stack.callback(tasks.cancel_scope.cancel)
        tasks.start_soon(terminal._copy_output, write)
        yield terminal


def _open_pty() -> tuple[int, int]:
    assert sys.platform != "win32"
    try:
        ours, theirs = os.openpty()
    except OSError as error:
        raise Refused(f"Cannot open a terminal: {error.strerror}.") from None
    os.set_blocking(ours, False)
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    return ours, theirs


def _locate(program: str, cwd: Path, env: Mapping[str, str]) -> str:
    if not os.path.isdir(cwd):  # noqa: PTH112 (Path.is_dir raises for a long name)
        raise BadInput(f"The working directory {cwd} does not exist.")
    named = os.path.join(cwd, program) if os.path.dirname(program) else program  # noqa: PTH118, PTH120
    if "\0" not in named and (found := shutil.which(named, path=env.get("PATH"))):
        return found
    problem = "it is not executable" if os.path.lexists(cwd / named) else "it was not found"
    raise Refused(f"Cannot run {program}: {problem}.")
