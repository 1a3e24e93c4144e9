"""Runs the same jobs on us, on our peers and on a raw DAP client, in turns, and prints medians."""

import sys
from collections import defaultdict
from contextlib import suppress
from statistics import median

import psutil
from contenders import CONTENDERS, PROGRAM, Ours
from measuring import check_targets, megabytes, print_table, scratch_sandbox, timed

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 7
STEPS = 15

LIST = "spawn to tools/list, ms"
MEMORY = "memory before debugging, MB"
LIST_BYTES = "tools/list, bytes"
COLD = "spawn to first stop, ms"
WARM = "first stop with the server running, ms"
RECONNECT = "reconnect once the host is back, ms"

# Our figure, over a peer's where one is named, and the most that it may be.
TARGETS = [
    (LIST, "mcp-debugger", 0.2),
    (MEMORY, None, 20),
    (LIST_BYTES, None, 18_000),
    ("first stop, calls", None, 1),
    ("first stop, bytes", None, 900),
    (WARM, "polybugger", 0.6),
    (COLD, "mcp-debugger", 0.5),
    (COLD, "dap-mcp", 1),
    ("step, calls", None, 1),
    ("step, bytes", None, 250),
    ("step, ms", "polybugger", 0.06),
    ("step, ms", "raw DAP", 2),
    (RECONNECT, None, 100),
]


def measure(server):
    """Each figure that one run of this server gives, as (name, value)."""

    def job(name, work):
        server.calls = server.bytes = 0
        took, text = timed(work)
        assert "result" in text or "price" in text, text
        if server.calls:
            yield from [(f"{name}, calls", server.calls), (f"{name}, bytes", server.bytes)]
        return took

    listed, size = timed(server.connect)
    if size:
        yield from [(LIST, listed), (LIST_BYTES, size)]
        yield MEMORY, megabytes(server.sandbox.processes())
    yield COLD, listed + (yield from job("first stop", server.first_stop))
    for _ in range(STEPS):
        yield "step, ms", (yield from job("step", server.step))
    server.end()
    # dap-mcp runs one program for life, in a debugger that it starts beforehand.
    if server.name != "dap-mcp":
        yield WARM, timed(server.first_stop)[0]
        server.end()
    if isinstance(server, Ours):
        server.sandbox.run("reload")
        yield RECONNECT, timed(lambda: server.call("get_state"))[0]


def one_run(server):
    try:
        return list(measure(server))
    finally:
        server.close()
        server.sandbox.run("stop", "--all")
        for process in server.sandbox.processes():
            with suppress(psutil.Error):
                process.kill()


def main():
    samples = defaultdict(lambda: defaultdict(list))
    with scratch_sandbox() as sandbox:
        sandbox.write("job.py", PROGRAM)
        for kind in CONTENDERS:  # once unmeasured, to fill every cache
            one_run(kind(sandbox))
        for kind in CONTENDERS * ROUNDS:
            for figure, value in one_run(kind(sandbox)):
                samples[figure][kind.name].append(value)

    figures = {name: {who: median(by[who]) for who in by} for name, by in samples.items()}
    names = [kind.name for kind in CONTENDERS]
    print_table(["", *names], [[name, *map(by.get, names)] for name, by in figures.items()])
    rows = []
    for figure, peer, most in TARGETS:
        ours = figures[figure][Ours.name] / (figures[figure][peer] if peer else 1)
        label = f"{figure.rpartition(',')[0]}, over {peer}'s" if peer else figure
        rows.append([label, ours, most])
    check_targets(["", "debug-mcp"], rows)


main()
