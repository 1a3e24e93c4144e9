"""The workspace's breakpoints, which outlive sessions and hosts."""

import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from debug_mcp_common.errors import Refused
from debug_mcp_common.files import write_atomically
from debug_mcp_daemon import Json
from debug_mcp_daemon.breakpoints.anchors import anchored
from debug_mcp_daemon.model import Breakpoint

FORMAT_VERSION = 1
MAX_BREAKPOINTS = 2000
_STORED = {
    "id": int,
    "line": int,
    "function": str,
    "condition": str,
    "hit_condition": str,
    "log_message": str,
    "enabled": bool,
    "anchor": list,
    "by_user": bool,
}

log = logging.getLogger(__name__)


class BreakpointStore:
    def __init__(self, file: Path) -> None:
        self._file = file
        # Why the stored breakpoints are missing, if they are.
        self.problem: str | None = None
        self._breakpoints = self._load()
        self._last_id = max((breakpoint.id for breakpoint in self._breakpoints), default=0)

    def __iter__(self) -> Iterator[Breakpoint]:
        return iter(self._breakpoints)

    def new_id(self) -> int:
        """Sessions' own breakpoints count along, so that an id names one breakpoint."""
        self._last_id += 1
        return self._last_id

    def put(self, breakpoint: Breakpoint) -> None:
        """Add it, or replace the one with its id. Nothing changes if it cannot be saved."""
        others = [other for other in self._breakpoints if other.id != breakpoint.id]
        if len(others) >= MAX_BREAKPOINTS:
            raise Refused(f"A workspace holds at most {MAX_BREAKPOINTS} breakpoints.")
        self._save(sorted([*others, anchored(breakpoint)], key=lambda entry: entry.id))

    def remove(self, ids: Iterable[int]) -> None:
        gone = set(ids)
        kept = [breakpoint for breakpoint in self._breakpoints if breakpoint.id not in gone]
        if len(kept) < len(self._breakpoints):
            self._save(kept)

    def save(self) -> None:
        """Write them again, over what another window on this folder has stored."""
        self._save(self._breakpoints)

    def _save(self, breakpoints: list[Breakpoint]) -> None:
        content = {"version": FORMAT_VERSION, "breakpoints": [_to_json(b) for b in breakpoints]}
        try:
            write_atomically(self._file, json.dumps(content).encode())
        except OSError as error:
            raise Refused(f"Breakpoints cannot be saved to {self._file}: {error}.") from None
        self._breakpoints, self.problem = breakpoints, None

    def _load(self) -> list[Breakpoint]:
        try:
            content = json.loads(self._file.read_bytes())
            if content["version"] != FORMAT_VERSION:
                raise ValueError(f"it has format version {content['version']}")
            return [_from_json(entry) for entry in content["breakpoints"]]
        except FileNotFoundError:
            return []
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            aside = self._file.with_suffix(".unread.json")
            self.problem = f"the stored breakpoints could not be read ({error}); see {aside}"
            log.warning(self.problem)
            try:
                self._file.replace(aside)
            except OSError:
                log.exception("Could not set %s aside", self._file)
            return []


def _to_json(breakpoint: Breakpoint) -> Json:
    entry = {key: getattr(breakpoint, key) for key in _STORED}
    entry["by_user"] = breakpoint.by_user or None
    entry["file"] = breakpoint.path and str(breakpoint.path)
    return {key: value for key, value in entry.items() if value is not None}


def _from_json(entry: Json) -> Breakpoint:
    fields = {key: entry[key] for key in _STORED if key in entry}
    has_a_place = "id" in entry and ("function" in entry or {"file", "line"} <= entry.keys())
    if not (has_a_place and all(isinstance(item, _STORED[key]) for key, item in fields.items())):
        raise ValueError("an entry is damaged")
    return anchored(Breakpoint(path=Path(entry["file"]) if "file" in entry else None, **fields))
