"""A debugger of a made-up program, whose messages come late, twice, malformed or not at all."""

from collections import deque
from contextlib import asynccontextmanager
from pathlib import Path

import anyio

from debug_mcp_common.errors import Disconnected, Refused
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.stepping import StepRules
from debug_mcp_daemon.model import Info, Launch
from debug_mcp_daemon.safety.allowed_paths import AllowedPaths

FILE = Path("/made-up/program").resolve()
MALFORMED = [{"stackFrames": [None]}, {"stackFrames": "none"}, {"scopes": [{}]}, {"threads": [7]}]


class Program:
    """Each thread runs lines 1 to `length` once, and any of them may run at any time."""

    def __init__(self, chance, threads, length):
        self.chance, self.length = chance, length
        self.lines = dict.fromkeys(range(1, threads + 1), 0)
        # Each (thread, line) at which a breakpoint was reached.
        self.hits = []
        self._stopped = set()

    def advance(self, breakpoints, stepping, is_pausing):
        """Let some threads run a line. Gives the reason of each that must stop."""
        reasons = {}
        for thread, line in list(self.lines.items()):
            # One that had stopped is always seen to move: otherwise a late copy of its stop
            # could not be told from a new one.
            if thread not in self._stopped and self.chance.random() < 0.3:
                continue
            self.lines[thread] = line + 1
            if line == self.length:
                del self.lines[thread]
            elif line + 1 in breakpoints:
                self.hits.append((thread, line + 1))
                reasons[thread] = "breakpoint"
            elif thread == stepping:
                reasons[thread] = "step"
        if is_pausing and self.lines and not reasons:
            reasons[min(self.lines)] = "pause"
        self._stopped = set(reasons)
        return reasons


class _Steps(StepRules):
    def is_stray(self, halt, frames, asked):
        """As Delve's may, a pause can catch the program where there is nothing to show."""
        return halt.reason == asked == "pause" and any(top.line % 2 for top in frames)


class ScriptedLink(Link):
    def __init__(self, chance, program, fault=None, copies_pauses=True):
        target = Launch(cwd=FILE.parent, env={})
        info = Info("made up", "scripted", target, "none")
        super().__init__(info, Quirks(steps=_Steps), AllowedPaths)
        self.chance, self.program = chance, program
        self._fault, self._requests_left = fault, chance.randrange(60)
        self._breakpoints = set()
        self._outbox = deque()
        # Copies of the last stop's events, which go out at some time before the next stop.
        self._copies, self._copies_pauses = [], copies_pauses
        self._stepping = None
        self._is_running = self._is_pausing = self._has_begun = False
        self._over = anyio.Event()

    @asynccontextmanager
    async def opened(self):
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._live)
                yield
                tasks.cancel_scope.cancel()
        finally:
            self._over.set()  # as a connection does, it fails what is still unanswered

    async def until_configurable(self):
        if self._has_begun:
            await self._over.wait()
            if self.program.lines:
                raise Disconnected("it died")
        return not self._has_begun

    async def let_run(self):
        self._has_begun = self._is_running = True

    async def send(self, command, arguments):
        await self._dawdle()
        self._requests_left -= 1
        is_faulty = self._fault and self._requests_left < 0
        if is_faulty and self._fault == "death":
            self._over.set()
        answered, answer = anyio.Event(), self._answer(command, arguments)
        self._outbox.append(answered.set)
        while not answered.is_set():
            if self._over.is_set():
                raise Disconnected("it died")
            await anyio.lowlevel.checkpoint()
        if is_faulty and self._fault == "babble":
            self.hear("stopped", {"threadId": "one"})
        if is_faulty and self._fault == "malformed":
            return (answer or {}) | self.chance.choice(MALFORMED)
        if answer is None:
            raise Refused("the program is running")
        return answer

    async def end(self, terminate):
        pass

    async def again(self):
        raise NotImplementedError

    async def send_input(self, text, eof, interrupt):
        raise NotImplementedError

    def _answer(self, command, arguments):
        lines = self.program.lines
        match command:
            case "setBreakpoints":
                self._breakpoints = [entry["line"] for entry in arguments["breakpoints"]]
                return {"breakpoints": [{"id": n, "verified": True} for n in self._breakpoints]}
            case "threads":
                return {"threads": [{"id": thread} for thread in lines]}
            case "pause":
                self._is_pausing = self._is_running
            case _ if self._is_running:
                return None
            case "stackTrace" if (thread := arguments["threadId"]) in lines:
                source = {"path": str(FILE)}
                return {"stackFrames": [{"id": 1, "line": lines[thread], "source": source}]}
            case "continue" | "next":
                self._is_running = True
                self._stepping = arguments["threadId"] if command == "next" else None
                self._post("continued", {"threadId": arguments["threadId"]})
        return {}

    async def _live(self):
        while not self._over.is_set():
            await self._dawdle()
            if self._copies and self.chance.random() < 0.2:
                self._outbox.append(self._copies.pop())
            if self._is_running and self.chance.random() < 0.5:
                self._run_a_little()
            # What the debugger has written arrives in order, but at any time.
            for _ in range(min(len(self._outbox), self.chance.randrange(3))):
                self._outbox.popleft()()

    def _run_a_little(self):
        reasons = self.program.advance(self._breakpoints, self._stepping, self._is_pausing)
        if not self.program.lines:
            self._is_running = False
            self._post("exited", {"exitCode": 0})
            self._outbox.append(self._over.set)
        elif reasons:
            self._outbox += self._copies
            self._copies, self._is_running, self._is_pausing = [], False, False
            for thread, reason in reasons.items():
                ids = [self.program.lines[thread]] if reason == "breakpoint" else []
                self._post(
                    "stopped", {"threadId": thread, "reason": reason, "hitBreakpointIds": ids}
                )

    def _post(self, name, body):
        self._outbox.append(deliver := lambda: self.hear(name, dict(body)))
        if self.chance.random() < 0.25 and (self._copies_pauses or body.get("reason") != "pause"):
            self._copies.append(deliver)

    async def _dawdle(self):
        for _ in range(self.chance.randrange(1, 4)):
            await anyio.lowlevel.checkpoint()
