"""A program under a debugger that speaks DAP."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from functools import partial

import anyio

from debug_mcp_common.errors import Disconnected, Refused, TimedOut, UserError
from debug_mcp_daemon import Json
from debug_mcp_daemon.dap.capture import StopReader
from debug_mcp_daemon.dap.client import Halt, real_path
from debug_mcp_daemon.dap.connection import CLOSED
from debug_mcp_daemon.dap.evaluation import evaluate_within
from debug_mcp_daemon.dap.hits import Hits
from debug_mcp_daemon.dap.link import Link
from debug_mcp_daemon.dap.stepping import REQUESTS
from debug_mcp_daemon.dap.stop_loop import StopLoop
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import (
    Attach,
    BoundBreakpoint,
    Breakpoint,
    Debuggee,
    ExceptionMode,
    Frame,
    Launch,
    Motion,
    Thread,
    Value,
)
from debug_mcp_daemon.model.debuggee import Swap
from debug_mcp_daemon.model.events import Announced, Exited, MovedOn, Noted, Started, Tested

SAMPLE_SECONDS = 3.0
CLEAN_UP_SECONDS = 2.0
SWAP_SECONDS = 50.0
# Requests that cannot run the program.
_LOOKING = ("threads", "stackTrace", "scopes", "variables", "source", "exceptionInfo")


class DapDebuggee(Debuggee):
    def __init__(self, link: Link) -> None:
        self._take(link)

    def _take(self, link: Link) -> None:
        self.info, self.values, self.bound = link.info, link.values, link.bindings.by_id
        self._link, self._client, self._bindings = link, link.client, link.bindings
        self._exceptions = link.exceptions
        self._steps = link.quirks.steps(link.client, link.values)
        self._hits = Hits(link, self._exceptions)
        self._reader = StopReader(link.client, link.values)
        self._loop = StopLoop(link, self._steps, self._hits, self._reader)
        link.on_event, link.emit = self._hear, lambda event: self.emit(event)

    async def run(self, label: str) -> None:
        await self._run_one(label)
        while successor := self._link.successor():
            if self._loop.shown:  # it was killed while it was paused
                return
            successor.bindings.inherit(self._bindings)
            self._take(successor)
            self.emit(MovedOn())
            await self._run_one(label)

    async def _run_one(self, label: str) -> None:
        link = self._link
        link.label = label
        async with link.opened(), anyio.create_task_group() as tasks:
            self._tasks = tasks
            tasks.start_soon(self._loop.run)
            tasks.start_soon(link.until_failed)
            while await link.until_configurable():
                # The editor does not wait for us, so its program can be over before it is asked.
                with tolerated() if self.info.shared else nullcontext():
                    await self._configure()
                await link.let_run()
                await self._client.until_started()
                if isinstance(target := self.info.target, Attach) and self._is_the_target:
                    await self._verify(target)
                self.emit(Started())
            tasks.cancel_scope.cancel()

    async def end(self, terminate: bool) -> None:
        if not terminate and self._client.outlives_its_client and not self.info.shared:
            await self._bindings.withdraw()
            if self._loop.shown:
                await self._loop.resume(Motion())
        await self._link.end(terminate)

    async def again(self) -> Debuggee:
        return DapDebuggee(await self._link.again())

    async def hot_swap(self) -> Swap | None:
        if not self.info.capabilities.get("supportsHotSwap"):  # our own addition
            return None
        body = await self._client.request("hotSwap", seconds=SWAP_SECONDS)
        files, frame = [*map(real_path, body["files"])], body.get("frameId")
        await self._bindings.follow_edits(files)
        # Without a frame, the program stays where it is, and its stack is read again.
        stops_anew = frame or body.get("hasLostFrames")
        reentry = Motion("reenter", options={"frameId": frame or 0}) if stops_anew else None
        return Swap(files, reentry, body["staleCalls"], body["notes"])

    async def resume(self, motion: Motion) -> None:
        self._client.require(REQUESTS[motion.kind, motion.backward])
        if self._client.is_core:
            raise Refused("A core dump can only be read. To run the program, use start_debugging.")
        await self._loop.resume(motion)

    async def pause(self, thread: int | None) -> None:
        await self._loop.pause(thread)

    async def stack(self, thread: int) -> list[Frame]:
        return await self._client.stack(thread)

    async def threads(self) -> list[Thread]:
        return await self._client.stacks()

    async def peek(self, may_pause: bool = False) -> list[Thread]:
        with tolerated():
            threads = await self._client.peek()
            return threads or (await self._loop.sample(SAMPLE_SECONDS) if may_pause else [])
        return []

    def covers(self, breakpoint: Breakpoint) -> bool:
        return self._bindings.rules.covers(breakpoint)

    def set_breakpoints(self, breakpoints: Sequence[Breakpoint]) -> None:
        self._bindings.want(breakpoints)

    async def apply_breakpoints(self) -> None:
        await self._bindings.apply()

    async def watch(self, breakpoint: Breakpoint, frame: Frame) -> None:
        rules = self._bindings.rules
        if not (rules.has_own_watchpoints or self._client.supports("setDataBreakpoints")):
            raise Refused(f"{self.info.adapter} does not support watchpoints. Try trace.")
        data_id = await rules.watchpoint(breakpoint.variable or "", frame)
        self.bound[breakpoint.id] = BoundBreakpoint(breakpoint, 0, data_id=data_id)

    @asynccontextmanager
    async def tracing(self, raises_in: Frame | None) -> AsyncIterator[bool]:
        # The filters of a session that the person started are theirs, and cannot be read back.
        usual = self.info.exception_mode if raises_in and self._exceptions.steps_past else None
        try:
            await self._break_on_exceptions(usual and "all")
            await self._exceptions.narrow_to(raises_in if usual else None)
            await self._steps.enter_libraries(True)
            yield bool(usual)
        finally:
            with anyio.move_on_after(CLEAN_UP_SECONDS, shield=True), tolerated():
                await self._steps.enter_libraries(False)
                await self._exceptions.narrow_to(None)
                await self._break_on_exceptions(usual)

    async def evaluate(
        self, frame: Frame, text: str, context: str | None, may_move: bool, seconds: float
    ) -> Value:
        run = partial(self.values.evaluate, frame, text, context)
        if context == "repl":
            run = partial(self._command, frame, text, may_move)
        if self._link.is_lost:
            raise Disconnected(CLOSED)
        return await evaluate_within(seconds, text, run, self._link.values, self._tasks)

    async def _command(self, frame: Frame, text: str, may_move: bool) -> Value:
        if self._client.only_looks(text):
            return await self.values.evaluate(frame, text, "repl")
        if may_move:
            async with self._loop.following():
                return await self.values.evaluate(frame, text, "repl")
        try:
            return await self.values.evaluate(frame, text, "watch")
        except UserError as error:
            raise Refused(
                f"{text[:80]!r} is not allowed in assisted mode, since a debugger's command may "
                f"move the program. As an expression it failed: {error}"
            ) from None

    async def request(self, command: str, arguments: Json) -> Json:
        if command in _LOOKING:
            return await self._client.request(command, arguments)
        async with self._loop.following():
            return await self._client.request(command, arguments)

    async def send_input(self, text: str, eof: bool, interrupt: bool) -> None:
        await self._link.send_input(text, eof, interrupt)

    @property
    def _is_the_target(self) -> bool:
        """A child only inherits the target, and the person's run has none to speak of."""
        return self.info.started_by == "agent"

    async def _configure(self) -> None:
        target, mode = self.info.target, self.info.exception_mode
        self._exceptions.check_types(has_started=True)
        if problem := await self._client.prepare():
            self.emit(Noted(problem))
        at_entry = isinstance(target, Launch) and target.stop_on_entry and self._is_the_target
        traps = self._exceptions.functions(mode) if mode else []
        await self._bindings.open(traps, at_entry and not self.info.shared)
        await self._exceptions.arm()
        await self._break_on_exceptions(mode)

    async def _break_on_exceptions(self, mode: ExceptionMode | None) -> None:
        if mode and (filters := self._exceptions.filters(mode)) is None:
            self.emit(Noted(f"{self.info.adapter} does not support break_on_exceptions={mode}"))
        elif mode and self._exceptions.offered:
            await self._exceptions.set_filters(filters or [])

    async def _verify(self, target: Attach) -> None:
        threads: list[Thread] = []
        with anyio.move_on_after(target.verify_timeout):
            while not threads:
                with tolerated():
                    threads = await self._client.threads()
                await anyio.sleep(0 if threads else 0.05)
        try:
            if not threads:
                raise TimedOut(
                    f"{self.info.adapter} connected, but saw no threads within "
                    f"{target.verify_timeout:g} s. Check the target, or raise verify_timeout."
                )
            if target.stop_on_entry and not self.info.page:  # which is mostly idle
                await self.pause(threads[0].id)
        except UserError:
            # Killed without a word, a debugger may take the process with it.
            with anyio.move_on_after(CLEAN_UP_SECONDS), tolerated():
                await self.end(terminate=False)
            raise

    def _hear(self, name: str, raw: Json) -> None:
        if (body := self._client.event(name, raw)) is None:
            return
        match name:
            case "output":
                self._hits.take_output(body.get("output") or "")
            case "stopped":
                self._loop.on_stopped(Halt.of(body))
            # `byUser` and `signal` are ours: a link or a client adds them when it knows.
            case "continued" if body.get("byUser"):
                self._loop.on_moved()
            case "continued":
                self._loop.on_continued()
            case "exited":
                signal = body.get("signal")
                self._link.on_exit(Exited(None if signal else body.get("exitCode"), signal))
            case "breakpoint":
                self._bindings.update(body.get("breakpoint") or {})
            case "loading":  # our own, from a page
                self._tasks.start_soon(self._bindings.follow_load, body)
            case "thread":
                self._reader.forget_threads()
            case "process":
                self.info.pid = self.info.pid or body.get("systemProcessId")
            case "tested":  # our own, from Python's probe
                self.emit(Tested(bool(body.get("any"))))
            case "capabilities":
                self.info.capabilities |= body.get("capabilities") or {}
        self.emit(Announced(name, body))
