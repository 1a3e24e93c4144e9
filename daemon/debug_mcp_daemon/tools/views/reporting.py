"""Builds the stop report for one caller, leaving out what that caller has already been told."""

import re
from contextlib import suppress
from dataclasses import replace

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Launch, Stop, Thread, Value
from debug_mcp_daemon.racing import first_of
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.changes import changes
from debug_mcp_daemon.sessions.input_detection import until_prompt
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.source import line_at
from debug_mcp_daemon.tools.framework import recorded
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import plural
from debug_mcp_daemon.tools.views import pages
from debug_mcp_daemon.tools.views.breakpoints import final_tally, surprises
from debug_mcp_daemon.tools.views.changes import watched_change
from debug_mcp_daemon.tools.views.report import Report, Round, output_text
from debug_mcp_daemon.tools.views.source import excerpt, shorten
from debug_mcp_daemon.tools.views.stacks import entry_for, fold, group_threads, telling_frame
from debug_mcp_daemon.tools.views.values import flat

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
    fresh: bool = False,
    at_idle: bool = True,
) -> Report:
    """Wait for the next stop or the exit, for `seconds` less those `spent`, and report.

    `until_output` ends the wait too. Without it a prompt does, or `silence` seconds of no output.
    With `fresh`, output that the caller has seen does not count. With `at_idle`, a page that has
    nothing left to do ends the wait.
    """
    start = call.memory.seen_to(session.output) if fresh else (0, "")

    async def stop() -> Session | str | None:
        return await waits.next_stop(call.sessions, session, call.memory.stops, seconds - spent)

    async def printed() -> Session | str | None:
        await session.output.until_written(until_output or "", start)
        return None

    async def prompted() -> Session | str | None:
        return await until_prompt(session.output, call.memory.position(session.output), silence)

    async def strayed() -> Session | str | None:
        await waits.until_step_leaves(session)
        return "the step has not stopped: its function has ended or is suspended"

    at_idle &= not (until_output or session.stepping or session.pause_pending)
    endings, target = [stop, *pages.endings(call, session, at_idle)], session.info.target
    if until_output:
        endings.append(printed)
    elif silence or (
        isinstance(target, Launch)
        and not (target.stdin is not None or target.url)
        and session.info.exception_mode
    ):
        endings.append(prompted)
    if session.stepping:
        endings.append(strayed)
    outcome = await first_of(*endings)
    if not isinstance(outcome, Session):
        # A worker that a reload has replaced is not what printed.
        speaker = session.root if session.state == "exited" else session
        result = await report(call, speaker, look=False)
        if result.state == "running":
            result.reason = result.reason or outcome
        return result
    if outcome.failed and outcome.starting:
        live = ", ".join(f"{one.id} {one.info.name}" for one in call.sessions.family_of(outcome))
        problem = f"{outcome.close_reason}{f' Still live: {live}.' if live else ''}"
        raise Refused("\n".join([problem, *output_text(*last_output(outcome, FINAL_OUTPUT_LINES))]))
    result = await report(call, outcome, look=seconds > 0)
    if result.state == "running" and seconds and not result.reason:
        result.reason = f"no stop within {seconds:g} s"
    return result


async def report_if_moved(call: Call, session: Session, before: Stop | None) -> Report | None:
    """A debugger's own command may have moved the program on from the stop `before`."""
    if before is None or session.stop is before:
        return None
    return await await_report(call, session, call.seconds(None))


