"""The past of a run behind the same seam as the present, so that the same tools read both."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, NoReturn

from debug_mcp_common.errors import BadInput, Refused, did_you_mean
from debug_mcp_daemon import valuepath
from debug_mcp_daemon.model import (
    Breakpoint,
    Debuggee,
    Frame,
    Locals,
    Motion,
    Query,
    Stop,
    Thread,
    Value,
    Values,
    events,
)
from debug_mcp_daemon.model.program import stop_numbers
from debug_mcp_daemon.recording import walking
from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.moments import Lookup, Moment
from debug_mcp_daemon.recording.origins import Origins
from debug_mcp_daemon.recording.past import Past

_PAGE_CHARS = 2000


class Replay(Debuggee):
    """It stands before a line, as a paused program does. `arrive` returns to the present."""

    step: Step

    def __init__(self, past: Past, live: Debuggee, thread: int, arrive: Callable[[], None]) -> None:
        self.past, self._live, self._thread, self._arrive = past, live, thread, arrive
        self.info, self.bound, self.values = live.info, live.bound, _Values(self)
        self.stack_of_calls: list[tuple[Invocation, int]] = []

    async def go_to(self, step: Step, reason: str, hits: Sequence[int] = ()) -> None:
        self.step, self.stack_of_calls = step, walking.stack(self.past, step)
        frames = await self.stack(self._thread)
        stop = Stop(next(stop_numbers), reason, self._thread, frames, breakpoints=[*hits])
        stop.locals, stop.past = (await self.values.locals(frames[0])).variables, step.call.id
        self.emit(events.Stopped(stop))

    def moment(self, frame: Frame) -> Moment:
        return Moment(self.stack_of_calls[frame.id][0], self.step.begin)

    @property
    def here(self) -> Moment:
        return Moment(self.step.call, self.step.begin, self.step)

    async def resume(self, motion: Motion) -> None:
        await self.move(self.here, motion)

    async def move(self, start: Moment, motion: Motion, goal: Breakpoint | None = None) -> None:
        if motion.kind in ("jump", "reenter"):
            self._refuse()
        reason, hits = "step", list[Breakpoint]()
        if motion.kind == "continue":
            wanted = [bound.breakpoint for bound in self.bound.values()]
            wanted += [goal] if goal else []
            step, hits = walking.to_breakpoint(self.past, start, wanted, motion.backward)
            hits = [hit for hit in hits if hit is not goal]
            reason = "breakpoint" if hits else "arrived"
            for hit in hits:
                if hit.condition or hit.hit_condition:
                    self.emit(
                        events.Noted(f"breakpoint {hit.id}'s condition is not tested in the past")
                    )
        elif motion.backward:
            step = walking.back(self.past, start)
        else:
            step = walking.forward(self.past, self.step, motion.kind)
        if step is None and motion.backward:
            step, reason = walking.first(self.past, start), "the start of the recording"
        if step:
            await self.go_to(step, reason, [hit.id for hit in hits])
        else:
            self._arrive()

    async def stack(self, thread: int) -> list[Frame]:
        return [
            Frame(index, call.name, call.module.path, line)
            for index, (call, line) in enumerate(self.stack_of_calls)
        ]

    async def threads(self) -> list[Thread]:
        return [Thread(self._thread, "in the past", await self.stack(self._thread))]

    async def peek(self, may_pause: bool = False) -> list[Thread]:
        return []

    async def pause(self, thread: int | None) -> None:
        """It never runs."""

    async def evaluate(
        self, frame: Frame, text: str, context: str | None, may_move: bool, seconds: float
    ) -> Value:
        return await self.values.evaluate(frame, text)

    async def run(self, label: str) -> None:
        self._refuse()

    async def end(self, terminate: bool) -> None:
        await self._live.end(terminate)

    async def again(self) -> Debuggee:
        return await self._live.again()

    def covers(self, breakpoint: Breakpoint) -> bool:
        return self._live.covers(breakpoint)

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        self._live.set_breakpoints(breakpoints)

    async def apply_breakpoints(self) -> None:
        await self._live.apply_breakpoints()

    async def watch(self, breakpoint: Breakpoint, frame: Frame) -> None:
        raise Refused(
            f'This is the past. why expression="{breakpoint.variable}" finds its writers.'
        )

    def tracing(self, raises_in: Frame | None) -> AbstractAsyncContextManager[bool]:
        self._refuse()

    async def request(self, command: str, arguments: dict[str, Any]) -> dict[str, Any]:
        self._refuse()

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        await self._live.send_input(text, eof, interrupt)

    def _refuse(self) -> NoReturn:
        raise Refused("This is the past, which can only be read. continue_execution leaves it.")


class _Values(Values):
    def __init__(self, replay: Replay) -> None:
        self._replay, self._past = replay, replay.past

    async def scopes(self, frame: Frame) -> list[str]:
        return ["locals", "globals"]

    async def locals(self, frame: Frame) -> Locals:
        return Locals([*self._variables(frame, "locals", 2)])

    async def read(self, frame: Frame, query: Query) -> Value:
        scope = (query.scope or "locals").lower()
        if scope not in (scopes := await self.scopes(frame)):
            raise BadInput(f"There is no scope {query.scope!r}.{did_you_mean(scope, scopes)}")
        if query.path:
            value = self._find(frame, valuepath.join(*query.path), query.depth)
        else:
            value = Value(scope, "", children=[*self._variables(frame, scope, query.depth - 1)])
        if value.children is not None:
            end = query.start + (query.count or 50)
            if cut := len(value.children[end:]):
                value.more, value.next = cut + (value.more or 0), end
            elif value.more:
                value.value, value.more = f"{value.value} ({value.more} more were not kept)", None
                value.children.append(Value("...", "the rest was not kept"))
                end += 1
            value.children = value.children[query.start : end]
        return value

    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        return self._find(frame or Frame(0, "", None, 0), text, 0)

    async def lacks(self, frame: Frame, text: str) -> set[str]:
        return set()

    def _find(self, frame: Frame, text: str, depth: int) -> Value:
        moment = self._replay.moment(frame)
        seen = Lookup(self._past, Origins(self._past), moment).find(text).value
        return self._past.showing.value(text, seen, moment.before, depth, _PAGE_CHARS)

    def _variables(self, frame: Frame, scope: str, depth: int) -> Iterator[Value]:
        call, before, _ = self._replay.moment(frame)
        sightings = self._past.sightings
        is_global = scope == "globals"
        names = sorted(call.module.scopes[0].own) if is_global else [*call.stores, *call.owners]
        for name in dict.fromkeys(names):
            store = (
                sightings.global_store(call.module, name, before)
                if is_global
                else sightings.store(call, name, before)
            )
            seen = sightings.value(store)
            if (
                store is not None
                and "@" not in name
                and (
                    seen
                    or self._past.timeline.site(store).kind
                    not in ("deletion", "definition", "import")
                )
            ):
                yield self._past.showing.value(name, seen, before, depth)
