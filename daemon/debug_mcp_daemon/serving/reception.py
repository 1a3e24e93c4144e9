"""Answers each new connection's hello, and serves those that come for the tools."""

import json
import logging
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ByteStream

from debug_mcp_daemon.debugging.caller import Caller
from debug_mcp_daemon.serving.connection import Connection
from debug_mcp_daemon.serving.host import RELOAD, Host
from debug_mcp_daemon.serving.lifetime import UPGRADED
from debug_mcp_daemon.serving.lines import DISCONNECTED, Lines, LineTooLongError
from debug_mcp_daemon.serving.server import Context, build_server
from debug_mcp_daemon.tools.toolbox import Reply
from debug_mcp_registry.errors import UserError
from debug_mcp_registry.places import Place, find_root
from debug_mcp_registry.wire import MEGABYTE, Message, decode, encode

HELLO_SECONDS = 20.0
LONGEST_HELLO = 8 * MEGABYTE
NOT_A_HELLO = "This socket expects a debug-mcp hello. Connect through `debug-mcp bridge`."

logger = logging.getLogger(__name__)


async def receive_client(host: Host, stream: ByteStream) -> None:
    """Never raises: one client's trouble is no other's."""
    lines = Lines(stream)
    try:
        async with stream:
            with suppress(*DISCONNECTED, LineTooLongError):
                with anyio.fail_after(HELLO_SECONDS):
                    hello = decode(await lines.receive(lambda: LONGEST_HELLO)) or {}
                try:
                    await _answer(host, lines, hello)
                except UserError as error:
                    await lines.send(encode({"refused": str(error)}))
    except Exception:
        logger.exception("A connection failed")


async def _answer(host: Host, lines: Lines, hello: Message) -> None:
    if host.stop_reason:
        return
    match hello.get("purpose"):
        case "serve":
            await _serve(host, lines, hello)
        case "status":
            await lines.send(encode(host.status()))
        case "stop":
            await lines.send(encode(host.status()))
            host.stop(RELOAD if hello.get("reload") else "the host was stopped")
        case _:
            raise UserError(NOT_A_HELLO)


async def _serve(host: Host, lines: Lines, hello: Message) -> None:
    caller = _caller(hello)
    if _release(str(hello.get("version"))) > _release(host.claim.entry.version):
        host.outdated = True
    if host.outdated and host.on_demand and host.is_idle and not hello.get("pinned"):
        host.stop(UPGRADED)
        return
    if hello.get("returning") and (host.is_idle or caller.id not in host.callers):
        return
    limit = host.settings.current().max_clients
    if len(host.connections) >= limit:
        raise UserError(
            f"This workspace's host already serves {limit} clients. "
            "Close one, or raise max_clients in the settings."
        )
    notice = str(hello.get("notice") or "")
    place = Place(caller.directory, find_root(caller.directory))

    async def call(_context: Context, name: str, arguments: dict[str, Any]) -> Reply:
        nonlocal notice
        reply = await host.call(name, arguments, caller)
        if notice:
            reply, notice = Reply(_with_notice(reply.text, notice, caller), reply.is_error), ""
        return reply

    def belongs_elsewhere() -> bool:
        """Whether a window has opened for this client since it chose this headless host."""
        if host.claim.entry.kind == "window" or hello.get("pinned") or not host.is_idle:
            return False
        window = host.windows.serving(place)
        return window is not None and window.started not in hello.get("windows", [])

    connection = Connection(lines, host.settings, belongs_elsewhere)
    host.connections.add(connection)
    try:
        await lines.send(encode(host.welcome()))
        await connection.serve(build_server(host.toolbox, call, host.changes))
    finally:
        host.connections.discard(connection)
        host.last_attended = time.monotonic()


def _caller(hello: Message) -> Caller:
    match hello:
        case {
            "client": str(client),
            "directory": str(directory),
            "env": dict(env),
            "format": "text" | "json" as format,
        } if all(isinstance(value, str) for value in env.values()):
            return Caller(client, Path(directory), env, format)
    raise UserError(NOT_A_HELLO)


def _with_notice(text: str, notice: str, caller: Caller) -> str:
    if caller.format == "json" and (result := decode(text.encode(errors="replace"))) is not None:
        return json.dumps({**result, "notice": notice}, ensure_ascii=False)
    return f"{text}\nnote: {notice}"


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]
