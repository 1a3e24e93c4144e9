"""Threads that reach a breakpoint together are each reported, and steps end where they should."""

import itertools
import json
import shutil
from pathlib import Path

import pytest

from languages.samples import where
from support.replies import values

PROGRAMS = Path(__file__).with_name("programs")
TOGETHER = {
    "debugpy": ("together.py", 9),
    "lldb": ("together.c", 8),
    "gdb": ("together.c", 8),
    "delve": ("together.go", 9),
    "jdi": ("together.java", 9),
}
EVERY_ID = [str(id) for id in range(8)]


@pytest.fixture(params=TOGETHER)
def together(request, sandbox):
    """Eight threads pass one line, each with its own `id`."""
    file, line = TOGETHER[request.param]
    shutil.copy(PROGRAMS / file, sandbox.workspace)
    return {"program": file, "adapter": request.param, "timeout": 50}, file, line


def stops_to_the_end(agent, reply, tool="continue_execution"):
    stops = []
    while reply["state"] == "paused":
        stops.append(reply)
        reply = agent.call(tool, timeout=50)
    assert reply["exit_code"] == 0, reply
    return stops


def test_each_thread_has_its_stop(agent, together):
    launch, file, line = together
    first = agent.call("start_debugging", **launch, breakpoints=[f"{file}:{line}"])
    stops = stops_to_the_end(agent, first)
    assert sorted(values(stop["locals"])["id"] for stop in stops) == EVERY_ID
    assert {where(stop) for stop in stops} == {f"{file}:{line}"}


def test_a_condition_is_put_to_each_thread(agent, together):
    launch, file, line = together
    first = agent.call("start_debugging", **launch, breakpoints=[f"{file}:{line} if id % 2 == 1"])
    stops = stops_to_the_end(agent, first)
    assert sorted(values(stop["locals"])["id"] for stop in stops) == EVERY_ID[1::2]


def test_a_hit_condition_counts_each_thread(agent, together):
    launch, file, line = together
    agent.call("set_breakpoint", file=file, line=line, hit_condition="8")
    assert len(stops_to_the_end(agent, agent.call("start_debugging", **launch))) == 1


def test_a_logpoint_logs_each_thread(agent, together):
    launch, file, line = together
    agent.call("set_breakpoint", file=file, line=line, log_message="id={id}")
    output = agent.call("start_debugging", **launch)["output"]
    assert sorted(text[3:] for text in output if text.startswith("id=")) == EVERY_ID


def test_a_trace_has_a_row_for_each_thread(agent, together):
    launch, file, line = together
    agent.call("start_debugging", **launch, stop_on_entry=True)
    rows = agent.call("trace", file=file, line=line, watch=["id"], timeout=50)["rows"]
    assert sorted(row["text"].split(" | ")[1] for row in rows) == EVERY_ID


def test_a_step_loses_no_other_threads_hit(agent, together):
    launch, file, line = together
    reply = agent.call("start_debugging", **launch, breakpoints=[f"{file}:{line}"])
    hits = []
    for tool in itertools.cycle(["step", "continue_execution"]):
        hits += [values(reply["locals"])["id"]] if reply["reason"] == "breakpoint" else []
        before, (text, is_refused) = reply, agent.start(tool, timeout=50).outcome()
        assert not is_refused or "Delve cannot begin a step until" in text
        tool = "continue_execution" if is_refused else tool
        reply = agent.call(tool, timeout=50) if is_refused else json.loads(text)
        if reply["state"] == "exited":
            break
        if tool == "step" and reply["thread"] != before["thread"]:
            assert f"the step in thread {before['thread']} did not end" in " ".join(reply["notes"])
    assert sorted(hits) == EVERY_ID


def test_threads_that_wait_their_turn_forget_a_removed_breakpoint(agent, together):
    launch, file, line = together
    agent.call("start_debugging", **launch, breakpoints=[f"{file}:{line}"])
    agent.call("remove_breakpoints", all=True)
    assert agent.call("continue_execution")["exit_code"] == 0


def test_threads_that_wait_their_turn_obey_a_new_condition(agent, together):
    launch, file, line = together
    first = agent.call("start_debugging", **launch, breakpoints=[f"{file}:{line}"])
    agent.call("set_breakpoint", id=first["breakpoints"][0], condition="id % 2 == 1")
    seen, *later = [values(stop["locals"])["id"] for stop in stops_to_the_end(agent, first)]
    assert sorted(later) == [id for id in EVERY_ID[1::2] if id != seen]


def test_a_breakpoint_that_becomes_a_logpoint_counts_only_its_lines(agent, together):
    launch, file, line = together
    first = agent.call("start_debugging", **launch, breakpoints=[f"{file}:{line}"])
    agent.call("set_breakpoint", id=first["breakpoints"][0], log_message="id={id}")
    end = agent.call("continue_execution", timeout=50)
    logged = [text[3:] for text in end["output"] if text.startswith("id=")]
    assert sorted([values(first["locals"])["id"], *logged]) == EVERY_ID
    assert "logged 7 lines" in " ".join(end["notes"])


# In each, line 2 is inside the function that line 5 calls, and line 6 follows that.
CALLS = {
    "a.c": "int helper(int n) {\n  return n + 1;\n}\nint main(void) {\n  int r = helper(1);\n"
    "  return r - 2;\n}\n",
    "a.go": "package main; func helper(n int) int {\n  return n + 1\n}\nfunc main() {\n"
    "  r := helper(1)\n  println(r)\n}\n",
    "a.js": "function helper(n) {\n  return n + 1;\n}\nfunction main() {\n  const r = helper(1);\n"
    "  console.log(r);\n}\nmain();\n",
    "a.rb": "def helper(n)\n  n + 1\nend\ndef main\n  r = helper(1)\n  puts r\nend\nmain\n",
    "a.java": "class a { static int helper(int n) {\n  return n + 1;\n}\n"
    "public static void main(String[] args) {\n  int r = helper(1);\n  r++;\n} }\n",
    "a.py": "def helper(n):\n    return n + 1\n\ndef main():\n    r = helper(1)\n    print(r)\n"
    "main()\n",
}
STEPPERS = [("a.c", "gdb"), ("a.c", "lldb"), *((file, None) for file in list(CALLS)[1:])]
QUIET = [{"condition": "n == 99"}, {"hit_condition": "5"}, {"log_message": "n={n}"}]


