"""How a breakpoint is put to a debugger."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json, valuepath
from debug_mcp_daemon.breakpoints.options import log_mark
from debug_mcp_daemon.dap.values import Rules
from debug_mcp_daemon.model import BoundBreakpoint, Breakpoint, Frame, Value

_FALSE = re.compile(r"false|nil|null|none|undefined|nan|0|0\.0|0x0+|''|\"\"|", re.IGNORECASE)
# A function that begins with a loop may reach its breakpoint at each round.
HitKind = Literal["call", "round", "either"]


class BreakpointRules(Rules):
    # The languages' file name endings. Breakpoints in other files are sent only if they are the
    # launch's own.
    suffixes: tuple[str, ...] = ()

    # An expression that makes the language itself judge the condition in its braces.
    truth_test: str | None = None
    # Whether a step that ends on a breakpoint is taken for a hit, whatever its options say.
    mistakes_steps_for_hits = False
    # Whether a condition that fails makes a stop that looks like a hit.
    stops_when_a_condition_fails = False

    @property
    def has_own_watchpoints(self) -> bool:
        """Whether these rules provide watchpoints that the debugger lacks."""
        return False

    def covers(self, breakpoint: Breakpoint) -> bool:
        suffix = breakpoint.path.suffix.lower() if breakpoint.path else ""
        return not (self.suffixes and suffix) or suffix in self.suffixes

    def entry_point(self) -> Breakpoint | None:
        """Where to stop on entry, if the debugger's own idea of that is no use."""
        return None

    def options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        """The DAP options that make the debugger honour this breakpoint's, or None if it cannot.

        With None the host stops at each hit and decides. It does that until it has evaluated the
        condition and the message once (`proven`), because debuggers take an error for "false".
        It always counts hits itself: no two debuggers read a hit condition alike.
        """
        capabilities = self.client.info.capabilities
        if not proven or breakpoint.hit_condition or breakpoint.watch:
            return None
        options = {}
        if breakpoint.condition:
            if not capabilities.get("supportsConditionalBreakpoints"):
                return None
            options["condition"] = breakpoint.condition
        if breakpoint.log_message:
            on_a_line = breakpoint.path or not self.client.supports("setFunctionBreakpoints")
            if not (on_a_line and capabilities.get("supportsLogPoints")):
                return None
            options["logMessage"] = log_mark(breakpoint.id) + breakpoint.log_message
        return options

    def hints(self, sharing: list[Breakpoint]) -> Json:
        """What helps the debugger to place these, even where the host judges their options."""
        return {}

    async def send(self, command: str, arguments: Json) -> list[Json]:
        """Replace one group of breakpoints, and give what the debugger says of each."""
        return (await self.client.request(command, arguments)).get("breakpoints") or []

    async def loaded(self, event: Json, files: set[Path]) -> dict[Path, tuple[str, ...]]:
        """The text that the program has of those files that a `loading` event is about."""
        return {}

    def function_name(self, name: str) -> str:
        """The name under which the debugger finds this function."""
        return name

    def has_left(self, path: Path, asked: int, line: int) -> bool:
        """Whether a breakpoint that was moved to a later line is now outside its function."""
        return False

    def find_function(self, name: str) -> tuple[Path, int] | None:
        """The line that stands in for a function. It may read many files, so runs in a thread."""
        return None

    async def expect_calls(self, places: Sequence[BoundBreakpoint]) -> None:
        """Breakpoints have been sent, and these are all that are on functions."""

    async def kind_of_hit(
        self, sharing: Sequence[BoundBreakpoint], thread: int, top: Frame
    ) -> HitKind:
        """Of one of the debugger's breakpoints. The first that shares it is a function's."""
        return "call"

    async def watchpoint(self, variable: str, frame: Frame) -> str:
        """The `dataId` that watches this variable."""
        arguments = {"name": variable, "frameId": frame.id}
        arguments |= await self.values.holder(frame, valuepath.parse(variable))
        info = await self.client.request("dataBreakpointInfo", arguments)
        if info.get("dataId") is None:
            why = info.get("description") or "no address"
            raise Refused(f"{variable} cannot be watched: {why}")
        return str(info["dataId"])

    async def forget_watchpoint(self, data_id: str) -> None:
        """It has been removed, and not merely disabled."""

    async def outlived_its_variable(self, data_id: str) -> bool:
        """Whether the watched address has since been given to something else."""
        return False

    async def watched_change(self, data_id: str, frame: Frame) -> tuple[str, str] | None:
        """A watched value before and after the write that has just stopped the program."""
        return None

    async def holds(self, frame: Frame | None, condition: str) -> bool:
        if self.truth_test is None:
            return self.is_true(await self.values.evaluate(frame, condition))
        return truth_of(
            (await self.values.evaluate(frame, self.truth_test.format(condition))).value
        )

    def is_true(self, value: Value) -> bool:
        """For a debugger without a `truth_test`."""
        return not _FALSE.fullmatch(value.value)


def truth_of(said: str) -> bool:
    if said.lower() not in ("true", "false"):
        raise Refused(f"it gave {said[:40]}, which is neither true nor false")
    return said.lower() == "true"
