"""One client in one scope: its files, and how our entry in them stands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from debug_mcp_installers import launcher
from debug_mcp_installers.clients import SERVER_NAME, Client, Place, Scope
from debug_mcp_installers.config_files import ConfigFile
from debug_mcp_installers.guides import Kind

State = Literal[
    "absent",
    "current",  # runs this installation
    "different",  # runs our bridge by another command
    "moved",  # runs our bridge by a path that no longer exists
    "foreign",  # has our name, but runs something else
    "unreadable",
]
OURS: tuple[State, ...] = ("current", "different", "moved")


@dataclass(frozen=True)
class Target:
    client: Client
    scope: Scope
    place: Place
    project: Path

    @classmethod
    def of(cls, client: Client, scope: Scope, project: Path) -> "Target | None":
        place = client.user if scope == "user" else client.project
        return cls(client, scope, place, project) if place else None

    @property
    def guides(self) -> dict[Kind, Path]:
        found: dict[Kind, Path] = {}
        if self.place.skills:
            found["skill"] = self.project / self.place.skills / SERVER_NAME / "SKILL.md"
        if self.place.subagents:
            found["subagent"] = self.project / self.place.subagents / f"{SERVER_NAME}.md"
        return found

    def configs(self) -> list[ConfigFile]:
        """The files that the client reads, the one that wins first."""
        is_users = self.scope == "user"
        return [
            ConfigFile(
                self.project / path,  # a user's path is absolute, and so stays as it is
                self.client.table,
                SERVER_NAME,
                new_mode=0o600 if is_users else 0o644,
                locked=is_users and self.client.locks_config,
            )
            for path in (self.place.overriding_config, self.place.config)
            if path
        ]

    def find_entry(self) -> tuple[ConfigFile, object]:
        """The entry that the client uses and its file; or None and the file to put one in."""
        existing = []
        for config in self.configs():
            if (text := config.read()) is not None:
                if (entry := config.entry_in(text)) is not None:
                    return config, entry
                existing.append(config)
        return (existing[0] if existing else self.configs()[-1]), None

    def state_of(self, entry: object) -> State:
        if entry is None:
            return "absent"
        parts = launcher.split(self.client.command_of(entry))
        if parts is None:
            return "foreign"
        if parts[0] == self._launcher():
            return "current"
        return "moved" if launcher.is_gone(parts[0]) else "different"

    def wanted_fields(self, entry: object) -> dict[str, object]:
        """A whole new entry, or for one of ours just the command, with the user's options kept."""
        parts = launcher.split(self.client.command_of(entry))
        options = parts[1] if parts else self.place.arguments
        command = self.client.command_fields([*self._launcher(), "bridge", *options])
        return command if parts else {**self.client.fields, **command}

    def _launcher(self) -> list[str]:
        # A project's file is committed, so it must hold no path of this machine.
        return launcher.absolute() if self.scope == "user" else [launcher.PROGRAM]
