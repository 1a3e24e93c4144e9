"""Measures us alone: at ten times the usual size, over 500 sessions, and on a CPU-bound program.

Name `growth`, `leaks`, `slowdown` or `recording` to run just that part.
"""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import psutil
import pytest
from measuring import megabytes, print_table, scratch_sandbox, timed

from support import pythons, tools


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


SUITE = """\
import os, pytest, sys, time
os.chdir({project!r})
sys.path[:0] = [os.getcwd(), os.path.abspath("src")]
began = time.process_time()
pytest.main(["-q", "-p", "no:cacheprovider", {tests!r}])
print(time.process_time() - began)
"""
SUITES = {
    "more_itertools-10.8.0": "tests/test_more.py",
    "cachetools-6.2.6": "tests",
    "toolz-1.2.0": "toolz/tests",
}
CHILDREN = """\
import subprocess, sys, time
began = time.perf_counter()
for _ in range(100):
    subprocess.run([sys.executable, "-c", "pass"], check=True)
print(time.perf_counter() - began)
"""
VERSIONS = ["3.11", "3.13"]
COSTS = {
    "no breakpoint": ("hot.py", []),
    "a breakpoint elsewhere in the hot file": ("hot.py", ["hot.py:10"]),
    "an unhit breakpoint in the hot function": ("hot.py", ["hot.py:6"]),
    "a false condition in its inner loop": ("hot.py", ["hot.py:7 if n < 0"]),
    "more-itertools' tests, no breakpoint": ("suite.py", []),
    "100 short subprocesses, wall time": ("children.py", []),
}


def paths():
    return map(pythons.path, VERSIONS)


def seconds(sandbox, agent, python, program, **options):
    """Alone and debugged, taking turns. Each program prints its own time."""
    env = {
        "PYTHONPATH": str(Path(pytest.__file__).parents[1]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    env = env if program == "suite.py" else {}
    for _ in range(5 if program == "hot.py" else 3):
        printed = subprocess.check_output(
            [python, program], cwd=sandbox.workspace, env=sandbox.environment(env)
        )
        end = agent.call(
            "start_debugging",
            program=program,
            env=env,
            adapter_config={"python": python},
            timeout=50,
            **options,
        )
        while end["state"] != "exited":
            end = agent.call("wait_for_stop", timeout=50)
        yield float(printed.split()[-1]), float(end["output"][-1])


def cost(*run, **options):
    return median(debugged / alone for alone, debugged in seconds(*run, **options))


def write_programs(sandbox, project="more_itertools-10.8.0"):
    library = tools.require("pythons", f"projects/{project}")
    shutil.copytree(library, sandbox.workspace / project, dirs_exist_ok=True)
    suite = SUITE.format(project=project, tests=SUITES[project])
    for name, source in {"hot.py": HOT, "suite.py": suite, "children.py": CHILDREN}.items():
        sandbox.write(name, source)


def slowdown():
    with scratch_sandbox() as sandbox:
        write_programs(sandbox)
        agent, rows = sandbox.agent(format="json"), []
        for name, (program, places) in COSTS.items():
            costs = (cost(sandbox, agent, each, program, breakpoints=places) for each in paths())
            rows.append([name, *costs])
        print_table(["times the program alone", *VERSIONS], rows)


LONG_TEST = """\
def digit_sum(n):
    total = 0
    while n:
        total += n % 10
        n //= 10
    return total

def test_long():
    total = 0
    for number in range({calls}):
        total += digit_sum(10_000 + number % 90_000)
    assert total == 0
"""
LINES_A_CALL = 20
# hot.py makes 100,000 calls of 5 lines each, and runs 3 more for each digit of their numbers.
HOT_LINES = sum(5 + 3 * len(str(number)) for number in range(100_000))


def microseconds_a_line(*run):
    added = (debugged - alone for alone, debugged in seconds(*run, "hot.py", record=True))
    return median(added) / HOT_LINES * 1e6


def why_seconds(sandbox, agent, lines):
    sandbox.write("test_long.py", LONG_TEST.format(calls=lines // LINES_A_CALL))

    def ask():
        answer = agent.call("why", test="test_long.py")
        assert answer["came_from"], answer
        agent.call("stop_debugging")

    return median(timed(ask)[0] for _ in range(3)) / 1000


def recording():
    with scratch_sandbox() as sandbox:
        write_programs(sandbox)
        agent = sandbox.agent(format="json")
        line = [microseconds_a_line(sandbox, agent, each) for each in paths()]
        rows, suite = [["µs added to a line", *line, 3]], []
        for project in SUITES:
            write_programs(sandbox, project)
            suite += [cost(sandbox, agent, each, "suite.py", record=True) for each in paths()]
            rows.append([f"times the tests of {project}", *suite[-len(VERSIONS) :], 10])
        print_table(["recording", *VERSIONS, "at most"], rows)

        usual, longer = (why_seconds(sandbox, agent, lines) for lines in (300_000, 3_000_000))
        rows = [["300,000", usual, 5], ["3,000,000", longer, 10 * usual]]
        print_table(["why on a test of so many lines", "s, launch included", "at most"], rows)
        print(f"The host then held {megabytes([host_of(sandbox)]):.0f} MB")

        sandbox.write("long.py", "def count():\n    for n in range(500):\n        m = n\ncount()\n")
        took, trace = timed(lambda: agent.call("trace", function="count", program="long.py"))
        print(f"A trace of {trace['total_rows']:,} lines, launch included: {took / 1000:.1f} s")
    if max(line) > 3 or max(suite) > 10 or usual > 5 or longer > 10 * usual:
        sys.exit("A target was missed.")


for part in (growth, leaks, slowdown, recording):
    if part.__name__ in sys.argv or len(sys.argv) == 1:
        part()
