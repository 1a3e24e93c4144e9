"""A workspace's sessions and breakpoints. They belong to the host, not to any one client."""

from __future__ import annotations

import gc
import itertools
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.backend import Backend, Link
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.limits import Limits
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.store import BreakpointStore
from debug_mcp_daemon.debugging.target import Attach, Configured, Launch
from debug_mcp_registry.errors import UserError

MAX_LIVE_SESSIONS = 64
ENDED_SESSIONS_KEPT = 8


@asynccontextmanager
async def open_debugger(backend: Backend, state_dir: Path) -> AsyncIterator[Debugger]:
    async with anyio.create_task_group() as tasks:
        debugger = Debugger(backend, BreakpointStore(state_dir / "breakpoints.json"), tasks)
        await tasks.start(backend.serve, debugger)
        # Sessions are shielded from the host's cancellation, so that they can detach in order.
        try:
            yield debugger
        finally:
            with anyio.CancelScope(shield=True):
                await debugger.close()
        tasks.cancel_scope.cancel()


class Debugger:
    def __init__(self, backend: Backend, store: BreakpointStore, tasks: TaskGroup) -> None:
        self.backend = backend
        self.store = store
        self.sessions: list[Session] = []
        # The whole record of the last trace.
        self.trace: Output | None = None
        # As the settings now stand.
        self.limits: Callable[[], Limits] = Limits
        self._tasks = tasks
        self._numbers = itertools.count(1)
        self._changed = anyio.Event()
        self._running: set[anyio.CancelScope] = set()

    @property
    def live(self) -> list[Session]:
        return [session for session in self.sessions if session.state != "exited"]

    @property
    def busy(self) -> bool:
        return bool(self.live) or self.backend.busy

    def summary(self) -> list[Json]:
        return [
            {"id": session.id, "name": session.link.name, "state": session.state}
            | {"pid": session.link.pid}
            for session in self.live
        ]

    def notify(self) -> None:
        """Wake every `until`."""
        self._changed.set()
        self._changed = anyio.Event()

    async def until(self, holds: Callable[[], object], seconds: float) -> bool:
        with anyio.move_on_after(seconds):
            while not holds():
                await self._changed.wait()
        return bool(holds())

    def session(self, id: str | None, latest: bool = False) -> Session:
        """The session named, or else the one that stopped last.

        With `latest`, a start or an exit counts as much as a stop: a session left paused earlier
        must not take the questions that are meant for the program just run.
        """
        if not self.sessions:
            raise UserError("There is no debug session. Use start_debugging or attach_to_process.")
        if id is None and latest:
            newest = max(self.sessions, key=lambda session: session.active_at)
            was_dismissed = newest.close_reason and not newest.failed
            if not (was_dismissed and self.live):
                return newest
        if id is None:
            return _stopped_last(self.sessions)
        for session in self.sessions:
            if session.id in (id, f"s{id}"):
                return session
        known = ", ".join(f"{session.id} ({session.state})" for session in self.sessions)
        raise UserError(f"No session {id!r}. There are: {known}.")

    async def start(
        self, target: Launch | Attach | Configured, breakpoints: list[Breakpoint]
    ) -> list[Session]:
        if len(self.live) >= MAX_LIVE_SESSIONS:
            raise UserError(f"{len(self.live)} sessions are live. End one with stop_debugging.")
        links = await self.backend.links(target)
        for link in links:
            self.limits().check_target(link.target)
        for breakpoint in breakpoints:
            breakpoint.id = self.store.new_id()
        sessions = [self.adopt(link, breakpoints=breakpoints) for link in links]
        for session in sessions:
            session.family = sessions[0].family
        return sessions

    async def restart(self, session: Session) -> Session:
        """The same program from the start, under the same id."""
        old = session.root
        link = await old.link.again()
        self.limits().check_target(link.target)
        await old.end(reason="restarted")
        if old not in self.sessions:
            return self.session(old.id)  # another caller restarted it meanwhile
        self.sessions = [other for other in self.sessions if other.root is not old]
        # A watchpoint is on an address, which the new process does not share.
        old.own_breakpoints[:] = [
            own for own in old.own_breakpoints if not (own.variable or own.once)
        ]
        new = self.adopt(link, breakpoints=old.own_breakpoints, id=old.id)
        if any(other.family is old.family for other in self.sessions):
            new.family = old.family
        return new

    def adopt(
        self,
        link: Link,
        parent: Session | None = None,
        breakpoints: list[Breakpoint] | None = None,
        id: str | None = None,
    ) -> Session:
        """Run a link as a session: one that was asked for, a child, or the person's own."""
        if breakpoints is None:
            breakpoints = parent.own_breakpoints if parent else []
        session = Session(self, id or f"s{next(self._numbers)}", link, breakpoints, parent)
        self.sessions.append(session)
        self._tasks.start_soon(self._run, session)
        self.notify()
        return session

    async def stop_all(self, reason: str) -> None:
        """End what this host started. A session that a person shares is theirs to end."""
        async with anyio.create_task_group() as ending:
            for session in self.live:
                if not (session.parent or session.link.shared):
                    ending.start_soon(session.end, None, reason)

    async def close(self) -> None:
        await self.stop_all("the host stopped")
        for scope in self._running:
            scope.cancel()

    def breakpoints(self) -> list[Breakpoint]:
        """The workspace's, and those of live sessions."""
        own = (breakpoint for session in self.live for breakpoint in session.own_breakpoints)
        return sorted({*self.store, *own}, key=lambda breakpoint: breakpoint.id)

    async def put_breakpoint(self, breakpoint: Breakpoint) -> None:
        """Add one to the workspace, or replace the one with its id wherever that is."""
        breakpoint.id = breakpoint.id or self.store.new_id()
        for session in self.sessions:
            for index, own in enumerate(session.own_breakpoints):
                if own.id == breakpoint.id:
                    session.own_breakpoints[index] = breakpoint
                    return await self.sync_breakpoints()
        self.store.put(breakpoint)
        return await self.sync_breakpoints()

    async def remove_breakpoints(self, ids: set[int]) -> None:
        self.store.remove(ids)
        for session in self.sessions:
            session.own_breakpoints[:] = [b for b in session.own_breakpoints if b.id not in ids]
        await self.sync_breakpoints()

    async def sync_breakpoints(self) -> None:
        await self.sync_breakpoints_soon().wait()

    def sync_breakpoints_soon(self) -> anyio.Event:
        """In the host's own task, so that a caller who gives up leaves no session behind."""

        async def sync_all() -> None:
            await self.backend.share_breakpoints()
            async with anyio.create_task_group() as syncing:
                for session in self.live:
                    syncing.start_soon(session.sync_breakpoints)
            done.set()

        for session in self.live:
            session.placements.outdated = True
        done = anyio.Event()
        self._tasks.start_soon(sync_all)
        return done

    async def _run(self, session: Session) -> None:
        with anyio.CancelScope(shield=True) as scope:
            self._running.add(scope)
            await session.run()
            for child in list(session.descendants()):
                await child.end(reason=session.close_reason or f"{session.id} ended")
        self._running.discard(scope)
        self._forget_ended(session)
        if not session.parent:
            gc.collect()  # a forgotten session is a cycle, which may hold megabytes of output

    def _forget_ended(self, latest: Session) -> None:
        if latest in self.sessions:
            self.sessions.remove(latest)
            # A child process that nobody looked at would only crowd out the sessions that matter.
            if not latest.parent or latest.last_stop or any(p.hits for p in latest.placements):
                self.sessions.append(latest)
        ended = [session for session in self.sessions if session.state == "exited"]
        for session in ended[:-ENDED_SESSIONS_KEPT]:
            self.sessions.remove(session)


def _stopped_last(sessions: list[Session]) -> Session:
    def number(session: Session) -> int:
        return session.last_stop.number if session.last_stop else 0

    live = [session for session in sessions if session.state != "exited"]
    last = max(live or sessions, key=lambda s: (number(s) if live else 0, s.active_at))
    # Once one worker is resumed, the caller means the next that waits.
    waiting = [s for s in sessions if s.family is last.family and s.state == "paused"]
    return max(waiting, key=number, default=last)
