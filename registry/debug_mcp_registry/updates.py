"""Changing the registry. Each change also clears away what dead hosts left."""

import json
import time
from contextlib import suppress

from debug_mcp_common.files import write_atomically
from debug_mcp_registry import addresses
from debug_mcp_registry.entries import (
    FORMAT_VERSION,
    RELOAD_SECONDS,
    HostEntry,
    read_entries,
    registry_file,
)
from debug_mcp_registry.locks import release_and_remove, try_lock

LOCK_SECONDS = 10.0


def update_registry(entry: HostEntry | None = None) -> None:
    """Add or replace `entry`, and drop the dead. Raises OSError if that cannot be written."""
    lock = try_lock(registry_file().with_suffix(".lock"), wait=LOCK_SECONDS)
    if lock is None:
        raise TimeoutError(f"another process keeps {registry_file()} locked")
    try:
        entries = {each.name: each for each in read_entries()}
        if entry:
            entries[entry.name] = entry
        living = set(filter(is_alive, {*entries, *addresses.locked_names()}))
        hosts = [
            each._asdict()
            for each in entries.values()
            if each.name in living or 0 <= time.time() - each.left < RELOAD_SECONDS
        ]
        content = json.dumps({"version": FORMAT_VERSION, "hosts": hosts}, indent=1)
        write_atomically(registry_file(), content.encode())
    finally:
        lock.release()


def is_alive(name: str) -> bool:
    """Whether a host holds this name's lock. If none does, its socket and lock file are removed."""
    lock = try_lock(addresses.lock_file(name))
    if lock is None:
        return True
    with suppress(OSError):
        addresses.remove_socket(addresses.address_of(name))
    release_and_remove(lock)
    return False
