"""Each names its cause. The fixtures see to it that nothing is left running."""

import socket
import subprocess
import sys

import pytest

from languages.samples import run, sample
from languages.story import LANGUAGES


@pytest.fixture(autouse=True)
def no_session_is_left(agent):
    yield
    assert {session["state"] for session in agent.call("get_state")["sessions"]} <= {"exited"}


@pytest.mark.parametrize(
    ("program", "adapter", "remedy"),
    [
        ("a.c", None, "apt install lldb"),
        ("a.c", "gdb", "version 14 or later"),
        ("a.go", None, "go install github.com/go-delve"),
        ("a.js", None, "debug-mcp adapters install js-debug"),
        ("a.rb", None, "gem install debug"),
        ("a.das", None, "pip install daslang"),
    ],
)
def test_a_missing_debugger_says_how_to_install_it(sandbox, agent, program, adapter, remedy):
    (sandbox.state / "config.toml").write_text("")
    sandbox.write(program, "")
    if (
        remedy.endswith("lldb")
        and "lldb-dap" in sandbox.run("adapters", env={"PATH": "/no"}).stdout
    ):
        pytest.skip("this machine has an lldb-dap that is found without PATH")
    named = {"adapter": adapter} if adapter else {}
    assert remedy in agent.fails("start_debugging", program=program, env={"PATH": "/no"}, **named)


def test_a_program_that_no_debugger_claims(sandbox, agent):
    sandbox.write("a.cob", "")
    assert "name one in `adapter`" in agent.fails("start_debugging", program="a.cob")
    assert "Did you mean lldb?" in agent.fails("start_debugging", program="a.cob", adapter="llbd")
    assert "not an executable" in agent.fails("start_debugging", program="a.cob", adapter="lldb")


@pytest.mark.parametrize(
    ("name", "build"),
    [("c-lldb", "gcc story.c -o story"), ("go", "go build -gcflags=all=-N -ldflags=-w story.go")],
)
def test_a_binary_without_debug_info(sandbox, agent, name, build):
    language = LANGUAGES[name]
    language.install(sandbox)
    run(sandbox, *[word.replace("-N", "-N -l") for word in build.split()])
    error = agent.fails("start_debugging", program="story", breakpoints=[language.place("ADD")])
    assert "story has no debug info: rebuild it with -g" in error


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("a.c", "int main(void) {\n return missing;\n}"),
        ("a.rs", "fn main() {\n missing;\n}"),
        ("a.go", "package main\nfunc main() { missing() }"),
    ],
)
def test_a_compile_error_is_quoted(sandbox, agent, source, text):
    sandbox.write(source, text)
    error = agent.fails("start_debugging", program=source, timeout=50)
    assert "does not build" in error and f"{source}:2:" in error and "missing" in error


@pytest.mark.parametrize(
    "adapter", [None, "debugpy", "lldb", "gdb", "delve", "js-debug", "rdbg", "daslang", "jdi"]
)
def test_a_refused_port(agent, adapter):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        error = agent.fails(
            "attach_to_process", port=port, **{"adapter": adapter} if adapter else {}
        )
    assert f"127.0.0.1:{port}" in error and "refused" in error


def test_a_dead_pid(agent):
    with subprocess.Popen(["true"]) as process:
        pass
    assert f"No process has pid {process.pid}" in agent.fails("attach_to_process", pid=process.pid)


def test_a_file_that_is_no_core_dump(sandbox, agent):
    start = sample("crash", "c-lldb").install(sandbox)
    assert "Give the binary" in agent.fails("attach_to_process", core="crash.c")
    for core in ("crash.c", "crash"):
        assert "is not a core dump" in agent.fails("attach_to_process", core=core, **start)


@pytest.mark.skipif(sys.platform != "linux", reason="the causes are read from /proc")
def test_denied_ptrace(agent, enclosed):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        # A host in a user namespace has no right to a process outside it.
        assert "ptrace is denied" in enclosed.agent.fails("attach_to_process", pid=process.pid)
        first = agent.call("attach_to_process", pid=process.pid)
        error = agent.fails("attach_to_process", pid=process.pid, adapter="gdb")
        agent.call("stop_debugging", session=first["session"])
    assert "ptrace is denied" in error and "already tracing it" in error
    assert process.returncode == 0


def test_an_unknown_adapter_config_key_is_named_with_a_guess(sandbox, agent):
    start = LANGUAGES["c-lldb"].install(sandbox)
    end = agent.call("start_debugging", **start, adapter_config={"disableASRL": True}, timeout=50)
    [note] = end["notes"]
    assert "disableASRL" in note and "was passed on. Did you mean disableASLR" in note
    assert end["exit_code"] == 3
