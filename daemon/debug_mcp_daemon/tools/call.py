"""One call of one tool: who asks, under which settings, and how their paths are read and shown."""

import os
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from debug_mcp_daemon.debugging.caller import Caller
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.limits import Limits
from debug_mcp_daemon.debugging.source import lines_or_none
from debug_mcp_daemon.safety.secrets import mask_lines
from debug_mcp_daemon.workspace.settings import Settings
from debug_mcp_registry.errors import UserError, did_you_mean

_FOLDERS_SEARCHED = 500
_NEVER_SEARCHED = {"node_modules", "venv", "target", "__pycache__"}


@dataclass(frozen=True)
class Call:
    debugger: Debugger
    caller: Caller
    settings: Settings

    @cached_property
    def limits(self) -> Limits:
        return Limits(self.settings.allowed_paths, self.debugger.backend.folders)

    def seconds(self, timeout: float | None) -> float:
        return self.settings.wait_timeout if timeout is None else timeout

    def path(self, text: str) -> Path:
        """An existing file or folder that the caller names. Links in it are not resolved."""
        if "\0" in text or len(text) > 4096 or not text:
            raise UserError(f"{text[:80]!r} is not a path.")
        named = Path(text)
        if named.parts[:1] == ("~",) and (home := self.caller.env.get("HOME")):
            named = Path(home, *named.parts[1:])
        for base in (self.caller.directory, *self.debugger.backend.folders):
            if os.path.exists(base / named):  # noqa: PTH110 (Path.exists raises for a long name)
                if not self.limits.admits(base / named):
                    raise self.limits.refusal(text)
                return base / named
        raise UserError(f"{text} does not exist.{self._suggest(named)}")

    def file(self, text: str) -> Path:
        """The real path of a source file, as debuggers report it."""
        path = self.path(text).resolve()
        if not path.is_file():
            raise UserError(f"{text} is not a file.")
        return path

    def lines(self, path: Path | None) -> tuple[str, ...]:
        """Source to show beside a frame or a breakpoint, if there is any."""
        return self.masked(lines_or_none(path)) if self.limits.allows(path) else ()

    def masked(self, lines: tuple[str, ...]) -> tuple[str, ...]:
        """Source as the caller may see it. Searching this cannot confirm a guess at a secret."""
        return _masked(lines) if self.settings.redact_secrets else lines

    def show(self, path: Path) -> str:
        """Relative to the caller's directory, so that it can be given back as it is."""
        bases = (self.caller.directory, *self.debugger.backend.folders)
        if path.anchor == bases[0].anchor and any(path.is_relative_to(base) for base in bases):
            return Path(os.path.relpath(path, bases[0])).as_posix()
        return str(path)

    def _suggest(self, missing: Path) -> str:
        same_name = []
        for folder, subfolders, files in islice(os.walk(self.caller.directory), _FOLDERS_SEARCHED):
            subfolders[:] = [s for s in subfolders if s[0] != "." and s not in _NEVER_SEARCHED]
            if missing.name in files and self.limits.allows(Path(folder, missing.name)):
                same_name.append(self.show(Path(folder, missing.name)))
        if same_name:
            return f" Did you mean {' or '.join(same_name[:3])}?"
        try:
            siblings = list(islice((self.caller.directory / missing).parent.iterdir(), 2000))
        except OSError:
            siblings = []
        hint = did_you_mean(missing.name, (s.name for s in siblings if self.limits.admits(s)))
        return hint or f" Relative paths start at {self.caller.directory}."


@lru_cache(maxsize=32)
def _masked(lines: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(mask_lines(lines))
