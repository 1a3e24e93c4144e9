"""A workspace's sessions. They belong to the host, not to any one client."""

import gc
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.breakpoints.scopes import Breakpoints, Scope
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Breakpoint, Debuggee, events
from debug_mcp_daemon.model.debuggee import Spawned
from debug_mcp_daemon.model.targets import Launch, Record
from debug_mcp_daemon.racing import Changes
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths
from debug_mcp_daemon.sessions.output import Output
from debug_mcp_daemon.sessions.session import KILLED, RESTARTED, Session

MAX_LIVE_SESSIONS = 64
ENDED_SESSIONS_KEPT = 8
CATCH_UP_SECONDS = 10.0


class Sessions:
    def __init__(
        self,
        breakpoints: Breakpoints,
        tasks: TaskGroup,
        new_output: Callable[[], Output],
        allowed: Callable[[], AllowedPaths],
        discard_recording: Callable[[Path], None],
        new_id: Callable[[], str],
    ) -> None:
        self.all: list[Session] = []
        self.breakpoints = breakpoints
        # A window's: runs when the breakpoints have changed, before any debugger hears of it.
        self.share_breakpoints: Callable[[], Awaitable[None]] | None = None
        # A window's: runs before each session begins.
        self.prepare: Callable[[Session], Awaitable[None]] | None = None
        changes = Changes()
        self.until, self.notify = changes.until, changes.notify
        self._tasks, self._new_output, self._allowed = tasks, new_output, allowed
        self._discard_recording = discard_recording
        self._new_id = new_id
        self._running: set[anyio.CancelScope] = set()

    @property
    def live(self) -> list[Session]:
        return [session for session in self.all if session.state != "exited"]

    async def catch_up(self) -> None:
        """An editor shows a stop at once, while the host has yet to read it."""

        def is_behind(session: Session) -> bool:
            since = session.info.halted_at if session.state == "running" else None
            return since is not None and time.monotonic() - since < CATCH_UP_SECONDS

        for session in self.live:
            since = session.info.halted_at
            while is_behind(session) and session.info.halted_at == since:  # noqa: ASYNC110
                await anyio.sleep(0.01)

    def named(self, id: str) -> Session:
        for session in self.all:
            if session.id in (id, f"s{id}"):
                return session
        known = ", ".join(f"{session.id} ({session.state})" for session in self.all)
        raise BadInput(f"No session {id!r}. There are: {known or 'none'}.")

    def family_of(self, session: Session) -> list[Session]:
        """The live sessions that were started with it, and their children."""
        return [other for other in self.live if other.scope is session.scope]

    def program_of(self, session: Session) -> Session:
        """For a launcher, the latest process beneath it that is the user's, if one is live."""
        if not session.info.is_launcher:
            return session
        own = [one for one in self.live if one.root is session.root and not one.info.is_launcher]
        own = [one for one in own if not one.info.is_a_thread]
        return own[-1] if own else session

    def start(self, debuggees: list[Debuggee], breakpoints: Iterable[Breakpoint]) -> list[Session]:
        if len(self.live) >= MAX_LIVE_SESSIONS:
            raise Refused(f"{len(self.live)} sessions are live. End one with stop_debugging.")
        scope = self.breakpoints.open_scope(breakpoints)
        return [self.adopt(debuggee, scope) for debuggee in debuggees]

    async def restart(self, session: Session, for_trace: Record | None = None) -> Session:
        """The same program from the start, under the same id."""
        old = session.root
        debuggee = await old.debuggee.again()
        target = debuggee.info.target
        if isinstance(target, Launch) and not target.is_recorded:
            debuggee.info.target = replace(target, record=for_trace)
        await old.end(None, RESTARTED, self._descendants(old))
        if old not in self.all:
            return self.named(old.id)  # another caller restarted it meanwhile
        self._forget([other for other in self.all if other.root is old])
        # A watchpoint is on an address, which the new process does not share.
        self.breakpoints.remove(own.id for own in old.scope if own.variable or own.once)
        return self.adopt(debuggee, old.scope, id=old.id)

    async def discard(self, session: Session) -> None:
        """End one that no caller has been told of, and leave no sign of it."""
        await self.end(session, None)
        self._forget([other for other in self.all if other.root is session])

    def adopt(
        self,
        debuggee: Debuggee,
        scope: Scope | None = None,
        parent: Session | None = None,
        id: str | None = None,
    ) -> Session:
        """Run it as a session: one that was asked for, a child, or the person's own."""
        id, scope = id or self._new_id(), scope or self.breakpoints.open_scope()
        output = parent.output if parent else self._new_output()
        session = Session(id, debuggee, scope, output, parent)
        session.listeners.append(partial(self._observe, session))
        self.all.append(session)
        self._offer_to(session)
        self._tasks.start_soon(self._run, session)
        self.notify()
        return session

    async def end(
        self, session: Session, terminate: bool | None = None, reason: str | None = None
    ) -> None:
        rest = self.family_of(session) if session.info.ends_the_rest else []
        await session.end(terminate, reason, self._descendants(session))
        await self._end_each([other for other in rest if not other.parent], None)

    async def stop_all(self, reason: str) -> None:
        """End what this host started. A session that a person shares is theirs to end."""
        await self._end_each([s for s in self.live if not (s.parent or s.info.shared)], reason)

    async def lose_editor(self, reason: str) -> None:
        self.share_breakpoints = self.prepare = None
        shared = [session for session in self.live if session.info.shared]
        for session in shared:
            session.abandon(reason)
        await self._end_each(shared, reason)

    async def close(self) -> None:
        await self.stop_all("the host stopped")
        for scope in self._running:
            scope.cancel()

    def all_breakpoints(self) -> list[Breakpoint]:
        """The workspace's, and those of live sessions."""
        own = (breakpoint for session in self.live for breakpoint in session.scope)
        return sorted({*self.breakpoints.store, *own}, key=lambda breakpoint: breakpoint.id)

    async def put_breakpoint(self, breakpoint: Breakpoint, scope: Scope | None = None) -> None:
        self.breakpoints.put(breakpoint, scope)
        await self.sync_breakpoints().wait()

    async def remove_breakpoints(self, ids: Iterable[int]) -> None:
        self.breakpoints.remove(ids)
        await self.sync_breakpoints().wait()

    def offer_breakpoints(self) -> None:
        for session in self.live:
            self._offer_to(session)

    def sync_breakpoints(self) -> anyio.Event:
        """In the host's own task, so that a caller who gives up leaves no session behind."""

        async def sync_all() -> None:
            with tolerated(Exception):
                if self.share_breakpoints:
                    await self.share_breakpoints()
            async with anyio.create_task_group() as syncing:
                for session in self.live:
                    syncing.start_soon(session.apply_breakpoints)
            done.set()

        self.offer_breakpoints()
        done = anyio.Event()
        self._tasks.start_soon(sync_all)
        return done

    def _offer_to(self, session: Session) -> None:
        debuggee = session.debuggee
        # Beneath a command there may be several languages.
        is_one_of_many = session.parent and session.root.info.is_launcher
        own = filter(debuggee.covers, session.scope) if is_one_of_many else session.scope
        wanted = [*filter(debuggee.covers, self.breakpoints.store), *own]
        # allowed_paths binds the agent, and not the person who shares a session.
        allowed = AllowedPaths() if session.info.shared else self._allowed()
        debuggee.set_breakpoints([one for one in wanted if allowed.allows(one.path)])

    def _observe(self, session: Session, event: events.Event) -> None:
        if isinstance(event, Spawned):
            self.adopt(event.child, session.scope, session)
        # A breakpoint that was only somewhere to run to is over at the first stop.
        elif isinstance(event, events.Stopped) and (ids := [b.id for b in session.scope if b.once]):
            self.breakpoints.remove(ids)
            self.sync_breakpoints()
        if not isinstance(event, events.Announced):
            self.notify()

    def _descendants(self, session: Session) -> list[Session]:
        children = [other for other in self.all if other.parent is session]
        return [each for child in children for each in (*self._descendants(child), child)]

    async def _end_each(self, sessions: list[Session], reason: str | None) -> None:
        async with anyio.create_task_group() as ending:
            for session in sessions:
                ending.start_soon(session.end, None, reason, self._descendants(session))

    async def _run(self, session: Session) -> None:
        # Shielded from the host's cancellation, so that it can detach in order.
        with anyio.CancelScope(shield=True) as scope:
            self._running.add(scope)
            await session.run(self.prepare)
            if session.parent and session.close_reason == KILLED:
                session.root.note(f"{session.id}, a child process, was {KILLED}")
            elif session.failed and session.starting and not session.parent:
                for other in self.family_of(session):
                    other.note(f"{session.id} did not start: {session.close_reason}")
            self.notify()
            for child in self._descendants(session):
                await child.end(None, session.close_reason or f"{session.id} ended")
        self._running.discard(scope)
        self._forget_ended(session)
        if not session.parent:
            gc.collect()  # a forgotten session is a cycle, which may hold megabytes of output

    def _forget_ended(self, latest: Session) -> None:
        if latest in self.all:
            self.all.remove(latest)
            # A child process that nobody looked at would only crowd out the sessions that matter.
            was_hit = any(bound.hits for bound in latest.debuggee.bound.values())
            if not latest.parent or latest.last_stop or was_hit:
                self.all.append(latest)
        ended = [session for session in self.all if session.state == "exited"]
        self._forget(ended[:-ENDED_SESSIONS_KEPT])

    def _forget(self, sessions: list[Session]) -> None:
        self.all = [session for session in self.all if session not in sessions]
        for session in sessions:
            if session.info.recording and not session.parent:
                self._discard_recording(session.info.recording)
