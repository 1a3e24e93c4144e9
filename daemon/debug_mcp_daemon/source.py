"""Source files, as numbered lines."""

import io
import json
import re
import tokenize
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from debug_mcp_common.errors import BadInput, UserError

MAX_FILE_BYTES = 16 << 20
_MAX_LENT = 16

_lent: dict[Path | None, tuple[str, ...]] = {}


def read_lines(path: Path) -> tuple[str, ...]:
    try:
        status = path.stat()
        if not path.is_file():
            raise BadInput(f"{path} is not a file.")
        if status.st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over the 16 MB limit for source files.")
        return _read(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None


def lines_or_none(path: Path | None) -> tuple[str, ...]:
    """No lines for a file that is missing or unreadable, as a library's source often is."""
    try:
        return read_lines(path) if path else ()
    except UserError:
        return _lent.get(path, ())


def lend(path: Path, lines: tuple[str, ...]) -> None:
    """A debugger's copy of code that is not on disk. It stands in for the file."""
    _lent.pop(path, None)
    _lent[path] = lines
    if len(_lent) > _MAX_LENT:
        del _lent[next(iter(_lent))]


def split_lines(text: str) -> tuple[str, ...]:
    # Not splitlines(): a form feed does not start a line for any debugger.
    lines = re.split(r"\r\n|\r|\n", text)
    return tuple(lines if lines[-1] else lines[:-1])


def line_at(path: Path | None, line: int) -> str:
    return "".join(lines_or_none(path)[line - 1 : line])


@lru_cache(maxsize=32)
def _read(path: Path, _modified: int, _size: int) -> tuple[str, ...]:
    content = path.read_bytes()
    return split_lines(content.decode(_encoding(content), errors="replace"))


def _encoding(content: bytes) -> str:
    """The one that the file declares, as Python's and Ruby's may, or else its kind of Unicode."""
    with suppress(SyntaxError):
        if (declared := tokenize.detect_encoding(io.BytesIO(content).readline)[0]) != "utf-8":
            return declared
    return json.detect_encoding(content)


def squeeze(text: str) -> str:
    return " ".join(text.split())


def find_text(lines: tuple[str, ...], text: str) -> list[int]:
    """The numbers of the lines that contain `text`, whatever their spacing."""
    wanted = squeeze(text)
    return [number for number, line in enumerate(lines, 1) if wanted in squeeze(line)]
