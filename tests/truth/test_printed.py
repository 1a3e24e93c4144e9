"""Output is the program's: its progress bars, waiting for it, and searching it."""

import os
import random
import re

import psutil
import pytest

from debug_mcp_daemon.sessions.output import Output

BAR = """
    import sys
    for i in range(1, 201): sys.stderr.write(f"\\r{i // 2:3d}%|{'#' * (i // 5):40}| {i}/200")
    print(" FAILED: disk full", file=sys.stderr)
"""
LAST_STATE = f"100%|{'#' * 40}| 200/200 FAILED: disk full"


def test_a_progress_bar_shows_its_last_state(sandbox, agent):
    sandbox.write("p.py", BAR)
    assert agent.call("start_debugging", program="p.py")["output"] == [LAST_STATE]
    assert agent.call("read_output", grep="FAILED")["lines"] == [{"number": 0, "text": LAST_STATE}]
    assert agent.call("run_in_terminal", command="python p.py")["output"] == [LAST_STATE]
    agent.call("stop_task", name="terminal")


def test_a_bar_that_is_drawn_with_backspaces_shows_its_last_state(sandbox, agent):
    source = r"""
        print("copying", end=" ")
        for share in (0, 50, 100): print(f"{share:3}%", end="\b" * 4)
        print("\nold\b\b\b\rnew 1\b2")
    """
    sandbox.write("p.py", source)
    assert agent.call("start_debugging", program="p.py")["output"] == ["copying 100%", "new 2"]


def test_a_rewritten_line_does_not_depend_on_how_it_arrives():
    chance = random.Random(3)
    for _ in range(300):
        states = [[letter * chance.choice([1, 2, 30_000]) for letter in "abcdef"] for _ in "123"]
        ends = ["\n", "\r\n", "\r\r\n", "\r\x1b[0m\n"]
        text = "".join(
            chance.choice(["\r", "\r\x1b[2K"]).join(line) + chance.choice(ends) for line in states
        )
        returns = [found.start() + chance.randrange(6) for found in re.finditer("\r", text)]
        cuts = sorted(chance.choices(returns, k=chance.choice([0, 3, 40])))
        output = Output(10)
        for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
            output.write(text[start:end])
        assert [line for _, line in output.read()] == [line[-1] for line in states]


def test_the_end_of_a_long_line_can_be_found(sandbox, agent):
    sandbox.write("a.py", "print('start', 'x' * 50_000, 'FAILED')\n")
    agent.call("start_debugging", program="a.py")
    [line] = agent.call("read_output", grep="FAILED")["lines"]
    assert line["text"].startswith("start x") and line["text"].endswith("x FAILED")
    assert "more characters" in line["text"]
    [line] = agent.call("read_output", max_chars=60_000)["lines"]
    assert line["text"] == f"start {'x' * 50_000} FAILED"


# As a reloader does, it replaces its worker. Here a line of input stands for the edit.
RELOADER = """
    import subprocess, sys
    for version in (1, 2):
        code = f"print('version {version}: startup complete'); import time; time.sleep(600)"
        worker = subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.DEVNULL)
        open("edit").read()
        worker.kill(); worker.wait()
"""


@pytest.mark.parametrize("kind", ["session", "terminal"])
def test_fresh_waits_for_a_line_that_is_printed_from_now_on(sandbox, agent, kind):
    sandbox.write("serve.py", RELOADER)
    os.mkfifo(edit := sandbox.workspace / "edit")
    wait = {"until_output": "startup complete"}
    if kind == "session":
        agent.call("start_debugging", program="serve.py", **wait)
    else:
        agent.call("run_in_terminal", command="python serve.py", **wait)
        wait["session"] = "terminal"
    assert "reason" not in agent.call("wait_for_stop", **wait)
    assert "within" in agent.call("wait_for_stop", **wait, fresh=True, timeout=0.3)["reason"]
    edit.write_text("")
    reloaded = agent.call("wait_for_stop", **wait, fresh=True)
    assert (reloaded["state"], reloaded["output"]) == ("running", ["version 2: startup complete"])
    assert "reason" not in reloaded
    edit.unlink()
    if kind == "terminal":
        agent.call("stop_task", name="terminal")
    assert "goes with until_output" in agent.fails("wait_for_stop", fresh=True)


def test_a_pattern_is_refused_before_it_takes_the_hosts_memory(sandbox, agent):
    sandbox.write("a.py", "print('2026-01-02 10.0.0.1 hello')\n")
    agent.call("start_debugging", program="a.py")
    host = psutil.Process(sandbox.hosts()[0]["pid"])
    before = host.memory_info().rss
    for pattern in [
        "(?:(?:a{300}){300}){300}",
        "(?x)(?:(?:a{3 0 0}) {300,}) {300}",
        "(?x)(?:(?:a{300})#\n{300})#\n{300}",
        "a{4000000000}",
        "a{" + "9" * 5000 + "}",
        "(" * 40 + "a" + ")+" * 40,
        "(" * 4000 + ")" * 4000,
        "(?R)",
        "(?au)",
        "[",
    ]:
        assert '"grep ' in agent.fails("read_output", grep=pattern), pattern
    assert host.memory_info().rss - before < 100_000_000
    for pattern in (r"\d{4}-\d{2}-\d{2}", r"(\d{1,3}\.){3}\d+", r"^.{0,5000}(\w+)+o$", r"\p{L}"):
        assert agent.call("read_output", grep=pattern)["matches"] == 1
