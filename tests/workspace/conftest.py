import json
import shutil

import pytest


@pytest.fixture
def sandbox(shared_sandbox):
    """One host for the module, with an empty workspace and nothing running for each test."""
    yield shared_sandbox
    tidier = shared_sandbox.agent(format="json")
    for session in tidier.call("get_state")["sessions"]:
        if session["state"] != "exited" and "parent" not in session:
            tidier.call("stop_debugging", session=session["id"])
    shutil.rmtree(shared_sandbox.workspace / ".vscode", ignore_errors=True)
    listing = tidier.call("list_configurations")
    for job in listing["running_tasks"] + listing["terminals"]:
        tidier.call("stop_task", name=job["name"])
    tidier.close()
    for entry in shared_sandbox.workspace.iterdir():
        if entry.name != ".git":
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


@pytest.fixture
def client(sandbox):
    """An agent whose replies are JSON."""
    return sandbox.agent(format="json")


@pytest.fixture
def launches(sandbox):
    def write(*configurations, folder=".", **rest):
        usual = {"name": "app", "type": "debugpy", "request": "launch"}
        content = {"configurations": [usual | each for each in configurations], **rest}
        return sandbox.write(f"{folder}/.vscode/launch.json", json.dumps(content))

    return write


@pytest.fixture
def tasks(sandbox):
    def write(*definitions, folder=".", **rest):
        content = {"version": "2.0.0", "type": "shell", "tasks": definitions, **rest}
        return sandbox.write(f"{folder}/.vscode/tasks.json", json.dumps(content))

    return write
