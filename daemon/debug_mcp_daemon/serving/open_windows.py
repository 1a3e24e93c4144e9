"""A headless host's view of the editor windows that it should give way to."""

from debug_mcp_registry.entries import HostEntry, read_entries, registry_file
from debug_mcp_registry.places import Place, choose_window


class OpenWindows:
    """Asked before every call, so it reads the registry only when that has changed."""

    def __init__(self) -> None:
        self._file = registry_file()
        self._stamp: object = None
        self._windows: list[HostEntry] = []

    def serving(self, place: Place) -> HostEntry | None:
        try:
            status = self._file.stat()
        except OSError:
            return None
        if (stamp := (status.st_ino, status.st_mtime_ns, status.st_size)) != self._stamp:
            self._stamp = stamp
            self._windows = [e for e in read_entries() if e.kind == "window" and not e.left]
        return choose_window(place, self._windows)
