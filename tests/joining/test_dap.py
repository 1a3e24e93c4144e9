"""An editor joins an agent's session through `debug-mcp dap`."""

import pytest

from support.agent import PATIENCE


def pause(agent, line=2, **options):
    stop = agent.call(
        "start_debugging", program="cart.py", breakpoints=[f"cart.py:{line}"], **options
    )
    assert f"cart.py:{line}" in stop


def test_each_side_sees_the_others_steps_and_leaving_ends_nothing(agent, adapter, cart):
    pause(agent)
    editor = adapter().join()
    assert editor.next_stop() == "cart.py:2"
    assert [frame["name"] for frame in editor.frames] == ["total", "checkout", "<module>"]
    assert not editor.capabilities["supportsStepBack"]
    assert "was not recorded" in editor.fails("stepBack", threadId=editor.thread)

    assert editor.move("next") == "cart.py:3"
    assert "cart.py:3" in agent.call("wait_for_stop")
    agent.call("step")
    assert editor.next_stop() == "cart.py:4"
    assert editor.variables()["price"] == "3"
    editor.request(
        "evaluate", expression="amount = 100", frameId=editor.frames[0]["id"], context="repl"
    )
    assert "amount: int = 100" in agent.call("get_state")

    editor.request("disconnect", terminateDebuggee=True)
    assert editor.process.wait(PATIENCE) == 0
    killed = adapter().join()
    assert killed.next_stop() == "cart.py:4"
    killed.process.kill()

    editor = adapter().join()
    assert editor.next_stop() == "cart.py:4"
    agent.call("restart_debugging")
    assert editor.next_stop() == "cart.py:2"
    editor.request("restart")
    assert editor.next_stop() == "cart.py:2"
    editor.request("continue", threadId=editor.thread)
    assert editor.event("output")["output"] == "owes 7\n"
    assert editor.event("exited") == {"exitCode": 0}
    editor.event("terminated")


@pytest.mark.parametrize(("client", "takes_new_ones"), [("neovim", True), ("unknown", False)])
def test_both_sides_keep_one_list_of_breakpoints(agent, adapter, cart, client, takes_new_ones):
    agent.call("set_breakpoint", file="cart.py", line=4, condition="price == 4")
    agent.call("start_debugging", program="cart.py", stop_on_entry=True)
    editor = adapter().join(client)
    editor.next_stop()
    editor.variables()
    assert editor.event("breakpoint", reason="new")["breakpoint"]["line"] == 4

    # An editor that was told of the agent's lists it too, but without its condition.
    echo = [4] if takes_new_ones else []
    states = editor.set_breakpoints(cart, *echo, {"line": 10, "condition": "owed"}, 999)
    assert [each["verified"] for each in states[-2:]] == [True, False]
    assert "has no line 999" in states[-1]["message"]
    listed = agent.call("list_breakpoints")
    assert "cart.py:4 if price == 4" in listed and "cart.py:10 if owed" in listed
    assert ["the user's" in line for line in listed.splitlines()] == [False, True]
    assert "The user's breakpoint" in agent.fails(
        "set_breakpoint", file="cart.py", line=10, condition="not owed"
    )
    assert editor.move("continue") == "cart.py:4"
    assert editor.variables()["price"] == "4"

    editor.set_breakpoints(cart)
    listed = agent.call("list_breakpoints")
    assert "cart.py:10" not in listed
    assert ("cart.py:4" in listed) != takes_new_ones

    editor.set_breakpoints(cart, 5)
    agent.call("remove_breakpoints", all=True)
    while editor.event("breakpoint", reason="removed")["breakpoint"]["line"] != 5:
        pass
    editor.request("setFunctionBreakpoints", breakpoints=[{"name": "checkout"}])
    assert "at checkout" in agent.call("list_breakpoints")


def test_the_person_steps_back_in_a_recorded_run(agent, adapter, cart):
    pause(agent, 5, record=True)
    editor = adapter().join()
    assert editor.capabilities["supportsStepBack"]
    assert editor.next_stop() == "cart.py:5"
    assert editor.variables()["amount"] == "7"
    while editor.move("stepBack") != "cart.py:4":
        pass
    assert editor.variables() == {"prices": "[3, 4]", "amount": "3", "price": "4"}
    assert editor.variables("prices") == {"[0]": "3", "[1]": "4"}
    caller = editor.frames[1]["id"]
    order = editor.request("evaluate", expression="order", frameId=caller)
    assert "'prices': [3, 4]" in order["result"] and "hunter2" not in order["result"]
    fields = editor.request("variables", variablesReference=order["variablesReference"])
    assert "[3, 4]" in str(fields) and "hunter2" not in str(fields)
    assert "only be read" in editor.fails("setExpression", expression="amount", value="1")
    assert "is in the past" in agent.call("get_state")

    agent.call("remove_breakpoints", all=True)
    assert editor.move("continue") == "cart.py:5"
    assert "is paused" in agent.call("get_state")
    assert editor.variables()["amount"] == "7"


