"""For debuggers that step into libraries, and show a result only before its function is left."""

from debug_mcp_daemon.dap.stepping import StepRules
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.model import Frame, Locals, MotionKind, Value, first_user_frame


class CarriedValues(DapValues):
    # What the function at this stop is about to return, and what the one before it did.
    returning: Value | None = None
    returned: Value | None = None

    async def locals(self, frame: Frame) -> Locals:
        found = await super().locals(frame)
        self.returning = next(iter(found.returned), None)
        returned = [self.returned] if self.returned and not self.returned.absent else []
        return Locals(found.variables, returned, returning=self.returning, unread=found.unread)


class UserCodeSteps(StepRules):
    """Steps into the user's code only. Subclasses say how a step out finds the return value."""

    values: CarriedValues
    _in_libraries = False
    # The user's frame, from which this step went into a library.
    _caller: Frame | None = None

    async def enter_libraries(self, enabled: bool) -> None:
        self._in_libraries = enabled

    async def begin(self, kind: MotionKind, thread: int, frames: list[Frame]) -> str:
        self._caller = None
        begin = self.begin_out(frames) if kind == "out" else super().begin(kind, thread, frames)
        return self._carrying(await begin)

    async def go_on(self, kind: MotionKind, frames: list[Frame], parts: int) -> str | None:
        request = None
        if kind == "out":
            request = await self.go_on_out(frames, parts)
        elif kind != "into" or self._in_libraries:
            pass
        elif frames[0].library and not all(frame.library for frame in frames):
            request, self._caller = "stepOut", frames[first_user_frame(frames)]
        else:
            # Back in the middle of the line, which may yet call something of the user's.
            request, self._caller = "stepIn" if frames[0] == self._caller else None, None
        return request and self._carrying(request)

    async def begin_out(self, frames: list[Frame]) -> str:
        return "stepOut"

    async def go_on_out(self, frames: list[Frame], parts: int) -> str | None:
        return None

    def _carrying(self, request: str) -> str:
        self.values.returned, self.values.returning = self.values.returning, None
        return request
