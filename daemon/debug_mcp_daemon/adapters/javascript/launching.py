"""The command line for a script, or for one test."""

import re
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.finding import existing_program, nearest
from debug_mcp_daemon.debugging.source import read_lines
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_registry.errors import UserError, did_you_mean

# Each runner's script, its arguments for a single process with no time limit, and its name filter.
_RUNNERS = (
    ("vitest/vitest.mjs", ["run", "--no-file-parallelism", "--testTimeout=0"], "-t"),
    ("jest/bin/jest.js", ["--runInBand", "--testTimeout=86400000", "--runTestsByPath"], "-t"),
    ("mocha/bin/mocha.js", ["--timeout=0"], "-g"),
)
_TEST = re.compile(
    r"""\b(?:test|it|describe|suite)(?:\.\w+)*\(\s*(?:(['"`])(?P<name>[^\\$%\n]*?)\1\s*[,)])?"""
)
_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")


def launch_arguments(launch: Launch) -> Json:
    # In a "terminal" the host starts Node, so its input, output and exit status are ours.
    arguments: Json = {"console": "integratedTerminal", "outputCapture": "console"}
    arguments |= {"args": list(launch.args), "stopOnEntry": launch.stop_on_entry}
    if launch.program is None and "runtimeExecutable" in launch.adapter_config:
        return arguments
    program = existing_program(launch)
    arguments |= {"program": str(program), "runtimeArgs": []}
    if launch.test:
        name, text = launch.test.partition("::")[2], "\n".join(read_lines(program))
        _check_name(name, program, text)
        name = re.sub(r"[^\w ]", r"\\\g<0>", name)
        if "node:test" not in text:
            return arguments | _under_a_runner(program, name, launch)
        arguments["runtimeArgs"] += ["--test-reporter=spec"]
        arguments["runtimeArgs"] += [f"--test-name-pattern=^{name}$"] if name else []
    if program.suffix in _TYPESCRIPT and nearest("node_modules/tsx", program.parent):
        arguments["runtimeArgs"] += ["--import", "tsx"]
    return arguments


def _check_name(name: str, file: Path, text: str) -> None:
    """A runner that finds no such test says that all is well."""
    names = [found["name"] for found in _TEST.finditer(text)]
    # A name that the file computes may be any.
    if name and names and all(names) and not name.endswith(tuple(names)):
        raise UserError(f"{file.name} has no test {name!r}.{did_you_mean(name, names)}")


def _under_a_runner(file: Path, name: str, launch: Launch) -> Json:
    for script, options, name_filter in _RUNNERS:
        if runner := nearest(f"node_modules/{script}", file.parent):
            chosen = [name_filter, f"(^| ){name}$"] if name else []
            return {"program": str(runner), "args": [*options, str(file), *chosen, *launch.args]}
    raise UserError(
        f"{file.name} does not use node:test, and node_modules has no vitest, jest or mocha. "
        "Give your runner as program, with args."
    )
