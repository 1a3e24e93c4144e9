"""What to debug, in terms that no debugger owns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from debug_mcp_daemon import Json

ExceptionMode = Literal["uncaught", "all", "none"]


@dataclass(frozen=True, kw_only=True)
class Target:
    cwd: Path
    # The whole environment: the client's, with the call's changes.
    env: Mapping[str, str] = field(repr=False)
    program: Path | None = None
    adapter: str | None = None
    adapter_config: Json = field(default_factory=dict)
    stop_on_entry: bool = False
    just_my_code: bool = True
    break_on_exceptions: ExceptionMode = "uncaught"


@dataclass(frozen=True, kw_only=True)
class Launch(Target):
    module: str | None = None
    # A test file, or a test id whose file part (before any `::`) is also in `program`.
    test: str | None = None
    args: tuple[str, ...] = ()
    # Written and then closed. Without it the program's input stays open for `send_input`.
    stdin: str | None = None
    terminal: bool = False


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
    overrides: Json = field(default_factory=dict, repr=False)
