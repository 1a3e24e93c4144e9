import json
import os
import sys
import venv

import psutil
import pytest

from support.replies import values
from support.sandbox import is_running, wait_until

REPORTER = """
    import json, os, sys
    print(json.dumps({
        "argv": sys.argv[1:], "cwd": os.path.basename(os.getcwd()), "name": __name__,
        "env": [os.environ.get(name) for name in ("GREETING", "LANG")], "stdin": sys.stdin.read(),
    }))
"""


def test_args_cwd_env_and_stdin_arrive_as_given(sandbox, program):
    sandbox.write("tools/report.py", REPORTER)
    args = ["two words", "$(id)", "--port", '"']
    end = program.call(
        "start_debugging",
        program="tools/report.py",
        args=args,
        cwd="tools",
        env={"GREETING": "héj", "LANG": None},
        stdin="in\n",
    )
    assert json.loads(end["output"][0]) == {
        "argv": args,
        "cwd": "tools",
        "name": "__main__",
        "env": ["héj", None],
        "stdin": "in\n",
    }


def test_a_module_runs_as_main_with_breakpoints_in_its_package(sandbox, program):
    sandbox.write("shop/__init__.py", "VERSION = 1\n")
    sandbox.write("shop/cli.py", REPORTER)
    stop = program.call(
        "start_debugging", module="shop.cli", stdin="", breakpoints=["shop/__init__.py:1"]
    )
    assert stop["location"]["file"] == "shop/__init__.py"
    assert json.loads(program.call("continue_execution")["output"][0])["name"] == "__main__"


def test_stop_on_entry(sandbox, program):
    sandbox.write("a.py", "# a comment\nx = 1\n")
    stop = program.call("start_debugging", program="a.py", stop_on_entry=True)
    assert (stop["reason"], stop["location"]["line"]) == ("entry", 2)


def test_the_projects_interpreter_is_chosen_and_needs_no_debugpy(sandbox):
    for name in (".venv", "active", "explicit"):
        venv.create(sandbox.workspace / name, symlinks=os.name != "nt")
    sandbox.write("a.py", "import os, sys\nprint(os.path.basename(sys.prefix))\n")

    def run(env=None, **arguments):
        end = sandbox.agent(format="json", env=env).call(
            "start_debugging", program="a.py", **arguments
        )
        return end["output"][0], end["notes"][0].rpartition(" ")[2]

    active = {"VIRTUAL_ENV": sandbox.workspace / "active"}
    explicit = {"python": "explicit/Scripts/python" if os.name == "nt" else "explicit/bin/python"}
    assert run() == (".venv", "(project)")
    assert run(active) == ("active", "(VIRTUAL_ENV)")
    assert run(active, adapter_config=explicit) == ("explicit", "(setting)")


@pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege on Windows")
def test_spaces_non_ascii_letters_and_symlinks(sandbox, program):
    sandbox.write("mä pp/café 1.py", "näme = 'ü'\nprint(näme)\n")
    (sandbox.workspace / "link").symlink_to("mä pp")
    for launched, broken_in in [("link", "mä pp"), ("mä pp", "link")]:
        stop = program.call(
            "start_debugging",
            program=f"{launched}/café 1.py",
            breakpoints=[f"{broken_in}/café 1.py:2"],
        )
        assert stop["location"]["file"] == "mä pp/café 1.py"
        assert values(stop["locals"]) == {"näme": "'ü'"}


def test_a_program_may_shadow_a_module_that_debugpy_uses(sandbox, program):
    sandbox.write("queue.py", "print('mine')\n")
    assert program.call("start_debugging", program="queue.py")["output"] == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"program": "ap.py"}, "ap.py does not exist. Did you mean app.py?"),
        ({"program": "deep.py"}, "Did you mean lib/deep.py?"),
        ({"program": "broken.py"}, "SyntaxError: '(' was never closed"),
        ({"module": "nowhere"}, "No module named nowhere"),
        ({"program": "app.py", "module": "app"}, "exactly one of"),
        ({}, "exactly one of"),
        ({"program": "app.py", "breakpoints": ["app.py:99"]}, "no line 99: its lines are 1 to 1"),
        ({"program": "app.py", "breakpoints": ["app.py"]}, "Write file:line"),
        ({"program": "app.py", "breakpoint": []}, "Did you mean breakpoints?"),
        ({"program": "app.py", "timeout": 51}, "timeout must be from 0 to 50"),
        ({"program": "app.py", "args": "a b"}, "args must be a list of strings"),
        ({"program": "app.py", "cwd": "nowhere"}, "nowhere does not exist"),
        ({"program": "app.py", "adapter": "debugp"}, "Did you mean debugpy?"),
        ({"program": "app.py", "adapter_config": {"python": "py2k"}}, "py2k does not exist"),
    ],
)
def test_bad_input_names_its_cause(sandbox, agent, arguments, expected):
    sandbox.write("app.py", "x = 1\n")
    sandbox.write("lib/deep.py", "x = 1\n")
    sandbox.write("broken.py", "print(\n")
    assert expected in agent.fails("start_debugging", **arguments)


