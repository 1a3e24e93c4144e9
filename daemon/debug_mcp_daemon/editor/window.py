"""The editor's window: its channel and its folders."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from debug_mcp_common.errors import (
    BadInput,
    did_you_mean,
)
from debug_mcp_daemon.editor.channel import Editor


@dataclass
class Window:
    editor: Editor
    # Its host is a headless one, which was at work before it opened.
    has_joined: bool = False
    # The real path of each folder, which is what the host goes by.
    folders: list[Path] = field(default_factory=list)
    _as_opened: dict[Path, Path] = field(default_factory=dict)

    def open_folders(self, opened: Sequence[Path]) -> None:
        self._as_opened = {folder.resolve(): folder for folder in opened}
        self.folders[:] = self._as_opened

    def editors_path(self, path: Path) -> str:
        """The editor takes a file by another name for another file."""
        for real, opened in self._as_opened.items():
            if path.is_relative_to(real):
                return str(opened / path.relative_to(real))
        return str(path)

    def folder_of(self, path: Path) -> Path:
        around = [folder for folder in self.folders if path.resolve().is_relative_to(folder)]
        return max(around, key=lambda folder: len(folder.parts), default=self.folders[0])

    def label(self, folder: str | None) -> str | None:
        """What lists call a folder of the editor's. A lone folder needs no name."""
        return Path(folder).name if folder and len(self.folders) > 1 else None

    def pick(
        self, what: str, name: str, folder: str | None, known: Sequence[tuple[str, str | None]]
    ) -> int:
        """The index of the one (name, folder) that the caller means."""
        named = [
            index
            for index, (other, home) in enumerate(known)
            if name in (other, f"{other} ({self.label(home)})")
        ]
        if not named:
            names = dict.fromkeys(other for other, _ in known)
            hint = did_you_mean(name, names) or f" There are: {', '.join(names) or 'none'}."
            raise BadInput(f"No {what} {name!r}.{hint}")
        homes = {index: Path(path) for index in named if (path := known[index][1])}
        there = ", ".join(dict.fromkeys(home.name for home in homes.values()))
        if folder is None:
            if len(set(homes.values())) > 1:
                raise BadInput(f"Several folders have the {what} {name!r}. Give folder: {there}.")
            return named[0]
        for index, home in homes.items():
            if folder == home.name or Path(folder) in (home, home.resolve()):
                return index
        raise BadInput(f"The {what} {name!r} is not in {folder}, but in {there or 'no folder'}.")
