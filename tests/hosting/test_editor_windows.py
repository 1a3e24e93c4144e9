"""How clients move between a window's host and the headless one."""

import json
import signal
import subprocess
import time

from hosting.scenes import kill, only_host, pause_app, posix_only, registry_file, window
from support.sandbox import is_running, wait_until


def clients_by_kind(sandbox):
    return {host["kind"]: host["clients"] for host in sandbox.hosts()}


def test_a_headless_host_keeps_its_clients_while_busy_and_then_gives_way(sandbox, agent):
    pause_app(sandbox, agent)
    sandbox.run("call", "get_state")
    headless = only_host(sandbox)["pid"]
    with window(sandbox):
        newcomer = sandbox.agent()
        assert "no debug session" in newcomer.fails("step")
        assert "app.py:5" in agent.call("step")
        assert "app.py:6" in sandbox.run("call", "step").stdout

        agent.call("stop_debugging")
        pause_app(sandbox, agent)
        assert "app.py:5" in newcomer.call("step")
        assert wait_until(lambda: not is_running(headless))
        assert clients_by_kind(sandbox) == {"window": 2}


def test_calls_wait_for_a_window_to_reload_and_then_fall_back(sandbox):
    with window(sandbox) as process:
        agent = sandbox.agent()
        agent.call("get_state")
        address = only_host(sandbox)["address"]
        kill(process.pid)
    waiting = agent.start("get_state")
    with window(sandbox):
        assert "note:" not in waiting.result()
        assert only_host(sandbox)["address"] == address

    # Age the window's entry, in place of waiting for most of 20 seconds.
    registry = json.loads(registry_file(sandbox).read_text())
    [entry] = registry["hosts"]
    assert entry["left"]
    entry["left"] = time.time() - 19
    registry_file(sandbox).write_text(json.dumps(registry))
    assert "without the window's sessions: the host is exiting" in agent.call("get_state")
    assert "note:" not in agent.call("get_state")
    assert clients_by_kind(sandbox) == {"headless": 1}


def test_two_windows_on_one_folder_each_serve_their_own_terminals(sandbox):
    with window(sandbox, name="first") as first, window(sandbox, name="second") as second:
        for mark, expected in (("first", first), ("second", second), (None, second)):
            agent = sandbox.agent(env={"DEBUG_MCP_WINDOW": mark})
            agent.call("get_state")
            assert [host["pid"] for host in sandbox.hosts() if host["clients"]] == [expected.pid]
            agent.close()


def test_a_client_that_comes_after_a_window_has_gone_blames_no_crash(sandbox):
    with window(sandbox):
        pass
    registry = json.loads(registry_file(sandbox).read_text())
    registry["hosts"][0]["left"] = time.time() - 18
    registry_file(sandbox).write_text(json.dumps(registry))
    assert "did not say why" not in sandbox.run("call", "get_state").stdout


@posix_only
def test_stop_kills_no_process_that_it_cannot_tell_is_the_host(sandbox):
    """A host in a container has a pid that is another program's here."""
    with window(sandbox) as host, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        host.send_signal(signal.SIGSTOP)
        try:
            registry = json.loads(registry_file(sandbox).read_text())
            registry["hosts"][0] |= {"pid": stranger.pid, "started": time.time()}
            registry_file(sandbox).write_text(json.dumps(registry))
            refused = sandbox.run("stop")
        finally:
            host.send_signal(signal.SIGCONT)
        assert refused.returncode and f"pid {stranger.pid} is not that host" in refused.stderr
        assert stranger.poll() is None and host.poll() is None
