"""Damage to the state directory heals, or gives a clear error."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from hosting.scenes import kill, on_start, only_host, pause_app, posix_only, registry_file
from support.sandbox import is_running, wait_until


def registered_pids(sandbox):
    try:
        return [host["pid"] for host in json.loads(registry_file(sandbox).read_text())["hosts"]]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None


@pytest.mark.parametrize(
    "damage", [b"", b'{"version": 1, "hosts": [{"na', b"\xff\0" * 99, b"[" * 9999]
)
def test_a_damaged_registry_is_rebuilt(shared_sandbox, damage):
    sandbox = shared_sandbox
    sandbox.agent().call("get_state")
    pid = only_host(sandbox)["pid"]
    registry_file(sandbox).write_bytes(damage)
    sandbox.agent().call("get_state")
    assert only_host(sandbox)["pid"] == pid
    assert wait_until(lambda: registered_pids(sandbox) == [pid])


@posix_only
def test_a_stale_socket_and_a_reused_pid_harm_nobody(sandbox, agent):
    agent.call("get_state")
    host = only_host(sandbox)
    kill(host["pid"])
    assert Path(host["address"]).is_socket()

    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        registry = registry_file(sandbox).read_text()
        reused = registry.replace(f'"pid": {host["pid"]}', f'"pid": {bystander.pid}')
        registry_file(sandbox).write_text(reused)
        assert sandbox.hosts() == []
        agent.call("get_state")
        assert registered_pids(sandbox) == [only_host(sandbox)["pid"]]

        kill(only_host(sandbox)["pid"])
        registry_file(sandbox).write_text(reused)
        assert "no running host" in sandbox.run("stop").stdout
        assert registered_pids(sandbox) == []
        assert is_running(bystander.pid)
        bystander.kill()


@posix_only
def test_a_host_puts_back_a_deleted_state_directory(sandbox, agent):
    pause_app(sandbox, agent)
    pid = only_host(sandbox)["pid"]
    shutil.rmtree(sandbox.state)
    assert "app.py:5" in agent.call("step")
    assert wait_until(lambda: [host["pid"] for host in sandbox.hosts()] == [pid])
    assert "app.py:6" in sandbox.agent().call("step")


@posix_only
def test_a_host_whose_name_was_taken_meanwhile_finishes_and_leaves_it(sandbox, agent):
    pause_app(sandbox, agent)
    old = psutil.Process(only_host(sandbox)["pid"])
    old.suspend()
    shutil.rmtree(sandbox.state)
    sandbox.agent().call("get_state")
    new = only_host(sandbox)["pid"]
    old.resume()

    assert "app.py:5" in agent.call("step")
    agent.call("stop_debugging")
    assert wait_until(lambda: not is_running(old.pid))
    agent.call("get_state")
    assert only_host(sandbox)["pid"] == new


@posix_only
def test_debugging_works_on_a_full_disk(sandbox):
    # As on a full disk, files can be created but take no bytes.
    no_space = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    agent = sandbox.agent(env=on_start(sandbox, no_space, ("host", "bridge")))
    assert "app.py:4" in pause_app(sandbox, agent)
    assert only_host(sandbox)["sessions"]
    text, _ = agent.start("set_breakpoint", file="app.py", line=6).outcome()
    assert "File too large" in text
    assert not registry_file(sandbox).exists()


def test_a_state_path_of_150_characters_works(sandbox):
    sandbox.env["DEBUG_MCP_HOME"] = str(sandbox.state / "x").ljust(150, "x")
    sandbox.agent().call("get_state")
    address = only_host(sandbox)["address"]
    assert len(address) <= 103
    sandbox.run("stop")
    assert not Path(address).exists()


def test_a_state_directory_that_cannot_be_made_is_named(sandbox):
    file = sandbox.write("file", "")
    agent = sandbox.agent(env={"DEBUG_MCP_HOME": file / "state"}, open=False)
    error = agent.fails("get_state")
    assert str(file) in error
    assert "DEBUG_MCP_HOME" in error
    assert "Traceback" not in error
