"""Sessions that come from a command line.

The command's own session has no debugger. It owns the input, the output and the exit status, and
each process beneath it that a debugger can follow becomes its child.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript.adapter import JsDebug
from debug_mcp_daemon.adapters.javascript.launching import as_command
from debug_mcp_daemon.adapters.link import OwnLink
from debug_mcp_daemon.adapters.support import binaries
from debug_mcp_daemon.adapters.support.adapter import Adapter
from debug_mcp_daemon.adapters.support.following import Arrival, Following
from debug_mcp_daemon.adapters.support.resources import (
    AdapterConnection,
    HostServices,
    SessionResources,
)
from debug_mcp_daemon.adapters.table import all_adapters, choose
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.client import Client
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Attach, Breakpoint, Launch
from debug_mcp_daemon.model.events import Noted
from debug_mcp_daemon.processes.supervisor import signal_name
from debug_mcp_daemon.project import command_lines
from debug_mcp_daemon.project.shell import find_shell

# Given as `program`, these would be debugged as native code, and no line of the user's would stop.
_RUN_OTHERS = re.compile(
    r"((python|pypy)[\d.]*[dtw]?|node(js)?|g?make|just|uvx?|poetry|pipenv|hatch|pdm|tox|nox|conda"
    r"|npm|npx|pnpm|yarn|env|(ba|da|z)?sh)(\.exe)?"
)
_NOTHING_FOLLOWED = (
    "nothing was debugged: no Python or Node process was seen. python -I, -E or -S, a cleared "
    "environment and a container hide one. For another language, give program"
)


def as_meant(launch: Launch, settings: Mapping[str, Json]) -> Launch:
    """An interpreter or `make` as a command, and a command that a debugger knows as its launch."""
    program = launch.program
    is_native = launch.adapter or launch.test or not program or program.is_dir()
    if program and not is_native and _RUN_OTHERS.fullmatch(program.name):
        launch = _running([str(program), *launch.args], launch)
    elif not launch.command and (command := behind_node(launch, settings)):
        return command
    if launch.command and (plain := command_lines.plain(launch)):
        for adapter in all_adapters(settings):
            if taken := adapter.take_command(*plain):
                return taken
        (word, *args), there = plain
        is_followed = launch.adapter and choose(launch, settings).follows_commands
        if "/" in word and not is_followed and _is_built_to_debug(binary := there.cwd / word):
            return replace(there, program=binary, args=(*args, *there.args))
    return launch


def _is_built_to_debug(path: Path) -> bool:
    """Unlike an interpreter or an installed tool, which is there to run other code."""
    is_installed = "node_modules" in path.parts or os.path.lexists(path.parent / "../pyvenv.cfg")
    if is_installed or not binaries.is_binary(path):
        return False
    runs_others = any(_RUN_OTHERS.fullmatch(it.name) for it in (path, path.resolve()))
    return not runs_others and binaries.has_own_debug_info(path)


def behind_node(launch: Launch, settings: Mapping[str, Json]) -> Launch | None:
    """vitest, or a configuration's `npm run dev`: what matters runs in other processes."""
    if launch.test or "runtimeExecutable" in launch.adapter_config:
        with tolerated(BadInput):  # it is said again as the launch starts
            adapter = choose(launch, settings)
            if isinstance(adapter, JsDebug) and adapter.is_installed(launch.env):
                started = as_command(launch)
                return started and replace(_running(*started), adapter=None)
    return None


def _running(words: Sequence[str], launch: Launch) -> Launch:
    line = " ".join(map(find_shell(launch.env).quote, words))
    return replace(launch, command=line, program=None, args=())


class _Output(Client):
    clutter = JsDebug.quirks.client.clutter


class _Promised(BreakpointRules):
    """They are for the processes to come."""

    followers: Sequence[Adapter] = ()

    def covers(self, breakpoint: Breakpoint) -> bool:
        rules = (each.quirks.breakpoints(self.client, self.values) for each in self.followers)
        return any(each.covers(breakpoint) for each in rules)

    async def send(self, command: str, arguments: Json) -> list[Json]:
        await self.client.request("setBreakpoints", arguments)
        return [{"verified": True}] * len(arguments["breakpoints"])


