"""Run this workspace's host in the foreground. Clients otherwise start one when they need it."""

import logging
import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace

from debug_mcp.options import add_workspace
from debug_mcp_common.errors import UserError
from debug_mcp_daemon.serving import startup
from debug_mcp_registry.entries import headless_entry
from debug_mcp_registry.paths import http_token_file, unusable_state_dir
from debug_mcp_registry.places import locate

logger = logging.getLogger("debug_mcp_daemon")


def add_arguments(parser: ArgumentParser) -> None:
    add_workspace(parser)
    parser.add_argument(
        "--http",
        type=int,
        metavar="PORT",
        help="also serve Streamable HTTP on 127.0.0.1, at this port or the next free one (0: any)",
    )
    parser.add_argument("--on-demand", action="store_true", help=SUPPRESS)


def run(arguments: Namespace) -> int:
    place = locate(arguments.workspace)
    place.require_workspace()
    on_demand: bool = arguments.on_demand
    if on_demand:
        startup.leave_parent()
    with startup.quick_imports():
        from debug_mcp_daemon.serving.host_lock import HostLock, NameTakenError
        from debug_mcp_daemon.serving.lean_sdk import postpone_unused_sdk
        from debug_mcp_daemon.serving.logs import FORMAT, start_logging

        try:
            host_lock = HostLock(headless_entry(place.root))
        except NameTakenError:
            if not on_demand:
                raise
            startup.report_ready()
            return 0
        except OSError as error:
            raise unusable_state_dir(error) from error
        start_logging(host_lock.entry.name, stderr_format=None if on_demand else FORMAT)

        # Only the winner of a race to start pays for these.
        postpone_unused_sdk()
        import anyio

        from debug_mcp_daemon.serving.headless import serve_headless
        from debug_mcp_daemon.serving.host import Host

    def on_ready(host: Host) -> None:
        if on_demand:
            startup.report_ready()
        else:
            print(f"Listening at {host_lock.entry.address}", flush=True)
        if host.http_url:
            print(f"Listening at {host.http_url} (token in {http_token_file()})", flush=True)

    try:
        reloading = anyio.run(serve_headless, host_lock, on_demand, arguments.http, on_ready)
    except UserError:
        raise
    except Exception:
        logger.exception("The host failed")
        raise
    if reloading and not on_demand:
        os.execv(sys.executable, [sys.executable, "-P", "-m", "debug_mcp", *sys.argv[1:]])
    return 0
