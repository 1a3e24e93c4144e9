"""Runs the relay on this process's stdin and stdout."""

import os
import sys
from contextlib import suppress
from io import BufferedReader
from typing import NoReturn

from debug_mcp_bridge.relay import Relay
from debug_mcp_common import wire
from debug_mcp_registry.places import Place

# The most that the `max_request_mb` setting allows. The host enforces the setting itself.
LONGEST_LINE_MB = 256
FAREWELL_SECONDS = 5.0


def serve_stdio(place: Place, format: str) -> NoReturn:
    relay = Relay(place, os.urandom(8).hex(), format, _emit)
    with suppress(KeyboardInterrupt):  # which is how some clients stop their servers
        _read_requests(relay)
        relay.drain(FAREWELL_SECONDS)
    os._exit(0)  # the other threads may be blocked on the host


def _read_requests(relay: Relay) -> None:
    stdin = sys.stdin.buffer
    assert isinstance(stdin, BufferedReader)
    while line := stdin.readline(LONGEST_LINE_MB * wire.MEGABYTE):
        if len(line) == LONGEST_LINE_MB * wire.MEGABYTE and not line.endswith(b"\n"):
            problem = f"This request is longer than {LONGEST_LINE_MB} MB. Send less."
            relay.reject(wire.salvage_id(_skip_rest(stdin, line)), wire.INVALID_REQUEST, problem)
        elif text := line.removeprefix(b"\xef\xbb\xbf").strip():
            relay.submit(text + b"\n")


def _skip_rest(stdin: BufferedReader, start: bytes) -> bytes:
    """Read to the end of an overlong line, and give its two ends."""
    tail = start[-wire.EDGE_BYTES :]
    while not tail.endswith(b"\n") and (more := stdin.readline(wire.MEGABYTE)):
        tail = (tail + more)[-wire.EDGE_BYTES :]
    return start[: wire.EDGE_BYTES] + tail


def _emit(line: bytes) -> None:
    try:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
    except OSError:
        os._exit(0)  # the client has gone
