"""Reading a settings file in whichever encoding an editor saved it."""

import json
import stat
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_common.errors import BadInput


@dataclass(frozen=True)
class Encoding:
    """How a file was saved, so that it can be saved the same way."""

    codec: str = "utf-8"
    bom: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, "surrogateescape")


def read_bytes(path: Path, limit: int) -> bytes | None:
    """The content of a regular file of at most `limit` bytes, or None if there is no such file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise BadInput(f"{path} is not a regular file.")
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > limit:
        raise BadInput(f"{path} is larger than the limit of {limit / 2**20:g} MB.")
    return content


def decode(content: bytes, path: Path) -> tuple[str, Encoding]:
    """The text and its encoding. Bytes that are not UTF-8 are kept, as lone surrogates."""
    codec = json.detect_encoding(content).removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):  # these would be saved in this machine's byte order
        codec += "-le" if content[0] == 0xFF else "-be"
    try:
        text = content.decode(codec, "surrogateescape" if codec == "utf-8" else "strict")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not valid {codec}; save it as UTF-8.") from None
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    return text.removeprefix(bom), Encoding(codec, bom.encode(codec))
