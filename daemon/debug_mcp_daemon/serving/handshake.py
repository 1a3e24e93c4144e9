"""Answers each new connection's hello, and serves those that come for the tools."""

import json
import logging
import re
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import ByteStream

from debug_mcp_common.errors import BadInput, Refused, UserError
from debug_mcp_common.wire import MEGABYTE, Message, decode, encode
from debug_mcp_daemon.serving.connection import Connection
from debug_mcp_daemon.serving.host import RELOAD, Host
from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_daemon.serving.lifetime import UPGRADED
from debug_mcp_daemon.serving.lines import DISCONNECTED, Lines, LineTooLongError
from debug_mcp_daemon.serving.server import Context, build_server
from debug_mcp_daemon.serving.toolbox import Reply
from debug_mcp_daemon.tools.framework.clients import Caller
from debug_mcp_registry.places import Place, find_root

HELLO_SECONDS = 20.0
LONGEST_HELLO = 8 * MEGABYTE
NOT_A_HELLO = "This socket expects a debug-mcp hello. Connect through `debug-mcp bridge`."

logger = logging.getLogger(__name__)


async def receive_client(host: Host, door: HostLock, stream: ByteStream) -> None:
    """`door` is the name that it came by. Never raises: one client's trouble is no other's."""
    lines = Lines(stream)
    try:
        async with stream:
            with suppress(*DISCONNECTED, LineTooLongError):
                with anyio.fail_after(HELLO_SECONDS):
                    hello = decode(await lines.receive(lambda: LONGEST_HELLO)) or {}
                try:
                    await _answer(host, door, stream, lines, hello)
                except UserError as error:
                    await lines.send(encode({"refused": str(error)}))
    except Exception:
        logger.exception("A connection failed")


async def _answer(
    host: Host, door: HostLock, stream: ByteStream, lines: Lines, hello: Message
) -> None:
    if host.stop_reason:
        return
    match hello.get("purpose"):
        case "serve":
            await _serve(host, door, lines, hello)
        case "dap":
            await _serve_editor(host, stream, lines, hello)
        case "window":
            from debug_mcp_daemon.serving import joined_window  # kept off the start-up path

            await joined_window.serve(host, stream, hello, partial(receive_client, host))
        case "status":
            await lines.send(encode(host.status()))
        case "stop":
            await lines.send(encode(host.status()))
            reloads = bool(hello.get("reload"))
            host.stop(RELOAD if reloads else "the host was stopped", for_good=not reloads)
        case _:
            raise BadInput(NOT_A_HELLO)


async def _serve(host: Host, door: HostLock, lines: Lines, hello: Message) -> None:
    caller = _caller(hello)
    if _release(str(hello.get("version"))) > _release(host.host_lock.entry.version):
        host.outdated = True
    may_go = host.on_demand and host.is_idle and host.kind == "headless"
    if host.outdated and may_go and not hello.get("pinned"):
        host.stop(UPGRADED)
        return
    is_its_window = host.window_lock and host.window_lock.entry.name == hello.get("window")
    was_its_window = host.joined_at and host.joined_at == hello.get("window_started")
    is_at_work = not host.is_idle and caller.id in host.toolbox.memories
    if hello.get("returning") and not (is_its_window or was_its_window or is_at_work):
        return
    _check_room(host)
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
        if host.kind == "window" or hello.get("pinned") or not host.is_idle:
            return False
        window = host.windows.serving(place)
        return window is not None and window.started not in hello.get("windows", [])

    connection = Connection(lines, door, host.settings, belongs_elsewhere)
    host.connections.add(connection)
    try:
        await lines.send(encode(host.welcome()))
        await connection.serve(build_server(host.toolbox, call, host.changes))
    finally:
        host.connections.discard(connection)
        host.last_attended = time.monotonic()


async def _serve_editor(host: Host, stream: ByteStream, lines: Lines, hello: Message) -> None:
    from debug_mcp_daemon.serving.dap_server.guest import Guest  # kept off the start-up path

    _check_room(host)
    host.editors += 1
    try:
        await lines.send(encode(host.status()))
        await Guest(host.workspace, stream, hello).serve()
    finally:
        host.editors -= 1


def _check_room(host: Host) -> None:
    limit = host.settings.current().max_clients
    if len(host.connections) + host.editors >= limit:
        raise Refused(
            f"This workspace's host already serves {limit} clients. "
            "Close one, or raise max_clients in the settings."
        )


def _caller(hello: Message) -> Caller:
    match hello:
        case {
            "client": str(client),
            "directory": str(directory),
            "env": dict(env),
            "format": "text" | "json" as format,
        } if all(isinstance(value, str) for value in env.values()):
            return Caller(client, Path(directory), env, format)
    raise BadInput(NOT_A_HELLO)


def _with_notice(text: str, notice: str, caller: Caller) -> str:
    if caller.format == "json" and (result := decode(text.encode())) is not None:
        return json.dumps({**result, "notice": notice}, ensure_ascii=False)
    return f"{text}\nnote: {notice}"


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]
