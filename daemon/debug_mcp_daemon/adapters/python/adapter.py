"""Starts a Python program with debugpy inside it, connected straight to us.

debugpy's own adapter and launcher are two more interpreters to start, and only pass messages on.
Without them the first stop comes sooner, and the program's input, output and exit status are ours.
"""

import importlib.metadata
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import anyio
from anyio.abc import ByteStream

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.python import following, plans
from debug_mcp_daemon.adapters.python.debugpy_listener import ProgramListener
from debug_mcp_daemon.adapters.python.interpreter import environment_of, find_interpreter
from debug_mcp_daemon.adapters.python.packages import package_of, text_of
from debug_mcp_daemon.adapters.python.quirks import PYTHON
from debug_mcp_daemon.adapters.support.adapter import Adapter
from debug_mcp_daemon.adapters.support.environment import changed
from debug_mcp_daemon.adapters.support.fields import PLATFORM, Fields, as_list
from debug_mcp_daemon.adapters.support.following import Arrival, Following
from debug_mcp_daemon.adapters.support.launch_builder import LaunchBuilder, LaunchType
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.adapters.support.transports import LOOPBACK, connect, failing
from debug_mcp_daemon.model import Attach, Launch
from debug_mcp_daemon.racing import first_of

INJECTOR = plans.LAUNCHER.with_name("injector.py")


def _python(builder: LaunchBuilder) -> None:
    fields, setting = builder.fields, builder.setting
    connect = Fields(fields.table("connect"))
    builder.set(
        module=fields.text("module"), host=connect.text("host"), port=connect.number("port")
    )
    default = setting("python.defaultInterpreterPath")
    # An editor passes over a default that is from somebody else's machine.
    usable = isinstance(default, str) and (builder.folder / default).is_file()
    if command := as_list(fields.take("python", "pythonPath")) or ([default] if usable else []):
        python, *options = map(str, command)
        local = builder.folder / python
        fields.rest["python"] = str(local) if local.is_file() else python
        fields.rest["pythonArgs"] = [*options, *fields.words("pythonArgs")]
    if "just_my_code" not in builder.values and setting("debugpy.debugJustMyCode") is False:
        builder.set(just_my_code=False)
    if builder.attach:
        return
    builder.default_env_file = str(setting("python.envFile") or ".env")
    builder.extended = ("PATH", "PYTHONPATH")
    if fields.flag("gevent"):
        builder.env.setdefault("GEVENT_SUPPORT", "True")
    if builder.values.setdefault("terminal", True):
        inherited = Fields({"env": setting(f"terminal.integrated.env.{PLATFORM}")})
        builder.client_env = changed(builder.client_env, inherited.environment("env"))


