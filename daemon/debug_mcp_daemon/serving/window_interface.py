"""What the extension's status bar, menu and chat tools need of the host."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import anyio

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.project.switching import write_mode
from debug_mcp_daemon.serving.host import RELOAD, Host
from debug_mcp_daemon.tools.framework.clients import Caller

STATUS_SECONDS = 0.5
EXTENSION_GONE = "the editor's extension has gone"


class WindowInterface:
    def __init__(
        self, host: Host, window: Window, env: Mapping[str, str], leave: Callable[[str, bool], None]
    ) -> None:
        """`leave` parts the host from the window, with a reason, and whether that is for good."""
        self._host, self._window, self._env, self._leave = host, window, env, leave
        self._lock = host.window_lock or host.host_lock
        self._calls: dict[str, anyio.CancelScope] = {}
        # A window that has just opened is the one in front.
        self._news: Json = {"focused": time.time()}
        self._wake = anyio.Event()
        # Only an older extension asks for setMode.
        window.editor.handlers |= {"setMode": self._set_mode, "callTool": self._call_tool}
        window.editor.listeners |= {
            "focused": lambda _: self._publish(focused=time.time()),
            "folders": self._change_folders,
            "stopping": self._stop,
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
        self._lock.publish(**news)

    def _stop(self, news: Json) -> None:
        reason = news["reason"].removesuffix(".")
        self._leave(reason[:1].lower() + reason[1:], not news["mayReturn"])

    def _change_folders(self, news: Json) -> None:
        folders = [Path(folder) for folder in news["folders"]]
        if self._window.has_joined:
            self._leave("the window's folders changed", False)  # it joins again if it still can
        elif folders[0].resolve() != self._window.folders[0]:
            self._leave(RELOAD, False)  # its name, settings and breakpoints go by the first
        else:
            self._window.open_folders(folders)
            self._publish(folders=tuple(map(str, self._window.folders)))

    async def _set_mode(self, request: Json) -> Json:
        await anyio.to_thread.run_sync(write_mode, request["mode"])
        return {"mode": self._mode}

    async def _call_tool(self, request: Json) -> Json:
        caller = Caller("the editor's chat", self._window.folders[0], self._env)
        try:
            with self._calls.setdefault(request["id"], anyio.CancelScope()):
                reply = await self._host.call(request["name"], request["input"], caller)
                return {"text": f"Error: {reply.text}" if reply.is_error else reply.text}
            raise Refused("The call was cancelled.")
        finally:
            del self._calls[request["id"]]
