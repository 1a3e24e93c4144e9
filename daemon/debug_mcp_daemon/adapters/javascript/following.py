"""Follows each Node process beneath a command."""

import socket
from collections.abc import Awaitable, Callable
from pathlib import Path

import anyio

from debug_mcp_common.errors import Disconnected, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript.preloading import Preload
from debug_mcp_daemon.adapters.support.following import Arrival, Following
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.adapters.support.transports import LOOPBACK
from debug_mcp_daemon.model import Launch

START_SECONDS = 60

# Starts js-debug with a taker of its sessions, and gives the variables that make Node call it.
Start = Callable[[Callable[[AdapterConnection], None]], Awaitable[Json]]


def follow(
    launch: Launch, resources: SessionResources, start: Start, admit: Callable[[Arrival], None]
) -> Following:
    def take(connection: AdapterConnection) -> None:
        name, _, number = (connection.arguments.get("name") or "node").partition(" [")
        pid = int(number[:-1]) if number[:-1].isdecimal() else None
        about = preload.about(pid)
        program, again = about.get("program"), None
        if about:
            env = about["env"] | {"NODE_OPTIONS": about["env"].get("NODE_OPTIONS", "")}
            env["NODE_OPTIONS"] = env["NODE_OPTIONS"].replace(preload.options(None), "").strip()
            again = about["words"], Path(about["cwd"]), env
        name = about.get("runner") or name
        admit(Arrival(connection, name, pid, Path(program) if program else None, start=again))

    async def variables() -> Json:
        try:
            with anyio.move_on_after(START_SECONDS):
                return await start(take)
            raise Disconnected("js-debug did not get ready.")
        except UserError as error:
            resources.note(f"Node ran without a debugger: {error}")
            return {}

    async def serve() -> None:
        """Nothing is read or said: those who have connected go on when the port closes."""
        with listener:
            if not launch.test:  # which is sure to need it
                await anyio.wait_readable(listener)
            preload.answer(await variables(), passes_options=True)

    preload = Preload(launch, resources)
    listener = socket.create_server((LOOPBACK, 0))
    resources.tasks.start_soon(serve)
    (preload.folder / "port").write_text(str(listener.getsockname()[1]))
    options = preload.options(launch.env.get("NODE_OPTIONS"))
    return Following({**launch.env, "NODE_OPTIONS": options})
