"""Show the running hosts and their sessions."""

import json
from argparse import ArgumentParser, Namespace

from debug_mcp_registry.control import host_names, status_of
from debug_mcp_registry.paths import state_dir
from debug_mcp_registry.version import __version__
from debug_mcp_registry.wire import Message


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: Namespace) -> int:
    hosts = sorted(filter(None, map(status_of, host_names())), key=lambda host: host["folders"])
    if arguments.json:
        print(json.dumps({"version": __version__, "state_dir": str(state_dir()), "hosts": hosts}))
    else:
        print("\n".join(map(describe, hosts)) or "No host is running.")
    return 0


def describe(host: Message) -> str:
    heading = f"{', '.join(host['folders'])}: {host['kind']} host, pid {host['pid']}"
    if not host["answering"]:
        return f"{heading}, not answering. End it with `debug-mcp stop`."
    lines = [f"{heading}, version {host['version']}, clients: {host['clients']}"]
    for session in host["sessions"]:
        process = f" (pid {session['pid']})" if session["pid"] else ""
        lines.append(f"  {session['id']} {session['state']}: {session['name']}{process}")
    return "\n".join(lines)
