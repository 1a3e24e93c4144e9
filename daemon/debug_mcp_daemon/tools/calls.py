"""get_calls: the tree of a recorded run's calls, and its exceptions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated

from debug_mcp_daemon.model import Raised, Value
from debug_mcp_daemon.recording import moments
from debug_mcp_daemon.recording.calls import Invocation
from debug_mcp_daemon.recording.exceptions import Flight
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.safety import secrets
from debug_mcp_daemon.tools.framework import recorded
from debug_mcp_daemon.tools.framework.arguments import Between
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import Result, most_of, plural
from debug_mcp_daemon.tools.framework.tool import MaxChars, SessionId, tool
from debug_mcp_daemon.tools.views import causes

MOST_ROWS = 2000
MOST_SEARCHED = 50_000
ROOTS_SHOWN = 10
# Of one caller's calls of one function, this many at each end.
REPEATS_SHOWN = 2
_VALUE_CHARS = 50


@dataclass
class CallRow:
    id: str
    depth: int
    function: str
    file: str
    line: int
    arguments: list[Value]
    returned: Value | None = None
    raised: Raised | None = None
    milliseconds: float | None = None
    # Calls that it made and that are not listed.
    inside: int | None = None
    # Further calls of this function by the same caller, which are not listed.
    repeats: int | None = None

    def text(self) -> str:
        arguments = ", ".join(f"{value.name}={value.value}" for value in self.arguments)
        ending = f"-> {self.returned.value}" if self.returned else "has not ended"
        ending = f"raised {causes.error_text(self.raised)}" if self.raised else ending
        facts = [f"{self.file}:{self.line}"]
        facts += [] if self.milliseconds is None else [f"{self.milliseconds:g} ms"]
        facts += [f"{plural(self.inside, 'call')} inside"] if self.inside else []
        indent = "  " * self.depth
        row = f"{indent}{self.id} {self.function}({arguments}) {ending}  {', '.join(facts)}"
        more = f"\n{indent}... {self.repeats} more of {self.function}" if self.repeats else ""
        return row + more


@dataclass
class ExceptionRow:
    exception: Raised
    count: int
    raised_at: str
    call: str
    fate: str

    def text(self) -> str:
        error = causes.error_text(self.exception)
        return f"{self.count}x {error}, raised at {self.raised_at} ({self.call}), {self.fate}"


@dataclass
class Calls(Result):
    session: str
    calls: list[CallRow] | None
    exceptions: list[ExceptionRow] | None
    more: int | None
    notes: list[str] | None

    def text(self) -> str:
        rows = [row.text() for row in self.calls or self.exceptions or ()]
        rows = rows or [f"no such {'call' if self.exceptions is None else 'exception'} is recorded"]
        rows += [f"... {self.more} more: narrow it, or raise max_chars"] if self.more else []
        return "\n".join([*rows, *(f"note: {note}" for note in self.notes or ())])

    def shrink(self) -> bool:
        rows: list[CallRow] | list[ExceptionRow] = self.calls or self.exceptions or []
        cut = len(rows) - most_of(len(rows))
        del rows[len(rows) - cut :]
        self.more = (self.more or 0) + cut
        return cut > 0


@tool("read-only")
async def get_calls(
    call: Call,
    session: SessionId = None,
    under: Annotated[str | None, "A call (c41) or function; default: the latest"] = None,
    depth: Annotated[int, "Default 2", Between(0, 100)] = 2,
    function: Annotated[str | None, "Only its calls"] = None,
    matching: Annotated[str | None, "Text in an argument or result"] = None,
    raised: Annotated[bool, "Every exception, even swallowed ones"] = False,
    max_chars: MaxChars = None,
) -> Calls:
    """A recorded run's call tree, with arguments, results and times."""
    chosen = call.session(session, latest=True)
    past = await recorded.past_of(call, chosen)
    lister = _Lister(call, past, matching)
    result = Calls(chosen.id, None, None, None, causes.gaps(call, past))
    top = moments.call_named(past, under) if under else None
    among = moments.calls_of(past, function) if function else past.timeline.calls
    if top:
        inside = set(_tree(top))
        among = [each for each in among if each in inside]
    if raised:
        result.exceptions = lister.exceptions(set(among) if top or function else None)
    elif function or matching:
        found = [*filter(lister.matches, among[-MOST_SEARCHED:])]
        result.calls = [lister.row(each, 0, 0) for each in reversed(found[-MOST_ROWS:])]
        result.more = len(found[:-MOST_ROWS]) or None
        if matching and len(among) > MOST_SEARCHED:
            result.notes = [
                *(result.notes or ()),
                f"only the last {MOST_SEARCHED} calls were searched",
            ]
        if len(found) > 1:
            result.notes = [*(result.notes or ()), "the latest is first"]
    else:
        roots, earlier = ([top], 0) if top else _latest_roots(past)
        rows = zip(lister.tree(roots, 0, depth), range(MOST_ROWS), strict=False)
        result.calls = [row for row, _ in rows]
        if earlier:
            result.notes = [
                *(result.notes or ()),
                f"{plural(earlier, 'earlier call')}: name one with under or function",
            ]
    result.notes = result.notes or None
    return result


