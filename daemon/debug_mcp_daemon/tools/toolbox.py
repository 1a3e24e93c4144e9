"""Runs a tool for a caller, and turns whatever happens into one reply."""

import json
import logging
import os
from dataclasses import dataclass

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging.caller import Caller
from debug_mcp_daemon.debugging.debugger import Debugger
from debug_mcp_daemon.debugging.limits import Limits
from debug_mcp_daemon.safety import secrets
from debug_mcp_daemon.tools.arguments import check_arguments
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.redaction import redact
from debug_mcp_daemon.tools.result import REPLY_CHARS, render
from debug_mcp_daemon.tools.table import TOOLS
from debug_mcp_daemon.workspace.settings import Settings, SettingsSource
from debug_mcp_registry.errors import UserError, did_you_mean

INSTRUCTIONS = """\
A real debugger. Use it for a crash, wrong value, failing test or hang that the code does not \
explain, before guessing or adding prints. Call get_state first: the user may already be paused. \
Ask a whole question in one call: start_debugging(program or test or configuration, breakpoints) \
returns source, stack and locals, and stops at an uncaught exception; trace shows how a value \
came about. If those two are not listed, the user drives: ask them to run, then wait_for_stop."""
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
        debugger.limits = lambda: Limits(self.settings.allowed_paths, debugger.backend.folders)

    @property
    def settings(self) -> Settings:
        return self._settings.current()

    def listing(self) -> list[Json]:
        settings = self.settings
        return [tool.listing for tool in TOOLS.values() if settings.permits(tool.mode)]

    def activity(self) -> str:
        """What a long call is waiting on."""
        jobs = self._debugger.backend.jobs.latest.values()
        states = [f"{s.id} {s.starting or s.state}" for s in self._debugger.live]
        states += [f"{job.name} running" for job in jobs if job.state == "running"]
        return secrets.mask(", ".join(states[:4])) or "waiting"

    async def call(self, name: str, arguments: Json, caller: Caller) -> Reply:
        call = Call(self._debugger, caller, self.settings)
        masking = secrets.masking.set(call.settings.redact_secrets)
        try:
            return Reply(await _run(name, arguments, call))
        except UserError as error:
            problem = str(error).replace(f"{caller.directory}{os.sep}", "")
        except Exception as error:
            log.exception("%s failed", name)
            problem = f"An internal error ({error!r}). `debug-mcp logs` has the details."
        finally:
            secrets.masking.reset(masking)
        if call.settings.redact_secrets:
            problem = "\n".join(secrets.mask_lines(problem.split("\n")))
        if len(problem) > _ERROR_CHARS:
            problem = f"{problem[: _ERROR_CHARS // 2]} [...] {problem[-_ERROR_CHARS // 2 :]}"
        problem = problem.encode(errors="replace").decode()
        if caller.format == "json":
            problem = json.dumps({"error": problem}, ensure_ascii=False)
        return Reply(problem, is_error=True)


async def _run(name: str, arguments: Json, call: Call) -> str:
    settings = call.settings
    if name not in TOOLS:
        listed = (tool.name for tool in TOOLS.values() if settings.permits(tool.mode))
        raise UserError(f"There is no tool {name!r}.{did_you_mean(name, listed)}")
    tool = TOOLS[name]
    if settings.problem and not (name == "stop_debugging" and settings.permits(tool.mode)):
        raise UserError(f"{settings.problem} No tool works until the user fixes that.")
    if not settings.permits(tool.mode):
        raise UserError(
            f"{name} is not allowed in {settings.mode} mode. Only the user can change the mode, in "
            f"{settings.mode_file}. Ask them to do this step, then use wait_for_stop or get_state."
        )
    checked = check_arguments(name, tool.parameters, arguments)
    result = await tool.function(call, **checked)
    shown = redact(result) if settings.redact_secrets else result
    return render(shown, call.caller.format, checked.get("max_chars", REPLY_CHARS))
