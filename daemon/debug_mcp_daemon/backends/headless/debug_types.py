"""What each `type` of launch.json means by its keys. Those not taken here go to the debugger."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.workspace.fields import Fields, NeedsEditor, as_list, as_table
from debug_mcp_daemon.workspace.variables import Variables
from debug_mcp_registry.errors import UserError


@dataclass
class Draft:
    """A configuration on its way to being a `Launch` or an `Attach`."""

    fields: Fields
    variables: Variables
    folder: Path
    attach: bool
    # In order of preference.
    adapters: Sequence[str]
    # Fields of the target. Paths are still text.
    values: Json = field(default_factory=dict)
    env: dict[str, str | None] = field(default_factory=dict)
    env_files: list[object] = field(default_factory=list)
    stdin_file: str | None = None
    cargo: Json = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def set(self, **values: object) -> None:
        self.values |= {name: value for name, value in values.items() if value is not None}

    def set_address(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        self.set(host=host.strip("[]") or None, port=Fields({"port": port}).number("port"))

    def refuse(self, *keys: str) -> None:
        for key in keys:
            if self.fields.take(key):
                raise NeedsEditor(f"Its key {key} needs an editor.")


def _python(draft: Draft) -> None:
    fields, setting = draft.fields, draft.variables.setting
    draft.refuse("listen", "code", "sudo")
    connect = Fields(fields.table("connect"))
    draft.set(module=fields.text("module"), host=connect.text("host"), port=connect.number("port"))
    fields.take("purpose", "redirectOutput", "debugAdapterPython", "debugLauncherPython")
    default = draft.variables.expand(setting("python.defaultInterpreterPath"))
    # An editor passes over a default that is from somebody else's machine.
    usable = isinstance(default, str) and default and (draft.folder / default).is_file()
    if command := as_list(fields.take("python", "pythonPath")) or ([default] if usable else []):
        python, *options = map(str, command)
        local = draft.folder / python
        fields.rest["python"] = str(local) if local.is_file() else python
        fields.rest["pythonArgs"] = [*options, *fields.words("pythonArgs")]
    env_file = draft.variables.expand(setting("python.envFile")) or ".env"
    if not (draft.env_files or draft.attach) and (draft.folder / str(env_file)).is_file():
        draft.env_files = [env_file]


def _node(draft: Draft) -> None:
    fields = draft.fields
    fields.take("protocol", "restart", "outputCapture")
    if command := fields.text("command"):  # node-terminal
        fields.rest |= {"runtimeExecutable": "sh", "runtimeArgs": ["-c", command]}
        draft.attach = False
    if draft.attach:
        draft.set(host=fields.text("address"))
        draft.set(port=None if draft.values.keys() & {"pid", "port"} else 9229)


def _go(draft: Draft) -> None:
    fields = draft.fields
    fields.take("debugAdapter", "apiVersion")
    mode = fields.text("mode")
    program = draft.folder / draft.values.get("program", "")
    if mode in ("remote", "local", "core"):
        draft.attach = True
        draft.set(core=fields.text("coreFilePath"))
        return
    if mode == "test" or (mode in (None, "auto") and program.name.endswith("_test.go")):
        draft.set(test=str(program))
    elif mode not in (None, "auto", "debug", "exec"):
        fields.rest["mode"] = mode
    if not draft.attach:
        draft.set(program=str(program))
        draft.values.setdefault("cwd", str(program if program.is_dir() else program.parent))


def _codelldb(draft: Draft) -> None:
    fields = draft.fields
    draft.refuse("targetCreateCommands", "processCreateCommands")
    fields.take("sourceLanguages", "expressions", "relativePathBase", "breakpointMode")
    cargo = fields.take("cargo")
    draft.cargo = {"args": cargo} if isinstance(cargo, list) else as_table(cargo)
    if draft.cargo and draft.values.get("program") == "${cargo:program}":
        del draft.values["program"]
    if (terminal := fields.text("terminal")) is not None:
        draft.set(terminal=terminal != "console")
    if isinstance(stdio := fields.take("stdio"), list) and stdio and stdio[0]:
        draft.stdin_file = str(stdio[0])
    if isinstance(source_map := fields.rest.get("sourceMap"), dict):
        fields.rest["sourceMap"] = [[old, new] for old, new in source_map.items() if new]


def _lldb_dap(draft: Draft) -> None:
    fields = draft.fields
    draft.set(terminal=fields.flag("runInTerminal"), core=fields.text("coreFile"))
    draft.set(port=fields.number("gdb-remote-port"), host=fields.text("gdb-remote-hostname"))


def _cppdbg(draft: Draft) -> None:
    """Its own debugger is tied to its editor, so none of its keys is passed on."""
    fields = draft.fields
    draft.refuse("pipeTransport", "debugServerPath", "customLaunchSetupCommands")
    if fields.text("MIMode") == "lldb":
        draft.adapters = ("lldb", "gdb")
    draft.env = fields.environment("environment") | draft.env
    draft.set(stop_on_entry=fields.flag("stopAtEntry"), terminal=fields.flag("externalConsole"))
    draft.set(core=fields.text("coreDumpPath"))
    if address := fields.text("miDebuggerServerAddress"):
        draft.set_address(address)
    draft.attach |= bool(address) or "core" in draft.values
    args = draft.values.get("args", [])
    if "<" in args[:-1]:  # its arguments go through a shell
        at = args.index("<")
        draft.stdin_file, args[at : at + 2] = args[at + 1], []
    commands = (str(as_table(command).get("text")) for command in fields.items("setupCommands"))
    skipped = [text for text in commands if not re.search("pretty-print|disassembly-flavor", text)]
    skipped += [key for key in ("sourceFileMap", "additionalSOLibSearchPath") if fields.take(key)]
    if skipped:
        draft.notes.append(f"not applied without an editor: {'; '.join(skipped)}")
    fields.rest.clear()


def _gdb(draft: Draft) -> None:
    """Both GDB's own keys and those of the Native Debug extension."""
    fields = draft.fields
    draft.refuse("ssh")
    fields.take("valuesFormatting", "remote")
    target = fields.text("target")
    draft.set(program=fields.text("executable"), args=fields.words("arguments") or None)
    draft.set(stop_on_entry=fields.flag("stopAtBeginningOfMainSubprogram", "stopAtEntry"))
    if target and not draft.attach:
        draft.set(program=target)
    elif target and ":" in target:
        draft.set_address(target)
    elif target:
        draft.set(pid=Fields({"target": target}).number("target"))


