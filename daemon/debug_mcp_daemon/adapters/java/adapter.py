"""Starts the DAP server, and then the JVM or the build tool, whose JVMs call that server."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, NoReturn

import psutil

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.java import jdk, launching, serving
from debug_mcp_daemon.adapters.java.configuration import JAVA
from debug_mcp_daemon.adapters.java.projects import SUFFIXES
from debug_mcp_daemon.adapters.java.quirks import JVM
from debug_mcp_daemon.adapters.support import process_info
from debug_mcp_daemon.adapters.support.adapter import Adapter
from debug_mcp_daemon.adapters.support.fields import Fields
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.adapters.support.transports import LOOPBACK
from debug_mcp_daemon.model import Attach, Launch, Target
from debug_mcp_daemon.model.events import Preparing
from debug_mcp_daemon.processes.supervisor import describe_exit
from debug_mcp_daemon.racing import first_of

_AGENT = "-agentlib:jdwp=transport=dt_socket"
_ADVICE = f"Start the JVM with {_AGENT},server=y,suspend=n,address={LOOPBACK}:5005."


class Jdi(Adapter):
    name = "jdi"
    quirks = JVM
    launch_types: ClassVar = {"java": JAVA}
    process_names = "javaw?"
    manifests = " ".join(name for tool in launching.TOOLS for name in tool.manifests)
    usual_port = 5005
    config_keys = "mainClass vmArgs classPaths modulePaths sourcePaths javaExec"
    attaches_with_ptrace = False

    def claims(self, target: Launch | Attach) -> bool:
        if isinstance(target, Launch) and target.toolchain:
            return _is_ours(target.toolchain[0])
        if (program := target.program) and program.is_dir():
            return bool(launching.project_of(program, Launch(cwd=target.cwd, env=target.env)))
        return bool(program and program.suffix in (*SUFFIXES, ".jar", ".class"))

    def locate(self, env: Mapping[str, str]) -> str:
        return jdk.find(self.settings, env).java

    def take_command(self, argv: Sequence[str], launch: Launch) -> Launch | None:
        if Path(argv[0]).stem == "java" and argv[1:] and argv[1].endswith(".java"):
            # The JVM would compile it without the names of its locals.
            return replace(launch, program=launch.cwd / argv[1], args=tuple(argv[2:]))
        return replace(launch, toolchain=tuple(argv)) if _is_ours(argv[0]) else None

    async def plan(self, launch: Launch, resources: SessionResources) -> list[Run]:
        if not launch.test:
            return []
        project, argv = launching.tests_in(launch)
        launch = replace(launch, toolchain=tuple(argv), args=(), cwd=project.folder)
        return [Run(launch, origin=project.folder, ran_nothing=project.ran_nothing)]

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        found, arguments = jdk.find(self.settings, target.env), _arguments(target, resources)
        if isinstance(target, Launch):
            server = await _launch(target, found, resources)
            arguments |= {"tests": _tool_name(target) != "java", "builtAt": time.time()}
        else:
            if target.core:
                raise Refused("A JVM's core dump can be read with jhsdb, and not here.")
            server = await serving.start(found, [], target, resources)
            arguments |= {"processId": target.pid, "hostName": target.host, "port": target.port}
            arguments |= {"advice": _ADVICE, "builtAt": _start_of(target)}
        return AdapterConnection.of(server.stream, target, arguments)


def _is_ours(word: str) -> bool:
    return Path(word).stem == "java" or bool(launching.tool_of(word))


def _tool_name(launch: Launch) -> str:
    return Path(next(filter(_is_ours, launch.toolchain), "java")).stem


async def _launch(launch: Launch, found: jdk.Jdk, resources: SessionResources) -> serving.Server:
    name = _tool_name(launch)
    is_a_tool = name != "java"
    # It gets ready while the program is built.
    server = await serving.start(found, ["many" if is_a_tool else "one"], launch, resources)
    if launch.toolchain:
        invocation = launching.of_command(launch)
    else:
        invocation = await launching.of_program(launch, found, resources)
    argv, launch = invocation(
        f"{_AGENT},server=n,suspend=y,address={LOOPBACK}:{await server.line()}"
    )
    resources.emit(
        Preparing(f"{name} has yet to start a JVM to debug" if is_a_tool else "starting")
    )
    program = await resources.start_program(argv, launch)

    async def fails() -> NoReturn:
        end = describe_exit(await program.wait())
        what = "it had started a JVM to debug" if is_a_tool else "debugging began"
        raise Refused(f"{name} {end} before {what}.")

    await first_of(server.line, fails)
    return server


def _arguments(target: Launch | Attach, resources: SessionResources) -> Json:
    near = [*_named_sources(target), target.program or target.cwd]
    roots = [*_named_sources(target), *resources.folders]
    # A program outside the workspace has its own sources.
    if program := target.program:
        project = launching.project_of(program, Launch(cwd=target.cwd, env=target.env))
        roots.append(project.folder if project else program if program.is_dir() else program.parent)
    elif isinstance(target, Launch):
        roots.append(target.cwd)
    return {
        "sourcePaths": [str(root.resolve()) for root in roots],
        "nearPaths": [str(path.resolve()) for path in near],
        "justMyCode": target.just_my_code,
        "exceptionTypes": [name.replace("::", ".") for name in target.exception_types],
    }


def _named_sources(target: Target) -> list[Path]:
    named = [target.cwd / str(it) for it in Fields(target.adapter_config).items("sourcePaths")]
    return [*named, *(target.source_paths.values() if isinstance(target, Attach) else ())]


def _start_of(attach: Attach) -> float:
    """Files that were edited since then are the ones to swap."""
    with suppress(psutil.Error):
        if attach.pid:
            return psutil.Process(attach.pid).create_time()
        if process_info.is_local(attach.host) and (it := process_info.listener(attach.port or 0)):
            return it.create_time()
    return time.time()
