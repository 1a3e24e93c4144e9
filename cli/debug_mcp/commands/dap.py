"""Serve the Debug Adapter Protocol on stdin and stdout, for an editor to join a session."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from debug_mcp.options import add_workspace
from debug_mcp_bridge.splice import splice
from debug_mcp_common.errors import Refused, UserError
from debug_mcp_registry.addresses import address_of
from debug_mcp_registry.control import name_for, status_of
from debug_mcp_registry.host_connection import HostConnection
from debug_mcp_registry.places import locate


def add_arguments(parser: ArgumentParser) -> None:
    add_workspace(parser)
    parser.add_argument(
        "--session", metavar="ID", help="the session to join (default: the one that stopped last)"
    )


def run(arguments: Namespace) -> int:
    try:
        host = _connect(arguments.workspace, arguments.session)
    except UserError as error:
        if not sys.stdin.isatty():
            _refuse_first_request(str(error))
        raise
    splice(host)
    return 0


def _connect(workspace: str | None, session: str | None) -> HostConnection:
    place = locate(workspace)
    place.require_workspace()
    name = name_for(place)
    hello = {
        "purpose": "dap",
        "session": session,
        "directory": _as_spelt(place.directory, workspace),
    }
    try:
        if host := HostConnection.greet(address_of(name), hello):
            return host
    except Refused as error:
        if "editors" in (status_of(name) or {}):
            raise
        raise Refused(
            "This workspace's host is older than this command. `debug-mcp reload` replaces it."
        ) from error
    raise Refused(
        f"No program is being debugged in {place.root}. "
        "Have an agent start one, or run `debug-mcp call start_debugging`."
    )


def _as_spelt(directory: Path, workspace: str | None) -> str:
    """An editor takes a file that is reached through a link for another file."""
    spelt = Path(os.environ.get("PWD", ""), workspace or "")
    is_it = spelt.is_absolute() and os.path.realpath(spelt) == str(directory)
    return os.path.normpath(spelt) if is_it else str(directory)


def _refuse_first_request(problem: str) -> None:
    """Editors show a failed request, and hide an adapter's stderr."""
    from debug_mcp_daemon.dap.framing import Decoder, encode, refusal

    decoder = Decoder()
    while chunk := os.read(sys.stdin.fileno(), 1 << 16):
        for request in decoder.feed(chunk):
            sys.stdout.buffer.write(encode({"seq": 1, **refusal(request, problem)}))
            sys.stdout.buffer.flush()
            return
