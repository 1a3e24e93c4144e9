"""Threads, tasks and comprehensions, none of which may hide a stop or add one."""

import subprocess

import pytest

from support import pythons
from support.replies import values

VERSIONS = ["3.9", pythons.OWN, "3.12.1", pythons.NEWEST]


def lines_to_the_end(program, reply, tool="continue_execution", **arguments):
    lines = []
    while reply["state"] == "paused":
        lines.append(reply["location"]["line"])
        reply = program.call(tool, **arguments)
    assert reply["exit_code"] == 0, reply
    return lines


@pytest.mark.parametrize(("version", "count"), [(pythons.OWN, 200), ("3.9", 20), ("3.13", 20)])
def test_no_thread_of_many_is_left_stranded(sandbox, program, version, count):
    sandbox.write(
        "a.py",
        f"""
        from concurrent.futures import ThreadPoolExecutor
        import threading
        barrier = threading.Barrier({count})
        def double(i):
            barrier.wait()
            return i * 2
        with ThreadPoolExecutor({count}) as pool: list(pool.map(double, range({count})))
        """,
    )
    reply = program.call(
        "start_debugging",
        program="a.py",
        breakpoints=["a.py:6"],
        adapter_config=pythons.config(version),
    )
    seen = []
    while reply["state"] == "paused":
        seen.append(int(values(reply["locals"])["i"]))
        reply = program.call("continue_execution")
    assert (sorted(seen), reply["exit_code"]) == (list(range(count)), 0)


# Each hit has its own number. The program holds up one part of pydevd, as a busy machine may.
HELD_UP = """
import random, sys, threading, time
def work(first):
    for number in range(first, first + 3):
        time.sleep(dice.random() / 20)
        hits.append(number)
def held_up(*args, **options):
    time.sleep(dice.choice([0, 0, 0.1, 0.3]))
    return part(*args, **options)
dice, hits = random.Random(0), []
debugger = sys.modules["pydevd"].get_global_debugger()
lifecycle = sys.modules["_pydevd_bundle.pydevd_thread_lifecycle"]
owner = debugger if hasattr(debugger, sys.argv[1]) else lifecycle
part = getattr(owner, sys.argv[1])
held_up.__code__ = held_up.__code__.replace(co_filename=lifecycle.__file__)  # so it is not traced
setattr(owner, sys.argv[1], held_up)
threads = [threading.Thread(target=work, args=(first,)) for first in range(0, 18, 3)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
"""


@pytest.mark.parametrize("version", [pythons.OWN, "3.13"])
@pytest.mark.parametrize(
    ("part", "tool"), [("do_wait_suspend", "continue_execution"), ("internal_run_thread", "step")]
)
def test_no_hit_is_lost_while_threads_are_slow_to_halt_or_resume(
    sandbox, program, version, part, tool
):
    sandbox.write("a.py", HELD_UP)
    reply = program.call(
        "start_debugging",
        program="a.py",
        args=[part],
        breakpoints=["a.py:5"],
        adapter_config=pythons.config(version),
    )
    seen = []
    while reply["state"] == "paused":
        if is_hit := reply["location"]["line"] == 5:
            seen.append(int(program.call("evaluate", expression="number")["result"]["value"]))
        reply = program.call(tool if is_hit else "continue_execution")
    assert (sorted(seen), reply["exit_code"]) == (list(range(18)), 0)


def test_two_threads_at_two_breakpoints(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import threading
        barrier = threading.Barrier(2)
        def f():
            barrier.wait()
            x = 1
        def g():
            barrier.wait()
            y = 2
        threads = [threading.Thread(target=t) for t in (f, g)]
        [t.start() for t in threads]
        [t.join() for t in threads]
        """,
    )
    first = program.call("start_debugging", program="a.py", breakpoints=["a.py:5", "a.py:8"])
    assert sorted(lines_to_the_end(program, first)) == [5, 8]


def test_a_step_that_waits_for_another_thread_gives_way_to_its_hit(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import threading
        def work(n):
            print(n)
        thread = threading.Thread(target=work, args=(7,))
        thread.start(), thread.join()
        """,
    )
    program.call("start_debugging", program="a.py", breakpoints=["a.py:5", "a.py:3"])
    stop = program.call("step")
    assert values(stop["locals"]) == {"n": "7"}
    assert stop["notes"] == ["another thread stopped first: the step in thread 1 did not end"]
    assert program.call("continue_execution")["exit_code"] == 0


