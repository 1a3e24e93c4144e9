"""trace: the host does the stepping, and the agent gets the answer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Annotated

import anyio

from debug_mcp_daemon.debugging import control
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.output import Output
from debug_mcp_daemon.debugging.placements import short_name
from debug_mcp_daemon.debugging.session import Session
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_daemon.debugging.tracing import CallRecorder
from debug_mcp_daemon.racing import first_of
from debug_mcp_daemon.safety.secrets import mask_value
from debug_mcp_daemon.tools.arguments import Between, exactly_one
from debug_mcp_daemon.tools.call import Call
from debug_mcp_daemon.tools.places import check_line
from debug_mcp_daemon.tools.reporting import await_report, brief_report
from debug_mcp_daemon.tools.tool import SessionId, Timeout, tool
from debug_mcp_daemon.tools.views.breakpoints import place_text
from debug_mcp_daemon.tools.views.traces import HitTable, Trace, fold_steps, step_text
from debug_mcp_registry.errors import UserError

DEFAULT_STEPS = 2000
DEFAULT_HITS = 100_000
MAX_WATCHES = 20


@tool()
async def trace(
    call: Call,
    function: str | None = None,
    file: str | None = None,
    line: int | None = None,
    watch: Annotated[list[str] | None, "Expressions; needed with line"] = None,
    condition: Annotated[str | None, "Only a call or hits where this holds"] = None,
    max_steps: Annotated[
        int | None, "Default 2000 steps or 100000 hits", Between(1, 100_000)
    ] = None,
    session: SessionId = None,
    program: Annotated[str | None, "Launch this instead"] = None,
    test: Annotated[str | None, "Or this test"] = None,
    timeout: Timeout = None,
) -> Trace:
    """How did it get that value? With function: its next call's arguments, each line with what it
    changed, and the result. With file and line: a table of watch at each hit. Uses the live
    session, or else runs the last launch again. Other breakpoints are passed over."""
    exactly_one(function=function, file=file)
    if (file is None) != (line is None) or (file and not watch):
        raise UserError("file goes with line, and with the expressions to show in watch.")
    if len(watch or ()) > MAX_WATCHES:
        raise UserError(f"watch takes at most {MAX_WATCHES} expressions.")
    launch = None
    if program or test:
        exactly_one(program=program, test=test, session=session)
        path = call.path(program or (test or "").partition("::")[0])
        launch = Launch(program=path, test=test, cwd=call.caller.directory, env=call.caller.env)
    breakpoint = Breakpoint(function=function, condition=condition)
    if file:
        path = call.file(file)
        breakpoint = replace(breakpoint, path=path, line=check_line(path, line or 0))
    tracer = _Tracer(call, session, launch, call.seconds(timeout))
    if file:
        return await tracer.line(breakpoint, tuple(watch or ()), max_steps or DEFAULT_HITS)
    return await tracer.function(breakpoint, tuple(watch or ()), max_steps or DEFAULT_STEPS)


class _Tracer:
    def __init__(self, call: Call, session: str | None, launch: Launch | None, seconds: float):
        self._call = call
        self._named = session
        self._launch = launch
        self._seconds = seconds
        self._deadline = anyio.current_time() + seconds
        self._record = Output(call.settings.buffer_lines)
        self._was_running = False

    async def function(self, entry: Breakpoint, watch: tuple[str, ...], max_steps: int) -> Trace:
        async with self._placed(entry) as session:
            session = await self._run_until(session, entry)
            placement = session.placements.get(entry.id)
            stop = session.last_stop if session.state == "paused" else None
            if not (stop and placement and entry.id in stop.breakpoints) or placement.error:
                explained = session.state == "exited" or (placement and placement.error)
                problem = "" if explained else "it has not been called so far"
                if session.state == "exited" and entry.id not in session.set_from_the_start:
                    problem = "no such call was left: trace again to run from the start"
                return await self._result(session, entry.function or "", problem)
        recorder = CallRecorder(session, stop, watch)
        await recorder.run(max_steps, self._deadline)
        frame = recorder.function
        name, source = short_name(frame.function), self._call.lines(frame.path)
        texts = [step_text(step, name, source) for step in recorder.steps]
        for text in texts:
            self._record.write_line(text)
        if recorder.finished and self._was_running and session.state == "paused":
            await session.resume("continue")
        subject = f"{name} in {self._call.show(frame.path)}" if frame.path else name
        problem = "" if recorder.finished else self._why_cut_short(session, max_steps)
        result = await self._result(session, subject, problem, brief=recorder.finished)
        result.rows, result.total_rows = fold_steps(recorder.steps, texts), len(texts)
        return result

    async def line(self, place: Breakpoint, watch: tuple[str, ...], max_hits: int) -> Trace:
        table, full = HitTable(self._record, len(watch)), anyio.Event()

        def record(cells: list[str]) -> None:
            if not full.is_set():
                masks = self._call.settings.redact_secrets
                table.add(cells, list(map(mask_value, watch, cells)) if masks else cells)
            if table.total >= max_hits:
                full.set()

        async def until_full() -> Session:
            await full.wait()
            return session

        place.watch, place.record = watch, record
        async with self._placed(place) as session:
            ended = await first_of(until_full, partial(self._run_until, session, place))
            problem = f"stopped recording at max_steps={max_hits}" if full.is_set() else ""
            result = await self._result(ended, place_text(self._call, place), problem)
        result.columns, result.rows, result.total_rows = list(watch), table.rows(), table.total
        return result

    @asynccontextmanager
    async def _placed(self, breakpoint: Breakpoint) -> AsyncIterator[Session]:
        debugger = self._call.debugger
        if self._launch:
            session, *_ = await debugger.start(self._launch, [])
        elif not debugger.sessions:
            raise UserError("There is no session and no earlier launch. Give program or test.")
        elif (session := debugger.session(self._named, latest=True)).state == "exited":
            session = await debugger.restart(session)
        else:
            self._was_running = session.state == "running"
        debugger.trace = self._record
        async with control.temporary(session, breakpoint):
            placement = session.placements.get(breakpoint.id)
            if placement and placement.message and session.state == "paused":
                raise UserError(f"Cannot trace there: {placement.message}")
            yield session

    async def _run_until(self, session: Session, ours: Breakpoint) -> Session:
        """Run on past other breakpoints, until ours stops the program or something else does."""
        while True:
            if session.state == "paused":
                await session.resume("continue")
            left = self._deadline - anyio.current_time()
            session = await control.next_stop(session, self._call.caller.id, left)
            stop = session.last_stop if session.state == "paused" else None
            if not stop or left <= 0 or ours.id in stop.breakpoints:
                return session
            if stop.reason not in ("breakpoint", "watchpoint", "entry", "arrived"):
                return session

    def _why_cut_short(self, session: Session, max_steps: int) -> str:
        if anyio.current_time() >= self._deadline:
            return f"the call had not ended within {self._seconds:g} s"
        stop = session.last_stop if session.state == "paused" else None
        return f"stopped at max_steps={max_steps}" if stop and stop.reason == "step" else ""

    async def _result(
        self, session: Session, subject: str, problem: str, brief: bool = False
    ) -> Trace:
        if brief:
            report = brief_report(self._call, session)
        else:
            report = await await_report(self._call, session, 0)
        return Trace(subject, None, [], 0, problem or None, report)
