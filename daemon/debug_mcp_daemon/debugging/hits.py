"""Whether a breakpoint that was reached should stop the program, and what it logs."""

from debug_mcp_daemon.debugging.breakpoints import (
    LOG_MARK,
    WATCH_SEPARATOR,
    hit_passes,
    split_message,
)
from debug_mcp_daemon.debugging.dialect import Dialect
from debug_mcp_daemon.debugging.model import Frame
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.debugging.placements import Placement, Placements
from debug_mcp_registry.errors import UserError


class Hits:
    def __init__(self, dialect: Dialect, placements: Placements, output: Output) -> None:
        self._dialect = dialect
        self._placements = placements
        self._output = output

    async def stops(self, placement: Placement, frame: Frame | None) -> bool:
        change = None
        if placement.data_id and frame:
            if await self._dialect.outlived_its_variable(placement.data_id):
                placement.unplaceable, placement.error = True, "it ended with its function"
                return False
            change = await self._dialect.watched_change(placement.data_id, frame)
        stops = await self._apply_options(placement, frame)
        if stops and change:
            self._output.write_line(f"{placement.breakpoint.variable}: {' -> '.join(change)}")
        return stops

    async def _apply_options(self, placement: Placement, frame: Frame | None) -> bool:
        """Those that the debugger did not. A condition that fails stops the program."""
        breakpoint = placement.breakpoint
        if not placement.hosted:
            placement.hits += 1
            return True
        placement.reached = True
        if breakpoint.condition:
            try:
                value = await self._dialect.values.evaluate(frame, breakpoint.condition)
                holds = self._dialect.is_true(value)
            except UserError as error:
                placement.error = f"its condition failed: {error}"
                return True
            if not holds:
                placement.proven |= not breakpoint.log_message
                return False
        placement.passed += 1
        if breakpoint.hit_condition and not hit_passes(breakpoint.hit_condition, placement.passed):
            return False
        if breakpoint.watch:
            cells = [await self._show(placement, frame, watch) for watch in breakpoint.watch]
            self._log(placement, WATCH_SEPARATOR.join(cells))
        elif breakpoint.log_message:
            parts = split_message(breakpoint.log_message)
            parts[1::2] = [await self._show(placement, frame, part) for part in parts[1::2]]
            self._log(placement, "".join(parts))
        else:
            placement.hits += 1
        placement.proven = placement.error is None
        return not (breakpoint.watch or breakpoint.log_message)

    def take_marked(self, text: str) -> bool:
        """Take in what a breakpoint inside the debugger printed. False for any other output."""
        before, *marked = LOG_MARK.split(text)
        if not marked:
            return False
        self._output.write(before)
        for kind, number, line in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
            if placement := self._placements.get(int(number)):
                placement.reached = True
                if kind == "hit":
                    self._log(placement, line.rstrip("\r\n"))
                elif kind == "error":
                    placement.error = line.strip()
        return True

    async def _show(self, placement: Placement, frame: Frame | None, expression: str) -> str:
        try:
            return (await self._dialect.values.evaluate(frame, expression)).value
        except UserError as error:
            placement.error = f"{{{expression}}} failed: {error}"
            return "<error>"

    def _log(self, placement: Placement, line: str) -> None:
        placement.hits += 1
        if placement.breakpoint.record:
            placement.breakpoint.record(line.split(WATCH_SEPARATOR))
        else:
            self._output.write_line(line)
