"""The one place where the SDK's `Server` is built, whatever the transport."""

import itertools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import ListenHandler, SubscriptionBus
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import PromptsListChanged, ToolsListChanged

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.serving import prompts
from debug_mcp_daemon.serving.toolbox import Reply, Toolbox
from debug_mcp_registry.version import __version__

PROGRESS_SECONDS = 2

Context = ServerRequestContext[Any]
# Runs a tool on behalf of whichever client the transport serves.
CallTool = Callable[[Context, str, dict[str, Any]], Awaitable[Reply]]


class _Server(Server[Any]):
    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """The SDK's HTTP transport asks for these with no arguments."""
        changing = NotificationOptions(tools_changed=True, prompts_changed=True)
        return super().create_initialization_options(changing)


def build_server(toolbox: Toolbox, call: CallTool, changes: SubscriptionBus) -> Server[Any]:
    async def list_tools(_context: Context, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": toolbox.listing()})

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if "progress_token" in (context.meta or {}):
            async with anyio.create_task_group() as reporting:
                reporting.start_soon(_report_progress, context, toolbox)
                reply = await call(context, params.name, params.arguments or {})
                reporting.cancel_scope.cancel()
        else:
            reply = await call(context, params.name, params.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(text=reply.text)], is_error=reply.is_error
        )

    async def list_prompts(_context: Context, _params: object) -> types.ListPromptsResult:
        listings = [prompt.listing for prompt in prompts.offered(toolbox.settings).values()]
        return types.ListPromptsResult.model_validate({"prompts": listings})

    async def get_prompt(
        _context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        try:
            text = prompts.compose(params.name, params.arguments or {}, toolbox.settings)
        except UserError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(messages=[message])

    server = _Server(
        "debug-mcp",
        version=__version__,
        instructions=toolbox.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_subscriptions_listen=ListenHandler(changes),
    )
    server.add_notification_handler(
        "notifications/initialized",
        types.NotificationParams,
        lambda context, _params: _pass_on_changes(context, changes),
    )
    server.middleware.clear()  # no tracing: it costs time, and arguments may hold secrets
    return server


async def announce_changes(changes: SubscriptionBus) -> None:
    await changes.publish(ToolsListChanged())
    await changes.publish(PromptsListChanged())


async def _pass_on_changes(context: Context, changes: SubscriptionBus) -> None:
    """Runs for the life of a handshake-era connection, which the SDK's bus does not serve."""
    changed = anyio.Event()

    def notice(event: object) -> None:
        if event == ToolsListChanged():  # the prompts change only with the tools
            changed.set()

    unsubscribe = changes.subscribe(notice)
    try:
        while True:
            await changed.wait()
            changed = anyio.Event()
            await context.session.send_tool_list_changed()
            await context.session.send_prompt_list_changed()
    finally:
        unsubscribe()


async def _report_progress(context: Context, toolbox: Toolbox) -> None:
    """Shows the person that a wait is alive, and keeps some clients from timing it out."""
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
        for seconds in itertools.count(PROGRESS_SECONDS, PROGRESS_SECONDS):
            await anyio.sleep(PROGRESS_SECONDS)
            await context.session.report_progress(seconds, message=toolbox.activity())
