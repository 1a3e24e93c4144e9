"""Each agent keeps its own program."""

import pytest


@pytest.fixture
def pair(sandbox):
    """Alice and Bob, each paused in a program of their own. Bob's stopped last."""
    agents = []
    for name in ("alice", "bob"):
        sandbox.write(
            f"{name}.py", f"def main():\n  who = '{name}'\n  a = 1\n  print(who)\nmain()\n"
        )
        agent = sandbox.agent(format="json")
        stop = agent.call("start_debugging", program=f"{name}.py", breakpoints=[f"{name}.py:3"])
        agents.append((agent, stop["session"]))
    return agents


def test_calls_go_to_the_callers_own_session(pair):
    (alice, hers), (bob, his) = pair
    who = alice.call("evaluate", expression="who")
    assert (who["result"]["value"], who["session"]) == ("'alice'", hers)
    alice.call("evaluate", expression="who = 'set by Alice'")
    assert alice.call("get_variables")["session"] == hers
    assert alice.call("step")["session"] == alice.call("wait_for_stop")["session"] == hers
    assert alice.call("stop_debugging")["session"] == hers
    assert f"{hers} has exited" in alice.fails("step")
    assert (bob.call("step")["session"], bob.call("continue_execution")["output"]) == (his, ["bob"])


def test_with_several_live_each_reply_names_its_session(sandbox, pair):
    (_, hers), _ = pair
    reader = sandbox.agent()
    assert reader.call("evaluate", expression="who", session=hers) == f"{hers}: 'alice' (str)"
    assert reader.call("get_variables").startswith(f"{hers}: locals")
    assert reader.fails("evaluate", expression="1 / 0").startswith(f"{hers}: ZeroDivisionError")


def test_a_client_with_none_of_its_own_gets_anyones(sandbox, pair):
    _, (_, his) = pair
    assert sandbox.agent(format="json").call("step")["session"] == his


def test_each_has_its_own_last_trace(pair):
    for (agent, _), name in zip(pair, ("alice", "bob"), strict=True):
        agent.call("trace", file=f"{name}.py", line=4, watch=["who"])
    traces = [agent.call("read_output", source="trace")["lines"][0]["text"] for agent, _ in pair]
    assert traces == ["1 | 'alice'", "1 | 'bob'"]


def test_a_second_attach_names_the_session_that_holds_the_process(pair):
    (alice, hers), (bob, _) = pair
    [pid] = [each["pid"] for each in alice.call("get_state")["sessions"] if each["id"] == hers]
    assert f"session={hers}" in bob.fails("attach_to_process", pid=pid)
