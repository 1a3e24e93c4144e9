"""Writes to mapped files, so that what was recorded survives a crash or a kill."""

from __future__ import annotations

import _thread
import itertools
import mmap
import os
from contextlib import suppress
from marshal import dumps

# By name, since the program may patch the modules.
from os import close, ftruncate, replace, unlink
from os import open as open_file
from os import write as write_file
from typing import Callable

from .layout import EVENT, MARSHAL_VERSION, TEXT_HEADER

_SEGMENT_BYTES = 4 << 20
_FEWEST_SEGMENTS = 8
_CREATE = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
_APPEND = _CREATE | os.O_APPEND
_map = mmap.mmap
# A write to a hole in a mapped file kills the program if the disk is full.
_reserve = getattr(os, "posix_fallocate", lambda file, _, size: ftruncate(file, size))


class Log:
    # Takes whole events. When it raises ValueError, give them to `overflow`.
    write: Callable[[bytes], object]
    _write_text: Callable[[bytes], object]

    def __init__(self, folder: str, cap: int) -> None:
        self._folder = folder
        self._size = min(_SEGMENT_BYTES, cap // _FEWEST_SEGMENTS) // EVENT.size * EVENT.size
        self._kept = cap // (self._size + self._size // 2)
        self._segment = -1
        self._numbers = itertools.count(1)
        self._turning = _thread.RLock()
        self._is_stopped = False
        # The numbers of short texts in this segment.
        self.known: dict[str, int] = {}
        self._turn()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.stop)

    def stop(self) -> None:
        self._is_stopped = True
        self.write = self._write_text = len

    def add(self, events: bytes) -> None:
        try:
            self.write(events)
        except ValueError:
            self.overflow(events)

    def overflow(self, events: bytes) -> None:
        with self._turning:
            if self._events.tell() + len(events) > self._size:
                self._turn()
            self.write(events)

    def text(self, content: object) -> int:
        packed, number = dumps(content, MARSHAL_VERSION), next(self._numbers)  # type: ignore[arg-type]
        entry = TEXT_HEADER.pack(number, len(packed)) + packed
        try:
            self._write_text(entry)
        except ValueError:
            with self._turning, suppress(ValueError):  # one that is larger than a segment is lost
                self._turn()
                self._write_text(entry)
        return number

    def announce(self, *entry: object) -> None:
        if not self._is_stopped:
            with suppress(OSError):
                _put(f"{self._folder}/index", _APPEND, dumps(entry, MARSHAL_VERSION))  # type: ignore[arg-type]

    def _turn(self) -> None:
        self._segment += 1
        try:
            if self._segment >= self._kept:
                for kind in ("events", "texts"):
                    with suppress(PermissionError):  # on Windows, while the host reads it
                        unlink(f"{self._folder}/{self._segment - self._kept}.{kind}")
            texts = self._open("texts", self._size // 2)
            self._events = self._open("events", self._size)
        except OSError as error:
            self.announce("stopped", str(error.strerror))
            self.stop()
        else:
            self.known.clear()
            self._write_text = texts.write
            self.write = self._events.write

    def _open(self, kind: str, size: int) -> mmap.mmap:
        file = open_file(f"{self._folder}/{self._segment}.{kind}", _CREATE, 0o600)
        try:
            _reserve(file, 0, size)
            return _map(file, size)
        finally:
            close(file)


def save(path: str, content: bytes) -> None:
    """Whole or not at all: other runs share the file."""
    draft = f"{path}.{_thread.get_native_id()}"
    _put(draft, _CREATE, content)
    replace(draft, path)


def _put(path: str, flags: int, content: bytes) -> None:
    file = open_file(path, flags, 0o600)
    try:
        while content:
            content = content[write_file(file, content) :]
    finally:
        close(file)
