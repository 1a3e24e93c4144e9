"""One program under one debugger, and the state that its events put it in.

The session's task (`run`) owns the link and one settling task. Tools only ask and wait, and
hold no lock while they do, so a pause or a stop always gets through.
"""

from __future__ import annotations

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.caller import PerCaller
from debug_mcp_daemon.debugging.capture import StopReader
from debug_mcp_daemon.debugging.hits import Hits
from debug_mcp_daemon.debugging.model import Stop, Thread
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.debugging.placements import Placements
from debug_mcp_daemon.debugging.target import Attach, ExceptionMode
from debug_mcp_registry.errors import UserError

if TYPE_CHECKING:
    from debug_mcp_daemon.debugging.debugger import Debugger

State = Literal["running", "paused", "exited"]

END_SECONDS = 3.0

log = logging.getLogger(__name__)


class Session:
    def __init__(
        self,
        debugger: Debugger,
        id: str,
        link: Link,
        breakpoints: list[Breakpoint],
        parent: Session | None,
    ) -> None:
        self.debugger, self.id, self.link, self.parent = debugger, id, link, parent
        self.root: Session = parent.root if parent else self
        # Sessions that were started together: a stop in one ends a wait on any.
        self.family: object = parent.family if parent else self
        # Those given at the start, shared with children and restarts.
        self.own_breakpoints = breakpoints
        self.output: Output = parent.output if parent else Output(debugger.backend.buffer_lines)
        self.placements = Placements(link, self._wanted_breakpoints)
        self.set_from_the_start: set[int] = set()
        self.started_at = time.time()
        # When it last started, stopped or ended. Only a child's stops are news.
        self.active_at = 0.0 if parent else time.monotonic()

        self.state: State = "running"
        # What the start is waiting for. None once the program runs.
        self.starting: str | None = "starting"
        self.last_stop: Stop | None = None
        self.pause_pending = False
        self.stepping = False
        self.exit_code: int | None = None
        self.signal: str | None = None
        # Why it ended, when the program did not end by itself; `failed` if nobody asked it to.
        self.close_reason: str | None = None
        self.failed = False
        # Said once to each caller: which interpreter runs, an option that was not honoured.
        self.notes: list[str] = []
        self.notes_shown: PerCaller[set[str]] = PerCaller()
        self.stop_shown: PerCaller[Stop] = PerCaller()
        self.end_shown: PerCaller[bool] = PerCaller()
        self.listeners: list[Callable[[str, Json], None]] = []

        self._hits = Hits(link.dialect, self.placements, self.output)
        self._stops = StopReader(self, self._hits)
        self._stopped_events: deque[Json] = deque(maxlen=256)
        self._settling: anyio.CancelScope | None = None
        self._configured = False
        self._life = anyio.CancelScope()

    @property
    def exception_mode(self) -> ExceptionMode | None:
        target = self.root.link.target
        return target.break_on_exceptions if target else None

    def descendants(self) -> Iterator[Session]:
        for session in self.debugger.sessions:
            if session.parent is self:
                yield from session.descendants()
                yield session

    # What the link calls

    async def configure(self) -> None:
        dialect = self.link.dialect
        await dialect.prepare()
        if mode := self.exception_mode:
            self.placements.catch_failures_in(dialect.exception_functions(mode))
        self._configured = True
        await self.placements.sync()
        self.set_from_the_start = {placement.breakpoint.id for placement in self.placements}
        if mode:
            await self.break_on_exceptions(mode)

    async def begin(self) -> None:
        if isinstance(target := self.link.target, Attach):
            await self._verify_attach(target)
        self.starting = None
        self.debugger.notify()

    def on_event(self, name: str, body: Json) -> None:
        event = self.link.dialect.event(name, body)
        if event is None:
            return
        name, body = event
        match name:
            case "output":
                text = body.get("output") or ""
                if not self._hits.take_marked(text):
                    self.output.write(text)
            case "stopped" if self.state == "running":
                self._stopped_events.append(body)
                if self._settling is None:
                    self._settling = anyio.CancelScope()
                    self._tasks.start_soon(self._settle, self._settling)
            case "continued" if self._concerns_the_stop(body):
                self._mark_running()
            case "breakpoint":
                self.placements.update(body.get("breakpoint") or {})
            case "thread":
                self._stops.forget_threads()
            case "process":
                self.link.pid = self.link.pid or body.get("systemProcessId")
            case "capabilities":
                self.link.capabilities |= body.get("capabilities") or {}
            case "exited":
                # `signal` is ours: a link or a dialect adds it when it knows.
                self.signal = body.get("signal")
                self.exit_code = None if self.signal else body.get("exitCode")
        for listener in list(self.listeners):
            listener(name, body)

    # What the debugger and the tools call

    async def run(self) -> None:
        try:
            with self._life:
                async with anyio.create_task_group() as self._tasks:
                    await self.link.run(self)
                    self._tasks.cancel_scope.cancel()
        except Exception as error:
            if self.close_reason is None:
                self.close_reason, self.failed = _explain(error), True
        finally:
            self.state, self.pause_pending = "exited", False
            self.active_at = 0.0 if self.parent else time.monotonic()
            self.debugger.notify()

    async def end(self, terminate: bool | None = None, reason: str | None = None) -> None:
        """End the program, or detach from it. Returns when nothing of the session is left."""
        if self.state != "exited" and self.close_reason is None:
            terminate = not self.link.attached if terminate is None else terminate
            self.close_reason = reason or ("stopped" if terminate else "detached")
            # A caller that gives up must not leave the session half ended.
            with anyio.move_on_after(END_SECONDS, shield=True), suppress(UserError):
                for child in list(self.descendants()):
                    await child.end(terminate, reason)
                await self.link.end(terminate)
            self._life.cancel()
        await self.debugger.until(lambda: self.state == "exited", 4 * END_SECONDS)

    async def sync_breakpoints(self) -> None:
        if self._configured and self.state != "exited":
            await self.placements.sync()

    async def break_on_exceptions(self, mode: ExceptionMode) -> None:
        filters = self.link.dialect.exception_filters(mode)
        if filters is None:
            self.notes.append(f"{self.link.adapter} does not support break_on_exceptions={mode}")
        elif self.link.capabilities.get("exceptionBreakpointFilters"):
            await self.link.dialect.request("setExceptionBreakpoints", {"filters": filters})

    def paused_stop(self, action: str) -> Stop:
        if self.state == "paused" and self.last_stop:
            return self.last_stop
        if self.state == "exited":
            raise UserError(f"Cannot {action}: {self.id} has exited. Use restart_debugging.")
        raise UserError(
            f"Cannot {action}: {self.id} is running. Use pause_execution or wait_for_stop first."
        )

    async def resume(self, command: str, arguments: Json | None = None) -> None:
        if self.placements.outdated:
            await self.sync_breakpoints()
        stop = self.paused_stop("continue" if command == "continue" else "step")
        # Before the request: the next stop may arrive ahead of the response.
        self._mark_running()
        self.stepping = command != "continue"
        try:
            await self.link.dialect.request(command, {"threadId": stop.thread, **(arguments or {})})
        except UserError:
            # A program that ends takes the response with it.
            if not await self.debugger.until(lambda: self.state != "running", 0.5):
                self.state = "paused"
                raise

    async def pause(self, thread: int | None = None) -> None:
        """Ask for a pause. Only the debugger's `stopped` event changes the state."""
        if self.state != "running":
            return
        if thread is None:
            threads = await self.link.dialect.threads()
            thread = threads[0].id if threads else 0
        if self.state == "running":
            self.pause_pending = True
            if self._settling is None:
                await self.link.dialect.request("pause", {"threadId": thread})

    async def sample(self, seconds: float) -> list[Thread]:
        """Every thread's stack, from a pause that is over before anyone sees it."""
        threads = await self.link.dialect.threads()
        if self.state != "running":
            return []
        stacks: list[Thread] = []
        self._stops.sample = stacks
        await self.link.dialect.request("pause", {"threadId": threads[0].id if threads else 0})
        await self.debugger.until(lambda: stacks or self.state != "running", seconds)
        return stacks

    def _wanted_breakpoints(self) -> list[Breakpoint]:
        wanted = [*filter(self.link.dialect.covers, self.debugger.store), *self.own_breakpoints]
        limits = self.debugger.limits()
        # allowed_paths binds the agent, and not the person who shares a session.
        return [one for one in wanted if self.link.shared or limits.allows(one.path)]

    async def _verify_attach(self, target: Attach) -> None:
        threads: list[Thread] = []
        with anyio.move_on_after(target.verify_timeout):
            while not threads:
                with suppress(UserError):
                    threads = await self.link.dialect.threads()
                await anyio.sleep(0 if threads else 0.05)
        if not threads:
            raise UserError(
                f"{self.link.adapter} connected, but saw no threads within "
                f"{target.verify_timeout:g} s. Check the target, or raise verify_timeout."
            )
        if target.stop_on_entry:
            await self.pause(threads[0].id)

    def _concerns_the_stop(self, continued: Json) -> bool:
        stop = self.last_stop if self.state == "paused" else None
        other_thread = stop and continued.get("threadId", stop.thread) != stop.thread
        return not (other_thread and continued.get("allThreadsContinued") is False)

    def _mark_running(self) -> None:
        if self._settling:
            self._settling.cancel()
            self._settling = None
        self._stopped_events.clear()
        if self.state == "paused":
            self.state = "running"
            self.debugger.notify()

    async def _settle(self, scope: anyio.CancelScope) -> None:
        """Turn `stopped` events into one stop, or resume if none of them deserves it."""
        with scope:
            stop, stopped = None, {}
            while self._stopped_events and stop is None:
                stopped = self._stopped_events.popleft()
                stop = await self._stops.read(stopped)
            self._settling = None
            if stop:
                self._drop_goals()
                self.last_stop, self.state, self.active_at = stop, "paused", time.monotonic()
                self.pause_pending = self.stepping = False
            else:
                await self._pass_over(stopped["threadId"])
            self.debugger.notify()

    def _drop_goals(self) -> None:
        """A breakpoint that was only somewhere to run to is over at the first stop."""
        if any(breakpoint.once for breakpoint in self.own_breakpoints):
            self.own_breakpoints[:] = [own for own in self.own_breakpoints if not own.once]
            self.debugger.sync_breakpoints_soon()

    async def _pass_over(self, thread: int) -> None:
        with suppress(UserError):
            await self.link.dialect.request("continue", {"threadId": thread})
            if self.pause_pending:
                await self.pause(thread)


def _explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, UserError):
        return str(error)
    log.error("A session failed", exc_info=error)
    return f"an internal error ({error!r}); `debug-mcp logs` has the details"
