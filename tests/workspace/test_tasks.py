import json
import random
import shutil

import pytest

from support import tools
from support.sandbox import is_running, wait_until

ARGV = "import json, sys; print(json.dumps(sys.argv[1:]))"
READY = {"background": {"beginsPattern": ".", "endsPattern": r"listening on (?<port>\d+)"}}


def test_a_task_gives_its_exit_code_and_output(sandbox, tasks, agent):
    sandbox.write("api/marker", "")
    options = {"cwd": "${workspaceFolder}/api", "env": {"WHO": "${env:NOBODY}ada"}}
    tasks({"label": "check", "command": "echo $WHO; ls >&2; exit 3", "options": options})
    assert agent.call("run_task", name="check") == (
        "task check exited: code 3\noutput:\n  ada\n  marker"
    )
    assert agent.call("read_output", source="check").startswith("ada\nmarker\n")
    assert "Did you mean check?" in agent.fails("run_task", name="chek")


@pytest.mark.parametrize("kind", ["shell", "process"])
def test_arguments_arrive_as_the_same_text(sandbox, tasks, client, kind):
    args = ["two words", "it's", 'say "hi"', "$(touch ran)", "", "a; touch ran"]
    tasks({"label": "t", "type": kind, "command": "python", "args": ["-c", ARGV, *args]})
    assert json.loads(client.call("run_task", name="t")["output"][0]) == args
    assert not (sandbox.workspace / "ran").exists()


def test_an_input_stays_text_wherever_it_stands_in_a_command(sandbox, tasks, client):
    sandbox.write("argv.py", ARGV)
    places = """${input:x} "${input:x}" '${input:x}' "$(printf %s ${input:x})" \\"${input:x}"""
    weak = {"value": "${input:x}", "quoting": "weak"}
    tasks({"label": "t", "command": f"python argv.py {places}", "args": ["${input:x}", weak]})
    draw = random.Random(5)
    parts = [*" '\"\\$`;&|*#!()é", "$(touch ran)", "${env:HOME}", "$HOME", "a"]
    for _ in range(15):
        text = "".join(draw.choices(parts, k=6))
        done = client.call("run_task", name="t", inputs={"x": text})
        assert json.loads(done["output"][0]) == [*[text] * 4, f'"{text}', text, text]
    assert not (sandbox.workspace / "ran").exists()


def test_globs_and_operators_among_arguments_work_as_in_an_editor(sandbox, tasks, client):
    sandbox.write("a.c", "")
    sandbox.write("b.c", "")
    args = ["*.c", "&&", "echo", '"${workspaceFolderBasename}  x"']
    tasks({"label": "t", "command": "echo", "args": args})
    assert client.call("run_task", name="t")["output"] == ["a.c b.c", "workspace  x"]


def test_tasks_inherit_from_the_top_of_the_file_and_take_their_platform(tasks, client):
    here = {"options": {"env": {"B": "2"}}}
    tasks(
        {"label": "t", "args": ["$A$B"], "linux": here, "osx": here, "windows": {"args": []}},
        command="echo",
        args=["first"],
        options={"env": {"A": "1"}},
    )
    assert client.call("run_task", name="t")["output"] == ["first 12"]


def test_dependencies_run_in_order_and_only_once(sandbox, tasks, client):
    def step(name, *needs):
        return {"label": name, "command": f"echo {name} >> log", "dependsOn": needs}

    last = step("all", "b", "a") | {"dependsOrder": "sequence"}
    tasks(step("base"), step("a", "base"), step("b", "base"), last)
    assert client.call("run_task", name="all")["exit_code"] == 0
    assert (sandbox.workspace / "log").read_text().split() == ["base", "b", "a", "all"]


def test_dependencies_run_side_by_side_by_default(tasks, client):
    tasks(
        {"label": "pipe", "command": "mkfifo meeting"},
        {"label": "say", "command": "echo hi > meeting", "dependsOn": "pipe"},
        {"label": "hear", "command": "cat meeting", "dependsOn": "pipe"},
        {"label": "both", "dependsOn": ["say", "hear"]},
    )
    assert client.call("run_task", name="both")["exit_code"] == 0


def test_a_failed_dependency_stops_the_task_and_shows_why(sandbox, tasks, client):
    tasks(
        {"label": "lint", "command": "echo unused import; exit 2"},
        {"label": "ship", "command": "touch shipped", "dependsOn": "lint"},
    )
    done = client.call("run_task", name="ship")
    assert (done["reason"], done["output"]) == ("lint failed (exit 2)", ["unused import"])
    assert not (sandbox.workspace / "shipped").exists()


