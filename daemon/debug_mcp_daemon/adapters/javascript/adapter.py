"""Starts js-debug, and hides its root session.

The root debugs nothing: it starts Node, then asks for a session for each process. The first of
those is the session that the agent sees, and the rest are its children.
"""

import os
import re
import signal
from collections.abc import Mapping
from dataclasses import replace

import anyio
import psutil

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters import connecting, finding, running
from debug_mcp_daemon.adapters.adapter import CLIENT, Opening
from debug_mcp_daemon.adapters.javascript import release
from debug_mcp_daemon.adapters.javascript.dialect import JsDialect
from debug_mcp_daemon.adapters.javascript.launching import launch_arguments
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.dap.connection import Connection
from debug_mcp_daemon.debugging.target import Attach, Launch
from debug_mcp_daemon.racing import first_of
from debug_mcp_registry.errors import UserError

_ELSEWHERE = [
    f"{folder}/{release.ENTRY}"
    for folder in (f"{finding.MASON}/packages/js-debug-adapter", *finding.EDITORS)
]
DEFAULT_PORT = 9229
# An inspector stays open after a detach, and a second signal does not say on which port.
_opened: dict[psutil.Process, int] = {}


class JsDebug(finding.Installed):
    name = "js-debug"
    dialect = JsDialect
    how_to_install = "Run `debug-mcp adapters install js-debug`"
    config_keys = """
        program args cwd env envFile stopOnEntry runtimeExecutable runtimeArgs runtimeVersion
        sourceMaps outFiles resolveSourceMapLocations sourceMapPathOverrides sourceMapRenames
        pauseForSourceMap runtimeSourcemapPausePatterns skipFiles smartStep showAsyncStacks timeout
        timeouts trace autoAttachChildProcesses attachSimplePort nodeVersionHint killBehavior
        address port localRoot remoteRoot websocketAddress remoteHostHeader continueOnAttach
        attachExistingChildren customDescriptionGenerator customPropertiesGenerator
        enableContentValidation experimentalNetworking
    """
    reserved_keys = "console outputCapture restart"
    attaches_with_ptrace = False
    # Where this run's server listens, for its child sessions.
    _address: connecting.Address

    def claims(self, target: Launch | Attach) -> bool:
        program = target.program
        if program and program.is_dir():
            return (program / "package.json").is_file()
        return bool(
            program and (program.suffix in JsDialect.suffixes or finding.runs_with(program, "node"))
        )

    def search(self, env: Mapping[str, str]) -> list[str]:
        scripts = [release.folder() / release.ENTRY, *finding.matching(_ELSEWHERE, env)]
        found = [str(script) for script in scripts if script.is_file()]
        return found or finding.installations("js-debug-adapter", env)

    async def open(self, target: Launch | Attach, stage: Stage) -> Opening:
        argv = self.command(target.env)
        if argv[0].endswith(JsDialect.suffixes):
            argv.insert(0, finding.require("node", target.env))
        skipped = ["<node_internals>/**", *(["**/node_modules/**"] if target.just_my_code else [])]
        if isinstance(target, Launch) and target.test:
            skipped = []  # a failed assertion is thrown in a library, and would be skipped with it
        arguments: Json = {
            "type": "pwa-node",
            "request": "launch" if isinstance(target, Launch) else "attach",
            "name": "node",
            "cwd": str(target.cwd),
            "__workspaceFolder": str(stage.folders[0]),
            "skipFiles": skipped,
            # With it, a pause inside Node crawls towards the user's code at 44 ms a statement.
            "smartStep": False,
            "resolveSourceMapLocations": ["**", "!**/node_modules/**"],
        }
        if isinstance(target, Launch):
            arguments |= launch_arguments(target)
            if target.stop_on_entry and stage.dialect(JsDialect).entry_point():
                arguments["stopOnEntry"] = False
        else:
            arguments |= await _attach_arguments(target)
        address = connecting.private_address(stage)
        argv += [str(address), connecting.LOOPBACK]
        # The program's own options, such as a loader, are not for the debugger's Node.
        server = replace(target, env={**target.env, "NODE_OPTIONS": ""})
        stream = stage.own(await connecting.start_server(stage, argv, server, address))
        self._address = address
        root = _Root(stage, target, address)
        opening = await root.start(Opening.of(stream, target, arguments | target.adapter_config))
        if isinstance(target, Attach):
            if target.pid:
                stage.note(
                    f"Node's inspector stays open on port {arguments['port']} until it exits"
                )
            return replace(opening, endpoint=f"{target.host}:{arguments['port']}")
        return opening

    async def open_child(self, request: Json, stage: Stage) -> Opening:
        return await _join(request, self._address)


