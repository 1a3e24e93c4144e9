"""Ctrl+C on Windows, where each child has a hidden console of its own."""

import ctypes
import subprocess
import sys

import anyio

from debug_mcp_common.errors import Refused

assert sys.platform == "win32"

# Only a process on a console can press its keys, and a process is on one console at a time.
_PRESS = """\
import ctypes, sys
kernel32 = ctypes.windll.kernel32
kernel32.FreeConsole()
joined = kernel32.AttachConsole(int(sys.argv[1]))
kernel32.SetConsoleCtrlHandler(None, True)
sys.exit(not (joined and kernel32.GenerateConsoleCtrlEvent(0, 0)))
"""


def let_children_hear_interrupts() -> None:
    """A host is started with Ctrl+C ignored, which its children would inherit."""
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)


async def interrupt(pid: int) -> None:
    argv = [sys.executable, "-I", "-S", "-c", _PRESS, str(pid)]
    done = await anyio.run_process(
        argv, input=b"\n", check=False, creationflags=subprocess.CREATE_NO_WINDOW
    )
    if done.returncode:
        raise Refused(f"Ctrl+C could not be sent to the console of pid {pid}.")
