"""Where the host of a given name listens, locks and logs."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_registry.paths import digest, run_dir

LONGEST_SOCKET_PATH = 103  # macOS's limit, the lowest


if sys.platform == "win32":

    def address_of(name: str) -> str:
        return rf"\\.\pipe\debug-mcp-{digest(str(run_dir().resolve()))}-{name}"

else:

    def address_of(name: str) -> str:
        directory = run_dir().resolve()
        with suppress(FileNotFoundError):  # a client's hello carries its environment
            if directory.stat().st_uid != os.getuid():
                raise Refused(f"{directory} is another user's. Set DEBUG_MCP_HOME to your own.")
        path = directory / f"{name}.sock"
        if len(bytes(path)) > LONGEST_SOCKET_PATH:
            path = _short_directory() / f"{digest(str(directory))}-{name}.sock"
        return str(path)

    def _short_directory() -> Path:
        directory = Path(f"/tmp/debug-mcp-{os.getuid()}")  # TMPDIR differs between clients
        directory.mkdir(mode=0o700, exist_ok=True)
        status = directory.lstat()
        is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
        if not is_ours or status.st_mode & 0o077:
            raise BadInput(
                f"{directory} is not a private directory of yours, so it cannot hold sockets. "
                "Remove it, or set DEBUG_MCP_HOME to a shorter path."
            )
        return directory


def lock_file(name: str) -> Path:
    return run_dir() / f"{name}.host"


def log_file(name: str) -> Path:
    return run_dir() / f"{name}.log"


def locked_names() -> list[str]:
    """The hosts that have a lock file, which a damaged registry may not list."""
    return [file.stem for file in run_dir().glob("*.host")]


def remove_socket(address: str) -> None:
    if sys.platform != "win32":
        Path(address).unlink(missing_ok=True)
