import shutil
from contextlib import closing, contextmanager
from typing import NamedTuple

import pytest

from support import debuggers
from support.agent import Agent
from support.netns import Network, loopback_only
from support.sandbox import COMMAND, Sandbox, wait_until


class Place(NamedTuple):
    sandbox: Sandbox
    agent: Agent
    network: Network | None = None


@contextmanager
def tidied(sandbox, agent):
    """One host for all. Each test has an empty workspace, and must leave no process behind."""
    agent.call("get_state")
    before = set(sandbox.processes())
    yield
    for session in agent.call("get_state")["sessions"]:
        if session["state"] != "exited" and "parent" not in session:
            agent.call("stop_debugging", session=session["id"])
    agent.call("remove_breakpoints", all=True)
    for entry in sandbox.workspace.iterdir():
        if entry.is_file():
            entry.unlink()
        elif entry.name != ".git":
            shutil.rmtree(entry)
    (sandbox.state / "config.toml").write_text(debuggers.settings())
    assert wait_until(lambda: set(sandbox.processes()) <= before, seconds=15)


@pytest.fixture(scope="package")
def equipped(tmp_path_factory):
    with closing(Sandbox(tmp_path_factory.mktemp("box"))) as sandbox:
        yield debuggers.equip(sandbox)


@pytest.fixture(scope="package")
def json_agent(equipped):
    return equipped.agent(format="json")


@pytest.fixture
def sandbox(equipped, json_agent):
    with tidied(equipped, json_agent):
        yield equipped


@pytest.fixture
def agent(sandbox, json_agent):
    return json_agent


@pytest.fixture(scope="package")
def enclosure(tmp_path_factory):
    """A sandbox whose host has only a loopback network, since daslang listens on all it finds."""
    with loopback_only() as network, closing(Sandbox(tmp_path_factory.mktemp("box"))) as sandbox:
        debuggers.equip(sandbox)
        bridge = network.command([COMMAND, "bridge", "--format", "json"])
        with closing(Agent(bridge, env=sandbox.env, cwd=sandbox.workspace, format="json")) as agent:
            agent.open()
            yield Place(sandbox, agent, network)


@pytest.fixture
def enclosed(enclosure):
    with tidied(enclosure.sandbox, enclosure.agent):
        yield enclosure


@pytest.fixture
def place(request, name):
    """Where the language called `name` is debugged."""
    if name == "daslang":
        return request.getfixturevalue("enclosed")
    return Place(request.getfixturevalue("sandbox"), request.getfixturevalue("agent"))
