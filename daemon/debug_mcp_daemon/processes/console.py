"""Input and output for a program that its debugger starts, offered as two paths to open.

The output is a pseudo-terminal, because C buffers what it writes to a pipe, and a stop would
then show none of it. The input is a FIFO, which neither echoes nor limits a line's length.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio

from debug_mcp_common.errors import Disconnected
from debug_mcp_daemon.processes import keyboard

if sys.platform != "win32":
    import termios

POLL_SECONDS = 0.005


class Console:
    def __init__(self, folder: Path, terminal: bool, write: Callable[[bytes], None]) -> None:
        self._write = write
        self._terminal = terminal
        self._master, self._slave = os.openpty()
        self.output = self.input = os.ttyname(self._slave)
        self._input: int | None = self._master if terminal else None
        self._opened = anyio.Event()
        if not terminal:
            self.input = str(folder / "stdin")
            os.mkfifo(self.input)
            modes = termios.tcgetattr(self._slave)
            modes[1] &= ~termios.OPOST
            termios.tcsetattr(self._slave, termios.TCSANOW, modes)
        os.set_blocking(self._master, False)
        self._writing = anyio.Lock()

    async def serve(self) -> None:
        try:
            # A FIFO cannot be opened for writing until the program opens it for reading.
            while self._input is None:
                with suppress(OSError):
                    self._input = os.open(self.input, os.O_WRONLY | os.O_NONBLOCK)
                await anyio.sleep(POLL_SECONDS)
            self._opened.set()
            while True:
                await anyio.wait_readable(self._master)
                self._read()
        finally:
            # A process that is still printing must not keep us here.
            for _ in range(64):
                self._read()
            self._close_input()
            self._opened.set()
            for descriptor in (self._master, self._slave):
                anyio.notify_closing(descriptor)
                os.close(descriptor)

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        async with self._writing:
            await self._opened.wait()
            if self._input is None:
                raise Disconnected("The program's input is closed.")
            if self._terminal:
                await keyboard.type_into(self._input, text, eof, interrupt)
            else:
                await keyboard.write(self._input, text)
            if eof and not self._terminal:
                self._close_input()

    def _read(self) -> None:
        with suppress(OSError):
            self._write(os.read(self._master, 1 << 16))

    def _close_input(self) -> None:
        descriptor, self._input = self._input, None
        if descriptor not in (None, self._master):
            anyio.notify_closing(descriptor)
            os.close(descriptor)
