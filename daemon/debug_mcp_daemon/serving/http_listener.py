"""Streamable HTTP on a loopback port. Imported only by a host that is asked for it."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anyio
import uvicorn
from anyio.abc import TaskStatus
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from starlette.requests import Request

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_common.wire import INTERNAL_ERROR
from debug_mcp_daemon.serving.host import Host
from debug_mcp_daemon.serving.http_auth import HttpAuth, load_token
from debug_mcp_daemon.serving.server import Context, build_server
from debug_mcp_daemon.serving.toolbox import Reply
from debug_mcp_daemon.tools.framework.clients import Caller
from debug_mcp_registry.paths import http_token_file

LOOPBACK = "127.0.0.1"
PORTS_TRIED = 20
LAST_PORT = 65535
CLOSING_SECONDS = 2

logger = logging.getLogger(__name__)


class HttpListener:
    """Binds at once, so that a failure comes before the host is announced."""

    def __init__(self, first_port: int) -> None:
        self._token = load_token()
        self._socket = _bind(first_port)
        self.url = f"http://{LOOPBACK}:{self._socket.getsockname()[1]}/mcp"

    def close(self) -> None:
        self._socket.close()

    async def serve(self, host: Host, *, task_status: TaskStatus[None]) -> None:
        """Runs until it is cancelled."""
        root = Path(host.host_lock.entry.folders[0])

        async def call(context: Context, name: str, arguments: dict[str, Any]) -> Reply:
            if host.stop_reason:
                raise MCPError(INTERNAL_ERROR, f"Nothing was done: {host.stop_reason}.")
            assert isinstance(context.request, Request)
            return await host.call(name, arguments, _caller(context.request, root))

        # HttpAuth applies the limits, as the settings stand at each request.
        sessions = StreamableHTTPSessionManager(
            build_server(host.toolbox, call, host.changes), max_request_body_size=sys.maxsize
        )
        config = uvicorn.Config(
            HttpAuth(sessions, host.settings, self._token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=300,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        server = _Uvicorn(config)
        async with anyio.create_task_group() as serving:
            try:
                async with sessions.run():
                    serving.start_soon(self._run, server)
                    host.http_url = self.url
                    logger.info("Serving %s to the bearer of %s", self.url, http_token_file())
                    task_status.started()
                    await anyio.sleep_forever()
            finally:
                server.should_exit = True

    async def _run(self, server: uvicorn.Server) -> None:
        with anyio.CancelScope(shield=True):  # it ends its own tasks, within CLOSING_SECONDS
            await server.serve([self._socket])


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the host's to handle."""
        yield


def _bind(first_port: int) -> socket.socket:
    if not 0 <= first_port <= LAST_PORT:
        raise BadInput(f"The HTTP port must be from 0 to {LAST_PORT}, not {first_port}.")
    last_port = min(first_port + PORTS_TRIED - 1, LAST_PORT) if first_port else 0
    for port in range(first_port, last_port + 1):
        try:
            listening = socket.create_server((LOOPBACK, port))
        except OSError as error:
            problem = error.strerror
        else:
            # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
            listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listening
    raise Refused(f"No port from {first_port} to {last_port} is free: {problem}. Choose another.")


def _caller(request: Request, root: Path) -> Caller:
    """Replies leave out what a caller has seen, so two clients must never pass for one."""
    named = request.query_params.get("client") or request.headers.get("mcp-session-id")
    identity = f"http {named[:100] if named else request.client}"
    is_json = request.query_params.get("format") == "json"
    return Caller(identity, root, os.environ, "json" if is_json else "text")
