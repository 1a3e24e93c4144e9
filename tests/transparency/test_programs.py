"""A program that is stopped, stepped and looked at does what it does alone."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support import debuggers, pythons, tools

PROGRAMS = Path(__file__).with_name("programs")
VERSIONS = ["3.9", "3.11", pythons.NEWEST]


def named(pattern):
    return sorted(path.name for path in PROGRAMS.glob(pattern))


def alone(sandbox, command, name, env=None):
    sandbox.write(name, (PROGRAMS / name).read_text())
    run = subprocess.run(
        [command, name],
        cwd=sandbox.workspace,
        env=sandbox.environment(env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "Traceback" not in run.stdout and "Error" not in run.stdout, run.stdout
    return run.stdout.splitlines(), run.returncode


def debugged(agent, name, move, **options):
    """With a breakpoint on every line, and a look into every local at each stop."""
    lines = (PROGRAMS / name).read_text().splitlines()
    places = [f"{name}:{number}" for number, text in enumerate(lines, 1) if text.strip()]
    reply = agent.call("start_debugging", program=name, breakpoints=places, timeout=50, **options)
    session, stops = reply["session"], 0
    while reply["state"] == "paused":
        agent.call("get_variables", depth=2)
        reply, stops = agent.call(move, timeout=50), stops + 1
    assert reply["state"] == "exited" and stops >= 4, reply
    printed = agent.call("read_output", source=session)["lines"]
    return [line["text"] for line in printed], reply["exit_code"]


@pytest.mark.parametrize("name", named("*.py"))
@pytest.mark.parametrize(
    "version", [pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in VERSIONS]
)
def test_python(sandbox, program, version, name):
    python = pythons.with_libraries(version)
    # Each program is moved in both ways, on one version or another.
    is_stepped = (named("*.py").index(name) + VERSIONS.index(version)) % 2
    move = "step" if is_stepped else "continue_execution"
    expected = alone(sandbox, python, name)
    assert debugged(program, name, move, adapter_config={"python": python}) == expected


@pytest.mark.parametrize("name", named("*.py"))
def test_python_recorded(sandbox, program, name):
    python = pythons.with_libraries(VERSIONS[named("*.py").index(name) % len(VERSIONS)])
    expected = alone(sandbox, python, name)
    end = program.call(
        "start_debugging", program=name, record=True, adapter_config={"python": python}, timeout=50
    )
    printed = program.call("read_output", source=end["session"])["lines"]
    assert ([line["text"] for line in printed], end["exit_code"]) == expected
    assert program.call("get_calls")["calls"]


@pytest.mark.parametrize("move", ["step", "continue_execution"])
def test_eventlet(sandbox, program, move):
    python, name = pythons.with_libraries("3.13"), "green/eventlet_threads.py"
    expected = alone(sandbox, python, name)
    assert debugged(program, name, move, adapter_config={"python": python}) == expected


@pytest.mark.parametrize("name", named("*.js") + named("*.rb"))
def test_node_and_ruby(request, sandbox, name):
    if name == "described_receiver.js":
        reason = "js-debug names a method's frame by an unguarded call of its receiver's toString"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    debuggers.equip(sandbox)
    env = {"NODE_PATH": str(tools.require("debuggers", "libraries/node_modules"))}
    command = shutil.which("node" if name.endswith(".js") else "ruby", path=sandbox.env["PATH"])
    expected = alone(sandbox, command, name, env)
    assert debugged(sandbox.agent(format="json"), name, "continue_execution", env=env) == expected
