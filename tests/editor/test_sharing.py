"""A person and an agent in one debug session."""

import json
import re
from contextlib import closing

import psutil
import pytest

from support.sandbox import wait_until

PROGRAMS = {"Python": "cart.py", "Node": "cart.js"}


@pytest.mark.parametrize("configuration", PROGRAMS)
def test_the_person_presses_f5_and_the_agent_joins_in(window, agent, configuration):
    file = PROGRAMS[configuration]
    window.add_breakpoint(file, 5)
    assert wait_until(lambda: f"{file}:5" in agent.call("list_breakpoints"))

    window.press_f5(configuration)
    window.expect_glyph("debug-stackframe", 5)
    first = agent.call("wait_for_stop")
    state = agent.call("get_state")
    assert state.startswith("window host")
    assert len(re.findall(r"(?m)^s\d+ (?:paused|running):", state)) == 1, state
    assert "started by the user" in state
    assert re.search(rf"is paused: breakpoint \d+ at {file}:5 in \S*total", state), state
    assert re.search(r"prices.* = .*\[3, 4\]", state), state

    assert f"{file}:6" in agent.call("step")
    window.expect_glyph("debug-stackframe", 6)

    def variables_of_clicked_caller():
        # For a moment after a step, the editor still lists the frames of the stop before.
        window.page.locator(".debug-call-stack .stack-frame", has_text="checkout").click()
        return agent.call("get_variables")

    assert wait_until(lambda: "customer" in variables_of_clicked_caller())

    agent.call("set_breakpoint", file=file, line=13)
    assert wait_until(lambda: f"{file}:13 (verified" in agent.call("list_breakpoints"))
    window.expect_glyph("debug-breakpoint", 13)

    # While the program is paused, only a wait for an event waits.
    waiting = agent.start("wait_for_stop", event="stopped")
    agent.call("get_state")  # by when the wait has begun
    assert not waiting.done()
    window.page.locator(".debug-toolbar .codicon-debug-continue").click()
    assert '"reason":"breakpoint"' in waiting.result()
    assert f"{file}:13" in agent.call("wait_for_stop")

    ended = agent.call("continue_execution")
    assert " exited" in ended
    assert "ada owes 7" in ended and "not here" not in first
    assert "has since moved on: breakpoint" in agent.call("get_state")


@pytest.mark.parametrize("configuration", PROGRAMS)
def test_a_trace_leaves_the_persons_breakpoints_as_they_were(window, agent, configuration):
    file = PROGRAMS[configuration]
    window.add_breakpoint(file, 12)
    window.add_breakpoint(file, 7)
    before = window.api("return vscode.debug.breakpoints.map(({ id }) => id)")
    window.press_f5(configuration)
    assert wait_until(lambda: f"{file}:12" in agent.call("wait_for_stop"))

    call = agent.call("trace", function="total")
    assert re.search(r"(?s)total\(prices=\[3, 4\]\).*amount = 3.*amount = 7.*returned 7", call), (
        call
    )
    agent.call("stop_debugging")
    # With the last launch, and on a line that the person also has a breakpoint at.
    table = agent.call("trace", file=file, line=7, watch=["amount", "price"])
    assert "1 | 0 | 3\n2 | 3 | 4" in table
    assert window.api("return vscode.debug.breakpoints.map(({ id }) => id)") == before


def test_a_session_of_an_unknown_type_that_another_extension_started_is_shared(window, agent):
    window.add_breakpoint("cart.py", 5)
    configuration = {"type": "other", "request": "launch", "name": "Theirs"}
    configuration["program"] = str(window.folder / "cart.py")
    window.api(f"vscode.debug.startDebugging(undefined, {json.dumps(configuration)})")
    assert wait_until(lambda: "cart.py:5 in total" in agent.call("wait_for_stop"))
    assert "paused: Theirs (other" in agent.call("get_state")
    assert "amount = 0" in agent.call("step")


def test_the_persons_session_outlives_a_crash_of_the_host(window, agent):
    window.add_breakpoint("cart.py", 5)
    window.press_f5("Python")
    assert wait_until(lambda: "cart.py:5" in agent.call("wait_for_stop"))

    with window.new_host():
        psutil.Process(window.entry["pid"]).kill()
    with closing(window.agent()) as another:
        assert wait_until(lambda: "cart.py:5" in another.call("wait_for_stop"))
        assert "changed: amount = 0" in another.call("step")
    window.expect_glyph("debug-stackframe", 6)
