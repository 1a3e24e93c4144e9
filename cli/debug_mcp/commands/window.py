"""Serve an editor window. The extension runs this, and talks to it on stdin and stdout."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from debug_mcp_daemon.serving import startup
from debug_mcp_registry.entries import window_entry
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
    with startup.quick_imports():
        from debug_mcp_daemon.serving.claim import Claim
        from debug_mcp_daemon.serving.lean_sdk import postpone_unused_sdk
        from debug_mcp_daemon.serving.logs import start_logging

        postpone_unused_sdk()
        import anyio

        from debug_mcp_daemon.serving.window import serve_window

    try:
        claim = Claim(window_entry(arguments.folders, arguments.id, arguments.editor_pid))
    except OSError as error:
        raise unusable_state_dir(error) from error
    start_logging(claim.entry.name, also_to_stderr=True)
    try:
        return RELOAD if anyio.run(serve_window, claim, arguments.folders, arguments.http) else 0
    except Exception as error:
        logger.exception("The host failed")
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise SystemExit(str(error)) from None  # the extension shows the last line
