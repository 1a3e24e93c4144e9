"""Whatever becomes of the host, each request gets one answer and none runs twice."""

import json
import sys

import psutil
import pytest
from mcp import Client, StdioServerParameters

from hosting.scenes import APP, kill, on_start, only_host
from support.agent import ERAS, PATIENCE
from support.sandbox import COMMAND, is_running, wait_until


@pytest.mark.parametrize("era", ERAS)
def test_a_client_carries_on_after_a_reload_and_after_a_crash(sandbox, era):
    sandbox.write("app.py", APP)
    agent = sandbox.agent(era=era)
    agent.call("set_breakpoint", file="app.py", line=5)
    assert "Reloaded" in sandbox.run("reload").stdout
    assert "app.py:5" in agent.call("start_debugging", program="app.py")

    marks = sandbox.workspace / "marks"
    slow = f"open({str(marks)!r}, 'a').write('x'), __import__('time').sleep(600)"
    reading = agent.start("wait_for_stop", event="never", timeout=50)
    acting = agent.start("evaluate", expression=slow)
    assert wait_until(lambda: marks.exists() and marks.read_text())
    [debuggee] = [session["pid"] for session in only_host(sandbox)["sessions"]]
    kill(only_host(sandbox)["pid"])

    assert "Lost the host during evaluate" in acting.error()
    assert "not safe to repeat" in acting.error()
    assert "it is safe to repeat" in reading.error()
    assert acting.response.result()["result"].get("resultType") == (
        "complete" if era == "stateless" else None
    )
    assert "app.py:5" in agent.call("list_breakpoints")
    assert not is_running(debuggee)
    assert marks.read_text() == "x"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a line went unread")
def test_a_call_that_a_dying_host_never_read_is_delivered_to_the_next(sandbox, agent):
    sandbox.write("app.py", APP)
    agent.call("get_state")
    host = psutil.Process(only_host(sandbox)["pid"])
    host.suspend()
    assert wait_until(lambda: host.status() == psutil.STATUS_STOPPED)
    call = agent.start("set_breakpoint", file="app.py", line=4)
    kill(host.pid)
    assert "app.py:4" in call.result()


def test_a_reload_ends_waiting_calls_and_keeps_subscriptions(sandbox, agent):
    sandbox.write("app.py", "import time; time.sleep(600)")
    _, subscription = agent.send("subscriptions/listen", notifications={"toolsListChanged": True})
    assert agent.notifications.get(timeout=PATIENCE)["method"].endswith("acknowledged")
    agent.call("start_debugging", program="app.py", timeout=0)
    waiting = agent.start("wait_for_stop", timeout=50)
    agent.call("get_state")
    sandbox.run("reload")
    assert "the host was reloaded" in waiting.result()
    agent.call("get_state")
    assert not subscription.done()
    assert agent.notifications.empty()


def test_a_client_that_gives_up_on_discovery_may_initialize_on_the_same_pipe(sandbox):
    agent = sandbox.agent(open=False)
    _, discovery = agent.send("server/discover")
    agent.era = "handshake"
    assert agent.open()["protocolVersion"] == ERAS["handshake"]
    assert discovery.done()
    agent.call("get_state")


def test_a_cancelled_call_gets_no_answer(sandbox, agent):
    call = agent.start("wait_for_stop", timeout=50)
    agent.call("get_state")
    agent.notify("notifications/cancelled", requestId=call.id)
    agent.call("get_state")
    sandbox.run("stop")
    agent.request("server/discover")
    assert not call.done()


def test_a_host_that_cannot_start_gives_its_cause_and_the_next_call_tries_again(sandbox):
    env = on_start(sandbox, "sys.modules['anyio.abc'] = None")
    agent = sandbox.agent(env=env, open=False)
    assert "import of anyio.abc halted" in agent.fails("get_state")
    on_start(sandbox, "pass")
    agent.call("get_state")


def test_a_host_that_keeps_dying_is_started_three_times(sandbox):
    starts = sandbox.directory / "starts"
    env = on_start(sandbox, f"open({str(starts)!r}, 'a').write('x'); os._exit(1)")
    error = sandbox.agent("json", env=env, open=False).fails("get_state")
    assert "started 3 times, and never answered" in json.loads(error)["error"]
    assert starts.read_text() == "xxx"


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdks_own_client_accepts_what_the_bridge_writes(shared_sandbox, mode):
    sandbox = shared_sandbox
    for directory in (sandbox.workspace, sandbox.home):  # from the host, then from the bridge
        bridge = StdioServerParameters(
            command=str(COMMAND), args=["bridge"], env=sandbox.env, cwd=directory
        )
        async with Client(bridge, mode=mode) as client:
            assert "step" in [tool.name for tool in (await client.list_tools()).tools]
            result = await client.call_tool("get_state")
            assert result.is_error == (directory == sandbox.home)