def test_a_cycle_and_a_missing_program_are_named(tasks, agent):
    tasks(
        {"label": "a", "dependsOn": "b"},
        {"label": "b", "dependsOn": ["a"]},
        {"label": "c", "type": "process", "command": "no-such-program"},
    )
    assert "cycle: a -> b -> a" in agent.fails("run_task", name="a")
    assert "Cannot run no-such-program: it was not found" in agent.call("run_task", name="c")


def test_a_background_task_is_ready_when_its_pattern_says_so(sandbox, tasks, client):
    server = "echo starting; read line; echo listening on 80; sleep 600"
    tasks(
        {"label": "serve", "command": server, "isBackground": True, "problemMatcher": [READY]},
        {"label": "dev", "dependsOn": "serve"},
    )
    assert client.call("run_task", name="dev", timeout=0.2)["state"] == "running"
    assert wait_until(lambda: client.call("read_output", source="serve")["lines"])
    client.call("send_input", text="", target="serve", timeout=0)
    assert client.call("run_task", name="dev")["state"] == "ready"
    assert client.call("stop_task", name="dev")["reason"] == "stopped"
    assert client.call("list_configurations")["running_tasks"] == []


def test_stopping_a_task_ends_its_whole_tree(sandbox, tasks, client):
    sandbox.write(
        "tree.py",
        """
        import os, signal, time
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        first = os.getpid()
        if os.fork() == 0:
            os.setsid()
            if os.fork():
                os._exit(0)
            print(first, os.getpid(), "listening on 80")
        time.sleep(600)
        """,
    )
    tasks({"label": "t", "command": "python tree.py", "isBackground": True}, problemMatcher=READY)
    pids = [int(pid) for pid in client.call("run_task", name="t")["output"][0].split()[:2]]
    assert all(map(is_running, pids))
    assert client.call("stop_task", name="t")["state"] == "exited"
    assert not any(map(is_running, pids))
    assert client.call("stop_task", name="t")["state"] == "exited"


def test_a_daemon_outlives_the_task_that_started_it_until_that_is_stopped(tasks, client):
    start = "from subprocess import *; print(Popen(['sleep', '600'], start_new_session=True).pid)"
    tasks({"label": "db", "command": "python", "args": ["-c", start]})
    runs = [client.call("run_task", name="db") for _ in range(2)]
    assert [done["exit_code"] for done in runs] == [0, 0]
    pids = [int(done["output"][0]) for done in runs]
    assert all(map(is_running, pids))
    client.call("stop_task", name="db")
    assert not any(map(is_running, pids))


def test_a_background_task_with_no_pattern_is_ready_only_if_it_lasts(tasks, client):
    tasks(
        {"label": "lasts", "command": "sleep 600", "isBackground": True},
        {"label": "dies", "command": "echo port in use; exit 1", "isBackground": True},
    )
    assert client.call("run_task", name="lasts")["state"] == "ready"
    died = client.call("run_task", name="dies")
    if died["state"] == "ready":  # on a machine so loaded that the shell took seconds to start
        died = client.call("wait_for_stop", session="dies", until_output="never")
    assert died["exit_code"] == 1


def test_a_task_for_the_open_file_is_given_one(sandbox, tasks, agent):
    sandbox.write("src/a b.c", "text")
    tasks({"label": "show", "command": "cat ${file}; echo ${input:file}"})
    assert "${file}: give file;" in agent.fails("run_task", name="show")
    assert "text!" in agent.call("run_task", name="show", file="src/a b.c", inputs={"file": "!"})


def test_npm_scripts_run_whether_or_not_tasks_json_has_them(sandbox, tasks, client):
    if not shutil.which("npm"):
        tools.missing("npm is not installed")
    sandbox.write("web/package.json", '{"scripts": {"build": "echo built", "lint": "exit 4"}}')
    tasks({"type": "npm", "script": "build", "path": "web/"})
    quiet = sandbox.agent(format="json", env={"npm_config_update_notifier": "false"})
    assert "built" in quiet.call("run_task", name="npm: build")["output"]
    assert quiet.call("run_task", name="npm: lint - web")["exit_code"] == 4
    assert "Did you mean build?" in client.fails("run_task", name="npm: biuld - web")
