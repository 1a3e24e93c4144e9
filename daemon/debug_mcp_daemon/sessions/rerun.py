"""A test that has failed, run again by itself so that the calls before its failure can be seen."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import anyio

from debug_mcp_daemon.model import Breakpoint, Launch, OneTest, Raised, Stop
from debug_mcp_daemon.model.targets import Record
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.sessions import Sessions


@dataclass
class Rerun:
    sessions: Sessions
    session: Session
    failure: Raised
    likeness: int
    # On the function whose calls are wanted.
    entry: Breakpoint
    deadline: float
    calls: int = 0
    _counted: Stop | None = None
    _seen: WeakKeyDictionary[Session, Stop] = field(default_factory=WeakKeyDictionary)

    @property
    def has_failed(self) -> bool:
        """Whether it stands at the same failure again."""
        stop = self.session.stop
        if not (stop and stop.exception and stop.exception.earlier == self.failure.earlier):
            return False
        test = self.failure.test
        return stop.exception.test == test if test else stop.likeness == self.likeness

    @property
    def error(self) -> str | None:
        bound = self.session.debuggee.bound.get(self.entry.id)
        return bound.error if bound else None

    @property
    def may_count_rounds(self) -> bool:
        """If so, a hit is known for a call only when the one before was followed to its end."""
        bound = self.session.debuggee.bound.get(self.entry.id)
        return bool(bound and bound.may_count_rounds)

    async def next_call(self) -> Stop | None:
        """None once the test has failed or ended, or the time is up. Recursion is one call."""
        while not (self.has_failed or self.error):
            if (left := self.deadline - anyio.current_time()) <= 0:
                return None
            if stop := self.session.stop:
                # The step that ended a call may have landed in the next.
                if self.may_count_rounds and stop is not self._counted and self._counts(stop):
                    return stop
                self._seen[self.session] = stop
                await self.session.resume()
            self.session = await waits.next_stop(self.sessions, self.session, self._seen, left)
            if not (stop := self.session.stop):
                return None
            if self._counts(stop):
                return stop
        return None

    def _counts(self, stop: Stop) -> bool:
        if self.entry.id not in stop.breakpoints or self.error or self._is_nested(stop):
            return False
        self.calls, self._counted = self.calls + 1, stop
        return True

    def _is_nested(self, stop: Stop) -> bool:
        places = [(frame.function, frame.path) for frame in stop.frames]
        return not self.entry.condition and any(place == places[0] for place in places[1:])


@asynccontextmanager
async def rerun(
    sessions: Sessions,
    failed: Session,
    stop: Stop,
    entry: Breakpoint,
    record: Record | None,
    deadline: float,
) -> AsyncIterator[Rerun]:
    """In a session of its own, so that the first can still go on to the next failure.

    Where the runner does not name the test, all of them run again.
    """
    # The rest of a command may do what the caller would not have done again.
    debuggee = await (failed if failed.root.info.is_launcher else failed.root).debuggee.again()
    target = debuggee.info.target
    failure = stop.exception
    assert isinstance(target, Launch) and failure
    debuggee.info.target = replace(
        target,
        only=OneTest(failure.suite, failure.test) if failure.test else None,
        record=target.record if target.is_recorded else record,
    )
    entry = replace(entry)
    [session] = sessions.start([debuggee], [entry])
    try:
        yield Rerun(sessions, session, failure, stop.likeness, entry, deadline)
    finally:
        with anyio.CancelScope(shield=True):
            await sessions.discard(session)
