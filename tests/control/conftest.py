import pytest


@pytest.fixture
def sandbox(shared_sandbox):
    """One host for the module, with no settings, session or breakpoint left by another test."""
    yield shared_sandbox
    (shared_sandbox.state / "config.toml").unlink(missing_ok=True)
    (shared_sandbox.workspace / ".debug-mcp.toml").unlink(missing_ok=True)
    tidier = shared_sandbox.agent(format="json")
    for session in tidier.call("get_state")["sessions"]:
        if session["state"] != "exited":
            tidier.call("stop_debugging", session=session["id"])
    tidier.call("remove_breakpoints", all=True)
    tidier.close()


@pytest.fixture
def configure(sandbox):
    """Replace the user's settings."""

    def configure(text):
        sandbox.state.mkdir(mode=0o700, exist_ok=True)
        draft = sandbox.state / "config.draft"
        draft.write_text(text)
        return draft.replace(sandbox.state / "config.toml")

    return configure
