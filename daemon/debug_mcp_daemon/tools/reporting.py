"""Builds the stop report for one caller, leaving out what that caller has already been told."""

from contextlib import suppress
from dataclasses import replace

from debug_mcp_daemon.debugging import control
from debug_mcp_daemon.debugging.changes import changes
from debug_mcp_daemon.debugging.model import Stop, Value
from debug_mcp_daemon.debugging.prompts import until_prompt
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_daemon.racing import first_of
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.views.breakpoints import final_tally, surprises
from debug_mcp_daemon.tools.views.report import Report, Round, output_text
from debug_mcp_daemon.tools.views.source import excerpt, shorten
from debug_mcp_daemon.tools.views.stacks import entry_for, fold, group_threads
from debug_mcp_daemon.tools.views.values import flat
from debug_mcp_registry.errors import UserError

LOCALS_SHOWN = 30
FRAMES_SHOWN = 10
THREADS_SHOWN = 8
NOTES_SHOWN = 8
OUTPUT_LINES = 10
FINAL_OUTPUT_LINES = 20
OUTPUT_LINE_CHARS = 300


async def await_report(
    call: Call,
    session: Session,
    seconds: float,
    until_output: str | None = None,
    spent: float = 0,
    silence: float | None = None,
) -> Report:
    """Wait for the next stop or the exit, for `seconds` less those `spent`, and report.

    `until_output` ends the wait too. Without it a prompt does, or `silence` seconds of no output.
    """

    async def stop() -> Session | str | None:
        return await control.next_stop(session, call.caller.id, seconds - spent)

    async def printed() -> Session | str | None:
        await session.output.until_written(until_output or "", since=0)
        return None

    async def prompted() -> Session | str | None:
        return await until_prompt(session.output, call.caller.id, silence)

    async def strayed() -> Session | str | None:
        await control.until_step_leaves(session)
        return "the step left its function, and has not stopped"

    waits, target = [stop], session.root.link.target
    if until_output:
        waits.append(printed)
    elif silence or (isinstance(target, Launch) and target.stdin is None):
        waits.append(prompted)
    if session.stepping:
        waits.append(strayed)
    outcome = await first_of(*waits)
    if not isinstance(outcome, Session):
        result = await report(call, session, look=False)
        if result.state == "running":
            result.reason = result.reason or outcome
        return result
    if outcome.failed and outcome.starting:
        tail = [shorten(line) for _, line in outcome.output.read(last=FINAL_OUTPUT_LINES)]
        raise UserError("\n".join([outcome.close_reason or "", *output_text(tail, None)]))
    result = await report(call, outcome, look=seconds > 0)
    if result.state == "running" and seconds and not result.reason:
        result.reason = f"no stop within {seconds:g} s"
    return result


