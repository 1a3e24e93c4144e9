"""The end of what a program printed, bounded, in numbered lines."""

import codecs
import re

import anyio

from debug_mcp_daemon.debugging.caller import PerCaller
from debug_mcp_daemon.safety import secrets

MAX_LINE_CHARS = 4000
MAX_CHARS = 4_000_000
REST_OF_LINE_SECONDS = 0.5

_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()].|[=>@-_])|[\x00-\x08\x0e-\x1f]"
)


def plain(line: str) -> str:
    """The line as a terminal would leave it: no escapes, and only its last rewrite."""
    return _ESCAPES.sub("", line).rstrip("\r").rpartition("\r")[2]


class Output:
    def __init__(self, max_lines: int) -> None:
        self._max_lines = max_lines
        self._lines: list[str] = []
        self._chars = 0
        # The last line, still without its newline: a prompt, perhaps.
        self._open = ""
        self._open_excess = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._shown: PerCaller[tuple[int, str]] = PerCaller()
        self._grown: anyio.Event | None = None
        # Where each caller that asked to clear the output now starts.
        self.cleared: PerCaller[int] = PerCaller()
        # The number of the first line still kept. Lines count from 0.
        self.first = 0

    @property
    def end(self) -> int:
        """The number of finished lines: the cursor that reads on from here."""
        return self.first + len(self._lines)

    def write_bytes(self, chunk: bytes) -> None:
        self.write(self._decoder.decode(chunk))

    def write(self, text: str) -> None:
        self._wake()
        head, *rest = text.split("\n")
        self._extend_open(head)
        if not rest:
            return
        *lines, tail = rest
        if len(text) > MAX_LINE_CHARS and lines and max(map(len, lines)) > MAX_LINE_CHARS:
            lines = [_cut(line[:MAX_LINE_CHARS], len(line) - MAX_LINE_CHARS) for line in lines]
        lines.insert(0, _cut(self._open, self._open_excess))
        self._open, self._open_excess = "", 0
        self._extend_open(tail)
        self._keep(lines)

    def write_line(self, line: str) -> None:
        """Add a line of the debugger's, without splitting one that the program has begun."""
        self._wake()
        self._keep([_cut(line[:MAX_LINE_CHARS], len(line) - MAX_LINE_CHARS)])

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

    def has_unseen(self, caller: str) -> bool:
        return (self._shown.get(caller) or (0, "")) != (self.end, self._open)

    def unseen(self, caller: str, last: int) -> tuple[list[str], int]:
        """The `last` lines that this caller was not yet shown, and how many come before them."""
        if not self.has_unseen(caller):
            return [], 0
        since, _ = self._shown.get(caller) or (0, "")
        self._shown.set(caller, (self.end, self._open))
        lines = self.read(since, last)
        return [text for _, text in lines], lines[0][0] - since if lines else 0

    async def until_written(self, text: str, since: int) -> None:
        """Wait for the text, and a moment more for the rest of its line: a port, perhaps."""
        while not (found := [number for number, line in self.read(since) if text in line]):
            since = self.end
            await self._until_grown()
        with anyio.move_on_after(REST_OF_LINE_SECONDS):
            while self.end <= found[0]:
                await self._until_grown()

    async def _until_grown(self) -> None:
        self._grown = self._grown or anyio.Event()
        await self._grown.wait()

    def _wake(self) -> None:
        if self._grown:
            self._grown.set()
            self._grown = None

    def _extend_open(self, text: str) -> None:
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


def _cut(kept: str, excess: int) -> str:
    return f"{kept}... ({excess} more characters)" if excess > 0 else kept
