"""How to stop at failures, and how to read them."""

import re
from collections.abc import Sequence

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.dap.client import Halt
from debug_mcp_daemon.dap.values import Rules
from debug_mcp_daemon.model import ExceptionMode, Frame, Raised


class ExceptionRules(Rules):
    # Whether it can stop where any exception is raised, and step on to where it is caught.
    steps_past = False
    # Why `exception_types` cannot be honoured.
    lacks_types: str | None = None

    @property
    def offered(self) -> list[str]:
        filters = self.client.info.capabilities.get("exceptionBreakpointFilters")
        return [entry["filter"] for entry in filters or []]

    def filters(self, mode: ExceptionMode) -> list[str] | None:
        """The filters for this mode, or None when the debugger has no way to honour it."""
        if mode == "all":
            return self.offered or None
        wanted = re.compile("uncaught|unhandled|panic|fatal", re.IGNORECASE)
        return [name for name in self.offered if mode == "uncaught" and wanted.search(name)]

    async def set_filters(self, filters: list[str]) -> None:
        await self.client.request("setExceptionBreakpoints", {"filters": filters})

    async def narrow_to(self, frame: Frame | None) -> None:
        """For a trace, which wants each exception that reaches this frame's function."""

    def functions(self, mode: ExceptionMode) -> list[str]:
        """Functions that run when the program fails. A stop in one counts as an exception."""
        return []

    async def arm(self) -> None:
        """Runs before the program does, for what neither filters nor `functions` can catch."""

    def is_trap(self, halt: Halt) -> bool:
        """Whether it is at a breakpoint that these rules have set by their own means."""
        return False

    def check_types(self, has_started: bool) -> None:
        """Raises if the target names types that this debugger cannot tell apart."""
        # Until it has started, what a debugger of the user's own can do is not known.
        is_mute = type(self) is ExceptionRules and has_started and not self._can_be_asked
        why = self.lacks_types or ("it does not tell an exception's type" if is_mute else None)
        if why and self.client.target.exception_types:
            raise Refused(
                f"{self.client.info.adapter} cannot take exception_types: {why}. "
                "Use break_on_exceptions alone."
            )

    async def is_of_a_wanted_type(self, raised: Raised, frames: Sequence[Frame]) -> bool:
        """DAP tells nothing of a type's bases."""
        return is_among(self.client.target.exception_types, [raised.type])

    @property
    def _can_be_asked(self) -> bool:
        return self.client.supports("exceptionInfo")

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        """What was raised. None resumes the program: it was no failure."""
        if not self._can_be_asked:
            return Raised(halt.text or "exception", halt.description)
        info = await self.client.request("exceptionInfo", {"threadId": halt.thread})
        details = info.get("details") or {}
        causes = [
            f"{inner.get('typeName')}: {inner.get('message')}"
            for inner in details.get("innerException") or []
        ]
        message = details.get("message") or info.get("description") or ""
        return Raised(details.get("typeName") or info.get("exceptionId", "?"), message, causes)


def is_among(wanted: Sequence[str], types: Sequence[str]) -> bool:
    """A wanted name may leave out the type's module or namespace."""
    return any(
        kind == name or kind.endswith((f".{name}", f"::{name}"))
        for kind in types
        for name in wanted
    )
