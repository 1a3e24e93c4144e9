"""Where a host keeps its recordings, and the rewritten code that they share."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import anyio
import psutil

from debug_mcp_daemon.recording.files import extent
from debug_mcp_daemon.recording.past import Past
from debug_mcp_registry.paths import make_private_dir

RECORDER = Path(__file__).with_name("recorder")
ONLY_PYTHON = (
    "Only Python runs can be recorded. In other languages use trace for a function's lines, and "
    "set_breakpoint variable= to see who changes a value."
)
_UNUSED_CODE_SECONDS = 7 * 24 * 3600
# Two, for a comparison. Each takes about twice the memory that its recording takes of the disk.
_MOST_OPEN = 2


class Recordings:
    def __init__(self, state: Path) -> None:
        self._root, self._code = state / "runs", state / "rewritten"
        self._open: dict[Path, Past] = {}

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=make_private_dir(self._root)))

    def code_folder(self) -> Path:
        return make_private_dir(self._code)

    async def read(self, folder: Path) -> Past:
        past = self._open.pop(folder, None)
        if past is None or past.timeline.log.extent != extent(folder):
            past = await anyio.to_thread.run_sync(Past, folder)
        self._open = dict([*self._open.items(), (folder, past)][-_MOST_OPEN:])
        return past

    def discard(self, folder: Path) -> None:
        """With those of the other processes of its run."""
        folder = self._root / folder.relative_to(self._root).parts[0]
        self._open = {each: p for each, p in self._open.items() if not each.is_relative_to(folder)}
        shutil.rmtree(folder, ignore_errors=True)

    def tidy(self) -> None:
        """Removes what this host, or one that was killed, has left."""
        for folder in self._root.glob("[0-9]*-*"):
            owner = folder.name.partition("-")[0]
            if owner.isdigit() and (int(owner) == os.getpid() or not psutil.pid_exists(int(owner))):
                self.discard(folder)
        for file in self._code.glob("*"):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _UNUSED_CODE_SECONDS:
                    file.unlink()
