"""What each `type` of launch.json means by its keys. Those not taken here go to the debugger."""

import re
import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PureWindowsPath

import psutil

from debug_mcp_daemon import Json
from debug_mcp_daemon.backends.headless.draft import Draft
from debug_mcp_daemon.workspace.fields import Fields, NeedsEditor, as_list, as_table
from debug_mcp_registry.errors import UserError

# These say how an editor shows a session, whatever its type.
PRESENTATION_KEYS = """presentation internalConsoleOptions serverReadyAction consoleName
    consoleTitle noDebug suppressMultipleSessionWarning logging"""


@dataclass(frozen=True)
class DebugType:
    # In order of preference. Its keys are meant for the first.
    adapters: tuple[str, ...]
    translate: Callable[[Draft], None] = lambda _: None
    # Keys that make no difference here, and keys that only the editor's extension can act on.
    ignored: str = ""
    editor_only: str = ""
    # Whether `<` and `>` redirect even in a list of `args`.
    args_via_shell: bool = False


def take_common_keys(draft: Draft) -> None:
    fields = draft.fields
    console = fields.text("console")
    draft.env = fields.environment("env")
    draft.env_files = [str(name) for name in fields.items("envFile") if name]
    draft.set(
        program=fields.text("program"),
        cwd=fields.text("cwd"),
        stop_on_entry=fields.flag("stopOnEntry"),
        just_my_code=fields.flag("justMyCode"),
        terminal=console and console != "internalConsole",
    )
    if draft.attach or fields.rest.get("mode") == "remote":
        pid = _process_id(fields.text("processId", "pid") or "0")
        draft.set(pid=pid or None, host=fields.text("host"), port=fields.number("port"))


def _process_id(written: str) -> int:
    """Go's extension lets a process be given by its name."""
    if re.fullmatch(r"\s*[0-9]{1,9}\s*", written):
        return int(written)
    pids = [each.pid for each in psutil.process_iter(["name"]) if each.info["name"] == written]
    if not pids:
        raise UserError(f"No process is named {written[:80]!r}.")
    if len(pids) > 1:
        raise UserError(f"Give attach_to_process one of the pids of {written}: {pids[:10]}.")
    return pids[0]


def _python(draft: Draft) -> None:
    fields, setting = draft.fields, draft.variables.setting
    connect = Fields(fields.table("connect"))
    draft.set(module=fields.text("module"), host=connect.text("host"), port=connect.number("port"))
    default = setting("python.defaultInterpreterPath")
    # An editor passes over a default that is from somebody else's machine.
    usable = isinstance(default, str) and (draft.folder / default).is_file()
    if command := as_list(fields.take("python", "pythonPath")) or ([default] if usable else []):
        python, *options = map(str, command)
        local = draft.folder / python
        fields.rest["python"] = str(local) if local.is_file() else python
        fields.rest["pythonArgs"] = [*options, *fields.words("pythonArgs")]
    if not draft.attach:
        draft.default_env_file = str(setting("python.envFile") or ".env")


def _node(draft: Draft) -> None:
    fields = draft.fields
    if command := fields.text("command"):  # node-terminal
        fields.rest |= {"runtimeExecutable": "sh", "runtimeArgs": ["-c", command]}
        draft.attach = False
    if draft.attach:
        draft.set(host=fields.text("address"))
        draft.set(port=None if draft.values.keys() & {"pid", "port"} else 9229)
    elif options := fields.words("runtimeArgs"):
        # These, with `port`, are how older debuggers found the program. Ours is inside it.
        fields.rest["runtimeArgs"] = [word for word in options if not word.startswith("--inspect")]
        if "program" not in draft.values:
            fields.rest.setdefault("runtimeExecutable", "node")
    fields.take("port")


def _go(draft: Draft) -> None:
    fields = draft.fields
    mode = fields.text("mode") or "auto"
    if mode in ("remote", "local", "core"):
        draft.attach = True
        draft.set(core=fields.text("coreFilePath"))
        if remote := fields.text("remotePath"):
            draft.set(source_paths={remote: draft.folder / draft.values.get("cwd", "")})
    elif mode not in ("auto", "debug", "exec", "test"):
        fields.rest["mode"] = mode
    if draft.attach:
        return
    fields.take("remotePath", "port", "host")
    program = draft.folder / draft.values.get("program", "")
    draft.set(program=program)
    draft.values.setdefault("cwd", program if program.is_dir() else program.parent)
    file = draft.variables.context.file
    is_test = (file if file and file.parent == program else program).name.endswith("_test.go")
    if mode == "test" or (mode == "auto" and is_test):
        draft.set(test=str(program))