def test_it_joins_the_session_that_stopped_last_or_the_one_named(sandbox, agent, adapter, cart):
    assert "No program is being debugged" in adapter().fails("attach")
    pause(agent, 2)
    pause(agent, 5)
    assert adapter().join().next_stop() == "cart.py:5"
    assert adapter("--session", "s1").join().next_stop() == "cart.py:2"
    assert adapter().join(session="s1").next_stop() == "cart.py:2"
    agent.call("step", session="s1")

    link = sandbox.directory / "link"
    link.symlink_to(sandbox.workspace)
    editor = adapter("--workspace", link, cwd=sandbox.home).join()
    assert editor.next_stop() == "cart.py:3"
    assert editor.frames[0]["source"]["path"] == str(link / "cart.py")


def test_it_follows_the_program_into_a_child_process(sandbox, agent, adapter, cart):
    sandbox.write(
        "parent.py",
        "import subprocess, sys\nsubprocess.run([sys.executable, 'cart.py'])\nprint()\n",
    )
    agent.call(
        "start_debugging",
        program="parent.py",
        breakpoints=["parent.py:2", "cart.py:5", "parent.py:3"],
    )
    editor = adapter().join()
    assert editor.next_stop() == "parent.py:2"
    assert editor.move("continue") == "cart.py:5"
    assert editor.move("continue") == "parent.py:3"


def test_the_settings_bind_it_as_they_bind_any_command(sandbox, agent, adapter, cart):
    other = sandbox.write("private/other.py", "x = 1\n")
    pause(agent, 9)
    editor = adapter().join()
    editor.next_stop()
    frame = editor.frames[0]["id"]

    def secret():
        return editor.request("evaluate", expression="order['password']", frameId=frame)["result"]

    assert "hunter2" not in secret() + str(editor.variables()) + str(editor.variables("order"))
    settings = sandbox.state / "config.toml"
    settings.write_text('redact_secrets = false\nmode = "assisted"\nallowed_paths = ["*.py"]\n')
    assert secret() == "'hunter2-x9Qz'"
    for command in ("next", "continue", "stepBack", "pause", "restart"):
        assert "not allowed in assisted mode" in editor.fails(command, threadId=editor.thread)
    settings.write_text('mode = "assisted"\nallowed_paths = ["./cart.py"]\n')
    assert "outside allowed_paths" in editor.set_breakpoints(other, 1)[0]["message"]
    assert editor.set_breakpoints(cart, 9, 10)[1]["verified"]

    settings.write_text('mode = "read-only"\n')
    assert "read-only mode" in editor.fails("evaluate", expression="1", frameId=frame)
    assert "read-only mode" in editor.set_breakpoints(cart, 9, 10, 11)[2]["message"]
    assert "read-only mode" in editor.fails("setBreakpoints", source={"path": str(cart)})
    assert "order" in editor.variables()
    assert len(agent.call("list_breakpoints").splitlines()) == 2


def test_bad_requests_are_answered_and_harm_nothing(agent, adapter, cart):
    pause(agent)
    editor = adapter()
    editor.request("initialize")
    assert "Send attach first" in editor.fails("threads")
    assert "Use the request attach" in editor.fails("launch", program="cart.py")
    assert "No session 's9'" in editor.fails("attach", session="s9")
    editor.join().next_stop()
    assert "already been joined" in editor.fails("attach")
    assert "must be an integer" in editor.fails("next", threadId="main")
    assert "does not take" in editor.fails("readMemory")
    assert "needs a source" in editor.fails("setBreakpoints", breakpoints=[])
    states = editor.set_breakpoints(cart, 2, {"line": "x"}, {"line": 3, "hitCondition": "often"})
    assert "needs a line" in states[1]["message"] and "is not one of" in states[2]["message"]
    editor.write(b"Content-Length: 3\r\n\r\n{{{")
    editor.process.wait(PATIENCE)
    assert "cart.py:3" in agent.call("step")


def test_with_no_host_it_tells_the_editor_so_and_starts_none(sandbox, adapter):
    assert "No program is being debugged" in adapter().fails("initialize")
    assert not sandbox.hosts()
