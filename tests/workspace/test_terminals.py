import os

import pytest

from support.replies import values
from support.sandbox import is_running, wait_until

PROMPT = "seems to wait for input (send_input)"
ASKER = """
    import sys
    name = input("Name: ")
    greeting = f"Hello {name}"
    age = input("Age: ")
    print(greeting, age, sys.stdin.isatty())
"""


def test_a_terminal_keeps_its_state_and_marks_each_command(sandbox, agent):
    sandbox.write("api/marker", "")
    commands = [
        "cd api; export WHO=ada; PS1='(venv) '",
        r'printf "\033[31m$WHO\033[0m $(ls)"; false',
    ]
    assert agent.call("run_in_terminal", command=commands[0]) == "terminal exited: code 0"
    assert agent.call("run_in_terminal", command=commands[1]) == (
        "terminal exited: code 1\noutput: ada marker"
    )
    assert agent.call("read_output", source="terminal").splitlines()[:-1] == [
        f"$ {commands[0]}",
        "[exit 0]",
        f"$ {commands[1]}",
        "ada marker",
        "[exit 1]",
    ]


@pytest.mark.parametrize(
    ("command", "code"), [("echo 'open", 2), ("if true; then", 2), ("exit 7", 7), ("nothing", 127)]
)
def test_a_bad_command_fails_and_the_terminal_goes_on(client, command, code):
    assert client.call("run_in_terminal", command=command)["exit_code"] == code
    long = client.call("run_in_terminal", command=f"cat <<END | wc -c\n{'!x' * 5000}\nEND")
    assert [line.strip() for line in long["output"]] == ["10001"]


def test_a_command_that_prompts_is_answered(sandbox, client):
    sandbox.write("ask.py", ASKER)
    asked = client.call("run_in_terminal", command="python ask.py", terminal="quiz")
    assert (asked["reason"], asked["output"]) == (PROMPT, ["Name: "])
    assert "still running" in client.fails("run_in_terminal", command="ls", terminal="quiz")
    assert "lines of up to" in client.fails("send_input", text="x" * 5000)
    assert client.call("send_input", text="Ada", timeout=50)["output"] == ["Name: Ada", "Age: "]
    done = client.call("send_input", text="36", timeout=50)
    assert (done["exit_code"], done["output"][-1]) == (0, "Hello Ada 36 True")
    assert "Nothing is running" in client.fails("send_input", text="ls", target="quiz")


def test_input_that_a_command_leaves_unread_goes_nowhere(sandbox, client):
    client.call("run_in_terminal", command="read -p 'One: ' line")
    client.call("send_input", text="one\ntouch ran", timeout=50)
    client.call("run_in_terminal", command="printf '> '; wc -c")
    assert client.call("send_input", eof=True, timeout=50)["output"][-1].split() == [">", "0"]
    assert not (sandbox.workspace / "ran").exists()


def test_interrupt_ends_the_command_and_not_the_shell(client):
    loop = "KEPT=yes; while :; do python -c \"input('Go? ')\"; done"
    client.call("run_in_terminal", command=loop)
    assert client.call("send_input", interrupt=True, timeout=50)["exit_code"] == 130
    assert client.call("run_in_terminal", command="echo $KEPT")["output"] == ["yes"]


def test_a_command_is_waited_for_across_calls(sandbox, client):
    os.mkfifo(gate := sandbox.workspace / "gate")
    up = client.call("run_in_terminal", command="echo up; cat gate", until_output="up", timeout=50)
    assert (up["state"], up["output"]) == ("running", ["up"])
    waiting = client.call("wait_for_stop", session="terminal", timeout=0.1)
    assert waiting["reason"] == "not done within 0.1 s (wait_for_stop session='terminal')"
    gate.write_text("down")
    done = client.call("wait_for_stop", session="terminal", timeout=50)
    assert (done["exit_code"], done["output"]) == (0, ["down"])


def test_closing_a_terminal_ends_what_it_started(client):
    started = client.call("run_in_terminal", command="nohup sleep 600 >/dev/null 2>&1 & echo $!")
    assert is_running(pid := int(started["output"][-1]))
    client.call("stop_task", name="terminal")
    assert not is_running(pid)
    assert client.call("list_configurations")["terminals"] == []


def test_a_flood_is_bounded_and_can_be_interrupted(client):
    client.call("run_in_terminal", command="yes", timeout=0)
    assert wait_until(lambda: client.call("read_output", source="terminal")["dropped"])
    assert client.call("send_input", interrupt=True, timeout=50)["exit_code"] == 130


@pytest.mark.parametrize("terminal", [False, True])
def test_a_debugged_program_is_answered_twice_with_a_breakpoint_between(sandbox, client, terminal):
    sandbox.write("ask.py", ASKER)
    asked = client.call(
        "start_debugging", program="ask.py", breakpoints=["ask.py:4"], terminal=terminal, timeout=50
    )
    assert (asked["reason"], asked["output"]) == (PROMPT, ["Name: "])
    stop = client.call("send_input", text="Ada", timeout=50)
    assert values(stop["locals"])["greeting"] == "'Hello Ada'"
    asked = client.call("continue_execution", timeout=50)
    assert (asked["reason"], asked["output"][-1][-5:]) == (PROMPT, "Age: ")
    end = client.call("send_input", text="36", timeout=50)
    assert end["exit_code"] == 0
    assert end["output"][-1].endswith(f"Hello Ada 36 {terminal}")
