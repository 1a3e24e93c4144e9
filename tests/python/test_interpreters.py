"""Which Python runs a project, with the real tools that keep its environment."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

from support import pythons

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these paths are POSIX")
PROJECT = '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.9"\n'
TOOLS = {
    "uv": ({"pyproject.toml": PROJECT}, "uv sync"),
    "poetry": (
        {"pyproject.toml": f"{PROJECT}[tool.poetry]\npackage-mode = false\n"},
        "poetry run true",
    ),
    "pipenv": ({"Pipfile": "[packages]\n"}, "pipenv run true"),
    "hatch": (
        {"pyproject.toml": f"{PROJECT}[tool.hatch.envs.default]\nskip-install = true\n"},
        "hatch env create",
    ),
}


@pytest.fixture
def env(sandbox):
    sandbox.write("a.py", "import sys\nprefix = sys.prefix\nprint(prefix)\n")
    tools = Path(pythons.with_libraries("3.13")).parent
    return {"PATH": f"{tools}:/usr/bin:/bin", "UV_OFFLINE": "1", "UV_PROJECT_ENVIRONMENT": "e"}


def shell(sandbox, env, line):
    env = sandbox.environment(env)
    return subprocess.check_output(line, shell=True, cwd=sandbox.workspace, env=env, text=True)


def chosen(program, env, file="a.py"):
    end = program.call("start_debugging", program=file, env=env, timeout=50)
    return end["output"][0], end["notes"][0].partition(" (")[2][:-1]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_environment_is_found_and_its_command_followed(sandbox, program, env, tool):
    files, making = TOOLS[tool]
    for name, text in files.items():
        sandbox.write(name, text)
    shell(sandbox, env, making)
    theirs = shell(sandbox, env, f"{tool} run python a.py").strip()
    assert chosen(program, env) == (theirs, tool)
    line = f"{tool} run python a.py"
    stop = program.call(
        "start_debugging", command=line, env=env, breakpoints=["a.py:3"], timeout=50
    )
    assert stop["location"]["line"] == 3
    assert program.call("continue_execution")["output"] == [theirs]


def test_a_test_fails_beneath_tox_which_makes_its_environment_anew(sandbox, program, env):
    sandbox.write("tox.ini", "[testenv]\nskip_install = true\ncommands = python -m unittest\n")
    sandbox.write(
        "test_a.py",
        """
        import unittest
        class Sums(unittest.TestCase):
            def test_sum(self):
                self.assertEqual(1 + 1, 3)
        """,
    )
    stop = program.call("start_debugging", command="tox", env=env, timeout=50)
    assert stop["exception"]["test"] == "test_a.Sums.test_sum"
    live = [one for one in program.call("get_state")["sessions"] if one["state"] != "exited"]
    assert [one["name"] for one in live] == ["tox", "unittest"]


@pytest.fixture
def installed_copy(sandbox, env):
    """As tox leaves a project: built, and installed in an environment inside it."""
    backend = '[build-system]\nrequires = []\nbuild-backend = "hatchling.build"\n'
    sandbox.write("pyproject.toml", PROJECT + backend)
    sandbox.write("src/a/__init__.py", "def double(n):\n    twice = n * 3\n    return twice\n")
    sandbox.write(
        "tests/test_a.py",
        """
        import a, unittest
        class Sums(unittest.TestCase):
            def test_double(self):
                self.assertEqual(a.double(2), 4)
        """,
    )
    shell(
        sandbox,
        env,
        "rm a.py; hatchling build -t wheel; uv venv -q e; uv pip install -q -p e dist/*",
    )
    return "e/bin/python -m unittest tests/test_a.py"


def test_an_installed_copy_of_the_project_is_the_project(program, env, installed_copy):
    place = "src/a/__init__.py:2"
    stop = program.call("start_debugging", command=installed_copy, breakpoints=[place], timeout=50)
    assert f"{stop['location']['file']}:{stop['location']['line']}" == place
    assert program.call("continue_execution")["exception"]["test"].endswith("test_double")
    assert "twice = 6" in str(program.call("trace", function="double", timeout=50)["rows"])
    causes = program.call("why")["came_from"]
    assert place in [f"{each['file']}:{each['line']}" for each in causes]


def test_an_outdated_copy_is_named(sandbox, agent, installed_copy):
    sandbox.write("src/a/__init__.py", "def double(n):\n    twice = n * 2\n    return twice\n")
    sandbox.write("main.py", "import a\nprint(a.double(2))\n")
    config = {"python": str(sandbox.workspace / "e/bin/python")}
    places = ["src/a/__init__.py:2"]
    end = agent.call(
        "start_debugging", program="main.py", breakpoints=places, adapter_config=config
    )
    assert "output: 6" in end and "a/__init__.py, an installed copy that differs" in end


def test_a_missing_environment_is_named(sandbox, program, env):
    sandbox.write("Pipfile", "")
    env["WORKON_HOME"] = str(sandbox.workspace / "none")
    assert chosen(program, env)[1] == "PATH; pipenv has made no environment"


def test_the_order_among_conda_the_editor_and_the_project(sandbox, program, env):
    root, conda = sandbox.workspace, Path(pythons.path("3.9")).parents[1]
    base = {"CONDA_PREFIX": str(Path(pythons.path("3.8")).parents[1]), "CONDA_DEFAULT_ENV": "base"}
    assert chosen(program, base) == (base["CONDA_PREFIX"], "CONDA_PREFIX")

    sandbox.write("environment.yml", "name: '3.9'\n")
    sandbox.write("../home/.conda/environments.txt", f"{base['CONDA_PREFIX']}\n{conda}\n")
    assert chosen(program, base) == (str(conda), "environment.yml")

    for name in (".venv", "other", "inner/.venv"):
        venv.create(root / name, symlinks=True)
    assert chosen(program, base) == (str(root / ".venv"), "project")
    assert chosen(program, {"CONDA_PREFIX": str(conda)}) == (str(conda), "CONDA_PREFIX")

    setting = '{"python.defaultInterpreterPath": "${workspaceFolder}/other/bin/python"}'
    sandbox.write(".vscode/settings.json", setting)
    assert chosen(program, base) == (str(root / "other"), "the editor's")
    sandbox.write("inner/a.py", (root / "a.py").read_text())
    assert chosen(program, base, "inner/a.py") == (str(root / "inner/.venv"), "project")


def test_launch_json_means_what_it_does_to_the_python_extension(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import json, os, sys
        names = "PYTHONPATH", "GEVENT_SUPPORT", "FROM_TERMINAL"
        print(sys.stdout.isatty(), *map(os.environ.get, names), os.environ["PATH"][:3])
        json.loads("{")
        """,
    )
    sandbox.write(
        ".vscode/settings.json",
        """{"debugpy.debugJustMyCode": false,
        "terminal.integrated.env.linux": {"FROM_TERMINAL": "1"},
        "terminal.integrated.env.osx": {"FROM_TERMINAL": "1"}}""",
    )
    sandbox.write(
        ".vscode/launch.json",
        """{"configurations": [{"name": "A", "type": "debugpy", "request": "launch",
        "program": "a.py", "gevent": true, "env": {"PYTHONPATH": "src", "PATH": "b"}}]}""",
    )
    agent = sandbox.agent(format="json", env={"PYTHONPATH": "lib"})
    stop = agent.call("start_debugging", configuration="A")
    assert stop["output"] == ["True src:lib True 1 b:/"]
    assert stop["stack"][0]["function"] == "raw_decode"
