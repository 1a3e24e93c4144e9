"""Which Python runs the program: the project's own, which needs no debugpy."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from debug_mcp_common import jsonc
from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.adapters.python.packages import text_of
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Launch

_EXECUTABLES = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python",)
_COMMANDS = ("python", "py") if sys.platform == "win32" else ("python3", "python")
_ASKING_SECONDS = 30
# Each tool that keeps environments outside the project: its files, with what they hold if it is in
# use, and the question that names the folder without making it.
_MANAGERS = (
    ({"poetry.lock": "", "pyproject.toml": "[tool.poetry"}, "poetry env info --path"),
    ({"Pipfile": ""}, "pipenv --venv"),
    ({"hatch.toml": "", "pyproject.toml": "hatch"}, "hatch env find"),
)
# An environment's folder, or an interpreter; and where it was found.
Found = tuple[Path, str]


def find_interpreter(launch: Launch, explicit: str | None, folders: Sequence[Path]) -> Found:
    """Never resolved: a venv's is a symlink. It may run a tool, so is best called in a thread."""
    search_path = launch.env.get("PATH")
    if explicit:
        named = Path(explicit).expanduser()
        for candidate in (launch.cwd / named, folders[0] / named, named):
            if found := shutil.which(candidate, path=search_path):
                return Path(found).absolute(), "setting"
        raise BadInput(f"The Python interpreter {explicit} does not exist, or is not executable.")
    lacking: list[str] = []
    for place, origin in _candidates(launch, folders, lacking):
        for python in (*(place / executable for executable in _EXECUTABLES), place):
            if python.is_file():
                return python, "; ".join([origin, *lacking[:1]])
    for python in _on_path(launch):
        return python, "; ".join(["PATH", *lacking[:1]])
    return Path(sys.executable), "debug-mcp's own: there is none on PATH"


def environment_of(python: Path) -> Path | None:
    """The virtual or conda environment that a program is installed in, but for conda's base."""
    for prefix in python.parents[:2]:
        is_conda = (prefix / "conda-meta").is_dir() and not _is_conda_base(prefix)
        if is_conda or (prefix / "pyvenv.cfg").is_file():
            return prefix
    return None


def _on_path(launch: Launch) -> Iterator[Path]:
    folders = launch.env.get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep)
    for command, folder in itertools.product(_COMMANDS, folders):
        if not (found := shutil.which(command, path=folder)):
            continue
        # One only starts a Python. The other may be a stub that offers to install one.
        if command == "py" or Path(folder).name == "WindowsApps":
            question = [found, "-c", "import sys; print(sys.executable)"]
            yield from filter(Path.is_file, _ask(question, Path(folder), launch))
        else:
            yield Path(found).absolute()


def _candidates(launch: Launch, folders: Sequence[Path], lacking: list[str]) -> Iterator[Found]:
    """In the order that the manual gives."""
    env, program = launch.env, launch.program
    if program and program.parent.name in ("bin", "Scripts") and (own := environment_of(program)):
        yield own, "the program's own"
    if active := env.get("VIRTUAL_ENV"):
        yield Path(active), "VIRTUAL_ENV"
    conda = Path(prefix) if (prefix := env.get("CONDA_PREFIX")) else None
    # Most who have conda have its base active in every shell.
    if conda and env.get("CONDA_DEFAULT_ENV") != "base" and not _is_conda_base(conda):
        yield conda, "CONDA_PREFIX"
    # In a monorepo the nearest one is the program's.
    nearest = [
        *([program] if program and program.is_dir() else []),
        *(program.parents if program else ()),
    ]
    nearest += [launch.cwd, *launch.cwd.parents]
    inside = [place for place in nearest if any(place.is_relative_to(f) for f in folders)]
    for place in dict.fromkeys([*inside, *nearest[:1], *folders]):
        if (chosen := _editors_choice(launch, place, folders)) and environment_of(chosen):
            yield chosen, "the editor's"
        yield from _of_project(place, launch, lacking)
    for place in [*inside, *folders]:
        if chosen := _editors_choice(launch, place, folders):
            yield chosen, "the editor's"
    if conda:
        yield conda, "CONDA_PREFIX"


def _of_project(place: Path, launch: Launch, lacking: list[str]) -> Iterator[Found]:
    uses_uv = (place / "uv.lock").is_file()
    if uses_uv and (named := launch.env.get("UV_PROJECT_ENVIRONMENT")):
        yield place / named, "uv"
    for name in (".venv", "venv"):
        yield place / name, "project"
    if uses_uv:
        lacking.append("uv has made no environment: run `uv sync`")
    for signs, question in _MANAGERS:
        texts = ((text_of(place / name), sign) for name, sign in signs.items())
        if any(text is not None and sign in text for text, sign in texts):
            tool, *words = question.split()
            if command := shutil.which(tool, path=launch.env.get("PATH")):
                yield from ((prefix, tool) for prefix in _ask([command, *words], place, launch))
            if tool != "hatch":  # which many use only to build
                lacking.append(
                    f"{tool} {'has made no environment' if command else 'is not on PATH'}"
                )
    for file in ("environment.yml", "environment.yaml"):
        if found := re.search(r"""(?m)^name:\s*["']?([\w.-]+)""", text_of(place / file) or ""):
            yield from (
                (each, file) for each in _conda_environments(launch) if each.name == found[1]
            )
            lacking.append(f"conda has no environment {found[1]}")


def _ask(argv: list[str], place: Path, launch: Launch) -> list[Path]:
    # These tools take an active conda base for the project's environment.
    env = {name: value for name, value in launch.env.items() if name != "CONDA_PREFIX"}
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        said = subprocess.check_output(
            argv,
            cwd=place,
            env=env,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=_ASKING_SECONDS,
        )
        return [path for line in said.splitlines() if (path := Path(line.strip())).is_absolute()]
    return []


def _conda_environments(launch: Launch) -> list[Path]:
    """conda, mamba and micromamba all list theirs in this file."""
    home = Path(launch.env.get("HOME") or launch.env.get("USERPROFILE") or Path.home())
    return [*map(Path, (text_of(home / ".conda" / "environments.txt") or "").splitlines())]


def _is_conda_base(prefix: Path) -> bool:
    return (prefix / "condabin").is_dir()


def _editors_choice(launch: Launch, place: Path, folders: Sequence[Path]) -> Path | None:
    if place in folders and launch.editors_python:
        return launch.editors_python
    file = place / ".vscode" / "settings.json"
    with tolerated():
        settings = jsonc.read(file) if os.path.lexists(file) else None
        written = isinstance(settings, dict) and settings.get("python.defaultInterpreterPath")
        if isinstance(written, str) and written:
            home = launch.env.get("HOME", "~")
            written = re.sub(r"^(~|\$\{userHome\})", lambda _: home, written)
            return place / written.replace("${workspaceFolder}", str(place))
    return None
