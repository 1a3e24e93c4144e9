"""What the probe sends through pydevd's connection, and getting it out before the program ends."""

from __future__ import annotations

import atexit
import contextlib
import socket
import sys
import time
from typing import Any

from .debugger import bundled, instance

_FLUSH_SECONDS = 10


def send_output(text: str) -> None:
    debugger = instance()
    debugger.writer.add_command(debugger.cmd_factory.make_io_message(text, "1"))


def send_doubt(doubt: str | None, is_news: bool = False) -> None:
    """Why a hit may have been missed. It is about every breakpoint, so it names none."""
    send_about_breakpoints(doubt=doubt, isNews=is_news)


def send_about_breakpoints(**about: Any) -> None:
    body = {"reason": "changed", "breakpoint": {"verified": True, **about}}
    send_event("breakpoint", body)


def send_event(name: str, body: dict[str, Any]) -> None:
    event = {"type": "event", "event": name, "body": body}
    if writer := getattr(instance(), "writer", None):
        writer.add_command(bundled("net_command").NetCommand(0, 0, event, is_json=True))


def stop_stalling() -> None:
    """pydevd writes a header and a body apart, and Nagle's algorithm then holds the body 40 ms."""
    with contextlib.suppress(OSError):
        instance().writer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def hook_exit() -> None:
    """Left alone, pydevd loses the log messages still queued at exit, and then dawdles."""
    atexit.register(_flush)
    # A multiprocessing worker ends with os._exit(), and runs only threading's hooks.
    hook_shutdown()


def hook_shutdown() -> None:
    """Of whichever threading will shut down: eventlet brings its own."""
    with contextlib.suppress(KeyError, RuntimeError):
        vars(sys.modules["threading"])["_shutdown"].__globals__["_register_atexit"](_hurry)


def _hurry() -> None:
    """pydevd polls for the program's end, and then for its own threads': 0.7 s in all."""
    _flush()
    with contextlib.suppress(AttributeError, RuntimeError):  # it may have detached
        debugger = instance()
        # By way of the class, since gevent gives each thread a `join` that never ends.
        writer, checker = debugger.writer, debugger.check_alive_thread
        debugger._PyDB__wait_for_threads_to_finish = lambda wait: type(writer).join(writer, wait)
        type(checker).join(checker)  # which ends it, and leaves the rest to `atexit`


def _flush() -> None:
    deadline = time.monotonic() + _FLUSH_SECONDS
    while time.monotonic() < deadline:
        writer = getattr(instance(), "writer", None)
        if writer is None or writer.empty() or not writer.is_alive():
            break
        time.sleep(0.002)
    time.sleep(0.002)  # the last message has left the queue, but perhaps not the process
