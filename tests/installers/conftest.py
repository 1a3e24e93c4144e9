import os

import pytest

from support.sandbox import SCRIPTS


@pytest.fixture
def sandbox(sandbox):
    """A sandbox whose PATH holds none of this machine's clients."""
    sandbox.env["PATH"] = str(SCRIPTS)
    return sandbox


@pytest.fixture
def inside(sandbox, monkeypatch):
    """The sandbox, with its environment given to this process, for tests of the Python API."""
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in sandbox.env.items():
        monkeypatch.setenv(name, value)
    return sandbox