@pytest.mark.parametrize("version", [pythons.OWN, pythons.NEWEST])
def test_another_task_that_stops_first_is_named_and_shown_whole(sandbox, program, version):
    sandbox.write(
        "app.py",
        """
        import asyncio
        async def handle(n):
            await asyncio.sleep(0.05)
            return n
        async def main():
            print(await asyncio.gather(handle(10), handle(20)))
        asyncio.run(main())
        """,
    )
    first = program.call(
        "start_debugging",
        program="app.py",
        breakpoints=["app.py:3"],
        adapter_config=pythons.config(version),
    )
    stop = program.call("step")
    assert (values(stop["locals"]), "changed" in stop) == ({"n": "20"}, False)
    assert stop["task"] != first["task"]
    assert stop["notes"] == [
        f"another task stopped first: the step in task {first['task']} did not end"
    ]


COMPREHENSIONS = """
def main():
    rows = [i * 2 for i in range(5000)]
    pairs = {i: [j for j in range(3)] for i in range(50)}
    total = sum(i for i in rows)
    return total
main()
"""


@pytest.fixture(params=VERSIONS)
def launch(request, sandbox):
    sandbox.write("app.py", COMPREHENSIONS)
    return {"program": "app.py", "adapter_config": pythons.config(request.param)}


def test_a_trace_has_a_comprehension_once(program, launch):
    program.call("start_debugging", **launch, breakpoints=["app.py:6"])
    rows = program.call("trace", function="main", max_steps=200)["rows"]
    assert [row["text"].split()[0] for row in rows] == ["main()", "2", "3", "4", "5", "returned"]


@pytest.mark.parametrize("kind", ["over", "into"])
def test_a_step_leaves_the_line_of_a_comprehension(program, launch, kind):
    program.call("start_debugging", **launch, breakpoints=["app.py:2", "app.py:3"])
    assert [program.call("step", kind=kind)["location"]["line"] for _ in range(3)] == [3, 4, 5]


def test_a_breakpoint_on_a_comprehension_hits_once(program, launch):
    program.call("set_breakpoint", file="app.py", line=3, log_message="here")
    first = program.call("start_debugging", **launch, breakpoints=["app.py:2", "app.py:4 if True"])
    assert lines_to_the_end(program, first) == [2, 4]
    assert program.call("list_breakpoints")["breakpoints"][0]["hits"] == 1


@pytest.mark.parametrize("version", VERSIONS)
def test_a_breakpoint_inside_a_comprehension_hits_for_each_item(sandbox, program, version):
    sandbox.write(
        "app.py", "def main():\n  return [\n    str(i)\n    for i in range(3)\n  ]\nmain()\n"
    )
    first = program.call(
        "start_debugging",
        program="app.py",
        breakpoints=["app.py:3"],
        adapter_config=pythons.config(version),
    )
    assert lines_to_the_end(program, first) == [3, 3, 3]


@pytest.mark.parametrize("version", [*VERSIONS, "3.13"])
def test_a_loop_on_one_line_hits_in_each_round(sandbox, program, version):
    sandbox.write("app.py", "seen = []\nfor i in range(4): seen.append(i)\nprint(seen)\n")
    launch = {"program": "app.py", "adapter_config": pythons.config(version)}
    stop = program.call("start_debugging", **launch, breakpoints=["app.py:2 if len(seen) == 2"])
    assert values(stop["locals"])["seen"] == "[0, 1]"
    program.call("remove_breakpoints", all=True)
    assert values(program.call("step")["changed"])["seen"] == "[0, 1, 2]"


LOOPS = """
def loops(n):
    while n < 3: n += 1
    while n < 6:
        n += 1
    for i in range(3): n += i
    for i in range(3):
        if i == 1: continue
        for j in range(2): n += j
    while True:
        n -= 4
        if n < 0: break
loops(0)
"""
# Prints each line of `loops` that Python itself reports.
TRACER = """
import runpy, sys
def trace(frame, event, _):
    if (frame.f_code.co_name, event) == ("loops", "line"): print(frame.f_lineno)
    return trace
sys.settrace(trace)
runpy.run_path("app.py")
"""


@pytest.mark.parametrize("version", [*VERSIONS, "3.13"])
def test_loops_hit_and_step_as_python_traces_them(sandbox, program, version):
    sandbox.write("app.py", LOOPS)
    traced = subprocess.check_output([pythons.path(version), "-c", TRACER], cwd=sandbox.workspace)
    expected = [int(line) for line in traced.split()]
    launch = {"program": "app.py", "adapter_config": pythons.config(version)}
    program.call("start_debugging", **launch, breakpoints=["app.py:12"])
    stepped = [program.call("step", kind="into"), *(program.call("step") for _ in expected[1:])]
    assert [stop["location"]["line"] for stop in stepped] == expected
    program.call("stop_debugging")
    program.call("remove_breakpoints", all=True)
    everywhere = [f"app.py:{line}" for line in range(2, 12)]
    first = program.call("start_debugging", **launch, breakpoints=everywhere)
    assert lines_to_the_end(program, first) == expected
