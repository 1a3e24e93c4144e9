"""What a recording keeps, and who may see it."""

import stat

import psutil
import pytest

from recording.shop import write_shop
from support import debuggers
from support.sandbox import wait_until


@pytest.fixture
def configure(sandbox):
    path = sandbox.state / "config.toml"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    yield path.write_text
    path.unlink()


def folders(sandbox):
    return set(sandbox.state.glob("workspaces/*/runs/*"))


def test_past_the_cap_the_oldest_goes_and_answers_say_so(sandbox, program, configure):
    configure("recording_mb = 2")
    sandbox.write(
        "long.py",
        """
        def double(n):
            return 2 * n
        early = double(21)
        for n in range(50_000):
            late = double(n)
        assert late + early == 0
        """,
    )
    before = folders(sandbox)
    answer = program.call("why", program="long.py")
    assert "recording passed 2 MB (recording_mb)" in " ".join(answer["notes"])
    lines = [cause["line"] for cause in answer["came_from"]]
    assert 5 in lines and 3 not in lines
    [folder] = folders(sandbox) - before
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 2 * 2**20


# The kill may come as soon as the word is out, so its line must have been recorded by then.
@pytest.mark.parametrize(
    "ending", ["os._exit(3)", "ctypes.string_at(0)", "s = 'up'; print(s); input()"]
)
def test_a_crash_an_exit_or_a_kill_keeps_what_was_recorded(sandbox, program, ending):
    sandbox.write(
        "ends.py",
        f"""
        import ctypes, os
        def work(n):
            kept = n * 2
            {ending}
        work(21)
        """,
    )
    end = program.call("start_debugging", program="ends.py", record=True, until_output="up")
    if end["state"] == "running":
        state = program.call("get_state")["sessions"]
        psutil.Process(next(s["pid"] for s in state if s["id"] == end["session"])).kill()
        assert program.call("wait_for_stop")["state"] == "exited"
    assert "ends.py:4" in program.call("why")["summary"]
    assert program.call("why", expression="kept")["summary"].startswith("kept = 42 ")


def test_recordings_are_private_and_go_with_their_host(sandbox, program):
    write_shop(sandbox)
    program.call("start_debugging", program="main.py", record=True)
    for folder in [*folders(sandbox), *sandbox.state.glob("workspaces/*/rewritten")]:
        for path in [folder, *folder.iterdir()]:
            assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path
    assert folders(sandbox) and not list(sandbox.workspace.rglob("*.pyc"))
    sandbox.run("stop")
    assert wait_until(lambda: not folders(sandbox))


def test_secrets_are_masked_in_the_past(sandbox):
    sandbox.write(
        "login.py",
        """
        import os
        def connect(user, password):
            options = {"user": user, "password": password}
            return options
        def main():
            api_key = os.environ["VALUE"]
            options = connect("ada", api_key)
            assert options["user"] == "bob"
        main()
        """,
    )
    secret, agent = "hunter2Xq81zz", sandbox.agent()
    replies = [
        agent.call("why", program="login.py", env={"VALUE": secret}),
        agent.call("why", expression="password", at="connect"),
        agent.call("why", expression="options['password']", at="connect"),
        agent.call("why", expression="options"),
        agent.call("get_calls"),
        agent.call("trace", call="c3"),
        agent.call("read_output", source="trace", since=0),
        agent.call("step", to="c3"),
        agent.call("get_variables", frame=1),
    ]
    assert [reply for reply in replies if secret in reply] == []
    assert "no such call" in agent.call("get_calls", matching=secret[:7])


def test_allowed_paths_bind_the_past(sandbox, configure):
    configure('allowed_paths = ["open"]')
    sandbox.write("closed/hidden.py", "def rate():\n    private = 12345\n    return private // 5\n")
    sandbox.write("open/app.py", "import hidden\nassert hidden.rate() == 0\n")
    agent = sandbox.agent()
    answer = agent.call("why", program="open/app.py", env={"PYTHONPATH": "closed"})
    assert "outside allowed_paths" in answer
    assert not any(text in answer + agent.call("get_calls") for text in ("12345", "private"))
    for tool, arguments in [
        ("why", {"at": "rate"}),
        ("why", {"expression": "private"}),
        ("trace", {"call": "rate"}),
        ("step", {"to": "rate"}),
    ]:
        assert "allowed_paths" in agent.fails(tool, **arguments)


def test_a_mode_that_runs_nothing_can_still_read_the_calls(sandbox, program, configure):
    write_shop(sandbox)
    program.call("start_debugging", program="main.py", record=True)
    configure('mode = "read-only"')
    assert "read-only" in program.fails("why", program="main.py")
    assert program.call("get_calls", function="total")["calls"]


def test_another_language_is_told_what_to_use(sandbox, program):
    debuggers.equip(sandbox)
    sandbox.write("app.js", "let n = 1;\nn += 1;\n")
    for tool, arguments in [("why", {}), ("start_debugging", {"record": True})]:
        assert "use trace" in program.fails(tool, program="app.js", **arguments)
    program.call("start_debugging", program="app.js", breakpoints=["app.js:2"])
    for tool, arguments in [("why", {}), ("get_calls", {}), ("step", {"kind": "back"})]:
        assert "use trace" in program.fails(tool, **arguments)
