"""The serving layer under a window's identity, with the headless backend in place of an editor."""

import sys
import time
from pathlib import Path

import anyio

from debug_mcp_daemon.backends.headless.backend import HeadlessBackend
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.serving.claim import Claim
from debug_mcp_daemon.serving.run import open_host
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_registry.entries import window_entry


async def serve(folder, name, editor_pid):
    claim = Claim(window_entry([folder], name, editor_pid)._replace(focused=time.time()))
    settings = SettingsSource(folder)
    async with open_host(claim, HeadlessBackend(folder, Supervisor(), settings), settings):
        print("ready", flush=True)
        await anyio.to_thread.run_sync(sys.stdin.read)


if __name__ == "__main__":
    anyio.run(serve, Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
