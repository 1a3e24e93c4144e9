"""Tasks and terminals are the editor's own, and their output is read whole."""

import re
from contextlib import closing

from playwright.sync_api import expect

from support.sandbox import wait_until


def whole_output(agent, source):
    return agent.call("read_output", source=source, since=0, tail=5000, max_chars=100_000)


def test_a_tasks_output_is_read_whole(window, agent):
    for _ in range(2):  # in a new terminal, and then in a used one
        assert agent.call("run_task", name="count").startswith("task count exited: code 0")
        numbers = re.findall(r"(?m)^\d+$", whole_output(agent, "count"))
        assert numbers == [str(number) for number in range(1, 2001)]

    assert agent.call("run_task", name="fail") == "task fail exited: code 3\noutput: it broke"
    blocked = agent.call("run_task", name="after fail")
    assert "fail failed (exit 3)" in blocked and "it broke" in blocked
    assert "task all exited: code 0" in agent.call("run_task", name="all")
    assert "Did you mean count?" in agent.fails("run_task", name="cuont")


def test_a_background_task_is_ready_takes_input_and_stops(window, agent):
    assert "task serve ready" in agent.call("run_task", name="serve")
    agent.call("send_input", target="serve", text="anyone there")
    assert wait_until(lambda: whole_output(agent, "serve").count("anyone there") == 2)
    assert "task serve exited: stopped" in agent.call("stop_task", name="serve")
    assert wait_until(lambda: not window.api("return vscode.tasks.taskExecutions.length"))

    # The person ends it, which is no success.
    assert "task serve ready" in agent.call("run_task", name="serve")
    window.api("vscode.tasks.taskExecutions[0].terminate()")
    ended = agent.call("wait_for_stop", session="serve", until_output="never printed")
    assert "the editor gave no exit code" in ended


def test_twenty_fast_commands_are_each_read_whole(window):
    with closing(window.agent("json")) as agent:
        for number in range(20):
            command = f"seq {number} {number + 2}; (exit {number})"
            done = agent.call("run_in_terminal", command=command)
            assert done["output"] == [str(number + step) for step in range(3)]
            assert done["exit_code"] == number
        expect(window.page.locator(".terminal-wrapper.active")).to_contain_text("seq 19 21")
        agent.call("stop_task", name="terminal")


def test_the_persons_own_command_can_be_read(window, agent):
    window.api("""
        const terminal = vscode.window.createTerminal("mine");
        const ready = vscode.window.onDidChangeTerminalShellIntegration((change) => {
            if (change.terminal !== terminal) return;
            ready.dispose();
            terminal.sendText("echo $((6 * 7))");
        });
        terminal.show();
    """)
    assert wait_until(lambda: "\n42\n" in agent.start("read_output", source="mine").outcome()[0])
    agent.call("stop_task", name="mine")


def test_a_command_reaches_the_shell_as_it_was_written(window):
    with closing(window.agent("json")) as agent:

        def run(command):
            done = agent.call("run_in_terminal", command=command, terminal="odd")
            return done["exit_code"], done.get("output", [])

        # As on Debian and Ubuntu. The shell then tells the editor only a line's first command.
        assert run("HISTCONTROL=ignoreboth") == (0, [])
        assert run("echo 1 | cat; echo 2") == (0, ["1", "2"])
        assert run("cat <<'END'\na\tb \\n it's\nEND") == (0, ["a\tb \\n it's"])
        assert run('echo "é!x"') == (0, ["é!x"])
        assert run("# nothing") == (0, [])
        for broken in ("echo )", 'echo "a', "true &&"):
            code, [complaint, *_] = run(broken)
            assert code == 2 and "unexpected" in complaint
        assert run("exit 4")[0] == 4