def _codelldb(draft: Draft) -> None:
    fields = draft.fields
    cargo = fields.take("cargo")
    draft.cargo = {"args": cargo} if isinstance(cargo, list) else as_table(cargo)
    if draft.values.get("program") == "${cargo:program}":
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
    """Its own debugger is tied to its editor, so its keys become commands of GDB or LLDB."""
    fields = draft.fields
    draft.env = fields.environment("environment") | draft.env
    draft.set(stop_on_entry=fields.flag("stopAtEntry"), terminal=fields.flag("externalConsole"))
    draft.set(core=fields.text("coreDumpPath"))
    if address := fields.text("miDebuggerServerAddress"):
        draft.set_address(address)
    draft.attach |= bool(address) or "core" in draft.values
    debugger = PureWindowsPath(fields.text("miDebuggerPath") or "gdb").stem
    if debugger not in ("gdb", "lldb", "lldb-mi"):
        draft.notes.append(f"{debugger} is not used: to use it, set [adapters.gdb] command")
    commands = [*filter(None, map(_plain_command, fields.items("setupCommands")))]
    moved = [
        (old, str(as_table(new).get("editorPath", new)))
        for old, new in fields.table("sourceFileMap").items()
    ]
    if fields.text("MIMode") == "lldb":
        draft.adapters = ("lldb", "gdb")
        kept: Json = {"initCommands": commands, "sourceMap": moved}
    else:
        commands += [f"set substitute-path {shlex.join(pair)}" for pair in moved]
        if libraries := fields.text("additionalSOLibSearchPath"):
            commands.append(f"set solib-search-path {libraries.replace(';', ':')}")
        kept = {"initCommands": commands}
    fields.rest = {key: value for key, value in kept.items() if value}


def _plain_command(setup: object) -> str | None:
    """One of cppdbg's `setupCommands`, unless it is only about how its editor shows things."""
    text = re.sub("^-gdb-set ", "set ", str(as_table(setup).get("text", "")).strip())
    if console := re.fullmatch(r'-interpreter-exec console "(.*)"', text):
        return console[1]
    return None if text.startswith(("-", "set disassembly-flavor")) else text


def _gdb(draft: Draft) -> None:
    """Both GDB's own keys and those of the Native Debug extension."""
    fields = draft.fields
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
    fields = draft.fields
    command = fields.words("command")
    if command[:2] == ["bundle", "exec"]:
        fields.rest["useBundler"], command = True, command[2:]
    # Any other command, such as rspec or rails, is itself a Ruby script.
    words = command[1:] if command[:1] == ["ruby"] else command
    words += filter(None, [fields.text("script")])
    if words and words[0].startswith("-"):
        raise NeedsEditor("Options for ruby in its command need an editor. Put them in RUBYOPT.")
    if words:
        path = draft.variables.context.env.get("PATH")
        installed = "/" not in words[0] and shutil.which(words[0], path=path)
        draft.set(program=installed or words[0], args=[*words[1:], *draft.values["args"]])
    draft.set(terminal=fields.flag("useTerminal"))
    if (address := fields.text("debugPort")) and draft.attach:
        draft.set_address(address)


_PYTHON = DebugType(
    ("debugpy",),
    _python,
    ignored="purpose redirectOutput debugAdapterPython debugLauncherPython logToFile",
    editor_only="listen code sudo",
)
_NODE = DebugType(
    ("js-debug",), _node, ignored="protocol restart outputCapture disableOptimisticBPs"
)
_LLDB_DAP = DebugType(("lldb",), _lldb_dap)
# Any other type must be the name of an adapter.
DEBUG_TYPES = {
    **dict.fromkeys(("python", "debugpy"), _PYTHON),
    **dict.fromkeys(("node", "pwa-node", "node-terminal"), _NODE),
    **dict.fromkeys(("lldb-dap", "lldb-vscode"), _LLDB_DAP),
    "go": DebugType(
        ("delve",), _go, ignored="debugAdapter apiVersion showLog logOutput trace dlvLoadConfig"
    ),
    "lldb": DebugType(
        ("lldb", "gdb"),
        _codelldb,
        ignored="sourceLanguages expressions relativePathBase breakpointMode",
        editor_only="targetCreateCommands processCreateCommands",
    ),
    "cppdbg": DebugType(
        ("gdb", "lldb"),
        _cppdbg,
        ignored="visualizerFile",
        editor_only="pipeTransport debugServerPath customLaunchSetupCommands",
        args_via_shell=True,
    ),
    "gdb": DebugType(("gdb",), _gdb, ignored="valuesFormatting remote", editor_only="ssh"),
    "rdbg": DebugType(("rdbg",), _rdbg, ignored="askParameters waitLaunchTime showProtocolLog"),
}
