"""What both benchmarks share."""

import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from support.sandbox import Sandbox


@contextmanager
def scratch_sandbox():
    with tempfile.TemporaryDirectory() as folder, closing(Sandbox(Path(folder))) as sandbox:
        yield sandbox


def timed(work):
    """Milliseconds, and what `work` gave."""
    began = time.perf_counter()
    result = work()
    return (time.perf_counter() - began) * 1000, result


def megabytes(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def print_table(header, rows):
    def cell(value):
        if isinstance(value, str) or value is None:
            return value or ""
        return f"{value:,.0f}" if value >= 20 or value == int(value) else f"{value:.3g}"

    print()
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(cell, row)), "|", flush=True)


def check_targets(header, rows):
    """Each row ends with a figure and the most that it may be. A miss fails the run."""
    verdicts = ["met" if figure <= most else "MISSED" for *_, figure, most in rows]
    judged = [[*row, verdict] for row, verdict in zip(rows, verdicts, strict=True)]
    print_table([*header, "at most", ""], judged)
    if "MISSED" in verdicts:
        sys.exit("A target was missed.")
