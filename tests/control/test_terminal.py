"""What a person sees at a shell: completion, colour and progress."""

import os
import select
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from support.agent import PATIENCE
from support.sandbox import COMMAND

pty = pytest.importorskip("pty", reason="needs a Unix terminal")


class Terminal:
    def __init__(self, descriptor):
        self._descriptor = descriptor

    def type(self, text):
        os.write(self._descriptor, text.encode())

    def read_until(self, text):
        seen = b""
        while text.encode() not in seen:
            assert select.select([self._descriptor], [], [], PATIENCE)[0], seen
            seen += os.read(self._descriptor, 4096)
        return seen.decode()


@contextmanager
def in_a_terminal(sandbox, *argv):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    env = sandbox.environment({"TERM": "xterm"})
    with subprocess.Popen(
        argv, env=env, cwd=sandbox.workspace, start_new_session=True, **streams
    ) as process:
        try:
            yield Terminal(ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_options_tools_and_files(sandbox):
    sandbox.write("orders.py", "")
    with in_a_terminal(sandbox, "bash", "--norc") as terminal:
        terminal.type('eval "$(debug-mcp completion bash)"\n')
        for typed, completed in {
            "doc\t--f\t": "doctor --fix",
            "install --client cod\t--scope p\t": "install --client codex --scope project",
            "call start_d\tprog\tord\t": "call start_debugging program=orders.py",
            "call evaluate expression=1 --j\t": "call evaluate expression=1 --json",
        }.items():
            # Ctrl+A goes back to the start, so that the line is printed and not run.
            terminal.type(f"debug-mcp {typed}\x01printf '%s|' \x05 $((6*7))\n")
            printed = terminal.read_until("|42|")
            assert f"debug-mcp|{completed.replace(' ', '|')}|42|" in printed


def test_a_value_is_left_to_the_shell_and_an_argument_is_offered_once(sandbox):
    def offered(line):
        return sandbox.run("completion", f"--line=debug-mcp {line}").stdout.split()

    assert offered("call find_code file=") == []
    assert {"file=", "line="} & set(offered("call find_code file=a ")) == {"line="}


def test_status_has_colour_only_in_a_terminal_and_a_name_stays_text(sandbox):
    sandbox.write("[red]\x1b[2J.py", "pass")
    sandbox.agent().call("start_debugging", program="[red]\x1b[2J.py", stop_on_entry=True)
    plain = sandbox.run("status").stdout
    assert r"paused: [red]\x1b[2J.py" in plain and "\x1b" not in plain
    with in_a_terminal(sandbox, COMMAND, "status") as terminal:
        assert "\x1b[33mpaused\x1b[0m: [red]\\x1b[2J.py" in terminal.read_until("2J.py")


def test_a_download_shows_its_progress_only_in_a_terminal(sandbox):
    mirror = sandbox.write("release.tar.gz", "x" * 200_000).as_uri()
    download = ["adapters", "install", "js-debug", "--url", mirror]
    assert sandbox.run(*download).stderr.startswith(f"debug-mcp: {mirror} has sha256")
    with in_a_terminal(sandbox, COMMAND, *download) as terminal:
        assert "200.0/200.0 kB" in terminal.read_until("has sha256")
