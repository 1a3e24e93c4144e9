"""`command=`: each Python and Node process beneath a command line."""

import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.project import command_lines
from support import debuggers, pythons
from support.replies import values

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these lines are for a POSIX shell")

SHOP = """
    def total(prices):
        result = sum(prices)
        return result
    if __name__ == "__main__":
        print(total([1, 2]))
"""
CALL = "import shop; print(shop.total([1, 2]))"


@pytest.fixture(scope="module")
def shared_sandbox(shared_sandbox):
    return debuggers.equip(shared_sandbox)


@pytest.mark.parametrize(
    "line",
    [
        "python -uBm shop",
        f"cd . && sh -c \"python -c '{CALL}'\" | cat",
        f"python - <<EOF\n{CALL}\nEOF",
        "make -s run",
        f"cd / && PYTHONPATH=$OLDPWD {sys.executable} -m shop",
        "for n in 1 2 3 4 5 6 7 8; do python -c pass & done; wait; python shop.py",
    ],
)
def test_a_breakpoint_is_hit_at_any_depth(sandbox, program, line):
    sandbox.write("shop.py", SHOP)
    if line.startswith("make"):
        sandbox.write("Makefile", "run:\n\tcd / && PYTHONPATH=$(CURDIR) python3 -m shop\n")
    stop = program.call("start_debugging", command=line, breakpoints=["shop.py:3"], timeout=50)
    assert values(stop["locals"]) == {"prices": "[1, 2]", "result": "3"}
    end = program.call("continue_execution")
    assert (end["exit_code"], end["output"], end.get("notes")) == (0, ["3"], None)


@pytest.mark.parametrize("version", ["3.8", pythons.NEWEST])
def test_a_followed_program_sees_what_it_would_alone(sandbox, program, version):
    sandbox.write("site/sitecustomize.py", "import builtins; builtins.theirs = 1\n")
    sandbox.write("a.py", "import sys\nprint(sys.argv, sys.path, sys.flags.optimize, theirs)\n")
    line = f"PYTHONPATH=site {pythons.path(version)} -O a.py 'x y' | cksum; exit 3"
    alone = subprocess.run(
        line, shell=True, cwd=sandbox.workspace, env=sandbox.env, capture_output=True, text=True
    )
    program.call("start_debugging", command=line, breakpoints=["a.py:2"])
    end = program.call("continue_execution")
    assert (end["exit_code"], end["output"]) == (3, alone.stdout.splitlines())


def test_python_and_node_in_turn_beneath_npm(sandbox, program):
    sandbox.write("shop.py", SHOP)
    sandbox.write("a.js", "const word = process.argv[2];\nconsole.log(word);\n")
    sandbox.write("b.mjs", "const order = null;\nconsole.log(order.id);\n")
    script = "node a.js one && python shop.py && node a.js two && node b.mjs"
    sandbox.write("package.json", f'{{"scripts": {{"go": "{script}"}}}}')
    first = program.call(
        "start_debugging", command="npm run -s go", breakpoints=["a.js:2", "shop.py:3"], timeout=50
    )
    assert values(first["locals"])["word"] == "'one'" and "notes" not in first
    assert [each["name"] for each in program.call("get_state")["sessions"][-2:]] == [
        "npm run -s go",
        "a.js",
    ]
    assert values(program.call("continue_execution")["locals"])["result"] == "3"
    assert values(program.call("continue_execution")["locals"])["word"] == "'two'"
    crash = program.call("continue_execution")
    assert (crash["exception"]["type"], crash["location"]["file"]) == ("TypeError", "b.mjs")
    assert program.call("continue_execution")["exit_code"] == 1


def test_a_pause_goes_to_the_program_and_a_stop_starts_nothing_more(sandbox, program):
    sandbox.write("spin.py", "print('up')\nwhile True:\n    n = 1\n")
    line = "python spin.py; touch went_on"
    started = program.call("start_debugging", command=line, until_output="up")
    paused = program.call("pause_execution", session=started["session"])
    assert paused["location"]["file"] == "spin.py"
    assert program.call("step")["session"] == paused["session"] != started["session"]
    assert program.call("stop_debugging")["reason"] == "stopped"
    assert {each["state"] for each in program.call("get_state")["sessions"]} == {"exited"}
    assert not (sandbox.workspace / "went_on").exists()


def test_a_pause_goes_to_neither_npm_nor_a_worker_thread(sandbox, program):
    sandbox.write("idle.js", "setInterval(() => {}, 10);\n")
    sandbox.write(
        "server.js",
        """
        const { Worker } = require("node:worker_threads");
        new Worker("./idle.js").on("online", () => console.log("listening"));
        setInterval(() => {}, 10);
        """,
    )
    sandbox.write("package.json", '{"scripts": {"dev": "node server.js"}}')
    started = program.call("start_debugging", command="npm run -s dev", until_output="listening")
    assert started["output"] == ["listening"]
    paused = program.call("pause_execution")["session"]
    names = {each["id"]: each["name"] for each in program.call("get_state")["sessions"]}
    assert names[paused] == "server.js"


