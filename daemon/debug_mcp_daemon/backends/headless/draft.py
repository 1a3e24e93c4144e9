"""A launch configuration on its way to being a `Launch` or an `Attach`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_daemon.workspace.environment import changed, with_env_file
from debug_mcp_daemon.workspace.fields import Fields
from debug_mcp_daemon.workspace.variables import Variables
from debug_mcp_registry import textfiles
from debug_mcp_registry.errors import UserError

MAX_STDIN_BYTES = 16 * 2**20


@dataclass
class Draft:
    # What is left in these goes to the debugger.
    fields: Fields
    variables: Variables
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
        values["env"] = changed(self.variables.context.env, self.env)
        values["adapter_config"] = self.fields.rest
        kind = Attach if self.attach else Launch
        return kind(**{f.name: values[f.name] for f in fields(kind) if f.name in values})

    def ready_target(self) -> Launch | Attach:
        target = self.target()
        for role, path in (("cwd", target.cwd), ("program", target.program)):
            if path and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a long name)
                raise UserError(f"Its {role}, {path}, does not exist.")
        target = replace(target, env=changed(self._with_env_files(), self.env))
        if self.stdin_file and isinstance(target, Launch) and target.stdin is None:
            content = textfiles.read_bytes(target.cwd / self.stdin_file, MAX_STDIN_BYTES)
            if content is None:
                raise UserError(f"Its input, {self.stdin_file}, does not exist.")
            return replace(target, stdin=content.decode(errors="replace"), terminal=False)
        return target

    def _with_env_files(self) -> Mapping[str, str]:
        env = self.variables.context.env
        files = [_find(name, self.folder) for name in self.env_files]
        if self.default_env_file and not files:
            # `.env` is as often a virtual environment.
            files = [*filter(os.path.isfile, [_find(self.default_env_file, self.folder)])]
        for file in files:
            env = with_env_file(env, file, self.notes)
        return env


def _find(written: str | Path, *bases: Path) -> Path:
    """The first reading of a path that exists. One that was written on Windows has backslashes."""
    text = os.path.expanduser(written)  # noqa: PTH111 (it never raises)
    readings = [
        Path(os.path.normpath(base / spelling))
        for spelling in (text.replace("\\", "/"), text)
        for base in bases
    ]
    return next(filter(os.path.exists, readings), readings[0])
