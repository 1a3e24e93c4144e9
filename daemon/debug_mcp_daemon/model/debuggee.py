"""The seam under a session: one run of one program, however it is reached."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .breakpoints import BoundBreakpoint, Breakpoint
from .events import Event
from .pages import Page
from .program import Frame, Locals, Thread, Value
from .targets import Attach, ExceptionMode, Launch

MotionKind = Literal["continue", "over", "into", "out", "jump", "reenter"]


@dataclass(frozen=True)
class Motion:
    kind: MotionKind = "continue"
    backward: bool = False
    # Default: the one that stopped.
    thread: int | None = None
    # In the debugger's own terms: where a jump goes, say.
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class Info:
    """What is being debugged, and how."""

    name: str
    adapter: str
    # A child has its parent's. Of a run that the editor configured, only a little is known.
    target: Launch | Attach
    # None where the person chose the debugger's filters.
    exception_mode: ExceptionMode | None
    started_by: Literal["agent", "user", "parent"] = "agent"
    attached: bool = False
    # The editor runs the debugger, so the person sees every stop and shares its breakpoints.
    shared: bool = False
    # Since when the editor has shown it stopped, by the monotonic clock.
    halted_at: float | None = None
    # Whether ending it ends those that were started with it.
    ends_the_rest: bool = False
    # It only starts or serves others, as a shell or npm does. A pause is meant for one of those.
    is_launcher: bool = False
    # A worker of its parent's process, such as the one in which Node runs loaders.
    is_a_thread: bool = False
    # For a process of a command: what runs it again, and none of the rest.
    alone: Launch | None = None
    page: Page | None = None
    pid: int | None = None
    endpoint: str | None = None
    # The folder of its recording.
    recording: Path | None = None
    capabilities: dict[str, Any] = field(default_factory=dict)

    @property
    def can_be_recorded(self) -> bool:
        return self.adapter in ("debugpy", "shell")


@dataclass(frozen=True)
class Query:
    scope: str | None = None
    path: list[str] = field(default_factory=list)
    depth: int = 1
    start: int = 0
    count: int | None = None


@dataclass(frozen=True)
class Swap:
    """Code that was replaced in a program as it ran."""

    files: list[Path]
    # Of a paused one: the motion that starts the current call again.
    reentry: Motion | None = None
    # How many other calls go on in the old code.
    stale_calls: int = 0
    # Where else the edit takes no effect.
    notes: Sequence[str] = ()


class Values(ABC):
    @abstractmethod
    async def scopes(self, frame: Frame) -> list[str]: ...

    @abstractmethod
    async def locals(self, frame: Frame) -> Locals: ...

    @abstractmethod
    async def read(self, frame: Frame, query: Query) -> Value:
        """A variable with a page of its children. With no path: a scope, with its variables."""

    @abstractmethod
    async def evaluate(self, frame: Frame | None, text: str, context: str | None = None) -> Value:
        """The value, whose text is empty for a statement that has none."""

    @abstractmethod
    async def lacks(self, frame: Frame, text: str) -> set[str]:
        """The names in this text that the frame does not have. Nothing is run."""

    async def address(self, frame: Frame) -> int | None:
        """What a recording knows the frame by."""
        return None


class Debuggee(ABC):
    """Methods ask; only events say what came of it."""

    info: Info
    values: Values
    # Each breakpoint that it was given, by id, as the debugger took it.
    bound: dict[int, BoundBreakpoint]
    # Its one listener, who sets this.
    emit: Callable[[Event], None]

    @abstractmethod
    async def run(self, label: str) -> None:
        """Start, and return at the end. An error says why. Cancelling releases everything."""

    @abstractmethod
    async def end(self, terminate: bool) -> None:
        """End the program, or let it go. `run` is cancelled next."""

    @abstractmethod
    async def again(self) -> Debuggee:
        """The same program from the start, not yet running."""

    async def hot_swap(self) -> Swap | None:
        """Put the files that were edited into the running program. None if it has no way to."""
        return None

    @abstractmethod
    async def resume(self, motion: Motion) -> None: ...

    @abstractmethod
    async def pause(self, thread: int | None) -> None: ...

    @abstractmethod
    async def stack(self, thread: int) -> list[Frame]: ...

    @abstractmethod
    async def threads(self) -> list[Thread]:
        """Every thread of a paused program, with its frames."""

    @abstractmethod
    async def peek(self, may_pause: bool = False) -> list[Thread]:
        """The same of a running one, or nothing. With `may_pause`, it may be held for a moment."""

    @abstractmethod
    def covers(self, breakpoint: Breakpoint) -> bool:
        """Whether it is in a file of this program's languages."""

    @abstractmethod
    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        """They take effect by the next motion, or at `apply_breakpoints`."""

    @abstractmethod
    async def apply_breakpoints(self) -> None: ...

    @abstractmethod
    async def watch(self, breakpoint: Breakpoint, frame: Frame) -> None:
        """Find the variable of a watchpoint that is about to be set."""

    @abstractmethod
    def tracing(self, raises_in: Frame | None) -> AbstractAsyncContextManager[bool]:
        """Within it, steps skip no library. Gives whether they stop at that frame's exceptions."""

    @abstractmethod
    async def evaluate(
        self, frame: Frame, text: str, context: str | None, may_move: bool, seconds: float
    ) -> Value:
        """Run a caller's text, once. In the context `repl` it may be a debugger's command."""

    @abstractmethod
    async def request(self, command: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """A raw DAP request."""

    @abstractmethod
    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None: ...


@dataclass
class Spawned(Event):
    child: Debuggee
