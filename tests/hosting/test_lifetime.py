import os
import subprocess

import psutil

from hosting.scenes import configure, kill, on_start, only_host, pause_app, posix_only
from support.sandbox import COMMAND, is_running, wait_until

FAMILY = """
    import subprocess, sys
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
    subprocess.Popen(sleeper, start_new_session=True)
    done = True
"""


def test_an_old_host_finishes_its_sessions_and_is_then_replaced(sandbox):
    backdate = "import debug_mcp_registry.version as v; v.__version__ = '0.0.9'"
    old = sandbox.agent(env=on_start(sandbox, backdate, ("host", "bridge")))
    pause_app(sandbox, old)

    new = sandbox.agent()
    assert "app.py:5" in new.call("step")
    assert only_host(sandbox)["version"] == "0.0.9"
    new.call("stop_debugging")

    sandbox.agent().call("get_state")
    host = only_host(sandbox)
    assert host["version"] == sandbox.run("--version").stdout.strip()
    old.call("get_state")
    new.call("get_state")
    assert only_host(sandbox)["pid"] == host["pid"]


def test_the_next_host_cleans_up_after_a_killed_one(sandbox, agent):
    sandbox.write("family.py", FAMILY)
    agent.call("start_debugging", program="family.py", breakpoints=["family.py:4"])
    host = psutil.Process(only_host(sandbox)["pid"])
    descendants = [process.pid for process in host.children(recursive=True)]
    assert len(descendants) >= 2
    # Some clients end their descendants when they exit.
    assert os.name == "nt" or psutil.Process(agent.process.pid).children() == []
    kill(host.pid)
    agent.call("get_state")
    assert not any(map(is_running, descendants))


def test_an_idle_host_exits_and_a_busy_one_waits_until_its_sessions_are_abandoned(sandbox, agent):
    pause_app(sandbox, agent)
    host = only_host(sandbox)
    configure(sandbox, "idle_exit_minutes = 0.01\nabandoned_session_minutes = 0.01")
    assert not wait_until(lambda: not is_running(host["pid"]), seconds=2.5)
    assert "app.py:5" in agent.call("step")

    agent.close()
    assert wait_until(lambda: not is_running(host["pid"]))
    assert not is_running(host["sessions"][0]["pid"])
    assert "idle for 0.01 minutes" in sandbox.run("logs").stdout


def test_an_idle_host_exits_under_a_connected_client_which_carries_on(sandbox, agent):
    agent.call("get_state")
    pid = only_host(sandbox)["pid"]
    configure(sandbox, "idle_exit_minutes = 0")
    assert wait_until(lambda: not is_running(pid))
    agent.call("get_state")


def test_the_log_rotates(sandbox, agent):
    agent.call("get_state")
    [log] = sandbox.state.rglob("*.log")
    log.write_text("old line\n" * 120_000)
    sandbox.run("stop")
    assert log.with_suffix(".log.1").read_text().startswith("old line")
    assert "old line" not in log.read_text()
    assert "Stopping" in sandbox.run("logs").stdout


@posix_only
def test_a_foreground_host_is_the_only_one_and_survives_a_reload(sandbox):
    with subprocess.Popen(
        [COMMAND, "host"], env=sandbox.env, cwd=sandbox.workspace, stdout=subprocess.PIPE
    ) as process:
        try:
            assert process.stdout.readline().startswith(b"Listening at ")
            assert f"(pid {process.pid}) already serves" in sandbox.run("host").stderr
            assert f"pid {process.pid}" in sandbox.run("reload").stdout
            pause_app(sandbox, sandbox.agent())
            [session] = only_host(sandbox)["sessions"]
        finally:
            process.terminate()
    assert process.returncode == 0
    assert not is_running(session["pid"])


@posix_only
def test_stop_ends_a_frozen_host_and_its_programs(sandbox, agent):
    pause_app(sandbox, agent)
    host = only_host(sandbox)
    psutil.Process(host["pid"]).suspend()
    assert f"(pid {host['pid']})" in sandbox.run("stop").stdout
    assert not is_running(host["pid"])
    assert not is_running(host["sessions"][0]["pid"])