def test_stop_ends_the_program_and_its_children_and_is_safe_to_repeat(sandbox, program):
    sandbox.write(
        "a.py",
        f"""
        import subprocess
        child = subprocess.Popen([{sys.executable!r}, "-c", "input()"], start_new_session=True)
        pass
        """,
    )
    program.call(
        "start_debugging",
        program="a.py",
        breakpoints=["a.py:3"],
        adapter_config={"subProcess": False},
    )
    pid = program.call("get_state")["sessions"][-1]["pid"]
    family = [pid, *(child.pid for child in psutil.Process(pid).children())]
    assert len(family) > 1
    assert program.call("stop_debugging")["reason"] == "stopped"
    assert not any(map(is_running, family))
    assert program.call("stop_debugging")["state"] == "exited"


def test_a_launched_program_can_be_left_running(sandbox, program):
    sandbox.write("a.py", "x = 1\nprint('went on')\ninput()\n")
    program.call("start_debugging", program="a.py", breakpoints=["a.py:2"])
    pid = program.call("get_state")["sessions"][-1]["pid"]
    assert program.call("stop_debugging", terminate=False)["reason"] == "detached"
    assert wait_until(lambda: "went on" in str(program.call("read_output")))
    assert is_running(pid)
    psutil.Process(pid).kill()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signals")
def test_a_crash_gives_the_signal_the_output_and_the_line(sandbox, program):
    sandbox.write("a.py", "import ctypes\nprint('about to')\nctypes.string_at(0)\n")
    end = program.call("start_debugging", program="a.py")
    assert (end["state"], end["signal"], end["output"][0]) == ("exited", "SIGSEGV", "about to")
    assert any(line.endswith('a.py", line 3 in <module>') for line in end["output"])


def test_a_debugger_that_dies_ends_its_session_with_the_cause(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import pydevd, socket
        print("last words")
        pydevd.get_global_debugger().writer.sock.shutdown(socket.SHUT_RDWR)
        input()
        """,
    )
    end = program.call("start_debugging", program="a.py")
    assert end["state"] == "exited" and "may have crashed" in end["reason"]
    assert "last words" in end["output"]


@pytest.mark.parametrize("target", [{"program": "serve.py"}, {"module": "serve"}])
def test_a_program_can_start_itself_again_as_reloaders_do(sandbox, program, target):
    sandbox.write(
        "serve.py",
        """
        import os, subprocess, sys
        if "RELOADED" not in os.environ:
            subprocess.run([sys.executable, *sys.orig_argv[1:]], env=os.environ | {"RELOADED": ""})
            sys.exit()
        given = sys.argv[1:], sys.flags.optimize
        pass
        """,
    )
    stop = program.call(
        "start_debugging",
        **target,
        args=["--port", "1"],
        adapter_config={"pythonArgs": ["-O"]},
        breakpoints=["serve.py:6"],
        timeout=50,
    )
    assert values(stop["locals"])["given"] == "(['--port', '1'], 1)"


def test_the_programs_own_modules_win_over_those_that_debugpy_loaded(sandbox, program):
    for name in ("random.py", "queue.py", "json/__init__.py"):
        sandbox.write(name, "WHOSE = 'mine'\n")
    sandbox.write(
        "a.py", "import json, queue, random\nall = json.WHOSE, queue.WHOSE, random.WHOSE\npass\n"
    )
    stop = program.call("start_debugging", program="a.py", breakpoints=["a.py:3"])
    assert values(stop["locals"]) == {"all": "('mine', 'mine', 'mine')"}
    assert program.call("evaluate", expression="len(all)")["result"]["value"] == "3"
    assert program.call("continue_execution")["exit_code"] == 0
