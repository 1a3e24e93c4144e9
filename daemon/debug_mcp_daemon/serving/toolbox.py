"""Runs a tool for a caller, and turns whatever happens into one reply."""

import json
import os
import re
from dataclasses import dataclass

from debug_mcp_common.errors import (
    BadInput,
    Refused,
    did_you_mean,
)
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap import wire_log
from debug_mcp_daemon.faults import explain
from debug_mcp_daemon.project.settings import Settings
from debug_mcp_daemon.project.workspace import Workspace
from debug_mcp_daemon.safety import secrets
from debug_mcp_daemon.serving.tool_table import TOOLS
from debug_mcp_daemon.sessions.session import KILLED
from debug_mcp_daemon.tools.framework.arguments import check_arguments
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.clients import Caller, Memory
from debug_mcp_daemon.tools.framework.redaction import render_redacted
from debug_mcp_daemon.tools.framework.result import render

INSTRUCTIONS = """\
A real debugger. Use it for a crash, wrong value, failing test or hang that the code does not \
explain, before guessing or adding prints. Call get_state first: the user may already be paused. \
Ask a whole question in one call: why(test) follows a Python failure back to its cause; \
start_debugging(program or test, breakpoints) gives source, stack and locals, and stops at a \
crash; trace lists a function's lines and values. If those are not listed, the user drives: ask \
them to run, then wait_for_stop."""
_ERROR_CHARS = 3500
MOST_REMEMBERED_CLIENTS = 256


@dataclass
class Reply:
    text: str
    is_error: bool = False

    def __post_init__(self) -> None:
        # A program's strings and file names may hold lone surrogates, which cannot be sent.
        self.text = self.text.encode(errors="replace").decode()


class Toolbox:
    instructions = INSTRUCTIONS

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # By the ids of the clients that have called a tool, the latest last.
        self.memories: dict[str, Memory] = {}

    @property
    def settings(self) -> Settings:
        return self._workspace.settings.current()

    def listing(self) -> list[Json]:
        settings = self.settings
        return [tool.listing for tool in TOOLS.values() if settings.permits(tool.mode)]

    def activity(self) -> str:
        """What a long call is waiting on."""
        jobs = self._workspace.latest_jobs().values()
        states = [f"{s.id} {s.starting or s.state}" for s in self._workspace.sessions.live]
        states += [f"{job.name} running" for job in jobs if job.state == "running"]
        return secrets.mask(", ".join(states[:4])) or "waiting"

    async def call(self, name: str, arguments: Json, caller: Caller) -> Reply:
        memory = self.memories[caller.id] = self.memories.pop(caller.id, Memory())
        if len(self.memories) > MOST_REMEMBERED_CLIENTS:
            del self.memories[next(iter(self.memories))]
        for each in self.memories.values():
            each.keep_only(self._workspace.sessions.all)
        call = Call(self._workspace, caller, memory, self.settings)
        wire_log.switch(call.settings.log_dap)
        masking = secrets.masking.set(call.settings.redact_secrets)
        try:
            return Reply(await _run(name, arguments, call))
        except Exception as error:
            problem = explain(error).replace(f"{caller.directory}{os.sep}", "")
            if (id := call.session_to_name) and not re.search(rf"\b{id}\b", problem):
                problem = f"{id}: {problem}"
            if call.chosen and call.chosen.close_reason == KILLED:
                memory.ends.add(call.chosen)
        finally:
            secrets.masking.reset(masking)
        if call.settings.redact_secrets:
            problem = "\n".join(secrets.mask_lines(problem.split("\n")))
        if (excess := len(problem) - _ERROR_CHARS) > 0:
            head, tail = problem[: _ERROR_CHARS // 2], problem[-_ERROR_CHARS // 2 :]
            problem = f"{head} [...] ({excess} characters) {tail}"
        if caller.format == "json":
            problem = json.dumps({"error": problem}, ensure_ascii=False)
        return Reply(problem, is_error=True)


async def _run(name: str, arguments: Json, call: Call) -> str:
    settings = call.settings
    if name not in TOOLS:
        listed = (tool.name for tool in TOOLS.values() if settings.permits(tool.mode))
        raise BadInput(f"There is no tool {name!r}.{did_you_mean(name, listed)}")
    tool = TOOLS[name]
    if settings.problem and not (name == "stop_debugging" and settings.permits(tool.mode)):
        raise Refused(f"{settings.problem} No tool works until the user fixes that.")
    if not settings.permits(tool.mode):
        raise Refused(
            f"{name} is not allowed in {settings.mode} mode. Only the user can change the mode, in "
            f"{settings.mode_file}. Ask them to do this step, then use wait_for_stop or get_state."
        )
    checked = check_arguments(name, tool.parameters, arguments)
    if name != "stop_debugging":
        await call.sessions.catch_up()
    result = await tool.function(call, **checked)
    limit = checked.get("max_chars", result.usual_chars)
    if not settings.redact_secrets:
        return render(result, call.caller.format, limit)
    return render_redacted(result, call, limit)
