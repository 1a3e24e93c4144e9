"""Starting a headless host that outlives whoever started it."""

import os
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path

from debug_mcp_common.errors import Refused, TimedOut
from debug_mcp_registry.paths import state_dir

# A starting host prints this once a host, itself or one that won the race, is listening.
READY = "debug-mcp: ready"
START_SECONDS = 45.0
# Marks the descendants of a host's child. A host is nobody's to end, so it does not inherit this.
TREE_VARIABLE = "DEBUG_MCP_TREE"


def launch_host(root: Path) -> None:
    """Return once a host listens or has died in silence. Raise with the cause if it gave one."""
    argv = [sys.executable, "-P", "-m", "debug_mcp", "host", f"--workspace={root}", "--on-demand"]
    try:
        process = _start_detached(argv, root)
    except OSError as error:
        raise Refused(
            f"Cannot start the host with {sys.executable}: {error.strerror}. "
            "If debug-mcp was moved or reinstalled, restart this client."
        ) from error
    output: deque[str] = deque(maxlen=8)
    reader = threading.Thread(target=_read_until_ready, args=(process, output), daemon=True)
    reader.start()
    reader.join(START_SECONDS)
    if reader.is_alive():
        raise TimedOut(f"The host did not start in {START_SECONDS:g} s. See `debug-mcp logs`.")
    if output:
        cause = "\n".join(output).removeprefix("debug-mcp: ")
        raise Refused(f"The host for {root} could not start: {cause}")


def _read_until_ready(process: "subprocess.Popen[bytes]", output: deque[str]) -> None:
    assert process.stdout
    with process.stdout as pipe:
        while line := pipe.readline(1000).decode(errors="replace"):
            if line.rstrip() == READY:
                output.clear()
                break
            output.append(line.rstrip())
    if sys.platform != "win32":
        process.wait()  # the host is this process's child, which it left at once


def _start_detached(argv: list[str], root: Path) -> "subprocess.Popen[bytes]":
    env = {name: value for name, value in os.environ.items() if name != TREE_VARIABLE}
    if env.get("DEBUG_MCP_HOME"):
        env["DEBUG_MCP_HOME"] = str(state_dir())  # it may be relative

    def start(flags: int) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            argv,
            cwd=root.anchor,  # so that the workspace can be moved or unmounted
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=flags,
        )

    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        try:
            return start(flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
        except PermissionError:  # the client's job forbids leaving it
            return start(flags)
    return start(0)
