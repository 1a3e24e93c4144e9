"""Locks that the system releases when their holder dies, however it dies."""

from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from debug_mcp_registry.paths import make_private_dir


def try_lock(path: Path, wait: float = 0) -> BaseFileLock | None:
    """The lock at `path`, now held, or None if another holder kept it for `wait` seconds."""
    make_private_dir(path.parent)
    # A soft lock would outlive a killed holder, and so prove nothing.
    lock = FileLock(path, mode=0o600, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire(timeout=wait, poll_interval=0.005)
    except Timeout:
        return None
    return lock


def release_and_remove(lock: BaseFileLock) -> None:
    """Removing comes first, so that it can never take away the file of a later holder."""
    with suppress(OSError):  # Windows refuses, and there filelock removes the file itself
        Path(lock.lock_file).unlink()
    lock.release()
