"""How to talk to a debugger that follows the DAP specification.

An adapter subclasses `Dialect` and overrides only what its debugger does differently.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.debugging import valuepath
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import Breakpoint, log_mark
from debug_mcp_daemon.debugging.model import Frame, Raised, Thread, Value
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.debugging.target import Attach, ExceptionMode, Launch
from debug_mcp_daemon.debugging.values import DapValues, Values
from debug_mcp_registry.errors import UserError

REQUEST_SECONDS = 20.0
OUTPUT_LAG_SECONDS = 0.02
MAX_FRAMES = 1200
MAX_THREADS = 500
MAX_THREAD_FRAMES = 50

# Requests that are optional, and so must be advertised: some debuggers die of the others.
_CAPABILITY_OF = {
    "breakpointLocations": "supportsBreakpointLocationsRequest",
    "cancel": "supportsCancelRequest",
    "completions": "supportsCompletionsRequest",
    "configurationDone": "supportsConfigurationDoneRequest",
    "dataBreakpointInfo": "supportsDataBreakpoints",
    "disassemble": "supportsDisassembleRequest",
    "exceptionInfo": "supportsExceptionInfoRequest",
    "goto": "supportsGotoTargetsRequest",
    "gotoTargets": "supportsGotoTargetsRequest",
    "loadedSources": "supportsLoadedSourcesRequest",
    "modules": "supportsModulesRequest",
    "readMemory": "supportsReadMemoryRequest",
    "restart": "supportsRestartRequest",
    "restartFrame": "supportsRestartFrame",
    "reverseContinue": "supportsStepBack",
    "setDataBreakpoints": "supportsDataBreakpoints",
    "setExpression": "supportsSetExpression",
    "setFunctionBreakpoints": "supportsFunctionBreakpoints",
    "setInstructionBreakpoints": "supportsInstructionBreakpoints",
    "setVariable": "supportsSetVariable",
    "stepBack": "supportsStepBack",
    "stepInTargets": "supportsStepInTargetsRequest",
    "terminate": "supportsTerminateRequest",
    "terminateThreads": "supportsTerminateThreadsRequest",
    "writeMemory": "supportsWriteMemoryRequest",
}
_ALWAYS_SUPPORTED = (
    *("continue", "next", "stepIn", "stepOut", "pause", "disconnect"),
    *("threads", "stackTrace", "scopes", "variables", "evaluate", "source"),
    *("setBreakpoints", "setExceptionBreakpoints"),
)
_MOVING = ("continue", "next", "stepIn", "stepOut")
STANDARD_REQUESTS = frozenset([*_CAPABILITY_OF, *_ALWAYS_SUPPORTED])

_FALSE = re.compile(r"false|nil|null|none|undefined|nan|0|0\.0|0x0+|''|\"\"|", re.IGNORECASE)


@lru_cache(maxsize=4096)
def real_path(text: str) -> Path:
    return Path(text).resolve()


class Dialect:
    # Whether `dap_request` may send a command that the specification does not name.
    answers_unknown_requests = True
    # The languages' file name endings. Workspace breakpoints in other files are not sent.
    suffixes: tuple[str, ...] = ()
    # Whether it can stop where any exception is raised, and step on to where it is caught.
    steps_past_exceptions = False
    # Source files that are not the user's, where the debugger does not say so itself.
    library_paths: re.Pattern[str] | None = None
    # Lines that the debugger prints into the program's own output.
    clutter: re.Pattern[bytes] | None = None

    def __init__(self, link: Link) -> None:
        self.link = link
        self.values: Values = DapValues(self)
        # A child session has its parent's. None in a session that a person started.
        self.target = link.target
        self.output: Output | None = None
        self._has_stopped = False

    @property
    def is_core(self) -> bool:
        return isinstance(self.target, Attach) and self.target.core is not None

    @property
    def outlives_its_client(self) -> bool:
        """Whether a detach leaves the program as it is: paused, and with our breakpoints."""
        return False

    def supports(self, command: str) -> bool:
        if command in _CAPABILITY_OF:
            return bool(self.link.capabilities.get(_CAPABILITY_OF[command]))
        return command in STANDARD_REQUESTS or self.answers_unknown_requests

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        if not self.supports(command):
            raise UserError(f"{self.link.adapter} does not support {command}.")
        if self.is_core and command in _MOVING:
            raise UserError(
                "A core dump can only be read. To run the program, use start_debugging."
            )
        with anyio.move_on_after(seconds):
            return await self.link.request(command, arguments or {})
        raise UserError(
            f"{self.link.adapter} did not answer {command} within {seconds:g} s. "
            "If it stays silent, use restart_debugging."
        )

    # Starting

    async def prepare(self) -> None:
        """Runs once the debugger is initialized, before breakpoints are set."""

    def exception_filters(self, mode: ExceptionMode) -> list[str] | None:
        """The filters for this mode, or None when the debugger has no way to honour it."""
        offered = self.link.capabilities.get("exceptionBreakpointFilters") or []
        names = [entry["filter"] for entry in offered]
        if mode == "all":
            return names or None
        wanted = re.compile("uncaught|unhandled|panic|fatal", re.IGNORECASE)
        return [name for name in names if mode == "uncaught" and wanted.search(name)]

    def exception_functions(self, mode: ExceptionMode) -> list[str]:
        """Functions that run when the program fails. A stop in one counts as an exception."""
        return []

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        """The event as the specification means it, or None to drop it."""
        if name == "stopped" and not self._has_stopped:
            self._has_stopped, launch = True, self.link.target
            at_entry = isinstance(launch, Launch) and launch.stop_on_entry
            if at_entry and body.get("reason") != "exception":
                body = body | {"reason": "entry", "hitBreakpointIds": []}
        return None if name == "output" and body.get("category") == "telemetry" else (name, body)

    def entry_point(self) -> Breakpoint | None:
        """Where to stop on entry, if the debugger's own idea of that is no use."""
        return None

    def explain(self, failure: str) -> str:
        """Why the debugger did not start, in words that lead to the remedy."""
        return failure

    def without_clutter(self, printed: bytes) -> bytes:
        return self.clutter.sub(b"", printed) if self.clutter else printed

    async def recent_output(self) -> str:
        """The program's last lines. A runtime often prints why it fails, and then fails."""
        await anyio.sleep(OUTPUT_LAG_SECONDS)
        return "\n".join(line for _, line in self.output.read(last=60)) if self.output else ""

    async def exit_status(self) -> Json | None:
        """The body of the `exited` event, where the debugger sent a wrong one or none."""
        return None

    # Breakpoints

    def covers(self, breakpoint: Breakpoint) -> bool:
        suffix = breakpoint.path.suffix.lower() if breakpoint.path else ""
        return not (self.suffixes and suffix) or suffix in self.suffixes

    def native_options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        """The DAP options that make the debugger honour this breakpoint's, or None if it cannot.

        With None the host stops at each hit and decides. It does that until it has evaluated the
        condition and the message once (`proven`), because debuggers take an error for "false".
        It always counts hits itself: no two debuggers read a hit condition alike.
        """
        capabilities = self.link.capabilities
        if not proven or breakpoint.hit_condition or breakpoint.watch:
            return None
        options = {}
        if breakpoint.condition:
            if not capabilities.get("supportsConditionalBreakpoints"):
                return None
            options["condition"] = breakpoint.condition
        if breakpoint.log_message:
            on_a_line = breakpoint.path or not self.supports("setFunctionBreakpoints")
            if not (on_a_line and capabilities.get("supportsLogPoints")):
                return None
            options["logMessage"] = log_mark(breakpoint.id) + breakpoint.log_message
        return options

    def function_name(self, name: str) -> str:
        """The name under which the debugger finds this function."""
        return name

    def find_function(self, name: str) -> tuple[Path, int] | None:
        """The line that stands in for a function, in a debugger that breaks only on lines."""
        return None

    async def watchpoint(self, variable: str, frame: Frame) -> str:
        """The `dataId` that watches this variable."""
        arguments = {"name": variable, "frameId": frame.id}
        if isinstance(self.values, DapValues):
            arguments |= await self.values.holder(frame, valuepath.parse(variable))
        info = await self.request("dataBreakpointInfo", arguments)
        if info.get("dataId") is None:
            raise UserError(
                f"{variable} cannot be watched: {info.get('description') or 'no address'}"
            )
        return str(info["dataId"])

    async def outlived_its_variable(self, data_id: str) -> bool:
        """Whether the watched address has since been given to something else."""
        return False

    async def watched_change(self, data_id: str, frame: Frame) -> tuple[str, str] | None:
        """A watched value before and after the write that has just stopped the program."""
        return None

    def is_true(self, value: Value) -> bool:
        return not _FALSE.fullmatch(value.value)

    # Stops

    def takes_first_look(self, stopped: Json) -> bool:
        """Whether this `stopped` event goes to `carry_on` before the session hears of it."""
        return False

    async def carry_on(self, stopped: Json) -> bool:
        """Resume the program if it is only part of the way through a step, and say so."""
        return False

    def frame(self, raw: Json) -> Frame | None:
        """None drops a frame that belongs to the debugger itself."""
        source = raw.get("source") or {}
        name = source.get("path") or ""
        path = real_path(name) if Path(name).is_absolute() else None
        hints = {raw.get("presentationHint"), source.get("presentationHint")}
        library = path is None or not hints.isdisjoint({"subtle", "deemphasize"})
        if path and self.library_paths and self.library_paths.search(path.as_posix()):
            library = self.target.just_my_code if self.target else True
        return Frame(raw["id"], raw.get("name") or "?", path, raw.get("line") or 0, library)

    async def step_in_libraries(self, enabled: bool) -> None:
        """For a trace, which must see its function return even to a caller that steps skip."""

    async def stack(self, thread: int, levels: int = MAX_FRAMES) -> list[Frame]:
        arguments = {"threadId": thread, "startFrame": 0, "levels": levels}
        body = await self.request("stackTrace", arguments)
        return [frame for raw in body.get("stackFrames") or [] if (frame := self.frame(raw))]

    async def threads(self) -> list[Thread]:
        """Every thread, without frames."""
        body = await self.request("threads")
        return [Thread(raw["id"], raw.get("name") or "") for raw in body.get("threads") or []]

    async def stacks(self) -> list[Thread]:
        """Every thread of a paused program, with its frames."""
        threads = await self.threads()
        for thread in threads[:MAX_THREADS]:
            try:
                thread.frames = await self.stack(thread.id, MAX_THREAD_FRAMES)
            except UserError as error:
                thread.waiting = f"no stack: {error}"
        return threads

    async def peek(self) -> list[Thread] | None:
        """Every thread with its frames, read without stopping the program, if that can be done."""
        return None

    async def exception(self, stopped: Json, frames: Sequence[Frame]) -> Raised | None:
        """What was raised at this `stopped` event. None resumes the program: it was no failure."""
        if not self.supports("exceptionInfo"):
            return Raised(stopped.get("text") or "exception", stopped.get("description") or "")
        info = await self.request("exceptionInfo", {"threadId": stopped["threadId"]})
        details = info.get("details") or {}
        causes = [
            f"{inner.get('typeName')}: {inner.get('message')}"
            for inner in details.get("innerException") or []
        ]
        message = details.get("message") or info.get("description") or ""
        return Raised(details.get("typeName") or info.get("exceptionId", "?"), message, causes)
