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
from debug_mcp_registry.errors import UserError

if TYPE_CHECKING:
    from debug_mcp_daemon.adapters.stage import Stage


@dataclass(frozen=True)
class Opening:
    """A debugger that is ready for the handshake, and the request that will start it."""

    stream: ByteStream
    command: Literal["launch", "attach"]
    arguments: Json
    endpoint: str | None = None


class Adapter(ABC):
    name: str
    dialect: ClassVar[type[Dialect]] = Dialect

    def __init__(self, settings: Json) -> None:
        # The user's `[adapters.NAME]` table.
        self.settings = settings

    @abstractmethod
    def claims(self, target: Launch | Attach) -> bool:
        """Whether this is the debugger for a target that names none."""

    @abstractmethod
    def locate(self, env: Mapping[str, str]) -> str:
        """Where the debugger is. A UserError says how to install it."""

    @abstractmethod
    async def open(self, target: Launch | Attach, stage: Stage) -> Opening: ...

    async def open_child(self, request: Json, stage: Stage) -> Opening:
        """Connect for a `startDebugging` request, given that request's arguments."""
        raise UserError(f"{self.name} asked for a child session, which it has no way to open.")
