"""Starts js-debug, and hides its root session.

The root debugs nothing: it starts Node, then asks for a session for each process. The first of
those is the session that the agent sees, and the rest are its children.
"""

import os
import re
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import anyio
import psutil
from anyio.abc import ByteStream

from debug_mcp_common.errors import BadInput, Disconnected, Refused, TimedOut, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript import deno, following, launching, release, testing
from debug_mcp_daemon.adapters.javascript.preloading import PROBE, Preload
from debug_mcp_daemon.adapters.javascript.quirks import JAVASCRIPT, SUFFIXES, entry_point
from debug_mcp_daemon.adapters.support import locate, process_info, transports
from debug_mcp_daemon.adapters.support.adapter import CLIENT
from debug_mcp_daemon.adapters.support.fields import PLATFORM
from debug_mcp_daemon.adapters.support.following import Arrival, Following
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder, LaunchType
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.dap.connection import Connection
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Attach, Launch
from debug_mcp_daemon.racing import first_of

_ELSEWHERE = [
    f"{folder}/{release.ENTRY}"
    for folder in (f"{locate.MASON}/packages/js-debug-adapter", *locate.EDITORS)
]
_SERVERS = ("dapDebugServer.js", "vsDebugServer.js")
_WITHIN = ("", "src", "js-debug/src")
DEFAULT_PORT = 9229
# An inspector stays open after a detach, and a second signal does not say on which port.
_opened: dict[psutil.Process, int] = {}

# js-debug calls the `toString` of fields under V8's guard against effects, but that of `this` and
# of results without it. Only then has its wrapper no arguments, and an empty description declines.
ONLY_GUARDED_DESCRIPTIONS = """function (usual) {
    return typeof runtimeArgs === "undefined" || runtimeArgs.length ? usual : "";
}"""
_POWERSHELL = ("powershell.exe", "-NoProfile", "-Command")


def _node(builder: LaunchBuilder) -> None:
    fields = builder.fields
    if command := fields.text("command"):  # node-terminal
        shell, *options = _POWERSHELL if PLATFORM == "windows" else ("sh", "-c")
        fields.rest |= {"runtimeExecutable": shell, "runtimeArgs": [*options, command]}
        builder.attach = False
    if builder.attach:
        builder.set(host=fields.text("address"))
        builder.set(port=None if builder.values.keys() & {"pid", "port"} else DEFAULT_PORT)
    elif options := fields.words("runtimeArgs"):
        # These, with `port`, are how older debuggers found the program. Ours is inside it.
        fields.rest["runtimeArgs"] = [word for word in options if not word.startswith("--inspect")]
        if "program" not in builder.values:
            fields.rest.setdefault("runtimeExecutable", "node")
    fields.take("port")


