"""A step, which may take the debugger several requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from debug_mcp_daemon.dap.client import Halt
from debug_mcp_daemon.dap.values import Rules
from debug_mcp_daemon.model import BoundBreakpoint, Frame, MotionKind

# The request for each motion: its kind, and whether it goes backward.
REQUESTS: dict[tuple[MotionKind, bool], str] = {
    ("continue", False): "continue",
    ("over", False): "next",
    ("into", False): "stepIn",
    ("out", False): "stepOut",
    ("continue", True): "reverseContinue",
    ("over", True): "stepBack",
    ("jump", False): "goto",
    ("reenter", False): "restartFrame",
}
MOTIONS = {request: motion for motion, request in REQUESTS.items()}
MAX_PARTS = 100
# What the host last wanted of the program. None if someone else, or nobody, has set it going.
Asked = Literal["continue", "step", "pause"] | None


class StepRules(Rules):
    async def begin(self, kind: MotionKind, thread: int, frames: list[Frame]) -> str:
        """The request that starts a step."""
        return REQUESTS[kind, False]

    async def go_on(self, kind: MotionKind, frames: list[Frame], parts: int) -> str | None:
        """The debugger has ended the step here: a request that takes it further, if need be."""
        return None

    async def enter_libraries(self, enabled: bool) -> None:
        """For a trace, which must see its function return even to a caller that steps skip."""

    def is_stray(self, halt: Halt, frames: list[Frame], asked: Asked) -> bool:
        """Whether the debugger stopped for a reason of its own."""
        return False

    def has_paused_itself(self, frames: list[Frame]) -> bool:
        """Whether what the debugger calls a pause is the program's own request to stop here."""
        return False

    async def review(self, halts: list[Halt], bound: Sequence[BoundBreakpoint]) -> list[Halt]:
        """Of the halts that came together: mark any that is false, and give any that is missing."""
        return []

    def resumes_by_itself(self, origin: list[Frame], frames: list[Frame]) -> bool:
        """Whether a step from `origin`, halted here by something else, goes on at a continue."""
        return False


@dataclass
class Step:
    kind: MotionKind
    thread: int
    origin: list[Frame]
    # What the debugger is doing for it. On a detour, that is climbing back to the origin.
    leg: MotionKind | None = None
    on_a_detour: bool = False
    parts: int = 0

    async def next_request(self, rules: StepRules, frames: list[Frame], landed: bool) -> str | None:
        """None if the step is over. `landed` is False when something else stopped the thread."""
        if self.leg and landed:
            self.parts += 1
            may_go_on = frames and self.parts <= MAX_PARTS
            if may_go_on and (request := await rules.go_on(self.leg, frames, self.parts)):
                return request
            if not self.on_a_detour:
                return None
        if self.leg and not landed and rules.resumes_by_itself(self.origin, frames):
            return "continue"
        self.leg = self._remaining(frames) if self.leg else self.kind
        self.on_a_detour, self.parts = len(frames) > len(self.origin), 0
        return self.leg and await rules.begin(self.leg, self.thread, frames)

    def is_in_its_own_line(self, frames: list[Frame]) -> bool:
        """Whether these frames are of a closure that is written on the line being stepped over."""
        if self.kind != "over" or not 0 < len(self.origin) < len(frames):
            return False
        top, start = frames[0], self.origin[0]
        return (top.path, top.line) == (start.path, start.line) and top.function != start.function

    def _remaining(self, frames: list[Frame]) -> MotionKind | None:
        if not 0 < len(self.origin) <= len(frames):
            return None
        if len(frames) > len(self.origin):
            return "out" if self.kind != "into" or frames[0].library else None
        return self.kind if self.kind == "out" or frames[0] == self.origin[0] else None
