"""A session's past: opening its recording, and finding the present in it."""

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.model import Breakpoint, Frame, Launch, Motion
from debug_mcp_daemon.model.targets import Record
from debug_mcp_daemon.recording import moments, walking
from debug_mcp_daemon.recording.calls import Invocation
from debug_mcp_daemon.recording.moments import Moment
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.replay import Replay
from debug_mcp_daemon.recording.store import ONLY_PYTHON
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework.call import Call


def record(call: Call, repeat: int | None = None, function: str | None = None) -> Record:
    return Record(int(call.settings.recording_mb * 2**20), repeat or 1, function)


def is_recorded(session: Session) -> bool:
    target = session.info.target
    is_left_out = session.parent and not session.info.recording
    return isinstance(target, Launch) and target.is_recorded and not is_left_out


async def past_of(call: Call, session: Session) -> Past:
    if not session.info.can_be_recorded:
        raise Refused(ONLY_PYTHON)
    if not is_recorded(session):
        whose = (
            ", since it is a child process" if session.parent and is_recorded(session.root) else ""
        )
        raise Refused(
            f"{session.id} was not recorded{whose}. Use start_debugging record=true, or why with "
            "test, program or command."
        )
    return await recording_of(call, session)


async def recording_of(call: Call, session: Session) -> Past:
    if isinstance(session.debuggee, Replay):
        return session.debuggee.past
    if not session.info.recording:
        has_ended = session.state == "exited" and session.info.is_launcher
        why = ": no Python process was seen" if has_ended else " yet"
        raise Refused(f"{session.id} has recorded nothing{why}.")
    return await call.workspace.recordings.read(session.info.recording)


async def invocation_of(call: Call, session: Session, frame: Frame) -> Invocation | None:
    """None unless this frame of the present is being recorded."""
    if not session.info.recording:
        return None
    moment = await moment_of(session, await recording_of(call, session), frame)
    return moment and moment.call


async def moment_of(session: Session, past: Past, frame: Frame) -> Moment | None:
    """None for a frame of code that is not recorded."""
    if isinstance(session.debuggee, Replay):
        return session.debuggee.moment(frame)
    invocation = past.timeline.by_frame.get(await session.debuggee.values.address(frame) or 0)
    is_it = invocation and (invocation.module.path, invocation.name) == (frame.path, frame.function)
    # A call that has ended had the address before, unless this is the scene of its failure.
    is_over = invocation and invocation.left and not (session.stop and session.stop.exception)
    return Moment(invocation, past.timeline.end) if invocation and is_it and not is_over else None


def moment_named(call: Call, past: Past, text: str) -> Moment:
    """A call's id or a function, at its end; or either, or a file, with `:line`."""
    subject, colon, line = text.rpartition(":")
    if not colon:
        moment = moments.end_of(moments.call_named(past, text))
    elif not line.isdecimal() or len(line) > 9:
        raise BadInput(f"{text[:80]!r} is none of c41, c41:17, app.py:17 or a function's name.")
    elif moments.CALL_ID.fullmatch(subject):
        moment = moments.at_line([moments.call_named(past, subject)], int(line), text)
    else:
        moment = moments.at_line(moments.calls_in(past, call.file(subject)), int(line), text)
    call.allowed.check(moment.call.module.path)
    return moment


async def go_to(call: Call, session: Session, place: str) -> None:
    past = await past_of(call, session)
    invocation, _, step = moment_named(call, past, place)
    if not (step := step or next(iter(invocation.steps), None)):
        raise Refused(f"No line of {invocation.id} is recorded.")
    await _replay(session, past).go_to(step, "step")


async def move(
    call: Call, session: Session, motion: Motion, goal: Breakpoint | None = None
) -> None:
    """From the past, or back into it from the present."""
    past, replay = await past_of(call, session), session.debuggee
    start = replay.here if isinstance(replay, Replay) else await _present(session, past)
    await _replay(session, past).move(start, motion, goal)


async def _present(session: Session, past: Past) -> Moment:
    stop = session.stop
    for frame in stop.frames if stop else ():
        if moment := await moment_of(session, past, frame):
            last = walking.stops_in(moment.call)[-1:]
            # The line that raised has run in part, and back from it is the line before.
            has_raised = (
                stop
                and stop.exception
                and last
                and last[0].line <= frame.line <= last[0].source.last_line
            )
            return Moment(moment.call, last[0].begin) if has_raised else moment
    latest: Invocation | None = max(past.timeline.calls, key=lambda each: each.last, default=None)
    if latest is None or not walking.first(past, Moment(latest, 0)):
        raise Refused("Nothing has been recorded yet.")
    return Moment(latest, past.timeline.end)


def _replay(session: Session, past: Past) -> Replay:
    if not isinstance(session.debuggee, Replay):
        thread = session.last_stop.thread if session.last_stop else 1
        session.enter_past(Replay(past, session.debuggee, thread, session.leave_past))
    assert isinstance(session.debuggee, Replay)
    return session.debuggee
