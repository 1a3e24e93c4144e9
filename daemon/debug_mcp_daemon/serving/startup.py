"""What a host's command does before it can afford to import the rest."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from debug_mcp_registry.launch import READY


def leave_parent() -> None:
    """Some clients end all of their descendants when they exit, so stop being one."""
    if sys.platform != "win32" and os.fork():
        os._exit(0)


def report_ready() -> None:
    """Tell whoever launched this host that it may connect, and let go of its pipe."""
    with suppress(OSError):  # it may have gone
        os.write(sys.stdout.fileno(), f"\n{READY}\n".encode())
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, sys.stdout.fileno())
    os.dup2(nowhere, sys.stderr.fileno())
    os.close(nowhere)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Imports make many objects and no garbage, so collecting during them is wasted time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
