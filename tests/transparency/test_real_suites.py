"""Other people's tests pass and fail alike alone, with breakpoints and recorded."""

import random
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from support import pythons, tools

SUITES = {
    "cachetools-6.2.6": ("src/cachetools", "3.9"),
    "tenacity-9.1.2": ("tenacity", "3.11"),
    "toolz-1.2.0": ("toolz", pythons.NEWEST),
}
BREAKPOINTS = 40


def results(report):
    cases = ElementTree.parse(report).iter("testcase")
    return {(case.get("classname"), case.get("name")): [e.tag for e in case] for case in cases}


def indented_lines(folder):
    for path in sorted(folder.glob("*.py")):
        for number, text in enumerate(path.read_text().splitlines(), 1):
            if text.lstrip().startswith(("return ", "if ", "self.", "yield ")):
                yield f"{path}:{number}"


@pytest.mark.parametrize("record", [False, True], ids=["breakpoints", "recorded"])
@pytest.mark.parametrize("project", SUITES)
def test_the_results_are_the_same(sandbox, program, project, record):
    package, version = SUITES[project]
    root = shutil.copytree(tools.require("pythons", f"projects/{project}"), sandbox.workspace / "p")
    python, env = pythons.with_libraries(version), {"PYTHONPATH": str((root / package).parent)}
    # One of tenacity's allows itself 1.1 ms, and fails alone on a busy machine.
    arguments = ["-q", "-k", "not test_sleeps", "--continue-on-collection-errors", "--junitxml"]
    command = [python, "-m", "pytest", *arguments, "alone.xml"]
    subprocess.run(command, cwd=root, env=sandbox.environment(env), capture_output=True)
    expected = results(root / "alone.xml")
    assert sum(not tags for tags in expected.values()) > 100

    places = random.Random(1).sample(list(indented_lines(root / package)), BREAKPOINTS)
    reply = program.call(
        "start_debugging",
        module="pytest",
        args=[*arguments, "debugged.xml"],
        cwd="p",
        env=env,
        breakpoints=[] if record else places,
        record=record,
        adapter_config={"python": python},
        timeout=50,
    )
    stops = 0
    while reply["state"] != "exited":
        # Each stops once, or a loop would take all day.
        if reply.get("breakpoints"):
            program.call("remove_breakpoints", ids=reply["breakpoints"])
        reply, stops = program.call("continue_execution", timeout=50), stops + 1
    assert program.call("get_calls")["calls"] if record else stops >= BREAKPOINTS // 2
    assert results(root / "debugged.xml") == expected