def _rdbg(draft: Draft) -> None:
    draft.fields.take("askParameters")
    command = draft.fields.text("command") or "ruby"
    if command == "bundle exec ruby":
        draft.fields.rest["useBundler"] = True
    elif command != "ruby":
        raise NeedsEditor(f"Its command, {command}, needs an editor: only ruby is run here.")
    draft.set(program=draft.fields.text("script"), terminal=draft.fields.flag("useTerminal"))
    if draft.attach and (address := draft.fields.text("debugPort")):
        draft.set_address(address)


# Any other type must be the name of an adapter.
DEBUG_TYPES: dict[str, tuple[tuple[str, ...], Callable[[Draft], None]]] = {
    "python": (("debugpy",), _python),
    "debugpy": (("debugpy",), _python),
    "node": (("js-debug",), _node),
    "pwa-node": (("js-debug",), _node),
    "node-terminal": (("js-debug",), _node),
    "go": (("delve",), _go),
    "lldb": (("lldb", "gdb"), _codelldb),
    "lldb-dap": (("lldb",), _lldb_dap),
    "lldb-vscode": (("lldb",), _lldb_dap),
    "cppdbg": (("gdb", "lldb"), _cppdbg),
    "gdb": (("gdb",), _gdb),
    "rdbg": (("rdbg",), _rdbg),
}


def take_common_keys(draft: Draft) -> None:
    fields = draft.fields
    fields.take("presentation", "internalConsoleOptions", "serverReadyAction", "consoleName")
    fields.take("noDebug", "suppressMultipleSessionWarning")
    console = fields.text("console")
    draft.env, draft.env_files = fields.environment("env"), fields.items("envFile")
    draft.set(
        program=fields.text("program"),
        args=fields.words("args"),
        cwd=fields.text("cwd"),
        stop_on_entry=fields.flag("stopOnEntry"),
        just_my_code=fields.flag("justMyCode"),
        terminal=console and console != "internalConsole",
    )
    if draft.attach or fields.rest.get("mode") == "remote":
        pid = fields.number("processId", "pid")
        draft.set(pid=pid or None, host=fields.text("host"), port=fields.number("port"))
    if not 0 < draft.values.get("port", 1) < 65536:
        raise UserError("port must be from 1 to 65535.")
