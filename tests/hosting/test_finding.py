"""One registration serves every workspace, and always through the right host."""

import stat
from pathlib import Path

from hosting.scenes import only_host, pause_app, posix_only


def test_twenty_bridges_started_together_share_one_host(sandbox):
    sandbox.write("app.py", "x = 1\n" * 20)
    agents = [sandbox.agent(open=False) for _ in range(20)]
    calls = [
        agent.start("set_breakpoint", file="app.py", line=line)
        for line, agent in enumerate(agents, 1)
    ]
    for call in calls:
        call.result()
    assert only_host(sandbox)["clients"] == 20
    assert agents[0].call("list_breakpoints").count("app.py:") == 20
    assert sandbox.run("logs").stdout.count(" serves ") == 1


def test_twenty_workspaces_at_once_never_cross(sandbox):
    # Each name is the start of the next, as /code/app is of /code/app2.
    folders = [sandbox.directory / ("app" + "2" * number) for number in range(20)]
    agents, calls = [], []
    for number, folder in enumerate(folders, 1):
        (folder / ".git").mkdir(parents=True)
        (folder / "app.py").write_text("x = 1\n" * 20)
        agents.append(sandbox.agent(cwd=folder, format="json", open=False))
        calls.append(agents[-1].start("set_breakpoint", file="app.py", line=number))
        if number % 5 == 0:  # so that each starts within its time limit on a loaded machine
            [call.result() for call in calls]

    assert [host["folders"] for host in sandbox.hosts()] == [[str(each)] for each in folders]
    for number, agent in enumerate(agents, 1):
        assert [each["line"] for each in agent.call("list_breakpoints")["breakpoints"]] == [number]


@posix_only
def test_a_subfolder_a_symlink_and_a_bare_environment_find_the_same_host(sandbox):
    del sandbox.env["DEBUG_MCP_HOME"]
    subfolder = sandbox.write("src/deep/module.py", "").parent
    link = sandbox.directory / "link"
    link.symlink_to(sandbox.workspace)
    desktop = {f"XDG_{kind}": sandbox.directory for kind in ("STATE_HOME", "RUNTIME_DIR")}
    pause_app(sandbox, sandbox.agent(env={**desktop, "TMPDIR": sandbox.directory}))
    host = only_host(sandbox)

    for options in (
        {"cwd": subfolder},
        {"cwd": "/", "arguments": ["--workspace", link / "src"]},
        {"cwd": "/", "env": {"CLAUDE_PROJECT_DIR": link}},
        {"env": dict.fromkeys(set(sandbox.env) - {"HOME", "PATH"})},
        {"cwd": "/", "env": {"DEBUG_MCP_SOCK": host["address"]}},
    ):
        assert "app.py:4" in sandbox.agent(**options).call("get_stack"), options
    assert only_host(sandbox)["pid"] == host["pid"]
    assert stat.S_IMODE(Path(host["address"]).stat().st_mode) == 0o600
    assert stat.S_IMODE((sandbox.home / ".local/state/debug-mcp").stat().st_mode) == 0o700


def test_a_worktree_inside_a_repository_is_its_own_workspace(sandbox):
    worktree = sandbox.write("trees/fix/.git", "gitdir: ../../.git/worktrees/fix").parent
    sandbox.agent(cwd=worktree).call("get_state")
    assert only_host(sandbox)["folders"] == [str(worktree)]


def test_a_client_in_home_or_at_the_top_has_tools_and_is_told_to_name_a_workspace(sandbox):
    for directory in (sandbox.home, sandbox.home.anchor):
        agent = sandbox.agent(cwd=directory)
        assert agent.tools()
        assert "--workspace DIR" in agent.fails("get_state")


def test_a_pinned_socket_that_is_missing_is_named(sandbox):
    result = sandbox.run("call", "get_state", env={"DEBUG_MCP_SOCK": sandbox.directory / "no.sock"})
    assert "no.sock, which DEBUG_MCP_SOCK names" in result.stderr
    assert sandbox.hosts() == []


def test_sessions_outlive_agents_and_programs_get_their_own_clients_environment(sandbox):
    first = sandbox.agent(env={"WHO": "first-client"})
    assert "'first-client'" in pause_app(sandbox, first)
    first.close()

    second = sandbox.agent(env={"WHO": "second-client"}, era="handshake")
    third = sandbox.agent()
    assert "app.py:5" in second.call("step")
    assert "app.py:6" in third.call("step")
    assert "'second-client'" in pause_app(sandbox, second)
    assert "None" in third.call("start_debugging", program="app.py", breakpoints=["app.py:3"])

    stored = b"".join(file.read_bytes() for file in sandbox.state.rglob("*") if file.is_file())
    assert b"first-client" not in stored
    assert b"second-client" not in stored
