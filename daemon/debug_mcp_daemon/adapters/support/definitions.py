"""Finds a function in the program's source, for debuggers that break only on lines."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.adapters.support import binaries
from debug_mcp_daemon.dap.bindings import SeveralPlaces
from debug_mcp_daemon.model import Target
from debug_mcp_daemon.source import lines_or_none

MAX_FILES = 3000
MAX_FOLDERS = 3000
MAX_DEFINITIONS = 200
_LIBRARIES = ("node_modules", "vendor")
_NOT_THE_USERS = {
    *_LIBRARIES,
    *("venv", "site-packages", "__pycache__"),
    *("dist", "build", "out", "coverage", "target", "tmp"),
}

# Given a file and a name: for each definition, its class or module, and the line to break on.
Finder = Callable[[Path, str], Iterator[tuple[str, int]]]


def find_definition(
    function: str, target: Target, suffixes: tuple[str, ...], finder: Finder
) -> tuple[Path, int]:
    """With several, the error holds them all, for a caller that can take them."""
    found = find_definitions(function, target, suffixes, finder)
    found = found or _defined_in(_library_files(target.cwd, suffixes), function, finder)
    if not found:
        walks = (_walk(target.cwd, suffixes), _library_files(target.cwd, suffixes))
        is_whole = all(len(list(islice(walk, MAX_FILES))) < MAX_FILES for walk in walks)
        where = "under" if is_whole else f"in the first {MAX_FILES} files under"
        raise BadInput(
            f"no definition of {function} was found {where} {target.cwd}. Give file:line."
        )
    if len(found) > 1:
        places = ", ".join(
            f"{os.path.relpath(path, target.cwd)}:{line}" for path, line in found[:5]
        )
        raise SeveralPlaces(f"{function} is defined more than once. Give one of {places}.", found)
    return found[0]


def find_definitions(
    function: str, target: Target, suffixes: tuple[str, ...], finder: Finder
) -> list[tuple[Path, int]]:
    """Every one in the project."""
    programs = [path for path in [target.program] if path and path.suffix in (*suffixes, "")]
    programs = [path for path in programs if not binaries.is_binary(path)]
    files = [*programs, *islice(_walk(target.cwd, suffixes), MAX_FILES)]
    found = _defined_in(files, function, finder)
    # What TypeScript compiles to would otherwise be a second definition of everything.
    typed = {path.stem for path, _ in found if "ts" in path.suffix}
    return [(path, line) for path, line in found if "ts" in path.suffix or path.stem not in typed]


def _defined_in(files: Iterable[Path], function: str, finder: Finder) -> list[tuple[Path, int]]:
    *owners, name = re.split(r"::|[.#]", function)
    found = []
    for path in files:
        if any(name in line for line in lines_or_none(path)):
            lines = (line for owner, line in finder(path, name) if owners[-1:] in ([], [owner]))
            found += [(path.resolve(), line) for line in lines]
    if len(places := list(dict.fromkeys(found))) > MAX_DEFINITIONS:
        raise BadInput(f"{function} has over {MAX_DEFINITIONS} definitions. Give file:line.")
    return places


def _library_files(root: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """Those that are kept in the project, and that run as they are."""
    running = tuple(suffix for suffix in suffixes if "ts" not in suffix)
    walks = (os.walk(root / name) for name in _LIBRARIES)
    files = (
        Path(folder, name)
        for folder, _, names in islice(chain.from_iterable(walks), MAX_FOLDERS)
        for name in sorted(names)
        if name.endswith(running)
    )
    return islice(files, MAX_FILES)


def sources(root: Path, suffixes: tuple[str, ...]) -> list[Path]:
    files = list(islice(_walk(root, suffixes), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise BadInput(f"there are over {MAX_FILES} files to search. Give file:line.")
    return files


def _is_foreign(folder: Path) -> bool:
    if folder.name[0] == "." or folder.name in _NOT_THE_USERS:
        return True
    # An environment may have any name.
    return any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def _walk(root: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    for folder, folders, files in islice(os.walk(root), MAX_FOLDERS):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(files) if name.endswith(suffixes))
