"""The one place where the SDK's `Server` is built, whatever the transport."""

from collections.abc import Awaitable, Callable
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import ListenHandler, SubscriptionBus

from debug_mcp_daemon.tools.toolbox import Reply, Toolbox
from debug_mcp_registry.version import __version__

Context = ServerRequestContext[Any]
# Runs a tool on behalf of whichever client the transport serves.
CallTool = Callable[[str, dict[str, Any]], Awaitable[Reply]]


def build_server(toolbox: Toolbox, call: CallTool, changes: SubscriptionBus) -> Server[Any]:
    async def list_tools(_context: Context, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": toolbox.listing()})

    async def call_tool(
        _context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        reply = await call(params.name, params.arguments or {})
        # A debuggee's strings may hold lone surrogates, which the SDK cannot encode.
        text = reply.text.encode(errors="backslashreplace").decode()
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=reply.is_error)

    server: Server[Any] = Server(
        "debug-mcp",
        version=__version__,
        instructions=toolbox.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_subscriptions_listen=ListenHandler(changes),
    )
    server.middleware.clear()  # no tracing: it costs time, and arguments may hold secrets
    return server


def initialization_options(server: Server[Any]) -> InitializationOptions:
    return server.create_initialization_options(NotificationOptions(tools_changed=True))
