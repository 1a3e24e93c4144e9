"""A recording agrees with the program run alone: its lines, its values and who wrote them."""

import itertools
import json
import os
import re
import subprocess
from collections import defaultdict

import pytest

from recording.random_programs import CONTAINERS, Program
from support import pythons

PROGRAMS = int(os.environ.get("RANDOM_PROGRAMS", 4))
VERSIONS = ["3.8", "3.9", "3.11", "3.12.1", "3.13", pythons.NEWEST, "3.14t"]
# Python's own account of the lines of each call, in the order in which the calls began.
TRACER = """
    import json, linecache, sys
    calls, JUMPS = {}, ("return", "break", "continue")
    def note(frame, event, _):
        line, before = frame.f_lineno, calls[frame]
        # Before 3.10 a jump through a `finally` is reported again after it.
        is_jump = linecache.getline(frame.f_code.co_filename, line).strip() in JUMPS
        if event == "line" and not (is_jump and before[-1] != line - 1):
            before.append(line)
        return note
    def begin(frame, *_):
        if frame.f_code.co_name in ("f0", "f1", "f2", "f3"):
            calls.setdefault(frame, [])
            return note
    sys.settrace(begin)
    __import__(sys.argv[1])
    sys.settrace(None)
    print(json.dumps([(frame.f_code.co_name, lines) for frame, lines in calls.items()]))
"""


def run_alone(sandbox, python, module):
    """Each probe's last value, and each function's calls."""
    command = [python, "-B", "tracer.py", module]
    *printed, calls = subprocess.check_output(
        command, cwd=sandbox.workspace, text=True
    ).splitlines()
    values = {int(line): value for _, _, line, value in (each.split(" ", 3) for each in printed)}
    by_function = defaultdict(list)
    for name, lines in json.loads(calls):
        by_function[name].append(once_each(lines))
    return values, by_function


def once_each(lines):
    """Some versions report a comprehension's line for each item."""
    return [line for line, _ in itertools.groupby(lines)]


def traced_lines(agent, call):
    agent.call("trace", call=call)
    rows = agent.call("read_output", source="trace", since=0, max_chars=1_000_000)["lines"]
    return once_each(int(m[1]) for row in rows if (m := re.match(r" (\d+) \|", row["text"])))


@pytest.mark.parametrize("version", VERSIONS)
def test_lines_values_and_last_writers(sandbox, program, version):
    python, first = pythons.path(version), VERSIONS.index(version) * PROGRAMS
    made = {f"p{seed}": Program(seed) for seed in range(first, first + PROGRAMS)}
    for name, each in made.items():
        sandbox.write(f"{name}.py", "\n".join(each.source))
        sandbox.write(f"{name}_twin.py", "\n".join(each.twin))
    sandbox.write("tracer.py", TRACER)
    sandbox.write("main.py", f"import {', '.join(made)}")
    end = program.call(
        "start_debugging", program="main.py", record=True, adapter_config={"python": python}
    )
    assert end["exit_code"] == 0

    checked = 0
    for name, each in made.items():
        values, calls = run_alone(sandbox, python, name)
        writers, _ = run_alone(sandbox, python, f"{name}_twin")
        for function, runs in calls.items():
            found = program.call("get_calls", function=f"{name}.{function}", max_chars=1_000_000)
            latest_first = [traced_lines(program, row["id"]) for row in found["calls"][:3]]
            assert (len(found["calls"]), latest_first) == (len(runs), runs[::-1][:3]), name
        for line, value in values.items():
            expression, place = each.probes[line], f"{name}.py:{line}"
            answer = program.call("why", expression=expression, at=place)
            shown = answer["summary"].partition(" = ")[2].partition(" after ")[0]
            assert value.startswith(shown[:-4]) if "..." in shown else shown == value, place
            if expression not in CONTAINERS:
                assert answer["came_from"][0]["line"] == int(writers[line]), place
            checked += 1
    assert checked > 5 * PROGRAMS