def test_entry_input_interrupt_and_restart(sandbox, program):
    sandbox.write("a.py", "name = input('name? ')\nprint('hello', name)\ninput('more? ')\n")
    entry = program.call("start_debugging", command="true; python a.py; true", stop_on_entry=True)
    assert (entry["reason"], entry["location"]["line"]) == ("entry", 1)
    program.call("continue_execution")
    assert "hello Ada" in str(program.call("send_input", text="Ada")["output"])
    assert program.call("send_input", interrupt=True, timeout=20)["state"] == "exited"
    assert program.call("restart_debugging")["reason"] == "entry"


def test_an_interpreter_or_make_as_program_is_followed(sandbox, program):
    sandbox.write("shop.py", SHOP)
    stop = program.call(
        "start_debugging", program=sys.executable, args=["-c", CALL], breakpoints=["total"]
    )
    assert values(stop["locals"]) == {"prices": "[1, 2]"}
    sandbox.write("Makefile", f'run:\n\tpython3 -c "{CALL}"\n')
    stop = program.call("start_debugging", program="/usr/bin/make", breakpoints=["shop.py:3"])
    assert stop["location"]["line"] == 3


def test_it_says_when_nothing_could_be_followed(sandbox, agent):
    sandbox.write("shop.py", SHOP)
    reply = agent.call("start_debugging", command="python -I shop.py", breakpoints=["shop.py:3"])
    assert "nothing was debugged" in reply and "cannot tell whether it ran" in reply
    assert "recorded nothing" in agent.fails("why", command="true")
    assert "as command" in agent.fails("start_debugging", program="make test")
    assert "go in its line" in agent.fails("start_debugging", command="ls", args=["-l"])
    assert "cannot follow" in agent.fails("start_debugging", command="ls", adapter="gdb")


def test_it_says_when_node_has_no_debugger(sandbox, agent):
    sandbox.write("a.js", "console.log('ran');\n")
    settings = sandbox.state / "config.toml"
    usual = settings.read_text()
    settings.write_text('[adapters.js-debug]\ncommand = "absent"\n')
    reply = agent.call("start_debugging", command="node a.js")
    settings.write_text(usual)
    assert "output: ran" in reply and "Node ran without a debugger: absent" in reply


def test_a_breakpoint_is_hit_under_coverage(sandbox, program):
    sandbox.write("shop.py", SHOP)
    stop = program.call("start_debugging", command="coverage run shop.py", breakpoints=["total"])
    assert values(stop["locals"]) == {"prices": "[1, 2]"}
    assert program.call("continue_execution")["exit_code"] == 0


def test_the_past_of_a_program_outlasts_its_workers(sandbox, agent):
    sandbox.write(
        "a.py",
        """
        import multiprocessing
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                answer = pool.apply(abs, [-4])
        """,
    )
    assert "answer = 4" in agent.call("why", command="python a.py", expression="answer")


def test_trace_and_why(sandbox, agent):
    sandbox.write("shop.py", SHOP)
    sandbox.write("a.py", "import shop\ncount = shop.total([])\nprint(1 / count)\n")
    assert "result = 3" in agent.call("trace", function="total", command="true && python shop.py")
    reply = agent.call("why", command="python shop.py && python a.py")
    assert reply.startswith("ZeroDivisionError") and "shop.py:2 total" in reply
    assert "result = 3" in agent.call("why", command="python shop.py", expression="result")


def test_allowed_paths_apply(sandbox, agent):
    sandbox.write("src/a.py", "print('fine')\n")
    sandbox.write("private/b.py", "")
    sandbox.write(".debug-mcp.toml", 'allowed_paths = ["src/**"]\n')
    assert "fine" in agent.call("start_debugging", command="python src/a.py")
    for line in ("true; python private/b.py", "cd private && ls"):
        assert "outside allowed_paths" in agent.fails("start_debugging", command=line)


def test_a_line_is_plain_only_if_the_shell_reads_it_alike(tmp_path):
    (tmp_path / "a").mkdir()
    pieces = [*"aab='\"\\$*~#;|&({>-   \n", "''", "2>&1"]
    chance, plain = random.Random(1), 0
    show = 'show() { printf "%s\\0" "$PWD" "$V" "$@"; }\n'
    for _ in range(600):
        start = chance.choice(["", "cd a && ", "V='x y' ", "cd a&&V=1 "])
        line = f"{start}show {''.join(chance.choices(pieces, k=chance.randint(0, 7)))}"
        if found := command_lines.plain(Launch(command=line, cwd=tmp_path, env={})):
            (words, launch), plain = found, plain + 1
            said = subprocess.check_output(["bash", "-c", show + line], cwd=tmp_path, text=True)
            cwd, value, *arguments = said.split("\0")[:-1]
            ours = (launch.cwd, launch.env.get("V", ""), words[1:])
            assert ours == (Path(cwd), value, arguments), shlex.quote(line)
    assert plain > 100
