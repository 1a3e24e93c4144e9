"""Restart this workspace's host. Its sessions end; clients and breakpoints carry on."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from debug_mcp.options import add_workspace
from debug_mcp_common.errors import TimedOut
from debug_mcp_common.wire import Message
from debug_mcp_registry.control import name_for, status_of, stop_host
from debug_mcp_registry.launch import START_SECONDS, launch_host
from debug_mcp_registry.places import Place, locate


def add_arguments(parser: ArgumentParser) -> None:
    add_workspace(parser)


def run(arguments: Namespace) -> int:
    place = locate(arguments.workspace)
    name = name_for(place)
    old = stop_host(name, reload=True)
    if old is None:
        print("This workspace has no running host. The next call starts one.")
        return 0
    deadline = time.monotonic() + START_SECONDS
    while not (new := _successor(name, old, place)) or new["started"] == old["started"]:
        if time.monotonic() > deadline:
            raise TimedOut(
                f"No new host has answered in {START_SECONDS:g} s. See `debug-mcp logs`."
            )
        # A window restarts its own host, and one in the foreground restarts itself.
        if old["kind"] == "headless" and old.get("on_demand", True):
            launch_host(Path(old["folders"][0]))
        time.sleep(0.02)
    print(f"Reloaded the {new['kind']} host of {new['folders'][0]} (pid {new['pid']}).")
    return 0


def _successor(name: str, old: Message, place: Place) -> Message | None:
    """A window that had joined a headless host comes back under its own name."""
    return status_of(name) or (status_of(name_for(place)) if old["kind"] == "window" else None)
