"""Reading a settings file in whichever encoding an editor saved it."""

import codecs
import stat
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_registry.errors import UserError


@dataclass(frozen=True)
class Encoding:
    """How a file was saved, so that it can be saved the same way."""

    codec: str = "utf-8"
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, "surrogateescape")


_MARKED = (
    Encoding("utf-8", codecs.BOM_UTF8),
    Encoding("utf-32-le", codecs.BOM_UTF32_LE),  # before UTF-16, whose mark begins this one
    Encoding("utf-32-be", codecs.BOM_UTF32_BE),
    Encoding("utf-16-le", codecs.BOM_UTF16_LE),
    Encoding("utf-16-be", codecs.BOM_UTF16_BE),
)


def read_bytes(path: Path, limit: int) -> bytes | None:
    """The content of a regular file of at most `limit` bytes, or None if there is no such file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise UserError(f"{path} is not a regular file.")
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > limit:
        raise UserError(f"{path} is larger than the limit of {limit / 2**20:g} MB.")
    return content


def decode(content: bytes, path: Path) -> tuple[str, Encoding]:
    """The text and its encoding. Bytes that are not UTF-8 are kept, as lone surrogates."""
    encoding = _detect(content)
    errors = "surrogateescape" if encoding.codec == "utf-8" else "strict"
    try:
        return content[len(encoding.bom) :].decode(encoding.codec, errors), encoding
    except UnicodeDecodeError:
        raise UserError(f"{path} is not valid {encoding.codec}; save it as UTF-8.") from None


def _detect(content: bytes) -> Encoding:
    for encoding in _MARKED:
        if content.startswith(encoding.bom):
            return encoding
    # Settings begin with an ASCII character, which UTF-16 pairs with a zero byte.
    if content[1:2] == b"\0":
        return Encoding("utf-16-le")
    return Encoding("utf-16-be") if content[:1] == b"\0" else Encoding()
