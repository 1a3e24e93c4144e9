"""Any other debugger, described by an `[adapters.NAME]` table in the settings."""

import re
from collections.abc import Mapping
from typing import Any

from anyio.abc import ByteStream

from debug_mcp_common.errors import (
    BadInput,
    Refused,
    did_you_mean,
)
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support import transports
from debug_mcp_daemon.adapters.support.adapter import Adapter
from debug_mcp_daemon.adapters.support.locate import configured_command
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.model import Attach, Breakpoint, Launch, Value

PORT = "${port}"
_KEYS: dict[str, tuple[Any, str]] = {
    "command": (str | list, "a path, or a list of words"),
    "host": (str, "a host name"),
    "port": (int, "a number"),
    "suffixes": (list, 'a list such as [".sh"]'),
    "launch": (dict, "a table"),
    "attach": (dict, "a table"),
}


class _Breakpoints(BreakpointRules):
    def options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        """An unknown debugger may read a condition unlike an expression, so the host decides."""
        return None if breakpoint.has_options else {}

    def is_true(self, value: Value) -> bool:
        if not re.fullmatch(r"true|false|nil|null|none|-?\d+", value.value, re.IGNORECASE):
            raise BadInput(f"it gave {value.value[:40]!r}, which is neither true nor false")
        return super().is_true(value)


class Custom(Adapter):
    quirks = Quirks(breakpoints=_Breakpoints)
    attaches_with_ptrace = False

    def __init__(self, name: str, settings: Json) -> None:
        super().__init__(settings)
        self.name = name

    def claims(self, target: Launch | Attach) -> bool:
        suffixes = self.settings.get("suffixes")
        return bool(
            target.program and isinstance(suffixes, list) and target.program.suffix in suffixes
        )

    def locate(self, env: Mapping[str, str]) -> str:
        table = f"[adapters.{self.name}]"
        for key, value in self.settings.items():
            if key not in _KEYS:
                raise BadInput(f"{table} has an unknown key {key!r}.{did_you_mean(key, _KEYS)}")
            if not isinstance(value, _KEYS[key][0]):
                raise BadInput(f"{key} in {table} must be {_KEYS[key][1]}, not {value!r}.")
        if command := configured_command(self.name, self.settings, env):
            return command[0]
        if 0 < self.settings.get("port", 0) < 65536:
            return f"{self.settings.get('host', transports.LOOPBACK)}:{self.settings['port']}"
        raise BadInput(f"{table} needs a command, or the port of a debugger that listens.")

    async def open(self, target: Launch | Attach, resources: SessionResources) -> AdapterConnection:
        place = self.locate(target.env)
        stream = await self._reach(target, resources)
        endpoint = None if "command" in self.settings else place
        arguments: Json = {"program": str(target.program)} if target.program else {}
        if isinstance(target, Launch):
            if target.test:
                raise Refused(f"{self.name} cannot pick out a test. Give program and args.")
            arguments |= {"args": list(target.args), "cwd": str(target.cwd)}
            arguments |= {"env": dict(target.env), "stopOnEntry": target.stop_on_entry}
            arguments |= self.settings.get("launch", {}) | target.adapter_config
            return AdapterConnection(stream, "launch", arguments, endpoint)
        if target.pid:
            arguments |= {"pid": target.pid, "processId": target.pid}
        elif target.port:
            arguments |= {"host": target.host, "port": target.port}
        else:
            arguments["coreFile"] = str(target.core)
        if target.source_paths:
            resources.note(
                f"source_paths is not applied: give {self.name}'s own key in adapter_config"
            )
        arguments |= self.settings.get("attach", {}) | target.adapter_config
        return AdapterConnection(stream, "attach", arguments, endpoint)

    async def _reach(self, target: Launch | Attach, resources: SessionResources) -> ByteStream:
        command = configured_command(self.name, self.settings, target.env)
        port = self.settings.get("port")
        if command is None:
            host = self.settings.get("host", transports.LOOPBACK)
            return await transports.connect(host, port or 0, f"Start {self.name} there first.")
        if not (port or any(PORT in word for word in command)):
            return await transports.over_stdio(resources, command, target)
        port = port or transports.free_port()
        argv = [word.replace(PORT, str(port)) for word in command]
        return await transports.start_server(resources, argv, target, port)
