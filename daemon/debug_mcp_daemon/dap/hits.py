"""What a halt comes to: which breakpoints it hit, what they log, and whether it is a failure."""

import re

from debug_mcp_common.errors import UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.breakpoints.options import (
    LOG_MARK,
    WATCH_SEPARATOR,
    hit_passes,
    split_message,
)
from debug_mcp_daemon.dap.client import Halt, real_path
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import BoundBreakpoint, Frame, Raised, Stop
from debug_mcp_daemon.model.events import Logged, Noted, Printed
from debug_mcp_daemon.model.program import Change
from debug_mcp_daemon.safety.allowed_paths import OUTSIDE

# An assignment, an increment or a call, which must not be made twice.
_HAS_EFFECTS = re.compile(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--|\b(?!(len|strlen|strcmp)\()\w+\(")


class Hits:
    def __init__(self, link: Link, exceptions: ExceptionRules) -> None:
        self._link, self._exceptions = link, exceptions
        self._bindings, self._rules = link.bindings, link.bindings.rules

    async def judge(self, halt: Halt, stop: Stop, ends_a_step: bool) -> bool | None:
        """Whether to stop, with the reason put in `stop`. None if the halt is about neither."""
        top = stop.frames[0] if stop.frames else None
        reached = self._bindings.hit_by(halt, top)
        rounds = await self._bindings.rounds(halt, top)
        if ends_a_step and self._rules.mistakes_steps_for_hits:
            really = [hit for hit in reached if hit.hosted or await self._would_stop(hit, top)]
            if reached and not (reached := really):
                return False
        traps = [bound for bound in reached if bound in self._bindings.traps]
        own = [hit for hit in reached if hit not in (*traps, *rounds)]
        holding = [hit for hit in own if await self._holds(hit, top)]
        stop.breakpoints = [hit.breakpoint.id for hit in holding]
        if halt.reason == "exception" or traps or self._exceptions.is_trap(halt):
            stop.reason = "exception"
            try:
                stop.exception = await self._read_exception(halt, stop.frames)
            except UserError:
                stop.exception = Raised(halt.text or "exception", halt.description)
            # The person's filters made this stop, so it is theirs to judge.
            if stop.exception or self._link.info.exception_mode is None:
                return True
            if not holding:
                return False
        if not holding:
            return False if reached or self._bindings.were_removed(halt) else None
        stop.reason = "watchpoint" if holding[0].data_id else "breakpoint"
        stop.changes = [
            _change(raw) for raw in halt.changes if raw["breakpoint"] in stop.breakpoints
        ]
        if all(hit.breakpoint.once for hit in holding):
            stop.reason, stop.breakpoints = "arrived", []
            for error in filter(None, (hit.error for hit in holding)):
                self._link.emit(Noted(f"until: {error}"))  # it is gone before the report
        return True

    def take_output(self, text: str) -> None:
        """A breakpoint inside the debugger prints marks, so that its hits can be counted."""
        before, *marked = LOG_MARK.split(text)
        self._link.emit(Printed(before))
        for kind, number, line in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
            if bound := self._bindings.by_id.get(int(number)):
                bound.reached = True
                if kind == "hit":
                    self._log(bound, line.rstrip("\r\n"))
                elif kind == "error":
                    bound.error = line.strip()

    async def _read_exception(self, halt: Halt, frames: list[Frame]) -> Raised | None:
        raised = await self._exceptions.read(halt, frames)
        if raised and self._link.info.target.exception_types:
            with tolerated():  # in doubt, it stops
                return (
                    raised if await self._exceptions.is_of_a_wanted_type(raised, frames) else None
                )
        return raised

    async def _would_stop(self, bound: BoundBreakpoint, frame: Frame | None) -> bool:
        with tolerated():
            if (condition := bound.breakpoint.condition) and not bound.breakpoint.log_message:
                return await self._rules.holds(frame, condition)
        return not bound.breakpoint.log_message

    async def _holds(self, bound: BoundBreakpoint, frame: Frame | None) -> bool:
        # Only now is the file of a function's breakpoint known.
        if frame and not (self._link.info.shared or self._link.allowed().allows(frame.path)):
            bound.error = OUTSIDE
            return False
        change = None
        if bound.data_id and frame:
            if await self._rules.outlived_its_variable(bound.data_id):
                bound.unplaceable, bound.error = True, "it ended with its function"
                self._bindings.changed = True
                return False
            change = await self._rules.watched_change(bound.data_id, frame)
        was_proven = bound.proven
        stops = await self._apply_options(bound, frame)
        # The debugger may now be trusted with options that it was not before.
        self._bindings.changed |= bound.proven != was_proven
        if stops and change:
            self._link.emit(Logged(f"{bound.breakpoint.variable}: {' -> '.join(change)}"))
        return stops

    async def _apply_options(self, bound: BoundBreakpoint, frame: Frame | None) -> bool:
        """Those that the debugger did not. A condition that fails stops the program."""
        breakpoint = bound.breakpoint
        if not bound.hosted:
            await self._look_for_failure(bound, frame)
            bound.hits += not breakpoint.log_message  # a logpoint stops only when it fails
            bound.reached |= bool(bound.error)
            return True
        bound.reached = True
        if breakpoint.condition:
            try:
                holds = await self._rules.holds(frame, breakpoint.condition)
            except UserError as error:
                bound.error = f"its condition failed: {error}"
                bound.hits += not (breakpoint.log_message or breakpoint.watch)
                return True
            if not holds:
                bound.proven |= not breakpoint.log_message
                return False
        bound.passed += 1
        if breakpoint.hit_condition and not hit_passes(breakpoint.hit_condition, bound.passed):
            return False
        if breakpoint.watch:
            cells = [await self._show(bound, frame, watch) for watch in breakpoint.watch]
            self._log(bound, WATCH_SEPARATOR.join(cells))
        elif breakpoint.log_message:
            parts = split_message(breakpoint.log_message)
            parts[1::2] = [await self._show(bound, frame, part) for part in parts[1::2]]
            self._log(bound, "".join(parts))
        else:
            bound.hits += 1
        bound.proven = bound.error is None
        return not (breakpoint.watch or breakpoint.log_message)

    async def _look_for_failure(self, bound: BoundBreakpoint, frame: Frame | None) -> None:
        """A condition that has worked before may yet meet a null pointer."""
        condition = bound.breakpoint.condition
        may_have_failed = self._rules.stops_when_a_condition_fails and not self._link.info.shared
        if condition and may_have_failed and not _HAS_EFFECTS.search(condition):
            try:
                await self._rules.holds(frame, condition)
            except UserError as error:
                bound.error = f"its condition failed: {error}"

    async def _show(self, bound: BoundBreakpoint, frame: Frame | None, expression: str) -> str:
        try:
            return (await self._link.values.evaluate(frame, expression)).value
        except UserError as error:
            bound.error = f"{{{expression}}} failed: {error}"
            return "<error>"

    def _log(self, bound: BoundBreakpoint, line: str) -> None:
        bound.hits += 1
        bound.logged += 1
        if bound.breakpoint.record:
            bound.breakpoint.record(line.split(WATCH_SEPARATOR))
        else:
            self._link.emit(Logged(line))


def _change(raw: Json) -> Change:
    by = [place and Frame(0, place[2], real_path(place[0]), place[1]) for place in raw["by"]]
    return Change(raw["name"], raw["old"], raw["new"], by, raw.get("remark"))
