"""One call of one tool: who asks, under which settings, and how their paths are read and shown."""

import os
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from debug_mcp_common.errors import (
    BadInput,
    Refused,
    did_you_mean,
)
from debug_mcp_daemon.model import Breakpoint
from debug_mcp_daemon.project.settings import Settings
from debug_mcp_daemon.project.workspace import AnyTarget, Workspace
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths
from debug_mcp_daemon.safety.secrets import mask_lines, mask_value
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.sessions import Sessions
from debug_mcp_daemon.source import lines_or_none
from debug_mcp_daemon.tools.framework.clients import Caller, Memory

_FOLDERS_SEARCHED = 500
_NEVER_SEARCHED = {"node_modules", "venv", "target", "__pycache__"}


@dataclass
class Call:
    workspace: Workspace
    caller: Caller
    memory: Memory
    settings: Settings
    # The session that the call turned out to be about.
    chosen: Session | None = None

    @property
    def sessions(self) -> Sessions:
        return self.workspace.sessions

    @cached_property
    def allowed(self) -> AllowedPaths:
        return AllowedPaths(self.settings.allowed_paths, self.workspace.folders)

    @property
    def session_to_name(self) -> str | None:
        """With several live, a reply says which it is about."""
        others = [session for session in self.sessions.live if session is not self.chosen]
        return self.chosen.id if self.chosen and others else None

    def session(self, id: str | None, latest: bool = False) -> Session:
        if not self.sessions.all:
            raise Refused("There is no debug session. Use start_debugging or attach_to_process.")
        if id is not None:
            return self.keep(self.sessions.named(id))
        self.chosen = self.sessions.program_of(self.memory.likeliest(self.sessions.all, latest))
        return self.chosen

    def keep(self, session: Session) -> Session:
        """From now on it is one of this client's own."""
        self.memory.launches.add(session.scope)
        self.chosen = session
        return session

    async def start(self, target: AnyTarget, breakpoints: list[Breakpoint]) -> list[Session]:
        started = await self.workspace.start(target, breakpoints)
        self.keep(started[0])
        return started

    def seconds(self, timeout: float | None) -> float:
        return self.settings.wait_timeout if timeout is None else timeout

    def path(self, text: str) -> Path:
        """An existing file or folder that the caller names. Links in it are not resolved."""
        if "\0" in text or len(text) > 4096 or not text:
            raise BadInput(f"{text[:80]!r} is not a path.")
        named = Path(text)
        if named.parts[:1] == ("~",) and (home := self.caller.env.get("HOME")):
            named = Path(home, *named.parts[1:])
        for base in (self.caller.directory, *self.workspace.folders):
            if os.path.exists(base / named):  # noqa: PTH110 (Path.exists raises for a long name)
                if not self.allowed.admits(base / named):
                    raise self.allowed.refusal(text)
                return base / named
        raise BadInput(f"{text} does not exist.{self._suggest(named)}")

    def file(self, text: str) -> Path:
        """The real path of a source file, as debuggers report it."""
        path = self.path(text).resolve()
        if not path.is_file():
            raise BadInput(f"{text} is not a file.")
        return path

    def lines(self, path: Path | None) -> tuple[str, ...]:
        """Source to show beside a frame or a breakpoint, if there is any."""
        return self.masked(lines_or_none(path)) if self.allowed.allows(path) else ()

    def masked(self, lines: tuple[str, ...]) -> tuple[str, ...]:
        """Source as the caller may see it. Searching this cannot confirm a guess at a secret."""
        return _masked(lines) if self.settings.redact_secrets else lines

    def masked_value(self, name: str, text: str) -> str:
        return mask_value(name, text) if self.settings.redact_secrets else text

    def show(self, path: Path) -> str:
        """Relative to the caller's directory, so that it can be given back as it is."""
        bases = (self.caller.directory, *self.workspace.folders)
        if path.anchor == bases[0].anchor and any(path.is_relative_to(base) for base in bases):
            return Path(os.path.relpath(path, bases[0])).as_posix()
        return str(path)

    def _suggest(self, missing: Path) -> str:
        same_name = []
        for folder, subfolders, files in islice(os.walk(self.caller.directory), _FOLDERS_SEARCHED):
            subfolders[:] = [s for s in subfolders if s[0] != "." and s not in _NEVER_SEARCHED]
            if missing.name in files and self.allowed.allows(Path(folder, missing.name)):
                same_name.append(self.show(Path(folder, missing.name)))
        if same_name:
            return f" Did you mean {' or '.join(same_name[:3])}?"
        try:
            siblings = list(islice((self.caller.directory / missing).parent.iterdir(), 2000))
        except OSError:
            siblings = []
        hint = did_you_mean(missing.name, (s.name for s in siblings if self.allowed.admits(s)))
        return hint or f" Relative paths start at {self.caller.directory}."


@lru_cache(maxsize=32)
def _masked(lines: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(mask_lines(lines))
