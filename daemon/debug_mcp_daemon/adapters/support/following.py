"""How a debugger gets into the processes of its language beneath a command."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_daemon.adapters.support.resources import AdapterConnection
from debug_mcp_daemon.model import Breakpoint


@dataclass(frozen=True)
class Arrival:
    """A process that waits for its breakpoints."""

    connection: AdapterConnection
    name: str
    pid: int | None = None
    # Its main file.
    program: Path | None = None
    recording: Path | None = None
    # It only starts or serves other processes.
    is_launcher: bool = False
    # Its words, its folder and its environment.
    start: tuple[Sequence[str], Path, Mapping[str, str]] | None = None


@dataclass(frozen=True)
class Following:
    # The command's whole environment, with what makes those processes call in.
    env: Mapping[str, str]
    # Told of each change, for processes that have yet to start.
    expect: Callable[[Sequence[Breakpoint]], None] = lambda _: None
    # Amends the command line, where that would undo the environment.
    amend: Callable[[str], str] = lambda line: line
