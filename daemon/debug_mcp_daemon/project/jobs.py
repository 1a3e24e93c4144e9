"""What a workspace can run besides debuggers: its tasks, and commands in terminals."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import anyio

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.sessions.output import Output

ENDED_TASKS_KEPT = 16
# The one of a task's `inputs` that stands in for the editor's open file.
OPEN_FILE = "${file}"


@dataclass(kw_only=True)
class Entry:
    """A launch configuration, compound or task. It never holds the values of `env`."""

    name: str
    # The workspace folder that defines it, when there are several.
    folder: str | None = None
    type: str | None = None
    request: str | None = None
    # The program or command, as it is written.
    runs: str | None = None
    # A compound's configurations.
    members: list[str] | None = None
    # The tasks that run first.
    after: list[str] | None = None
    background: bool | None = None
    # What it lacks before it can run.
    problem: str | None = None


@dataclass
class Offerings:
    configurations: list[Entry] = field(default_factory=list)
    compounds: list[Entry] = field(default_factory=list)
    tasks: list[Entry] = field(default_factory=list)
    # The debuggers that are usable.
    adapters: list[str] = field(default_factory=list)
    # Files that could not be read.
    problems: list[str] = field(default_factory=list)


class Job:
    """One run of a task, or one command in a terminal, whose commands share one output."""

    def __init__(
        self, kind: Literal["task", "terminal"], name: str, command: str, output: Output
    ) -> None:
        self.kind, self.name, self.command, self.output = kind, name, command, output
        self.first_line = output.end
        # No agent asked for it, or its terminal is one that no agent opened.
        self.by_user = False
        # A background task is `ready` once its pattern says so, and runs on.
        self.state: Literal["running", "ready", "exited"] = "running"
        self.exit_code: int | None = None
        self.signal: str | None = None
        # Why it ended, when it did not end by itself.
        self.reason: str | None = None
        self.notes: list[str] = []
        # Set when it is ready or has exited.
        self.settled = anyio.Event()
        self.exited = anyio.Event()

    @property
    def succeeded(self) -> bool:
        return self.state == "ready" or self.exit_code == 0

    def outcome(self) -> str:
        status = self.signal or self.exit_code
        return self.reason or (self.state if status is None else f"exit {status}")

    def mark_ready(self) -> None:
        if self.state == "running":
            self.state = "ready"
            self.settled.set()

    def presume_ready(self, why: str) -> None:
        self.notes.append(f"{self.name} is taken to be ready: {why}")
        self.mark_ready()

    def look_for_readiness(self, is_shown_by: Callable[[str], bool], since: int) -> None:
        try:
            if any(is_shown_by(line) for _, line in self.output.read(since)):
                self.mark_ready()
        except UserError as error:
            self.presume_ready(str(error))

    def finish(
        self, exit_code: int | None = None, signal: str | None = None, reason: str | None = None
    ) -> None:
        if self.state != "exited":
            self.state = "exited"
            self.exit_code, self.signal, self.reason = exit_code, signal, reason
            self.settled.set()
            self.exited.set()


class Jobs(ABC):
    """Each method returns once the thing has begun; the tools do the waiting.

    `env` is the client's environment. An editor runs things in its own, and may ignore it.
    """

    def __init__(self) -> None:
        # The last job of each task and terminal, by name, oldest first.
        self.latest: dict[str, Job] = {}
        # Held from finding a terminal idle until its command has begun.
        self.opening = anyio.Lock()

    @property
    def busy(self) -> bool:
        return any(job.state != "exited" for job in self.latest.values())

    def track(self, job: Job) -> Job:
        self.latest.pop(job.name, None)
        self.latest[job.name] = job
        ended = [old for old in self.latest.values() if (old.kind, old.state) == ("task", "exited")]
        for old in ended[:-ENDED_TASKS_KEPT]:
            del self.latest[old.name]
        return job

    @abstractmethod
    async def offerings(self, env: Mapping[str, str]) -> Offerings: ...

    @abstractmethod
    async def run_task(
        self, name: str, folder: str | None, inputs: Mapping[str, str], env: Mapping[str, str]
    ) -> Job:
        """Start a task after those it depends on. If it is running already, that is the job."""

    @abstractmethod
    async def run_in_terminal(
        self, command: str, terminal: str, directory: Path, env: Mapping[str, str]
    ) -> Job:
        """Run a command in the idle terminal of that name, opened in `directory` if need be."""

    @abstractmethod
    async def stop(self, job: Job) -> None:
        """End a task and all that it started, or close a terminal. The job has then exited."""

    @abstractmethod
    async def send_input(self, job: Job, text: str, eof: bool, interrupt: bool) -> None:
        """Type `text` exactly, then Ctrl+D for `eof`, then Ctrl+C for `interrupt`."""
