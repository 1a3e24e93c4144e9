"""Modes, allowed_paths and masking hold for configurations, tasks and terminals too."""

import pytest

TOKEN = "ghp_" + "a1B2" * 9
JOB_TOOLS = {"list_configurations", "run_task", "stop_task", "run_in_terminal", "send_input"}


@pytest.fixture
def configure(sandbox):
    yield lambda text: sandbox.write(".debug-mcp.toml", text)
    (sandbox.workspace / ".debug-mcp.toml").unlink()


@pytest.mark.parametrize(
    ("mode", "allowed"),
    [("read-only", {"list_configurations"}), ("assisted", {"list_configurations", "stop_task"})],
)
def test_only_full_mode_runs_commands(sandbox, configure, tasks, agent, mode, allowed):
    tasks({"label": "t", "command": "touch ran"})
    configure(f'mode = "{mode}"')
    assert {tool["name"] for tool in agent.tools()} & JOB_TOOLS == allowed
    assert f"in {mode} mode" in agent.fails("run_task", name="t")
    assert f"in {mode} mode" in agent.fails("run_in_terminal", command="touch ran")
    assert f"in {mode} mode" in agent.fails("send_input", text="y")
    assert "t: touch ran" in agent.call("list_configurations")
    assert not (sandbox.workspace / "ran").exists()


def test_nothing_runs_outside_allowed_paths(sandbox, configure, launches, tasks, agent):
    sandbox.write("src/app.py", "")
    sandbox.write("private/app.py", "")
    tasks(
        {"label": "inside", "command": "touch ran"},
        {"label": "outside", "command": "touch ../ran", "options": {"cwd": "private"}},
        {"label": "both", "dependsOn": ["inside", "outside"]},
    )
    launches(
        {"name": "program", "program": "private/app.py", "preLaunchTask": "inside"},
        {"name": "task", "program": "src/app.py", "preLaunchTask": "outside"},
    )
    configure('allowed_paths = ["src/**"]')
    visitor = sandbox.agent(cwd=sandbox.workspace / "private")
    for refusal in (
        agent.fails("start_debugging", configuration="program"),
        agent.fails("start_debugging", configuration="task"),
        agent.fails("run_task", name="both"),
        agent.fails("run_task", name="inside", file="private/app.py"),
        visitor.fails("run_in_terminal", command="touch ../ran"),
    ):
        assert "outside allowed_paths" in refusal
    assert not (sandbox.workspace / "ran").exists()
    assert agent.call("run_task", name="inside") == "task inside exited: code 0"


def test_secrets_are_masked_in_commands_and_their_output(launches, tasks, agent):
    tasks({"label": "login", "command": f"echo {TOKEN}; exit 1"})
    launches({"module": "app", "preLaunchTask": "login"})
    for reply in (
        agent.call("run_task", name="login"),
        agent.call("read_output", source="login"),
        agent.fails("start_debugging", configuration="app"),
        agent.call("run_in_terminal", command=f"echo {TOKEN}; read -p 'Key: '", timeout=50),
        agent.fails("run_in_terminal", command="true"),
        agent.call("send_input", text=TOKEN, timeout=50),
        agent.call("list_configurations"),
    ):
        assert "[redacted]" in reply
        assert TOKEN[:10] not in reply