async def report(call: Call, session: Session, look: bool = True) -> Report:
    """The session as it is now. With `look`, a running program is asked where it is."""
    threads = await control.whereabouts(session) if look and session.state == "running" else []
    result = Report(session.id, session.state)
    notes = session.notes + surprises(call, session)
    if session.state == "paused" and session.last_stop:
        result = stop_report(
            call, session, session.last_stop, session.stop_shown.get(call.caller.id)
        )
        session.stop_shown.set(call.caller.id, session.last_stop)
        notes += _stale_source(call, session, session.last_stop)
    elif session.state == "running":
        result.pause_pending = session.pause_pending or None
        result.reason = session.starting or ("pause pending" if session.pause_pending else None)
        groups = group_threads(call, threads, FRAMES_SHOWN // 2)
        result.threads = groups[:THREADS_SHOWN] or None
        result.more_threads = sum(len(group.ids) for group in groups[THREADS_SHOWN:]) or None
    else:
        result.reason = session.close_reason
        result.exit_code, result.signal = session.exit_code, session.signal
        session.end_shown.set(call.caller.id, True)
        notes += [] if session.parent else final_tally(call, session)
    lines = FINAL_OUTPUT_LINES if session.state == "exited" else OUTPUT_LINES
    result.output, result.earlier_output = new_output(call, session, lines)
    result.notes = _unsaid(call, session, notes) + _also_paused(call, session) or None
    return result


def brief_report(call: Call, session: Session) -> Report:
    """Just where the program is, for a reply whose subject is something else."""
    result = Report(session.id, session.state, exit_code=session.exit_code, signal=session.signal)
    if session.state == "paused" and (stop := session.last_stop) and stop.frames:
        result.reason = stop.reason
        result.location = entry_for(call, stop.focus, stop.frames[stop.focus])
    result.output, result.earlier_output = new_output(call, session, OUTPUT_LINES)
    result.notes = _unsaid(call, session, session.notes) or None
    return result


def stop_report(call: Call, session: Session, stop: Stop, seen: Stop | None = None) -> Report:
    result = Report(session.id, "paused", stop.reason, stop.breakpoints or None)
    result.thread, result.thread_name = stop.thread, stop.thread_name
    result.exception = stop.exception
    result.returned = flat([stop.returned])[0] if stop.returned else None
    if not stop.frames:
        return result
    frame = stop.frames[stop.focus]
    result.location = entry_for(call, stop.focus, frame)
    if seen and _is_same_frame(seen, stop):
        result.source = excerpt(call.lines(frame.path), [frame.line], 0)
        values = changes(seen.locals, stop.locals)
        result.changed = flat(values[:LOCALS_SHOWN])
    else:
        around = excerpt(call.lines(frame.path), [frame.line], 1)
        result.source = [line for line in around if line.text or line.current]
        result.stack = fold(call, stop.frames, FRAMES_SHOWN)
        values = [value for value in stop.locals if not value.outer]
        result.locals = flat(values[:LOCALS_SHOWN])
    result.more_locals = len(values[LOCALS_SHOWN:]) or None
    result.recursion = [
        Round(
            index,
            stop.frames[index].function,
            [_brief(one) for one in flat(locals[:4]) if not one.outer],
        )
        for index, locals in stop.recursion.items()
    ] or None
    return result


def new_output(call: Call, session: Session, limit: int) -> tuple[list[str] | None, int | None]:
    lines, earlier = session.output.unseen(call.caller.id, limit)
    return [shorten(line, OUTPUT_LINE_CHARS) for line in lines] or None, earlier or None


def _brief(value: Value) -> Value:
    return value if len(value.value) <= 40 else replace(value, value=f"{value.value[:40]}...")


def _is_same_frame(seen: Stop, stop: Stop) -> bool:
    """Whether the earlier report, with the changes applied, would be the whole truth."""
    if seen is stop or stop.exception or seen.thread != stop.thread or seen.focus != stop.focus:
        return False
    if not seen.frames or seen.frames[seen.focus + 1 :] != stop.frames[stop.focus + 1 :]:
        return False
    before, now = seen.frames[seen.focus], stop.frames[stop.focus]
    lost = {value.name for value in seen.locals} - {value.name for value in stop.locals}
    return (before.function, before.path) == (now.function, now.path) and not lost


def _stale_source(call: Call, session: Session, stop: Stop) -> list[str]:
    path = stop.frames[stop.focus].path if stop.frames else None
    with suppress(OSError):
        if path and path.stat().st_mtime > session.started_at:
            return [f"{call.show(path)} changed after the start: its lines may not be what runs"]
    return []


def _unsaid(call: Call, session: Session, notes: list[str]) -> list[str]:
    said = session.root.notes_shown.get(call.caller.id) or set()
    new = [note for note in notes if note not in said]
    session.root.notes_shown.set(call.caller.id, said | set(new))
    if len(new) > NOTES_SHOWN + 2:
        new[NOTES_SHOWN:] = [f"and {len(new) - NOTES_SHOWN} more: see list_breakpoints"]
    return new


def _also_paused(call: Call, session: Session) -> list[str]:
    others = [
        other.id
        for other in call.debugger.live
        if other.family is session.family and other is not session and other.state == "paused"
    ]
    return [f"also paused: {', '.join(others)}"] if others else []