class JsDebug(locate.Installed):
    name = "js-debug"
    quirks = JAVASCRIPT
    launch_types: ClassVar = dict.fromkeys(
        ("node", "pwa-node", "node-terminal"),
        LaunchType(_node, "protocol restart outputCapture disableOptimisticBPs"),
    )
    editors_type = "node"
    process_names = "node(js)?"
    usual_port = DEFAULT_PORT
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
    follows_commands = True
    # Where this run's server listens, for its child sessions.
    _address: transports.Address

    def claims(self, target: Launch | Attach) -> bool:
        program = target.program
        if program and program.is_dir():
            if isinstance(target, Launch) and target.test:
                return testing.has_tests(program) or deno.is_wanted(target)
            return (program / "package.json").is_file()
        if program is None:
            return "runtimeExecutable" in target.adapter_config
        return program.suffix in SUFFIXES or locate.runs_with(program, "node")

    def take_command(self, argv: Sequence[str], launch: Launch) -> Launch | None:
        if launching.runs_in_bun(argv):
            raise Refused(testing.NO_BUN)
        return deno.take_command(argv, launch)

    def command(self, env: Mapping[str, str]) -> list[str]:
        given = self.settings.get("command")
        folder = Path(given).expanduser() if isinstance(given, str) else None
        if not (folder and folder.is_absolute() and folder.is_dir()):
            return super().command(env)
        scripts = (folder / within / name for within in _WITHIN for name in _SERVERS)
        if script := next(filter(Path.is_file, scripts), None):
            return [str(script)]
        raise Refused(
            f"{given}, the command in [adapters.{self.name}], is a folder without "
            f"{' or '.join(_SERVERS)}. Name that script, or its folder."
        )

    def search(self, env: Mapping[str, str]) -> list[str]:
        scripts = [release.folder() / release.ENTRY, *locate.matching(_ELSEWHERE, env)]
        found = [str(script) for script in scripts if script.is_file()]
        return found or locate.installations("js-debug-adapter", env)

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        self.command(target.env)
        arguments = _arguments(target, resources)
        if isinstance(target, Launch):
            # It would drop an empty argument, and expand `${...}`. So it is told of none.
            arguments |= launching.launch_arguments(replace(target, args=()), is_probed=True)
            if deno.is_wanted(target):
                deno.count_tests(resources)
                own = deno.arguments(target, transports.free_port())
                target = replace(target, adapter_config=target.adapter_config | own)
            if target.stop_on_entry and entry_point(target):
                arguments["stopOnEntry"] = False
        else:
            arguments |= await _attach_arguments(target)
        stream = await self.serve(target, resources)
        root = _Root(resources, target, self._address)
        opening = await root.start(
            AdapterConnection.of(stream, target, arguments | target.adapter_config)
        )
        if isinstance(target, Attach):
            if target.pid:
                resources.note(
                    f"Node's inspector stays open on port {arguments['port']} until it exits"
                )
            return replace(opening, endpoint=f"{target.host}:{arguments['port']}")
        return opening

    async def open_child(self, request: Json) -> AdapterConnection:
        return await _join(request, self._address)

    async def follow(
        self, launch: Launch, resources: SessionResources, admit: Callable[[Arrival], None]
    ) -> Following:
        async def start(take: Callable[[AdapterConnection], None]) -> Json:
            arguments = _arguments(launch, resources) | launch.adapter_config
            arguments |= {"console": "integratedTerminal", "outputCapture": "console"}
            stream = await self.serve(launch, resources)
            root = _CommandsRoot(resources, launch, self._address, take)
            return await root.environment(AdapterConnection.of(stream, launch, arguments))

        return following.follow(launch, resources, start, admit)

    async def serve(self, target: Launch | Attach, resources: SessionResources) -> ByteStream:
        argv = self.command(target.env)
        if argv[0].endswith(SUFFIXES):
            argv.insert(0, locate.require("node", target.env))
        address = transports.private_address(resources)
        argv += [str(address), transports.LOOPBACK]
        # The program's own options, such as a loader, are not for the debugger's Node.
        server = replace(target, env={**target.env, "NODE_OPTIONS": ""})
        stream = resources.own(await transports.start_server(resources, argv, server, address))
        self._address = address
        return stream


def _arguments(target: Launch | Attach, resources: SessionResources) -> Json:
    skipped = ["<node_internals>/**", f"{PROBE.as_posix()}/**"]
    skipped += ["**/node_modules/**"] if target.just_my_code else []
    if isinstance(target, Launch) and target.test and deno.is_wanted(target):
        skipped = []  # without the probe, a failed assertion would be skipped with its library
    return {
        "type": "pwa-node",
        "request": "launch" if isinstance(target, Launch) else "attach",
        "name": "node",
        "cwd": str(target.cwd),
        "__workspaceFolder": str(resources.folders[0]),
        "skipFiles": skipped,
        # With it, a pause inside Node crawls towards the user's code at 44 ms a statement.
        "smartStep": False,
        "customDescriptionGenerator": ONLY_GUARDED_DESCRIPTIONS,
        "resolveSourceMapLocations": ["**", "!**/node_modules/**"],
    }


class _Root:
    def __init__(
        self, resources: SessionResources, target: Launch | Attach, address: transports.Address
    ) -> None:
        self._resources, self._target = resources, target
        self._address = address
        self._initialized, self._over, self._arrived = anyio.Event(), anyio.Event(), anyio.Event()
        self._first: AdapterConnection | UserError | None = None

    async def _greet(self, stream: ByteStream) -> Connection:
        tasks = self._resources.tasks
        self._connection = connection = Connection(
            stream,
            self._on_event,
            lambda request: tasks.start_soon(self._answer, request),
            f"{self._resources.label} root",
        )
        tasks.start_soon(connection.read)
        await connection.request("initialize", CLIENT | {"adapterID": "pwa-node"})
        await self._initialized.wait()
        await connection.request("configurationDone", {})
        return connection

    async def start(self, opening: AdapterConnection) -> AdapterConnection:
        connection = await self._greet(opening.stream)

        async def launch_fails() -> None:
            await connection.request(opening.command, opening.arguments)
            if program := self._resources.program:
                await transports.failing("The program", program.wait)()
            await first_of(self._over.wait, connection.closed.wait)
            raise Disconnected("js-debug found no Node.js process to debug.")

        await first_of(self._arrived.wait, launch_fails)
        if not isinstance(self._first, AdapterConnection):
            raise self._first or Refused("js-debug did not start.")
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
                own = () if "args" in self._target.adapter_config else self._target.args
                arguments["args"] += own
                if "attachSimplePort" not in self._target.adapter_config:
                    env, preload = (
                        arguments.get("env") or {},
                        Preload(self._target, self._resources),
                    )
                    options = preload.options(preload.answer(env, passes_options=False))
                    arguments["env"] = env | {"NODE_OPTIONS": options}
                body = await self._resources.run_in_terminal(self._target, arguments)
            elif request.get("command") == "startDebugging":
                opening = await _join(arguments, self._address)
                if self._first:
                    self._resources.adopt(opening, opening.arguments.get("name") or "child")
                self._arrive(opening)
        except UserError as error:
            self._arrive(error)
        await self._connection.respond(request, body)

    def _arrive(self, outcome: AdapterConnection | UserError) -> None:
        self._first = self._first or outcome
        self._arrived.set()


