"""A window takes long to open, so all of these tests share one editor, and most one window."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from support.editor import running_editor
from support.sandbox import Sandbox, wait_until

HERE = Path(__file__).parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "editor" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("editor"))
            item.add_marker(pytest.mark.timeout(400))


@pytest.fixture(scope="package")
def editor(tmp_path_factory):
    with closing(Sandbox(tmp_path_factory.mktemp("box"))) as sandbox:
        shutil.copytree(HERE / "fixtures/shop", sandbox.workspace, dirs_exist_ok=True)
        sandbox.state.mkdir(mode=0o700)
        (sandbox.state / "config.toml").write_text("# for a loaded machine\nwait_timeout = 50\n")
        with running_editor(sandbox) as editor:
            yield editor


@pytest.fixture(scope="package")
def first_window(editor):
    return editor.open(editor.sandbox.workspace)


@pytest.fixture
def window(first_window):
    """The shared window, which is left with no session, breakpoint or dialog."""
    yield first_window
    first_window.tidy()
    with closing(first_window.agent("json")) as agent:

        def live():
            return [s for s in agent.call("get_state")["sessions"] if s["state"] != "exited"]

        assert wait_until(lambda: not live()), json.dumps(live())


@pytest.fixture
def agent(window):
    with closing(window.agent()) as agent:
        yield agent
