"""Connecting a client to the right host, which is started if need be."""

import os
import time

from debug_mcp_registry.addresses import address_of
from debug_mcp_registry.entries import RELOAD_SECONDS, HostEntry, read_entries
from debug_mcp_registry.errors import UserError
from debug_mcp_registry.launch import launch_host
from debug_mcp_registry.link import Link
from debug_mcp_registry.paths import make_private_dir, state_dir, unusable_state_dir, workspace_key
from debug_mcp_registry.places import Place, choose_window, enclosing_window
from debug_mcp_registry.version import __version__
from debug_mcp_registry.wire import Message

SOCKET_VARIABLE = "DEBUG_MCP_SOCK"
MOST_STARTS = 3
POLL_SECONDS = 0.02
FALLBACK_NOTICE = (
    "The editor window closed and did not come back, so a headless host serves you now. "
    "The window's sessions are gone."
)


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

    def note_loss(self) -> None:
        self._lost_at = time.time()

    def connect(self, for_tools: bool = True) -> Link:
        """Unless `for_tools`, a client with no workspace gets a host fit only to describe them."""
        try:
            if address := os.environ.get(SOCKET_VARIABLE):
                return self._connect_pinned(address)
            return self._connect_window() or self._connect_headless(for_tools)
        except OSError as error:
            raise unusable_state_dir(error) from error

    def _connect_pinned(self, address: str) -> Link:
        while not (link := Link.greet(address, {**self._hello, "pinned": True})):
            if time.time() - self._lost_at > RELOAD_SECONDS:
                raise UserError(
                    f"No host listens at {address}, which {SOCKET_VARIABLE} names. "
                    "Start one there with `debug-mcp host`, or unset the variable."
                )
            time.sleep(POLL_SECONDS)
        return link

    def _connect_window(self) -> Link | None:
        unreachable: set[HostEntry] = set()
        while window := preferred_window(self._place, self._windows(unreachable)):
            # A headless host that has live sessions keeps the clients that it knows.
            headless = address_of(workspace_key(self._place.root))
            if link := Link.greet(headless, {**self._hello, "returning": True, "windows": []}):
                self._window = None
                return link
            if window.left:
                self._window, self._lost_at = window, window.left
                time.sleep(POLL_SECONDS)
            elif link := Link.greet(window.address, self._hello):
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
        if self._window:
            windows.setdefault(self._window.name, self._window._replace(left=self._lost_at))
        return [
            window
            for window in windows.values()
            if not window.left or 0 <= time.time() - window.left < RELOAD_SECONDS
        ]

    def _connect_headless(self, for_tools: bool) -> Link:
        root = self._place.root
        if for_tools:
            self._place.require_workspace()
        elif not self._place.is_workspace:
            root = state_dir() / "no-workspace"
            make_private_dir(root / ".git")  # or a repository around it would be taken for the root
        hello = {**self._hello, "notice": FALLBACK_NOTICE if self._window else ""}
        starts = 0
        while not (link := Link.greet(address_of(workspace_key(root)), hello)):
            if (starts := starts + 1) > MOST_STARTS:
                raise UserError(
                    f"The host for {root} died {MOST_STARTS} times as it started. "
                    "See `debug-mcp logs`, or run `debug-mcp host` to watch it start."
                )
            launch_host(root)
        self._window = None
        return link
