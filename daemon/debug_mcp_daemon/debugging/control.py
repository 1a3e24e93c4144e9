"""Moving a program on, and waiting for what comes of it."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.model import Thread
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_registry.errors import UserError

# A pause that has not landed by then is waiting for a thread that is blocked.
PAUSE_SECONDS = 0.4
SLOW_PAUSE_SECONDS = 3.0
SLOW_STEP_SECONDS = 1.0


def newest_stop(debugger: Debugger) -> int:
    return max((s.last_stop.number for s in debugger.sessions if s.last_stop), default=0)


def unseen_stop(sessions: list[Session], caller: str, after: int = 0) -> Session | None:
    """A session that is paused at a stop newer than `after`, or at one the caller has not seen."""
    for session in sessions:
        stop = session.last_stop if session.state == "paused" else None
        if stop and (session.stop_shown.get(caller) is not stop or 0 < after < stop.number):
            return session
    return None


async def next_stop(session: Session, caller: str, seconds: float) -> Session:
    """Wait until this session or one started with it pauses, or nothing is left to wait for."""
    debugger = session.debugger
    after = newest_stop(debugger)

    def outcome() -> Session | None:
        if session.state == "paused":
            return session
        family = [other for other in debugger.live if other.family is session.family]
        if stopped := unseen_stop(family, caller, after):
            return stopped
        if session.state != "exited":
            return None
        # A worker's end is not the program's.
        return None if session.root.state == "running" else _last_word(session)

    await debugger.until(outcome, seconds)
    return outcome() or (session.root if session.state == "exited" else session)


def _last_word(ended: Session) -> Session:
    return ended.root if ended.root.state == "exited" else ended


async def any_stop(likeliest: Session, caller: str, seconds: float) -> Session:
    """Wait on every live session at once, for a caller that named none."""
    debugger = likeliest.debugger

    def outcome() -> Session | None:
        ended = likeliest.root.state == "exited"
        return unseen_stop(debugger.live, caller) or (
            likeliest if ended or likeliest.state == "paused" else None
        )

    await debugger.until(outcome, seconds)
    return outcome() or likeliest


async def step(
    session: Session, command: str, count: int, thread: int | None, seconds: float
) -> int:
    """Begin up to `count` steps, and say how many. Any stop but a step's end cuts them short."""
    deadline = anyio.current_time() + seconds
    for taken in range(1, count + 1):
        await session.resume(command, None if thread is None else {"threadId": thread})
        if taken < count:
            left = deadline - anyio.current_time()
            await session.debugger.until(lambda: session.state != "running", left)
            if session.state != "paused" or session.paused_stop("step").reason != "step":
                return taken
    return count


async def until_step_leaves(session: Session) -> None:
    """Return once the function that was stepped from is gone, with no stop to show for it.

    A step off the end of a request's handler has nowhere to stop until the next request.
    """
    origin = session.last_stop.frames[:1] if session.last_stop else []
    places = {(frame.function, frame.path) for frame in origin}
    while True:
        await anyio.sleep(SLOW_STEP_SECONDS)
        threads = await session.link.dialect.peek() if session.state == "running" else None
        if threads and not any((f.function, f.path) in places for t in threads for f in t.frames):
            await anyio.sleep(PAUSE_SECONDS)  # a stop may be on its way
            return


async def stop_once_at(session: Session, goal: Breakpoint) -> None:
    goal.id, goal.once = session.debugger.store.new_id(), True
    session.own_breakpoints.append(goal)
    await session.debugger.sync_breakpoints()


async def pause(session: Session, thread: int | None) -> None:
    debugger = session.debugger
    await debugger.until(lambda: not session.starting or session.state != "running", 2)
    if session.starting and session.state == "running":
        raise UserError(f"{session.id} cannot pause yet ({session.starting}). Use wait_for_stop.")
    await session.pause(thread)
    await wait_for_pause(session)


async def wait_for_pause(session: Session) -> None:
    def landed() -> bool:
        return session.state != "running"

    debugger = session.debugger
    if not await debugger.until(landed, PAUSE_SECONDS) and not await session.link.dialect.peek():
        await debugger.until(landed, SLOW_PAUSE_SECONDS)


async def whereabouts(session: Session) -> list[Thread]:
    """Where a running program is. One that we launched may be paused for a moment to see."""
    link = session.link
    if session.starting:
        return []
    with suppress(UserError):
        if threads := await link.dialect.peek():
            return threads
        if not (link.attached or link.shared or session.stepping or session.pause_pending):
            return await session.sample(SLOW_PAUSE_SECONDS)
    return []


@asynccontextmanager
async def temporary(session: Session, breakpoint: Breakpoint) -> AsyncIterator[None]:
    """A breakpoint for this session and its children, for as long as the block runs."""
    debugger = session.debugger
    breakpoint.id = debugger.store.new_id()
    session.own_breakpoints.append(breakpoint)
    try:
        await debugger.sync_breakpoints()
        yield
    finally:
        with anyio.CancelScope(shield=True):
            await debugger.remove_breakpoints({breakpoint.id})


async def next_event(session: Session, name: str, seconds: float) -> Json | None:
    bodies: list[Json] = []

    def listen(event: str, body: Json) -> None:
        if event == name and not bodies:
            bodies.append(body)
            session.debugger.notify()

    session.listeners.append(listen)
    try:
        await session.debugger.until(lambda: bodies or session.state == "exited", seconds)
    finally:
        session.listeners.remove(listen)
    return bodies[0] if bodies else None
