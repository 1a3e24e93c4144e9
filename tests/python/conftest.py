import shutil

import pytest


@pytest.fixture
def sandbox(shared_sandbox):
    """One host for the module, with an empty workspace and no live session for each test."""
    yield shared_sandbox
    tidier = shared_sandbox.agent(format="json")
    for session in tidier.call("get_state")["sessions"]:
        if session["state"] != "exited" and "parent" not in session:
            tidier.call("stop_debugging", session=session["id"])
    tidier.call("remove_breakpoints", all=True)
    tidier.close()
    for entry in shared_sandbox.workspace.iterdir():
        if entry.is_symlink() or entry.is_file():
            entry.unlink()
        elif entry.name != ".git":
            shutil.rmtree(entry)


@pytest.fixture
def program(sandbox):
    """An agent whose replies are JSON."""
    return sandbox.agent(format="json")
