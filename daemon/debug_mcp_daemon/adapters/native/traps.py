"""The host's own breakpoints in a test harness or a sanitizer, and the lookouts that set them."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.dap.client import Client, Halt
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Raised

# Says what has failed, if anything, when the program reaches a trap.
Judge = Callable[[Sequence[Frame]], Awaitable[Raised | None]]
_NUMBER = re.compile(r"(?m)^Breakpoint (\d+)")


@dataclass(frozen=True)
class TrapCommands:
    """As one debugger spells them."""

    # On the first instruction of a function, by its symbol or by its path in a crate.
    symbol: str
    path: str
    # On each function whose name matches a pattern.
    matching: str
    address: str
    # Prints the first argument of a function that is on its first instruction.
    first_argument: str


class Traps:
    def __init__(
        self,
        client: Client,
        commands: TrapCommands,
        run: Callable[[str, Frame | None], Awaitable[str]],
    ) -> None:
        self._commands, self._run = commands, run
        self.fresh_output = client.fresh_output
        self._judges: dict[int, Judge] = {}
        self._addresses: set[int] = set()

    async def at(self, function: str, judge: Judge) -> None:
        command = self._commands.path if "::" in function else self._commands.symbol
        await self._set(command.format(function), judge)

    async def at_each(self, pattern: str, judge: Judge) -> None:
        await self._set(self._commands.matching.format(pattern), judge)

    async def at_return(self, frames: Sequence[Frame], judge: Judge) -> None:
        """The place to which the top frame returns, from now on."""
        # A frame that is inlined shares its address with its caller.
        callers = (frame.position for frame in frames if frame.position != frames[0].position)
        if (address := next(callers, 0)) and address not in self._addresses:
            self._addresses.add(address)
            await self._set(self._commands.address.format(address), judge)

    async def first_argument(self, frame: Frame) -> int:
        said = await self._run(self._commands.first_argument, frame)
        if not (number := re.search(r"0x[0-9a-f]+", said)):
            raise Refused(f"The argument of {frame.function} cannot be read: {said[:200]}")
        return int(number[0], 16)

    def judges_of(self, halt: Halt) -> list[Judge]:
        return [self._judges[id] for id in halt.ids if id in self._judges]

    async def _set(self, command: str, judge: Judge) -> None:
        with tolerated():
            for number in _NUMBER.findall(await self._run(command, None)):
                self._judges[int(number)] = judge
