"""What a watchpoint saw, and the line that did it."""

from dataclasses import dataclass

from debug_mcp_daemon.model import Frame
from debug_mcp_daemon.model.program import Change
from debug_mcp_daemon.safety import secrets
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.views.source import shorten

_WRITERS_SHOWN = 4


@dataclass
class Writer:
    function: str
    file: str | None = None
    line: int | None = None
    source: str | None = None

    def text(self) -> str:
        if not self.file:
            return self.function
        return f"{self.file}:{self.line} in {self.function}: {self.source or ''}".removesuffix(": ")


@dataclass
class WatchedChange:
    variable: str
    old: str
    new: str
    # With several, threads ran at once, and any one of them may have done it.
    by: list[Writer]
    remark: str | None = None

    def text(self) -> str:
        head = f"{self.variable}: {self.old} -> {self.new}"
        head += f" ({self.remark})" if self.remark else ""
        if len(self.by) == 1:
            return f"{head}, by {self.by[0].text()}"
        lines = (f"  {writer.text()}" for writer in self.by)
        return "\n".join([f"{head}, by one of these, which threads ran at once:", *lines])


def watched_change(call: Call, change: Change) -> WatchedChange:
    old, new = change.old, change.new
    if secrets.masking.get():
        old, new = (secrets.mask_value(change.name, text) for text in (old, new))
    by = [_writer(call, frame) for frame in change.by[:_WRITERS_SHOWN]]
    if more := len(change.by) - len(by):
        by.append(Writer(f"and {more} more"))
    return WatchedChange(change.name, old, new, by, change.remark)


def _writer(call: Call, frame: Frame | None) -> Writer:
    if not (frame and frame.path):
        return Writer("library code")
    source = "".join(call.lines(frame.path)[frame.line - 1 : frame.line]).strip()
    return Writer(frame.function, call.show(frame.path), frame.line, shorten(source, 100) or None)
