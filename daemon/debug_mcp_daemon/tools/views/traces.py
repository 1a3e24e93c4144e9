"""Traces, folded to what is worth reading. The whole record stays with read_output."""

from collections import Counter, deque
from dataclasses import dataclass

from debug_mcp_daemon.model import Value
from debug_mcp_daemon.sessions.output import Output
from debug_mcp_daemon.sessions.step_tracer import Step
from debug_mcp_daemon.tools.framework.result import Result, most_of, plural
from debug_mcp_daemon.tools.views.report import Report
from debug_mcp_daemon.tools.views.source import shorten

UNFOLDED_ROWS = 30
ROUNDS_KEPT = 2
HITS_KEPT = 5
# A column that changes more often than this is a counter, not an event.
RARE_CHANGES = 6
_MAX_INDENT = 6


@dataclass
class Row:
    # Its line in `read_output source=trace`.
    number: int
    text: str


@dataclass
class Trace(Result):
    # The function or the line.
    subject: str
    columns: list[str] | None
    rows: list[Row]
    total_rows: int
    # Why the record stops short, if it does.
    cut_short: str | None
    report: Report
    # How many of the first rows the record no longer has.
    dropped_rows: int | None = None

    def text(self) -> str:
        hits = "" if self.columns is None else f": {plural(self.total_rows, 'hit')}"
        lines = [f"trace of {self.subject}{hits}"]
        lines += [" | ".join(["hit", *self.columns])] if self.columns and self.rows else []
        expected = 0
        for row in [*self.rows, Row(self.total_rows, "")]:
            if row.number > expected:
                lines.append(f"... {row.number - expected} more (since={expected})")
            lines += [row.text] if row.text else []
            expected = row.number + 1
        if len(self.rows) < self.total_rows:
            kept = f" from since={self.dropped_rows} on (buffer_lines)" if self.dropped_rows else ""
            lines.append(f"read_output source=trace has every row{kept}")
        return "\n".join([*lines, *filter(None, [self.cut_short]), self.report.text()])

    def shrink(self) -> bool:
        half = most_of(len(self.rows)) // 2
        if half == 0 or (len(self.rows) < UNFOLDED_ROWS and self.report.shrink()):
            return half > 0 or self.report.shrink()
        self.rows = self.rows[:half] + self.rows[-half:]
        return True


def step_text(step: Step, function: str, source: tuple[str, ...]) -> str:
    indent = "  " * min(step.depth, _MAX_INDENT)
    raised = shorten(f"raised {step.raised.type}: {step.raised.message}") if step.raised else ""
    if step.arguments is not None:
        arguments = ", ".join(_pair(value, "=") for value in step.arguments)
        return f"{indent}{step.closure or function}({arguments})"
    if step.line is None:
        value = f" {step.returned.value}" if step.returned else ""
        return indent + (raised or f"returned{value}")
    code = shorten("".join(source[step.line - 1 : step.line]).strip(), 80)
    effects = [*(_pair(value, " = ") for value in step.changed or ()), *filter(None, [raised])]
    return f"{indent} {step.line} | {code}" + (f"  => {', '.join(effects)}" if effects else "")


def _pair(value: Value, sign: str) -> str:
    is_cut = "..." in value.value and value.length is not None
    return f"{value.name}{sign}{shorten(value.value)}" + (f" ({value.length})" if is_cut else "")


def fold_steps(steps: list[Step], texts: list[str]) -> list[Row]:
    """Each line's first and last rounds. A branch that is seldom taken is therefore always kept."""
    kinds = [(it.line, it.ended, it.closure, it.raised and it.raised.type) for it in steps]
    totals = Counter(kinds)
    seen: Counter[object] = Counter()
    rows = []
    for number, kind in enumerate(kinds):
        seen[kind] += 1
        at_an_end = not ROUNDS_KEPT < seen[kind] <= totals[kind] - ROUNDS_KEPT
        if at_an_end or len(steps) <= UNFOLDED_ROWS:
            rows.append(Row(number, texts[number]))
    return rows


class HitTable:
    """Keeps, as hits arrive, the first and last ones and those where a steady column changes."""

    def __init__(self, record: Output, columns: int) -> None:
        self.total = 0
        self._record = record
        self._first: list[Row] = []
        self._last: deque[Row] = deque(maxlen=HITS_KEPT)
        self._cells: list[str] = []
        self._turns: list[list[Row]] = [[] for _ in range(columns)]

    def add(self, cells: list[str], shown: list[str]) -> None:
        row = Row(self.total, " | ".join([str(self.total + 1), *map(shorten, shown)]))
        self._record.write_line(row.text)
        for turns, before, now in zip(self._turns, self._cells, cells, strict=False):
            if before != now and len(turns) <= 2 * RARE_CHANGES:
                turns += [self._last[-1], row]
        if self.total < UNFOLDED_ROWS:
            self._first.append(row)
        self._last.append(row)
        self._cells = cells
        self.total += 1

    def rows(self) -> list[Row]:
        if self.total <= UNFOLDED_ROWS:
            return self._first
        rare = [row for turns in self._turns if len(turns) <= 2 * RARE_CHANGES for row in turns]
        kept = {row.number: row for row in [*self._first[:HITS_KEPT], *rare, *self._last]}
        return [kept[number] for number in sorted(kept)]
