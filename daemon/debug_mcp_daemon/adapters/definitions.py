"""Finds a function in the program's source, for debuggers that break only on lines."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from debug_mcp_daemon.debugging.source import lines_or_none
from debug_mcp_daemon.debugging.target import Target
from debug_mcp_registry.errors import UserError

MAX_FILES = 3000
MAX_FOLDERS = 3000
_NOT_THE_USERS = {"node_modules", "vendor", "dist", "build", "out", "coverage", "target", "tmp"}
_OWNER = re.compile(
    r"(\s*)(?:export\s+|default\s+|abstract\s+)*(?:class|module|impl(?:<.*?>)?(?:\s.*\sfor)?)"
    r"\s+(?:\w+::)*([\w$]+)"
)

# Given a file's lines and a name: for each definition, its line's index and where to break.
Finder = Callable[[Sequence[str], str], Iterator[tuple[int, int]]]


def find_definition(
    function: str, target: Target | None, suffixes: tuple[str, ...], finder: Finder
) -> tuple[Path, int] | None:
    if target is None:
        return None
    *owners, name = re.split(r"::|[.#]", function)
    files = sources(target.cwd, suffixes)
    found = []
    for path in dict.fromkeys([*filter(None, [target.program]), *files]):
        lines = lines_or_none(path)
        if any(name in line for line in lines):
            for index, line in finder(lines, name):
                if not owners or _owner(lines, index) == owners[-1]:
                    found.append((path.resolve(), line))
    # What TypeScript compiles to would otherwise be a second definition of everything.
    typed = {path.stem for path, _ in found if "ts" in path.suffix}
    found = [(path, line) for path, line in found if "ts" in path.suffix or path.stem not in typed]
    if not found:
        raise UserError(
            f"no definition of {function} was found under {target.cwd}. Give file:line."
        )
    if len(set(found)) > 1:
        places = ", ".join(
            f"{os.path.relpath(path, target.cwd)}:{line}" for path, line in found[:5]
        )
        raise UserError(f"{function} is defined more than once. Give one of {places}.")
    return found[0]


def sources(root: Path, suffixes: tuple[str, ...]) -> list[Path]:
    files = list(islice(_walk(root, suffixes), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise UserError(f"there are over {MAX_FILES} files to search. Give file:line.")
    return files


def _walk(root: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    for folder, folders, files in islice(os.walk(root), MAX_FOLDERS):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and name not in _NOT_THE_USERS
        )
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(suffixes))


def _owner(lines: Sequence[str], index: int) -> str | None:
    """The class around a line, going by indentation."""
    depth = len(lines[index]) - len(lines[index].lstrip())
    for line in reversed(lines[:index]):
        if (owner := _OWNER.match(line)) and len(owner[1]) < depth:
            return owner[2]
    return None