class _LeftToChildren(ExceptionRules):
    def filters(self, mode: str) -> list[str]:
        return []


class _Shell(Adapter):
    name = "shell"
    quirks = Quirks(_Output, breakpoints=_Promised, exceptions=_LeftToChildren)

    def claims(self, target: Launch | Attach) -> bool:
        return False

    def locate(self, env: Mapping[str, str]) -> str:
        return find_shell(env).executable

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        raise Refused("A command has no debugger of its own.")


class _Followed(OwnLink):
    settings: Mapping[str, Json]

    async def again(self) -> Link:
        if not self.info.alone:
            raise Refused(f"{self.info.name} cannot be run again without the rest of its command.")
        return CommandLink(self._services, self.settings, self.info.alone)


class CommandLink(OwnLink):
    def __init__(
        self, services: HostServices, settings: Mapping[str, Json], launch: Launch
    ) -> None:
        super().__init__(services, _Shell({}), launch)
        self.info.is_launcher, self._settings = True, settings
        chosen = [choose(launch, settings)] if launch.adapter else all_adapters(settings)
        self._followers = [adapter for adapter in chosen if adapter.follows_commands]
        if not self._followers:
            raise BadInput(f"{launch.adapter} cannot follow this command. Give it a program.")
        assert isinstance(self.bindings.rules, _Promised)
        self.bindings.rules.followers = self._followers
        self._followings: list[Following] = []
        self._has_followed = False
        for path in command_lines.named_paths(launch):
            services.allowed().check_directory(path)

    @property
    def _command(self) -> Launch:
        assert isinstance(self.info.target, Launch)
        return self.info.target

    async def until_configurable(self) -> bool:
        if not (program := self.resources.program):
            return True
        code = await program.wait()
        self.hear("exited", {"exitCode": code, "signal": signal_name(code)})
        await self._see_to_daemons()
        if not self._has_followed:
            self.emit(Noted(_NOTHING_FOLLOWED))
        return False

    async def let_run(self) -> None:
        launch, line = self._command, self._command.command or ""
        for adapter in self._followers:
            config, _ = adapter.vet(launch.adapter_config)
            vetted = replace(launch, adapter_config=config)
            following = await adapter.follow(vetted, self.resources, partial(self._admit, adapter))
            self._followings.append(following)
            following.expect(self.bindings.wanted)
            launch, line = replace(launch, env=following.env), following.amend(line)
        await self.resources.start_program(find_shell(launch.env).argv(line), launch)
        self._mark_started()

    async def send(self, command: str, arguments: Json) -> Json:
        if command != "setBreakpoints":
            raise Refused(
                f"{self.info.name} has no Python or Node process to ask now. Use wait_for_stop."
            )
        for following in self._followings:
            following.expect(self.bindings.wanted)
        return {}

    async def end(self, terminate: bool) -> None:
        self._is_ending, self._left_running = True, not terminate

    async def again(self) -> Link:
        self.allowed().check_target(self._command)
        return CommandLink(self._services, self._settings, self._command)

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        if not (program := self.resources.program):
            raise Refused(f"{self.info.name} is still starting. Use wait_for_stop.")
        await program.send_input(text, eof, False)
        if interrupt:
            await program.interrupt_all()

    def _admit(self, adapter: Adapter, arrival: Arrival) -> None:
        at_entry = self._command.stop_on_entry and not (self._has_followed or arrival.is_launcher)
        self._has_followed |= not arrival.is_launcher
        target = replace(self._command, program=arrival.program, stop_on_entry=at_entry)
        child = _Followed(self._services, adapter, target, arrival.name)
        child.settings = self._settings
        if arrival.start:
            words, cwd, env = arrival.start
            child.info.alone = _running(words, replace(self._command, cwd=cwd, env=env))
        child.info.is_launcher, child.info.recording = arrival.is_launcher, arrival.recording
        # Once all have ended, questions about the past are about the last, unless that is a worker.
        if arrival.recording and (arrival.start or not self.info.recording):
            self.info.recording = arrival.recording
        connection = arrival.connection
        if at_entry:
            connection = adapter.stopping_on_entry(connection)
        self._spawn(child, connection, arrival.pid, "agent" if at_entry else "parent")
