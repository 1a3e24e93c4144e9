"""Steps through one call of a function, so that the agent need not."""

import re
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import anyio

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.model import (
    Breakpoint,
    Frame,
    Motion,
    MotionKind,
    Outline,
    Raised,
    Stop,
    Value,
    short_name,
)
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.changes import changes
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.sessions import Sessions
from debug_mcp_daemon.source import line_at

# Debuggers stop at the end of a block, even of one that was passed over. Nothing there runs.
_NO_CODE = re.compile(r"(?:[\s{}\]);,]|\b(?:begin|end|else|switch)\b)*(//.*|#.*|/\*.*\*/)?")
_DECLARES = r"^\s*(?!(return|if|unless|while|match|for|await|else|yield|puts|p)\b)(\w+[\s*&]+)+"
# Ruby gives these frames of their own, though nothing has called them.
_HANDLERS = ("rescue in ", "ensure in ")
_SUSPENDS = re.compile(r"\b(await|yield)\b")


@dataclass
class Step:
    """A call, a line that ran, or a call's end. `depth` counts recursive calls and closures."""

    depth: int
    line: int | None = None
    arguments: list[Value] | None = None
    changed: list[Value] | None = None
    raised: Raised | None = None
    ended: bool | None = None
    returned: Value | None = None
    # The name of the one that is called, if that is not the traced function.
    closure: str | None = None


@dataclass
class _Closure:
    """A call of a function that is written inside the traced one."""

    height: int
    # The row that it interrupts, and the variables that there were before it.
    caller: Step
    outside: set[tuple[str, int | None]]
    is_returning: bool = False


@dataclass
class _Call:
    height: int
    values: list[Value]
    # The row that gets what changes next, and where in its line the program has been.
    current: Step
    positions: set[int]
    # Of its own frame, while a closure's lines may be the ones that run.
    line: int
    # The exception that may be on its way out of this call.
    raised: Raised | None = None
    returning: Value | None = None
    # Whether the last stop was in a frame that it called.
    was_below: bool = False
    # Where each of the outline's switches begins.
    switches: dict[int, int] = field(default_factory=dict)
    closures: list[_Closure] = field(default_factory=list)
    # The line from which it last called a closure, or else `line`.
    calling: int = 0


