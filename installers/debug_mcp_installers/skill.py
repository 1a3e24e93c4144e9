"""The skill that teaches an agent when and how to use the debugger.

An installed copy ends with a digest of its text. That tells any version of ours, unedited, from a
file that is somebody's own work, on every machine that a project is checked out on.
"""

import hashlib
from importlib import resources
from pathlib import Path
from typing import Literal

from debug_mcp_installers.clients import SERVER_NAME
from debug_mcp_registry import textfiles

State = Literal["absent", "current", "outdated", "foreign"]

_STAMP = "\n<!-- debug-mcp manages this file until it is edited. v1 "


def path_in(skills: Path) -> Path:
    return skills / SERVER_NAME / "SKILL.md"


def content() -> bytes:
    shipped = resources.files("debug_mcp_installers").joinpath("SKILL.md")
    return stamped(shipped.read_text(encoding="utf-8"))


def state_of(path: Path) -> State:
    found = textfiles.read_bytes(path, 2**20)
    if found is None:
        return "absent"
    found = found.replace(b"\r\n", b"\n")  # as git checks it out on Windows
    if found == content():
        return "current"
    body = found.decode(errors="replace").rpartition(_STAMP)[0]
    return "outdated" if found == stamped(body) else "foreign"


def stamped(body: str) -> bytes:
    return f"{body}{_STAMP}{hashlib.sha256(body.encode()).hexdigest()[:12]} -->\n".encode()
