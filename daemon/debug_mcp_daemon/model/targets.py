"""What to debug, in terms that no debugger owns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

ExceptionMode = Literal["uncaught", "all", "none"]


@dataclass(frozen=True, kw_only=True)
class Target:
    cwd: Path
    # The whole environment: the client's, with the call's changes.
    env: Mapping[str, str] = field(repr=False)
    program: Path | None = None
    adapter: str | None = None
    adapter_config: dict[str, Any] = field(default_factory=dict)
    stop_on_entry: bool = False
    just_my_code: bool = True
    break_on_exceptions: ExceptionMode = "uncaught"
    # With any, only these and their subclasses stop it.
    exception_types: tuple[str, ...] = ()


@dataclass(frozen=True)
class Record:
    """How to record a Python run."""

    most_bytes: int
    # Each test runs this often, or until it fails.
    repeat: int = 1
    # For a trace: only the files that define a function of this name, and only where that is easy.
    function: str | None = None


@dataclass(frozen=True)
class OneTest:
    """A test or a row of one, as its runner knows it."""

    # Which of the launch's programs or files has it.
    suite: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Launch(Target):
    # A shell's command line.
    command: str | None = None
    module: str | None = None
    # A page. That of a `file:` URL is also in `program`.
    url: str | None = None
    # A test file, or a test id whose file part (before any `::`) is also in `program`.
    test: str | None = None
    # A command line of `go`, `cargo` or `ctest`, which stands for the programs that it would run.
    toolchain: tuple[str, ...] = ()
    # Of all the tests that it would run, just this one.
    only: OneTest | None = None
    args: tuple[str, ...] = ()
    # Written and then closed. Without it the program's input stays open for `send_input`.
    stdin: str | None = None
    terminal: bool = False
    # Whether what the program leaves running goes on, and the session with it.
    daemons: bool = False
    record: Record | None = None
    # Otherwise a test may run in its package's folder.
    cwd_is_given: bool = False
    # The interpreter that the person has chosen in the window.
    editors_python: Path | None = None

    @property
    def is_recorded(self) -> bool:
        """In whole, and not only for one trace."""
        return bool(self.record and not self.record.function)


@dataclass(frozen=True, kw_only=True)
class Attach(Target):
    pid: int | None = None
    host: str = "127.0.0.1"
    port: int | None = None
    core: Path | None = None
    # A folder as the program knows it -> the same folder here.
    source_paths: Mapping[str, Path] = field(default_factory=dict)
    verify_timeout: float = 20


@dataclass(frozen=True, kw_only=True)
class Configured:
    """A launch configuration or compound of the workspace, by name."""

    name: str
    folder: str | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)
    # Stands in for the editor's open file.
    file: Path | None = None
    # The client's environment, which the configuration's `env` changes.
    env: Mapping[str, str] = field(repr=False)
    # The fields of `Launch` that the call gave. They win over the configuration's;
    # `env` here holds only changes (None unsets), and `adapter_config` is merged.
    overrides: dict[str, Any] = field(default_factory=dict, repr=False)


def describe(target: Launch | Attach) -> str:
    if isinstance(target, Launch) and target.toolchain:
        return " ".join([Path(target.toolchain[0]).name, *target.toolchain[1:2]])
    if isinstance(target, Launch):
        if not target.test and (line := " ".join((target.command or target.url or "").split())):
            return line if len(line) <= 60 else f"{line[:57]}..."
        return target.module or Path(target.test or target.program or "?").name
    if target.core:
        return target.core.name
    return f"pid {target.pid}" if target.pid else f"{target.host}:{target.port}"
