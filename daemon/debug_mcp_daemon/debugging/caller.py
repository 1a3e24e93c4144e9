"""Who is asking."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Caller:
    # The same across one client's reconnects, so that it is not told twice what it has seen.
    id: str
    directory: Path
    # Programs run with this environment. It holds secrets: it is never logged or stored.
    env: Mapping[str, str] = field(repr=False)
    format: Literal["text", "json"] = "text"