@pytest.mark.parametrize("options", QUIET, ids=lambda options: next(iter(options)))
@pytest.mark.parametrize(("file", "adapter"), STEPPERS)
def test_a_step_passes_a_breakpoint_that_does_not_stop(sandbox, agent, file, adapter, options):
    sandbox.write(file, CALLS[file])
    agent.call("set_breakpoint", file=file, line=2, **options)
    agent.call(
        "start_debugging", program=file, adapter=adapter, breakpoints=[f"{file}:5"], timeout=50
    )
    stop = agent.call("step")
    assert (where(stop), stop["reason"]) == (f"{file}:6", "step")
    assert agent.call("continue_execution")["exit_code"] == 0


@pytest.mark.parametrize(("file", "adapter"), STEPPERS)
def test_a_step_out_passes_one_too(sandbox, agent, file, adapter):
    sandbox.write(file, CALLS[file])
    agent.call("set_breakpoint", file=file, line=2, hit_condition="5")
    agent.call(
        "start_debugging", program=file, adapter=adapter, breakpoints=[f"{file}:5"], timeout=50
    )
    place = agent.call("step", kind="out").get("location", {})
    assert place.get("file") != file or place["line"] > 6


# Line 4 calls the function of line 1, and line 5 follows it, in a loop.
LOOPS = {
    "a.c": "int twice(int n) { return 2 * n; }\nint main(void) { int r = 0;\n"
    "for (int i = 0; i < 3; i++) {\n r += twice(i);\n r += 1;\n}\nreturn 0; }\n",
    "a.go": "package main; func twice(n int) int { return 2 * n }\nfunc main() { r := 0\n"
    "for i := 0; i < 3; i++ {\n r += twice(i)\n r += 1\n}\n}\n",
    "a.js": "function twice(n) { return 2 * n; }\nlet r = 0;\n"
    "for (let i = 0; i < 3; i++) {\n r += twice(i);\n r += 1;\n}\n",
    "a.java": "class a { static int twice(int n) { return 2 * n; }\n"
    "public static void main(String[] args) { int r = 0;\n"
    "for (int i = 0; i < 3; i++) {\n r += twice(i);\n r += 1;\n}\n} }\n",
    "a.rb": "def twice(n) = 2 * n\nr = 0\nfor i in 0..2\n r += twice(i)\n r += 1\nend\n",
    "a.py": "def twice(n): return 2 * n\nr = 0\nfor i in range(3):\n r += twice(i)\n r += 1\n",
}


@pytest.mark.parametrize("options", [{"condition": "i == 99"}, {"log_message": "i={i}"}])
@pytest.mark.parametrize(("file", "adapter"), STEPPERS)
def test_a_step_ends_on_a_breakpoint_that_does_not_stop(sandbox, agent, file, adapter, options):
    """The host judges the first hit, and the debugger those after it."""
    sandbox.write(file, LOOPS[file])
    agent.call("set_breakpoint", file=file, line=5, **options)
    launch = {"program": file, "adapter": adapter, "breakpoints": [f"{file}:4"], "timeout": 50}
    reply, output = agent.call("start_debugging", **launch), []
    for _ in range(3):
        assert where(reply) == f"{file}:4"
        stepped, reply = agent.call("step"), agent.call("continue_execution")
        assert (where(stepped), stepped["reason"]) == (f"{file}:5", "step")
        output += stepped.get("output", []) + reply.get("output", [])
    assert reply["exit_code"] == 0
    assert output == (["i=0", "i=1", "i=2"] if "log_message" in options else [])


def test_another_call_of_an_async_function_is_shown_whole(sandbox, agent):
    sandbox.write(
        "a.js",
        """
        async function handle(n) {
          await new Promise((done) => setTimeout(done, 50));
          return n;
        }
        for (const n of [10, 20]) handle(n);
        """,
    )
    agent.call("start_debugging", program="a.js", breakpoints=["a.js:2"], timeout=50)
    assert values(agent.call("continue_execution")["locals"]) == {"n": "20"}


def test_a_step_over_an_await_passes_quiet_breakpoints_in_other_calls(sandbox, agent):
    sandbox.write(
        "a.js",
        """
        function next(x) {
          return x + 1;
        }
        async function work(name, delay) {
          await new Promise((done) => setTimeout(done, delay));
          console.log(name, next(1));
        }
        work("fast", 100), work("slow", 600);
        """,
    )
    agent.call("set_breakpoint", file="a.js", line=2, hit_condition="99")
    agent.call("start_debugging", program="a.js", breakpoints=["a.js:5 if name == 'slow'"])
    stop = agent.call("step")
    assert (where(stop), values(stop["locals"])["name"]) == ("a.js:6", "'slow'")
    assert not stop.get("notes")


def test_a_trace_counts_each_thread_where_a_breakpoint_stands_too(agent, together):
    launch, file, line = together
    agent.call("set_breakpoint", file=file, line=line)
    agent.call("start_debugging", **launch, stop_on_entry=True)
    assert agent.call("trace", file=file, line=line, watch=["id"], timeout=50)["total_rows"] == 8