class Debugpy(Adapter):
    name = "debugpy"
    quirks = PYTHON
    launch_types: ClassVar = dict.fromkeys(
        ("python", "debugpy"),
        LaunchType(
            _python,
            ignored="purpose redirectOutput debugAdapterPython debugLauncherPython logToFile",
            editor_only="listen code sudo",
        ),
    )
    editors_type = "debugpy"
    process_names = r"(python|pypy)[\d.]*[dtw]?"
    manifests = "pyproject.toml setup.py setup.cfg pytest.ini tox.ini conftest.py manage.py"
    usual_port = 5678
    follows_commands = True
    config_keys = """python pythonArgs subProcess justMyCode showReturnValue breakOnSystemExit
        pathMappings django jinja flask pyramid gevent rules redirectOutput variablePresentation
        steppingResumesAllThreads maxExceptionStackFrames debugOptions clientOS autoReload"""

    def claims(self, target: Launch | Attach) -> bool:
        if isinstance(target, Launch) and target.module:
            return True
        if (
            isinstance(target, Launch)
            and target.test
            and target.program
            and target.program.is_dir()
        ):
            return any(target.program.rglob("*test*.py"))
        if isinstance(target, Launch) and target.test and target.program:
            is_prose = target.program.suffix in (".txt", ".rst", ".md")
            if is_prose and ">>> " in (text_of(target.program) or ""):
                return True
        return target.program is not None and _is_python(target.program)

    def runs_tests(self, launch: Launch) -> bool:
        name = launch.module or (launch.program.stem if launch.program else "")
        is_djangos = name in ("manage", "django", "django-admin") and "test" in launch.args[:1]
        return is_djangos or name in ("pytest", "unittest", "doctest")

    def locate(self, env: Mapping[str, str]) -> str:
        return f"built in, {importlib.metadata.version('debugpy')}"

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        options = plans.options(target)
        if isinstance(target, Attach) and target.port:
            options["pathMappings"] = options.get("pathMappings", []) + [
                {"remoteRoot": remote, "localRoot": str(local)}
                for remote, local in target.source_paths.items()
            ]
            return await _connect(target.host, target.port, options)
        listener = ProgramListener(resources, options)
        await resources.tasks.start(listener.serve)
        if isinstance(target, Attach):
            return AdapterConnection(
                await self._inject(target, resources, listener), "attach", options
            )
        stream = await self._launch(target, resources, listener)
        return AdapterConnection(stream, "launch", options | {"stopOnEntry": target.stop_on_entry})

    async def open_child(self, request: Json) -> AdapterConnection:
        configuration = request["configuration"]
        address = configuration["connect"]
        return await _connect(address.get("host", LOOPBACK), address["port"], configuration)

    async def follow(
        self, launch: Launch, resources: SessionResources, admit: Callable[[Arrival], None]
    ) -> Following:
        return await following.follow(launch, self.settings, resources, admit)

    def stopping_on_entry(self, connection: AdapterConnection) -> AdapterConnection:
        arguments = connection.arguments | {"stopOnEntry": True}
        return replace(connection, command="launch", arguments=arguments)

    async def _launch(
        self, launch: Launch, resources: SessionResources, listener: ProgramListener
    ) -> ByteStream:
        config = self.settings | launch.adapter_config
        python, origin = await anyio.to_thread.run_sync(
            find_interpreter, launch, config.get("python"), resources.folders
        )
        inside = python.is_relative_to(resources.folders[0])
        resources.note(
            f"python: {python.relative_to(resources.folders[0]) if inside else python} ({origin})"
        )
        asked_in = launch.cwd
        if launch.test:
            launch = _as_its_owner_would(launch, python, resources)
        plan = plans.plan(launch, config, resources, listener)
        plan |= {
            "module": launch.module,
            "program": launch.program and str(launch.program),
            "tests": _tests(launch),
            # For a test that imports its package by way of the monorepo's root.
            "also_on_path": [str(asked_in)] * (launch.cwd != asked_in),
        }
        if plan["record"]:
            resources.client.info.recording = Path(plan["record"]["folder"])
        env = {**plans.PROGRAM_ENV, **launch.env, "DEBUG_MCP_LAUNCH": ascii(plan)}
        argv = [str(python), *config.get("pythonArgs", []), str(plans.LAUNCHER), *launch.args]
        program = await resources.start_program(argv, replace(launch, env=env))
        return await first_of(listener.first, failing("Python", program.wait))

    async def _inject(
        self, attach: Attach, resources: SessionResources, listener: ProgramListener
    ) -> ByteStream:
        if attach.pid is None:
            raise Refused("debugpy cannot open core dumps.")
        argv = [sys.executable, "-P", str(INJECTOR), "--connect", f"{LOOPBACK}:{listener.port}"]
        argv += ["--adapter-access-token", listener.token, "--pid", str(attach.pid)]
        injector = await resources.spawn(argv, attach.cwd, attach.env)
        # It runs gdb, which stays until the handshake is over, and whose chatter matters only if
        # nothing connects.
        said = b""
        with anyio.move_on_after(attach.verify_timeout) as patience:

            async def listen() -> None:
                nonlocal said
                while injector.stdout and (chunk := await anext(injector.stdout, b"")):
                    said = (said + chunk)[-1000:]
                patience.deadline = min(patience.deadline, anyio.current_time() + 3)

            resources.tasks.start_soon(listen)
            return await listener.first()
        resources.write_output(said)
        raise Refused(
            f"debugpy could not be loaded into pid {attach.pid}. That needs gdb (lldb on macOS) "
            "on PATH and the right to ptrace the process. Or start the program with "
            "`python -m debugpy --listen PORT`, and attach by port."
        )


async def _connect(host: str, port: int, options: Json) -> AdapterConnection:
    advice = f"Start the program with `python -m debugpy --listen {port} ...`."
    return AdapterConnection(await connect(host, port, advice), "attach", options, f"{host}:{port}")


def _tests(launch: Launch) -> list[str] | None:
    file = os.path.normpath(launch.program or "")
    return [file + "".join(launch.test.partition("::")[1:])] if launch.test else None


def _as_its_owner_would(launch: Launch, python: Path, resources: SessionResources) -> Launch:
    """In its package's folder, with its environment's commands at hand."""
    env, test = dict(launch.env), Path(os.path.normpath(launch.program or ""))
    entries = env.get("PATH", os.defpath).split(os.pathsep)
    if environment_of(python) and str(python.parent) not in entries:
        env["PATH"] = os.pathsep.join([str(python.parent), *entries])
    folder = None if launch.cwd_is_given else package_of(test, resources.folders)
    if folder and folder != launch.cwd:
        resources.note(f"cwd: {os.path.relpath(folder, launch.cwd)} (its package)")
    return replace(launch, cwd=folder or launch.cwd, env=env)


def _is_python(program: Path) -> bool:
    if program.is_dir():
        return (program / "__main__.py").is_file()
    with suppress(OSError), program.open("rb") as file:
        first_line = file.readline(200)
        # With a long path, pip and uv start a script through the shell.
        if first_line == b"#!/bin/sh\n" and (second := file.readline(2000)).startswith(b"'''exec"):
            first_line += second
        if first_line.startswith(b"#!") and b"python" in first_line:
            return True
    return program.suffix in (".py", ".pyw")
