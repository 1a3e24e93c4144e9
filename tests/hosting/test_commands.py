import json
import subprocess

import pytest

from hosting.scenes import APP, only_host
from support.sandbox import COMMAND


@pytest.fixture(scope="module")
def paused(shared_sandbox):
    shared_sandbox.write("app.py", APP)
    started = shared_sandbox.run(
        "call", "start_debugging", "program=app.py", 'breakpoints=["app.py:4"]'
    )
    assert "app.py:4" in started.stdout
    assert "app.py:5" in shared_sandbox.run("call", "step", "count=1").stdout
    return shared_sandbox


@pytest.mark.parametrize(
    ("expression", "value"),
    [("41", "41"), ('"total"', "'total'"), ("[1,2]", "[1, 2]"), ("total==1", "True")],
)
def test_call_keeps_the_text_of_a_string_argument(paused, expression, value):
    assert value in paused.run("call", "evaluate", f"expression={expression}").stdout


def test_call_prints_json_and_exits_with_1_on_an_error(paused):
    assert json.loads(paused.run("call", "get_stack", "--json", "levels=1").stdout)
    failed = paused.run("call", "stpe")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "step" in failed.stderr
    assert "is not KEY=VALUE" in paused.run("call", "evaluate", "total").stderr


def test_call_lists_the_tools_and_imports_no_sdk(paused):
    result = paused.run("call", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "step(" in result.stdout
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "debug_mcp_bridge.client" in imported
    assert not imported & {"mcp", "anyio", "filelock", "psutil"}


def test_status_shows_hosts_and_sessions(paused):
    host = only_host(paused)
    assert (host["kind"], host["folders"]) == ("headless", [str(paused.workspace)])
    lines = paused.run("status").stdout.splitlines()
    assert lines[0].startswith(f"{paused.workspace}: headless host, pid {host['pid']}")
    assert lines[1].startswith("  s1 paused: app.py")


def test_commands_start_no_host(sandbox):
    for command in ("status", "stop", "reload", "logs"):
        result = sandbox.run(command)
        assert result.returncode == 0
        assert "no " in (result.stdout + result.stderr).lower()
    assert sandbox.processes() == []


def test_logs_follows_new_lines(sandbox, agent):
    agent.call("get_state")
    argv = [COMMAND, "logs", "-f"]
    with subprocess.Popen(
        argv, env=sandbox.env, cwd=sandbox.workspace, stdout=subprocess.PIPE
    ) as logs:
        try:
            assert b" serves " in logs.stdout.readline()
            sandbox.run("stop")
            assert b"Stopping" in logs.stdout.readline()
        finally:
            logs.kill()
