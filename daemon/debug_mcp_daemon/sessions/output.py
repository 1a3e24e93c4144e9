"""The end of what a program printed, bounded, in numbered lines."""

import codecs
import re

from debug_mcp_daemon.racing import Changes
from debug_mcp_daemon.safety import secrets

MAX_LINE_CHARS = 64_000
MAX_CHARS = 4_000_000
REST_OF_LINE_SECONDS = 0.5

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()].|[=>@-_c])|[\x00-\x08\x0e-\x1f]"
)
# The last escape may have yet to end.
_NO_TEXT = re.compile(rf"(?:\x1b\[[0-?]*+$|{_ESCAPES.pattern})*+")
_AFTER_BACKSPACES = re.compile("(\b*)([^\b]+)")
_HELD_CHARS = 200


def plain(line: str) -> str:
    """The line as a terminal would leave it: no escapes, and only its last rewrite."""
    if "\b" not in line:
        return _ESCAPES.sub("", line).rstrip("\r").rpartition("\r")[2]
    shown, cursor = "", 0
    for backspaces, piece in _AFTER_BACKSPACES.findall(_last_rewrite(line)):
        text, cursor = plain(piece), max(0, cursor - len(backspaces))
        shown = shown[:cursor] + text + shown[cursor + len(text) :]
        cursor += len(text)
    return shown


class Output:
    def __init__(self, max_lines: int) -> None:
        self._max_lines = max_lines
        self._lines: list[str] = []
        self._chars = 0
        # The last line, still without its newline: a prompt, perhaps.
        self._open = ""
        self._open_excess = 0
        # A carriage return and the escapes after it: any text that follows replaces the line.
        self._held = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._grown = Changes()
        # The number of the first line still kept. Lines count from 0.
        self.first = 0

    @property
    def end(self) -> int:
        """The number of finished lines: the cursor that reads on from here."""
        return self.first + len(self._lines)

    @property
    def position(self) -> tuple[int, str]:
        """It changes whenever there is more to read."""
        return self.end, self._open

    def write_bytes(self, chunk: bytes) -> None:
        self.write(self._decoder.decode(chunk))

    def write(self, text: str) -> None:
        self._grown.notify()
        head, *rest = text.split("\n")
        self._extend_open(head)
        if not rest:
            return
        *lines, tail = rest
        if len(text) > MAX_LINE_CHARS and lines and max(map(len, lines)) > MAX_LINE_CHARS:
            lines = [_bounded(_last_rewrite(line)) for line in lines]
        lines.insert(0, _cut(self._open, self._open_excess))
        self._open, self._open_excess, self._held = "", 0, ""
        self._extend_open(tail)
        self._keep(lines)

    def write_line(self, line: str) -> None:
        """Add a line of the debugger's, without splitting one that the program has begun."""
        self._grown.notify()
        self._keep([_bounded(line)])

    def read(self, since: int = 0, last: int | None = None) -> list[tuple[int, str]]:
        """The numbered lines from `since` on, the unfinished one too; at most the `last` few."""
        stop = self.end + bool(self._open)
        start = max(since, self.first, 0 if last is None else stop - last)
        lines = self._lines[start - self.first :]
        if self._open and start < stop:
            lines.append(_cut(self._open, self._open_excess))
        lines = list(map(plain, lines))
        if lines and secrets.masking.get():  # here, so that no search can confirm a guess
            at = start - self.first
            lines = secrets.mask_lines(lines, self._lines[max(0, at - secrets.KEY_LINES) : at])
        return list(enumerate(lines, start))

    async def until_written(self, text: str, position: tuple[int, str]) -> None:
        """Wait for the text, and a moment more for the rest of its line: a port, perhaps."""
        found: list[int] = []
        since, begun = position
        known = {since: plain(begun).count(text)}

        def is_written() -> bool:
            nonlocal since
            lines = self.read(since)
            found.extend(at for at, line in lines if line.count(text) > known.get(at, 0))
            since = self.end
            return bool(found)

        await self._grown.until(is_written)
        await self._grown.until(lambda: self.end > found[0], REST_OF_LINE_SECONDS)

    def _extend_open(self, text: str) -> None:
        if "\r" in text or self._held:
            # What a rewrite replaces must not use up the line's room.
            latest = _last_rewrite(whole := self._held + text)
            if len(latest) < len(whole):
                self._open, self._open_excess = "", 0
            text = latest.partition("\r")[0]
            self._held = latest[latest.rfind("\r") :][:_HELD_CHARS] if text != latest else ""
        room = MAX_LINE_CHARS - len(self._open)
        self._open += text[:room]
        self._open_excess += max(0, len(text) - room)

    def _keep(self, lines: list[str]) -> None:
        self._lines += lines
        self._chars += sum(map(len, lines))
        if len(self._lines) > self._max_lines:
            self._drop(len(self._lines) - self._max_lines)
        while self._chars > MAX_CHARS:
            self._drop(len(self._lines) // 8 + 1)

    def _drop(self, count: int) -> None:
        self._chars -= sum(map(len, self._lines[:count]))
        del self._lines[:count]
        self.first += count


def _last_rewrite(line: str) -> str:
    """From after the last carriage return that any text follows."""
    end = len(line)
    while (start := line.rfind("\r", 0, end)) >= 0 and _NO_TEXT.fullmatch(line, start + 1, end):
        end = start
    return line[start + 1 :]


def _bounded(line: str) -> str:
    return _cut(line[:MAX_LINE_CHARS], len(line) - MAX_LINE_CHARS)


def _cut(kept: str, excess: int) -> str:
    return f"{kept}... ({excess} more characters)" if excess > 0 else kept
