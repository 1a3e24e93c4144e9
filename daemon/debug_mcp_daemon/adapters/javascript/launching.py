"""The command line for a script, or for a run of tests."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript import deno, testing
from debug_mcp_daemon.adapters.support import locate
from debug_mcp_daemon.model import Launch

_ONLY_START_OTHERS = ("npm", "npx", "pnpm", "yarn", "nodemon", "tsx", "sh")
# Without the probe to see to it: a single process, no time limit, and no coverage counters.
_UNPROBED = {
    "vitest": ["--no-file-parallelism", "--testTimeout=0", "--coverage.enabled=false"],
    "jest": ["--runInBand", "--testTimeout=86400000", "--coverage=false"],
    "mocha": ["--timeout=0"],
}


def launch_arguments(launch: Launch, is_probed: bool = False) -> Json:
    # In a "terminal" the host starts Node, so its input, output and exit status are ours.
    arguments: Json = {"console": "integratedTerminal", "outputCapture": "console"}
    arguments |= {"args": list(launch.args), "stopOnEntry": launch.stop_on_entry}
    if options := launch.env.get("NODE_OPTIONS"):
        arguments["env"] = {"NODE_OPTIONS": options}  # or js-debug's own would replace them
    if _runtime(launch) == "bun":
        raise Refused(testing.NO_BUN)
    if deno.is_wanted(launch) or (
        not launch.program and "runtimeExecutable" in launch.adapter_config
    ):
        return arguments
    program = locate.existing_program(launch)
    if not launch.test:
        if locate.runs_with(program, " bun"):
            raise Refused(testing.NO_BUN)
        return arguments | {"program": str(program), "runtimeArgs": testing.loader_for(program)}
    run = testing.plan(launch)
    extra = [] if is_probed else _UNPROBED.get(run.runner.name, [])
    arguments |= {"program": run.script and str(run.script), "runtimeArgs": run.node_args}
    arguments |= {"cwd": str(run.cwd), "env": arguments.get("env", {}) | _environment(run, launch)}
    return arguments | {"args": [*run.args, *extra, *launch.args]}


def as_command(launch: Launch) -> tuple[list[str], Launch] | None:
    """The words of a launch whose own process only starts the ones that are to be debugged."""
    config = dict(launch.adapter_config)
    if deno.is_wanted(launch):
        return None
    if launch.test and "runtimeExecutable" not in config:
        run = testing.plan(launch)
        if run.script and run.runner is not testing.VITEST:
            return None
        node = [locate.require("node", launch.env), *config.pop("runtimeArgs", ()), *run.node_args]
        words = [*node, *([str(run.script)] if run.script else []), *run.args, *launch.args]
        env = {**launch.env, **_environment(run, launch)}
        return words, replace(launch, cwd=run.cwd, env=env, adapter_config=config)
    if _runtime(launch) not in _ONLY_START_OTHERS or "attachSimplePort" in config:
        return None
    words = [config.pop("runtimeExecutable"), *config.pop("runtimeArgs", ())]
    if own := locate.nearest(f"node_modules/.bin/{_runtime(launch)}", launch.cwd):
        words[0] = words[0] if Path(words[0]).is_absolute() else str(own)
    words += [*([str(launch.program)] if launch.program else []), *launch.args]
    return words, replace(launch, adapter_config=config)


def runs_in_bun(argv: Sequence[str]) -> bool:
    """`bun run dev` and `bunx vitest` may well start Node."""
    words = [word for word in argv[1:] if word != "run" and not word.startswith("-")]
    is_own = any(word == "test" or re.search(r"\.[cm]?[jt]sx?$", word) for word in words[:1])
    name = Path(argv[0]).stem
    return name in ("bun", "bunx") and ("--bun" in argv or (name == "bun" and is_own))


def _runtime(launch: Launch) -> str:
    return Path(str(launch.adapter_config.get("runtimeExecutable") or "node")).stem


def _environment(run: testing.TestRun, launch: Launch) -> dict[str, str]:
    options = " ".join(filter(None, (env.get("NODE_OPTIONS") for env in (launch.env, run.env))))
    return run.env | ({"NODE_OPTIONS": options} if options else {})
