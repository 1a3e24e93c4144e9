"""A scratch home and workspace, in which the installed command runs as it would for a user."""

import json
import os
import subprocess
import sysconfig
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil

from support.agent import PATIENCE, Agent

SCRIPTS = Path(sysconfig.get_path("scripts"))
COMMAND = SCRIPTS / ("debug-mcp.exe" if os.name == "nt" else "debug-mcp")
INHERITED = ("LANG", "TMPDIR", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")


def wait_until(condition, seconds=PATIENCE):
    """Poll for what raises no event, such as another's process ending. Gives its last value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return value


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Sandbox:
    def __init__(self, directory):
        self.directory = directory.resolve()
        self.home = self.directory / "home"
        self.state = self.directory / "state"
        self.workspace = self.directory / "workspace"
        self.home.mkdir()
        (self.workspace / ".git").mkdir(parents=True)
        self.env = {
            **{name: os.environ[name] for name in INHERITED if name in os.environ},
            "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
            "DEBUG_MCP_HOME": str(self.state),
        }
        self._agents = []

    def write(self, name, text):
        """Write a file in the workspace. The text is dedented, and starts at its first line."""
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).removeprefix("\n"), encoding="utf-8", newline="")
        return path

    def environment(self, changes=None):
        """The sandbox's environment with `changes`, in which None removes a variable."""
        merged = {**self.env, **(changes or {})}
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run(self, *arguments, env=None, cwd=None, input=""):
        return subprocess.run(
            [COMMAND, *arguments],
            env=self.environment(env),
            cwd=cwd or self.workspace,
            input=input,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
        )

    def agent(self, format="text", env=None, cwd=None, era="stateless", arguments=(), open=True):
        agent = Agent(
            [COMMAND, "bridge", "--format", format, *arguments],
            env=self.environment(env),
            cwd=cwd or self.workspace,
            format=format,
            era=era,
        )
        self._agents.append(agent)
        if open:
            agent.open()
        return agent

    def hosts(self):
        return json.loads(self.run("status", "--json").stdout)["hosts"]

    def processes(self):
        """Every live process that has this sandbox's home."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("HOME") == str(self.home) and is_running(process.pid):
                    found.append(process)
        return found

    def close(self):
        for agent in self._agents:
            agent.close()
        if self.processes():
            self.run("stop", "--all")
        wait_until(lambda: not self.processes(), seconds=15)
        left = []
        for process in self.processes():
            with suppress(psutil.Error):
                left.append(process.cmdline())
                process.kill()
        assert not left, f"processes were left behind: {left}"
        assert not [stray for agent in self._agents for stray in agent.strays]
