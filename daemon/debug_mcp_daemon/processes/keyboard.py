"""The one way to type into a program."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio

from debug_mcp_common.errors import BadInput, Disconnected

if sys.platform != "win32":
    import termios

# The kernel drops what does not fit the line that is being typed.
MAX_LINE_BYTES = 4095 if sys.platform == "linux" else 1023


def keystrokes(text: str, eof: bool, interrupt: bool) -> str:
    # Within a line, the first Ctrl+D only hands over what was typed.
    ends = 1 if text[-1:] in ("", "\r", "\n") else 2
    return text + "\x04" * ends * eof + "\x03" * interrupt


async def type_into(pty: int, text: str, eof: bool, interrupt: bool) -> None:
    assert sys.platform != "win32"
    text = text.replace("\r\n", "\n").replace("\n", "\r")
    longest = max(map(len, text.encode(errors="replace").split(b"\r")))
    if longest > MAX_LINE_BYTES and termios.tcgetattr(pty)[3] & termios.ICANON:
        raise BadInput(f"A terminal takes lines of up to {MAX_LINE_BYTES} bytes. Use a file.")
    await write(pty, keystrokes(text, eof, interrupt))


async def write(descriptor: int, text: str) -> None:
    left = text.encode(errors="replace")
    with open_input():
        while left:
            await anyio.wait_writable(descriptor)
            with suppress(BlockingIOError):
                left = left[os.write(descriptor, left) :]


@contextmanager
def open_input() -> Iterator[None]:
    try:
        yield
    except (anyio.ClosedResourceError, anyio.BrokenResourceError, OSError):
        raise Disconnected("The program's input is closed.") from None
