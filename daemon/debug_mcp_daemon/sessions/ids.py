"""Sessions' ids. An agent outlives its host, so an id that it holds must never be given again."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from debug_mcp_daemon.faults import tolerated
from debug_mcp_registry.locks import try_lock
from debug_mcp_registry.paths import state_dir

FORMAT_VERSION = 1
FOLDERS_KEPT = 1000
LOCK_SECONDS = 2.0


class SessionIds:
    """A client moves between hosts whose folders lie within each other, so those count as one."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._file = state_dir() / "session-ids.json"
        self._last = 0

    def new(self) -> str:
        self._last += 1
        with tolerated(OSError):  # on a full disk, this host counts alone
            if lock := try_lock(self._file.with_suffix(".lock"), LOCK_SECONDS):
                try:
                    self._claim()
                finally:
                    lock.release()
        return f"s{self._last}"

    def _claim(self) -> None:
        last = self._read()
        for folder, number in last.items():
            if number >= self._last and self._overlaps(Path(folder)):
                self._last = number + 1
        for folder in map(str, self._folders):
            last.pop(folder, None)
            last[folder] = self._last
        kept = dict(list(last.items())[-FOLDERS_KEPT:])
        self._file.write_text(json.dumps({"version": FORMAT_VERSION, "last": kept}))

    def _overlaps(self, other: Path) -> bool:
        return any(other.is_relative_to(own) or own.is_relative_to(other) for own in self._folders)

    def _read(self) -> dict[str, int]:
        with suppress(FileNotFoundError, ValueError):
            match json.loads(self._file.read_bytes()):
                case {"last": dict(last)}:
                    return {folder: n for folder, n in last.items() if type(n) is int}
        return {}
