"""Matching real paths against the globs of `allowed_paths`, one component at a time."""

import os
from collections.abc import Iterable
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path


class Glob:
    def __init__(self, text: str, folder: Path) -> None:
        """A relative glob starts at `folder`, which is a real path."""
        written = Path(os.path.expanduser(text))  # noqa: PTH111 (it never raises)
        plain = tuple(takewhile(_is_plain, written.parts))
        # A link inside the repository must not widen a glob. One that the user spelt out may.
        normalise = os.path.realpath if written.is_absolute() else os.path.normpath
        self._base = Path(normalise(folder.joinpath(*plain)))
        self._rest = written.parts[len(plain) :]
        if not self._rest or text.endswith(("/", os.sep)):
            self._rest += ("**",)

    def matches(self, path: Path) -> bool:
        return len(self._rest) in self._positions(path)

    def leads_through(self, folder: Path) -> bool:
        """Whether something in `folder` could match."""
        return self._base.is_relative_to(folder) or bool(self._positions(folder))

    def _positions(self, path: Path) -> set[int]:
        """How far into the glob `path` can get. Trying all ways at once avoids backtracking."""
        if not path.is_relative_to(self._base):
            return set()
        rest = self._rest
        positions = self._with_skips([0])
        for name in path.parts[len(self._base.parts) :]:
            positions = self._with_skips(
                at if rest[at] == "**" else at + 1
                for at in positions
                if at < len(rest) and fnmatch(name, rest[at])
            )
        return positions

    def _with_skips(self, positions: Iterable[int]) -> set[int]:
        reached = set(positions)
        for at, part in enumerate(self._rest):
            if part == "**" and at in reached:
                reached.add(at + 1)
        return reached


def _is_plain(part: str) -> bool:
    return not any(wildcard in part for wildcard in "*?[")
