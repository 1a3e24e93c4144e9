"""The answer to "why?": the lines that a value came through, the likeliest first."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import ClassVar

from debug_mcp_daemon.model import Raised, Value
from debug_mcp_daemon.recording import lines
from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder import layout
from debug_mcp_daemon.safety.allowed_paths import OUTSIDE
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Result, plural
from debug_mcp_daemon.tools.views.report import Report
from debug_mcp_daemon.tools.views.source import shorten

_CODE_CHARS = 100
_VALUE_CHARS = 60
_FACTS_CHARS = 130


@dataclass
class Cause:
    """One run of one line."""

    file: str
    line: int
    function: str
    call: str
    code: str
    values: list[Value]
    remarks: list[str]
    # Its place among the likeliest, from 1.
    rank: int | None = None

    def text(self) -> str:
        facts = ", ".join(_fact(value) for value in self.values)
        facts = "; ".join(filter(None, [*self.remarks, facts]))
        head = f"{self.file}:{self.line} {self.function} ({self.call}): {self.code}"
        return f"{head}  => {facts}" if facts else head


@dataclass
class Explanation(Result):
    usual_chars: ClassVar[int] = 4000

    session: str
    summary: str
    came_from: list[Cause] | None = None
    # Likely functions that no recorded link leads to.
    also_ran: list[Cause] | None = None
    # Of a mutable object, the latest first.
    changes: list[Cause] | None = None
    # Where a passing run went the other way, in pairs: this run's line, then that one's.
    differences: list[Cause] | None = None
    more: int | None = None
    notes: list[str] | None = None
    # Where the program is, if there was nothing to explain.
    report: Report | None = None

    def text(self) -> str:
        text = [self.summary]
        for title, causes in (
            ("the runs part ways at", self.differences),
            ("changed by, the latest first", self.changes),
            ("came from", self.came_from),
            ("also ran, with no recorded link to it", self.also_ran),
        ):
            text += [title, *(f"  {cause.text()}" for cause in causes)] if causes else []
        if self.more:
            text.append(f"... {plural(self.more, 'less likely line')}: raise max_chars")
        if self.came_from or self.also_ran:
            text.append(
                f"{self.session}: open one with trace call=ID, or why at=ID:LINE expression=..."
            )
        text += [f"note: {note}" for note in self.notes or ()]
        return "\n".join([*text, self.report.text()] if self.report else text)

    def shrink(self) -> bool:
        lists = [each for each in (self.came_from, self.also_ran, self.changes) if each]
        if not lists:
            return bool(self.report and self.report.shrink())
        holder = max(lists, key=lambda causes: max(cause.rank or 0 for cause in causes))
        holder.remove(max(reversed(holder), key=lambda cause: cause.rank or 0))
        self.more = (self.more or 0) + 1
        return True


def _fact(value: Value) -> str:
    return f"{value.name}{' ' if value.name in ('returned', 'yielded') else ' = '}{value.value}"


def source_of(call: Call, step: Step, limit: int = _CODE_CHARS) -> str:
    """As it was when it ran."""
    module, row = step.call.module, step.source
    if not call.allowed.allows(module.path):
        return f"({OUTSIDE})"
    own = call.masked(module.lines)[row.line - 1 : min(row.last_line, row.line + 5)]
    code = [line.strip() for line in own if not line.lstrip().startswith("#")]
    return shorten(" ".join(code).strip(), limit)


def error_text(error: Raised) -> str:
    """In one line."""
    first, _, rest = error.message.strip().partition("\n")
    return shorten(f"{error.type}: {first}".removesuffix(": ")) + " ..." * bool(rest)


def place(call: Call, invocation: Invocation, line: int) -> str:
    return f"{call.show(invocation.module.path)}:{line}"


def cause(
    call: Call, past: Past, step: Step, remarks: list[str], since: int | None = None
) -> Cause:
    """`since` is the moment asked about: a line of another test says so."""
    invocation, timeline = step.call, past.timeline
    file, code = call.show(invocation.module.path), source_of(call, step)
    result = Cause(file, step.line, invocation.name, invocation.id, code, [], [])
    if since is not None and (test := timeline.test_at(step.begin)) is not timeline.test_at(since):
        result.remarks.append(f"in {test.name}" if test else "before the test")
    if not call.allowed.allows(invocation.module.path):
        return result
    result.remarks += filter(None, [lines.outcome(past, step), *remarks])
    results = lines.changed_by(past, step, _VALUE_CHARS)
    for at in step.events[-3:]:
        if invocation.is_raise(at):
            result.remarks.append(f"raised {past.exceptions.raised(at).type}")
        elif invocation.site(at).returns or timeline.role(at) == layout.YIELD:
            word = "returned" if invocation.site(at).returns else "yielded"
            results.append(past.showing.value(word, past.sightings.value(at), width=_VALUE_CHARS))
    room, said = _FACTS_CHARS, set[tuple[str, str]]()
    for value in [*results[:3], *islice(lines.read_by(past, step, _VALUE_CHARS), 5)]:
        is_plain_to_see = code in (f"{value.name} = {value.value}", f"return {value.value}")
        is_repeat = code == f"return {value.name}" or (value.name, value.value) in said
        size = len(value.name) + len(value.value)
        if not (is_plain_to_see or is_repeat) and (size <= room or not result.values):
            if any(value.name == name for name, _ in said):
                value.name += " before"
            result.values.append(value)
            room -= size
        said.add((value.name, value.value))
    result.remarks = list(dict.fromkeys(result.remarks))
    return result


def gaps(call: Call, past: Past) -> list[str]:
    """What the recording lacks."""
    timeline, notes = past.timeline, []
    if not timeline.log.is_whole:
        cap = call.settings.recording_mb
        kept = next((each.id for each in timeline.calls if each.number), "the last call")
        notes.append(
            f"the recording passed {cap:g} MB (recording_mb): all before {kept} is dropped"
        )
    if timeline.stopped:
        notes.append(f"the recording stopped early: {timeline.stopped}")
    for path, reason in islice(timeline.spared.items(), 2):
        notes.append(f"{call.show(Path(path))} was not recorded: {shorten(reason)}")
    return notes
