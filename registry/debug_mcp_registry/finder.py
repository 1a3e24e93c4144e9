"""Connecting a client to the right host, which is started if need be."""

import os
import time

from debug_mcp_common.errors import BadInput, Disconnected
from debug_mcp_common.wire import Message
from debug_mcp_registry.addresses import address_of
from debug_mcp_registry.entries import RELOAD_SECONDS, HostEntry, read_entries
from debug_mcp_registry.host_connection import HostConnection
from debug_mcp_registry.launch import launch_host
from debug_mcp_registry.paths import make_private_dir, state_dir, unusable_state_dir, workspace_key
from debug_mcp_registry.places import Place, choose_window, enclosing_window
from debug_mcp_registry.version import __version__

SOCKET_VARIABLE = "DEBUG_MCP_SOCK"
MOST_STARTS = 3
POLL_SECONDS = 0.02
FALLBACK_NOTICE = "A headless host serves you now, without the window's sessions: {}."


def preferred_window(place: Place, windows: list[HostEntry]) -> HostEntry | None:
    return enclosing_window(place, windows) or choose_window(place, windows)


class HostFinder:
    """Finds one client's host, again after each disconnection."""

    def __init__(self, place: Place, client: str, format: str) -> None:
        self._place = place
        self._hello: Message = {
            "purpose": "serve",
            "version": __version__,
            "client": client,
            "directory": str(place.directory),
            "env": dict(os.environ),
            "format": format,
        }
        # The window in use, remembered in case it dies without marking its entry as left.
        self._window: HostEntry | None = None
        self._lost_at = 0.0
        self._may_return = True
        self._why_lost: str | None = None

    def note_loss(self, reason: str | None, may_return: bool) -> None:
        self._lost_at, self._may_return = time.time(), may_return
        self._why_lost = reason

    def connect(self, for_tools: bool = True) -> HostConnection:
        """Unless `for_tools`, a client with no workspace gets a host fit only to describe them."""
        try:
            if address := os.environ.get(SOCKET_VARIABLE):
                return self._connect_pinned(address)
            return self._connect_window() or self._connect_headless(for_tools)
        except OSError as error:
            raise unusable_state_dir(error) from error

    def _connect_pinned(self, address: str) -> HostConnection:
        while not (link := HostConnection.greet(address, {**self._hello, "pinned": True})):
            if time.time() - self._lost_at > RELOAD_SECONDS:
                raise BadInput(
                    f"No host listens at {address}, which {SOCKET_VARIABLE} names. "
                    "Start one there with `debug-mcp host`, or unset the variable."
                )
            time.sleep(POLL_SECONDS)
        return link

    def _connect_window(self) -> HostConnection | None:
        unreachable: set[HostEntry] = set()
        while window := preferred_window(self._place, self._windows(unreachable)):
            # A headless host that has live sessions keeps the clients that it knows. One that this
            # window has joined takes them all, and they stay with it when the window goes.
            headless = address_of(workspace_key(self._place.root))
            hello = {**self._hello, "returning": True, "window": window.name, "windows": []}
            if link := HostConnection.greet(headless, hello | {"window_started": window.started}):
                self._window = None
                return link
            if window.left:
                if not self._window or self._window.started != window.started:
                    self._why_lost = "the window closed, or its host stopped"  # before we came
                self._window, self._lost_at = window, window.left
                time.sleep(POLL_SECONDS)
            elif link := HostConnection.greet(window.address, self._hello):
                self._window = window
                return link
            else:
                unreachable.add(window)
        return None

    def _windows(self, unreachable: set[HostEntry]) -> list[HostEntry]:
        """The windows that are open, or went away so lately that they may be reloading."""
        windows = {entry.name: entry for entry in read_entries() if entry.kind == "window"}
        # The host does not send us back to a window that we have already considered.
        self._hello["windows"] = [window.started for window in windows.values()]
        windows = {name: each for name, each in windows.items() if each not in unreachable}
        if self._window and self._may_return:
            windows.setdefault(self._window.name, self._window._replace(left=self._lost_at))
        return [
            window
            for window in windows.values()
            if not window.left or 0 <= time.time() - window.left < RELOAD_SECONDS
        ]

    def _connect_headless(self, for_tools: bool) -> HostConnection:
        root = self._place.root
        if for_tools:
            self._place.require_workspace()
        elif not self._place.is_workspace:
            root = state_dir() / "no-workspace"
            make_private_dir(root / ".git")  # or a repository around it would be taken for the root
        why = self._why_lost or "its host went away, and did not say why"
        hello = {**self._hello, "notice": FALLBACK_NOTICE.format(why) if self._window else ""}
        starts = 0
        while not (link := HostConnection.greet(address_of(workspace_key(root)), hello)):
            if (starts := starts + 1) > MOST_STARTS:
                raise Disconnected(
                    f"The host for {root} was started {MOST_STARTS} times, and never answered. "
                    "See `debug-mcp logs`, or run `debug-mcp host` to watch it start."
                )
            launch_host(root)
        self._window = None
        return link
