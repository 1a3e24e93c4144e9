"""A shop, its servers and a host, in a network that has only loopback: a browser calls home."""

import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from support import debuggers, tools
from support.agent import Agent
from support.netns import loopback_only
from support.sandbox import COMMAND, Sandbox, wait_until


class Shop:
    def __init__(self, sandbox, network, agent):
        self.sandbox, self.network, self.agent = sandbox, network, agent
        self.call, self.fails = agent.call, agent.fails

    @contextmanager
    def serving(self, port, *argv, cwd="."):
        """Runs a server of the test's own, which no debugger has."""
        server = subprocess.Popen(
            self.network.command(argv),
            cwd=self.sandbox.workspace / cwd,
            env=self.sandbox.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            assert wait_until(lambda: server.poll() is not None or self.is_open(port))
            assert server.poll() is None
            yield server
        finally:
            for process in [*psutil.Process(server.pid).children(recursive=True), server]:
                with suppress(psutil.Error):
                    process.kill()
            server.wait()

    def is_open(self, port):
        with self.network.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def browsers(self):
        """The command line of each browser that runs."""
        found = []
        for process in self.sandbox.processes():
            with suppress(psutil.Error):
                line = " ".join(process.cmdline())
                found += [line] * ("--user-data-dir" in line and "--type=" not in line)
        return found

    def evaluate(self, expression):
        return self.call("evaluate", expression=expression)

    def click(self, id):
        return self.evaluate(f"document.getElementById({id!r}).click()")


@pytest.fixture(scope="module")
def open_shop(tmp_path_factory):
    """Vite serves on 5173, and sends /api on to 8000. Port 8001 has the files as they are."""
    if not shutil.which("chromium"):
        tools.missing("chromium is missing: run .ci/tools/editor")
    packages = tools.require("pages", "node_modules")
    with ExitStack() as stack:
        network = stack.enter_context(loopback_only())
        sandbox = stack.enter_context(closing(Sandbox(tmp_path_factory.mktemp("box"))))
        debuggers.equip(sandbox)
        shutil.copytree(Path(__file__).with_name("shop"), sandbox.workspace, dirs_exist_ok=True)
        (modules := sandbox.workspace / "web/node_modules").mkdir()
        for package in packages.iterdir():
            (modules / package.name).symlink_to(package)
        bridge = network.command([COMMAND, "bridge", "--format", "json"])
        agent = Agent(bridge, env=sandbox.env, cwd=sandbox.workspace, format="json")
        stack.enter_context(closing(agent)).open()
        shop = Shop(sandbox, network, agent)
        stack.enter_context(shop.serving(5173, "node", "node_modules/vite/bin/vite.js", cwd="web"))
        stack.enter_context(shop.serving(8001, sys.executable, "server.py", "8001", "."))
        yield shop


@pytest.fixture
def shop(open_shop):
    yield open_shop
    for session in open_shop.call("get_state")["sessions"]:
        if session["state"] != "exited" and "parent" not in session:
            open_shop.call("stop_debugging", session=session["id"])
    open_shop.call("remove_breakpoints", all=True)
    (open_shop.sandbox.state / "config.toml").write_text(debuggers.settings())
    assert not open_shop.browsers()
