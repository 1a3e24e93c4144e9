"""Decides which HTTP requests reach the MCP server. Any local user, or web page, can send one."""

import hmac
import re
import secrets
import sys

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from debug_mcp_common import wire
from debug_mcp_common.errors import BadInput
from debug_mcp_common.files import write_atomically
from debug_mcp_daemon.project.settings import SettingsSource
from debug_mcp_registry.locks import try_lock
from debug_mcp_registry.paths import http_token_file, unusable_state_dir

LOCK_SECONDS = 10.0
# A client may have a stream of notifications open, and a few calls.
REQUESTS_PER_CLIENT = 4

# The digit is the format's version.
_PREFIX = "dmcp1_"
_TOKEN = re.compile(rf"{_PREFIX}[\w-]{{32,}}", re.ASCII)
_LOCAL = r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?"
_LOCAL_HOST = re.compile(_LOCAL, re.IGNORECASE)
_LOCAL_ORIGIN = re.compile(rf"https?://{_LOCAL}", re.IGNORECASE)


def load_token() -> str:
    """One token for all of a user's hosts, kept so that a client's entry outlives a restart."""
    file = http_token_file()
    try:
        lock = try_lock(file.with_suffix(".lock"), wait=LOCK_SECONDS)
        if lock is None:
            raise TimeoutError(f"another process keeps {file} locked")
        try:
            if not file.exists():
                write_atomically(file, f"{_PREFIX}{secrets.token_urlsafe(32)}\n".encode())
        finally:
            lock.release()
        token = file.read_text("ascii", errors="replace").strip()
        is_exposed = sys.platform != "win32" and file.stat().st_mode & 0o077
    except OSError as error:
        raise unusable_state_dir(error) from error
    if is_exposed or not _TOKEN.fullmatch(token):
        problem = "is open to other users" if is_exposed else "does not hold a token"
        raise BadInput(f"{file} {problem}. Delete it, and a new token will be made.")
    return token


class HttpAuth:
    def __init__(
        self, sessions: StreamableHTTPSessionManager, settings: SettingsSource, token: str
    ) -> None:
        self._sessions = sessions
        self._settings = settings
        self._token = token.encode()
        self._open_requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if answer := self._answer_alone(Request(scope)):
            await answer(scope, receive, send)
            return
        settings, sessions = self._settings.current(), self._sessions
        sessions.max_sessions = settings.max_clients
        sessions.session_idle_timeout = settings.http_idle_minutes * 60
        largest = int(settings.max_request_mb * wire.MEGABYTE)
        self._open_requests += 1
        try:
            await RequestBodyLimitMiddleware(sessions.handle_request, largest)(scope, receive, send)
        finally:
            self._open_requests -= 1

    def _answer_alone(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        if not _LOCAL_HOST.fullmatch(headers.get("host", "")):
            return _refusal(421, "Address this server as 127.0.0.1 or localhost.")
        if not all(map(_LOCAL_ORIGIN.fullmatch, headers.getlist("origin"))):
            return _refusal(403, "Only pages served from this machine may call this server.")
        if path == "/health":
            return JSONResponse({"status": "ok"})
        if path not in ("/mcp", "/mcp/"):
            return _refusal(404, "The paths here are /mcp and /health.")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if not (scheme.lower() == "bearer" and hmac.compare_digest(token.encode(), self._token)):
            advice = (
                "Send `Authorization: Bearer TOKEN`. `debug-mcp status` names the token's file."
            )
            return _refusal(401, advice, {"WWW-Authenticate": "Bearer"})
        if self._open_requests >= self._settings.current().max_clients * REQUESTS_PER_CLIENT:
            return _refusal(503, "Too many requests are open. Wait, or raise max_clients.")
        return None


def _refusal(status: int, text: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse(wire.error_response(None, wire.INVALID_REQUEST, text), status, headers)
