"""Restart this workspace's host. Its sessions end; clients and breakpoints carry on."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from debug_mcp.options import add_workspace
from debug_mcp_registry.control import name_for, status_of, stop_host
from debug_mcp_registry.errors import UserError
from debug_mcp_registry.launch import START_SECONDS, launch_host
from debug_mcp_registry.places import locate


def add_arguments(parser: ArgumentParser) -> None:
    add_workspace(parser)


def run(arguments: Namespace) -> int:
    name = name_for(locate(arguments.workspace))
    old = stop_host(name, reload=True)
    if old is None:
        print("This workspace has no running host. The next call starts one.")
        return 0
    deadline = time.monotonic() + START_SECONDS
    while not (new := status_of(name)) or new["started"] == old["started"]:
        if time.monotonic() > deadline:
            raise UserError("The host stopped, but has not come back. See `debug-mcp logs`.")
        # A window restarts its own host, and one in the foreground restarts itself.
        if old["kind"] == "headless" and old.get("on_demand", True):
            launch_host(Path(old["folders"][0]))
        time.sleep(0.02)
    print(f"Reloaded the {new['kind']} host of {new['folders'][0]} (pid {new['pid']}).")
    return 0
