"""A window that opens on a busy headless host joins it, so that there is one set of sessions.

The window's process only passes the extension's bytes on. The host takes the window's name beside
its own, and goes on without it when the window leaves.
"""

import logging
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import anyio
from anyio.abc import ByteStream

from debug_mcp_common.errors import BadInput
from debug_mcp_common.wire import Message, encode
from debug_mcp_daemon.editor.channel import Editor
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.editor.workspace import add_editor, remove_editor
from debug_mcp_daemon.serving.dap_server.views import Views
from debug_mcp_daemon.serving.host import Host
from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_daemon.serving.listening import Listener, Take, keep_reachable, listen
from debug_mcp_daemon.serving.window_interface import EXTENSION_GONE, WindowInterface
from debug_mcp_registry.entries import HostEntry, window_entry

# How long a window waits for its own earlier self to have left.
TURN_SECONDS = 15.0

Receive = Callable[[HostLock, ByteStream], Coroutine[Any, Any, None]]

logger = logging.getLogger(__name__)


class _Request(NamedTuple):
    entry: HostEntry
    # As the editor spells them.
    folders: list[Path]
    env: dict[str, str]
    http_port: int | None


async def serve(host: Host, stream: ByteStream, hello: Message, receive: Receive) -> None:
    """Returns when the window has left, or unanswered if it is to run a host of its own."""
    request = _request(hello)
    if host.window_lock and host.window_lock.entry.name != request.entry.name:
        return
    with anyio.move_on_after(TURN_SECONDS) as waiting:
        await host.window_turn.acquire()
    if waiting.cancelled_caught:
        return
    with ExitStack() as stack:
        stack.callback(host.window_turn.release)
        if not host.is_joinable:
            return
        lock = await anyio.to_thread.run_sync(HostLock, request.entry)
        stack.callback(lock.release)
        listener = stack.enter_context(closing(await listen(lock.entry.name)))
        http = None
        if request.http_port is not None and not host.http_url:
            from debug_mcp_daemon.serving.http_listener import HttpListener

            http = stack.enter_context(closing(HttpListener(request.http_port)))
            stack.callback(setattr, host, "http_url", None)
        async with anyio.create_task_group() as clients:
            if http:
                await clients.start(http.serve, host)
            await stream.send(encode(host.status()))
            visit = _Visit(host, lock, request, stream)
            await visit.run(listener, lambda client: clients.start_soon(receive, lock, client))
            clients.cancel_scope.cancel()


class _Visit:
    def __init__(self, host: Host, lock: HostLock, request: _Request, stream: ByteStream) -> None:
        self._host, self._lock, self._env = host, lock, request.env
        self._window = Window(Editor(stream), has_joined=True)
        self._window.open_folders(request.folders)
        self._reason: str | None = None
        self._life = anyio.CancelScope()

    async def run(self, listener: Listener, take: Take) -> None:
        host, window, workspace = self._host, self._window, self._host.workspace
        logger.info("A window on %s has joined", window.folders[0])
        root = workspace.folders[0]
        workspace.folders[1:] = [each for each in window.folders if not each.is_relative_to(root)]
        host.window_lock, host.joined_at = self._lock, self._lock.entry.started
        try:
            with self._life:
                async with anyio.create_task_group() as duties:
                    duties.start_soon(self._hear_editor)
                    duties.start_soon(self._leave_with_host)
                    interface = WindowInterface(host, window, self._env, self._leave)
                    await duties.start(add_editor, window, workspace)
                    duties.start_soon(keep_reachable, self._lock, listener, take)
                    duties.start_soon(Views(window, workspace).serve)
                    duties.start_soon(interface.serve)
        finally:
            with anyio.CancelScope(shield=True):
                reason = self._reason or "the host failed to serve the editor window"
                logger.info("The window has left: %s", reason)
                await remove_editor(workspace, reason)
                await host.dismiss_clients(self._lock, reason)
                del workspace.folders[1:]
                host.window_lock = None

    def _leave(self, reason: str, for_good: bool) -> None:
        if self._reason is None:
            self._reason, self._lock.may_return = reason, not for_good
        self._life.cancel()

    async def _hear_editor(self) -> None:
        await self._window.editor.serve()
        self._leave(EXTENSION_GONE, False)

    async def _leave_with_host(self) -> None:
        await self._host.wait_until_stopped()
        self._leave(self._host.stop_reason or "", not self._host.host_lock.may_return)


def _request(hello: Message) -> _Request:
    match hello:
        case {
            "folders": [_, *_] as named,
            "id": str(id),
            "editor_pid": int(pid),
            "env": dict(env),
            "http": None | int() as port,
        } if all(isinstance(each, str) for each in (*named, *env.values())):
            folders = [Path(each) for each in named]
            return _Request(window_entry(folders, id, pid), folders, env, port)
    raise BadInput("This is not a window's hello. Connect through `debug-mcp window`.")
