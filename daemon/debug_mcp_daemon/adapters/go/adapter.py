"""Starts Delve, which builds the program and starts it in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.go import commands, planning
from debug_mcp_daemon.adapters.go.quirks import GO
from debug_mcp_daemon.adapters.native.common import check_debug_info
from debug_mcp_daemon.adapters.support import binaries, locate, transports
from debug_mcp_daemon.adapters.support.fields import Fields, as_list
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder, LaunchType
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.model import Attach, Launch
from debug_mcp_daemon.model.events import Preparing


def _go(builder: LaunchBuilder) -> None:
    fields = builder.fields
    mode = fields.text("mode") or "auto"
    if mode in ("remote", "local", "core"):
        builder.attach = True
        builder.set(core=fields.text("coreFilePath"))
        if remote := fields.text("remotePath"):
            builder.set(source_paths={remote: builder.folder / builder.values.get("cwd", "")})
    elif mode not in ("auto", "debug", "exec", "test"):
        fields.rest["mode"] = mode
    if builder.attach:
        return
    fields.take("remotePath", "port", "host")
    program = builder.folder / builder.values.get("program", "")
    builder.set(program=program)
    has_cwd = "cwd" in builder.values
    builder.values.setdefault("cwd", program if program.is_dir() else program.parent)
    file = builder.open_file
    is_test = (file if file and file.parent == program else program).name.endswith("_test.go")
    if mode == "test" or (mode == "auto" and is_test):
        builder.set(test=str(program))
        if has_cwd:  # or else each package's tests run in its own folder
            fields.rest["cwd"] = str(builder.folder / builder.values["cwd"])
    _take_build_settings(builder)


def _take_build_settings(builder: LaunchBuilder) -> None:
    """Those of Go's extension, which the configuration's own keys override."""
    rest = builder.fields.rest
    if "buildFlags" not in rest:
        rest["buildFlags"] = [str(flag) for flag in as_list(builder.setting("go.buildFlags"))]
        tags = builder.setting("go.buildTags")
        if tags and not any(flag.startswith("-tags") for flag in rest["buildFlags"]):
            rest["buildFlags"].append(f"-tags={tags}")
    variables = Fields({"env": builder.setting("go.toolsEnvVars")}).environment("env")
    builder.env = variables | builder.env


class Delve(locate.Installed):
    name = "delve"
    quirks = GO
    launch_types: ClassVar = {
        "go": LaunchType(_go, "debugAdapter apiVersion showLog logOutput trace dlvLoadConfig")
    }
    process_names = "dlv"
    manifests = "go.mod go.work"
    usual_port = 2345
    how_to_install = "Run `go install github.com/go-delve/delve/cmd/dlv@latest`"
    config_keys = """
        mode program args cwd env dlvCwd buildFlags output backend stopOnEntry processId waitFor
        coreFilePath traceDirPath stackTraceDepth showGlobalVariables showRegisters showPprofLabels
        hideSystemGoroutines goroutineFilters substitutePath followExec followExecRegex
    """
    reserved_keys = "outputMode console stdinFrom stdoutTo stderrTo"

    def claims(self, target: Launch | Attach) -> bool:
        program = target.program
        if isinstance(target, Launch) and target.toolchain:
            return Path(target.toolchain[0]).stem == "go"
        if program and program.is_dir():
            is_test = isinstance(target, Launch) and target.test
            is_in_module = any(locate.nearest(name, program) for name in ("go.mod", "go.work"))
            has_tests = is_test and is_in_module and any(program.rglob("*_test.go"))
            return has_tests or any(program.glob("*.go"))
        return bool(program and (program.suffix == ".go" or binaries.is_go(program)))

    def take_command(self, argv: Sequence[str], launch: Launch) -> Launch | None:
        is_followed = commands.is_followed(argv, launch.cwd)
        return replace(launch, toolchain=tuple(argv)) if is_followed else None

    def search(self, env: Mapping[str, str]) -> list[str]:
        return locate.installations("dlv", env, [f"{env.get('GOPATH') or 'go'}/bin/dlv"])

    async def plan(self, launch: Launch, resources: SessionResources) -> list[Run]:
        self.locate(launch.env)
        if launch.program and binaries.is_binary(launch.program):
            return []
        resources.emit(Preparing("building"))
        return await planning.plan(launch, resources)

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        arguments: Json = {"hideSystemGoroutines": True, "stackTraceDepth": 1200}
        if isinstance(target, Attach):
            arguments["substitutePath"] = [
                {"from": str(local), "to": remote} for remote, local in target.source_paths.items()
            ]
            if target.port:
                advice = "Start it with `dlv debug --headless --accept-multiclient --listen ...`."
                stream = await transports.connect(target.host, target.port, advice)
                return AdapterConnection.of(
                    stream, target, arguments | {"mode": "remote"} | target.adapter_config
                )
            arguments |= {"mode": "local", "processId": target.pid}
        argv = self.command(target.env)
        if target.program:
            check_debug_info(
                target.program, target, resources, "-gcflags='all=-N -l', and no -s or -w"
            )
        if isinstance(target, Launch):
            arguments |= _launch_arguments(target, resources)
        elif target.core:
            binaries.check_core(target.core)
            arguments = {
                "mode": "core",
                "program": str(target.program),
                "coreFilePath": str(target.core),
            }
        address = transports.free_port()
        argv += ["dap", "--check-go-version=false", "--listen", f"{transports.LOOPBACK}:{address}"]
        # `go` names files by $PWD, which may be a link's name, and a program inherits it.
        server = replace(target, env={**target.env, "PWD": str(target.cwd.resolve())})
        stream = await transports.start_server(resources, argv, server, address)
        is_attach = isinstance(target, Attach) and target.pid
        return AdapterConnection(
            stream, "attach" if is_attach else "launch", arguments | target.adapter_config
        )


def _launch_arguments(launch: Launch, resources: SessionResources) -> Json:
    program = locate.existing_program(launch)
    arguments: Json = {"mode": "exec", "program": str(program), "args": list(launch.args)}
    arguments["cwd"] = str(launch.cwd)
    if not binaries.is_binary(program):
        resources.emit(Preparing("building"))
        folder = program if program.is_dir() else program.parent
        output = resources.scratch / (folder.name + ".test" * bool(launch.test))
        arguments |= {"mode": "test" if launch.test else "debug", "output": str(output)}
    resources.client.suite = launch.test
    if console := resources.open_console(launch):
        paths = {"stdinFrom": console.input, "stdoutTo": console.output, "stderrTo": console.output}
        return arguments | paths
    return arguments | {"outputMode": "remote"}
