"""Deno speaks V8's inspector protocol, so js-debug debugs it through a port."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript import outline
from debug_mcp_daemon.adapters.support import locate
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.adapters.support.transports import LOOPBACK
from debug_mcp_daemon.model import Launch

_CONFIGS = ("deno.json", "deno.jsonc", "deno.lock")
_SUMMARY_BYTES = 1000
_SUBCOMMANDS = ("run", "test", "serve")


def is_wanted(launch: Launch) -> bool:
    if runtime := launch.adapter_config.get("runtimeExecutable"):
        return Path(str(runtime)).stem == "deno"
    if not (program := launch.program):
        return False
    if locate.runs_with(program, "deno") or outline.uses_deno(program):
        return True
    for folder in (program, *program.parents):
        if (folder / "package.json").is_file() or (folder / ".git").exists():
            return any((folder / name).is_file() for name in _CONFIGS[:2])
        if any((folder / name).is_file() for name in _CONFIGS):
            return True
    return False


def take_command(argv: Sequence[str], launch: Launch) -> Launch | None:
    """`deno task` starts another Deno, which has no way to inherit an inspector."""
    if Path(argv[0]).stem != "deno" or len(argv) < 2:
        return None
    words = list(argv[1:])
    if words[0] == "task":
        raise BadInput("A Deno task cannot be followed. Give its own `deno run ...` as command.")
    script = next((word for word in words if word.endswith(outline.SUFFIXES)), None)
    if words[0] not in _SUBCOMMANDS:
        if not (script and (words[0] == script or words[0].startswith("-"))):
            return None
        words.insert(0, "run")
    config = launch.adapter_config | {"runtimeExecutable": argv[0], "runtimeArgs": words}
    program = launch.cwd / script if script and (launch.cwd / script).exists() else launch.cwd
    test = str(program) if words[0] == "test" else None
    return replace(launch, adapter="js-debug", adapter_config=config, program=program, test=test)


def count_tests(resources: SessionResources) -> None:
    """From the summary that `deno test` prints last."""
    tail = bytearray()

    def hear(printed: bytes) -> None:
        tail[:] = (tail + printed)[-_SUMMARY_BYTES:]

    resources.listeners.append(hear)
    resources.test_witnesses.append(lambda: False if b"| 0 passed | 0 failed" in tail else None)


def arguments(launch: Launch, port: int) -> Json:
    """They replace those of `adapter_config`. Deno has only the permissions that it is given."""
    config, program = launch.adapter_config, launch.program
    words = [str(word) for word in config.get("runtimeArgs", ())]
    if not (words and words[0] in _SUBCOMMANDS):
        words.insert(0, "test" if launch.test else "run")
    if name := launch.only.name if launch.only else (launch.test or "").partition("::")[2]:
        escaped = re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name)
        words.insert(1, f"--filter=/^{escaped}$/")
    is_named = program and any(launch.cwd / word == program for word in words)
    if program and not is_named and not ("runtimeArgs" in config and program == launch.cwd):
        words.append(str(program))
    # With `--inspect-wait`, tests start before the debugger has said where to stop.
    words.insert(1, f"--inspect-brk={LOOPBACK}:{port}")
    deno = locate.require(str(config.get("runtimeExecutable") or "deno"), launch.env)
    return {
        "runtimeExecutable": deno,
        "runtimeArgs": words,
        "attachSimplePort": port,
        "continueOnAttach": True,
        "program": None,
    }
