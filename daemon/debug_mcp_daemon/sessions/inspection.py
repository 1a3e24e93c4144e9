"""Choosing the thread and frame that a question is about."""

from dataclasses import dataclass

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Stop, Thread, first_user_frame
from debug_mcp_daemon.sessions.session import Session

MAX_CALLERS_SEARCHED = 30


@dataclass(frozen=True)
class Position:
    frames: list[Frame]
    index: int

    @property
    def frame(self) -> Frame:
        return self.frames[self.index]


async def all_threads(session: Session) -> list[Thread]:
    """Every thread with its frames. A program too blocked to pause is read as it runs."""
    debuggee = session.debuggee
    if session.state == "running" and not session.starting and (threads := await debuggee.peek()):
        return threads
    stop = session.paused_stop("read the stack")
    threads = await debuggee.threads()
    for thread in threads:
        if thread.id == stop.thread:
            thread.frames = stop.frames
    return threads


async def find_thread(session: Session, thread: int | None) -> Thread:
    stop = session.last_stop
    if session.state == "paused" and stop and thread in (None, stop.thread):
        return Thread(stop.thread, stop.thread_name or "", stop.frames)
    threads = await all_threads(session)
    for candidate in threads:
        if thread in (None, candidate.id):
            return candidate
    known = ", ".join(f"{other.id} ({other.name})" for other in threads[:20])
    raise BadInput(f"No thread {thread} in {session.id}. There are: {known}.")


async def locate(session: Session, thread: int | None, frame: int | None, action: str) -> Position:
    if not session.pause_pending:
        session.paused_stop(action)
    selected = session.selected if thread is None else None
    frames = (await find_thread(session, selected[0] if selected else thread)).frames
    if not frames:
        raise Refused(f"Cannot {action}: the debugger shows no frames for this thread.")
    if frame is None:
        chosen = (
            i for i, candidate in enumerate(frames) if selected and candidate.id == selected[1]
        )
        stop = session.last_stop
        frame = next(
            chosen, stop.focus if stop and stop.frames is frames else first_user_frame(frames)
        )
    if frame >= len(frames):
        extent = "was read only from" if frames[-1].is_last_read else "has frames"
        raise BadInput(f"No frame {frame}: the stack {extent} 0 to {len(frames) - 1}.")
    return Position(frames, frame)


async def frame_that_knows(session: Session, position: Position, text: str) -> Position:
    """This frame or, if it lacks some of the text's names, the nearest caller that has them."""
    values = session.debuggee.values
    callers = list(enumerate(position.frames))[position.index + 1 :]
    searched = [caller for caller in callers if not caller[1].library][:MAX_CALLERS_SEARCHED]
    best, missing = position, await values.lacks(position.frame, text) if searched else set()
    for index, frame in searched:
        if missing and (lacking := await values.lacks(frame, text)) < missing:
            best, missing = Position(position.frames, index), lacking
    return best


async def refresh_locals(session: Session, stop: Stop | None) -> None:
    """An expression can assign, and the stop must not go on showing the old value."""
    if stop and stop is session.stop and stop.frames:
        with tolerated():
            stop.locals = (await session.debuggee.values.locals(stop.frames[stop.focus])).variables