def _latest_roots(past: Past) -> tuple[list[Invocation], int]:
    """Those of the last test, or the last that no recorded code made, as a server's requests."""
    timeline = past.timeline
    roots = [each for each in timeline.calls if not each.caller]
    failed = timeline.test_at(timeline.failures[-1].at) if timeline.failures else None
    if test := failed or (timeline.tests[-1] if timeline.tests else None):
        shown = [each for each in roots if test.begin < each.entered < (test.end or timeline.end)]
    else:
        shown = roots
    return shown[-ROOTS_SHOWN:], len(roots) - len(shown[-ROOTS_SHOWN:])


def _tree(top: Invocation) -> Iterator[Invocation]:
    waiting = [top]
    while waiting:
        yield (current := waiting.pop())
        waiting += current.children


class _Lister:
    def __init__(self, call: Call, past: Past, matching: str | None) -> None:
        self._call, self._past, self._matching = call, past, matching

    def tree(self, calls: Iterable[Invocation], depth: int, deepest: int) -> Iterator[CallRow]:
        calls = [
            each for each in calls if each.scope.kind not in ("class", "expression") or not depth
        ]
        totals, seen = Counter(each.function for each in calls), Counter[object]()
        for each in calls:
            seen[each.function] += 1
            turn, total = seen[each.function], totals[each.function]
            is_folded = depth and total > 2 * REPEATS_SHOWN + 1
            if is_folded and REPEATS_SHOWN < turn <= total - REPEATS_SHOWN:
                continue
            is_opened = depth < deepest and not (depth and each.scope.kind == "module")
            row = self.row(each, depth, is_opened)
            yield row
            if is_opened:
                yield from self.tree(each.children, depth + 1, deepest)
            if is_folded and turn == REPEATS_SHOWN:
                row.repeats = total - 2 * REPEATS_SHOWN

    def row(
        self, each: Invocation, depth: int, is_opened: int, width: int = _VALUE_CHARS
    ) -> CallRow:
        past, path = self._past, each.module.path
        row = CallRow(each.id, depth, each.scope.name, self._call.show(path), each.scope.line, [])
        row.inside = None if is_opened else len(each.children) or None
        row.milliseconds = each.seconds and float(f"{each.seconds * 1000:.3g}")
        if not self._call.allowed.allows(path):
            row.returned = Value(each.name, "(outside allowed_paths)")
            return row
        for at in each.parameters:
            if (name := each.site(at).name) not in ("self", "cls"):
                row.arguments.append(
                    past.showing.value(name, past.sightings.value(at), width=width)
                )
        if each.has_raised:
            row.raised = past.exceptions.raised(each.events[-1])
        elif each.result:
            row.returned = past.showing.value(
                each.name, past.sightings.value(each.result), width=2 * width
            )
        elif each.left or each.scope.kind == "expression":
            row.returned = Value(each.name, "None")
        return row

    def matches(self, each: Invocation) -> bool:
        """Against what the caller may see, so that it cannot confirm a guess at a secret."""
        if not self._matching:
            return True
        row = self.row(each, 0, 0, 2000)
        values = [*row.arguments, *filter(None, [row.returned])]
        found = [value for value in values if self._matching in value.value]
        return any(
            self._matching in self._call.masked_value(v.name, v.value) for v in found
        ) or self._is_in(row.raised)

    def exceptions(self, among: set[Invocation] | None) -> list[ExceptionRow]:
        """The rarest first: one that comes often is likelier to be meant."""
        timeline, rows = self._past.timeline, dict[object, ExceptionRow]()
        for flight in reversed(self._past.exceptions.flights):
            origin = timeline.call_of(flight.events[0])
            if among is not None and among.isdisjoint(map(timeline.call_of, flight.events)):
                continue
            error = self._past.exceptions.raised(flight.events[0])
            if not self._call.allowed.allows(origin.module.path):
                error.message = ""
            if error.type != "GeneratorExit" and (not self._matching or self._is_in(error)):
                place = causes.place(self._call, origin, origin.details(flight.events[0]).line)
                row = ExceptionRow(
                    error, 0, f"{place} in {origin.name}", origin.id, self._fate(flight)
                )
                rows.setdefault((error.type, place, row.fate), row).count += 1
        return sorted(rows.values(), key=lambda row: row.count)

    def _is_in(self, error: Raised | None) -> bool:
        text = f"{error.type}: {error.message}" if error else ""
        return bool(self._matching) and str(self._matching) in (
            secrets.mask(text) if self._call.settings.redact_secrets else text
        )

    def _fate(self, flight: Flight) -> str:
        timeline = self._past.timeline
        last, following = timeline.call_of(flight.last), self._past.exceptions.catch(flight)
        if following is not None and not last.is_raise(following):
            site = last.site(following)
            if site.kind == "caught":
                return f"caught at {causes.place(self._call, last, site.span[0])} in {last.name}"
        if following is not None or not last.has_raised:
            return f"ended by a with or finally in {last.name}"
        if any(failure.call is last for failure in timeline.failures):
            return "not caught"
        under = (
            f" under {causes.place(self._call, last.caller, last.caller_line)}"
            if last.caller
            else ""
        )
        return f"left {last.name} for code that is not recorded{under}"
