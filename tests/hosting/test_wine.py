"""The Windows code, run by a Windows Python under Wine."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from subprocess import DEVNULL

import pytest

from hosting.scenes import APP
from support import tools
from support.agent import PATIENCE, Agent
from support.sandbox import wait_until

PACKAGES = ["bridge", "cli", "daemon", "installers", "registry"]


def on_drive_z(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture
def wine(sandbox):
    """The command that starts the Windows Python, and its environment."""
    python = tools.require("wine", "python/python.exe")
    if not shutil.which("wine"):
        tools.missing("wine is not on PATH: run .ci/tools/wine")
    env = sandbox.environment(
        {
            "WINEPREFIX": tools.require("wine", "prefix"),
            "WINEDEBUG": "-all",
            "WINEPATH": ";".join(map(on_drive_z, [python.parent, python.parent / "Library/bin"])),
            "PYTHONPATH": ";".join(on_drive_z(tools.CHECKOUT / name) for name in PACKAGES),
            "DEBUG_MCP_HOME": on_drive_z(sandbox.state),
            "PATH": os.defpath,
        }
    )
    # Started apart from any command, whose pipes Wine's services would otherwise hold open.
    for command in (["wineserver", "-p"], ["wine", "wineboot"]):
        subprocess.run(command, env=env, stdout=DEVNULL, stderr=DEVNULL, timeout=PATIENCE)
    # Under Wine, Python starts only if each of its standard streams is a pipe.
    yield ["bash", "-c", 'exec wine "$@" 2> >(cat >&2)', "wine", python], env
    subprocess.run(["wineserver", "-k"], env=env, timeout=PATIENCE)  # this prefix's alone
    subprocess.run(["wineserver", "-w"], env=env, timeout=PATIENCE)


@pytest.mark.timeout(400)
def test_windows_python_debugs_through_a_named_pipe_and_reconnects(sandbox, wine):
    python, env = wine

    def run(*arguments):
        options = {"env": env, "cwd": sandbox.workspace, "timeout": PATIENCE, "input": b""}
        return subprocess.run([*python, *arguments], **options, capture_output=True, check=True)

    def only_host():
        [host] = json.loads(run("-m", "debug_mcp", "status", "--json").stdout)["hosts"]
        return host

    sandbox.write("app.py", APP)
    argv = [*python, "-m", "debug_mcp", "bridge"]
    with closing(Agent(argv, env=env, cwd=sandbox.workspace, era="handshake")) as agent:
        agent.open()
        agent.call("set_breakpoint", file="app.py", line=5)
        assert "total: int = 1" in agent.call("start_debugging", program="app.py", timeout=50)
        host = only_host()
        assert host["address"].startswith("\\\\.\\pipe\\")

        waiting = agent.start("wait_for_stop", event="never", timeout=50)
        [session] = host["sessions"]
        kill_and_watch = (
            f"import psutil; program = psutil.Process({session['pid']}); "
            f"psutil.Process({host['pid']}).kill(); program.wait(30)"
        )
        run("-c", kill_and_watch)  # the program's job ends it with its host
        assert "safe to repeat" in waiting.error()

        assert "app.py:5" in agent.call("start_debugging", program="app.py", timeout=50)
        assert only_host()["started"] > host["started"]

        sandbox.write(
            "naps.py", "import time\nprint('dozing')\nwhile True:\n    time.sleep(0.05)\n"
        )
        agent.call("stop_debugging")
        agent.call("start_debugging", program="naps.py", timeout=0)
        assert wait_until(lambda: "dozing" in agent.call("read_output", since=0))
        agent.call("send_input", interrupt=True)
        assert wait_until(lambda: "KeyboardInterrupt" in agent.call("get_state"))
        assert b"Stopped" in run("-m", "debug_mcp", "stop").stdout
