"""A tool is one typed function. Its schema, its docs and its shell form all come from that."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from debug_mcp_daemon import Json
from debug_mcp_daemon.project.settings import Mode
from debug_mcp_daemon.tools.framework.arguments import Between, Parameter, parameters_of
from debug_mcp_daemon.tools.framework.result import Result

Function = Callable[..., Awaitable[Result]]

SessionId = Annotated[str | None, "Default: yours that stopped last"]
Timeout = Annotated[float | None, "Seconds to wait, 0-50; default 20", Between(0, 50)]
ThreadId = Annotated[int | None, "Id from get_stack; default: the stopped one"]
FrameNumber = Annotated[int | None, "Number from the stack; 0 is the top", Between(0, 1_000_000)]
# The toolbox reads this one itself, as it fits the reply.
MaxChars = Annotated[int | None, "Reply limit; default 8000", Between(200, 1_000_000)]


@dataclass(frozen=True)
class Tool:
    function: Function
    # The tightest mode that allows it.
    mode: Mode
    # Whether it can run code or end a program, rather than only change what the debugger does.
    destructive: bool
    idempotent: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def read_only(self) -> bool:
        return self.mode == "read-only"

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return parameters_of(self.function)

    @cached_property
    def listing(self) -> Json:
        properties = {name: parameter.schema for name, parameter in self.parameters.items()}
        schema: Json = {"type": "object", "properties": properties}
        if required := [name for name, parameter in self.parameters.items() if parameter.required]:
            schema["required"] = required
        # MCP's defaults are the cautious ones, so only the departures from them are spelt out.
        hints = {"readOnlyHint": self.read_only}
        if not (self.read_only or self.destructive):
            hints["destructiveHint"] = False
        if self.read_only:
            hints["openWorldHint"] = False
        if self.idempotent:
            hints["idempotentHint"] = True
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": schema,
            "annotations": hints,
        }


def tool(
    mode: Mode = "full", *, destructive: bool = True, idempotent: bool = False
) -> Callable[[Function], Tool]:
    return lambda function: Tool(function, mode, destructive, idempotent)
