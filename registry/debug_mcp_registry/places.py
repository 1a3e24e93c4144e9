"""Which workspace a client is in, and which editor window should serve it."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from debug_mcp_common.errors import BadInput
from debug_mcp_registry.entries import HostEntry
from debug_mcp_registry.paths import real_folder

WINDOW_VARIABLE = "DEBUG_MCP_WINDOW"


class Place(NamedTuple):
    directory: Path
    root: Path
    # False for a client that merely happens to start in HOME or in /.
    is_workspace: bool = True

    def require_workspace(self) -> None:
        if not self.is_workspace:
            raise BadInput(
                f"debug-mcp was started in {self.directory}, which is not a workspace. Open a "
                "project and start it there, or add `--workspace DIR` to its command."
            )


def locate(workspace: str | None = None) -> Place:
    """The place named by `workspace`, else by CLAUDE_PROJECT_DIR, else the working directory."""
    place = place_at(workspace or os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    return place._replace(is_workspace=True) if workspace else place


def place_at(named: str) -> Place:
    try:
        directory = real_folder(Path(named).expanduser().resolve(strict=True))
    except (OSError, RuntimeError):
        directory = None
    if directory is None or not directory.is_dir():
        subject = "The working directory" if named == "." else f"The workspace {named}"
        raise BadInput(f"{subject} is not an existing directory. Name one with --workspace DIR.")
    return Place(directory, find_root(directory), not _is_too_wide(directory))


def find_root(directory: Path) -> Path:
    for candidate in (directory, *directory.parents):
        if _is_too_wide(candidate):
            break
        if _is_repository(candidate) or _exists(candidate / ".vscode" / "launch.json"):
            return candidate
    return directory


def choose_window(place: Place, windows: Sequence[HostEntry]) -> HostEntry | None:
    """The window for a client at `place`, wherever that client was started from."""
    around = [
        (len(folder.parts), window.focused, window)
        for window in windows
        for folder in map(Path, window.folders)
        if _contains(folder, place.directory)
    ]
    if around:
        return max(around)[-1]
    inside = [window for window in windows if _lies_in(window, place.root)]
    return inside[0] if len(inside) == 1 else None


def enclosing_window(place: Place, windows: Sequence[HostEntry]) -> HostEntry | None:
    """The window that this process runs inside, if it covers `place`."""
    covering = [
        window
        for window in windows
        if _lies_in(window, place.root) or any(map(place.directory.is_relative_to, window.folders))
    ]
    if not covering:
        return None
    mark = os.environ.get(WINDOW_VARIABLE)
    if marked := [window for window in covering if window.window == mark]:
        return marked[0]
    by_editor = {window.editor_pid: window for window in covering if window.editor_pid}
    return next((by_editor[pid] for pid in _ancestors() if pid in by_editor), None)


def _ancestors() -> list[int]:
    import psutil  # kept off the bridge's start-up path

    try:
        return [parent.pid for parent in psutil.Process().parents()]
    except psutil.Error:
        return []


def _lies_in(window: HostEntry, root: Path) -> bool:
    """A plain folder takes in the repositories below it. A repository does not."""
    folders = [Path(folder) for folder in window.folders]
    if _is_repository(root):
        return any(_contains(root, folder) for folder in folders)
    return any(folder.is_relative_to(root) for folder in folders)


def _contains(outer: Path, inner: Path) -> bool:
    """Whether `inner` is in `outer` with no repository boundary between them."""
    if not inner.is_relative_to(outer):
        return False
    between = (inner, *inner.parents)[: len(inner.parts) - len(outer.parts)]
    return not any(map(_is_repository, between))


def _is_repository(directory: Path) -> bool:
    return _exists(directory / ".git")  # a file, in a worktree


def _is_too_wide(directory: Path) -> bool:
    return directory == directory.parent or Path.home().resolve().is_relative_to(directory)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path.exists raises where access is denied
