"""Joins this process's stdin and stdout to a host, byte for byte."""

import os
import sys
import threading
from contextlib import suppress

from debug_mcp_registry.host_connection import HostConnection


def splice(host: HostConnection) -> bool:
    """Return when either side has ended, and say whether that was stdin."""
    has_input_ended = threading.Event()

    def upward() -> None:
        with suppress(OSError):
            while chunk := os.read(sys.stdin.fileno(), 1 << 16):
                host.send(chunk)
            has_input_ended.set()
        host.hang_up()

    threading.Thread(target=upward, daemon=True).start()
    with suppress(OSError):
        while chunk := host.read():
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
    return has_input_ended.is_set()
