"""Starts Delve, which builds the program and starts it in turn."""

import re
from collections.abc import Mapping
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import binaries, connecting, finding
from debug_mcp_daemon.adapters.adapter import Opening
from debug_mcp_daemon.adapters.go.dialect import GoDialect
from debug_mcp_daemon.adapters.native.common import check_debug_info
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.debugging.source import read_lines
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_registry.errors import UserError, did_you_mean


class Delve(finding.Installed):
    name = "delve"
    dialect = GoDialect
    how_to_install = "Run `go install github.com/go-delve/delve/cmd/dlv@latest`"
    config_keys = """
        mode program args cwd env dlvCwd buildFlags output backend stopOnEntry processId waitFor
        coreFilePath traceDirPath stackTraceDepth showGlobalVariables showRegisters showPprofLabels
        hideSystemGoroutines goroutineFilters substitutePath followExec followExecRegex
    """
    reserved_keys = "outputMode console stdinFrom stdoutTo stderrTo"

    def claims(self, target: Launch | Attach) -> bool:
        program = target.program
        if program and program.is_dir():
            return any(program.glob("*.go"))
        return bool(program and (program.suffix == ".go" or binaries.is_go(program)))

    def search(self, env: Mapping[str, str]) -> list[str]:
        return finding.installations("dlv", env, [f"{env.get('GOPATH') or 'go'}/bin/dlv"])

    async def open(self, target: Launch | Attach, stage: Stage) -> Opening:
        arguments: Json = {"hideSystemGoroutines": True, "stackTraceDepth": 1200}
        if isinstance(target, Attach):
            arguments["substitutePath"] = [
                {"from": str(local), "to": remote} for remote, local in target.source_paths.items()
            ]
            if target.port:
                advice = "Start it with `dlv debug --headless --accept-multiclient --listen ...`."
                stream = await connecting.connect(target.host, target.port, advice)
                return Opening.of(
                    stream, target, arguments | {"mode": "remote"} | target.adapter_config
                )
            arguments |= {"mode": "local", "processId": target.pid}
        argv = self.command(target.env)
        if target.program:
            check_debug_info(target.program, target, stage, "-gcflags='all=-N -l', and no -s or -w")
        if isinstance(target, Launch):
            arguments |= _launch_arguments(target, stage)
        elif target.core:
            binaries.check_core(target.core)
            arguments = {
                "mode": "core",
                "program": str(target.program),
                "coreFilePath": str(target.core),
            }
        address = connecting.free_port()
        argv += ["dap", "--check-go-version=false", "--listen", f"{connecting.LOOPBACK}:{address}"]
        stream = await connecting.start_server(stage, argv, target, address)
        is_attach = isinstance(target, Attach) and target.pid
        return Opening(
            stream, "attach" if is_attach else "launch", arguments | target.adapter_config
        )


def _launch_arguments(launch: Launch, stage: Stage) -> Json:
    program = finding.existing_program(launch)
    arguments: Json = {"mode": "exec", "program": str(program), "args": list(launch.args)}
    arguments["cwd"] = str(launch.cwd)
    if not binaries.is_binary(program):
        finding.require("go", launch.env)
        stage.session.starting = "building"
        folder = program if program.is_dir() else program.parent
        arguments |= {
            "mode": "debug",
            "dlvCwd": str(folder),
            # The stamp is no use here, and fails in a checkout that another user owns.
            "buildFlags": "-buildvcs=false",
            "output": str(stage.scratch / folder.name),
        }
        if launch.test:
            # As `go test` does, it runs in the package's folder.
            arguments |= {"mode": "test", "program": str(folder), "cwd": str(folder)}
            arguments["args"] = [*_test_filter(launch.test, program), *launch.args]
        elif finding.nearest("go.mod", folder) and _mains(folder) == 1:
            arguments["program"] = str(folder)  # its other files belong to it too
    if console := stage.open_console(launch):
        paths = {"stdinFrom": console.input, "stdoutTo": console.output, "stderrTo": console.output}
        return arguments | paths
    return arguments | {"outputMode": "remote"}


def _mains(folder: Path) -> int:
    return sum("main" in _functions(file) for file in folder.glob("*.go"))


def _functions(file: Path) -> list[str]:
    return [found[1] for line in read_lines(file) if (found := re.match(r"func (\w+)\(", line))]


def _test_filter(test: str, program: Path) -> list[str]:
    files = program.glob("*_test.go") if program.is_dir() else [program]
    tests = [
        name for file in files for name in _functions(file) if name.startswith(("Test", "Example"))
    ]
    name, *subtests = test.partition("::")[2].split("/")
    if name and name not in tests:
        raise UserError(f"{program.name} has no test {name}.{did_you_mean(name, tests)}")
    levels = [name or "|".join(tests), *(re.escape(sub.replace(" ", "_")) for sub in subtests)]
    return ["-test.v", "-test.run", "/".join(f"^({level})$" for level in levels)]