class _Root:
    def __init__(self, stage: Stage, target: Launch | Attach, address: connecting.Address) -> None:
        self._stage, self._target = stage, target
        self._address = address
        self._initialized, self._over, self._arrived = anyio.Event(), anyio.Event(), anyio.Event()
        self._first: Opening | UserError | None = None

    async def start(self, opening: Opening) -> Opening:
        tasks = self._stage.tasks
        self._connection = connection = Connection(
            opening.stream, self._on_event, lambda request: tasks.start_soon(self._answer, request)
        )
        tasks.start_soon(connection.read)
        await connection.request("initialize", CLIENT | {"adapterID": "pwa-node"})
        await self._initialized.wait()
        await connection.request("configurationDone", {})

        async def launch_fails() -> None:
            await connection.request(opening.command, opening.arguments)
            if program := self._stage.program:
                await connecting.failing("The program", program.wait)()
            await first_of(self._over.wait, connection.closed.wait)
            raise UserError("js-debug found no Node.js process to debug.")

        await first_of(self._arrived.wait, launch_fails)
        if not isinstance(self._first, Opening):
            raise self._first or UserError("js-debug did not start.")
        return self._first

    def _on_event(self, name: str, body: Json) -> None:
        if name == "initialized":
            self._initialized.set()
        elif name == "terminated":
            self._over.set()

    async def _answer(self, request: Json) -> None:
        arguments, body = request.get("arguments") or {}, {}
        try:
            if request.get("command") == "runInTerminal" and isinstance(self._target, Launch):
                body = await self._stage.run_in_terminal(self._target, arguments)
            elif request.get("command") == "startDebugging":
                opening = await _join(arguments, self._address)
                if self._first:
                    self._stage.adopt(opening, opening.arguments.get("name") or "child")
                self._arrive(opening)
        except UserError as error:
            self._arrive(error)
        await self._connection.respond(request, body)

    def _arrive(self, outcome: Opening | UserError) -> None:
        self._first = self._first or outcome
        self._arrived.set()


async def _join(request: Json, address: connecting.Address) -> Opening:
    try:
        stream = await connecting.dial(address)
    except OSError as error:
        raise UserError(f"js-debug no longer listens: {error}") from None
    return Opening(stream, request.get("request") or "launch", request["configuration"])


async def _attach_arguments(attach: Attach) -> Json:
    if attach.core:
        raise UserError("js-debug cannot open core dumps. Try adapter=lldb.")
    port = await _open_inspector(attach.pid) if attach.pid else attach.port or 0
    advice = f"Start the program with `node --inspect={port} ...`."
    await (await connecting.connect(attach.host, port, advice)).aclose()
    arguments: Json = {"address": attach.host, "port": port, "attachExistingChildren": False}
    arguments |= {"autoAttachChildProcesses": False, "continueOnAttach": not attach.stop_on_entry}
    if len(attach.source_paths) > 1:
        raise UserError("js-debug takes one entry in source_paths. Give their common folder.")
    for remote, local in attach.source_paths.items():
        arguments |= {"remoteRoot": remote, "localRoot": str(local)}
    return arguments


async def _open_inspector(pid: int) -> int:
    """SIGUSR1 makes Node listen, and it would kill most other programs."""
    process = running.live_process(pid)
    if not hasattr(signal, "SIGUSR1") or {"node", "nodejs"}.isdisjoint(running.names(process)):
        raise UserError(f"pid {pid} cannot be asked to open a Node.js inspector. Attach by port.")
    before = connecting.listening_ports(process)
    options = re.findall(r"--inspect[a-z-]*=(?:\S*:)?(\d+)", " ".join(process.cmdline()))
    if (port := _opened.get(process, int(options[-1]) if options else DEFAULT_PORT)) in before:
        return port
    try:
        os.kill(pid, signal.SIGUSR1)
    except OSError as error:
        raise UserError(f"Cannot signal pid {pid}: {error.strerror}.") from None
    with anyio.move_on_after(5):
        while not (opened := connecting.listening_ports(process) - before):  # noqa: ASYNC110
            await anyio.sleep(connecting.POLL_SECONDS)
        for gone in [other for other in _opened if not other.is_running()]:
            del _opened[gone]
        _opened[process] = opened.pop()
        return _opened[process]
    raise UserError(
        f"pid {pid} did not open its inspector: its port (9229 unless set) may be taken. "
        "If the inspector is already open, attach by its port."
    )
