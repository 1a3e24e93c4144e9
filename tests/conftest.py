from contextlib import closing

import pytest

pytest.register_assert_rewrite("support", "languages.story")

from support.sandbox import Sandbox  # noqa: E402


@pytest.fixture
def sandbox(tmp_path_factory):
    with closing(Sandbox(tmp_path_factory.mktemp("box"))) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def shared_sandbox(tmp_path_factory):
    """One sandbox, and so one host, for a whole module."""
    with closing(Sandbox(tmp_path_factory.mktemp("box"))) as sandbox:
        yield sandbox


@pytest.fixture
def agent(sandbox):
    return sandbox.agent()


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep the tests that share a sandbox on one worker."""
    for item in items:
        if "shared_sandbox" in item.fixturenames and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
