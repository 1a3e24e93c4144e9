"""Reads a recording's folder, which its program may still be writing."""

import io
import marshal
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from debug_mcp_daemon.recording.recorder.layout import EVENT, TEXT_HEADER

LOST: Any = object()
_MODULE_OFFSET = 4


class Events:
    """The events that are left, as columns. An event is known by its index here."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.sites, self.modules, self.tags = array("I"), array("H"), array("H")
        self.frames, self.payloads, self.extras = array("q"), array("q"), array("q")
        self.extent = extent(folder)
        self._segments: list[int] = []
        for number in _segments(folder):
            with suppress(FileNotFoundError):  # it was the oldest, and has just gone
                self._add((folder / f"{number}.events").read_bytes())
                self._segments.append(number)
        self.is_whole = self._segments[:1] in ([0], [])
        # Read now: they may be gone by the time that one is wanted.
        self._text_files = [_read(folder / f"{number}.texts") for number in self._segments]
        self.index = list(_entries(_read(folder / "index")))

    def __len__(self) -> int:
        return len(self.sites)

    def text(self, number: int) -> Any:
        """LOST if it went with an old segment."""
        for segment, content in enumerate(self._text_files):
            following = self._first_texts[segment + 1]
            # Threads may write their texts a little out of order.
            if self._first_texts[segment] - 64 <= number < following + 64:
                if segment not in self._offsets:
                    self._offsets[segment] = _text_offsets(content)
                if (offset := self._offsets[segment].get(number)) is not None:
                    return marshal.loads(memoryview(content)[offset:])
        return LOST

    def with_payload(self, payload: int, start: int, end: int) -> Iterator[int]:
        """The latest first."""
        wanted, size = array("q", [payload]).tobytes(), self.payloads.itemsize
        found = end * size
        while (found := self._payload_bytes.rfind(wanted, start * size, found)) >= 0:
            if found % size == 0:
                yield found // size
            found += size - 1

    @cached_property
    def _payload_bytes(self) -> bytes:
        return self.payloads.tobytes()

    @cached_property
    def _offsets(self) -> dict[int, dict[int, int]]:
        return {}

    @cached_property
    def _first_texts(self) -> list[float]:
        firsts = [float("inf")]
        for content in reversed(self._text_files):
            firsts.insert(0, (TEXT_HEADER.unpack_from(content)[0] if content else 0) or firsts[0])
        return firsts

    def _add(self, content: bytes) -> None:
        used = memoryview(content)[: _count(content) * EVENT.size]
        columns: list[tuple[array[int], int]] = [
            (self.sites, 0),
            (self.modules, 2),
            (self.tags, 3),
            (self.frames, 1),
            (self.payloads, 2),
            (self.extras, 3),
        ]
        for column, position in columns:
            every = array(column.typecode)
            every.frombytes(used)
            column.extend(every[position :: EVENT.size // column.itemsize])


def extent(folder: Path) -> tuple[int, int]:
    """Differs when more has been recorded."""
    latest = max(_segments(folder), default=-1)
    return latest, _count(_read(folder / f"{latest}.events"))


def _segments(folder: Path) -> list[int]:
    return sorted(int(path.stem) for path in folder.glob("*.events"))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _count(content: bytes) -> int:
    def is_unused(event: int) -> bool:
        at = event * EVENT.size + _MODULE_OFFSET
        return content[at : at + 2] == b"\0\0"

    return bisect_left(range(len(content) // EVENT.size), True, key=is_unused)


def _text_offsets(content: bytes) -> dict[int, int]:
    offsets, at = {}, 0
    while at + TEXT_HEADER.size <= len(content):
        number, size = TEXT_HEADER.unpack_from(content, at)
        if not number:
            break
        offsets[number] = at = at + TEXT_HEADER.size
        at += size
    return offsets


def _entries(content: bytes) -> Iterator[tuple[Any, ...]]:
    stream = io.BytesIO(content)
    with suppress(EOFError):
        while True:
            yield marshal.load(stream)
