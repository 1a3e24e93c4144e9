"""Tools that read source and output."""

from dataclasses import dataclass, field
from typing import Annotated

import anyio

from debug_mcp_common.errors import BadInput, did_you_mean
from debug_mcp_daemon.safety import patterns
from debug_mcp_daemon.sessions.output import Output
from debug_mcp_daemon.source import find_text, read_lines
from debug_mcp_daemon.tools.framework.arguments import Between, exactly_one
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Result, most_of, plural
from debug_mcp_daemon.tools.framework.tool import MaxChars, tool
from debug_mcp_daemon.tools.views.places import check_line
from debug_mcp_daemon.tools.views.source import SourceLine, excerpt, source_text

DEFAULT_TAIL = 50
MAX_MATCHES = 2000
LINE_CHARS = 4000
_BEFORE_A_MATCH = 200


@dataclass
class Code(Result):
    file: str
    lines: list[SourceLine]
    matches: int | None
    # Lines were left out from this one on.
    next_line: int | None = None

    def text(self) -> str:
        found = "" if self.matches is None else f": found on {plural(self.matches, 'line')}"
        cut = [f"... cut at line {self.next_line}: raise max_chars"] if self.next_line else []
        return "\n".join([self.file + found, *source_text(self.lines), *cut])

    def shrink(self) -> bool:
        if not self.lines:
            return False
        kept = most_of(len(self.lines))
        self.lines, self.next_line = self.lines[:kept], self.lines[kept].line
        return True


@dataclass
class OutputLine:
    number: int
    text: str


@dataclass
class OutputPage(Result):
    source: str
    lines: list[OutputLine]
    # The `since` that reads on from here.
    cursor: int
    # Lines that the caller could have asked for, before and after these.
    earlier: int = 0
    later: int = 0
    # Lines that no longer fit the buffer.
    dropped: int = 0
    matches: int | None = None
    is_tail: bool = field(default=True, metadata={"private": True})

    def text(self) -> str:
        numbered = self.matches is not None
        lines = [f"{line.number}: {line.text}" if numbered else line.text for line in self.lines]
        facts = [
            not self.lines and "nothing",
            self.matches and f"{plural(self.matches, 'matching line')}",
            self.dropped and f"the oldest {plural(self.dropped, 'line')} dropped",
            self.earlier and f"{self.earlier} earlier (since=0)",
            self.later and f"{self.later} later",
            f"next since={self.cursor}",
        ]
        return "\n".join([*lines, f"[{self.source}: {', '.join(str(f) for f in facts if f)}]"])

    def shrink(self) -> bool:
        if len(self.lines) < 2:
            return False
        kept = most_of(len(self.lines))
        cut = len(self.lines) - kept
        if self.is_tail:
            self.lines, self.earlier = self.lines[cut:], self.earlier + cut
        else:
            self.cursor, self.later = self.lines[kept].number, self.later + cut
            self.lines = self.lines[:kept]
        return True


@tool("read-only")
async def find_code(
    call: Call,
    file: str,
    text: Annotated[str | None, "Text to find"] = None,
    line: Annotated[int | None, "Or a line to show"] = None,
    context: Annotated[
        int | None, "Lines around; default 0, or 5 with line", Between(0, 500)
    ] = None,
    max_chars: MaxChars = None,
) -> Code:
    """Numbered source lines, to choose where to break."""
    exactly_one(text=text, line=line)
    path = call.file(file)
    lines = call.masked(read_lines(path))
    if text is None:
        around = excerpt(lines, [check_line(path, line or 0)], 5 if context is None else context)
        return Code(call.show(path), around, None)
    matches = find_text(lines, text)
    found = excerpt(lines, matches[:MAX_MATCHES], context or 0, mark=bool(context))
    return Code(call.show(path), found, len(matches), next(iter(matches[MAX_MATCHES:]), None))


@tool("read-only")
async def read_output(
    call: Call,
    source: Annotated[str | None, 'A session (default), task, terminal or "trace"'] = None,
    since: Annotated[int | None, "Cursor from an earlier reply", Between(0, 2**53)] = None,
    tail: Annotated[int | None, "Last lines; default 50", Between(1, 1_000_000)] = None,
    grep: Annotated[str | None, "Regular expression"] = None,
    clear: Annotated[bool, "Hide what is there from your later reads"] = False,
    max_chars: MaxChars = None,
) -> OutputPage:
    """Output of a program, its logpoints and its debugger, or of a task, terminal or trace."""
    name, output = _output(call, source)
    start = call.memory.cleared.get(output, 0) if since is None else since
    lines = output.read(start)
    page = OutputPage(name, [], output.end, dropped=max(0, output.first - start))
    call.memory.read_to[output] = output.position
    if clear:
        call.memory.cleared[output] = output.end
    found: dict[int, int] = {}
    if grep is not None:
        found = await anyio.to_thread.run_sync(patterns.grep, grep, lines)
        lines = [line for line in lines if line[0] in found]
        page.matches = len(lines)
    page.is_tail = since is None or tail is not None
    if page.is_tail:
        page.earlier = max(0, len(lines) - (tail or DEFAULT_TAIL))
    width = max(LINE_CHARS, (max_chars or 0) * 9 // 10)
    page.lines = [
        OutputLine(number, _part(text, found.get(number, 0), width))
        for number, text in lines[page.earlier :]
    ]
    return page


def _part(line: str, match: int, width: int) -> str:
    """Of a long line: its start, and what is around the match."""
    if len(line) <= width:
        return line
    if match < width - _BEFORE_A_MATCH:
        return f"{line[:width]}... ({len(line) - width} more characters)"
    skipped = match - 2 * _BEFORE_A_MATCH
    rest = _part(line[match - _BEFORE_A_MATCH :], 0, width - _BEFORE_A_MATCH)
    return f"{line[:_BEFORE_A_MATCH]}... ({skipped} more characters) ...{rest}"


def _output(call: Call, source: str | None) -> tuple[str, Output]:
    others = call.workspace.outputs() | ({"trace": call.memory.trace} if call.memory.trace else {})
    if source in (None, "program", "console") and source not in others:
        if others and not call.sessions.all:
            return others.popitem()
        source = call.session(None, latest=True).id
    outputs = others | {session.id: session.output for session in call.sessions.all}
    if source not in outputs:
        hint = did_you_mean(source or "", outputs) or f" There are: {', '.join(outputs) or 'none'}."
        raise BadInput(f"No output named {source!r}.{hint}")
    return source, outputs[source]
