"""What the headless host needs to know of a debugger in order to start it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from anyio.abc import ByteStream

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.dialect import Dialect
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_registry.errors import UserError, did_you_mean

if TYPE_CHECKING:
    from debug_mcp_daemon.adapters.stage import Stage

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


@dataclass(frozen=True)
class Opening:
    """A debugger that is ready for the handshake, and the request that will start it."""

    stream: ByteStream
    command: Literal["launch", "attach"]
    arguments: Json
    endpoint: str | None = None

    @classmethod
    def of(cls, stream: ByteStream, target: Launch | Attach, arguments: Json) -> Opening:
        if isinstance(target, Launch):
            return cls(stream, "launch", arguments)
        return cls(
            stream, "attach", arguments, f"{target.host}:{target.port}" if target.port else None
        )


class Adapter(ABC):
    name: str
    dialect: ClassVar[type[Dialect]] = Dialect
    # The keys of `adapter_config` that the debugger documents. Empty when we do not know them.
    config_keys: ClassVar[str] = ""
    # Keys that the host's own way of running the debugger depends on.
    reserved_keys: ClassVar[str] = ""
    attaches_with_ptrace: ClassVar[bool] = True

    def __init__(self, settings: Json) -> None:
        # The user's `[adapters.NAME]` table.
        self.settings = settings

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

    @abstractmethod
    async def open(self, target: Launch | Attach, stage: Stage) -> Opening: ...

    async def open_child(self, request: Json, stage: Stage) -> Opening:
        """Connect for a `startDebugging` request, given that request's arguments."""
        raise UserError(f"{self.name} asked for a child session, which it has no way to open.")
