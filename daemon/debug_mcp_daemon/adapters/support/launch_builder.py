"""A launch configuration on its way to being a `Launch` or an `Attach`."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from debug_mcp_common import textfiles
from debug_mcp_common.errors import BadInput
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.environment import changed, with_env_file
from debug_mcp_daemon.adapters.support.fields import Fields
from debug_mcp_daemon.adapters.support.process_info import only_one_named
from debug_mcp_daemon.model import Attach, Launch

MAX_STDIN_BYTES = 16 * 2**20


@dataclass
class LaunchBuilder:
    # What is left in these goes to the debugger.
    fields: Fields
    client_env: Mapping[str, str]
    # Stands in for the editor's.
    open_file: Path | None
    # Looks up one of the editor's settings.
    setting: Callable[[str], Any]
    folder: Path
    attach: bool
    # In order of preference.
    adapters: Sequence[str]
    # Fields of the target. Paths are still as they were written.
    values: Json = field(default_factory=dict)
    env: dict[str, str | None] = field(default_factory=dict)
    env_files: list[str] = field(default_factory=list)
    # Read if it exists, and `env_files` names none.
    default_env_file: str | None = None
    # Search paths, to which the inherited value is added.
    extended: Sequence[str] = ()
    stdin_file: str | None = None
    cargo: Json = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def set(self, **values: object) -> None:
        self.values |= {name: value for name, value in values.items() if value is not None}

    def set_address(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        self.set(host=host.strip("[]") or None, port=Fields({"port": port}).number("port"))

    def target(self) -> Launch | Attach:
        """Complete but for its files, which a preLaunchTask may be the one to make."""
        values = dict(self.values)
        values["cwd"] = _find(values.get("cwd", ""), self.folder)
        for key in values.keys() & {"program", "core"}:
            # Debuggers differ on where a relative path starts.
            values[key] = _find(values[key], values["cwd"], self.folder)
        values["args"] = tuple(values.get("args", ()))
        values["env"] = changed(self.client_env, self.env)
        values["adapter_config"] = self.fields.rest
        kind = Attach if self.attach else Launch
        return kind(**{f.name: values[f.name] for f in fields(kind) if f.name in values})

    def ready_target(self) -> Launch | Attach:
        target = self.target()
        for role, path in (("cwd", target.cwd), ("program", target.program)):
            if path and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a long name)
                raise BadInput(f"Its {role}, {path}, does not exist.")
        env = changed(self._with_env_files(), self.env)
        for name in self.extended:
            if env.get(name) and (inherited := self.client_env.get(name, "")) not in env[name]:
                env[name] += os.pathsep + inherited
        target = replace(target, env=env)
        if self.stdin_file and isinstance(target, Launch) and target.stdin is None:
            content = textfiles.read_bytes(target.cwd / self.stdin_file, MAX_STDIN_BYTES)
            if content is None:
                raise BadInput(f"Its input, {self.stdin_file}, does not exist.")
            return replace(target, stdin=content.decode(errors="replace"), terminal=False)
        return target

    def _with_env_files(self) -> Mapping[str, str]:
        env = self.client_env
        files = [_find(name, self.folder) for name in self.env_files]
        if self.default_env_file and not files:
            # `.env` is as often a virtual environment.
            files = [*filter(os.path.isfile, [_find(self.default_env_file, self.folder)])]
        for file in files:
            env = with_env_file(env, file, self.notes)
        return env


@dataclass(frozen=True)
class LaunchType:
    """What a `type` of launch.json means by its keys. Those not taken go to the debugger."""

    translate: Callable[[LaunchBuilder], None] = lambda _: None
    # Keys that make no difference here, and keys that only the editor's extension can act on.
    ignored: str = ""
    editor_only: str = ""
    # Whether `<` and `>` redirect even in a list of `args`.
    args_via_shell: bool = False
    # Another debugger, which serves if this one is not installed.
    fallback: str | None = None


def take_common_keys(builder: LaunchBuilder) -> None:
    fields = builder.fields
    console = fields.text("console")
    builder.env = fields.environment("env")
    builder.env_files = [str(name) for name in fields.items("envFile") if name]
    builder.set(
        program=fields.text("program"),
        cwd=fields.text("cwd"),
        stop_on_entry=fields.flag("stopOnEntry"),
        just_my_code=fields.flag("justMyCode"),
        terminal=console and console != "internalConsole",
    )
    if builder.attach or fields.rest.get("mode") == "remote":
        pid = _process_id(fields.text("processId", "pid") or "0")
        builder.set(pid=pid or None, host=fields.text("host"), port=fields.number("port"))


def _process_id(written: str) -> int:
    """Go's extension lets a process be given by its name."""
    if re.fullmatch(r"\s*[0-9]{1,9}\s*", written):
        return int(written)
    return only_one_named(written)


def _find(written: str | Path, *bases: Path) -> Path:
    """The first reading of a path that exists. One that was written on Windows has backslashes."""
    text = os.path.expanduser(written)  # noqa: PTH111 (it never raises)
    readings = [
        Path(os.path.normpath(base / spelling))
        for spelling in (text.replace("\\", "/"), text)
        for base in bases
    ]
    return next(filter(os.path.exists, readings), readings[0])
