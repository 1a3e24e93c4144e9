"""Runs a tool for a caller, and turns whatever happens into one reply."""

import json
import logging
import os
from dataclasses import dataclass

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.caller import Caller
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.tools.arguments import check_arguments
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.result import REPLY_CHARS, render
from debug_mcp_daemon.tools.table import TOOLS
from debug_mcp_daemon.workspace.settings import SettingsSource
from debug_mcp_registry.errors import UserError, did_you_mean

INSTRUCTIONS = """\
A real debugger. Use it when a program or test misbehaves at run time and reading the code has \
not shown why: see the values instead of guessing or adding prints. One call, start_debugging \
with breakpoints (or with none, to stop at an uncaught exception), returns source, stack and \
locals. The user may already be paused in their editor: get_state shows that."""
_ERROR_CHARS = 3500

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reply:
    text: str
    is_error: bool = False


class Toolbox:
    instructions = INSTRUCTIONS

    def __init__(self, debugger: Debugger, settings: SettingsSource) -> None:
        self._debugger = debugger
        self._settings = settings

    def listing(self) -> list[Json]:
        return [tool.listing for tool in TOOLS.values()]

    async def call(self, name: str, arguments: Json, caller: Caller) -> Reply:
        try:
            return Reply(await self._run(name, arguments, caller))
        except UserError as error:
            problem = str(error).replace(f"{caller.directory}{os.sep}", "")
        except Exception as error:
            log.exception("%s failed", name)
            problem = f"An internal error ({error!r}). `debug-mcp logs` has the details."
        if len(problem) > _ERROR_CHARS:
            problem = f"{problem[: _ERROR_CHARS // 2]} [...] {problem[-_ERROR_CHARS // 2 :]}"
        problem = problem.encode(errors="replace").decode()
        if caller.format == "json":
            problem = json.dumps({"error": problem}, ensure_ascii=False)
        return Reply(problem, is_error=True)

    async def _run(self, name: str, arguments: Json, caller: Caller) -> str:
        if name not in TOOLS:
            raise UserError(f"There is no tool {name!r}.{did_you_mean(name, TOOLS)}")
        tool = TOOLS[name]
        settings = self._settings.current()
        if settings.problem and name != "stop_debugging":
            raise UserError(f"{settings.problem} No tool works until the user fixes that.")
        checked = check_arguments(name, tool.parameters, arguments)
        result = await tool.function(Call(self._debugger, caller, settings), **checked)
        return render(result, caller.format, checked.get("max_chars", REPLY_CHARS))
