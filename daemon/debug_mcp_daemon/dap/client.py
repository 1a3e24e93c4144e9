"""A typed client of a debugger that follows the DAP specification.

A debugger that does not has a subclass, which makes it look as if it did.
"""

import os
import re
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import anyio

from debug_mcp_common.errors import Refused, TimedOut, UserError
from debug_mcp_daemon import Json, source
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Attach, Frame, Info, Launch, Outline, Raised, Thread, read_up_to

REQUEST_SECONDS = 20.0
OUTPUT_LAG_SECONDS = 0.02
RECENT_BYTES = 16_000
MAX_FRAMES = 1200
MAX_LENT_FRAMES = 8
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
# True in the tasks of a caller's evaluation, which has a deadline of its own.
is_evaluating = ContextVar("is_evaluating", default=False)
STANDARD_REQUESTS = frozenset([*_CAPABILITY_OF, *_ALWAYS_SUPPORTED])


@lru_cache(maxsize=4096)
def real_path(text: str) -> Path:
    return Path(text).resolve()


@dataclass
class Halt:
    """A `stopped` event: one thread's reason for the program to stand still."""

    thread: int
    reason: str
    # The debugger's own, of the breakpoints that were hit.
    ids: Sequence[int] = ()
    text: str = ""
    description: str = ""
    names_its_thread: bool = True
    # Our own addition: what watchpoints saw.
    changes: Sequence[Json] = ()
    # The rest is the stop loop's. It makes a halt of its own to look at a thread.
    is_ours: bool = False
    is_stray: bool = field(default=False, compare=False)
    may_be_over: bool = field(default=False, compare=False)
    top: list[Frame] = field(default_factory=list, compare=False)

    @classmethod
    def of(cls, body: Json) -> "Halt":
        thread, ids = body.get("threadId"), body.get("hitBreakpointIds") or ()
        words = (str(body.get(key) or "") for key in ("text", "description"))
        halt = cls(thread or 0, body.get("reason") or "pause", ids)
        halt.text, halt.description = words
        halt.names_its_thread, halt.changes = thread is not None, body.get("changes") or ()
        return halt


