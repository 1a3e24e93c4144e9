"""Reads and replaces a client's config, which the client may be writing at the same moment."""

import json
import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from debug_mcp_common import textfiles
from debug_mcp_common.errors import BadInput, Refused, UserError
from debug_mcp_common.files import write_atomically
from debug_mcp_installers import json_edits, toml_edits

MAX_BYTES = 32 * 2**20  # Claude Code keeps its history of projects in the same file
ATTEMPTS = 10
STALE_LOCK_SECONDS = 10


class Syntax(Protocol):
    def load(self, text: str, name: str) -> object: ...
    def put(self, text: str, keys: Sequence[str], value: object) -> str: ...
    def delete(self, text: str, keys: Sequence[str]) -> str: ...


@dataclass(frozen=True)
class ConfigFile:
    """A file whose object `table` holds the servers, ours under `name`."""

    path: Path
    table: str
    name: str
    new_mode: int = 0o600
    locked: bool = False

    @property
    def _syntax(self) -> Syntax:
        return toml_edits if self.path.suffix == ".toml" else json_edits

    def read(self) -> str | None:
        content = textfiles.read_bytes(self.path, MAX_BYTES)
        return None if content is None else textfiles.decode(content, self.path)[0]

    def entry_in(self, text: str | None) -> object:
        return self._load(text or "")[self.table].get(self.name)

    def with_entry(self, text: str, fields: dict[str, object]) -> str:
        """`text` with these fields in our entry. Other fields that it has are kept."""
        expected = self._load(text)
        entry = expected[self.table].get(self.name)
        if entry is None:
            text = self._syntax.put(text, (self.table, self.name), fields)
        else:
            for key in (key for key in fields if entry.get(key) != fields[key]):
                text = self._syntax.put(text, (self.table, self.name, key), fields[key])
        expected[self.table][self.name] = (entry or {}) | fields
        return self._verified(text, expected)

    def without_entry(self, text: str) -> str:
        expected = self._load(text)
        del expected[self.table][self.name]
        return self._verified(self._syntax.delete(text, (self.table, self.name)), expected)

    def update(self, edit: Callable[[str | None], str | None]) -> None:
        """Replace the text by `edit(text)`, anew if it changed meanwhile. None means no file."""
        for _ in range(ATTEMPTS):
            before = textfiles.read_bytes(self.path, MAX_BYTES)
            text, encoding = textfiles.decode(before or b"", self.path)
            edited = edit(None if before is None else text)
            after = None if edited is None else encoding.encode(edited)
            if after == before or self._swap(before, after):
                return
        raise Refused(f"{self.path} keeps changing. Close the client and try again.")

    def _swap(self, before: bytes | None, after: bytes | None) -> bool:
        target = self.path.resolve()
        if before is not None and not os.access(target, os.W_OK):
            raise Refused(f"{self.path} is read-only. Make it writable, or edit it yourself.")
        mode = self.new_mode if before is None else stat.S_IMODE(target.stat().st_mode)
        draft = target.with_name(f".{target.name}.{os.getpid()}.debug-mcp")
        try:
            # The slow write comes first, so that only a rename follows the last look at the file.
            if after is not None:
                write_atomically(draft, after, mode)
            with self._clients_lock():
                if textfiles.read_bytes(target, MAX_BYTES) != before:
                    return False
                if after is None:
                    target.unlink()
                else:
                    draft.replace(target)
                return True
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def _clients_lock(self) -> Iterator[None]:
        if not self.locked:
            yield
            return
        lock = self.path.with_name(f"{self.path.name}.lock")
        deadline = time.monotonic() + 2 * STALE_LOCK_SECONDS
        while True:
            with suppress(FileExistsError):
                lock.mkdir()
                break
            with suppress(FileNotFoundError):
                if time.time() - lock.stat().st_mtime > STALE_LOCK_SECONDS:
                    lock.rmdir()
            if time.monotonic() > deadline:
                raise Refused(f"{lock} has not been released. Close the client and try again.")
            time.sleep(0.02)
        try:
            yield
        finally:
            lock.rmdir()

    def _load(self, text: str) -> dict[str, Any]:
        document = self._syntax.load(text, str(self.path))
        if not isinstance(document, dict):
            raise BadInput(f"{self.path} does not hold an object of settings.")
        if not isinstance(document.setdefault(self.table, {}), dict):
            raise BadInput(f"{self.path}: {self.table} does not map names to servers.")
        return document

    def _verified(self, text: str, expected: dict[str, Any]) -> str:
        """`text`, once it is seen to mean what it should. A wrong edit is never saved."""
        with suppress(UserError):
            if _canonical(self._load(text)) == _canonical(expected):
                return text
        raise BadInput(f"{self.path} cannot be edited safely. Edit {self.table} yourself.")


def _canonical(document: object) -> str:
    return json.dumps(document, sort_keys=True, default=str)  # unlike ==, finds nan equal to nan
