"""What to ask of the editor in order to debug a target."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript.in_editor import is_js_debug, node_keys
from debug_mcp_daemon.adapters.python.in_editor import copies_output
from debug_mcp_daemon.adapters.python.interpreter import find_interpreter
from debug_mcp_daemon.editor.window import Window
from debug_mcp_daemon.model import Attach, ExceptionMode, Launch
from debug_mcp_daemon.model.targets import describe

# Between `$` and `{`, it keeps the editor from taking a caller's text for a variable.
_GUARDED = "$\N{INVISIBLE SEPARATOR}{"


@dataclass(frozen=True, kw_only=True)
class EditorLaunch:
    name: str
    type: str
    attaches: bool = False
    # As the editor names it.
    folder: str | None = None
    # A name or a whole configuration. None when another member starts the compound.
    start: str | Json | None = None
    configuration: Json = field(default_factory=dict, repr=False)
    # The caller's own: keys for the configuration, and values for variables such as `input:id`.
    changes: Json = field(default_factory=dict, repr=False)
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Inputs that only the user can give.
    questions: Sequence[str] = ()
    notes: Sequence[str] = ()
    # For a configuration that an agent named. The person's own sessions keep the editor's filters.
    exception_mode: ExceptionMode | None = None
    exception_types: tuple[str, ...] = ()

    @property
    def reports_output(self) -> bool:
        """Whether what the program prints in a terminal also comes as events."""
        is_asked = self.configuration.get("redirectOutput") or copies_output(self.configuration)
        return is_js_debug(self.type) or bool(is_asked)

    def amend(self, configuration: Json) -> Json:
        def fill(text: str) -> str:
            for name, value in self.variables.items():
                text = text.replace(f"${{{name}}}", guard(value))
            return text

        filled, changes = _map_text(configuration, fill), guard(self.changes)
        if "env" in changes:
            changes["env"] = (filled.get("env") or {}) | changes["env"]
        amended: Json = filled | changes
        return amended

    def loads(self, resolved: Json) -> Launch | Attach:
        """Enough of what the editor has made of the configuration to hold it to allowed_paths."""
        kind = Attach if self.attaches else Launch
        cwd = Path(self.folder or ".", str(resolved.get("cwd") or ""))
        program = cwd / str(resolved["program"]) if resolved.get("program") else None
        return kind(cwd=cwd, env={}, program=program, adapter_config=resolved)


def guard(value: Any) -> Any:
    return _map_text(value, lambda text: text.replace("${", _GUARDED))


def unguard(value: Any) -> Any:
    return _map_text(value, lambda text: text.replace(_GUARDED, "${"))


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_text(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_map_text(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def launch_keys(debug_type: str, options: Json) -> Json:
    """The launch.json keys for some of the fields of a `Launch`."""
    keys: Json = {}
    for option, value in options.items():
        match option:
            case "args":
                keys["args"] = list(value)
            case "cwd":
                keys["cwd"] = str(value)
            case "env":
                keys["env"] = dict(value)
            case "stop_on_entry":
                keys["stopOnEntry"] = value
            case "just_my_code" if is_js_debug(debug_type):
                libraries = ["**/node_modules/**"] if value else []
                keys["skipFiles"] = ["<node_internals>/**", *libraries]
            case "just_my_code":
                keys["justMyCode"] = value
            case "terminal":
                keys["console"] = "integratedTerminal" if value else "internalConsole"
            case "stdin" | "adapter" | "daemons":
                raise Refused(f"The editor runs this configuration, and cannot take {option}.")
    keys |= options.get("adapter_config", {})
    return keys


def plan_for(debug_type: str, target: Launch | Attach, window: Window) -> EditorLaunch:
    """For a target that no configuration describes."""
    notes = []
    keys: Json = {"type": debug_type, "name": describe(target)}
    keys |= launch_keys(debug_type, {"cwd": target.cwd, "just_my_code": target.just_my_code})
    if isinstance(target, Attach):
        keys |= {"request": "attach", "address": target.host}
        keys |= {"processId": str(target.pid)} if target.pid else {"port": target.port}
        if target.source_paths or target.core:
            raise Refused(
                f"The editor's {debug_type} debugger takes no source_paths or core. "
                "Give its own keys in adapter_config."
            )
    else:
        program = target.program and Path(window.editors_path(target.program))
        keys |= _program_keys(debug_type, replace(target, program=program))
        if debug_type == "debugpy":
            home, explicit = window.folders[0], target.adapter_config.get("python")
            python, origin = find_interpreter(target, explicit, window.folders)
            shown = python.relative_to(home) if python.is_relative_to(home) else python
            notes.append(f"python: {shown} ({origin})")
            keys["python"] = str(python)
    keys |= target.adapter_config
    return EditorLaunch(
        name=str(keys["name"]),
        type=debug_type,
        attaches=isinstance(target, Attach),
        folder=window.editors_path(window.folder_of(target.program or target.cwd)),
        start=keys,
        configuration=keys,
        notes=notes,
    )


def _program_keys(debug_type: str, launch: Launch) -> Json:
    is_node = debug_type in ("node", "pwa-node")
    if launch.stdin is not None or (launch.test and not is_node):
        raise Refused(
            f"The editor's {debug_type} debugger takes no {'test' if launch.test else 'stdin'}. "
            "`debug-mcp adapters` shows which of our own can."
        )
    options = {name: getattr(launch, name) for name in ("args", "stop_on_entry", "terminal")}
    keys = launch_keys(debug_type, options | {"env": _changes_from_editors(launch.env)})
    keys |= {"request": "launch"}
    keys |= {"module": launch.module} if launch.module else {"program": str(launch.program)}
    return node_keys(launch, keys) if is_node else keys


def _changes_from_editors(env: Mapping[str, str]) -> dict[str, str | None]:
    """The host has the editor's environment, and the program is to have the client's."""
    changes: dict[str, str | None] = {k: v for k, v in env.items() if os.environ.get(k) != v}
    if sys.platform != "win32":  # where names differ in case, and little runs without the system's
        changes |= dict.fromkeys(os.environ.keys() - env.keys())
    return changes
