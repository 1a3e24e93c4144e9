"""Builds what a configuration's `cargo` names, and finds the program that comes of it."""

import json
from contextlib import suppress
from pathlib import Path

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from debug_mcp_daemon import Json
from debug_mcp_daemon.backends.headless.draft import Draft
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.processes.supervisor import Supervisor
from debug_mcp_daemon.workspace.environment import changed
from debug_mcp_daemon.workspace.fields import Fields, as_table
from debug_mcp_registry.errors import UserError

MAX_MESSAGE_BYTES = 16 * 2**20


async def build(draft: Draft, supervisor: Supervisor, output: Output) -> None:
    """Gives the draft its program, unless it names one. On failure the reason goes to `output`."""
    fields = Fields(draft.cargo)
    args = _building(fields.words("args"))
    cwd = draft.folder / (fields.text("cwd") or "")
    env = changed(draft.variables.context.env, fields.environment("env"))
    built: list[Json] = []
    chatter = Output(20)

    async with supervisor.spawn(["cargo", *args], cwd=cwd, env=env) as process:
        assert process.stdout

        async def read_chatter() -> None:
            while process.stderr and (chunk := await anext(process.stderr, b"")):
                chatter.write_bytes(chunk)

        async with anyio.create_task_group() as reading:
            reading.start_soon(read_chatter)
            lines = BufferedByteReceiveStream(process.stdout)
            with suppress(anyio.IncompleteRead, anyio.DelimiterNotFound):
                while True:
                    with suppress(ValueError):
                        message = json.loads(await lines.receive_until(b"\n", MAX_MESSAGE_BYTES))
                        built += [message] if as_table(message).get("executable") else []
        if await process.wait():
            for _, line in chatter.read():
                output.write_line(line)
            raise UserError(f"cargo {args[0]} failed.")

    if args[0] in ("test", "bench"):  # integration tests bring the package's binaries along
        built = [artifact for artifact in built if artifact["profile"]["test"]]
    if "program" not in draft.values:
        draft.set(program=_choose(built, fields.table("filter")))


def _choose(built: list[Json], wanted: Json) -> Path:
    name = str(wanted.get("name", "")).replace("-", "_")
    kinds = {artifact["executable"]: artifact["target"] for artifact in built}
    matching = [
        path
        for path, kind in kinds.items()
        if name in ("", kind["name"].replace("-", "_"))
        and wanted.get("kind", kind["kind"][0]) in kind["kind"]
    ]
    if len(matching) != 1:
        names = ", ".join(f"{kind['name']} ({kind['kind'][0]})" for kind in kinds.values())
        raise UserError(f"cargo.filter must match one program. cargo built: {names or 'none'}.")
    return Path(matching[0])


def _building(args: list[str]) -> list[str]:
    """The same command, made to build without running, and to say what it built."""
    command, *options = (args[: args.index("--")] if "--" in args else args) or ["build"]
    if command in ("test", "bench") and "--no-run" not in options:
        options.append("--no-run")
    command = "build" if command == "run" else command
    return [command, *options, "--message-format=json-render-diagnostics"]
