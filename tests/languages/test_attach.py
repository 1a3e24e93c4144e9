"""A service that doubles each number it is sent, and goes on doing so whatever we do."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import pytest

from languages.samples import go_build, run, sample, where
from languages.story import PROGRAMS
from support.replies import values
from support.sandbox import wait_until

BY_PID = ["c-lldb", "c-gdb", "go", "javascript", "java"]
BY_PORT = [*BY_PID, "ruby"]
# How the service is started, where it has its debug server inside it.
LISTENING = {
    "javascript": "node --inspect=127.0.0.1:0 service.js",
    "ruby": "rdbg --open --nonstop --host=127.0.0.1 --port=0 service.rb",
    "java": "java -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0"
    " service",
}
# And where that is a process of its own.
SERVERS = {
    "c-lldb": "lldb-server gdbserver 127.0.0.1:0 --attach {pid}",
    "c-gdb": "gdbserver --attach 127.0.0.1:0 {pid}",
    "go": "dlv attach {pid} --headless --accept-multiclient --listen=127.0.0.1:0",
}


class Service:
    def __init__(self, process):
        self.process, self.pid = process, process.pid

    def ask(self, number):
        print(number, file=self.process.stdin, flush=True)

    def expect(self, line):
        assert f"{line}\n" in iter(self.process.stdout.readline, "")

    def port(self):
        def ports():
            connections = psutil.Process(self.pid).net_connections("tcp")
            return [each.laddr.port for each in connections if each.status == psutil.CONN_LISTEN]

        return wait_until(ports)[0]


@contextmanager
def serving(sandbox, agent, argv, cwd):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, cwd=cwd, env=sandbox.env, text=True, **pipes) as process:
        try:
            yield Service(process)
        finally:
            # A traced process cannot be reaped until its debugger lets go.
            agent.call("stop_debugging")
            process.kill()


def build(sandbox, language, folder):
    folder.mkdir(exist_ok=True)
    shutil.copy(PROGRAMS / language.source, folder)
    if language.build:
        run(sandbox, *language.build, cwd=folder)
    elif language.title == "Java":
        run(sandbox, "javac", "-g", language.source, cwd=folder)
    elif language.title == "Go":
        go_build(sandbox, language.source, cwd=folder)


def inspect_one_question(agent, service, place):
    service.ask(21)
    stop = agent.call("wait_for_stop")
    assert (where(stop), values(stop["locals"])["reply"]) == (place, "42")
    assert agent.call("stop_debugging")["reason"] == "detached"
    service.expect(42)


@pytest.mark.parametrize("name", BY_PID)
def test_by_pid_then_detach_and_attach_again(sandbox, agent, name):
    language = sample("service", name)
    build(sandbox, language, sandbox.workspace)
    argv = ["node", "--inspect-port=0", "service.js"] if name == "javascript" else ["./service"]
    argv = LISTENING[name].split() if name == "java" else argv
    named = {"adapter": language.adapter} if language.second_choice else {}
    place = language.place("REPLY")
    with serving(sandbox, agent, argv, sandbox.workspace) as service:
        service.expect("ready")
        attach = {"pid": service.pid, "verify_timeout": 45, **named}
        agent.call("attach_to_process", **attach, breakpoints=[place])
        assert agent.call("wait_for_stop")["reason"] == "pause"
        agent.call("continue_execution", timeout=0)
        inspect_one_question(agent, service, place)

        assert agent.call("attach_to_process", **attach, stop_on_entry=False)["state"] == "running"
        service.ask(1)
        service.expect(2)
        agent.call("set_breakpoint", file=language.source, line=language.line("REPLY"))
        inspect_one_question(agent, service, place)
        service.ask(2)
        service.expect(4)


def test_a_ruby_program_that_waits_for_a_debugger_runs_on_to_the_breakpoint(sandbox, agent):
    language = sample("service", "ruby")
    language.install(sandbox)
    agent.call("set_breakpoint", file=language.source, line=language.line("REPLY"))
    argv = LISTENING["ruby"].replace("--nonstop", "").split()
    with serving(sandbox, agent, argv, sandbox.workspace) as service:
        agent.call("attach_to_process", port=service.port(), stop_on_entry=False)
        inspect_one_question(agent, service, language.place("REPLY"))


# Each keeps the program from its first line, where rdbg would hold it.
SLOW_STARTS = {
    "until we connect": "ui = DEBUGGER__::SESSION.instance_variable_get(:@ui)\n"
    "Thread.pass until ui.instance_variable_get(:@repl) == false\n",
    "until we have attached": "$stdin.gets\n",
}


@pytest.mark.parametrize("delay", SLOW_STARTS)
def test_so_does_a_ruby_program_that_is_still_starting(sandbox, agent, delay):
    language = sample("service", "ruby")
    language.install(sandbox)
    sandbox.write("slow.rb", SLOW_STARTS[delay])
    sandbox.write("main.rb", "require_relative 'service'\n")
    agent.call("set_breakpoint", file=language.source, line=language.line("REPLY"))
    listening = ["env", "RUBY_DEBUG_HOST=127.0.0.1", "RUBY_DEBUG_PORT=0", "ruby", "-rdebug/open"]
    argv = [*listening, "-r./slow", "main.rb"]
    with serving(sandbox, agent, argv, sandbox.workspace) as service:
        agent.call("attach_to_process", port=service.port(), stop_on_entry=False)
        if "stdin" in SLOW_STARTS[delay]:
            service.ask("go on")
        inspect_one_question(agent, service, language.place("REPLY"))


@pytest.mark.parametrize("request_to_stop", ["debugger", "binding.break"])
def test_a_ruby_program_that_asks_to_stop_is_not_let_run(sandbox, agent, request_to_stop):
    sample("service", "ruby")
    sandbox.write("service.rb", f"line = $stdin.gets\n{request_to_stop}\nputs line\n")
    with serving(sandbox, agent, LISTENING["ruby"].split(), sandbox.workspace) as service:
        agent.call("attach_to_process", port=service.port(), stop_on_entry=False)
        service.ask(21)
        assert where(agent.call("wait_for_stop")) == "service.rb:2"


@pytest.mark.parametrize("name", BY_PORT)
def test_by_port_with_the_sources_in_another_folder(sandbox, agent, name):
    language, remote = sample("service", name), sandbox.workspace / "remote"
    build(sandbox, language, remote)
    sandbox.write(f"src/{language.source}", (PROGRAMS / language.source).read_text())
    agent.call("set_breakpoint", file=f"src/{language.source}", line=language.line("REPLY"))
    with ExitStack() as stack:
        argv = LISTENING.get(name, "./service").split()
        server = service = stack.enter_context(serving(sandbox, agent, argv, remote))
        service.expect("ready")
        if name in SERVERS:
            (remote / language.source).unlink()
            argv = SERVERS[name].format(pid=service.pid).split()
            server = stack.enter_context(serving(sandbox, agent, argv, remote))
        # The native servers exit at a detach.
        for _ in range(1 if name.startswith("c-") else 2):
            attached = agent.call(
                "attach_to_process",
                port=server.port(),
                source_paths={str(remote): "src"},
                stop_on_entry=False,
            )
            assert attached["state"] == "running"
            inspect_one_question(agent, service, f"src/{language.place('REPLY')}")
            service.ask(2)
            service.expect(4)
