"""Steps through one call of a function, so that the agent need not."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import anyio

from debug_mcp_daemon.debugging.changes import changes
from debug_mcp_daemon.debugging.model import Frame, Raised, Stop, Value
from debug_mcp_daemon.debugging.placements import short_name
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.source import line_at
from debug_mcp_registry.errors import UserError

_SIGNATURE_LINES = 40


@dataclass
class Step:
    """A call, a line that ran, or a call's end. `depth` counts recursive calls."""

    depth: int
    line: int | None = None
    arguments: list[Value] | None = None
    changed: list[Value] | None = None
    raised: Raised | None = None
    ended: bool | None = None
    returned: Value | None = None


@dataclass
class _Call:
    height: int
    values: list[Value]
    current: Step
    # The exception that may be on its way out of this call.
    raised: Raised | None = None


@dataclass
class CallRecorder:
    session: Session
    entry: Stop
    watch: tuple[str, ...]
    steps: list[Step] = field(default_factory=list)
    _calls: list[_Call] = field(default_factory=list)

    @property
    def function(self) -> Frame:
        return self.entry.frames[0]

    @property
    def finished(self) -> bool:
        return not self._calls

    async def run(self, max_steps: int, deadline: float) -> None:
        """Until the call ends, the program does, or a limit is reached."""
        session = self.session
        async with self._seeing_everything():
            height = len(await session.link.dialect.stack(self.entry.thread))
            await self._enter(self.entry, height)
            command = "next"
            for _ in range(max_steps):
                await session.resume(command)
                left = deadline - anyio.current_time()
                await session.debugger.until(lambda: session.state != "running", left)
                if session.state != "paused":
                    return
                stop = session.paused_stop("trace")
                if stop.thread != self.entry.thread or stop.reason == "pause" or not stop.frames:
                    return
                await self._take(stop, came_back=command == "stepOut")
                is_fatal = stop.exception and not self._catches_exceptions
                if self.finished or is_fatal or left <= 0:
                    return
                command = self._next_command(stop)

    @property
    def _catches_exceptions(self) -> bool:
        # The filters of a session that the person started are theirs, and cannot be read back.
        return self.session.link.dialect.steps_past_exceptions and bool(self.session.exception_mode)

    @asynccontextmanager
    async def _seeing_everything(self) -> AsyncIterator[None]:
        session, dialect = self.session, self.session.link.dialect
        try:
            if self._catches_exceptions:
                await session.break_on_exceptions("all")
            await dialect.step_in_libraries(True)
            yield
        finally:
            with anyio.move_on_after(2, shield=True), suppress(UserError):
                await dialect.step_in_libraries(False)
                if self._catches_exceptions and session.exception_mode:
                    await session.break_on_exceptions(session.exception_mode)

    async def _take(self, stop: Stop, came_back: bool) -> None:
        height, top = len(stop.frames), stop.frames[0]
        is_traced = (top.function, top.path) == (self.function.function, self.function.path)
        while self._calls and height < self._calls[-1].height + (not is_traced):
            self._leave(stop.returned)
            came_back = True
        if self.finished:
            return
        call = self._calls[-1]
        if stop.exception:
            call.raised = call.current.raised = stop.exception
        if height > call.height:
            if is_traced:
                await self._enter(stop, height)
            return
        values = await self._values(stop)
        if changed := changes(call.values, values):
            call.current.changed = [*(call.current.changed or ()), *changed]
        call.values = values
        if top.line != call.current.line or not (
            came_back or stop.exception or call.current.raised
        ):
            self._begin_line(call, top.line)

    async def _enter(self, stop: Stop, height: int) -> None:
        values = await self._values(stop)
        self.steps.append(
            Step(len(self._calls), arguments=self._arguments(values, stop.frames[0].line))
        )
        first = Step(len(self._calls), stop.frames[0].line)
        if not self._is_signature(stop.frames[0].line):
            self.steps.append(first)
        self._calls.append(_Call(height, values, first))

    def _arguments(self, values: list[Value], line: int) -> list[Value]:
        """Debuggers list the locals too, still holding garbage. The signature tells them apart."""
        values = [value for value in values if not value.outer]
        above = range(line, max(0, line - _SIGNATURE_LINES), -1)
        start = next((number for number in above if self._names_function(number)), None)
        if start is None or self._is_signature(line):
            return values
        words = re.findall(r"[\w$]+", " ".join(map(self._text, range(start, max(line, start + 1)))))
        named = [value for value in values if value.name in (*words, *self.watch, "self", "this")]
        return sorted(named, key=lambda value: [*words, value.name].index(value.name))

    def _begin_line(self, call: _Call, line: int) -> None:
        call.current = Step(call.current.depth, line)
        if not self._is_last_brace(line):
            self.steps.append(call.current)
        # An exception may pass through `finally` lines on its way out, but not through a return.
        if self._returns(line):
            call.raised = None

    def _leave(self, returned: Value | None) -> None:
        call = self._calls.pop()
        raised = None if returned else call.raised
        self.steps.append(Step(len(self._calls), ended=True, returned=returned, raised=raised))
        if raised and self._calls:
            self._calls[-1].raised = raised

    def _next_command(self, stop: Stop) -> str:
        if len(stop.frames) > self._calls[-1].height:
            return "stepOut"
        line = stop.frames[0].line
        if self._names_function(line) and not self._is_signature(line):
            return "stepIn"
        # Only a step out is sure to stop in the caller, and to bring the value back.
        is_leaving = self._returns(line) or self._is_last_brace(line)
        return "stepOut" if is_leaving and not self._calls[-1].current.raised else "next"

    async def _values(self, stop: Stop) -> list[Value]:
        values = list(stop.locals)
        for expression in self.watch:
            try:
                value = await self.session.link.dialect.values.evaluate(stop.frames[0], expression)
            except UserError as error:
                value = Value(expression, f"<{error}>")
            value.name = expression
            values = [*(other for other in values if other.name != expression), value]
        return values

    def _text(self, line: int) -> str:
        return line_at(self.function.path, line).rstrip()

    def _returns(self, line: int) -> bool:
        return bool(re.match(r"\s*return\b", self._text(line)))

    def _is_last_brace(self, line: int) -> bool:
        return self._text(line) == "}"

    def _names_function(self, line: int) -> bool:
        name = re.escape(short_name(self.function.function))
        return bool(re.search(rf"\b{name}\s*\(", self._text(line)))

    def _is_signature(self, line: int) -> bool:
        """Some debuggers stop on a function's first line, before any of it has run."""
        return bool(re.match(r"\s*(@|(async )?def |func )", self._text(line)))
