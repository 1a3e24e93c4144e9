"""Source files, as numbered lines."""

import io
import re
import tokenize
from functools import lru_cache
from pathlib import Path

from debug_mcp_registry.errors import UserError

MAX_FILE_BYTES = 16 << 20


def read_lines(path: Path) -> tuple[str, ...]:
    try:
        status = path.stat()
        if not path.is_file():
            raise UserError(f"{path} is not a file.")
        if status.st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is over the 16 MB limit for source files.")
        return _read(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None


def lines_or_none(path: Path | None) -> tuple[str, ...]:
    """No lines for a file that is missing or unreadable, as a library's source often is."""
    try:
        return read_lines(path) if path else ()
    except UserError:
        return ()


def line_at(path: Path | None, line: int) -> str:
    return "".join(lines_or_none(path)[line - 1 : line])


@lru_cache(maxsize=32)
def _read(path: Path, _modified: int, _size: int) -> tuple[str, ...]:
    content = path.read_bytes()
    # Not splitlines(): a form feed does not start a line for any debugger.
    lines = re.split(r"\r\n|\r|\n", content.decode(_encoding(content), errors="replace"))
    return tuple(lines if lines[-1] else lines[:-1])


def _encoding(content: bytes) -> str:
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16"
    try:
        return tokenize.detect_encoding(io.BytesIO(content).readline)[0]
    except SyntaxError:
        return "utf-8-sig"


def squeeze(text: str) -> str:
    return " ".join(text.split())


def find_text(lines: tuple[str, ...], text: str) -> list[int]:
    """The numbers of the lines that contain `text`, whatever their spacing."""
    wanted = squeeze(text)
    return [number for number, line in enumerate(lines, 1) if wanted in squeeze(line)]
