"""One program under one debugger, and the state that its events put it in.

Only its events, `run` and a visit to its past change that state. Tools ask and wait, and hold no
lock while they do, so a pause or a stop always gets through. Whatever goes wrong inside ends this
session and no other.
"""

from __future__ import annotations

import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Literal

import anyio

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.breakpoints.scopes import Scope
from debug_mcp_daemon.faults import explain, tolerated
from debug_mcp_daemon.model import Debuggee, Motion, Stop, events
from debug_mcp_daemon.model.debuggee import Swap
from debug_mcp_daemon.sessions.output import Output
from debug_mcp_daemon.source import lines_or_none

State = Literal["running", "paused", "exited"]
Tally = Literal["hits", "logged"]
END_SECONDS = 3.0
MAX_NOTES = 200
FAILURES_KEPT = 1000
KILLED = "killed while it was paused"
RESTARTED = "restarted"


class Session:
    def __init__(
        self,
        id: str,
        debuggee: Debuggee,
        scope: Scope,
        output: Output,
        parent: Session | None = None,
    ) -> None:
        self.id, self.debuggee, self.info = id, debuggee, debuggee.info
        self.output, self.parent = output, parent
        # Shared by the sessions of one launch, its family: a stop in one ends a wait on any.
        self.scope = scope
        self.root: Session = parent.root if parent else self
        self.has_had_children = False
        self.root.has_had_children |= parent is not None
        # By breakpoint. A pool may have more workers than are remembered.
        self._of_ended_children: Counter[tuple[int, Tally]] = Counter()
        self.started_at = time.time()
        self._swapped_at: dict[Path, float] = {}
        # A hash of each file that it has stopped in, as it was loaded.
        self._loaded_texts: dict[Path, int] = {}
        # When it last started, stopped or ended. Only a child's stops are news.
        self.active_at = 0.0 if parent else time.monotonic()

        self.state: State = "running"
        # What the start is waiting for. None once the program runs.
        self.starting: str | None = "starting"
        self.last_stop: Stop | None = None
        # The frame that the person selected, as (thread id, frame id).
        self.selected: tuple[int, int] | None = None
        self.pause_pending = False
        self.stepping = False
        # What an evaluation calls passes every breakpoint.
        self.has_evaluated = False
        self.exit_code: int | None = None
        self.signal: str | None = None
        # Why it ended, when the program did not end by itself; `failed` if a fault ended it.
        self.close_reason: str | None = None
        self.failed = False
        self.left_behind: list[str] = []
        self.unfollowed: str | None = None
        # None unless a test runner has finished, here or in a child.
        self.ran_a_test: bool | None = None
        self.notes: list[str] = []

        # Each hears of an event after the state has taken it in.
        self.listeners: list[Callable[[events.Event], None]] = []
        self._failures: deque[int] = deque(maxlen=FAILURES_KEPT)
        self._life = anyio.CancelScope()
        self._over = anyio.Event()
        # While it is in its past: the program itself, and the state and the stop that it is in.
        self._present: tuple[Debuggee, State, Stop | None] | None = None
        debuggee.emit = self._hear

    @property
    def stop(self) -> Stop | None:
        """The stop that it is paused at."""
        return self.last_stop if self.state == "paused" else None

    @property
    def past(self) -> str | None:
        """The recorded call that it stands in, if it is not in the present."""
        return self.stop.past if self.stop else None

    def count(self, breakpoint: int, what: Tally) -> int:
        """A child's count as its root's, once it has ended."""
        if self.parent and self._over.is_set():
            return 0
        bound = self.debuggee.bound.get(breakpoint)
        own: int = getattr(bound, what) if bound else 0
        return own + self._of_ended_children[breakpoint, what]

    async def run(self, prepare: Callable[[Session], Awaitable[None]] | None = None) -> None:
        try:
            with self._life:
                if prepare:
                    await prepare(self)
                await self.debuggee.run(self.id)
        except Exception as error:
            self._fail(error)
        finally:
            self.leave_past()
            is_explained = self.close_reason or self.signal or self.exit_code is not None
            if self.state == "paused" and not (is_explained or self.info.shared):
                self.close_reason = KILLED
            self.state, self.pause_pending = "exited", False
            self.active_at = 0.0 if self.parent else time.monotonic()
            if self.parent:
                for id, bound in self.debuggee.bound.items():
                    self.root._of_ended_children[id, "hits"] += bound.hits
                    self.root._of_ended_children[id, "logged"] += bound.logged
            self._over.set()

    async def end(
        self, terminate: bool | None, reason: str | None, children: Sequence[Session] = ()
    ) -> None:
        """End the program, or detach from it. Returns when nothing of the session is left."""
        self.leave_past()
        if self.state != "exited" and self.close_reason is None:
            terminate = not self.info.attached if terminate is None else terminate
            self.close_reason = reason or ("stopped" if terminate else "detached")
            # A caller that gives up must not leave the session half ended.
            with anyio.move_on_after(END_SECONDS, shield=True), tolerated(Exception):
                for child in children:
                    if terminate and self.info.is_launcher:
                        # They go with it. If one went first, it would start the next.
                        child.close_reason = child.close_reason or self.close_reason
                    else:
                        await child.end(terminate, reason)
                await self.debuggee.end(terminate)
            self._life.cancel()
        with anyio.move_on_after(4 * END_SECONDS):
            for each in (self, *children):
                await each._over.wait()

    def abandon(self, reason: str) -> None:
        """Its debugger is out of reach, so there is nobody to ask."""
        self.close_reason = self.close_reason or reason
        self._life.cancel()

    def paused_stop(self, action: str) -> Stop:
        if self.stop:
            return self.stop
        if self.state == "exited" and self.close_reason == "detached":
            raise Refused(f"Cannot {action}: {self.id} was detached. Use restart_debugging.")
        if self.state == "exited":
            reason = (self.close_reason or "").partition("\n")[0].rstrip(":")
            why = f" ({reason})" if self.failed or reason == KILLED else ""
            raise Refused(f"Cannot {action}: {self.id} has exited{why}. Use restart_debugging.")
        raise Refused(
            f"Cannot {action}: {self.id} is running. Use pause_execution or wait_for_stop first."
        )

    async def resume(self, motion: Motion | None = None) -> None:
        motion = motion or Motion()
        self.paused_stop("continue" if motion.kind == "continue" else "step")
        await self.debuggee.resume(motion)

    async def hot_swap(self) -> Swap:
        if self.state == "exited":
            self.paused_stop("swap code")
        began = time.time()
        if not (swap := await self.debuggee.hot_swap()):
            raise Refused("hot_swap needs a Java program that has started. Restart without it.")
        self._swapped_at |= dict.fromkeys(swap.files, began)
        for file in swap.files:
            self._loaded_texts[file] = hash(lines_or_none(file))
        return swap

    def is_edited(self, path: Path) -> bool:
        """Whether a file that it has stopped in may differ from the running code."""
        text = hash(lines_or_none(path))
        if self._swapped_at.get(path, self.started_at) < path.stat().st_mtime <= time.time():
            return self._loaded_texts.get(path) != text
        self._loaded_texts[path] = text
        return False

    async def pause(self, thread: int | None = None) -> None:
        if self.state == "running":
            await self.debuggee.pause(thread)

    async def apply_breakpoints(self) -> None:
        try:
            await self.debuggee.apply_breakpoints()
        except Exception as error:
            self._fail(error)

    def enter_past(self, replay: Debuggee) -> None:
        """Its next event says where in the past it stands."""
        self._present = self.debuggee, self.state, self.last_stop
        self.debuggee, replay.emit, self.state = replay, self._apply, "paused"

    def leave_past(self) -> None:
        if self._present:
            (self.debuggee, self.state, self.last_stop), self._present = self._present, None

    def select(self, thread: int, frame_id: int) -> None:
        self._apply(events.Selected(thread, frame_id))

    def note(self, text: str) -> None:
        self._apply(events.Noted(text))

    def _fail(self, error: Exception) -> None:
        reason = explain(error)
        if self.close_reason is None:
            self.close_reason, self.failed = reason, True
        self._life.cancel()

    def _hear(self, event: events.Event) -> None:
        if isinstance(event, events.Stopped | events.Resumed | events.Exited):
            self.leave_past()
        self._apply(event)

    def _apply(self, event: events.Event) -> None:
        match event:
            case events.Printed(bytes(chunk)):
                return self.output.write_bytes(chunk)
            case events.Printed(str(text)):
                return self.output.write(text)
            case events.Logged(line):
                return self.output.write_line(line)
            case events.Noted(text):
                self.notes = [*self.notes[-MAX_NOTES:], text]
            case _ if self.state == "exited":
                return None
            case events.Preparing(activity):
                self.starting = self.starting and activity
            case events.Started():
                self.starting = None
            case events.MovedOn():
                self.starting, self.pause_pending, self.stepping = "starting", False, False
            case events.Pausing():
                self.pause_pending = True
            case events.Stopped(stop):
                self.state, self.last_stop, self.active_at = "paused", stop, time.monotonic()
                self.pause_pending = self.stepping = False
                if stop.exception and not (stop.exception.test or stop.past):
                    self.root._failures.append(stop.likeness)
                    stop.exception.earlier = self.root._failures.count(stop.likeness) - 1
            case events.Resumed(stepping):
                self.state, self.stepping, self.selected = "running", stepping, None
            case events.Selected(thread, frame_id):
                self.selected = (thread, frame_id)
            # The code of a program that we killed says nothing.
            case events.Exited(code, signal) if not self.close_reason:
                self.exit_code, self.signal = code, signal
            case events.Unfollowed(why) if why != self.unfollowed:
                self.unfollowed = why
                self.note(why)
            case events.LeftBehind(names):
                self.left_behind = names
            case events.Tested(any_ran):
                self.root.ran_a_test = self.root.ran_a_test or any_ran
            case events.Dismissed(reason):
                self.close_reason = self.close_reason or reason
        for listener in list(self.listeners):
            listener(event)
        return None
