import codecs
import json
import os
import re
import subprocess
import sys

import pytest

from support.replies import values
from support.sandbox import is_running, wait_until

REPORTER = """
    import json, os, sys
    env = {name[2:]: value for name, value in os.environ.items() if name.startswith("T_")}
    seen = {"args": sys.argv[1:], "cwd": os.path.basename(os.getcwd()), "env": env}
    with open(__file__.removesuffix(".py") + ".json", "w") as report:  # replies cut long lines
        json.dump(seen, report)
"""


@pytest.fixture
def run(sandbox, client):
    """Start a configuration that runs report.py, and give what that saw."""
    sandbox.write("report.py", REPORTER)

    def run(name="app", agent=client, **arguments):
        assert agent.call("start_debugging", configuration=name, **arguments)["exit_code"] == 0
        report = sandbox.workspace / "report.json"
        seen = json.loads(report.read_text())
        report.unlink()
        return seen

    return run


def test_env_wins_over_env_file_and_the_call_over_both(sandbox, launches, run):
    sandbox.write("dev.env", "T_A=file\nT_B=file\nT_C=file\nT_D=file\n")
    here = {"env": {"T_B": "env", "T_C": None, "T_D": "env", "T_N": 5, "T_GONE": None}}
    launches(
        {"program": "report.py", "envFile": "${workspaceFolder}/dev.env", "args": ["old"]}
        | {"linux": here, "osx": here, "windows": {"program": "other.py"}}
    )
    agent = sandbox.agent(format="json", env={"T_A": "client", "T_GONE": "1", "T_OWN": "1"})
    seen = run(agent=agent, env={"T_D": "call"}, args=["new"])
    assert seen["env"] == {"A": "file", "B": "env", "D": "call", "N": "5", "OWN": "1"}
    assert seen["args"] == ["new"]


@pytest.mark.parametrize(
    ("bom", "codec", "newline"),
    [(b"", "utf-8", "\n"), (codecs.BOM_UTF8, "utf-8", "\r\n"), (b"", "utf-16", "\r\n")],
)
def test_files_are_read_as_people_save_them(sandbox, run, bom, codec, newline):
    files = {
        ".vscode/launch.json": """// ours
            {"configurations": [ /* one */ {"name": "app", "type": "python", "request": "launch",
              "program": "report.py", "args": "--url http://x/#y 'é z'", },],}""",
        ".env": "T_A = é # note\n\nexport T_B=\"two\nlines\"\nT_C='${T_A}'\nT_D=${T_A}#1\nT_E=",
    }
    for name, text in files.items():
        sandbox.write(name, "").write_bytes(bom + text.replace("\n", newline).encode(codec))
    seen = run()
    assert seen["args"] == ["--url", "http://x/#y", "é z"]
    assert seen["env"] == {"A": "é", "B": "two\nlines", "C": "${T_A}", "D": "é#1", "E": ""}


def test_what_a_launch_can_do_without_is_noted_but_never_an_env_files_text(
    sandbox, launches, agent
):
    sandbox.write("app.py", "")
    sandbox.write(".env", "A=1\n\nthe password is hunter2\n")
    launches({"program": "app.py", "envFile": [".env", "gone.env"], "postDebugTask": "gone"})
    reply = agent.call("start_debugging", configuration="app")
    assert ".env:3 is not NAME=value" in reply
    assert "envFile gone.env does not exist" in reply
    assert "note: No task 'gone'." in reply
    assert "hunter2" not in reply


def test_variables(sandbox, launches, run):
    sandbox.write("src/a b.txt", "")
    sandbox.write(".vscode/settings.json", '{"app.db": {"port": 5432}}')
    expected = {
        "${workspaceFolder}${/}x": f"{sandbox.workspace}/x",
        "${relativeFile}|${fileBasenameNoExtension}|${fileExtname}": "src/a b.txt|a b|.txt",
        "${userHome}|${env:HOME}|${env:UNSET}": f"{sandbox.home}|{sandbox.home}|",
        "${config:app.db.port}": "5432",
        "${input:level}|${input:text}": "info|$(id) \"${file}'",
        "${command:python.interpreterPath}": f"{os.path.dirname(sys.executable)}/python3",  # noqa: PTH120
        "${NOT_OURS}": "${NOT_OURS}",
    }
    launches(
        {"program": "report.py", "args": list(expected), "cwd": "${fileDirname}"},
        {"name": "line", "program": "report.py", "args": "-m ${input:text} ${command:pickArgs}"},
        inputs=[{"id": "level", "type": "pickString", "options": ["info"], "default": "info"}],
    )
    text = "$(id) \"${file}'"
    seen = run(program="src/a b.txt", inputs={"text": text})
    assert (seen["args"], seen["cwd"]) == (list(expected.values()), "src")
    assert run("line", inputs={"text": text})["args"] == ["-m", text]


