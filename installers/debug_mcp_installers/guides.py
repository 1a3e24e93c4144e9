"""The skill and the subagent, which teach an agent when and how to use the debugger.

An installed copy ends with a digest of its text. That tells any version of ours, unedited, from a
file that is somebody's own work, on every machine that a project is checked out on.
"""

import hashlib
from importlib import resources
from pathlib import Path
from typing import Literal

from debug_mcp_common import textfiles

Kind = Literal["skill", "subagent"]
State = Literal["absent", "current", "outdated", "foreign"]

_STAMP = "\n<!-- debug-mcp manages this file until it is edited. v1 "


def content(kind: Kind) -> bytes:
    shipped = resources.files("debug_mcp_installers")
    text = shipped.joinpath("SKILL.md").read_text(encoding="utf-8")
    if kind == "subagent":  # its own head, then the skill without its front matter
        text = shipped.joinpath("subagent.md").read_text(encoding="utf-8") + text.split("---\n")[2]
    return stamped(text)


def state_of(kind: Kind, path: Path) -> State:
    found = textfiles.read_bytes(path, 2**20)
    if found is None:
        return "absent"
    found = found.replace(b"\r\n", b"\n")  # as git checks it out on Windows
    if found == content(kind):
        return "current"
    body = found.decode(errors="replace").rpartition(_STAMP)[0]
    return "outdated" if found == stamped(body) else "foreign"


def stamped(body: str) -> bytes:
    return f"{body}{_STAMP}{hashlib.sha256(body.encode()).hexdigest()[:12]} -->\n".encode()
