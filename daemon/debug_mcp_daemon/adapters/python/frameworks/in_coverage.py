"""Before Python 3.12 a thread has one trace function, and both coverage and debugpy want it."""

from __future__ import annotations

import sys
from typing import Any


def hook(collector: Any, watcher: Any) -> None:
    theirs = collector.Collector.start

    def start(self: Any) -> None:
        tracing = sys.modules.get("_debug_mcp.debugger_tracing")
        if tracing and tracing.needs_tracing() and not watcher.is_in_a_test:
            self.stop = self.pause = self.resume = lambda: None
            print("debug-mcp: coverage is off, or no breakpoint would be hit", file=sys.stderr)
        else:
            theirs(self)

    if sys.version_info < (3, 12):
        collector.Collector.start = start
