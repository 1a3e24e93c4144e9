"""The host of an editor window. It lives for as long as the extension keeps its stdin open."""

import os
from collections.abc import Container
from functools import partial
from pathlib import Path

import anyio

from debug_mcp_daemon.editor.channel import Editor, Stdio
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.editor.workspace import add_editor
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.serving.dap_server.views import Views
from debug_mcp_daemon.serving.host import RELOAD, Host
from debug_mcp_daemon.serving.host_lock import HostLock
from debug_mcp_daemon.serving.run import REVIEW_SECONDS, open_host
from debug_mcp_daemon.serving.window_interface import EXTENSION_GONE, WindowInterface
from debug_mcp_registry.control import status_of
from debug_mcp_registry.joining import hosts_to_join


async def serve_window(
    host_lock: HostLock, folders: list[Path], http_port: int | None, refusers: Container[int]
) -> bool:
    """Serve until stopped, and say whether that was for a reload.

    `refusers` are the pids of the headless hosts that the window has failed to join.
    """
    window = Window(Editor(Stdio()))
    window.open_folders(folders)
    gone = anyio.Event()

    async def listen() -> None:
        await window.editor.serve()
        gone.set()

    async def stop_when_gone() -> None:
        await gone.wait()
        host.stop(EXTENSION_GONE)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(listen)
        async with (
            open_host(
                host_lock,
                folders=window.folders,
                add_editor=partial(add_editor, window),
                http_port=http_port,
            ) as host,
            anyio.create_task_group() as duties,
        ):
            duties.start_soon(stop_when_gone)
            duties.start_soon(_give_way, host, refusers)
            duties.start_soon(Views(window, host.workspace).serve)
            duties.start_soon(WindowInterface(host, window, dict(os.environ), host.stop).serve)
            await host.wait_until_stopped()
            duties.cancel_scope.cancel()
        tasks.cancel_scope.cancel()
    return host.stop_reason == RELOAD


async def _give_way(host: Host, refusers: Container[int]) -> None:
    """A headless host may have set to work while the window opened. After a reload it joins."""

    def has_one_to_join() -> bool:
        others = [each for each in hosts_to_join(host.host_lock.entry) if each.pid not in refusers]
        return any((status_of(each.name) or {}).get("joinable") for each in others)

    while True:
        await anyio.sleep(REVIEW_SECONDS)
        with tolerated(), tolerated(OSError):
            has_one = await anyio.to_thread.run_sync(has_one_to_join, abandon_on_cancel=True)
            if has_one and host.is_idle:
                host.stop(RELOAD)
