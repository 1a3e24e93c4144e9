"""What a class file says of itself. See chapter 4 of the JVM's specification."""

import io
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_common.errors import BadInput

_MAGIC = b"\xca\xfe\xba\xbe"
_TEXT, _CLASS, _LONG, _DOUBLE = 1, 7, 5, 6
_SIZES = {15: 3, _LONG: 8, _DOUBLE: 8, **dict.fromkeys((8, 16, 19, 20), 2)}
_PRIVATE = 0x2
# From Java 21, `main` needs no parameters.
_JAVA_21 = 65


@dataclass(frozen=True)
class ClassFile:
    name: str
    # The name of its source file, without folders.
    source: str | None
    has_main: bool

    @property
    def package(self) -> str:
        return self.name.rpartition(".")[0]


def read(path: Path) -> ClassFile:
    try:
        return _Reader(path.read_bytes()).read()
    except (struct.error, KeyError, ValueError):
        raise BadInput(f"{path} is not a class file.") from None


def under(folders: Iterable[Path]) -> list[ClassFile]:
    return [read(path) for folder in folders for path in sorted(folder.rglob("*.class"))]


def mains_under(folders: Iterable[Path]) -> list[ClassFile]:
    paths = (path for folder in folders for path in sorted(folder.rglob("*.class")))
    likely = (read(path) for path in paths if b"\x00\x04main" in path.read_bytes())
    return [each for each in likely if each.has_main]


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._bytes = io.BytesIO(content)
        self._texts: dict[int, str] = {}
        self._classes: dict[int, int] = {}

    def read(self) -> ClassFile:
        if self._bytes.read(4) != _MAGIC:
            raise ValueError
        version = self._number("2xH")
        self._read_constants()
        name = self._texts[self._classes[self._number("2xH2x")]].replace("/", ".")
        self._bytes.read(2 * self._number())  # interfaces
        _fields, methods = self._members(), self._members()
        has_main = ("main", "([Ljava/lang/String;)V") in methods
        has_main |= version >= _JAVA_21 and ("main", "()V") in methods
        source = self._attributes().get("SourceFile")
        return ClassFile(name, self._texts[int.from_bytes(source)] if source else None, has_main)

    def _number(self, layout: str = "H") -> int:
        return int(struct.unpack(f">{layout}", self._bytes.read(struct.calcsize(f">{layout}")))[0])

    def _read_constants(self) -> None:
        indexes = iter(range(1, self._number()))
        for index in indexes:
            if (tag := self._number("B")) == _TEXT:
                self._texts[index] = self._bytes.read(self._number()).decode(errors="replace")
            elif tag == _CLASS:
                self._classes[index] = self._number()
            else:
                self._bytes.read(_SIZES.get(tag, 4))
            if tag in (_LONG, _DOUBLE):  # each takes two entries
                next(indexes, None)

    def _members(self) -> set[tuple[str, str]]:
        """The name and the type of each that is not private."""
        members = set()
        for _ in range(self._number()):
            flags, name, kind = self._number(), self._number(), self._number()
            self._attributes()
            if not flags & _PRIVATE:
                members.add((self._texts[name], self._texts[kind]))
        return members

    def _attributes(self) -> dict[str, bytes]:
        return {
            self._texts[self._number()]: self._bytes.read(self._number("I"))
            for _ in range(self._number())
        }
