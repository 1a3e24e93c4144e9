"""Show the running hosts and their sessions."""

import json
from argparse import ArgumentParser, Namespace

from debug_mcp.terminal import Piece, show
from debug_mcp_common.wire import Message
from debug_mcp_registry.control import host_names, status_of
from debug_mcp_registry.paths import http_token_file, state_dir
from debug_mcp_registry.version import __version__

_STATE_STYLES = {"paused": "yellow", "running": "green"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    hosts = sorted(filter(None, map(status_of, host_names())), key=lambda host: host["folders"])
    if arguments.json:
        print(json.dumps({"version": __version__, "state_dir": str(state_dir()), "hosts": hosts}))
    elif not hosts:
        print("No host is running.")
    else:
        for host in hosts:
            _show_host(host)
    return 0


def _show_host(host: Message) -> None:
    heading: list[Piece] = [
        (", ".join(host["folders"]), "bold"),
        f": {host['kind']} host, pid {host['pid']}, ",
    ]
    if not host["answering"]:
        show(*heading, ("not answering", "red"), ". End it with `debug-mcp stop`.")
        return
    mode = "" if host["mode"] == "full" else f", {host['mode']} mode"
    show(*heading, f"version {host['version']}, clients: {host['clients']}", (mode, "yellow"))
    if url := host.get("http"):
        show(f"  {url} ", (f"(token in {http_token_file()})", "dim"))
    for session in host["sessions"]:
        state = session["state"], _STATE_STYLES.get(session["state"], "")
        process = f" (pid {session['pid']})" if session["pid"] else ""
        show(f"  {session['id']} ", state, f": {session['name']}", (process, "dim"))