async def report(call: Call, session: Session, look: bool = True) -> Report:
    """The session as it is now. With `look`, a running program is asked where it is."""
    is_looking = look and session.state == "running"
    threads = await waits.whereabouts(call.sessions.program_of(session)) if is_looking else []
    if (stop := session.stop) and (_is_idle(stop) or stop.is_contended):
        threads = await _others_in_the_project(session, stop)
    result = Report(session.id, session.state)
    notes = session.notes + surprises(call, session)
    if session.state == "paused" and session.last_stop:
        result = stop_report(call, session, session.last_stop, call.memory.stops.get(session))
        call.memory.stops[session] = session.last_stop
        notes += stale_source(call, session, session.last_stop) + _next_call(session)
        if threads and session.last_stop is stop:
            _add_threads(call, result, threads)
            if all(frame.library for frame in session.last_stop.frames):
                _leave_out_the_library(result)
    elif session.state == "running":
        result.pause_pending = session.pause_pending or None
        result.reason = session.starting or ("pause pending" if session.pause_pending else None)
        _add_threads(call, result, threads)
    else:
        result.reason = session.close_reason or (
            "no test ran" * (session.ran_a_test is False) or None
        )
        result.exit_code, result.signal = session.exit_code, session.signal
        call.memory.ends.add(session)
        notes += _left_behind(session) + ([] if session.parent else final_tally(call, session))
    if is_looking and session.info.is_launcher and not session.has_had_children:
        notes += ["nothing is being debugged: no Python or Node process has been seen so far"]
    lines = FINAL_OUTPUT_LINES if session.state == "exited" else OUTPUT_LINES
    result.output, result.earlier_output = new_output(call, session, lines)
    # What this stop lacks is said at each stop, and the rest once.
    notes = (result.notes or []) + unsaid(call, session, notes)
    result.notes = notes + _overtaking(session) + _also_paused(call, session) or None
    return result


def _is_idle(stop: Stop) -> bool:
    """A pause that lands outside the project's code, as in an event loop, says little alone."""
    return stop.reason == "pause" and all(frame.library for frame in stop.frames[:1])


async def _others_in_the_project(session: Session, stop: Stop) -> list[Thread]:
    def is_blocked(thread: Thread) -> bool:
        return stop.is_contended and bool(thread.waiting)

    with tolerated():
        threads = await session.debuggee.threads()
        others = (one for one in threads if one.id != stop.thread or is_blocked(one))
        return [one for one in others if not all(frame.library for frame in one.frames)]
    return []


