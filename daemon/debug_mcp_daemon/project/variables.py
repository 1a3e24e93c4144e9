"""The `${...}` variables of launch.json and tasks.json."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.adapters.support.fields import (
    PLATFORM,
    as_list,
    as_table,
    as_text,
    split_words,
)
from debug_mcp_daemon.project.files import Definition, Project, Scope

VARIABLE = re.compile(r"\$\{([^${}]+)\}")
MAX_DEPTH = 8
MAX_CHARS = 1_000_000

_NO_PROGRAM_TAKES = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
_OF_THE_FILE: dict[str, Callable[[Path, Path], object]] = {
    "file": lambda file, _: file,
    "fileBasename": lambda file, _: file.name,
    "fileBasenameNoExtension": lambda file, _: file.stem,
    "fileExtname": lambda file, _: file.suffix,
    "fileDirname": lambda file, _: file.parent,
    "fileDirnameBasename": lambda file, _: file.parent.name,
    "fileWorkspaceFolder": lambda _, folder: folder,
    "fileWorkspaceFolderBasename": lambda _, folder: folder.name,
    "relativeFile": os.path.relpath,
    "relativeFileDirname": lambda file, folder: os.path.relpath(file.parent, folder),
    "command:cmake.launchTargetPath": lambda file, _: file,
    "command:cmake.getLaunchTargetPath": lambda file, _: file,
    "command:cmake.launchTargetDirectory": lambda file, _: file.parent,
    "command:cmake.getLaunchTargetDirectory": lambda file, _: file.parent,
    "command:AskForProgramName": lambda file, _: file,
}
# What only an editor may know, and `inputs` can supply.
_SUPPLIED = (
    "command",
    "config",
    "lineNumber",
    "columnNumber",
    "selectedText",
    "execPath",
    "execInstallFolder",
)
_INTERPRETER = (
    "command:python.interpreterPath",
    "config:python.defaultInterpreterPath",
    "config:python.pythonPath",
)


@dataclass(frozen=True)
class Context:
    """What one call knows, in place of an editor."""

    project: Project
    env: Mapping[str, str] = field(repr=False)
    # The Python of a folder.
    interpreter: Callable[[Path], Path]
    # Refuses a folder that nothing may run in.
    check_directory: Callable[[Path], None]
    inputs: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Stands in for the editor's open file.
    file: Path | None = None
    file_remedy: str = "give the file in program"

    def for_tasks(self) -> Self:
        """run_task has no `program`."""
        return replace(self, file_remedy="give file")


class Variables:
    """Expands one entry's variables, and gathers those without a value for `check` to name."""

    def __init__(self, context: Context, entry: Definition) -> None:
        self.context = context
        self._entry = entry
        self._lacking: dict[str, str] = {}
        self._open: list[str] = []
        self._values: dict[str, str | None] = {}

    def expand(self, value: Any) -> Any:
        if isinstance(value, str):
            return "".join(text for text, _ in self.pieces(value))
        if isinstance(value, dict):
            return {self.expand(key): self.expand(item) for key, item in value.items()}
        return [self.expand(item) for item in value] if isinstance(value, list) else value

    def pieces(self, template: str) -> Iterator[tuple[str, str | None]]:
        """The text in order, each piece with the variable that it is the value of, if any."""
        size = 0
        for index, part in enumerate(VARIABLE.split(_passable(template))):
            value = self._cached(part) if index % 2 else None
            if (size := size + len(value or "")) > MAX_CHARS:
                raise BadInput(f"Its variables expand to over {MAX_CHARS} characters.")
            if value is not None:
                yield _passable(value), part
            else:  # `${HOME}` is for the shell
                yield f"${{{part}}}" if index % 2 else part, None

    def setting(self, key: str) -> Any:
        found = (_look_up(settings, key) for settings in self._entry.scope.settings)
        return self.expand(next((value for value in found if value is not None), None))

    def check(self) -> None:
        if self._lacking:
            by_remedy: dict[str, list[str]] = {}
            for name, remedy in self._lacking.items():
                by_remedy.setdefault(remedy, []).append(f"${{{name}}}")
            lacks = (f"{', '.join(names)}: {remedy}" for remedy, names in by_remedy.items())
            raise BadInput(f"No value for {'; nor for '.join(lacks)}.")

    def _cached(self, name: str) -> str | None:
        if name not in self._values:
            if name in self._open or len(self._open) > MAX_DEPTH:
                raise BadInput(f"${{{name}}} is defined in terms of itself.")
            self._open.append(name)
            self._values[name] = self._value(name)
            self._open.pop()
        return self._values[name]

    def _value(self, name: str) -> str | None:
        context, folder = self.context, self._entry.scope.path
        kind, _, argument = name.partition(":")
        if kind == "input":
            return self._input(argument)
        if name in context.inputs and kind in _SUPPLIED:
            return context.inputs[name]
        if name in _OF_THE_FILE:
            if context.file is None:
                return self._lacks(name, context.file_remedy)
            return str(_OF_THE_FILE[name](context.file, self._folder_of(context.file)))
        if kind == "config" and (setting := self.setting(argument)) is not None:
            return as_text(setting, f"The setting {argument}")
        if name in _INTERPRETER:
            return str(context.interpreter(folder))
        match kind, argument:
            case "env", _:
                return context.env.get(argument.upper() if PLATFORM == "windows" else argument, "")
            case "workspaceFolder" | "workspaceRoot" | "cwd", _:
                return str(self._folder_named(argument).path)
            case "workspaceFolderBasename" | "workspaceRootFolderName", _:
                return self._folder_named(argument).path.name
            case "userHome", "":
                return context.env.get("HOME") or str(Path.home())
            case "pathSeparator" | "/", "":
                return os.sep
            case "defaultBuildTask", "":
                return self._default_build_task()
            case "command", "pickArgs":
                return ""
            case ("command", "cmake.buildDirectory") | ("config", "cmake.buildDirectory"):
                return str(self.setting(argument) or folder / "build")
        if kind in _SUPPLIED:
            wanted = "PID" if re.search("(?i)pick.*process", name) else "..."
            return self._lacks(name, f"give inputs={json.dumps({name: wanted})}")
        return None

    def _input(self, id: str) -> str:
        declared = (as_table(item) for item in self._entry.inputs)
        described = next((item for item in declared if item.get("id") == id), {})
        options = {
            str(as_table(option).get("label", option)): str(as_table(option).get("value", option))
            for option in as_list(described.get("options"))
        }
        if (given := self.context.inputs.get(id)) is not None:
            return given if given in options.values() else options.get(given, given)
        if described.get("default") is not None:
            return as_text(self.expand(described["default"]), f"The default of {id}")
        wanted = " or ".join(options.values()) or str(described.get("description") or "...")
        return self._lacks(f"input:{id}", f"give inputs={json.dumps({id: wanted})}")

    def _default_build_task(self) -> str:
        tasks = sorted(self.context.project.tasks, key=lambda t: t.scope is not self._entry.scope)
        for task in tasks:
            group = as_table(task.body.get("group"))
            if group.get("kind") == "build" and group.get("isDefault"):
                return task.name
        builds = [task.name for task in tasks if task.body.get("group") == "build"]
        if len(builds) == 1:
            return builds[0]
        return self._lacks("defaultBuildTask", "no task is the default of the build group")

    def _folder_named(self, name: str) -> Scope:
        return self.context.project.scopes_named(name)[0] if name else self._entry.scope

    def _folder_of(self, file: Path) -> Path:
        around = [f.path for f in self.context.project.folders if file.is_relative_to(f.path)]
        return max(around, key=lambda path: len(path.parts), default=self._entry.scope.path)

    def _lacks(self, name: str, remedy: str) -> str:
        self._lacking[name] = remedy
        return ""


def split_template(line: str) -> list[str]:
    """Split `args` as a shell would, before the variables are put in: a value is never split."""
    # A variable's name may hold spaces, so a placeholder stands in for it meanwhile.
    found = (match[0] for match in VARIABLE.finditer(_passable(line)))
    words = split_words(VARIABLE.sub("\0", line), "args")
    return [re.sub("\0", lambda _: next(found), word) for word in words]


def _passable(text: str) -> str:
    if bad := _NO_PROGRAM_TAKES.search(text):
        raise BadInput(f"{text[:80]!r} holds {bad[0]!r}, which no program can be given.")
    return text


def _look_up(settings: object, key: str) -> object:
    """A setting's dots may stand in one key, or for nested objects."""
    table = as_table(settings)
    if key in table:
        return table[key]
    outer = (name for name in table if key.startswith(f"{name}."))
    found = (_look_up(table[name], key[len(name) + 1 :]) for name in outer)
    return next((value for value in found if value is not None), None)