def test_args_as_one_line_can_redirect_but_a_value_cannot(sandbox, launches, client):
    sandbox.write("src/app.py", "import sys; print(sys.argv[1:], input())")
    sandbox.write("in.txt", "typed")
    launches({"program": "${workspaceFolder}\\src\\app.py", "args": "${input:x} < in.txt > out"})
    end = client.call("start_debugging", configuration="app", inputs={"x": "<"})
    assert end["output"] == ["['<'] typed"]
    assert "output is not sent to out: use read_output" in end["notes"]


def test_every_variable_without_a_value_is_named_with_its_remedy(launches, agent):
    launches(
        {"program": "${file}", "args": ["${input:mode}", "${command:ext.pick}"]},
        inputs=[{"id": "mode", "type": "pickString", "options": ["a", {"value": "b"}]}],
    )
    assert agent.fails("start_debugging", configuration="app") == (
        "Cannot start app. No value for ${file}: give the file in program; "
        'nor for ${input:mode}: give inputs={"mode": "a or b"}; '
        'nor for ${command:ext.pick}: give inputs={"command:ext.pick": "..."}.'
    )


def test_a_broken_file_is_placed_and_spoils_nothing_else(sandbox, tasks, agent):
    sandbox.write("app.py", "print('ran')")
    sandbox.write(".vscode/launch.json", '{\n  "configurations": [\n    {"name" "app"}\n  ]\n}')
    tasks({"label": "build", "command": "true"})
    assert ".vscode/launch.json:3:13" in agent.fails("start_debugging", configuration="app")
    listing = agent.call("list_configurations")
    assert ".vscode/launch.json:3:13" in listing
    assert "build: true" in listing
    assert "ran" in agent.call("start_debugging", program="app.py")


def test_no_value_of_the_wrong_kind_breaks_the_listing(launches, tasks, client):
    oddities = [
        None,
        True,
        -1,
        1.5,
        "",
        "\0",
        "\ud800",
        "${input:self}",
        [],
        [[]],
        [{}],
        {"a": [1]},
    ]
    launch_keys = {
        "debugpy": "name type request program args cwd env envFile preLaunchTask connect python",
        "go": "program cwd mode remotePath processId port linux",
        "lldb": "cargo stdio sourceMap terminal",
        "cppdbg": "args environment setupCommands sourceFileMap miDebuggerServerAddress",
        "gdb": "target arguments",
        "rdbg": "command script debugPort",
        "node": "command runtimeArgs",
    }
    task_keys = {
        "shell": "label type command args options dependsOn problemMatcher group linux",
        "npm": "script path",
        "cargo": "command args env cwd",
        "typescript": "tsconfig option",
    }

    def spoilt(usual, keys_by_type):
        return [
            {"type": kind} | usual | {key: odd}
            for kind, keys in keys_by_type.items()
            for key in keys.split()
            for odd in oddities
        ]

    bodies = spoilt({"program": "."}, launch_keys) + spoilt({"request": "attach"}, launch_keys)
    definitions = spoilt({"command": "x", "script": "x", "isBackground": True}, task_keys)
    compounds = [{"name": "c", "configurations": odd} for odd in oddities]
    inputs = [{"id": "self", "default": "${input:self}"}, 3]
    launches(*bodies, compounds=compounds, inputs=inputs)
    tasks(*definitions, inputs=inputs)
    listing = client.call("list_configurations", max_chars=1_000_000)
    assert (len(listing["configurations"]), len(listing["tasks"])) == (
        len(bodies),
        len(definitions),
    )
    assert client.call("list_configurations")["more"]


def test_folders_of_a_workspace_file(sandbox, launches, tasks, client, run):
    own = {"name": "top", "type": "python", "request": "launch", "module": "report"}
    content = {
        "folders": [{"path": "services/api"}, {"path": "web", "name": "Site"}, {"path": "."}],
        "launch": {"configurations": [own | {"cwd": "${workspaceFolder:Site}/.."}]},
    }
    sandbox.write("all.code-workspace", json.dumps(content))
    for folder in ("services/api", "web"):
        tasks({"label": "build", "command": f"echo T_BUILT={folder} > .env"}, folder=folder)
        program = "${workspaceFolder:workspace}/report.py"
        launches({"program": program, "preLaunchTask": "build"}, folder=folder)
    assert "each of api, Site. Give folder" in client.fails("start_debugging", configuration="app")
    assert run(folder="Site") == {"args": [], "cwd": "web", "env": {"BUILT": "web"}}
    assert run("app (api)")["env"] == {"BUILT": "services/api"}
    assert run("top")["cwd"] == "workspace"
    assert client.call("run_task", name="build", folder="services/api")["name"] == "build (api)"


def test_a_failed_pre_launch_task_returns_its_output_and_launches_nothing(
    sandbox, launches, tasks, agent
):
    sandbox.write("app.py", "open('ran', 'w')")
    tasks({"label": "build", "command": "echo app.c:3: error; exit 1"})
    launches({"program": "app.py", "preLaunchTask": "build"})
    error = agent.fails("start_debugging", configuration="app")
    assert error.startswith("preLaunchTask build failed (exit 1), so app was not launched.")
    assert error.endswith("app.c:3: error")
    assert not (sandbox.workspace / "ran").exists()


