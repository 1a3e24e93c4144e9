"""Moving a program on, and waiting for what comes of it."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager

import anyio

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.model import Breakpoint, Motion, Stop, Thread
from debug_mcp_daemon.model.events import Announced, Event
from debug_mcp_daemon.sessions.session import KILLED, Session
from debug_mcp_daemon.sessions.sessions import Sessions

# A pause that has not landed by then is waiting for a thread that is blocked.
PAUSE_SECONDS = 0.4
SLOW_PAUSE_SECONDS = 3.0
SLOW_STEP_SECONDS = 1.0
# The last stop of each session that one caller was shown.
Shown = Mapping[Session, Stop]


def unseen_stop(among: Iterable[Session], shown: Shown, after: int = 0) -> Session | None:
    """A session that is paused at a stop newer than `after`, or at one the caller has not seen."""
    for session in among:
        if (stop := session.stop) and (shown.get(session) is not stop or 0 < after < stop.number):
            return session
    return None


async def next_stop(sessions: Sessions, session: Session, shown: Shown, seconds: float) -> Session:
    """Wait until this session or one started with it pauses, or nothing is left to wait for."""
    after = max((each.last_stop.number for each in sessions.all if each.last_stop), default=0)

    def outcome() -> Session | None:
        if session.state == "paused" or session.close_reason == KILLED:
            return session
        if stopped := unseen_stop(sessions.family_of(session), shown, after):
            return stopped
        # A worker's end is not the program's.
        if session.state != "exited" or session.root.state == "running":
            return None
        return session.root if session.root.state == "exited" else session

    await sessions.until(outcome, seconds)
    return outcome() or (session.root if session.state == "exited" else session)


async def any_stop(
    sessions: Sessions,
    among: Callable[[], list[Session]],
    likeliest: Session,
    shown: Shown,
    seconds: float,
) -> Session:
    """Wait on several sessions at once, for a caller that named none."""

    def outcome() -> Session | None:
        is_over = likeliest.root.state == "exited" or likeliest.close_reason == KILLED
        return unseen_stop(among(), shown) or (likeliest if is_over or likeliest.stop else None)

    await sessions.until(outcome, seconds)
    return outcome() or likeliest


async def step(
    sessions: Sessions, session: Session, motion: Motion, count: int, seconds: float
) -> int:
    """Begin up to `count` steps, and say how many. Any stop but a step's end cuts them short."""
    deadline = anyio.current_time() + seconds
    for taken in range(1, count + 1):
        await session.resume(motion)
        if taken < count:
            left = deadline - anyio.current_time()
            await sessions.until(lambda: session.state != "running", left)
            if not session.stop or session.stop.reason != "step":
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
        threads = await session.debuggee.peek() if session.state == "running" else None
        if threads and not any((f.function, f.path) in places for t in threads for f in t.frames):
            await anyio.sleep(PAUSE_SECONDS)  # a stop may be on its way
            return


async def pause(sessions: Sessions, session: Session, thread: int | None) -> Session:
    """Gives the session that was meant."""

    def is_ready() -> bool:
        program = sessions.program_of(asked)
        return program.state != "running" or not (program.starting or program.info.is_launcher)

    asked = session
    await sessions.until(is_ready, SLOW_PAUSE_SECONDS if session.root.info.is_launcher else 2)
    session = sessions.program_of(asked)
    if session.starting and session.state == "running":
        raise Refused(f"{session.id} cannot pause yet ({session.starting}). Use wait_for_stop.")
    await session.pause(thread)
    await wait_for_pause(sessions, session)
    return session


async def wait_for_pause(sessions: Sessions, session: Session) -> None:
    def landed() -> bool:
        return session.state != "running"

    if not await sessions.until(landed, PAUSE_SECONDS) and not await session.debuggee.peek():
        await sessions.until(landed, SLOW_PAUSE_SECONDS)


async def whereabouts(session: Session) -> list[Thread]:
    """Where a running program is. One that we launched may be paused for a moment to see."""
    info = session.info
    is_disturbed = info.attached or info.shared or session.stepping or session.pause_pending
    return [] if session.starting else await session.debuggee.peek(may_pause=not is_disturbed)


@asynccontextmanager
async def temporary(
    sessions: Sessions, session: Session, breakpoint: Breakpoint
) -> AsyncIterator[None]:
    """A breakpoint for this session and its children, for as long as the block runs."""
    try:
        await sessions.put_breakpoint(breakpoint, session.scope)
        yield
    finally:
        with anyio.CancelScope(shield=True):
            await sessions.remove_breakpoints([breakpoint.id])


async def next_event(
    sessions: Sessions, session: Session, name: str, seconds: float
) -> Json | None:
    bodies: list[Json] = []

    def listen(event: Event) -> None:
        if isinstance(event, Announced) and event.name == name and not bodies:
            bodies.append(event.body)
            sessions.notify()

    session.listeners.append(listen)
    try:
        await sessions.until(lambda: bodies or session.state == "exited", seconds)
    finally:
        session.listeners.remove(listen)
    return bodies[0] if bodies else None
