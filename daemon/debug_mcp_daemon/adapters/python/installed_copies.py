"""Finds the project's files in site-packages, where tox, nox and `pip install .` copy them.

The launcher runs this in the program, so it imports nothing that Python has not loaded.
"""

from __future__ import annotations

import os
import sys
from io import FileIO

_SOURCE_FOLDERS = ("", "src", "lib", "python")


def find(folders: list[str]) -> dict[str, tuple[str, bool]]:
    """By each copy: the project's file of that name, and whether the two are the same."""
    copies = {}
    for site in (entry for entry in sys.path if entry.endswith("-packages")):
        roots = _roots(site, folders)
        for module in _installed_from_a_path(site):
            sources = (os.path.join(root, module) for root in roots)
            if source := next(filter(os.path.isfile, sources), None):
                copy = os.path.join(site, module)
                copies[copy] = os.path.realpath(source), _read(source) == _read(copy)
    return copies


def _installed_from_a_path(site: str) -> list[str]:
    """An installer leaves a direct_url.json with all that it did not take from an index."""
    entries = [os.path.join(site, name) for name in os.listdir(site)] if os.path.isdir(site) else []
    records = (
        _read(os.path.join(entry, "RECORD"))
        for entry in entries
        if entry.endswith(".dist-info") and os.path.exists(os.path.join(entry, "direct_url.json"))
    )
    files = (os.fsdecode(row).partition(",")[0] for each in records for row in each.splitlines())
    return [os.path.normpath(file) for file in files if file.endswith(".py") and file[0] != "."]


def _roots(site: str, folders: list[str]) -> list[str]:
    """Where a package may lie: around the environment or the program's folder, nearest first."""
    inside = tuple(os.path.join(folder, "") for folder in folders)
    places = []
    for place in (os.path.dirname(os.path.realpath(site)), os.getcwd()):
        while os.path.join(place, "").startswith(inside) and place not in places:
            places.append(place)
            place = os.path.dirname(place)
    roots = (os.path.join(place, name) for place in places + folders for name in _SOURCE_FOLDERS)
    return list(filter(os.path.isdir, roots))


def _read(path: str) -> bytes:
    try:
        with FileIO(path) as file:
            return file.read()
    except OSError:
        return b""
