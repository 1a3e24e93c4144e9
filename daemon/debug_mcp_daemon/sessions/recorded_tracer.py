"""Lets one call run at full speed, and reads its lines from the recording."""

from collections.abc import Awaitable, Callable, Iterator

import anyio

from debug_mcp_daemon.model import Motion, Stop, Value
from debug_mcp_daemon.recording import lines
from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder.layout import YIELD
from debug_mcp_daemon.recording.showing import WIDTH
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.sessions import Sessions
from debug_mcp_daemon.sessions.step_tracer import Step as TraceStep

_FIRST_LOOK_SECONDS = 0.5


async def run_out(
    sessions: Sessions,
    session: Session,
    entry: Stop,
    has_enough: Callable[[], Awaitable[bool]],
    deadline: float,
) -> None:
    """Until the call is left, or the program stops for a reason of its own, or it `has_enough`."""
    async with session.debuggee.tracing(raises_in=None):
        # With libraries in view, the stack may be deeper than it was at the stop.
        height, patience = len(await session.debuggee.stack(entry.thread)), _FIRST_LOOK_SECONDS
        while (left := deadline - anyio.current_time()) > 0:
            if session.stop:
                await session.resume(Motion("out"))
            await sessions.until(lambda: session.state != "running", min(patience, left))
            if session.state == "running":
                if await has_enough():
                    await waits.pause(sessions, session, entry.thread)
                    return
                patience *= 2
            elif (
                not (stop := session.stop)
                or stop.exception
                or stop.reason == "pause"
                or stop.thread != entry.thread
                or len(stop.frames) < height
            ):
                return
        return


def steps_of(past: Past, top: Invocation) -> Iterator[TraceStep]:
    """With the calls that it makes of its own function."""
    under_way = [_steps(past, top, 0)]
    while under_way:
        item = next(under_way[-1], None)
        if item is None:
            under_way.pop()
        elif isinstance(item, Invocation):
            under_way.append(_steps(past, item, len(under_way)))
        else:
            yield item


def _steps(past: Past, call: Invocation, depth: int) -> Iterator[TraceStep | Invocation]:
    show, value = past.showing.value, past.sightings.value
    yield TraceStep(
        depth, arguments=[show(call.site(at).name, value(at)) for at in call.parameters]
    )
    runs = _by_line(call.steps)
    for index, run in enumerate(runs):
        row = TraceStep(depth, run[0].line)
        changed = {
            each.name: each for step in run for each in lines.changed_by(past, step, WIDTH, True)
        }
        row.changed = list(changed.values())
        for at in (at for step in run for at in step.events):
            if call.is_raise(at):
                row.raised = past.exceptions.raised(at)
            elif past.timeline.role(at) == YIELD:
                row.changed.append(show("yielded", value(at)))
        yield row
        end = runs[index + 1][0].begin if index + 1 < len(runs) else call.last + 1
        yield from _recursions(call, call.children_between(run[0].begin, end))
    if call.left and call.has_raised:
        yield TraceStep(depth, ended=True, raised=past.exceptions.raised(call.events[-1]))
    elif call.left:
        result = show(call.name, value(call.result)) if call.result else Value(call.name, "None")
        yield TraceStep(depth, ended=True, returned=result)


def _by_line(steps: list[Step]) -> list[list[Step]]:
    runs: list[list[Step]] = []
    for step in steps:
        if runs and runs[-1][-1].line == step.line and runs[-1][-1].statement < step.statement:
            runs[-1].append(step)
        else:
            runs.append([step])
    return runs


def _recursions(call: Invocation, children: list[Invocation]) -> Iterator[Invocation]:
    waiting = children[::-1]
    while waiting:
        child = waiting.pop()
        if child.module is call.module and child.function == call.function:
            yield child
        else:
            waiting += reversed(child.children)
