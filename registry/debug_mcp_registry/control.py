"""Finding running hosts in order to look at them or stop them. Nothing here starts one."""

import os
import time
from contextlib import suppress

import psutil

from debug_mcp_common.errors import BadInput, Refused, TimedOut
from debug_mcp_common.wire import Message
from debug_mcp_registry.addresses import address_of, locked_names
from debug_mcp_registry.entries import joined_hosts, read_entries
from debug_mcp_registry.finder import SOCKET_VARIABLE
from debug_mcp_registry.host_connection import HostSilentError, ask
from debug_mcp_registry.paths import workspace_key
from debug_mcp_registry.places import Place, choose_window, enclosing_window
from debug_mcp_registry.updates import is_alive, update_registry

ANSWER_SECONDS = 5.0
EXIT_SECONDS = 30.0


def host_names() -> list[str]:
    """Every host that may be running, by one name each."""
    names = {*(entry.name for entry in read_entries()), *locked_names()}
    return sorted(names - joined_hosts().keys())


def name_for(place: Place) -> str:
    """The host of the workspace at `place`, whether or not it is running."""
    entries, joined = read_entries(), joined_hosts()
    if address := os.environ.get(SOCKET_VARIABLE):
        for name in (*host_names(), *joined):
            if address_of(name) == address:
                return joined.get(name, name)
        raise BadInput(f"{SOCKET_VARIABLE} names {address}, which is no host of yours. Unset it.")
    windows = [entry for entry in entries if entry.kind == "window" and is_alive(entry.name)]
    headless = workspace_key(place.root)
    window = enclosing_window(place, windows)
    if window is None and not is_alive(headless):  # beside a window, it lives only while busy
        window = choose_window(place, windows)
    return joined.get(window.name, window.name) if window else headless


def status_of(name: str) -> Message | None:
    try:
        return ask(address_of(name), {"purpose": "status"}, ANSWER_SECONDS)
    except HostSilentError:
        return _registered_status(name)


def stop_host(name: str, *, reload: bool = False) -> Message | None:
    """Stop a host, by force if it does not answer, and give its last status. None if none ran."""
    deadline = time.monotonic() + ANSWER_SECONDS
    with suppress(HostSilentError):
        while is_alive(name) and time.monotonic() < deadline:
            hello = {"purpose": "stop", "reload": reload}
            if status := ask(address_of(name), hello, ANSWER_SECONDS):
                if not reload:
                    _await_exit(status, EXIT_SECONDS)
                return status
            time.sleep(0.02)  # it is starting, or already stopping
    status = _registered_status(name) if is_alive(name) else None
    if status and not _await_exit(status, 0) and is_alive(name):
        raise Refused(
            f"The host of {status['folders'][0]} does not answer, and pid {status['pid']} is not "
            "that host here. If it runs in a container, end it there."
        )
    if host_names():
        with suppress(OSError):
            update_registry()
    return status


def _registered_status(name: str) -> Message | None:
    for entry in read_entries():
        if entry.name == name and not entry.left:
            known = ("pid", "kind", "folders", "address", "version", "started")
            return {**{field: getattr(entry, field) for field in known}, "answering": False}
    return None


def _await_exit(status: Message, patience: float) -> bool:
    """Wait for a host's process to end, and kill it once `patience` is spent. False if unseen."""
    deadline, was_seen = time.monotonic() + patience, False
    with suppress(psutil.Error):
        process = psutil.Process(status["pid"])
        # In a container, or after a crash, the pid may be another program's.
        if process.create_time() > status["started"] + 1 or not _is_host(process):
            return False
        was_seen = True
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline + ANSWER_SECONDS:
                raise TimedOut(f"The host (pid {process.pid}) does not end, even when killed.")
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.005)
    return was_seen


def _is_host(process: psutil.Process) -> bool:
    return any("debug_mcp" in word or "debug-mcp" in word for word in process.cmdline())
