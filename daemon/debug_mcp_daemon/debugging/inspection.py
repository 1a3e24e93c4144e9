"""Choosing the thread and frame that a question is about."""

from contextlib import suppress
from dataclasses import dataclass

from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.model import RETURNED, Frame, Thread, Value, first_user_frame
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.values import UnknownName
from debug_mcp_registry.errors import UserError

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
    dialect = session.link.dialect
    if session.state == "running" and not session.starting and (threads := await dialect.peek()):
        return threads
    stop = session.paused_stop("read the stack")
    threads = await dialect.stacks()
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
    raise UserError(f"No thread {thread} in {session.id}. There are: {known}.")


async def locate(session: Session, thread: int | None, frame: int | None, action: str) -> Position:
    if not session.pause_pending:
        session.paused_stop(action)
    selected = session.link.selected if thread is None else None
    frames = (await find_thread(session, selected[0] if selected else thread)).frames
    if not frames:
        raise UserError(f"Cannot {action}: the debugger shows no frames for this thread.")
    if frame is None:
        chosen = (
            i for i, candidate in enumerate(frames) if selected and candidate.id == selected[1]
        )
        stop = session.last_stop
        frame = next(
            chosen, stop.focus if stop and stop.frames is frames else first_user_frame(frames)
        )
    if frame >= len(frames):
        raise UserError(f"No frame {frame}: the stack has frames 0 to {len(frames) - 1}.")
    return Position(frames, frame)


async def evaluate(
    session: Session, position: Position, expression: str, context: str | None, outwards: bool
) -> tuple[Value, int]:
    """The value and its frame: this one or, `outwards`, the nearest caller that knows the names."""
    values = session.link.dialect.values
    callers = list(enumerate(position.frames))[position.index + 1 :] if outwards else []
    searched = [caller for caller in callers if not caller[1].library][:MAX_CALLERS_SEARCHED]
    unknown = []
    for index, frame in [(position.index, position.frame), *searched]:
        try:
            value = await values.evaluate(frame, expression, context)
        except UnknownName as error:
            unknown.append(error)
        else:
            await _refresh_locals(session)
            return value, index
    raise unknown[0]


async def watch(session: Session, breakpoint: Breakpoint) -> None:
    """Set a watchpoint. It is on an address, so it belongs to this run of this session."""
    dialect = session.link.dialect
    if not dialect.supports("setDataBreakpoints"):
        raise UserError(f"{session.link.adapter} does not support watchpoints. Try trace.")
    position = await locate(session, None, None, "set a watchpoint")
    data_id = await dialect.watchpoint(breakpoint.variable or "", position.frame)
    breakpoint.id = session.debugger.store.new_id()
    session.own_breakpoints.append(breakpoint)
    session.placements.watch(breakpoint, data_id)
    await session.debugger.sync_breakpoints()


async def _refresh_locals(session: Session) -> None:
    """An expression can assign, and the stop must not go on showing the old value."""
    if session.state == "paused" and (stop := session.last_stop) and stop.frames:
        with suppress(UserError):
            values = await session.link.dialect.values.locals(stop.frames[stop.focus])
            stop.locals = [value for value in values if not value.name.startswith(RETURNED)]
