"""`test=` beside each of Python's test runners, and those runners as programs and commands."""

import shutil
import sys
import venv
from pathlib import Path

import pytest

from support import python_runners, pythons
from support.agreement import disagreements, failures
from support.replies import values

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="environments are linked")
PROGRAMS = Path(__file__).with_name("programs")


def install(sandbox, name, python=None):
    """As a package of a monorepo, with an environment of its own. Gives its folder and Python."""
    folder = shutil.copytree(PROGRAMS / name, sandbox.workspace / "packages" / name)
    if python:
        (folder / ".venv").symlink_to(Path(python).parents[1])
    else:
        venv.create(folder / ".venv", symlinks=True)
    return folder, str(folder / ".venv/bin/python")


def agree(agent, verdicts, count, **start):
    stops, end = failures(agent, **start)
    assert disagreements(stops, end, verdicts) == []
    assert len(stops) == len(verdicts) == count
    return {stop["exception"]["test"]: stop for stop in stops}


def test_a_failure_has_no_colour_codes(sandbox, agent):
    sandbox.write("test_a.py", "def test_a():\n    assert '13rd' == '13th'\n")
    stop = agent.call("start_debugging", test="test_a.py", args=["--color=yes"], timeout=50)
    for reply in (stop, agent.call("why")):
        assert "- 13th" in reply and "[0m" not in reply


def test_continuing_does_not_pass_a_failure_that_came_after_the_wait(sandbox, agent):
    sandbox.write(
        "test_a.py", "def test_a():\n    assert 1 == 2\ndef test_b():\n    assert 3 == 4\n"
    )
    assert "running" in agent.call("start_debugging", test="test_a.py", timeout=0)
    assert "assert 1 == 2" in sandbox.agent().call("wait_for_stop", timeout=50)
    assert "AssertionError: assert 1 == 2" in agent.call("continue_execution")
    assert "AssertionError: assert 3 == 4" in agent.call("continue_execution")


def test_pytest_agrees_from_a_monorepos_root(sandbox, program):
    folder, python = install(sandbox, "pytest", pythons.with_libraries("3.13"))
    verdicts = python_runners.pytest(folder, sandbox.env, python)
    stops = agree(program, verdicts, 11, test="packages/pytest")
    example = stops["src/shop.py::shop.double"]
    assert (example["location"]["line"], values(example["locals"])) == (6, {"count": "5"})
    assert stops["src/shop.py::shop.share"]["location"]["function"] == "share"
    assert stops["tests/test_shop.py::test_no_fixture"]["location"]["function"] == "test_no_fixture"
    agree(program, verdicts, 11, command="cd packages/pytest && sh -c .venv/bin/pytest")


def test_an_older_pytest_agrees_as_a_program(sandbox, program):
    folder, python = install(sandbox, "pytest", pythons.with_libraries("3.9"))
    verdicts = python_runners.pytest(folder, sandbox.env, python)
    agree(program, verdicts, 12, program=f"{folder}/.venv/bin/pytest", cwd=str(folder))


def test_unittest_agrees(sandbox, program):
    folder, python = install(sandbox, "unittest")
    verdicts = python_runners.unittest(folder, sandbox.env, python, "-m", "unittest")
    stops = agree(program, verdicts, 8, test="packages/unittest/tests")
    assert stops["tests.test_broken"]["location"]["function"] == "share"
    agree(program, verdicts, 8, command=f"cd {folder} && {python} -m unittest")


@pytest.mark.parametrize("version", ["3.8", pythons.NEWEST])
def test_unittest_stops_alike_on_other_pythons(sandbox, program, version):
    folder, python = install(sandbox, "unittest")
    verdicts = python_runners.unittest(folder, sandbox.env, python, "-m", "unittest")
    stops, _ = failures(program, command=f"cd {folder} && {pythons.path(version)} -m unittest")
    assert sorted(stop["exception"]["test"] for stop in stops) == sorted(verdicts)


def test_why_of_unittests_tests_by_name(sandbox, agent):
    folder, _ = install(sandbox, "unittest")
    passing = f"{folder}/tests/test_shop.py::Doubles::test_passes"
    assert "Nothing failed in 3 test runs" in agent.call("why", test=passing, repeat=3)
    agent.call("start_debugging", test=f"{folder}/tests")
    assert "people = 0" in agent.call("why")


def test_doctest_agrees(sandbox, program):
    folder, python = install(sandbox, "unittest")
    for file, count in (("shop.py", 2), ("guide.txt", 1)):
        verdicts = python_runners.doctest(folder, sandbox.env, python, file)
        agree(program, verdicts, count, test=f"packages/unittest/{file}")
    agree(program, verdicts, 1, module="doctest", args=["guide.txt"], cwd=str(folder))
    (folder / ".venv").rename(folder / "unused")
    stop = program.call("start_debugging", test="packages/unittest/shop.py::shop.share")
    assert stop["exception"]["test"] == "shop.py::shop.share"


