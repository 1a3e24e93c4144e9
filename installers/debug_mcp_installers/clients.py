"""Where each client keeps its MCP servers, and what an entry looks like. One row a client."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from platformdirs import user_config_path, user_data_path

from debug_mcp_common.errors import (
    BadInput,
    did_you_mean,
)
from debug_mcp_registry import paths

Scope = Literal["user", "project"]

SERVER_NAME = "debug-mcp"

# Codex hides all but a few variables from its servers. These choose the host and the interpreter.
_CODEX_VARIABLES = [
    "DEBUG_MCP_HOME",
    "DEBUG_MCP_SOCK",
    "DEBUG_MCP_WINDOW",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
]
_EDITOR_FOLDER = ("--workspace", "${workspaceFolder}")
_NAME_THE_PROJECT = 'If its calls ask for a workspace, add "--workspace", "DIR" to the args.'


@dataclass(frozen=True)
class Place:
    """A client's files in one scope. A project's paths are relative to its root."""

    config: Path
    overriding_config: Path | None = None  # read too, and preferred when it exists
    skills: Path | None = None
    subagents: Path | None = None
    arguments: tuple[str, ...] = ()
    next_step: str = ""


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    user: Place
    project: Place | None = None
    program: str | None = None
    folder: Path | None = None  # exists once the client has run
    table: str = "mcpServers"
    fields: Mapping[str, object] = field(default_factory=dict)
    command_is_list: bool = False
    locks_config: bool = False  # holds the directory CONFIG.lock while it rewrites the user's file
    next_step: str = ""

    def is_found(self) -> bool:
        on_path = self.program is not None and shutil.which(self.program) is not None
        return on_path or (self.folder is not None and self.folder.is_dir())

    def command_fields(self, words: Sequence[str]) -> dict[str, object]:
        if self.command_is_list:
            return {"command": list(words)}
        return {"command": words[0], "args": list(words[1:])}

    def command_of(self, entry: object) -> list[str]:
        """The command line in an entry: empty if it holds none."""
        match entry:
            case {"command": [*words]} if self.command_is_list:
                pass
            case {"command": str(program), "args": [*arguments]} if not self.command_is_list:
                words = [program, *arguments]
            case _:
                return []
        return words if all(isinstance(word, str) for word in words) else []


def all_clients() -> list[Client]:
    """The table, with paths as the current environment gives them."""
    home = Path.home()
    claude = _folder_in("CLAUDE_CONFIG_DIR", home / ".claude")
    codex = _folder_in("CODEX_HOME", home / ".codex")
    opencode = _folder_in("XDG_CONFIG_HOME", home / ".config") / "opencode"
    gemini = _folder_in("GEMINI_CLI_HOME", home) / ".gemini"
    applications = _applications_folder()
    claude_desktop = _packaged("Claude") or applications / "Claude"
    devin = (applications if sys.platform == "win32" else home / ".config") / "devin"
    skills = Path(".agents/skills")
    return [
        Client(
            "claude",
            "Claude Code",
            user=Place(
                _folder_in("CLAUDE_CONFIG_DIR", home) / ".claude.json",
                skills=claude / "skills",
                subagents=claude / "agents",
            ),
            project=Place(
                Path(".mcp.json"),
                skills=Path(".claude/skills"),
                subagents=Path(".claude/agents"),
                next_step="Approve debug-mcp when it asks.",
            ),
            program="claude",
            folder=claude,
            fields={"type": "stdio"},
            locks_config=True,
        ),
        Client(
            "codex",
            "Codex",
            user=Place(codex / "config.toml", skills=home / skills),
            project=Place(
                Path(".codex/config.toml"),
                skills=skills,
                next_step="Trust this project when it asks.",
            ),
            program="codex",
            folder=codex,
            table="mcp_servers",
            fields={"env_vars": _CODEX_VARIABLES},
            next_step="To let `codex exec` run programs unasked, add "
            'default_tools_approval_mode = "approve" to the entry.',
        ),
        Client(
            "opencode",
            "opencode",
            user=Place(
                opencode / "opencode.json",
                opencode / "opencode.jsonc",
                home / skills,
                opencode / "agents",
            ),
            project=Place(
                Path("opencode.json"), Path("opencode.jsonc"), skills, Path(".opencode/agents")
            ),
            program="opencode",
            folder=opencode,
            table="mcp",
            fields={"type": "local"},
            command_is_list=True,
        ),
        Client(
            "cursor",
            "Cursor",
            user=Place(home / ".cursor/mcp.json", arguments=_EDITOR_FOLDER),
            project=Place(Path(".cursor/mcp.json"), arguments=_EDITOR_FOLDER),
            program="cursor",
            folder=home / ".cursor",
            next_step="Turn debug-mcp on in its MCP settings.",
        ),
        Client(
            "vscode",
            "VS Code",
            user=Place(applications / "Code/User/mcp.json"),
            project=Place(Path(".vscode/mcp.json"), arguments=_EDITOR_FOLDER),
            program="code",
            folder=applications / "Code/User",
            table="servers",
            fields={"type": "stdio"},
            next_step="Trust debug-mcp when it asks.",
        ),
        Client(
            "windsurf",
            "Windsurf",
            user=Place(home / ".codeium/windsurf/mcp_config.json"),
            program="windsurf",
            folder=home / ".codeium/windsurf",
            next_step=_NAME_THE_PROJECT,
        ),
        Client(
            "devin",
            "Devin",
            user=Place(devin / "mcp_config.json"),
            project=Place(Path(".devin/mcp_config.json")),
            program="devin-desktop",
            folder=devin,
        ),
        Client(
            "gemini",
            "Gemini CLI",
            user=Place(gemini / "settings.json"),
            project=Place(Path(".gemini/settings.json")),
            program="gemini",
            folder=gemini,
            next_step="Trust your project's folder when it asks.",
        ),
        Client(
            "claude-desktop",
            "Claude Desktop",
            user=Place(claude_desktop / "claude_desktop_config.json"),
            folder=claude_desktop,
            next_step=_NAME_THE_PROJECT,
        ),
        Client(
            "generic",
            "Any other client",
            user=Place(paths.user_settings_file().with_name("mcp.json")),
            project=Place(Path("mcp.json")),
            next_step="Point it at this file, or copy the entry into its settings.",
        ),
    ]


def clients_named(names: Sequence[str]) -> list[Client]:
    known = {client.name: client for client in all_clients()}
    for name in names:
        if name not in known:
            raise BadInput(
                f"There is no client {name!r}.{did_you_mean(name, known)} "
                f"The clients are {', '.join(known)}."
            )
    return [known[name] for name in dict.fromkeys(names)]


def _applications_folder() -> Path:
    if sys.platform == "darwin":  # where platformdirs follows XDG_CONFIG_HOME, and they do not
        return Path.home() / "Library/Application Support"
    return user_config_path(roaming=True)


def _packaged(name: str) -> Path | None:
    """Windows gives an MSIX application a roaming folder of its own."""
    packages = user_data_path().glob(f"Packages/{name}_*/LocalCache/Roaming/{name}")
    return min(packages, default=None) if sys.platform == "win32" else None


def _folder_in(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()
