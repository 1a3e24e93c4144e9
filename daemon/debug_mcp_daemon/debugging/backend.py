"""The seam under the session model. The headless host and an editor window each implement it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from anyio.abc import TaskStatus

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.jobs import Jobs
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.debugging.target import Attach, Configured, Launch
from debug_mcp_registry.errors import UserError

if TYPE_CHECKING:
    from debug_mcp_daemon.debugging.debugger import Debugger
    from debug_mcp_daemon.debugging.dialect import Dialect
    from debug_mcp_daemon.debugging.session import Session


class Link(ABC):
    """One run of one debugger, as its session sees it."""

    # What is being debugged, and by which debugger.
    name: str
    adapter: str
    dialect: Dialect
    capabilities: Json
    # None when the person started the session, or the debugger did, as a child of another.
    target: Launch | Attach | None = None
    attached: bool = False
    pid: int | None = None
    endpoint: str | None = None
    # A person watches this session and shares its breakpoints. They reach the debugger as they
    # were written, and the host makes no hidden stops.
    shared: bool = False
    # The frame that the person selected, as (thread id, frame id).
    selected: tuple[int, int] | None = None

    @abstractmethod
    async def run(self, session: Session) -> None:
        """Start the debugger, feed its events to `session.on_event`, and return when it ends.

        It awaits `session.configure()` before the program runs, and `session.begin()` after.
        A UserError says why it could not start or go on. Cancelling it releases everything.
        """

    @abstractmethod
    async def request(self, command: str, arguments: Json) -> Json:
        """The body of the response. A refusal is a UserError. The caller sets the deadline."""

    @abstractmethod
    async def end(self, terminate: bool) -> None:
        """Ask the debugger to end the program, or to let it go. `run` is cancelled next."""

    @abstractmethod
    async def again(self) -> Link:
        """A new link that debugs the same thing from the start."""

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        raise UserError(f"{self.name} does not take its input from this host.")


class Backend(ABC):
    kind: Literal["headless", "window"]
    folders: Sequence[Path]
    jobs: Jobs

    @property
    @abstractmethod
    def buffer_lines(self) -> int:
        """How many lines of output to keep for each program."""

    @property
    @abstractmethod
    def busy(self) -> bool:
        """Whether a task or a terminal's command is running."""

    def outputs(self) -> Mapping[str, Output]:
        """The output of tasks and terminals, by name."""
        return {name: job.output for name, job in self.jobs.latest.items()}

    async def share_breakpoints(self) -> None:  # noqa: B027
        """Runs when the breakpoints have changed, before any session hears of it."""

    @abstractmethod
    async def serve(self, debugger: Debugger, *, task_status: TaskStatus[None]) -> None:
        """Runs for the host's life. Sessions that the person starts go to `debugger.adopt`."""

    @abstractmethod
    async def links(self, target: Launch | Attach | Configured) -> list[Link]:
        """Links that are not yet running: one, or several for a compound."""
