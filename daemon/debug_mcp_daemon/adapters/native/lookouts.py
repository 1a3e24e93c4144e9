"""How a test harness or a sanitizer is watched for failures of which no signal tells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from debug_mcp_daemon.adapters.native.traps import Traps
from debug_mcp_daemon.adapters.support.series import MAX_TRANSCRIPT_BYTES, Run
from debug_mcp_daemon.model import Frame, Raised


class Lookout:
    traps: Traps

    async def arm(self) -> None:
        """Before the program starts."""

    def hear(self, printed: bytes) -> None:
        """All that the program prints."""

    async def review(self, raised: Raised, frames: Sequence[Frame]) -> Raised | None:
        """Any failure of the program's, whoever found it. None if it is to be passed over."""
        return raised


@dataclass(frozen=True)
class NativeRun(Run):
    lookouts: Sequence[Lookout] = ()


class WholeProgram(Lookout):
    """A program that is one test, which fails by its exit code or by what it prints."""

    def __init__(self, name: str, verdict: Callable[[int, str], str | None]) -> None:
        """`verdict` says why a program that ends so has failed."""
        self._name, self._verdict = name, verdict
        self._printed = bytearray()
        self._failures = 0

    async def arm(self) -> None:
        await self.traps.at("exit", self._at_exit)

    def hear(self, printed: bytes) -> None:
        self._printed += printed
        del self._printed[:-MAX_TRANSCRIPT_BYTES]

    async def review(self, raised: Raised, frames: Sequence[Frame]) -> Raised | None:
        if not raised.test:
            raised.test, raised.earlier = self._name, self._failures
        raised.suite = self._name
        self._failures += 1
        return raised

    async def _at_exit(self, frames: Sequence[Frame]) -> Raised | None:
        if self._failures:
            return None
        code = await self.traps.first_argument(frames[0]) & 0xFF
        await self.traps.fresh_output()
        why = self._verdict(code, self._printed.decode(errors="replace"))
        return Raised("test failed", why) if why else None