def _add_threads(call: Call, result: Report, threads: list[Thread]) -> None:
    groups = group_threads(call, threads, FRAMES_SHOWN // 2)
    result.threads = groups[:THREADS_SHOWN] or None
    result.more_threads = sum(len(group.ids) for group in groups[THREADS_SHOWN:]) or None


def _leave_out_the_library(result: Report) -> None:
    result.source = result.stack = result.locals = result.changed = result.more_locals = None


def brief_report(call: Call, session: Session) -> Report:
    """Just where the program is, for a reply whose subject is something else."""
    result = Report(session.id, session.state, exit_code=session.exit_code, signal=session.signal)
    if session.state == "paused" and (stop := session.last_stop) and stop.frames:
        result.reason, result.past = stop.reason, stop.past
        result.location = entry_for(call, stop.focus, stop.frames[stop.focus])
    result.output, result.earlier_output = new_output(call, session, OUTPUT_LINES)
    result.notes = unsaid(call, session, session.notes) or None
    return result


def stop_report(call: Call, session: Session, stop: Stop, seen: Stop | None = None) -> Report:
    result = Report(session.id, "paused", stop.reason, stop.past, stop.breakpoints or None)
    result.thread, result.thread_name = stop.thread, stop.thread_name
    result.exception, result.task = stop.exception, stop.task
    result.returned = flat([stop.returned])[0] if stop.returned else None
    result.watched = [watched_change(call, change) for change in stop.changes] or None
    result.notes = [stop.problem] if stop.problem else None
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
        result.stack = fold(call, stop.frames, FRAMES_SHOWN, kept=telling_frame(stop))
        values = [value for value in stop.locals if not value.outer]
        result.locals = flat(values[:LOCALS_SHOWN])
    unread = stop.unread_locals if result.locals is not None else 0
    result.more_locals = len(values[LOCALS_SHOWN:]) + unread or None
    if stop.unread_locals and result.changed is not None:
        result.add_note(f"the last {plural(stop.unread_locals, 'local')} were not compared")
    result.recursion = [
        Round(
            index,
            stop.frames[index].function,
            [_brief(one) for one in flat(locals[:4]) if not one.outer],
            sum(not one.outer for one in locals[4:]) or None,
        )
        for index, locals in stop.recursion.items()
    ] or None
    return result


def new_output(call: Call, session: Session, limit: int) -> tuple[list[str] | None, int | None]:
    lines, earlier = call.memory.unseen(session.output, limit)
    return [shorten(line, OUTPUT_LINE_CHARS) for line in lines] or None, earlier or None


def last_output(session: Session, limit: int) -> tuple[list[str], int | None]:
    """Seen or not, with the number of lines before it."""
    lines = session.output.read(last=limit)
    return [shorten(line) for _, line in lines], (lines[0][0] or None) if lines else None


def _brief(value: Value) -> Value:
    return value if len(value.value) <= 40 else replace(value, value=f"{value.value[:40]}...")


def _is_same_frame(seen: Stop, stop: Stop) -> bool:
    """Whether the earlier report, with the changes applied, would be the whole truth."""
    if (
        seen is stop
        or stop.exception
        or stop.problem
        or seen.problem
        or (seen.past, seen.focus) != (stop.past, stop.focus)
        or (seen.thread, seen.task) != (stop.thread, stop.task)
    ):
        return False
    if not seen.frames or seen.frames[seen.focus + 1 :] != stop.frames[stop.focus + 1 :]:
        return False
    before, now = seen.frames[seen.focus], stop.frames[stop.focus]
    # After an await, this may be another call of the same function.
    has_awaited = re.search(r"\b(await|yield)\b", line_at(before.path, before.line))
    if has_awaited and not stop.task:
        return False
    lost = {value.name for value in seen.locals} - {value.name for value in stop.locals}
    return (before.function, before.path) == (now.function, now.path) and not lost


def stale_source(call: Call, session: Session, stop: Stop) -> list[str]:
    path = stop.frames[stop.focus].path if stop.frames else None
    with suppress(OSError):
        if path and session.is_edited(path):
            return [f"{call.show(path)} changed after the start: its lines may not be what runs"]
    return []


def _next_call(session: Session) -> list[str]:
    target, stop = session.info.target, session.stop
    if not (stop and stop.exception and isinstance(target, Launch)):
        return []
    can_say = recorded.is_recorded(session) or target.test or stop.exception.test
    is_python = session.info.adapter == "debugpy"
    return ["next: why follows this back to its cause"] if can_say and is_python else []


def unsaid(call: Call, session: Session, notes: list[str]) -> list[str]:
    said = call.memory.notes.get(session.root, set())
    new = [note for note in dict.fromkeys(notes) if note not in said]
    call.memory.notes[session.root] = said | set(new)
    listed = [note for note in new if re.match(r"breakpoint \d", note)]
    others = [note for note in new if note not in listed]
    return _first_of(others, "notes") + _first_of(listed, "breakpoints: see list_breakpoints")


def _first_of(notes: list[str], rest: str) -> list[str]:
    if len(notes) <= NOTES_SHOWN + 1:
        return notes
    return [*notes[:NOTES_SHOWN], f"and {len(notes) - NOTES_SHOWN} more {rest}"]


def _left_behind(session: Session) -> list[str]:
    if not (names := session.left_behind):
        return []
    listed = "; ".join(shorten(name, 80) for name in names[:3]) + "; ..." * (len(names) > 3)
    return [f"ended what it left running ({listed}): start with daemons=true to let that go on"]


def _overtaking(session: Session) -> list[str]:
    if not ((stop := session.stop) and stop.overtook):
        return []
    return [
        f"another {stop.overtook.split()[0]} stopped first: the step in {stop.overtook} did not end"
    ]


def _also_paused(call: Call, session: Session) -> list[str]:
    others = [one.id for one in call.sessions.family_of(session) if one.stop and one is not session]
    return [f"also paused: {', '.join(others)}"] if others else []