def test_a_slow_pre_launch_task_is_still_running_and_the_launch_goes_on(
    sandbox, launches, tasks, client
):
    os.mkfifo(gate := sandbox.workspace / "gate")
    group = {"kind": "build", "isDefault": True}
    tasks({"label": "build", "command": "cat gate > app.py", "group": group})
    launches({"program": "app.py", "preLaunchTask": "${defaultBuildTask}"})
    waiting = client.call("start_debugging", configuration="app", timeout=0.2)
    assert (waiting["state"], waiting["reason"]) == ("running", "still running preLaunchTask build")
    gate.write_text("print('built')")
    assert client.call("wait_for_stop")["output"] == ["built"]


def test_stopping_a_launch_stops_the_task_that_it_waits_for(sandbox, launches, tasks, client):
    tasks({"label": "build", "command": "echo $$; sleep 600"})
    launches({"program": "app.py", "preLaunchTask": "build"})
    client.call("start_debugging", configuration="app", timeout=0.1)
    [line] = wait_until(lambda: client.call("read_output", source="build")["lines"])
    client.call("stop_debugging")
    assert not is_running(int(line["text"]))


def test_a_restart_reads_the_file_again_and_reruns_the_tasks(sandbox, launches, tasks, client):
    sandbox.write("app.py", "import sys\nword = sys.argv[1]\nprint(word)")
    tasks(*({"label": name, "command": f"echo {name} >> log"} for name in ("pre", "post")))
    usual = {"program": "app.py", "preLaunchTask": "pre", "postDebugTask": "post"}
    launches(usual | {"args": ["one"]})
    client.call("start_debugging", configuration="app", breakpoints=["app.py:3"])
    launches(usual | {"args": ["two"]})
    assert values(client.call("restart_debugging")["locals"])["word"] == "'two'"
    assert (sandbox.workspace / "log").read_text().split() == ["pre", "post", "pre"]


def test_a_compound_shares_its_task_leaves_out_a_browser_and_stops_together(
    sandbox, launches, tasks, client
):
    sandbox.write("app.py", "ready = True")
    tasks({"label": "build", "command": "echo built >> log"})
    usual = {"program": "app.py", "preLaunchTask": "build"}
    launches(
        usual | {"name": "a"},
        usual | {"name": "b"},
        {"name": "web", "type": "firefox"},
        compounds=[{"name": "all", "configurations": ["a", "web", "b"], "stopAll": True}],
    )
    first = client.call("start_debugging", configuration="all", breakpoints=["app.py:1"])
    a, b = (session["id"] for session in client.call("get_state")["sessions"][-2:])
    stops = [client.call("wait_for_stop", session=id) for id in (a, b, a, b)]
    assert {stop["session"] for stop in stops} == {a, b}
    notes = [note for stop in (first, *stops) for note in stop.get("notes", ())]
    assert "web is left out. Its type, firefox, needs an editor." in notes
    assert (sandbox.workspace / "log").read_text() == "built\n"
    client.call("stop_debugging", session=b)
    assert {session["state"] for session in client.call("get_state")["sessions"]} == {"exited"}


def test_a_compound_says_which_member_goes_on_when_another_fails(launches, tasks, agent):
    tasks({"label": "bad", "command": "exit 1"}, {"label": "slow", "command": "sleep 600"})
    launches(
        {"name": "a", "module": "a", "preLaunchTask": "bad"},
        {"name": "b", "module": "b", "preLaunchTask": "bad"},
        {"name": "c", "module": "c", "preLaunchTask": "slow"},
        compounds=[{"name": "all", "configurations": ["a", "b", "c"]}],
    )
    error = agent.fails("start_debugging", configuration="all")
    assert re.search(r"so a was not launched\..* Still live: s\d+ c\.$", error)


def test_an_attach_configuration_connects_to_its_port(sandbox, launches, client):
    source = """
        import debugpy
        print(debugpy.listen(("127.0.0.1", 0))[1], flush=True)
        debugpy.wait_for_client()
        answer = 42
        print(answer)
    """
    argv = [sys.executable, sandbox.write("app.py", source)]
    launches({"request": "attach", "connect": {"host": "127.0.0.1", "port": "${input:port}"}})
    with subprocess.Popen(argv, env=sandbox.env, stdout=subprocess.PIPE, text=True) as program:
        try:
            inputs = {"port": program.stdout.readline().strip()}
            stop = client.call(
                "start_debugging", configuration="app", inputs=inputs, breakpoints=["app.py:5"]
            )
            assert values(stop["locals"])["answer"] == "42"
            assert client.call("stop_debugging")["reason"] == "detached"
            assert program.stdout.readline() == "42\n"
        finally:
            program.kill()