@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_djangos_runner_agrees(sandbox, program, version):
    folder, python = install(sandbox, "django", pythons.with_libraries(version))
    verdicts = python_runners.unittest(folder, sandbox.env, python, "manage.py", "test")
    stops = agree(program, verdicts, 2, test="packages/django/shop/tests.py")
    assert values(stops["shop.tests.ItemTest.test_count"]["locals"])["n"] == "1"
    agree(
        program,
        verdicts,
        2,
        program=f"{folder}/manage.py",
        args=["test", "--parallel=2"],
        cwd=str(folder),
    )


def test_django_with_pytest_when_it_is_set_up_for_that(sandbox, program):
    folder, python = install(sandbox, "django", pythons.with_libraries("3.13"))
    (folder / "pytest.ini").write_text("[pytest]\nDJANGO_SETTINGS_MODULE = settings\n")
    verdicts = python_runners.pytest(folder, sandbox.env, python, "shop/tests.py")
    agree(program, verdicts, 2, test="packages/django/shop/tests.py")


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("pytest", {"test": "tests/test_shop.py::test_skipped"}),
        ("pytest", {"test": "tests/test_shop.py::test_misspelt"}),
        (
            "unittest",
            {"command": ".venv/bin/python -m unittest -k nothing tests.test_shop.Doubles"},
        ),
        ("unittest", {"test": "tests/__init__.py"}),
        ("django", {"test": "shop/models.py"}),
    ],
)
def test_no_test_ran_is_never_a_pass(sandbox, program, name, start):
    python = None if name == "unittest" else pythons.with_libraries("3.11")
    folder, _ = install(sandbox, name, python)
    start = {key: f"{folder}/{value}" for key, value in start.items()}
    end = program.call("start_debugging", cwd=str(folder), timeout=50, **start)
    assert (end["state"], end.get("reason")) == ("exited", "no test ran")
    assert end["exit_code"] or "command" in start or "skipped" in start["test"]


WAYS = {
    "pytest": {"test": "packages/pytest/tests/test_shop.py", "args": ["-k", "test_double"]},
    "unittest": {"test": "packages/unittest/tests/test_shop.py::Doubles::test_rows"},
    "doctest": {"test": "packages/unittest/guide.txt"},
    "command": {
        "command": "cd packages/pytest; echo >> ran; .venv/bin/pytest -k test_double tests"
    },
}


@pytest.mark.parametrize("way", WAYS)
def test_trace_and_why_run_again_only_the_test_that_failed(sandbox, agent, way):
    version = "3.13" if way == "command" else "3.11"
    folder, _ = install(sandbox, "pytest", pythons.with_libraries(version))
    install(sandbox, "unittest")
    agent.call("start_debugging", timeout=50, **WAYS[way])
    n = 8 if way == "doctest" else 9
    if way != "doctest":
        assert "next: why" not in agent.call("continue_execution")  # it was said at the first
    traced = agent.call("trace", function="double", timeout=50)
    assert f"double(n={n})" in traced and "was run again" in traced
    explained = agent.call("why")
    assert "shop.py:9 double" in explained and f"n = {n}" in explained
    assert way != "command" or (folder / "ran").read_text() == "\n"


def test_a_trace_says_when_it_cannot_show_the_last_call(sandbox, agent):
    sandbox.write(
        "test_a.py",
        """
        import os
        def double(n):
            return n * 3
        def test_a():
            os.mkdir(f"run{len(os.listdir())}")
            if sum(name.startswith("run") for name in os.listdir()) < 3:
                assert [double(0), double(1)] == [0, 2]
        """,
    )
    agent.call("start_debugging", test="test_a.py", timeout=50)
    traced = agent.call("trace", function="double", timeout=50)
    assert "call 1 of 2 before it failed. The last was not reached" in traced


def test_why_by_djangos_runner_and_by_a_script(sandbox, agent):
    folder, _ = install(sandbox, "django", pythons.with_libraries("3.11"))
    reply = agent.call("why", test="packages/django/shop/tests.py::ItemTest", repeat=2)
    assert "test_count failed: AssertionError: 1 != 2" in reply and "n = 1" in reply
    reply = agent.call("why", program=f"{folder}/manage.py", args=["test", "shop.tests.ViewTest"])
    assert "test_view failed: KeyError: 'b'" in reply and "views.py:4" in reply


def test_why_compares_with_a_passing_test_beneath_a_runners_script(sandbox, agent):
    folder, _ = install(sandbox, "pytest", pythons.with_libraries("3.13"))
    (folder / "check.py").write_text("import pytest\npytest.main(['tests', '-k', 'test_double'])\n")
    passing = "packages/pytest/tests/test_shop.py::test_double[1]"
    reply = agent.call("why", command=f"cd {folder} && .venv/bin/python check.py", against=passing)
    assert "n < 5 is false" in reply and "n < 5 is true" in reply
