"""Kills hosts, bridges, adapters and programs at random moments, under several clients.

The long run: DEBUG_MCP_FAULT_ROUNDS=200 scripts/test tests/hosting/test_faults.py -s
"""

import json
import os
import random
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from hosting.scenes import posix_only, registry_file
from support.agent import ERAS, PATIENCE

ROUNDS = int(os.environ.get("DEBUG_MCP_FAULT_ROUNDS", "8"))
SEED = int(os.environ.get("DEBUG_MCP_FAULT_SEED", "1"))
VICTIMS = ["host", "bridge", "adapter", "debuggee"]
LOOP = """
    import subprocess, sys, time
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(999)"], start_new_session=True)
    def mark(number):
        with open("marks", "a") as marks:
            marks.write(f"{number}\\n")
    while True:
        time.sleep(0.01)
"""


class FaultRun:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.random = random.Random(SEED)
        self.agents = [sandbox.agent(format="json", era=era) for era in [*ERAS, "stateless"]]
        self.tally = Counter()
        self.confirmed_lines = set()
        self.confirmed_marks = set()
        self.numbers = iter(range(1, 10 * ROUNDS))
        sandbox.write("loop.py", LOOP)
        # Our own way of running Python has no adapter process to kill. debugpy's usual way has.
        adapter = json.dumps([sys.executable, "-m", "debugpy.adapter"])
        sandbox.state.mkdir(exist_ok=True)
        (sandbox.state / "config.toml").write_text(f"[adapters.stdio]\ncommand = {adapter}\n")
        sandbox.write("unused.py", "".join(f"x = {n}\n" for n in range(10 * ROUNDS)))

    def play_round(self, victim):
        host, debuggee = self.ensure_session("stdio" if victim == "adapter" else None)
        calls = [(agent, *self.start_call(agent)) for agent in self.agents for _ in range(2)]
        # One client is always in the middle of a line when the fault strikes.
        slow = self.random.choice(self.agents)
        rest, split_response = self.begin_line(slow)
        time.sleep(self.random.choice([0, 0.002, 0.01, 0.05]) * self.random.random())

        killed = self.random.choice(self.agents) if victim == "bridge" else None
        with suppress(psutil.NoSuchProcess):  # a restart may have ended it already
            if pid := self.find(victim, host, debuggee, killed):
                psutil.Process(pid).kill()
                self.tally[f"killed: {victim}"] += 1
        if slow is not killed:
            slow.write(rest)
            assert "result" in split_response.result(PATIENCE)
            self.tally["answered: line split by the fault"] += 1

        for agent, call, confirm in calls:
            if agent is killed and call.response.exception(PATIENCE):
                self.tally["lost with their own bridge"] += 1
            else:
                self.count(call, confirm)
        if killed:
            self.agents[self.agents.index(killed)] = self.sandbox.agent("json", era=killed.era)
        self.agents[0].start("get_state").outcome()  # which may meet a host that is still dying
        listed = self.agents[0].call("list_breakpoints", max_chars=100_000)["breakpoints"]
        assert self.confirmed_lines <= {each["line"] for each in listed}

    def ensure_session(self, adapter):
        agent = self.agents[0]
        # Half of the rounds begin afresh, so that no round depends on the damage before it.
        for session in (session for host in self.sandbox.hosts() for session in host["sessions"]):
            if self.random.random() < 0.5 and session["state"] == "paused" and not adapter:
                break
            agent.start("stop_debugging", session=session["id"]).outcome()
        else:
            places = ["loop.py:7"]
            agent.call(
                "start_debugging",
                program="loop.py",
                breakpoints=places,
                adapter=adapter,
                timeout=50,
            )
        [host] = self.sandbox.hosts()
        return host["pid"], next((session["pid"] for session in host["sessions"]), None)

    def start_call(self, agent):
        """Gives the call, and what to remember if it succeeds."""
        number = next(self.numbers)
        match self.random.choice(["breakpoint", "mark", "step", "continue", "stack", "start"]):
            case "breakpoint":
                call = agent.start("set_breakpoint", file="unused.py", line=number)
                return call, lambda: self.confirmed_lines.add(number)
            case "mark":
                call = agent.start("evaluate", expression=f"mark({number})")
                return call, lambda: self.confirmed_marks.add(number)
            case "step":
                return agent.start("step", timeout=2), None
            case "continue":
                return agent.start("continue_execution", timeout=2), None
            case "start" if self.random.random() < 0.3:
                return agent.start("restart_debugging", timeout=2), None
        return agent.start("get_variables"), None

    def begin_line(self, agent):
        """Write the first part of a request. Gives the rest, and its future response."""
        request_id, line = agent.compose("tools/list")
        cut = self.random.randrange(1, len(line))
        agent.write(line[:cut])
        return line[cut:], agent.expect(request_id)

    def find(self, victim, host, debuggee, agent):
        match victim:
            case "host":
                return host
            case "bridge":
                return agent.process.pid
            case "adapter":
                children = psutil.Process(host).children()
                return next((c.pid for c in children if "debugpy.adapter" in c.cmdline()), None)
        return debuggee

    def count(self, call, confirm):
        text, is_error = call.outcome()
        assert "Traceback" not in text
        assert "internal error" not in text.lower(), text
        if not is_error and confirm:
            confirm()
        kind = "host lost" if "Lost the host" in text else "tool error" if is_error else "ok"
        self.tally[f"answered: {kind}"] += 1


@posix_only
@pytest.mark.timeout(180 + 20 * ROUNDS)
def test_nothing_is_lost_or_left_behind(sandbox):
    run = FaultRun(sandbox)
    for number in range(ROUNDS):
        run.play_round(VICTIMS[number % len(VICTIMS)])

    marks_file = sandbox.workspace / "marks"
    marks = Counter(map(int, marks_file.read_text().split() if marks_file.exists() else []))
    assert set(marks.values()) <= {1}
    assert run.confirmed_marks <= set(marks)
    log = sandbox.run("logs").stdout

    sandbox.close()  # fails on a process left behind, and on a second answer to any request
    assert json.loads(registry_file(sandbox).read_text())["hosts"] == []
    left = {file.name for file in registry_file(sandbox).parent.rglob("*") if not file.is_dir()}
    assert {name for name in left if ".log" not in name} == {"registry.json", "registry.lock"}
    figures = {"breakpoints kept": len(run.confirmed_lines), "side effects": len(marks)}
    print(json.dumps({**dict(sorted(run.tally.items())), **figures}, indent=1))
    assert "Traceback" not in log
