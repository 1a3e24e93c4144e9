"""The record of running process trees, from which a host cleans up after one that was killed.

Each tree has a small file, and a lock that its host holds. A free lock means an orphaned tree.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from debug_mcp_daemon.processes.tree import ProcessTree
from debug_mcp_registry.locks import release_and_remove, try_lock
from debug_mcp_registry.paths import run_dir

FORMAT_VERSION = 1

logger = logging.getLogger(__name__)


@contextmanager
def owning(mark: str, wait: float = 0) -> Iterator[bool]:
    """Hold a tree's lock if it is free, and then erase its record on leaving."""
    with ExitStack() as stack:
        lock = None
        with suppress(OSError):
            lock = try_lock(_file(mark, ".lock"), wait)
        if lock:
            stack.callback(release_and_remove, lock)
            stack.callback(_erase, _file(mark, ".json"))
        yield lock is not None


def record(tree: ProcessTree) -> None:
    content = {"version": FORMAT_VERSION, "pid": tree.pid, "created": tree.created}
    try:
        _file(tree.mark, ".json").write_text(json.dumps(content))
    except OSError as error:  # a full disk is no reason not to debug
        logger.warning("Cannot record process %s: %s", tree.pid, error)


def recorded_marks() -> set[str]:
    """A host may be killed while it has a lock and no record, so either counts."""
    return {file.stem for kind in ("*.json", "*.lock") for file in _directory().glob(kind)}


def read(mark: str) -> ProcessTree:
    """The recorded tree. If its file is damaged, the mark alone still finds the members."""
    with suppress(OSError, ValueError, RecursionError):
        match json.loads(_file(mark, ".json").read_bytes()):
            case {"pid": int(pid), "created": float(created)}:
                return ProcessTree(mark, pid, created, inherited=True)
    return ProcessTree(mark, inherited=True)


def _directory() -> Path:
    return run_dir() / "processes"


def _file(mark: str, suffix: str) -> Path:
    return _directory() / (mark + suffix)


def _erase(file: Path) -> None:
    with suppress(OSError):
        file.unlink()
