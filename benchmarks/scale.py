"""Measures us alone: at ten times the usual size, over 500 sessions, and on a CPU-bound program.

Name `growth`, `leaks` or `slowdown` to run just that part.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psutil
from measuring import megabytes, print_table, scratch_sandbox, timed


def stop_in(sandbox, source):
    """An agent, paused at the last line of this program."""
    sandbox.write("job.py", source)
    agent = sandbox.agent()
    line = source.count("\n")
    assert "paused" in agent.call(
        "start_debugging", program="job.py", breakpoints=[f"job.py:{line}"]
    )
    return agent


def breakpoints(sandbox, size):
    sandbox.write("job.py", "def never():\n" + "    x = 1\n" * size + "pass\n")
    places = [f"job.py:{line}" for line in range(2, size + 3)]
    agent = sandbox.agent()

    def start():
        agent.call("start_debugging", program="job.py", breakpoints=places)
        agent.call("stop_debugging")

    return start


def threads(sandbox, size):
    agent = stop_in(
        sandbox,
        "import threading\nidle = threading.Event()\n"
        f"for _ in range({size}): threading.Thread(target=idle.wait, daemon=True).start()\npass\n",
    )
    return lambda: agent.call("get_stack", all_threads=True)


def frames(sandbox, size):
    source = f"def down(n):\n    return down(n - 1) if n else spin()\ndef run(): down({size})\n"
    sandbox.write("deep.py", source + "def spin():\n    while True:\n        n = 1\n")
    agent = stop_in(sandbox, "import deep\ndeep.run()\n")
    agent.call("continue_execution", until="deep.py:6")
    return lambda: agent.call("step")


def local_variables(sandbox, size):
    body = "".join(f"v{n} = [{n}]; " for n in range(size))
    agent = stop_in(sandbox, f"{body}\nwhile True:\n    n = 1\n")
    return lambda: agent.call("step")


def output_lines(sandbox, size):
    sandbox.write("job.py", f"print('a line of output\\n' * {size})\n")
    agent = sandbox.agent()
    return lambda: agent.call("start_debugging", program="job.py")


def clients(sandbox, size):
    stop_in(sandbox, "pass\n")
    agents = [sandbox.agent() for _ in range(size)]

    def ask_all():
        with ThreadPoolExecutor(size) as pool:
            list(pool.map(lambda agent: agent.call("get_state"), agents))

    return ask_all


def registry_entries(sandbox, size):
    for number in range(size - 1):
        folder = sandbox.directory / f"other{number}"
        (folder / ".git").mkdir(parents=True)
        sandbox.run("call", "get_state", cwd=folder)
    return lambda: sandbox.run("call", "get_state")


JOBS = [
    (breakpoints, 20, "start and stop"),
    (threads, 10, "get_stack all_threads"),
    (frames, 50, "step"),
    (local_variables, 20, "step"),
    (output_lines, 100_000, "run to the end"),
    (clients, 4, "get_state from each"),
    (registry_entries, 4, "`debug-mcp call`"),
]


def host_of(sandbox):
    [pid] = [h["pid"] for h in sandbox.hosts() if h["folders"] == [str(sandbox.workspace)]]
    return psutil.Process(pid)


def growth():
    rows = []
    for job, usual, what in JOBS:
        times, memory = [], []
        for size in (usual, 10 * usual):
            with scratch_sandbox() as sandbox:
                work = job(sandbox, size)
                times.append(median([timed(work)[0] for _ in range(8)][1:]))
                memory.append(megabytes([host_of(sandbox)]))
        rows.append([f"{usual:,} {job.__name__.replace('_', ' ')}", what, *times, *memory])
    print_table(["usual size", "job", "ms", "ms at 10x", "host MB", "MB at 10x"], rows)


def leaks():
    rows = []
    with scratch_sandbox() as sandbox:
        agent = stop_in(sandbox, "print('hello')\npass\n")
        host = host_of(sandbox)
        for number in range(1, 501):
            agent.call("stop_debugging" if number % 2 else "continue_execution")
            if number in (20, 100, 300, 500):
                rows.append([number, f"{megabytes([host]):.1f}", host.num_fds()])
            agent.call("start_debugging", program="job.py", breakpoints=["job.py:2"])
    print_table(["sessions", "host MB", "open files"], rows)


HOT = """\
import time
def digit_sum(n):
    total = 0
    while n:
        if n < 0:
            raise ValueError
        total, n = total + n % 10, n // 10
    return total
def unused():
    pass
began = time.process_time()
for number in range(100_000):
    digit_sum(number)
print(time.process_time() - began)
"""


def slowdown():
    """Of the Python that runs this benchmark, or of the one that `PYTHON` names."""
    python = os.environ.get("PYTHON") or sys.executable
    with scratch_sandbox() as sandbox:
        program = sandbox.write("hot.py", HOT)
        agent = sandbox.agent(format="json")

        def debugged(*places):
            config = {"python": python}
            end = agent.call(
                "start_debugging", program="hot.py", breakpoints=places, adapter_config=config
            )
            return float(end["output"][0])

        runs = {
            "no debugger": lambda: float(subprocess.check_output([python, program])),
            "no breakpoint": debugged,
            "a breakpoint in the hot file": lambda: debugged("hot.py:10"),
            "a breakpoint in the hot function": lambda: debugged("hot.py:6"),
        }
        seconds = {name: median(run() for _ in range(3)) for name, run in runs.items()}
        plain = seconds["no debugger"]
        version = subprocess.check_output([python, "--version"], text=True).strip()
        print_table([version, "CPU s", "times"], [[n, s, s / plain] for n, s in seconds.items()])

        sandbox.write("long.py", "def count():\n    for n in range(500):\n        m = n\ncount()\n")
        took, trace = timed(lambda: agent.call("trace", function="count", program="long.py"))
        print(f"\nA trace of {trace['total_rows']:,} lines, launch included: {took / 1000:.1f} s")


for part in (growth, leaks, slowdown):
    if part.__name__ in sys.argv or len(sys.argv) == 1:
        part()
