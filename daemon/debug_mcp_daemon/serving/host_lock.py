"""A host's hold on its name: the lock that proves it alive, and its entry in the registry."""

import logging
import os
import time
from pathlib import Path
from typing import Any

from debug_mcp_common.errors import Refused, TimedOut
from debug_mcp_registry import addresses
from debug_mcp_registry.entries import HostEntry, read_entries
from debug_mcp_registry.host_connection import ask
from debug_mcp_registry.locks import release_and_remove, try_lock
from debug_mcp_registry.updates import update_registry
from debug_mcp_registry.version import __version__

PREDECESSOR_SECONDS = 30.0

logger = logging.getLogger(__name__)


class NameTakenError(Refused):
    """A living host already has this name."""


class HostLock:
    """Its methods block on files, so a running host calls them in a worker thread."""

    def __init__(self, identity: HostEntry) -> None:
        """Take the name, waiting for a holder that is starting or stopping to finish."""
        address = addresses.address_of(identity.name)
        self._lock_file = addresses.lock_file(identity.name)
        deadline = time.monotonic() + PREDECESSOR_SECONDS
        while not (lock := try_lock(self._lock_file, wait=0.05)):
            if holder := ask(address, {"purpose": "status"}):
                raise NameTakenError(
                    f"A host (pid {holder['pid']}) already serves {identity.folders[0]}. "
                    "Run `debug-mcp stop` first."
                )
            if time.monotonic() > deadline:
                raise TimedOut(
                    f"Another host holds {self._lock_file}, but does not answer. "
                    "Run `debug-mcp stop` to end it."
                )
        self._lock = lock
        self._locked_file = file_identity(self._lock_file)
        self._failing = False
        # Whether a window's next host may be on its way, so that clients should wait for it.
        self.may_return = True
        self.entry = identity._replace(
            address=address, pid=os.getpid(), version=__version__, started=time.time()
        )

    def publish(self, **changes: Any) -> None:
        """Write the entry, with `changes` such as `focused`, to the registry."""
        self.entry = self.entry._replace(**changes)
        self._update(self.entry)

    def is_intact(self) -> bool:
        return self._holds_lock() and self.entry in read_entries()

    def repair(self) -> bool:
        """Restore what was deleted or damaged. False if another host has taken the name."""
        if not self._holds_lock():
            if not (lock := try_lock(self._lock_file, wait=0.5)):
                return False
            self._lock.release()
            self._lock, self._locked_file = lock, file_identity(self._lock_file)
        self.publish()
        return True

    def release(self) -> None:
        if not self._holds_lock():
            self._lock.release()
            return
        if self.entry.kind == "window" and self.may_return:
            self.publish(left=time.time())
        addresses.remove_socket(self.entry.address)
        release_and_remove(self._lock)
        self._update(None)

    def _holds_lock(self) -> bool:
        return file_identity(self._lock_file) == self._locked_file

    def _update(self, entry: HostEntry | None) -> None:
        try:
            update_registry(entry)
            self._failing = False
        except OSError as error:  # clients can work out a headless host's address without it
            if not self._failing:
                logger.warning("Cannot write the registry: %s", error)
            self._failing = True


def file_identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
