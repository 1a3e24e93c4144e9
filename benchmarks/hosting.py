"""What the bridge and the host cost apart from debugging: .venv/bin/python benchmarks/hosting.py"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from debug_mcp_registry.link import Link
from support.sandbox import Sandbox


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def megabytes(pid):
    return psutil.Process(pid).memory_info().rss / 1e6


def round_trips(sandbox, agent):
    """The same call, in turn straight over the socket and through the bridge."""
    [host] = sandbox.hosts()
    hello = {"purpose": "serve", "client": "direct", "env": {}, "format": "text"}
    _, line = agent.compose("tools/call", name="list_breakpoints", arguments={})
    with closing(Link.greet(host["address"], {**hello, "directory": host["folders"][0]})) as link:
        for _ in range(1000):
            direct = timed(lambda: (link.send(line), link.read_line()))
            yield direct, timed(agent.call, "list_breakpoints")


def measure(sandbox):
    agent = sandbox.agent()
    agent.tools()
    openings, cold_calls, reconnects = [], [], []
    for _ in range(7):
        sandbox.run("stop")
        openings.append(timed(lambda: sandbox.agent().tools()))
        cold_calls.append(timed(agent.call, "list_breakpoints"))
        sandbox.run("reload")
        reconnects.append(timed(agent.call, "list_breakpoints"))
    shell_calls = [timed(sandbox.run, "call", "list_breakpoints") for _ in range(7)]
    direct, bridged = zip(*round_trips(sandbox, agent), strict=True)
    return {
        "spawn to tools/list, no host (ms)": median(openings),
        "first call, no host (ms)": median(cold_calls),
        "first call once the host is back (ms)": median(reconnects),
        "debug-mcp call (ms)": median(shell_calls),
        "a call over the socket (ms)": median(direct),
        "a call through the bridge (ms)": median(bridged),
        "bridge that has not debugged (MB)": megabytes(sandbox.agent().process.pid),
        "idle host (MB)": megabytes(sandbox.hosts()[0]["pid"]),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(Path(scratch))) as sandbox:
        for name, figure in measure(sandbox).items():
            print(f"{figure:9.2f}  {name}")
