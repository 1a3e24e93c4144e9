"""Where a user's state lives.

Every answer depends on HOME alone, or on DEBUG_MCP_HOME. Some clients strip the XDG variables,
and their bridges must find the same hosts and settings as everyone else.
"""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from debug_mcp_common.errors import Refused, UserError

try:  # hashlib loads OpenSSL, which would add a fifth to an idle bridge's memory
    if sys.version_info >= (3, 12):
        from _sha2 import sha256  # type: ignore[import-not-found]
    else:
        from _sha256 import sha256  # type: ignore[import-not-found]
except ImportError:
    from hashlib import sha256

WORKSPACE_FILE = ".debug-mcp.toml"


def digest(text: str) -> str:
    """A short name for `text` that is safe in a file name."""
    return str(sha256(text.encode(errors="surrogatepass")).hexdigest()[:12])


def state_dir() -> Path:
    if chosen := os.environ.get("DEBUG_MCP_HOME"):
        return Path(chosen).expanduser().absolute()
    if sys.platform == "win32":
        import platformdirs  # asks the system here, and not the environment

        return platformdirs.user_state_path("debug-mcp", appauthor=False)
    return Path.home() / ".local" / "state" / "debug-mcp"


def user_settings_file() -> Path:
    if os.environ.get("DEBUG_MCP_HOME") or sys.platform == "win32":
        return state_dir() / "config.toml"
    return Path.home() / ".config" / "debug-mcp" / "config.toml"


def http_token_file() -> Path:
    return state_dir() / "http-token"


def adapters_dir() -> Path:
    return state_dir() / "adapters"


def real_folder(folder: Path) -> Path:
    """One name for a folder. On macOS, resolving keeps whatever letter case it was given."""
    return as_listed(folder.resolve()) if sys.platform == "darwin" else folder.resolve()


def as_listed(path: Path) -> Path:
    """With each part spelt as its folder lists it."""
    from unicodedata import normalize

    def folded(name: str) -> str:
        return normalize("NFC", name).casefold()

    listed = Path(path.anchor)
    for name in path.parts[1:]:
        names = []
        with suppress(OSError):
            names = [entry.name for entry in listed.iterdir()]
        alike = (other for other in names if folded(other) == folded(name))
        listed /= name if name in names else next(alike, name)
    return listed


def workspace_key(root: Path) -> str:
    return digest(os.path.normcase(real_folder(root)))


def workspace_state_dir(root: Path) -> Path:
    """What a workspace keeps between hosts, outside its repository."""
    return state_dir() / "workspaces" / workspace_key(root)


def run_dir() -> Path:
    """What concerns running hosts. Machines that share a home each have their own."""
    return state_dir() / "run" / digest(_machine_identity())


def make_private_dir(directory: Path) -> Path:
    """Create `directory`, which lies in the state directory, closed to other users."""
    state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory


def unusable_state_dir(error: OSError) -> UserError:
    return Refused(
        f"Cannot use the state directory {state_dir()}: {error}. "
        "Repair it, or set DEBUG_MCP_HOME to another."
    )


@cache
def _machine_identity() -> str:
    if sys.platform == "win32":
        import socket

        return socket.gethostname()
    if sys.platform == "darwin":  # a Mac's host name changes with its network
        import ctypes

        identity, no_time_limit = ctypes.create_string_buffer(16), (ctypes.c_long * 2)()
        ctypes.CDLL(None).gethostuuid(identity, no_time_limit)
        return identity.raw.hex()
    return os.uname().nodename
