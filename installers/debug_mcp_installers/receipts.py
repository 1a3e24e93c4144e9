"""What install made besides the entry itself, so that uninstall can leave no trace.

Taking an entry out cannot tell whether `"mcpServers": {}`, the file or its folder was there
before. Losing the receipts costs only that: such empty things then stay.
"""

import hashlib
import json
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from debug_mcp_common.errors import Refused
from debug_mcp_common.files import write_atomically
from debug_mcp_registry import paths

VERSION = 1


@dataclass(frozen=True)
class Leftover:
    """In the text with this digest, `[start:end]` used to be `original`; None means no file."""

    digest: str
    start: int
    end: int
    original: str | None


@dataclass
class Receipts:
    leftovers: dict[str, Leftover] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)

    def note_leftover(self, path: Path, original: str | None, remainder: str) -> None:
        """Remember how `remainder`, the text once our entry is out again, differs from before."""
        before = original or ""
        start = _common_length(before, remainder)
        kept = _common_length(before[start:][::-1], remainder[start:][::-1])
        middle = None if original is None else before[start : len(before) - kept]
        leftover = Leftover(_digest(remainder), start, len(remainder) - kept, middle)
        self.leftovers[str(path.resolve())] = leftover

    def without_leftover(self, path: Path, remainder: str) -> str | None:
        """The file as it was before install, unless someone has changed it since."""
        leftover = self.leftovers.get(str(path.resolve()))
        if leftover is None or leftover.digest != _digest(remainder):
            return remainder
        if leftover.original is None:
            return None
        return remainder[: leftover.start] + leftover.original + remainder[leftover.end :]

    def note_folders_missing_above(self, path: Path) -> None:
        self.folders |= {str(folder) for folder in path.resolve().parents if not folder.exists()}

    def clear(self, path: Path) -> None:
        """Forget `path`, and remove the folders made for it that are empty now."""
        self.leftovers.pop(str(path.resolve()), None)
        with suppress(OSError):
            for folder in path.resolve().parents:
                if str(folder) in self.folders:
                    folder.rmdir()
                    self.folders.remove(str(folder))


@contextmanager
def kept() -> Iterator[Receipts]:
    """The stored receipts. Holding them also keeps any other install waiting."""
    try:
        path = paths.make_private_dir(paths.state_dir()) / "installed.json"
        with FileLock(path.with_suffix(".lock"), timeout=60):
            receipts = _read(path)
            try:
                yield receipts
            finally:
                stored = asdict(receipts) | {"folders": sorted(receipts.folders)}
                write_atomically(path, json.dumps({"version": VERSION} | stored).encode())
    except Timeout:
        raise Refused("Another debug-mcp is changing the clients. Try again after it.") from None
    except OSError as error:
        raise Refused(
            f"Cannot write in {paths.state_dir()}: {error.strerror}. "
            "Set DEBUG_MCP_HOME to a folder of yours."
        ) from None


def _read(path: Path) -> Receipts:
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(path.read_bytes())
        if stored["version"] == VERSION:
            leftovers = {name: Leftover(**fields) for name, fields in stored["leftovers"].items()}
            return Receipts(leftovers, set(stored["folders"]))
    return Receipts()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _common_length(one: str, other: str) -> int:
    """The length of the beginning that both share."""
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect(lengths, False, key=lambda length: one[:length] != other[:length])