@dataclass
class StepTracer:
    sessions: Sessions
    session: Session
    entry: Stop
    watch: tuple[str, ...]
    steps: list[Step] = field(default_factory=list)
    _calls: list[_Call] = field(default_factory=list)
    _height: int = 0

    def __post_init__(self) -> None:
        outline = self.entry.outline()
        self._is_outlined = outline is not None
        self._outline = outline or Outline(range(0), range(0))

    @property
    def function(self) -> Frame:
        return self.entry.frames[0]

    @property
    def finished(self) -> bool:
        return not self._calls

    async def run(self, max_steps: int, deadline: float) -> None:
        """Until the call ends, the program does, or a limit is reached."""
        session = self.session
        tracing = session.debuggee.tracing(raises_in=self.function)
        async with tracing as sees_exceptions, AsyncExitStack() as traps:
            for path, line in self._places_to_catch_it():
                trap = Breakpoint(path=path, line=line, condition=self._outline.guard)
                await traps.enter_async_context(waits.temporary(self.sessions, session, trap))
            # With libraries in view, the stack may be deeper than it was at the stop.
            await self._enter(self.entry, len(await session.debuggee.stack(self.entry.thread)))
            if self._is_outlined:
                found = await session.debuggee.values.locals(self.function)
                self.entry.is_on_last_line = found.is_on_last_line
            kind = self._next_motion(self.entry) if self._is_outlined else "over"
            for _ in range(max_steps):
                await session.resume(Motion(kind))
                left = deadline - anyio.current_time()
                await self.sessions.until(lambda: session.state != "running", left)
                stop = session.stop
                if not (stop and stop.frames) or stop.thread != self.entry.thread:
                    return
                if stop.reason == "pause":
                    return
                await self._take(stop, came_back=kind == "out")
                is_fatal = stop.reason == "exception" and not sees_exceptions
                if self.finished or is_fatal or left <= 0:
                    return
                kind = self._next_motion(stop)

    def _places_to_catch_it(self) -> list[tuple[Path | None, int]]:
        places = [(self.function.path, line) for line in self._outline.closures]
        callers = [frame for frame in self.entry.frames[1:] if not frame.library]
        if self._outline.loses_steps:
            places += [(it.path, it.line + 1) for it in callers if not self._is_traced(it)][:3]
        return places

    async def _take(self, stop: Stop, came_back: bool) -> None:
        height, top, call = len(stop.frames), stop.frames[0], self._calls[-1]
        is_traced = self._is_traced(top)
        # A step out has come to the middle of a call, whose start was passed over.
        is_midway, self._height = stop.reason == "step" and height < self._height, height
        is_caught = bool(stop.exception) and stop.reason != "exception"
        if is_caught:  # its handler is the caller of this frame
            if height <= call.height + 1:
                call.current.raised = stop.exception
            call.raised = stop.exception if height <= call.height else None
        is_suspended = self._outline.shows_results and _SUSPENDS.search(self._text(call.line))
        if is_traced and is_suspended and not (call.returning or call.was_below):
            call.height = height  # it was resumed from elsewhere
        while self._calls and self._has_ended(self._calls[-1], stop):
            self._leave(stop.returned)
            came_back = True
        if self.finished:
            return
        call = self._calls[-1]
        came_back, call.was_below = came_back or call.was_below, height > call.height
        if is_caught:
            call.raised = None
            return
        if stop.exception:
            call.raised = call.current.raised = stop.exception
        is_inner = self._is_in_a_closure(stop)
        if height > call.height and not is_inner:
            for closure in call.closures:
                closure.is_returning |= closure.height >= height
            if is_traced and not (stop.exception or stop.returning or is_midway):
                await self._enter(stop, height)
            elif call.raised and not (stop.exception or stop.returning):
                outline = stop.outline()
                if outline and not _is_cleanup(outline, top.line):  # the callee has handled it
                    call.raised = call.current.raised = None
            return
        values = await self._values(stop)
        if self._outline.nests_closures:
            self._leave_closures(call, height)
            is_new = not (call.closures and call.closures[-1].height == height)
            if is_inner and is_new and not top.function.startswith(_HANDLERS):
                self._enter_closure(call, stop, values)
                return
            if not is_new:
                call.closures[-1].is_returning = bool(stop.returning)
        _take_values(call, values, is_inner)
        # A stop in the middle of a line, or after it, is not that line running again.
        is_resumed = bool(came_back or stop.exception or stop.returning)
        if not is_inner:
            was_at, call.line, call.returning = call.line, top.line, stop.returning
            call.calling = top.line
            has_cleaned_up = stop.returning and _is_cleanup(self._outline, call.current.line or 0)
            is_tail = stop.returning and top.line in self._outline.return_tails
            if has_cleaned_up or is_tail or (is_resumed and was_at == top.line):
                return
        elif stop.returning:
            return
        elif stop.reason == "breakpoint":
            call.positions, is_resumed = {top.position}, False
        if top.line != call.current.line or not (is_resumed or self._goes_on(call, top)):
            self._begin_line(call, top)
        call.positions.add(top.position)

    def _enter_closure(self, call: _Call, stop: Stop, values: list[Value]) -> None:
        top, depth, outside = stop.frames[0], call.current.depth, set(map(_identity, call.values))
        # One step may run several lines of a statement.
        line = stop.frames[-call.height].line
        if not call.closures and line != (call.calling or call.line) and self._has_code(line):
            self.steps.append(Step(depth, line))
            call.calling = line
        call.values += [it for it in values if _identity(it) not in outside]
        _take_values(call, values, is_inner=True)
        call.closures.append(
            _Closure(len(stop.frames), call.current, outside, bool(stop.returning))
        )
        arguments = sorted((it for it in values if it.argument), key=lambda it: it.declared or 0)
        call.current = Step(depth + 1, arguments=arguments, closure=top.function)
        self.steps.append(call.current)
        self._begin_line(call, top)

    def _leave_closures(self, call: _Call, height: int) -> None:
        while call.closures and (
            call.closures[-1].is_returning or call.closures[-1].height > height
        ):
            closure = call.closures.pop()
            call.current = closure.caller
            call.values = [it for it in call.values if _identity(it) in closure.outside]

    def _has_ended(self, call: _Call, stop: Stop) -> bool:
        """A step from its very end may land in the next call, at the same height."""
        is_there = len(stop.frames) >= call.height and self._is_traced(stop.frames[-call.height])
        return bool(call.returning) or not is_there

    def _goes_on(self, call: _Call, top: Frame) -> bool:
        """Whether this stop is further along the line that was running, and not a new round."""
        loops = self._outline.loops
        may_repeat = loops is None or any(top.line in loop for loop in loops)
        return bool(call.current.raised) or not (may_repeat and top.position in call.positions)

    async def _enter(self, stop: Stop, height: int) -> None:
        values, top = await self._values(stop), stop.frames[0]
        depth = self._calls[-1].current.depth + 1 if self._calls else 0
        self.steps.append(Step(depth, arguments=self._arguments(values)))
        call = _Call(height, values, Step(depth), set(), top.line)
        call.returning = stop.returning
        self._calls.append(call)
        self._begin_line(call, top)

    def _arguments(self, values: list[Value]) -> list[Value]:
        """Debuggers list the locals too."""
        values = [value for value in values if not value.outer]
        if (words := self._outline.parameters) is None:
            return [value for value in values if value.argument is not False]
        named = [value for value in values if value.name in (*words, *self.watch, "self", "this")]
        return sorted(named, key=lambda value: [*words, value.name].index(value.name))

    def _begin_line(self, call: _Call, top: Frame) -> None:
        if top.line in self._outline.header or not self._has_code(top.line):
            return
        if switches := [lines for lines in self._outline.switches if lines.start == top.line]:
            if not any(call.current.line in lines for lines in switches):
                call.switches[top.line] = top.position
            elif call.switches.get(top.line) != top.position:
                return
        self._list_tests(call, top.line)
        call.current, call.positions = Step(call.current.depth, top.line), {top.position}
        self.steps.append(call.current)
        # An exception may pass through `finally` lines on its way out, but not through a return.
        is_cleanup = _is_cleanup(self._outline, top.line)
        if self._returns(top.line) or (self._is_outlined and not is_cleanup):
            call.raised = None

    def _list_tests(self, call: _Call, line: int) -> None:
        """Those of the loops that the program went round, or out of, on its way to this line."""
        last = call.current.line or 0
        jumps = set(re.findall(r"\b(?:break|return|redo|retry|throw)\b", self._text(last)))
        for test, body in self._outline.silent_tests:
            if last not in body or call.raised:
                continue
            goes_round = line == body.start and not jumps & {"redo", "retry"}
            if goes_round or not (line in body or jumps):
                self.steps.append(Step(call.current.depth, test))
            jumps.discard("break")

    def _leave(self, returned: Value | None) -> None:
        call = self._calls.pop()
        self._leave_closures(call, 0)
        self._list_tests(call, 0)
        if self._outline.shows_results:
            is_in_doubt = call.raised and call.returning and call.returning.absent
            returned = None if is_in_doubt else call.returning
        raised = None if returned else call.raised
        self.steps.append(Step(call.current.depth, ended=True, returned=returned, raised=raised))
        if raised and self._calls:
            self._calls[-1].raised = raised

    def _next_motion(self, stop: Stop) -> MotionKind:
        call, line = self._calls[-1], stop.frames[0].line
        if len(stop.frames) > call.height and stop is not self.entry:
            if stop.returning or not self._is_in_a_closure(stop):
                return "out"
            return "into" if call.closures and self._calls_itself(line) else "over"
        # Only a step out is sure to stop in the caller, and to bring the value back.
        if stop.returning:
            return "out"
        if self._calls_itself(line):
            return "into"
        if self._is_outlined:
            return "out" if stop.is_on_last_line or line in self._outline.exits else "over"
        return "out" if self._returns(line) and not call.current.raised else "over"

    def _calls_itself(self, line: int) -> bool:
        """Whether it may. A wrong answer costs a step, or leaves an inner call unopened."""
        call = rf"\b{re.escape(short_name(self.function.function))}\s*\("
        text = re.sub(rf"{_DECLARES}{call}", "", self._text(line))
        return bool(re.search(call, text)) and line not in self._outline.header

    def _is_traced(self, frame: Frame) -> bool:
        return (frame.function, frame.path) == (self.function.function, self.function.path)

    def _is_in_a_closure(self, stop: Stop) -> bool:
        """Whether it is in code that is written inside the function, and runs during this call."""
        top = stop.frames[0]
        is_inside = top.path == self.function.path and top.line in self._outline.lines
        above = stop.frames[: -self._calls[-1].height]
        # Above another call of the function, it has that call's variables.
        others = above if self._outline.nests_closures else above[:1]
        return is_inside and bool(above) and not any(map(self._is_traced, others))

    async def _values(self, stop: Stop) -> list[Value]:
        values = [self._placed(value, stop.frames[0]) for value in stop.locals]
        for expression in self.watch:
            try:
                value = await self.session.debuggee.values.evaluate(stop.frames[0], expression)
            except UserError as error:
                value = Value(expression, f"<{error}>")
            value.name = expression
            values = [*(other for other in values if other.name != expression), value]
        return values

    def _placed(self, value: Value, frame: Frame) -> Value:
        """A closure's parameter is not the function's variable of that name."""
        around = [it for it in self._outline.closure_parameters if frame.line in it[0]]
        # A line that begins a closure belongs to the code around it.
        around = [it for it in around if frame.line > it[0].start and not self._is_traced(frame)]
        for depth, (lines, words) in enumerate(reversed(around)):
            if value.name in words:
                place = lines.start << 8 | words.index(value.name)
                return replace(value, declared=place, argument=not depth)
        return replace(value, argument=False) if around else value

    def _text(self, line: int) -> str:
        return line_at(self.function.path, line).rstrip()

    def _returns(self, line: int) -> bool:
        return bool(re.match(r"\s*return\b", self._text(line)))

    def _has_code(self, line: int) -> bool:
        text = self._text(line)
        return not (text and self._is_outlined and _NO_CODE.fullmatch(text))


def _identity(value: Value) -> tuple[str, int | None]:
    return value.name, value.declared


def _take_values(call: _Call, values: list[Value], is_inner: bool) -> None:
    """Credits the current row with what changed, and remembers the variables that are hidden."""
    shown, names = set(map(_identity, values)), {value.name for value in values}
    if changed := changes([it for it in call.values if _identity(it) in shown], values):
        call.current.changed = [*(call.current.changed or ()), *changed]
    unseen = (it for it in call.values if _identity(it) not in shown)
    call.values = values + [it for it in unseen if is_inner or it.name in names]


def may_have_begun(entry: Stop, before: Stop | None) -> bool:
    """Whether a call of its function may have been under way, at an earlier stop or at none."""
    top, outline = entry.frames[0], entry.outline()
    if before is None or any(
        (f.function, f.path) == (top.function, top.path) for f in before.frames
    ):
        return True
    return any(_SUSPENDS.search(line_at(top.path, n)) for n in (outline.lines if outline else ()))


def _is_cleanup(outline: Outline, line: int) -> bool:
    return any(line in lines for lines in outline.cleanups)
