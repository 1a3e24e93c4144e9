"""From one line of the past to another."""

from collections.abc import Iterator, Sequence

from debug_mcp_daemon.model import Breakpoint, MotionKind
from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.moments import Moment
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder import layout

_MOST_FRAMES = 2000


def stack(past: Past, step: Step) -> list[tuple[Invocation, int]]:
    """The recorded calls that were under way, each with its line."""
    frames = [(step.call, step.line)]
    while len(frames) < _MOST_FRAMES and (above := _caller(past, frames[-1][0], step.begin)):
        frames.append(above)
    return frames


def stops_in(call: Invocation) -> list[Step]:
    """One for each run of a line, though it may hold several statements."""
    steps = call.steps
    pairs = zip([None, *steps], steps, strict=False)
    return [
        step
        for earlier, step in pairs
        if not (earlier and earlier.line == step.line and earlier.statement < step.statement)
    ]


def back(past: Past, start: Moment) -> Step | None:
    call, before, _ = start
    if earlier := [step for step in stops_in(call) if step.begin < before]:
        return earlier[-1]
    above = _caller(past, call, before)
    return above and back(past, Moment(above[0], min(before, _resumed(call, before) + 1)))


def forward(past: Past, step: Step, kind: MotionKind) -> Step | None:
    call, later = step.call, _after(step.call, step.begin)
    if kind == "into":
        end = later.begin if later else call.last + 1
        inside = (child for child in call.children_between(step.begin, end) if child.steps)
        if child := next((each for each in inside if each.steps[0].begin < end), None):
            return child.steps[0]
    if kind != "out" and later:
        return later
    while call.left and (above := _caller(past, call, call.left)):
        if later := _after(above[0], call.left):
            return later
        call = above[0]
    following = (each for each in past.timeline.calls if each.entered > call.last and each.steps)
    return (
        next((each.steps[0] for each in following if each.thread == call.thread), None)
        if call.left
        else None
    )


def first(past: Past, start: Moment) -> Step | None:
    steps = (call.steps[0] for call in past.timeline.calls if call.steps)
    return next(steps, None)


def to_breakpoint(
    past: Past, start: Moment, breakpoints: Sequence[Breakpoint], backward: bool
) -> tuple[Step | None, list[Breakpoint]]:
    hits: dict[Step, list[Breakpoint]] = {}
    for breakpoint in breakpoints:
        if breakpoint.enabled and not breakpoint.log_message:
            for step in _hits(past, breakpoint):
                if step.begin < start.before if backward else step.begin > start.before:
                    hits.setdefault(step, []).append(breakpoint)
    nearest = (max if backward else min)(hits, key=lambda step: step.begin, default=None)
    return nearest, hits[nearest] if nearest else []


def _hits(past: Past, breakpoint: Breakpoint) -> Iterator[Step]:
    name = (breakpoint.function or "").rpartition(".")[2]
    modules = {
        module
        for module in past.timeline.modules.values()
        if (module.mentions(f"def {name}") if name else module.path == breakpoint.path)
    }
    holds: dict[tuple[int, int], bool] = {}
    for call in (call for call in past.timeline.calls if call.module in modules):
        if name:
            full_name = f".{call.module.name}.{call.scope.name}"
            yield from call.steps[:1] if full_name.endswith(f".{breakpoint.function}") else ()
            continue
        if call.function not in holds:
            statement = call.module.statement_at(call.scope_number, breakpoint.line)
            rows = [] if statement is None else [call.module.statements[statement]]
            holds[call.function] = any(breakpoint.line <= row.last_line for row in rows)
        for step in stops_in(call) if holds[call.function] else ():
            if step.line <= breakpoint.line <= step.source.last_line:
                yield step


def _after(call: Invocation, moment: int) -> Step | None:
    return next((step for step in stops_in(call) if step.begin > moment), None)


def _caller(past: Past, call: Invocation, moment: int) -> tuple[Invocation, int] | None:
    """A generator's is whoever takes its next value."""
    if call.scope.kind in ("generator", "expression"):
        timeline = past.timeline
        yields = (at for at in call.events if at >= moment and timeline.role(at) == layout.YIELD)
        earlier = (at for at in reversed(call.events) if timeline.role(at) == layout.YIELD)
        if taker := timeline.takers.get(next(yields, None) or next(earlier, -1)):
            return taker
    caller = call.caller
    has_ended = caller and caller.left and caller.left < moment
    return (caller, call.caller_line) if caller and not has_ended else None


def _resumed(call: Invocation, before: int) -> int:
    return call.entered if call.scope.kind != "expression" else before
