"""Races and failures that no real debugger produces on demand."""

import json
import sys
from pathlib import Path

import pytest

from support import debuggers

SCRIPT = Path(__file__).with_name("scripted_adapter.py")
# Nothing connects to it: the adapter only hears of it.
TARGET = {"adapter": "scripted", "port": 1}


@pytest.fixture
def script(sandbox):
    """Sets the adapter's faults, and gives a function that lists the requests it has had."""
    log = sandbox.workspace / "requests"

    def configure(*faults):
        command = json.dumps([sys.executable, str(SCRIPT), str(log), *faults])
        settings = f"{debuggers.settings()}[adapters.scripted]\ncommand = {command}\n"
        (sandbox.state / "config.toml").write_text(settings)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return configure


def commands(requests):
    return [request["command"] for request in requests()]


def test_an_attach_that_sees_no_threads_fails_and_leaves_nothing(sandbox, agent, script):
    requests, before = script("no-threads"), set(sandbox.processes())
    error = agent.fails("attach_to_process", **TARGET, verify_timeout=0.5)
    assert "saw no threads within 0.5 s" in error
    assert set(sandbox.processes()) <= before
    # Killed without a word, a debugger may take the process with it.
    assert requests()[-1]["command"] == "disconnect"
    assert requests()[-1]["arguments"] == {"terminateDebuggee": False}


def test_only_the_late_event_ends_a_pending_pause(agent, script):
    script("slow-pause")
    attached = agent.call("attach_to_process", **TARGET)
    assert (attached["state"], attached["pause_pending"]) == ("running", True)
    assert agent.call("wait_for_stop", timeout=0)["state"] == "running"
    agent.call("dap_request", command="landThePause")
    stop = agent.call("wait_for_stop")
    assert (stop["reason"], stop["location"]["function"]) == ("pause", "serve")


def test_a_live_service_is_never_paused_just_to_look(agent, script):
    requests = script()
    assert agent.call("attach_to_process", **TARGET, stop_on_entry=False)["state"] == "running"
    assert agent.call("wait_for_stop", timeout=0.1)["state"] == "running"
    assert "is running" in agent.fails("get_stack", all_threads=True)
    agent.call("stop_debugging")
    assert "pause" not in commands(requests)


def test_what_was_not_advertised_is_refused_and_never_sent(agent, script):
    requests = script()
    stop = agent.call("attach_to_process", **TARGET, break_on_exceptions="all")
    assert stop["notes"] == ["scripted does not support break_on_exceptions=all"]
    assert "does not support" in agent.call("set_breakpoint", function="serve")["problem"]
    assert "does not support" in agent.fails("set_breakpoint", variable="count")
    for command in ("readMemory", "exceptionInfo", "stepBack"):
        assert f"does not support {command}" in agent.fails("dap_request", command=command)
    agent.call("restart_debugging", timeout=0)
    agent.call("stop_debugging", terminate=True)
    required = {"initialize", "attach", "threads", "pause", "stackTrace", "scopes", "disconnect"}
    assert set(commands(requests)) == required


def test_adapter_config_is_forwarded_without_the_reserved_keys(agent, script):
    requests = script()
    config = {"flavour": {"deep": [1]}, "request": "launch"}
    stop = agent.call("attach_to_process", **TARGET, adapter_config=config)
    assert stop["notes"] == ["adapter_config: request is reserved, and was ignored"]
    assert requests()[1]["arguments"] == {"host": "127.0.0.1", "port": 1, "flavour": {"deep": [1]}}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("die-at-initialize", "out of luck"),
        ("die-at-attach", "out of luck"),
        ("babble-at-attach", "not DAP: 'hello'"),
    ],
)
def test_a_debugger_that_fails_as_it_starts_is_quoted(agent, script, fault, said):
    script(fault)
    assert said in agent.fails("attach_to_process", **TARGET)


def test_a_debugger_that_dies_later_ends_its_session(agent, script):
    script("die-at-continue")
    agent.call("attach_to_process", **TARGET)
    end = agent.call("continue_execution")
    assert (end["state"], end["output"]) == ("exited", ["out of luck"])
    assert "may have crashed" in end["reason"]


def test_a_malformed_answer_ends_its_own_session_and_no_other(sandbox, agent, script):
    script("null-breakpoint")
    sandbox.write("app.py", "a = 1\nb = 2\nc = 3\n")
    python = agent.call("start_debugging", program="app.py", breakpoints=["app.py:2"])["session"]
    scripted = agent.call("attach_to_process", **TARGET)["session"]
    agent.call("set_breakpoint", file="app.py", line=3)
    end = agent.call("wait_for_stop", session=scripted, event="exited")
    assert (
        "setBreakpoints" in end["reason"] and "breakpoints[0] is missing or null" in end["reason"]
    )
    assert agent.call("continue_execution", session=python)["location"]["line"] == 3


def test_a_second_attach_to_a_port_names_the_session_that_holds_it(agent, script):
    script()
    session = agent.call("attach_to_process", **TARGET)["session"]
    assert f"session={session}" in agent.fails("attach_to_process", **TARGET, host="localhost")


def test_exception_types_are_refused_by_a_debugger_that_tells_none(agent, script):
    script()
    said = agent.fails("attach_to_process", **TARGET, exception_types=["Oops"])
    assert "scripted cannot take exception_types" in said