class Client:
    # Whether `dap_request` may send a command that the specification does not name.
    answers_unknown_requests = True
    # Source files that are not the user's, where the debugger does not say so itself.
    library_paths: re.Pattern[str] | None = None
    # Lines that the debugger prints into the program's own output.
    clutter: re.Pattern[bytes] | None = None
    # Whether a thread is known to wait for another's lock, at this stop.
    is_contended = False
    # Its link sets this: it takes an event as if the debugger had sent it.
    announce: Callable[[str, Json], None]

    def __init__(self, info: Info, send: Callable[[str, Json], Awaitable[Json]]) -> None:
        self.info = info
        self._send = send
        self._recent = b""
        # Of all that the program has printed, and of that which `fresh_output` has given.
        self._printed_bytes = self._given_bytes = 0
        # Why it answers nothing, while an evaluation overruns.
        self.busy: str | None = None
        # If the program runs tests: which of the launch's suites it is.
        self.suite: str | None = None
        self._has_stopped = False
        self._sources: dict[int, tuple[str, ...]] = {}

    @property
    def target(self) -> Launch | Attach:
        return self.info.target

    @property
    def is_core(self) -> bool:
        return isinstance(self.target, Attach) and self.target.core is not None

    @property
    def outlives_its_client(self) -> bool:
        """Whether a detach leaves the program as it is: paused, and with our breakpoints."""
        return False

    def supports(self, command: str) -> bool:
        if command in _CAPABILITY_OF:
            return bool(self.info.capabilities.get(_CAPABILITY_OF[command]))
        return command in STANDARD_REQUESTS or self.answers_unknown_requests

    def require(self, command: str) -> None:
        if not self.supports(command):
            raise Refused(f"{self.info.adapter} does not support {command}.")
        if self.busy and not is_evaluating.get():
            raise Refused(self.busy)

    def only_looks(self, line: str) -> bool:
        """Whether this, typed into the debugger's console, is sure not to move the program."""
        return False

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        self.require(command)
        with anyio.move_on_after(None if is_evaluating.get() else seconds):
            return await self._send(command, arguments or {})
        raise TimedOut(
            f"{self.info.adapter} did not answer {command} within {seconds:g} s. "
            "If it stays silent, use restart_debugging."
        )

    async def prepare(self) -> str | None:
        """Runs before breakpoints are set. Gives a note if something will not work."""
        return None

    async def until_started(self) -> None:
        """Runs once the debugger has let the program go. Raises if it never began."""

    def event(self, name: str, body: Json) -> Json | None:
        """The event as the specification means it, or None to drop it."""
        if name == "stopped" and not self._has_stopped:
            self._has_stopped, launch = True, self.target
            at_entry = isinstance(launch, Launch) and launch.stop_on_entry
            if at_entry and self.info.started_by == "agent" and body.get("reason") != "exception":
                return body | {"reason": "entry", "hitBreakpointIds": []}
        if name == "output" and body.get("category") == "telemetry":
            return None
        if name == "output":
            self._remember((body.get("output") or "").encode(errors="replace"))
        return body

    def explain(self, failure: str) -> str:
        """Why the debugger did not start, in words that lead to the remedy."""
        return failure

    def without_clutter(self, printed: bytes) -> bytes:
        return self.clutter.sub(b"", printed) if self.clutter else printed

    def take_output(self, printed: bytes) -> bytes:
        """What the program printed where the host reads it, less the debugger's part."""
        self._remember(printed := self.without_clutter(printed))
        return printed

    async def recent_output(self) -> str:
        """The program's last lines. A runtime often prints why it fails, and then fails."""
        await anyio.sleep(OUTPUT_LAG_SECONDS)
        return self._recent.decode(errors="replace").replace("\r\n", "\n")

    async def fresh_output(self) -> str:
        """What `recent_output` has that this has not given before."""
        await anyio.sleep(OUTPUT_LAG_SECONDS)
        size, self._given_bytes = self._printed_bytes - self._given_bytes, self._printed_bytes
        fresh = self._recent[-size:] if size else b""
        return fresh.decode(errors="replace").replace("\r\n", "\n")

    async def exit_status(self) -> Json | None:
        """The body of the `exited` event, where the debugger sent a wrong one or none."""
        return None

    def frame(self, raw: Json) -> Frame | None:
        """None drops a frame that belongs to the debugger itself."""
        described = raw.get("source") or {}
        name = described.get("path") or ""
        path = real_path(name) if Path(name).is_absolute() else None
        hints = {raw.get("presentationHint"), described.get("presentationHint")}
        library = path is None or not hints.isdisjoint({"subtle", "deemphasize"})
        if path and self.library_paths and self.library_paths.search(path.as_posix()):
            library = self.target.just_my_code
        address = re.fullmatch("0x[0-9a-fA-F]+", str(raw.get("instructionPointerReference")))
        position = int(address[0], 16) if address else raw.get("column") or 0
        return Frame(
            raw["id"], raw.get("name") or "?", path, raw.get("line") or 0, library, position
        )

    def outline(self, frame: Frame) -> Outline | None:
        """Of the function that this frame has just entered."""
        return None

    def catching(self, frames: list[Frame]) -> Raised | None:
        """The exception, if this is a trace's stop on the way into a handler."""
        return None

    async def stack(self, thread: int, levels: int = MAX_FRAMES) -> list[Frame]:
        arguments = {"threadId": thread, "startFrame": 0, "levels": levels}
        body = await self.request("stackTrace", arguments)
        listed = body.get("stackFrames") or []
        frames = [(frame, raw) for raw in listed if (frame := self.frame(raw))]
        for frame, raw in reversed(frames[:MAX_LENT_FRAMES]):
            if frame.path and (raw.get("source") or {}).get("sourceReference"):
                with tolerated():
                    await self._borrow_source(frame.path, raw["source"])
        return read_up_to(levels, [frame for frame, _ in frames], len(listed))

    async def _borrow_source(self, path: Path, described: Json) -> None:
        if os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a long name)
            return
        reference = described["sourceReference"]
        if reference not in self._sources:
            body = await self.request("source", {"source": described, "sourceReference": reference})
            if len(self._sources) >= MAX_LENT_FRAMES:
                self._sources.clear()
            text = (body.get("content") or "")[: source.MAX_FILE_BYTES]
            self._sources[reference] = source.split_lines(text)
        source.lend(path, self._sources[reference])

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
        for thread in threads[MAX_THREADS:]:
            thread.waiting = f"not read: only the first {MAX_THREADS} are"
        return threads

    async def peek(self) -> list[Thread] | None:
        """Every thread with its frames, read without stopping the program, if that can be done."""
        return None

    def _remember(self, printed: bytes) -> None:
        self._recent = (self._recent + printed)[-RECENT_BYTES:]
        self._printed_bytes += len(printed)
