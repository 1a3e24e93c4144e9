"""Steps that a debugger cannot take in one go, taken as several that the agent sees as one."""

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS, Dialect
from debug_mcp_daemon.debugging.model import RETURNED, Frame, Value, first_user_frame
from debug_mcp_daemon.debugging.values import DapValues

MAX_HIDDEN_STEPS = 100


class CarriedValues(DapValues):
    """For debuggers that show a return value only while the function is still on the stack."""

    # What the function at this stop is about to return, and what the one at the last stop did.
    returning: Value | None = None
    returned: Value | None = None

    async def locals(self, frame: Frame) -> list[Value]:
        values = await super().locals(frame)
        self.returning = next((value for value in values if value.name == RETURNED), None)
        others = [value for value in values if value.name != RETURNED]
        return [*others, self.returned] if self.returned else others


class SteppingDialect(Dialect):
    """Steps into the user's code only. Subclasses say how a step out finds the return value."""

    values: CarriedValues

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._asked: str | None = None
        self._in_libraries = False
        self._hidden_steps = 0
        # The user's frame, from which this step went into a library.
        self._caller: Frame | None = None

    async def step_in_libraries(self, enabled: bool) -> None:
        self._in_libraries = enabled

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if command in ("continue", "pause", "next", "stepIn", "stepOut"):
            self._asked, self._hidden_steps, self._caller = command, 0, None
            if command == "stepOut":
                command = await self.begin_step_out((arguments or {})["threadId"])
        return await super().request(command, arguments, seconds)

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        if name == "stopped":
            self.values.returned, self.values.returning = self.values.returning, None
        return super().event(name, body)

    def takes_first_look(self, stopped: Json) -> bool:
        entering = self._asked == "stepIn" and not self._in_libraries
        return stopped.get("reason") == "step" and (entering or self._asked == "stepOut")

    async def carry_on(self, stopped: Json) -> bool:
        thread = stopped.get("threadId") or 0
        frames = await self.stack(thread)
        self._hidden_steps += 1
        if not frames or self._hidden_steps > MAX_HIDDEN_STEPS:
            return False
        if self._asked == "stepOut":
            command = await self.finish_step_out(frames, self._hidden_steps)
        elif frames[0].library and not all(frame.library for frame in frames):
            command, self._caller = "stepOut", frames[first_user_frame(frames)]
        else:
            # Back in the middle of the line, which may yet call something of the user's.
            command, self._caller = "stepIn" if frames[0] == self._caller else None, None
        if command and self._asked != "pause":
            await super().request(command, {"threadId": thread})
            return True
        return False

    async def begin_step_out(self, thread: int) -> str:
        """The request that starts a step out."""
        return "stepOut"

    async def finish_step_out(self, frames: list[Frame], steps: int) -> str | None:
        """The request that goes on from here, or None if the step out is over."""
        return None
