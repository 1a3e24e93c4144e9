"""Has Cargo build, and finds the program that comes of it."""

import json
from collections.abc import Mapping
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support.environment import changed
from debug_mcp_daemon.adapters.support.fields import Fields
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder
from debug_mcp_daemon.adapters.support.locate import require
from debug_mcp_daemon.adapters.support.resources import SessionResources

ERROR_LINES = 20


async def build_configured(builder: LaunchBuilder, resources: SessionResources) -> None:
    """Builds what a configuration's `cargo` names. That is its program, unless it names one."""
    fields = Fields(builder.cargo)
    args, cwd = fields.words("args"), builder.folder / (fields.text("cwd") or "")
    env = changed(builder.client_env, fields.environment("env"))
    built = await _programs(args, cwd, env, resources)
    if "program" in builder.values:
        return
    wanted = fields.table("filter")
    name = str(wanted.get("name", "")).replace("-", "_")
    matching = [
        path
        for path, crate in built.items()
        if name in ("", crate["name"].replace("-", "_"))
        and wanted.get("kind", crate["kind"][0]) in crate["kind"]
    ]
    if len(matching) != 1:
        names = ", ".join(f"{crate['name']} ({crate['kind'][0]})" for crate in built.values())
        raise BadInput(f"cargo.filter must match one program. cargo built: {names or 'none'}.")
    builder.set(program=matching[0])


def build_failure(headline: str, lines: list[str]) -> Refused:
    first = next((index for index, line in enumerate(lines) if "error" in line), 0)
    return Refused("\n".join([headline, *lines[first:][:ERROR_LINES]]))


async def _programs(
    args: list[str], cwd: Path, env: Mapping[str, str], resources: SessionResources
) -> dict[Path, Json]:
    """Each program that the command would run, with Cargo's account of its target."""
    command, *options = (args[: args.index("--")] if "--" in args else args) or ["build"]
    is_test = command in ("test", "bench")
    options += ["--no-run"] if is_test and "--no-run" not in options else []
    command = "build" if command == "run" else command
    argv = [require("cargo", env), command, *options, "--message-format=json-render-diagnostics"]
    code, said = await resources.run(argv, cwd, env)
    lines = said.splitlines()
    if code:
        raise build_failure(f"cargo {command} failed.", [it for it in lines if it[:1] != "{"])
    messages = [json.loads(line) for line in lines if line.startswith('{"reason":')]
    return {
        Path(message["executable"]): message["target"]
        for message in messages
        # Integration tests bring the package's binaries along.
        if message.get("executable") and (message["profile"]["test"] or not is_test)
    }
