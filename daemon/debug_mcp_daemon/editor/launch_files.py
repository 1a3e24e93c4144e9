"""The launch configurations and compounds that the editor has read."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon import Json
from debug_mcp_daemon.editor.launches import EditorLaunch, launch_keys
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.model import Configured
from debug_mcp_daemon.project.jobs import Entry


@dataclass(frozen=True)
class _Written:
    content: Json
    folder: str | None
    inputs: list[Json]

    @property
    def name(self) -> str:
        return str(self.content["name"])


class Launches:
    def __init__(self, window: Window, listing: Json) -> None:
        self._window = window
        # The debuggers that the editor has.
        self.types: list[str] = [
            each for each in listing["types"] if each not in ("*", "debug-mcp")
        ]
        self.configurations = _read(listing["files"], "configurations")
        self.compounds = _read(listing["files"], "compounds")

    @classmethod
    async def ask(cls, window: Window) -> "Launches":
        return cls(window, await window.editor.ask("launchFiles"))

    def has(self, name: str, folder: str | None) -> bool:
        return any((each.name, each.folder) == (name, folder) for each in self.configurations)

    def entry(self, written: _Written) -> Entry:
        content = written.content
        entry = Entry(name=written.name, folder=self._window.label(written.folder))
        entry.after = [str(content["preLaunchTask"])] if content.get("preLaunchTask") else None
        if written in self.compounds:
            entry.members = [name for name, _ in _members(written)]
            return entry
        entry.type, entry.request = content.get("type"), content.get("request")
        entry.runs = content.get("program") or content.get("module")
        if entry.type not in self.types:
            entry.problem = f"the editor has no debugger of type {entry.type!r}"
        return entry

    def find(self, target: Configured) -> tuple[_Written, list[_Written]]:
        """What the target names, and the configurations that it starts."""
        known = [*self.configurations, *self.compounds]
        chosen = self._pick(known, target.name, target.folder)
        if chosen not in self.compounds:
            return chosen, [chosen]
        members = [
            self._pick(
                self.configurations,
                name,
                folder or (chosen.folder if self.has(name, chosen.folder) else None),
            )
            for name, folder in _members(chosen)
        ]
        if not members:
            raise BadInput(f"The compound {chosen.name!r} lists no configurations.")
        return chosen, members

    def can_run(self, target: Configured) -> bool:
        return all(each.content.get("type") in self.types for each in self.find(target)[1])

    def plans(self, target: Configured) -> list[EditorLaunch]:
        chosen, members = self.find(target)
        first, *others = (_plan(member, target) for member in members)
        before = {key: chosen.content[key] for key in chosen.content.keys() & {"preLaunchTask"}}
        first = replace(first, start=chosen.name, configuration=first.configuration | before)
        return [replace(first, folder=chosen.folder), *others]

    def _pick(self, known: list[_Written], name: str, folder: str | None) -> _Written:
        places = [(each.name, each.folder) for each in known]
        return known[self._window.pick("configuration", name, folder, places)]


def _plan(written: _Written, target: Configured) -> EditorLaunch:
    content = written.content
    defaults = {
        each.get("id"): str(each["default"]) for each in written.inputs if "default" in each
    }
    given = defaults | dict(target.inputs)
    variables = {f"input:{name}": value for name, value in given.items()}
    if file := target.file:
        variables |= _file_variables(file, Path(written.folder or file.parent).resolve())
    used = re.findall(r"\$\{input:([^}]+)\}", json.dumps(content, ensure_ascii=False))
    attaches = content.get("request") == "attach"
    usual_mode = "none" if attaches else "uncaught"
    return EditorLaunch(
        name=written.name,
        type=content["type"],
        attaches=attaches,
        exception_mode=target.overrides.get("break_on_exceptions", usual_mode),
        exception_types=target.overrides.get("exception_types", ()),
        folder=written.folder,
        configuration=content,
        changes=launch_keys(content["type"], target.overrides),
        variables=variables,
        questions=[name for name in dict.fromkeys(used) if name not in given],
    )


def _file_variables(file: Path, folder: Path) -> dict[str, str]:
    relative = file.relative_to(folder) if file.is_relative_to(folder) else file
    return {
        "file": str(file),
        "fileDirname": str(file.parent),
        "fileBasename": file.name,
        "fileBasenameNoExtension": file.stem,
        "fileExtname": file.suffix,
        "relativeFile": str(relative),
        "relativeFileDirname": str(relative.parent),
    }


def _members(compound: _Written) -> list[tuple[str, str | None]]:
    listed = compound.content.get("configurations")
    return [
        (str(each.get("name")), each.get("folder")) if isinstance(each, dict) else (str(each), None)
        for each in (listed if isinstance(listed, list) else ())
    ]


def _read(files: list[Json], key: str) -> list[_Written]:
    return [
        _Written(content, file.get("folder"), objects_in(file["content"], "inputs"))
        for file in files
        for content in objects_in(file["content"], key)
        if "name" in content
    ]


def objects_in(content: Any, key: str) -> list[Json]:
    """The editor passes a file on whatever its shape."""
    listed = content.get(key) if isinstance(content, dict) else None
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
