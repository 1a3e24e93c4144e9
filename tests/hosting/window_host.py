"""The serving layer under a window's identity, but with no editor."""

import sys
import time
from pathlib import Path

import anyio

from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_daemon.serving.run import open_host
from debug_mcp_registry.entries import window_entry


async def serve(folder, name, editor_pid):
    host_lock = HostLock(window_entry([folder], name, editor_pid)._replace(focused=time.time()))
    async with open_host(host_lock):
        print("ready", flush=True)
        await anyio.to_thread.run_sync(sys.stdin.read)


if __name__ == "__main__":
    anyio.run(serve, Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
