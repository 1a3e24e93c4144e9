"""The tests of a module share one host, which has every debugger."""

import shutil

import pytest

from languages.conftest import enclosed, enclosure  # noqa: F401 (fixtures)
from languages.samples import run
from support import debuggers
from support.oracles import PROGRAMS


@pytest.fixture
def sandbox(shared_sandbox):
    """With an empty workspace, and no live session or breakpoint."""
    if not (shared_sandbox.state / "config.toml").exists():
        debuggers.equip(shared_sandbox)
    yield shared_sandbox
    tidier = shared_sandbox.agent(format="json")
    for session in tidier.call("get_state")["sessions"]:
        if session["state"] != "exited" and "parent" not in session:
            tidier.call("stop_debugging", session=session["id"])
    tidier.call("remove_breakpoints", all=True)
    tidier.close()
    for entry in shared_sandbox.workspace.iterdir():
        if not entry.is_dir():
            entry.unlink()
        elif entry.name != ".git":
            shutil.rmtree(entry)


@pytest.fixture
def agent(sandbox):
    return sandbox.agent(format="json")


@pytest.fixture
def debugged(request, adapter):
    """A sandbox and an agent for this debugger."""
    if adapter == "daslang":  # it listens on every network that it finds
        return request.getfixturevalue("enclosed")[:2]
    return request.getfixturevalue("sandbox"), request.getfixturevalue("agent")


@pytest.fixture
def oracle(debugged, program, adapter):
    """An agent, the source of one of `oracles.runs`, and the arguments that start it."""
    sandbox, agent = debugged
    source = PROGRAMS / program
    shutil.copy(source, sandbox.workspace)
    how = {"record": True} if adapter == "recorder" else {"adapter": adapter}
    start = {"program": source.name, **how, "timeout": 50}
    if source.suffix == ".ts":
        options = "--sourceMap --noCheck --lib es5 --target es2022 --outDir dist"
        run(sandbox, "tsc", *options.split(), source.name)
        start["program"] = f"dist/{source.stem}.js"
        start["env"] = {"NODE_OPTIONS": "--enable-source-maps"}
    return agent, source, start
