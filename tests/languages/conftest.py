import shutil
from contextlib import closing

import pytest

from support import debuggers
from support.sandbox import Sandbox, wait_until

pytest.register_assert_rewrite("languages.story")


@pytest.fixture(scope="package")
def equipped(tmp_path_factory):
    with closing(Sandbox(tmp_path_factory.mktemp("box"))) as sandbox:
        yield debuggers.equip(sandbox)


@pytest.fixture(scope="package")
def json_agent(equipped):
    return equipped.agent(format="json")


@pytest.fixture
def sandbox(equipped, json_agent):
    """One host for all. Each test has an empty workspace, and must leave no process behind."""
    json_agent.call("get_state")
    before = set(equipped.processes())
    yield equipped
    for session in json_agent.call("get_state")["sessions"]:
        if session["state"] != "exited" and "parent" not in session:
            json_agent.call("stop_debugging", session=session["id"])
    json_agent.call("remove_breakpoints", all=True)
    for entry in equipped.workspace.iterdir():
        if entry.is_file():
            entry.unlink()
        elif entry.name != ".git":
            shutil.rmtree(entry)
    (equipped.state / "config.toml").write_text(debuggers.settings())
    assert wait_until(lambda: set(equipped.processes()) <= before, seconds=15)


@pytest.fixture
def agent(sandbox, json_agent):
    return json_agent
