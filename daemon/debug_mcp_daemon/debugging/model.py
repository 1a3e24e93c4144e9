"""What a stopped program looks like, whichever debugger is looking."""

from dataclasses import dataclass, field
from pathlib import Path

# A debugger's name for a function's return value is changed to start with this.
RETURNED = "(return)"


@dataclass(frozen=True)
class Frame:
    # The debugger's handle. It is good only for the stop that it came from.
    id: int = field(compare=False)
    function: str
    path: Path | None
    line: int
    library: bool = False


@dataclass
class Thread:
    id: int
    name: str
    frames: list[Frame] = field(default_factory=list)
    # What it is blocked on, where the debugger knows.
    waiting: str | None = None


@dataclass
class Value:
    name: str
    value: str
    type: str | None = None
    # Items in a container, or characters in a string.
    length: int | None = None
    children: list["Value"] | None = None
    # Children, or characters, after the ones shown, and the `start` that reaches them.
    more: int | None = None
    next: int | None = None
    # A global that the function uses: not one of its locals, but a step may change it.
    outer: bool = field(default=False, metadata={"private": True})
    # Differs when the content does, for values too large to compare by their text.
    digest: int | None = field(default=None, metadata={"private": True})


@dataclass
class Raised:
    """An exception, a panic or a fatal signal."""

    type: str
    message: str = ""
    causes: list[str] = field(default_factory=list)


@dataclass
class Stop:
    """One pause, captured when it happened, so that it can be shown after the program resumes."""

    # Counts up across the host's sessions.
    number: int
    reason: str
    thread: int
    frames: list[Frame]
    # Only when it is not the program's first thread.
    thread_name: str | None = None
    breakpoints: list[int] = field(default_factory=list)
    locals: list[Value] = field(default_factory=list)
    exception: Raised | None = None
    returned: Value | None = None
    # The arguments of some frames of a runaway recursion, by frame number.
    recursion: dict[int, list[Value]] = field(default_factory=dict)

    @property
    def focus(self) -> int:
        """The frame to show. A stop that was aimed at a library is shown there."""
        is_aimed = self.reason in ("step", "breakpoint", "arrived")
        return 0 if is_aimed else first_user_frame(self.frames)


def first_user_frame(frames: list[Frame]) -> int:
    """The frame that a person would look at: a crash inside a library is shown at its caller."""
    return next((index for index, frame in enumerate(frames) if not frame.library), 0)
