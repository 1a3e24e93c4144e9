"""The record of one debugger: all that the host knows of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Self

from debug_mcp_common.errors import (
    Refused,
    UserError,
    did_you_mean,
)
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.following import Arrival, Following
from debug_mcp_daemon.adapters.support.launch_builder import LaunchType
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.model import Attach, Launch

# The arguments of `initialize`.
CLIENT = {
    "clientID": "debug-mcp",
    "linesStartAt1": True,
    "columnsStartAt1": True,
    "pathFormat": "path",
    "supportsVariableType": True,
    "supportsVariablePaging": True,
    "supportsRunInTerminalRequest": True,
    "supportsStartDebuggingRequest": True,
}


class Adapter(ABC):
    name: str
    quirks: ClassVar[Quirks] = Quirks()
    # Its `type`s in launch.json. An editor that has `editors_type` runs the debugger itself.
    launch_types: ClassVar[dict[str, LaunchType]] = {}
    editors_type: ClassVar[str | None] = None
    # The names of the processes that it debugs by their language, or that serve its protocol.
    process_names: ClassVar[str] = ""
    # Files that mark a folder as a project of its language.
    manifests: ClassVar[str] = ""
    usual_port: ClassVar[int | None] = None
    # The keys of `adapter_config` that the debugger documents. Empty when we do not know them.
    config_keys: ClassVar[str] = ""
    # Keys that the host's own way of running the debugger depends on.
    reserved_keys: ClassVar[str] = ""
    attaches_with_ptrace: ClassVar[bool] = True
    follows_commands: ClassVar[bool] = False

    def __init__(self, settings: Json) -> None:
        # The user's `[adapters.NAME]` table.
        self.settings = settings

    @classmethod
    def of(cls, settings: Mapping[str, Json]) -> Self:
        """Given all of the user's tables."""
        return cls(settings.get(cls.name, {}))

    @abstractmethod
    def claims(self, target: Launch | Attach) -> bool:
        """Whether this is the debugger for a target that names none."""

    @abstractmethod
    def locate(self, env: Mapping[str, str]) -> str:
        """Where the debugger is. A UserError says how to install it."""

    def is_installed(self, env: Mapping[str, str]) -> bool:
        try:
            return bool(self.locate(env))
        except UserError:
            return False

    def vet(self, config: Json) -> tuple[Json, list[str]]:
        """The `adapter_config` to forward, and a warning for each key that may not do as meant."""
        known, kept, warnings = self.config_keys.split(), {}, []
        for key, value in config.items():
            if key in ("request", "type", "noDebug", *self.reserved_keys.split()):
                warnings.append(f"adapter_config: {key} is reserved, and was ignored")
                continue
            kept[key] = value
            if known and key not in (*known, "name"):
                warnings.append(
                    f"adapter_config: {key} is not a key that {self.name} is known to have, "
                    f"and was passed on.{did_you_mean(key, known)}"
                )
        return kept, warnings

    async def plan(self, launch: Launch, resources: SessionResources) -> list[Run]:
        """The programs to open in turn, unless the launch is to be opened as it is."""
        return []

    @abstractmethod
    async def open(
        self, target: Launch | Attach, resources: SessionResources
    ) -> AdapterConnection: ...

    async def open_child(self, request: Json) -> AdapterConnection:
        """Connect for a `startDebugging` request, given that request's arguments."""
        raise Refused(f"{self.name} asked for a child session, which it has no way to open.")

    def runs_tests(self, launch: Launch) -> bool:
        """Whether its program is a test runner, at whose failures only we would stop."""
        return False

    def take_command(self, argv: Sequence[str], launch: Launch) -> Launch | None:
        """The launch that stands for a plain command line, if this debugger runs it by itself.

        `launch` has the line's folder and variables, and nothing to run.
        """
        return None

    async def follow(
        self, launch: Launch, resources: SessionResources, admit: Callable[[Arrival], None]
    ) -> Following:
        """With `follows_commands`: get ready for each process of its language beneath a command."""
        return Following(launch.env)

    def stopping_on_entry(self, connection: AdapterConnection) -> AdapterConnection:
        """For such a process, unless the rules for its breakpoints have an entry point."""
        return connection