class _CommandsRoot(_Root):
    """The command already runs, so what js-debug asks us to start only shows how to call it."""

    def __init__(
        self,
        resources: SessionResources,
        launch: Launch,
        address: transports.Address,
        take: Callable[[AdapterConnection], None],
    ) -> None:
        super().__init__(resources, launch, address)
        self._take, self._env = take, dict[str, str]()

    async def environment(self, opening: AdapterConnection) -> Json:
        connection = await self._greet(opening.stream)
        await connection.request(opening.command, opening.arguments)
        await self._arrived.wait()
        return self._env

    async def _answer(self, request: Json) -> None:
        arguments, body = request.get("arguments") or {}, {}
        if request.get("command") == "runInTerminal":
            # Or js-debug would end with the first Node process.
            command = self._resources.client.info.pid
            self._env, body = arguments.get("env") or {}, {"processId": command}
            self._arrived.set()
        elif request.get("command") == "startDebugging":
            with tolerated():
                self._take(await _join(arguments, self._address))
        await self._connection.respond(request, body)


async def _join(request: Json, address: transports.Address) -> AdapterConnection:
    try:
        stream = await transports.dial(address)
    except OSError as error:
        raise Disconnected(f"js-debug no longer listens: {error}") from None
    configuration = request["configuration"]
    is_a_thread = str(configuration.get("name")).startswith("[worker ")
    return AdapterConnection(
        stream, request.get("request") or "launch", configuration, is_a_thread=is_a_thread
    )


async def _attach_arguments(attach: Attach) -> Json:
    if attach.core:
        raise Refused("js-debug cannot open core dumps. Try adapter=lldb.")
    port = await _open_inspector(attach.pid) if attach.pid else attach.port or 0
    advice = f"Start the program with `node --inspect={port} ...`."
    await (await transports.connect(attach.host, port, advice)).aclose()
    arguments: Json = {"address": attach.host, "port": port, "attachExistingChildren": False}
    arguments |= {"autoAttachChildProcesses": False, "continueOnAttach": not attach.stop_on_entry}
    if len(attach.source_paths) > 1:
        raise BadInput("js-debug takes one entry in source_paths. Give their common folder.")
    for remote, local in attach.source_paths.items():
        arguments |= {"remoteRoot": remote, "localRoot": str(local)}
    return arguments


async def _open_inspector(pid: int) -> int:
    """SIGUSR1 makes Node listen, and it would kill most other programs."""
    process = process_info.live_process(pid)
    if not hasattr(signal, "SIGUSR1") or {"node", "nodejs"}.isdisjoint(process_info.names(process)):
        raise Refused(f"pid {pid} cannot be asked to open a Node.js inspector. Attach by port.")
    before = transports.listening_ports(process)
    options = re.findall(r"--inspect[a-z-]*=(?:\S*:)?(\d+)", " ".join(process.cmdline()))
    if (port := _opened.get(process, int(options[-1]) if options else DEFAULT_PORT)) in before:
        return port
    try:
        os.kill(pid, signal.SIGUSR1)
    except OSError as error:
        raise Refused(f"Cannot signal pid {pid}: {error.strerror}.") from None
    with anyio.move_on_after(5):
        while not (opened := transports.listening_ports(process) - before):  # noqa: ASYNC110
            await anyio.sleep(transports.POLL_SECONDS)
        for gone in [other for other in _opened if not other.is_running()]:
            del _opened[gone]
        _opened[process] = opened.pop()
        return _opened[process]
    raise TimedOut(
        f"pid {pid} did not open its inspector: its port (9229 unless set) may be taken. "
        "If the inspector is already open, attach by its port."
    )
