"""The session follows what the debugger's own commands, and other processes, do to the program."""

import os
import signal

import pytest

from languages.samples import where
from support import debuggers
from support.replies import values
from support.sandbox import is_running, wait_until

COUNTING = "int main() {\n int a = 1;\n a++;\n a++;\n a++;\n return a;\n}\n"


@pytest.fixture(params=["gdb", "lldb"])
def at_line_3(request, sandbox, agent):
    sandbox.write("m.c", COUNTING)
    agent.call("start_debugging", program="m.c", adapter=request.param, breakpoints=["m.c:3"])


def position(agent):
    variables = agent.call("get_variables")["variable"]["children"]
    return where(agent.call("get_state")["last_stop"]), values(variables)["a"]


def test_a_step_typed_into_the_console_is_followed(agent, at_line_3):
    assert where(agent.call("evaluate", expression="next", context="repl")["report"]) == "m.c:4"
    assert position(agent) == ("m.c:4", "2")
    assert where(agent.call("step")) == "m.c:5"


def test_so_is_one_in_a_raw_request(agent, at_line_3):
    typed = {"expression": "next", "context": "repl"}
    assert (
        where(agent.call("dap_request", command="evaluate", arguments=typed)["report"]) == "m.c:4"
    )
    assert where(agent.call("dap_request", command="next")) == "m.c:5"
    assert position(agent) == ("m.c:5", "3")


def test_so_is_a_run_to_the_end(agent, at_line_3):
    assert agent.call("evaluate", expression="continue", context="repl")["report"]["exit_code"] == 4


def test_a_command_that_moves_nothing_leaves_the_stop(agent, at_line_3):
    assert "report" not in agent.call("evaluate", expression="help next", context="repl")
    assert "report" not in agent.call("evaluate", expression="up 0", context="repl")
    assert position(agent) == ("m.c:3", "1")


def test_assisted_mode_refuses_a_command_that_may_move_it(sandbox, agent, at_line_3):
    (sandbox.state / "config.toml").write_text(f'mode = "assisted"\n{debuggers.settings()}')
    for line in ("next", "n", "c", "`next", "p a\nnext", "python gdb.execute('next')"):
        assert "assisted mode" in agent.fails("evaluate", expression=line, context="repl")
    assert "assisted mode" in agent.fails("dap_request", command="next")
    assert "m.c:3" in agent.call("evaluate", expression="bt", context="repl")["result"]["value"]
    assert agent.call("evaluate", expression="a + 1", context="repl")["result"]["value"] == "2"
    assert position(agent) == ("m.c:3", "1")


PARENTS = {
    "py": (
        "import subprocess, sys\nsubprocess.run([sys.executable, 'child.py'])\ninput()\n",
        "import os\npid = os.getpid()\nprint(pid)\n",
    ),
    "js": (
        "require('child_process').fork('child.js');\nprocess.stdin.resume();\n",
        "function main() { const pid = process.pid;\nlet b = 1;\nconsole.log(pid); }\nmain();\n",
    ),
}


@pytest.mark.parametrize("suffix", PARENTS)
def test_a_paused_child_that_is_killed_is_reported_as_killed(sandbox, agent, suffix):
    parent, child = PARENTS[suffix]
    sandbox.write(f"parent.{suffix}", parent)
    sandbox.write(f"child.{suffix}", child)
    stop = agent.call(
        "start_debugging", program=f"parent.{suffix}", breakpoints=[f"child.{suffix}:3"], timeout=50
    )
    os.kill(pid := int(values(stop["locals"])["pid"]), signal.SIGKILL)
    assert wait_until(lambda: not is_running(pid))
    agent.call("wait_for_stop", session=stop["session"], event="exited")
    [ended] = [s for s in agent.call("get_state")["sessions"] if s["id"] == stop["session"]]
    assert (ended["state"], ended["close_reason"]) == ("exited", "killed while it was paused")
    assert "killed" in agent.fails("step", session=stop["session"])
