"""A breakpoint as the editor's gutter shows it."""

from dataclasses import dataclass
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.model import Breakpoint

# Ours, and the editor's, which are DAP's too.
OPTIONS = {"condition": "condition", "hit_condition": "hitCondition", "log_message": "logMessage"}


@dataclass(frozen=True)
class EditorBreakpoint:
    path: Path | None
    line: int
    function: str | None
    enabled: bool
    condition: str | None
    hit_condition: str | None
    log_message: str | None

    @classmethod
    def of(cls, breakpoint: Breakpoint) -> "EditorBreakpoint":
        return cls(**{name: getattr(breakpoint, name) for name in cls.__dataclass_fields__})

    @classmethod
    def from_json(cls, raw: Json) -> "EditorBreakpoint":
        path = Path(raw["path"]).resolve() if raw.get("path") else None
        options = {ours: raw.get(theirs) or None for ours, theirs in OPTIONS.items()}
        return cls(path, raw.get("line", 0), raw.get("function"), raw["enabled"], **options)

    @property
    def place(self) -> tuple[Path | None, int, str | None]:
        return self.path, self.line, self.function

    @property
    def has_options(self) -> bool:
        return any(getattr(self, name) for name in OPTIONS)

    def to_json(self) -> Json:
        raw = {"path": self.path and str(self.path), "line": self.line, "function": self.function}
        raw |= {theirs: getattr(self, ours) for ours, theirs in OPTIONS.items()}
        return {key: value for key, value in raw.items() if value} | {"enabled": self.enabled}

    def to_spot(self) -> Json:
        """As a DAP request has it."""
        return self.to_json() | {"name": self.function}

    def to_breakpoint(self, id: int) -> Breakpoint:
        return Breakpoint(id, **vars(self))
