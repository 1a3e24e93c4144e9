"""Which Python runs the program: the project's own, which needs no debugpy."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_registry.errors import UserError

_EXECUTABLES = ("Scripts/python.exe", "python.exe") if sys.platform == "win32" else ("bin/python",)
# On Windows `python3` is often a stub that opens the Store.
_COMMANDS = ("python",) if sys.platform == "win32" else ("python3", "python")


def find_interpreter(
    launch: Launch, explicit: str | None, folders: Sequence[Path]
) -> tuple[Path, str]:
    """The interpreter, and where it was found. Never resolved: a venv's is a symlink."""
    search_path = launch.env.get("PATH")
    if explicit:
        named = Path(explicit).expanduser()
        for candidate in (launch.cwd / named, folders[0] / named, named):
            if found := shutil.which(candidate, path=search_path):
                return Path(found).absolute(), "setting"
        raise UserError(f"The Python interpreter {explicit} does not exist, or is not executable.")
    for prefix, origin in _environments(launch, folders):
        for executable in _EXECUTABLES:
            if (prefix / executable).is_file():
                return prefix / executable, origin
    for command in _COMMANDS:
        if found := shutil.which(command, path=search_path):
            return Path(found).absolute(), "PATH"
    return Path(sys.executable), "debug-mcp's own: there is none on PATH"


def _environments(launch: Launch, folders: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if prefix := launch.env.get(variable):
            yield Path(prefix), variable
    # In a monorepo the nearest one is the program's.
    nearest = [*(launch.program.parents if launch.program else ()), launch.cwd, *launch.cwd.parents]
    inside = [place for place in nearest if any(place.is_relative_to(f) for f in folders)]
    for place in [*inside, *nearest[:1], *folders]:
        for name in (".venv", "venv"):
            yield place / name, "project"
