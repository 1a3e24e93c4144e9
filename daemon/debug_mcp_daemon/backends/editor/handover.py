"""A workspace's stored breakpoints pass between its windows and its headless host.

Each window records what it stored. Any difference from that record is a headless host's work.
"""

import json
from contextlib import suppress
from pathlib import Path

from debug_mcp_daemon.backends.editor.marks import Mark
from debug_mcp_daemon.debugging.store import BreakpointStore
from debug_mcp_registry.errors import UserError
from debug_mcp_registry.files import write_atomically
from debug_mcp_registry.paths import workspace_key, workspace_state_dir
from debug_mcp_registry.updates import is_alive

FORMAT_VERSION = 1


class Handover:
    def __init__(self, folder: Path, store: BreakpointStore) -> None:
        self._store = store
        self._headless = workspace_key(folder)
        self._stored = workspace_state_dir(folder) / "breakpoints.json"
        self._record = self._stored.with_name("window-breakpoints.json")
        self._recorded: set[Mark] | None = None
        # Whether a headless host still runs, and what it last stored.
        self.overlaps = is_alive(self._headless)
        self._theirs = set(map(Mark.of, store))

    def take_news(self) -> None:
        """Change the store as a headless host has changed its own since the window opened."""
        if not self.overlaps:
            return
        self.overlaps = is_alive(self._headless)
        theirs = set(map(Mark.of, BreakpointStore(self._stored)))
        if theirs in (self.read_record(), set(map(Mark.of, self._store))):
            return
        changed = {mark.place for mark in theirs ^ self._theirs}
        self._store.remove(each.id for each in self._store if Mark.of(each).place in changed)
        for mark in theirs - self._theirs:
            self._store.put(mark.to_breakpoint(self._store.new_id()))
        self._theirs = theirs

    def hand_back(self) -> None:
        """Of two windows on one folder, the one that closes last leaves its breakpoints."""
        if not self.overlaps and self.read_record() != self._recorded:
            with suppress(UserError):
                self._store.save()
                self._recorded = None
                self.keep_record()

    def read_record(self) -> set[Mark]:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            content = json.loads(self._record.read_bytes())
            if content["version"] == FORMAT_VERSION:
                return set(map(Mark.from_json, content["breakpoints"]))
        return set()  # then nothing is removed: each side gains what the other has

    def keep_record(self) -> None:
        marks = set(map(Mark.of, self._store))
        if marks != self._recorded:
            self._recorded = marks
            content = {"version": FORMAT_VERSION, "breakpoints": [m.to_json() for m in marks]}
            with suppress(OSError):  # the store has already complained
                write_atomically(self._record, json.dumps(content).encode())
