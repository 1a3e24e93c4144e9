"""Where a debugger is installed: by setting, on PATH, in Mason's folder or in an editor's."""

import os
import re
import shutil
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.adapter import Adapter
from debug_mcp_daemon.model import Launch

MASON = ".local/share/nvim/mason"
# Each of an editor's extensions, and each debugger that Zed has downloaded.
EDITORS = [
    *(f".{name}/extensions/*" for name in ("vscode", "vscode-*", "cursor", "devin", "windsurf")),
    ".local/share/zed/debug_adapters/*/*",
    "Library/Application Support/Zed/debug_adapters/*/*",
]


class Installed(Adapter):
    """A debugger that the user installs."""

    # A sentence without its full stop.
    how_to_install: ClassVar[str]

    @abstractmethod
    def search(self, env: Mapping[str, str]) -> list[str]:
        """The usable copies, likeliest first."""

    def command(self, env: Mapping[str, str]) -> list[str]:
        if found := configured_command(self.name, self.settings, env) or self.search(env)[:1]:
            return found
        raise Refused(
            f"{self.name} was not found. {self.how_to_install}, "
            f"or set command in [adapters.{self.name}]."
        )

    def locate(self, env: Mapping[str, str]) -> str:
        return self.command(env)[0]


def existing_program(launch: Launch) -> Path:
    if launch.program is None or not launch.program.exists():
        raise BadInput(f"There is no program {launch.program or 'given'}. Check its path.")
    return launch.program


def configured_command(name: str, settings: Json, env: Mapping[str, str]) -> list[str] | None:
    """The `command` of `[adapters.NAME]`: a program, or a program and its arguments."""
    command = settings.get("command")
    if command is None:
        return None
    words = [command] if isinstance(command, str) else command
    if not (isinstance(words, list) and words and all(isinstance(word, str) for word in words)):
        raise BadInput(f"command in [adapters.{name}] must be a path, or a list of words.")
    path = Path(words[0]).expanduser()
    program = on_path(str(path), env) or (path.is_absolute() and path.is_file() and str(path))
    if not program:
        problem = "is a folder. Name the program in it" if path.is_dir() else "was not found"
        raise Refused(f"{words[0]}, the command in [adapters.{name}], {problem}.")
    return [program, *words[1:]]


def on_path(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=env.get("PATH", os.defpath))


def require(program: str, env: Mapping[str, str]) -> str:
    if found := on_path(program, env):
        return found
    raise Refused(f"{program} is not on PATH. Install it, or add its folder to PATH in env.")


def installations(program: str, env: Mapping[str, str], elsewhere: Iterable[str] = ()) -> list[str]:
    """Every copy of a program, likeliest first. Versioned names such as `lldb-dap-19` count."""
    folders = [Path(folder) for folder in env.get("PATH", "").split(os.pathsep)]
    found = [on_path(program, env)]
    found += [
        str(path)
        for path in newest_first(
            path
            for folder in folders
            if folder.is_absolute()
            for path in folder.glob(f"{program}-[0-9]*")
        )
    ]
    shipped = [f"{folder}/{inner}{program}" for folder in EDITORS for inner in ("", "bin/")]
    places = matching([f"{MASON}/bin/{program}", *elsewhere, *shipped], env)
    found += [str(path) for path in places if path.is_file()]
    return list(dict.fromkeys(path for path in found if path and os.access(path, os.X_OK)))


def matching(patterns: Iterable[str], env: Mapping[str, str]) -> list[Path]:
    """The files that match globs, which are absolute or start from the home folder."""
    home = Path(env.get("HOME") or env.get("USERPROFILE") or Path.home())
    found = []
    for pattern in patterns:
        base = Path(Path(pattern).anchor or home)
        found += newest_first(base.glob(pattern.removeprefix(Path(pattern).anchor)))
    return found


def newest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: [*map(int, re.findall(r"\d+", str(path)))], reverse=True)


def nearest(name: str, start: Path) -> Path | None:
    """The file with this name in `start` or the closest folder above it."""
    return next(
        (folder / name for folder in (start, *start.parents) if (folder / name).exists()), None
    )


def runs_with(script: Path, interpreter: str) -> bool:
    """Whether the script's `#!` line names this interpreter."""
    with suppress(OSError):
        if script.is_file():
            with script.open("rb") as file:
                line = file.readline(200)
            return line.startswith(b"#!") and interpreter.encode() in line
    return False
