"""From a `stopped` event to everything that its report shows, read while the program waits."""

from __future__ import annotations

import itertools
from contextlib import suppress
from typing import TYPE_CHECKING

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.dialect import Dialect
from debug_mcp_daemon.debugging.folding import runs
from debug_mcp_daemon.debugging.hits import Hits
from debug_mcp_daemon.debugging.limits import OUTSIDE
from debug_mcp_daemon.debugging.model import RETURNED, Frame, Raised, Stop, Thread, Value
from debug_mcp_daemon.debugging.placements import Placement, short_name
from debug_mcp_registry.errors import UserError

if TYPE_CHECKING:
    from debug_mcp_daemon.debugging.session import Session

RUNAWAY_FRAMES = 50

_stop_numbers = itertools.count(1)


class StopReader:
    def __init__(self, session: Session, hits: Hits) -> None:
        self._session = session
        self._dialect = session.link.dialect
        self._hits = hits
        self._thread_names: dict[int, str] = {}
        # Set when the host pauses just to look: the stacks go here, and the program goes on.
        self.sample: list[Thread] | None = None

    def forget_threads(self) -> None:
        self._thread_names = {}

    async def read(self, stopped: Json) -> Stop | None:
        """None when nobody wants this stop: a false condition, a logpoint, a sample."""
        if stopped.get("threadId") is None:
            stopped["threadId"] = next(iter(await self._threads()), 0)
        stop = Stop(0, stopped.get("reason") or "pause", stopped["threadId"], [])
        with suppress(UserError):
            stop.frames = await self._dialect.stack(stop.thread)
        if not await self._is_wanted(stop, stopped):
            # The debugger may now be trusted with a condition that it was not before.
            await self._session.placements.sync()
            return None
        # A stop whose values cannot be read is still worth reporting.
        with suppress(UserError):
            await self._read_values(stop)
        names = await self._threads()
        if next(iter(names), stop.thread) != stop.thread:
            stop.thread_name = names.get(stop.thread)
        stop.number = next(_stop_numbers)
        return stop

    async def _is_wanted(self, stop: Stop, stopped: Json) -> bool:
        session = self._session
        if stop.reason == "pause" and self.sample is not None and not session.pause_pending:
            stacks, self.sample = self.sample, None
            with suppress(UserError):
                stacks += await self._dialect.stacks()
            return False
        top = stop.frames[0] if stop.frames else None
        reached = session.placements.hit_by(stopped, top)
        holding = [hit for hit in reached if await self._holds(hit, top)]
        stop.breakpoints = [hit.breakpoint.id for hit in holding if not hit.catches_failure]
        if stop.reason == "exception" or any(hit.catches_failure for hit in holding):
            stop.reason = "exception"
            stop.exception = await self._exception(stop, stopped)
            if stop.exception or (session.link.shared and not session.exception_mode):
                return True
        elif holding:
            stop.reason = "watchpoint" if holding[0].data_id else "breakpoint"
            if all(hit.breakpoint.once for hit in holding):
                stop.reason, stop.breakpoints = "arrived", []
                # It is gone before the report that would say so.
                session.notes += [f"until: {hit.error}" for hit in holding if hit.error]
            return True
        elif not reached:
            return True
        # Resuming from here would swallow the step or the pause that is under way.
        stop.reason = "pause" if session.pause_pending else "step"
        return session.pause_pending or session.stepping

    async def _holds(self, hit: Placement, top: Frame | None) -> bool:
        """Only now is the file of a function's breakpoint known."""
        session = self._session
        is_bound = not (hit.catches_failure or session.link.shared)
        if top and is_bound and not session.debugger.limits().allows(top.path):
            hit.error = OUTSIDE
            return False
        return await self._hits.stops(hit, top)

    async def _exception(self, stop: Stop, stopped: Json) -> Raised | None:
        try:
            return await self._dialect.exception(stopped, stop.frames)
        except UserError:
            return Raised(stopped.get("text") or "exception", stopped.get("description") or "")

    async def _read_values(self, stop: Stop) -> None:
        if not stop.frames:
            return
        values = await self._dialect.values.locals(stop.frames[stop.focus])
        stop.locals = [value for value in values if not value.name.startswith(RETURNED)]
        if (previous := self._session.last_stop) and stop.reason == "step":
            stop.returned = _returned(values, stop, previous)
        if stop.exception:
            await _sample_recursion(self._dialect, stop)

    async def _threads(self) -> dict[int, str]:
        if not self._thread_names:
            with suppress(UserError):
                self._thread_names = {t.id: t.name for t in await self._dialect.threads()}
        return self._thread_names


def _returned(values: list[Value], stop: Stop, previous: Stop) -> Value | None:
    if stop.thread != previous.thread or len(stop.frames) >= len(previous.frames):
        return None
    left = short_name(previous.frames[-len(stop.frames) - 1].function)
    for value in values:
        function = value.name.removeprefix(RETURNED).strip()
        if value.name.startswith(RETURNED) and (not function or short_name(function) == left):
            value.name = left
            return value
    return None


async def _sample_recursion(dialect: Dialect, stop: Stop) -> None:
    """How the arguments change: the first and the last rounds of the longest cycle."""
    run = max(runs(stop.frames), key=lambda run: run.size if run.rounds > 1 else 0)
    if run.rounds == 1 or run.size < RUNAWAY_FRAMES:
        return
    rounds = range(run.start, run.start + run.size, run.period)
    for index in [*rounds[:2], *rounds[-3:]]:
        stop.recursion[index] = await dialect.values.locals(stop.frames[index])
