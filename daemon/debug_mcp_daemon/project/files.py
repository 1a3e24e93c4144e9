"""What a workspace's editor files define: its folders, configurations, compounds and tasks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from debug_mcp_common import jsonc
from debug_mcp_common.errors import (
    BadInput,
    UserError,
    did_you_mean,
)
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.fields import as_list, as_table, for_this_platform
from debug_mcp_daemon.project.task_types import task_names, with_defaults

MAX_FOLDERS = 200
MAX_ENTRIES = 2000


@dataclass(eq=False)
class Scope:
    """A folder, or a .code-workspace file, which stands in its first folder."""

    name: str
    path: Path
    # Nearest first: the folder's own, then the workspace file's.
    settings: list[Json] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    body: Json
    scope: Scope
    # The `inputs` of the same file.
    inputs: Sequence[object] = ()
    aliases: Sequence[str] = ()

    @property
    def full_name(self) -> str:
        return f"{self.name} ({self.scope.name})"

    @property
    def is_compound(self) -> bool:
        return "configurations" in self.body and "type" not in self.body


class Project:
    """Read anew for each call. A file that is broken is a problem, and spoils no other."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folders: list[Scope] = []
        self.configurations: list[Definition] = []
        self.compounds: list[Definition] = []
        self.tasks: list[Definition] = []
        self.problems: list[str] = []
        for file in sorted(
            [*root.glob("*.code-workspace"), *root.glob(".vscode/*.code-workspace")]
        ):
            self._read_workspace_file(file)
        self.home = self._folder(root, None, [])

    @property
    def is_multi_root(self) -> bool:
        entries = (*self.configurations, *self.compounds, *self.tasks)
        return len({entry.scope for entry in entries}) > 1

    def find(
        self,
        kind: str,
        among: Sequence[Definition],
        name: str,
        folder: str | None = None,
        near: Scope | None = None,
    ) -> Definition:
        """The entry of that name: in `folder` if one is given, else preferably in `near`."""
        if folder is not None:
            scopes = self.scopes_named(folder)
            among = [entry for entry in among if entry.scope in scopes]
        found = [entry for entry in among if name == entry.name] or [
            entry for entry in among if name in (entry.full_name, *entry.aliases)
        ]
        found = [entry for entry in found if entry.scope is near] or found
        places = list(dict.fromkeys(entry.scope.name for entry in found))
        if len(places) > 1:
            raise BadInput(f"A {kind} {name!r} is in each of {_some(places)}. Give folder.")
        if found:
            return found[0]
        names = list(dict.fromkeys(entry.name for entry in among))
        file = ".vscode/tasks.json" if kind == "task" else ".vscode/launch.json"
        known = f" There are: {_some(names)}." if names else f" There are none in {file}."
        # `near` means that a file asks, not the caller, who has no choice to make.
        is_of_use = near is None and (names or not self.problems)
        hint = did_you_mean(name, names) or (known if is_of_use else "")
        raise BadInput(" ".join([f"No {kind} {name!r}.{hint}", *self.problems]))

    def scopes_named(self, folder: str) -> list[Scope]:
        entries = (*self.configurations, *self.compounds, *self.tasks)
        scopes = list(dict.fromkeys([*self.folders, *(entry.scope for entry in entries)]))
        path = _normal(self.root / folder)
        found = [s for s in scopes if s.name == folder] or [s for s in scopes if s.path == path]
        if not found:
            names = [scope.name for scope in scopes]
            hint = did_you_mean(folder, names) or f" There are: {_some(names)}."
            raise BadInput(f"No workspace folder {folder!r}.{hint}")
        return found

    def _read_workspace_file(self, file: Path) -> None:
        content = self._read(file)
        settings = as_table(content.get("settings"))
        listed = self._objects(content, "folders", file, MAX_FOLDERS)
        folders = [
            self._folder(
                _normal(file.parent / entry["path"].replace("\\", "/")),
                entry.get("name"),
                [settings],
            )
            for entry in listed
            if isinstance(entry.get("path"), str) and entry["path"].isprintable()
        ]
        if absent := [self._show(f.path) for f in folders if not os.path.isdir(f.path)]:  # noqa: PTH112
            self.problems.append(f"{self._show(file)} lacks folders: {_some(absent, 3)}.")
        scope = Scope(file.name, folders[0].path if folders else self.root, [settings])
        self._add_launches(as_table(content.get("launch") or settings.get("launch")), scope, file)
        self._add_tasks(as_table(content.get("tasks") or settings.get("tasks")), scope, file)

    def _folder(self, path: Path, name: object, outer_settings: list[Json]) -> Scope:
        if known := next((folder for folder in self.folders if folder.path == path), None):
            return known
        launch, tasks = path / ".vscode" / "launch.json", path / ".vscode" / "tasks.json"
        settings = self._read(path / ".vscode" / "settings.json")
        scope = Scope(str(name or path.name), path, [settings, *outer_settings])
        self.folders.append(scope)
        self._add_launches(self._read(launch) or as_table(settings.get("launch")), scope, launch)
        self._add_tasks(self._read(tasks), scope, tasks)
        return scope

    def _add_launches(self, content: Json, scope: Scope, file: Path) -> None:
        inputs = as_list(content.get("inputs"))
        for key, entries in (
            ("configurations", self.configurations),
            ("compounds", self.compounds),
        ):
            for number, body in enumerate(self._objects(content, key, file), 1):
                name = str(body.get("name") or f"unnamed {number}")
                entries.append(Definition(name, for_this_platform(body), scope, inputs))

    def _add_tasks(self, content: Json, scope: Scope, file: Path) -> None:
        inputs = as_list(content.get("inputs"))
        for number, written in enumerate(self._objects(content, "tasks", file), 1):
            name, *aliases = task_names(written) or [f"unnamed {number}"]
            body = with_defaults(for_this_platform(written), for_this_platform(content))
            self.tasks.append(Definition(name, body, scope, inputs, aliases))

    def _objects(self, content: Json, key: str, file: Path, limit: int = MAX_ENTRIES) -> list[Json]:
        items = as_list(content.get(key))
        if len(items) > limit:
            self.problems.append(f"{self._show(file)}: only the first {limit} {key} are read.")
        objects = [item for item in items[:limit] if isinstance(item, dict)]
        if len(objects) < len(items[:limit]):
            self.problems.append(f"{self._show(file)}: {key} must be a list of objects.")
        return objects

    def _read(self, file: Path) -> Json:
        try:
            content = jsonc.read(file) if os.path.lexists(file) else None
            if not isinstance(content, dict | None):
                raise BadInput(f"{file} must hold an object.")
        except UserError as error:
            self.problems.append(str(error).replace(str(file), self._show(file)))
            return {}
        return content or {}

    def _show(self, file: Path) -> str:
        return (file.relative_to(self.root) if file.is_relative_to(self.root) else file).as_posix()


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _some(names: list[str], shown: int = 20) -> str:
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more
