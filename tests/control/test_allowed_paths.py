import json

import pytest

from debug_mcp_daemon.safety.allowed_paths import AllowedPaths

REFUSED = "is outside allowed_paths"


@pytest.fixture(scope="module", autouse=True)
def project(shared_sandbox):
    write, root = shared_sandbox.write, shared_sandbox.workspace
    write("src/app.py", "import sys\nsys.path.append('vault')\nimport hidden\nhidden.work(0)\n")
    write("vault/hidden.py", "def work(n):\n    return 1 / n  # classified\n")
    write("src-private/notes.py", "pass\n")
    (root / "src/link.py").symlink_to(root / "vault/hidden.py")
    (root / "src/door").symlink_to(root / "vault")


@pytest.fixture
def limited(agent, configure):
    configure('allowed_paths = ["src/**"]')
    return agent


@pytest.mark.parametrize(
    "file",
    [
        *("vault/hidden.py", "src/../vault/hidden.py", "src/link.py", "src/door/hidden.py"),
        *("src/door/../vault/hidden.py", "src-private/notes.py", "{root}/vault/hidden.py"),
    ],
)
def test_no_tool_takes_a_file_outside(sandbox, limited, file):
    file = file.format(root=sandbox.workspace)
    for tool, arguments in [
        ("find_code", {"file": file, "line": 1}),
        ("set_breakpoint", {"file": file, "text": "nothing like it"}),
        ("start_debugging", {"program": file}),
        ("start_debugging", {"test": f"{file}::test"}),
        ("start_debugging", {"program": "src/app.py", "breakpoints": [f"{file}:1"]}),
        ("start_debugging", {"program": "src/app.py", "adapter_config": {"program": file}}),
        ("attach_to_process", {"core": file, "program": "src/app.py"}),
        ("trace", {"function": "work", "program": file}),
    ]:
        assert REFUSED in limited.fails(tool, **arguments), (tool, arguments)


def test_a_module_is_judged_by_its_file(limited):
    assert REFUSED in limited.fails("start_debugging", module="vault.hidden")
    assert REFUSED in limited.fails("start_debugging", module="hidden", env={"PYTHONPATH": "vault"})
    assert REFUSED in limited.fails("start_debugging", module="this")
    assert "ZeroDivisionError" in limited.call("start_debugging", module="src.app", cwd=".")


def test_a_launch_configuration_is_judged_before_its_task_runs(sandbox, limited):
    task = {"label": "prepare", "type": "shell", "command": "echo > prepared"}
    sandbox.write(".vscode/tasks.json", json.dumps({"version": "2.0.0", "tasks": [task]}))
    launch = {"type": "debugpy", "request": "launch", "preLaunchTask": "prepare"}
    programs = ["${workspaceFolder}/src/../vault/hidden.py", "src/link.py"]
    configurations = [{**launch, "name": name, "program": name} for name in programs]
    sandbox.write(".vscode/launch.json", json.dumps({"configurations": configurations}))
    for name in programs:
        assert REFUSED in limited.fails("start_debugging", configuration=name)
    assert not (sandbox.workspace / "prepared").exists()


def test_a_stop_outside_shows_no_source(sandbox, limited):
    replies = [
        limited.call("start_debugging", program="src/app.py"),
        limited.call("get_stack"),
        limited.call("get_state"),
    ]
    assert "vault/hidden.py:2" in replies[0]
    assert "classified" not in "".join(replies)
    source = {"source": {"path": str(sandbox.workspace / "src/link.py")}, "sourceReference": 0}
    assert REFUSED in limited.fails("dap_request", command="source", arguments=source)


def test_older_breakpoints_and_those_on_functions_do_not_stop_outside(agent, configure):
    agent.call("set_breakpoint", file="vault/hidden.py", line=2)
    configure('allowed_paths = ["src"]')
    listed = agent.call("list_breakpoints")
    assert REFUSED in listed and "classified" not in listed
    assert REFUSED in agent.fails("set_breakpoint", id=listed.split()[0], condition="True")
    reply = agent.call("start_debugging", program="src/app.py", breakpoints=["work"])
    assert "paused: exception" in reply and REFUSED in reply
    assert "removed 1" in agent.call("remove_breakpoints", file="vault/hidden.py")


def test_a_restart_obeys_the_settings_as_they_now_are(agent, configure):
    agent.call("start_debugging", program="src-private/notes.py")
    configure('allowed_paths = ["src"]')
    assert REFUSED in agent.fails("restart_debugging")


def test_hints_name_only_what_is_allowed(limited):
    assert "vault" not in limited.fails("find_code", file="hidden.py", line=1)
    assert "hidden" not in limited.fails("find_code", file="vault/hiden.py", line=1)
    assert "Did you mean src/app.py?" in limited.fails("find_code", file="app.py", line=1)


def test_a_workspace_narrows_the_users_list_and_cannot_widen_it(sandbox, limited):
    sandbox.write(".debug-mcp.toml", f"allowed_paths = {json.dumps(['vault', 'src/other.py'])}")
    for file in ("vault/hidden.py", "src/app.py"):
        assert REFUSED in limited.fails("find_code", file=file, line=1)


@pytest.mark.parametrize(
    ("glob", "allowed", "refused"),
    [
        ("src", "src/a/b.py", "srcs/b.py"),
        ("./src/", "src/b.py", "b.py"),
        ("src/*", "src/b.py", "src/a/b.py"),
        ("src/*/", "src/a/b.py", "lib/a/b.py"),
        ("*.py", "b.py", "src/b.py"),
        ("**/*.py", "b.py", "../b.py"),
        ("**/test_?.py", "a/b/test_1.py", "a/test_10.py"),
        ("../shared/**", "../shared/.hidden", "shared/b.py"),
        ("**/" * 50 + "x", "a/" * 50 + "x", "a/" * 50 + "y"),
    ],
)
def test_globs(tmp_path, glob, allowed, refused):
    root = tmp_path.resolve() / "[a] project*"
    limits = AllowedPaths([[glob]], [root])
    assert limits.allows(root / allowed)
    assert not limits.allows(root / refused)


def test_only_an_absolute_glob_follows_a_link(sandbox):
    root = sandbox.workspace
    assert not AllowedPaths([["src/door/**"]], [root]).allows(root / "vault/hidden.py")
    assert AllowedPaths([[f"{root}/src/door/**"]], [root]).allows(root / "vault/hidden.py")
