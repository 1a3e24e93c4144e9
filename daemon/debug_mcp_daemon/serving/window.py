"""The host of an editor window. It lives for as long as the extension keeps its stdin open."""

import os
import time
from pathlib import Path

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.backends.editor.backend import EditorBackend
from debug_mcp_daemon.backends.editor.channel import Editor
from debug_mcp_daemon.backends.editor.window import Window
from debug_mcp_daemon.debugging.caller import Caller
from debug_mcp_daemon.serving.claim import Claim
from debug_mcp_daemon.serving.host import RELOAD, Host
from debug_mcp_daemon.serving.run import open_host
from debug_mcp_daemon.workspace.settings import MODES, SettingsSource
from debug_mcp_registry.errors import UserError
from debug_mcp_registry.files import write_atomically
from debug_mcp_registry.paths import user_settings_file
from debug_mcp_registry.textfiles import decode, read_bytes
from debug_mcp_registry.wire import MEGABYTE

STATUS_SECONDS = 0.5


async def serve_window(claim: Claim, folders: list[Path], http_port: int | None) -> bool:
    """Serve until stopped, and say whether that was for a reload."""
    window = Window(Editor())
    window.open_folders(folders)
    settings = SettingsSource(window.folders[0])
    gone = anyio.Event()

    async def listen() -> None:
        await window.editor.serve()
        gone.set()

    async def stop_when_gone() -> None:
        await gone.wait()
        host.stop("the editor window closed or reloaded")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(listen)
        async with (
            open_host(
                claim, EditorBackend(window, settings), settings, http_port=http_port
            ) as host,
            anyio.create_task_group() as duties,
        ):
            duties.start_soon(stop_when_gone)
            duties.start_soon(_Interface(host, window).serve)
            await host.wait_until_stopped()
            duties.cancel_scope.cancel()
        tasks.cancel_scope.cancel()
    return host.stop_reason == RELOAD


class _Interface:
    """What the extension's status bar, menu and chat tools need of the host."""

    def __init__(self, host: Host, window: Window) -> None:
        self._host, self._window = host, window
        self._calls: dict[str, anyio.CancelScope] = {}
        # A window that has just opened is the one in front.
        self._news: Json = {"focused": time.time()}
        self._wake = anyio.Event()
        window.editor.handlers |= {"setMode": self._set_mode, "callTool": self._call_tool}
        window.editor.listeners |= {
            "focused": lambda _: self._publish(focused=time.time()),
            "folders": self._change_folders,
            "cancelTool": lambda news: self._calls.get(news["id"], anyio.CancelScope()).cancel(),
        }

    async def serve(self) -> None:
        told = None
        while True:
            self._wake = anyio.Event()
            if self._news:
                await anyio.to_thread.run_sync(self._write_news)
            host = self._host
            status = {"clients": len(host.connections), "mode": self._mode, "http": host.http_url}
            if status != told:
                await self._window.editor.tell("status", **(told := status))
            with anyio.move_on_after(STATUS_SECONDS):
                await self._wake.wait()

    @property
    def _mode(self) -> str:
        return self._host.settings.current().mode

    def _publish(self, **changes: object) -> None:
        self._news = self._news | changes
        self._wake.set()

    def _write_news(self) -> None:
        news, self._news = self._news, {}
        self._host.claim.publish(**news)

    def _change_folders(self, news: Json) -> None:
        folders = [Path(folder) for folder in news["folders"]]
        if folders[0].resolve() != self._window.folders[0]:
            self._host.stop(RELOAD)  # its name, settings and breakpoints go by the first
        else:
            self._window.open_folders(folders)
            self._publish(folders=tuple(map(str, self._window.folders)))

    async def _set_mode(self, request: Json) -> Json:
        await anyio.to_thread.run_sync(write_mode, request["mode"])
        return {"mode": self._mode}

    async def _call_tool(self, request: Json) -> Json:
        caller = Caller("the editor's chat", self._window.folders[0], dict(os.environ))
        try:
            with self._calls.setdefault(request["id"], anyio.CancelScope()):
                reply = await self._host.call(request["name"], request["input"], caller)
                return {"text": f"Error: {reply.text}" if reply.is_error else reply.text}
            raise UserError("The call was cancelled.")
        finally:
            del self._calls[request["id"]]


def write_mode(mode: str) -> None:
    """Set `mode` in the user's settings, and leave the rest of the file as it is."""
    import tomlkit  # kept off the host's start-up path

    if mode not in MODES:
        raise UserError(f"The mode must be one of {', '.join(MODES)}.")
    path = user_settings_file()
    text, encoding = decode(read_bytes(path, MEGABYTE) or b"", path)
    try:
        document = tomlkit.parse(text)
        document["mode"] = mode
        write_atomically(path, encoding.encode(document.as_string()))
    except (ValueError, OSError) as error:
        raise UserError(f"Cannot change {path}: {error}.") from None
