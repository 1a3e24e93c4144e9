"""Reading the registry of hosts. Readers take no lock, since writers replace the file whole."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from debug_mcp_common.wire import MEGABYTE, decode
from debug_mcp_registry.paths import digest, real_folder, run_dir, workspace_key

FORMAT_VERSION = 1
LARGEST_REGISTRY = 8 * MEGABYTE
# How long a window that went away is awaited, in case it is only reloading.
RELOAD_SECONDS = 20.0


class HostEntry(NamedTuple):
    name: str
    kind: Literal["headless", "window"]
    folders: tuple[str, ...]
    address: str = ""
    pid: int = 0
    version: str = ""
    started: float = 0.0
    # The rest concerns windows. `window` survives a reload; terminals carry it in DEBUG_MCP_WINDOW.
    window: str = ""
    editor_pid: int = 0
    focused: float = 0.0
    left: float = 0.0


def headless_entry(root: Path) -> HostEntry:
    return HostEntry(workspace_key(root), "headless", (str(real_folder(root)),))


def window_entry(folders: list[Path], window: str, editor_pid: int) -> HostEntry:
    """The suffix keeps a window apart from the headless host and other windows of its folder."""
    name = f"{workspace_key(folders[0])}-{digest(window)[:6]}"
    real_folders = tuple(str(real_folder(folder)) for folder in folders)
    return HostEntry(name, "window", real_folders, window=window, editor_pid=editor_pid)


def registry_file() -> Path:
    return run_dir() / "registry.json"


def read_entries() -> list[HostEntry]:
    """Every sound entry. Damage reads as absence, which living hosts notice and repair."""
    try:
        with registry_file().open("rb") as file:
            content = decode(file.read(LARGEST_REGISTRY))
    except OSError:
        return []
    match content:
        case {"version": version, "hosts": list(hosts)} if version == FORMAT_VERSION:
            return [entry for entry in map(_parse_entry, hosts) if entry]
    return []


def joined_hosts() -> dict[str, str]:
    """The name of each window that has joined a headless host, and that host's own name."""
    entries = [entry for entry in read_entries() if not entry.left]
    headless = {entry.pid: entry.name for entry in entries if entry.kind == "headless"}
    return {e.name: headless[e.pid] for e in entries if e.kind == "window" and e.pid in headless}


def _parse_entry(stored: Any) -> HostEntry | None:
    match stored:
        case {"name": str(name), "kind": "headless" | "window" as kind, "folders": list(folders)}:
            pass
        case _:
            return None
    if not (name.isascii() and name.replace("-", "").isalnum() and len(name) < 32 and folders):
        return None
    if not all(isinstance(folder, str) and "\0" not in folder for folder in folders):
        return None
    details = {}
    for field, default in HostEntry._field_defaults.items():
        details[field] = value = stored.get(field, default)
        if not isinstance(value, (int, float) if isinstance(default, float) else type(default)):
            return None
    return HostEntry(name, kind, tuple(folders), **details)
