"""Where a browser is installed, and the flags with which we start it."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from debug_mcp_daemon.adapters.support import locate

_CHROME = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_EDGE = ("microsoft-edge", "microsoft-edge-stable", "msedge")
_MAC = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_PLAYWRIGHTS = ".cache/ms-playwright/chromium-*/chrome-linux*/chrome"

_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    "--no-pings",
    # A click from `evaluate` is not the gesture that a new window needs.
    "--disable-popup-blocking",
    # Or it asks for the user's keychain.
    "--password-store=basic",
    "--use-mock-keychain",
)


def browsers(env: Mapping[str, str]) -> list[str]:
    places = [f"{home}Applications/{a}.app/Contents/MacOS/{a}" for a in _MAC for home in ("/", "")]
    found = [locate.on_path(name, env) for name in (*_CHROME, *_EDGE)]
    found += map(str, locate.matching([*places, _PLAYWRIGHTS], env))
    for variable in ("LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"):
        found += [str(Path(env[variable], each)) for each in _WINDOWS if variable in env]
    return [path for path in found if path and Path(path).is_file()]


def is_edge(path: str) -> bool:
    return "edge" in Path(path).name.lower()


def flags(headless: bool) -> list[str]:
    # It refuses to start its sandbox as root.
    is_root = sys.platform != "win32" and os.geteuid() == 0
    return [*_FLAGS, *["--headless"] * headless, *["--no-sandbox"] * is_root]
