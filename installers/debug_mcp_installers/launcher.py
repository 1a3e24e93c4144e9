"""The words of an entry's command that come before `bridge`."""

import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

PROGRAM = "debug-mcp"


def absolute() -> list[str]:
    """How to run this installation, whatever PATH and directory a client has."""
    candidates = [Path(sysconfig.get_path("scripts"), PROGRAM), Path(sys.argv[0]).absolute()]
    for candidate in candidates:
        if candidate.stem == PROGRAM and (found := shutil.which(PROGRAM, path=candidate.parent)):
            return [found]
    return [sys.executable, "-P", "-m", "debug_mcp"]  # -P: never import from the user's project


def cache_around() -> Path | None:
    """The cache that this installation lies in, as under `uvx` or `pipx run`."""
    # Not the environment's own folder, which uv tags wherever it is.
    tagged = (folder for folder in Path(sys.prefix).parents if (folder / "CACHEDIR.TAG").exists())
    return next(tagged, None)


def split(command: Sequence[str]) -> tuple[list[str], list[str]] | None:
    """The words before and after `bridge`, or None if the command does not run our bridge."""
    for index, word in enumerate(command[1:], start=1):
        # A Windows path accepts both kinds of slash, and a shared config may hold either.
        if word == "bridge" and PureWindowsPath(command[index - 1]).stem in (PROGRAM, "debug_mcp"):
            return list(command[:index]), list(command[index + 1 :])
    return None


def is_gone(words: Sequence[str]) -> bool:
    """Whether the program's path leads nowhere. Only the client can resolve any other form."""
    return Path(words[0]).is_absolute() and "${" not in words[0] and not shutil.which(words[0])
