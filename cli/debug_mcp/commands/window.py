"""Serve an editor window. The extension runs this, and talks to it on stdin and stdout."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from debug_mcp_bridge.splice import splice
from debug_mcp_common.errors import UserError
from debug_mcp_common.wire import Message
from debug_mcp_daemon.serving import startup
from debug_mcp_registry.addresses import address_of, log_file
from debug_mcp_registry.entries import HostEntry, read_entries, window_entry
from debug_mcp_registry.host_connection import HostConnection
from debug_mcp_registry.joining import hosts_to_join
from debug_mcp_registry.paths import unusable_state_dir

# The exit code that asks the extension for a new host.
RELOAD = 75

logger = logging.getLogger("debug_mcp_daemon")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--id", required=True, help="what marks the window, across its reloads")
    parser.add_argument("--editor-pid", type=int, default=0, help="the extension's process")
    parser.add_argument("--http", type=int, metavar="PORT", help="as for `debug-mcp host`")
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")


def run(arguments: Namespace) -> int:
    entry = window_entry(arguments.folders, arguments.id, arguments.editor_pid)
    refusers = set()
    for other in hosts_to_join(entry):
        try:
            if host := HostConnection.greet(address_of(other.name), _hello(arguments)):
                log = log_file(other.name)
                print(
                    f"Joined the busy host of {other.folders[0]}. It logs to {log}", file=sys.stderr
                )
                return _relay(host, entry)
        except UserError as error:
            print(f"WARNING Cannot join the host of {other.folders[0]}: {error}", file=sys.stderr)
            refusers.add(other.pid)
    return _serve(entry, arguments, refusers)


def _hello(arguments: Namespace) -> Message:
    return {
        "purpose": "window",
        "folders": [str(folder.absolute()) for folder in arguments.folders],
        "id": arguments.id,
        "editor_pid": arguments.editor_pid,
        "env": dict(os.environ),
        "http": arguments.http,
    }


def _relay(host: HostConnection, entry: HostEntry) -> int:
    """A host that was stopped on purpose takes the window's entry out of the registry."""
    has_editor_left = splice(host)
    is_awaited = any(each.name == entry.name for each in read_entries())
    return RELOAD if is_awaited and not has_editor_left else 0


def _serve(entry: HostEntry, arguments: Namespace, refusers: set[int]) -> NoReturn:
    with startup.quick_imports():
        from debug_mcp_daemon.serving.host_lock import HostLock
        from debug_mcp_daemon.serving.lean_sdk import postpone_unused_sdk
        from debug_mcp_daemon.serving.logs import start_logging

        postpone_unused_sdk()
        import anyio

        from debug_mcp_daemon.serving.window import serve_window

    try:
        host_lock = HostLock(entry)
    except OSError as error:
        raise unusable_state_dir(error) from error
    # The editor's log adds the time.
    start_logging(host_lock.entry.name, stderr_format="%(levelname)s %(message)s")
    try:
        reloads = anyio.run(serve_window, host_lock, arguments.folders, arguments.http, refusers)
        code = RELOAD if reloads else 0
    except Exception as error:
        logger.exception("The host failed")
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        print(error, file=sys.stderr, flush=True)  # the extension shows the last line
        code = 1
    os._exit(code)  # Python would wait for the thread that is still reading stdin
