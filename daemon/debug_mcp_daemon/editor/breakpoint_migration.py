"""A workspace's stored breakpoints pass between its windows and its headless host.

Each window records what it stored. Any difference from that record is a headless host's work.
"""

import json
from contextlib import suppress
from pathlib import Path

from debug_mcp_common.files import write_atomically
from debug_mcp_daemon.breakpoints.store import BreakpointStore
from debug_mcp_daemon.editor.breakpoints import EditorBreakpoint
from debug_mcp_daemon.faults import tolerated
from debug_mcp_registry.entries import joined_hosts
from debug_mcp_registry.paths import workspace_key, workspace_state_dir
from debug_mcp_registry.updates import is_alive

FORMAT_VERSION = 1


class BreakpointMigration:
    def __init__(
        self,
        folder: Path,
        store: BreakpointStore,
        has_joined: bool = False,
        keeps_record: bool = True,
    ) -> None:
        """A window that has joined the host of another folder is a stranger to its record."""
        self._store, self._keeps_record = store, keeps_record
        self._headless = workspace_key(folder)
        self._stored = workspace_state_dir(folder) / "breakpoints.json"
        self._record = self._stored.with_name("window-breakpoints.json")
        self._recorded: set[EditorBreakpoint] | None = None
        # Whether a headless host still runs, and what it last stored.
        has_window = has_joined or self._headless in joined_hosts().values()
        self.overlaps = not has_window and is_alive(self._headless)
        self._theirs = set(map(EditorBreakpoint.of, store))

    def take_news(self) -> None:
        """Change the store as a headless host has changed its own since the window opened."""
        if not self.overlaps:
            return
        self.overlaps = is_alive(self._headless)
        theirs = set(map(EditorBreakpoint.of, BreakpointStore(self._stored)))
        if theirs in (self.read_record(), set(map(EditorBreakpoint.of, self._store))):
            return
        changed = {mark.place for mark in theirs ^ self._theirs}
        self._store.remove(
            each.id for each in self._store if EditorBreakpoint.of(each).place in changed
        )
        for mark in theirs - self._theirs:
            self._store.put(mark.to_breakpoint(self._store.new_id()))
        self._theirs = theirs

    def hand_back(self) -> None:
        """Of two windows on one folder, the one that closes last leaves its breakpoints."""
        if not self.overlaps and self.read_record() != self._recorded:
            with tolerated():
                self._store.save()
                self._recorded = None
                self.keep_record()

    def read_record(self) -> set[EditorBreakpoint]:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            content = json.loads(self._record.read_bytes())
            if self._keeps_record and content["version"] == FORMAT_VERSION:
                return set(map(EditorBreakpoint.from_json, content["breakpoints"]))
        return set()  # then nothing is removed: each side gains what the other has

    def keep_record(self) -> None:
        marks = set(map(EditorBreakpoint.of, self._store))
        if self._keeps_record and marks != self._recorded:
            self._recorded = marks
            content = {"version": FORMAT_VERSION, "breakpoints": [m.to_json() for m in marks]}
            with suppress(OSError):  # the store has already complained
                write_atomically(self._record, json.dumps(content).encode())
