"""The user's `config.toml`, tightened by the workspace's `.debug-mcp.toml`."""

import json
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

from debug_mcp_common.errors import (
    BadInput,
    UserError,
    did_you_mean,
)
from debug_mcp_daemon import Json
from debug_mcp_registry.paths import WORKSPACE_FILE, user_settings_file

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1 << 20
MAX_GLOBS = 200

Mode = Literal["full", "assisted", "read-only"]
MODES: tuple[Mode, ...] = get_args(Mode)  # from the loosest to the tightest


@dataclass(frozen=True)
class Settings:
    mode: Mode = "full"
    # One list of globs per file that has any. A path must match in every list.
    allowed_paths: tuple[tuple[str, ...], ...] = ()
    redact_secrets: bool = True
    log_dap: bool = False
    wait_timeout: float = 20
    buffer_lines: int = 20_000
    recording_mb: float = 256
    max_request_mb: float = 4
    max_clients: int = 256
    idle_exit_minutes: float = 30
    abandoned_session_minutes: float = 120
    http_idle_minutes: float = 30
    trusted_workspaces: tuple[str, ...] = ()
    adapters: Mapping[str, Json] = field(default_factory=dict)
    # What the workspace's file asked for and did not get, each with the reason.
    ignored: tuple[str, ...] = ()
    # Why a file could not be read. Its limits are then unknown, so tools refuse to work.
    problem: str | None = None
    # The file to change for a looser mode.
    mode_file: Path | None = None

    def permits(self, tightest: Mode) -> bool:
        """Whether the mode allows something that is allowed down to the mode `tightest`."""
        return MODES.index(self.mode) <= MODES.index(tightest)


def _number(low: float, high: float, kind: Any = int | float) -> tuple[Callable[[Any], bool], str]:
    def check(value: Any) -> bool:
        return isinstance(value, kind) and not isinstance(value, bool) and low <= value <= high

    return check, f"a {'whole ' if kind is int else ''}number from {low} to {high}"


def _is_strings(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(item, str) and item and "\0" not in item for item in value
    )


def _is_globs(value: Any) -> bool:
    """An exclusion would match nothing, and so leave open what it was meant to close."""
    return _is_strings(value) and len(value) <= MAX_GLOBS and not any(g[0] == "!" for g in value)


def _is_tables(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(item, dict) for item in value.values())


_FLAG = (lambda value: isinstance(value, bool), "true or false")
KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "version": (lambda value: value == FORMAT_VERSION, f"{FORMAT_VERSION} in this release"),
    "mode": (lambda value: value in MODES, f"one of {', '.join(MODES)}"),
    "allowed_paths": (_is_globs, f"a list of at most {MAX_GLOBS} globs, none empty or led by !"),
    "redact_secrets": _FLAG,
    "log_dap": _FLAG,
    "wait_timeout": _number(0, 50),
    "buffer_lines": _number(10, 1_000_000, int),
    "recording_mb": _number(1, 4096),
    "max_request_mb": _number(0.01, 256),
    "max_clients": _number(1, 10_000, int),
    "idle_exit_minutes": _number(0, 525_600),
    "abandoned_session_minutes": _number(0, 525_600),
    "http_idle_minutes": _number(0.001, 525_600),
    "trusted_workspaces": (_is_strings, "a list of folders"),
    "adapters": (_is_tables, "tables named [adapters.NAME]"),
}


def _read(path: Path) -> Json:
    try:
        if not (path.exists() or path.is_symlink()):
            return {}
        if not path.is_file():
            raise BadInput(f"{path} is not a file, or is a link that leads nowhere.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is over the 1 MB limit for settings.")
        content = path.read_bytes()
        table = tomllib.loads(content.decode(json.detect_encoding(content)))
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} cannot be read: {error}.") from None
    for key, value in table.items():
        if key not in KEYS:
            raise BadInput(f"{path} has an unknown setting {key!r}.{did_you_mean(key, KEYS)}")
        is_valid, expected = KEYS[key]
        if not is_valid(value):
            raise BadInput(f"{path}: {key} must be {expected}, not {value!r:.80}.")
    table.pop("version", None)
    if globs := table.pop("allowed_paths", None):
        table["allowed_paths"] = (tuple(globs),)
    if "trusted_workspaces" in table:
        table["trusted_workspaces"] = tuple(table["trusted_workspaces"])
    return table


def _tighten(user: Settings, workspace: Json, root: Path) -> Settings:
    """A repository can be a stranger's: its file may restrict the agent, and never free it."""
    folders = map(os.path.expanduser, user.trusted_workspaces)
    trusted = any(
        root.is_relative_to(os.path.realpath(f)) for f in folders if Path(f).is_absolute()
    )
    granted: Json = {}
    ignored = []
    for key, value in workspace.items():
        current = getattr(user, key)
        match key:
            case "allowed_paths":
                granted[key] = current + value
            case "adapters" if trusted:
                names = [*current, *value]
                granted[key] = {name: current.get(name, {}) | value.get(name, {}) for name in names}
            case "adapters":
                ignored.append(
                    f"[adapters] in {WORKSPACE_FILE} is ignored until the user adds this folder "
                    f"to trusted_workspaces in {user_settings_file()}"
                )
            case _ if _is_as_tight(key, value, current):
                granted[key] = value
            case _:
                ignored.append(f"{key} in {WORKSPACE_FILE} is ignored: it may only tighten")
    return replace(user, **granted, ignored=tuple(ignored))


def _is_as_tight(key: str, value: Any, current: Any) -> bool:
    match key:
        case "wait_timeout" | "log_dap":
            return True
        case "trusted_workspaces":
            return False
        case "mode":
            return MODES.index(value) >= MODES.index(current)
        case "redact_secrets":
            return bool(value >= current)
    return bool(value <= current)


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return os.path.lexists(path)
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class SettingsSource:
    """A workspace's settings, read again whenever one of the two files changes."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files = (user_settings_file(), root / WORKSPACE_FILE)
        self._stamps: object = None
        # What each file said when it could last be read. Until then, the tightest is assumed.
        self._tables: dict[Path, Json] = {file: {"mode": "read-only"} for file in self._files}
        self._settings = Settings()

    def current(self) -> Settings:
        stamps = [_stamp(path) for path in self._files]
        if stamps != self._stamps:
            self._settings = self._load()
            self._stamps = stamps
        return self._settings

    def _load(self) -> Settings:
        problems = []
        for file in self._files:
            try:
                self._tables[file] = _read(file)
            except UserError as error:
                problems.append(str(error))
        user_file, workspace_file = self._files
        user = Settings(**self._tables[user_file])
        settings = _tighten(user, self._tables[workspace_file], self._root)
        return replace(
            settings,
            problem=" ".join(problems) or None,
            mode_file=user_file if settings.mode == user.mode else workspace_file,
        )
