"""The one place that decides whether a stop is seen.

A `stopped` event is a halt of one thread. The loop's task judges halts in turn. It shows the first
that someone wants, and the rest wait for the next motion. Only when none is left does the program
move, so no hit is lost. Other tasks only leave the loop a wish, and wake it.
"""

import logging
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import anyio

from debug_mcp_common.errors import Disconnected, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.capture import StopReader
from debug_mcp_daemon.dap.client import Halt
from debug_mcp_daemon.dap.hits import Hits
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.dap.stepping import MAX_PARTS, REQUESTS, Asked, Step, StepRules
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Motion, Stop, Thread
from debug_mcp_daemon.model.events import Noted, Pausing, Resumed, Stopped
from debug_mcp_daemon.racing import Changes

MAX_HALTS = 10_000
# How long an event may trail the response that implies it.
LATE_SECONDS = 0.5
REPAUSE_SECONDS = 0.005

log = logging.getLogger(__name__)


@dataclass
class _Order:
    """A motion that was asked for, until the debugger takes it or a stop overtakes it."""

    motion: Motion
    stop: Stop
    is_sent: bool = False
    error: UserError | None = None
    settled: anyio.Event = field(default_factory=anyio.Event)


class StopLoop:
    def __init__(self, link: Link, rules: StepRules, hits: Hits, reader: StopReader) -> None:
        self._link, self._client, self._bindings = link, link.client, link.bindings
        self._rules, self._hits, self._reader = rules, hits, reader
        self.shown: Stop | None = None
        self._halts: deque[Halt] = deque(maxlen=MAX_HALTS)
        # By thread, since the program last ran. It is halted while there are any.
        self._judged: dict[int, Halt] = {}
        self._earlier: dict[int, Halt] = {}
        self._order: _Order | None = None
        self._motion: Motion | None = None
        self._step: Step | None = None
        self._next_leg: str | None = None
        self._pausing = False
        self._missed_pauses = 0
        self._sample: list[Thread] | None = None
        # A sample's pause may land after another halt has served it, or after it was given up.
        self._is_owed_a_pause = False
        # A raw request may have moved the program, and an event may have hinted that it did.
        self._commanded = self._in_doubt = False
        self._work = anyio.CancelScope()
        changes = Changes()
        self._until, self._notify = changes.until, changes.notify
        self._is_busy = False
        self._driving = 0

    # From the debugger

    def on_stopped(self, halt: Halt) -> None:
        if self.shown and self._commanded:
            self.on_moved()
        self._in_doubt |= bool(self.shown) and halt.thread in self._judged
        self._halts.append(halt)
        self._wake()

    def on_continued(self) -> None:
        """It may be late, or about one thread, so it is only a hint."""
        for halt in (*self._halts, *self._judged.values()):
            halt.may_be_over = True
        if self._judged:
            self._in_doubt = True
            self._wake()

    def on_moved(self) -> None:
        """Someone else has resumed the program."""
        self._work.cancel()
        self._halts.clear()
        self._forget_stop()

    # From callers

    async def resume(self, motion: Motion) -> None:
        if not self.shown or self._link.is_lost:
            return self._link.emit(Resumed())  # its end is on the way
        order = self._order = _Order(motion, self.shown)
        self._motion, self.shown, self._commanded = motion, None, False
        if motion.kind in ("over", "into", "out") and not motion.backward:
            thread = order.stop.thread if motion.thread is None else motion.thread
            self._step = Step(motion.kind, thread, order.stop.frames)
        self._link.emit(Resumed(stepping=motion.kind != "continue"))
        self._wake()
        await order.settled.wait()
        if order.error:
            raise order.error
        return None

    async def pause(self, thread: int | None) -> None:
        if not self.shown:
            self._pausing = True
            self._link.emit(Pausing())
            await self._interrupt(thread)

    async def sample(self, seconds: float) -> list[Thread]:
        """Every thread's stack, from a halt that is over before anyone sees it."""
        stacks = self._sample = [] if self._sample is None else self._sample
        try:
            with tolerated():
                await self._interrupt(None)
            await self._until(lambda: self._sample is not stacks or self.shown, seconds)
        finally:
            self._end_sample(stacks)
        return stacks

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        """Around a command that may move the program. Leaving waits until that is known."""
        self._commanded = True
        self._is_owed_a_pause = False  # the command may be a pause, and that one must be shown
        try:
            yield
        finally:
            self._in_doubt = bool(self.shown)
            self._wake()
            await self._until(lambda: not self._is_busy, 4 * LATE_SECONDS)

    # The loop's task

    async def run(self) -> None:
        try:
            async with anyio.create_task_group() as self._tasks:
                while True:
                    await self._until(lambda: self._is_busy)
                    with anyio.CancelScope() as self._work:
                        await self._advance()
        finally:
            self._link.is_lost = True
            self._settle_order()

    async def _advance(self) -> None:
        if self.shown and self._in_doubt:
            await self._check(self.shown)
        elif self._halts and not self.shown:
            if stop := await self._judge(self._halts.popleft()):
                await self._show(stop)
        elif self._judged and not self.shown:
            await self._move_on()
        else:
            self._is_busy = False
            self._notify()

    async def _check(self, stop: Stop) -> None:
        self._in_doubt, commanded = False, self._commanded
        frames = await self._reader.stack(stop.thread)
        if frames == stop.frames or self.shown is not stop or self._link.is_lost:
            return
        self._forget_stop()
        # A command such as GDB's `return` moves the program with no event.
        if commanded and frames and not await self._until(lambda: self._halts, LATE_SECONDS):
            self._halts.append(Halt(stop.thread, "step"))

    async def _judge(self, halt: Halt) -> Stop | None:
        if not halt.names_its_thread:
            halt.thread = await self._reader.first_thread()
        if halt.thread in self._judged and not halt.is_ours:
            log.info("Passed over a second stop of thread %s", halt.thread)
            return None
        is_first = not self._judged
        self._judged.setdefault(halt.thread, halt)
        if self._earlier.get(halt.thread) == halt:  # if it is a copy, the motion must begin first
            await self._until(lambda: not self._driving, LATE_SECONDS)
        # Whatever the debugger announced with this halt arrives before the answer.
        stop = Stop(0, halt.reason, halt.thread, await self._reader.stack(halt.thread))
        if self._is_outdated(halt, stop.frames):
            log.info("Passed over a late stop of thread %s", halt.thread)
            del self._judged[halt.thread]
            self._tasks.start_soon(self._interrupt_again, halt.thread)
            return None
        if is_first:
            with tolerated():
                self._halts += await self._rules.review([halt, *self._halts], self._bindings.live)
        step = self._step if self._step and self._step.leg else None
        own = next((other for other in self._halts if step and other.thread == step.thread), None)
        if own and own.thread not in self._judged:  # the step may be over, and its end comes first
            self._halts.remove(own)
            self._halts.extendleft([self._judged.pop(halt.thread), own])
            return None
        halt.top, stop.reason = stop.frames[:1], halt.reason
        step = step if step and step.thread == halt.thread else None
        return stop if await self._is_wanted(halt, stop, step, is_first) else None

    def _is_outdated(self, halt: Halt, frames: list[Frame]) -> bool:
        """Whether it tells of a stop that is over: the event came late, or came twice."""
        earlier = self._earlier.get(halt.thread)
        is_repeat = earlier == halt and bool(earlier and earlier.top)
        if halt.is_ours or not (is_repeat or halt.may_be_over):
            return False
        if not frames or any(other.thread == halt.thread for other in self._halts):
            return True
        others_halted = bool(self._halts) or len(self._judged) > 1
        has_left = is_repeat and bool(earlier and earlier.top != frames[:1])
        return others_halted and has_left and self._bindings.are_elsewhere(halt, frames[0])

    def _is_the_owed_pause(self, halt: Halt, frames: list[Frame]) -> bool:
        is_expected = self._is_owed_a_pause and halt.reason == "pause"
        return is_expected and not self._rules.has_paused_itself(frames)

    async def _is_wanted(self, halt: Halt, stop: Stop, step: Step | None, is_first: bool) -> bool:
        """`step` is the one that this thread is taking."""
        if is_owed := self._is_the_owed_pause(halt, stop.frames):
            self._is_owed_a_pause = False
        if self._missed_pauses < MAX_PARTS:
            asked = "pause" if is_owed else self._asked
            halt.is_stray |= self._rules.is_stray(halt, stop.frames, asked)
        if halt.is_stray or (is_owed and not self._pausing):
            return False
        if step and halt.is_ours and not (stop.frames or self._pausing):
            self._step, self._motion = None, Motion()  # its thread has ended
            return False
        at_a_breakpoint = "breakpoint" in halt.reason
        landed = halt.reason == "step" and not halt.is_ours
        is_same_hit = step and at_a_breakpoint and step.is_in_its_own_line(stop.frames)
        if not (is_same_hit or (step and halt.is_ours)):
            verdict = await self._hits.judge(halt, stop, ends_a_step=bool(step))
            # A pause is announced once for each thread by some, and is worth one stop.
            is_news = (is_first or at_a_breakpoint) and not (step and landed)
            if verdict or (verdict is None and is_news):
                return True
        stop.reason = "pause" if self._pausing else "step"
        if step and not self._pausing:
            with tolerated():
                self._next_leg = await step.next_request(self._rules, stop.frames, landed)
            return self._next_leg is None
        # A motion that the host cannot take up again, such as a jump, ends here.
        return self._pausing or (self._asked == "step" and not (self._step or self._unsent))

    async def _move_on(self) -> None:
        """Nobody wants the program where it is."""
        step, order, motion = self._step, self._unsent, self._motion or Motion()
        last = list(self._judged.values())[-1]
        if self._pausing and not last.is_stray:
            self._halts.append(Halt(last.thread, "pause", is_ours=True))
            return
        if (stacks := self._sample) is not None and not last.is_stray:
            with tolerated():
                stacks += await self._client.stacks()
            self._end_sample(stacks)
            return
        if step and step.leg and not self._next_leg:  # another thread has interrupted it
            self._halts.append(Halt(step.thread, "step", is_ours=True))
            return
        await self._bindings.apply(if_changed=True)
        thread = step.thread if step else order.stop.thread if order else last.thread
        request = self._next_leg or REQUESTS[motion.kind if order else "continue", motion.backward]
        if step and order and not step.leg:
            if thread != order.stop.thread:
                step.origin = await self._reader.stack(step.thread)
            try:
                self._next_leg = await step.next_request(self._rules, step.origin, landed=False)
            except UserError as error:
                self._refuse(order, error)
            return
        if self._halts or (self._wants_a_halt and not last.is_stray):
            return
        if order:
            order.is_sent = True
        arguments = {"threadId": thread if motion.thread is None else motion.thread}
        self._earlier, self._judged, self._next_leg = self._earlier | self._judged, {}, None
        self._in_doubt, self._driving = False, self._driving + 1
        repause = self._wants_a_halt
        self._tasks.start_soon(self._drive, request, arguments | motion.options, order, repause)

    async def _drive(
        self, request: str, arguments: Json, order: _Order | None, repause: bool
    ) -> None:
        """In a task of its own, since the next stop may come ahead of the response."""
        before = self._earlier
        try:
            await self._client.request(request, arguments)
        except UserError as error:
            log.info("%s failed: %s", request, error)

            def has_moved() -> bool:
                return bool(self._halts or self._judged) or self._earlier is not before

            # A program that ends takes the response with it.
            if not (await self._until(has_moved, LATE_SECONDS) or isinstance(error, Disconnected)):
                if order:
                    return self._refuse(order, error)
                self._link.emit(Noted(f"it could not be resumed: {error}"))
                self._pausing = True
                self.on_stopped(Halt(arguments["threadId"], "pause", is_ours=True))
        finally:
            self._driving -= 1
            self._notify()
        if order is self._order:
            self._settle_order()
        if repause:
            self._missed_pauses += 1
            await self._interrupt_again(arguments["threadId"])
        return None

    async def _show(self, stop: Stop) -> None:
        await self._reader.complete(stop, self._step)
        self._pausing, self._missed_pauses, self._commanded = False, 0, False
        if not self._link.is_lost:
            self._stand_at(stop)

    def _refuse(self, order: _Order, error: UserError) -> None:
        order.error = error
        self._judged.setdefault(order.stop.thread, Halt(order.stop.thread, order.stop.reason))
        self._stand_at(order.stop)

    def _stand_at(self, stop: Stop) -> None:
        self.shown, self._step, self._next_leg = stop, None, None
        self._link.emit(Stopped(stop))
        self._settle_order()
        self._notify()

    def _forget_stop(self) -> None:
        was_shown, self.shown, self._judged = self.shown, None, {}
        self._motion = self._step = self._next_leg = None
        self._commanded = self._in_doubt = False
        self._settle_order()
        if was_shown:
            self._link.emit(Resumed())

    def _settle_order(self) -> None:
        if order := self._order:
            self._order = None
            order.settled.set()

    def _end_sample(self, stacks: list[Thread]) -> None:
        if self._sample is stacks:
            self._sample, self._missed_pauses = None, 0
            self._notify()

    async def _interrupt(self, thread: int | None) -> None:
        """A program that is halted needs no request: the loop will not let it go."""
        if thread is None:
            threads = await self._client.threads()
            thread = threads[0].id if threads else 0
        await self._until(lambda: not self._driving, LATE_SECONDS)
        if self._wants_a_halt and not (self.shown or self._halts or self._judged):
            self._is_owed_a_pause |= not self._pausing
            await self._client.request("pause", {"threadId": thread})

    async def _interrupt_again(self, thread: int) -> None:
        """After a halt that would have served for the pause, had it not been stray or late."""
        if self._wants_a_halt:
            await anyio.sleep(REPAUSE_SECONDS)
            with tolerated():
                await self._interrupt(thread)

    @property
    def _wants_a_halt(self) -> bool:
        return self._pausing or self._sample is not None

    @property
    def _unsent(self) -> _Order | None:
        return self._order if self._order and not self._order.is_sent else None

    @property
    def _asked(self) -> Asked:
        if self._pausing:
            return "pause"
        if self._motion is None:
            return None
        return "continue" if self._motion.kind == "continue" else "step"

    def _wake(self) -> None:
        self._is_busy = True
        self._notify()
