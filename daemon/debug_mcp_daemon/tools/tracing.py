"""trace: the host does the stepping, and the agent gets the answer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Annotated

import anyio

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.model import Breakpoint, Frame, Launch, Stop, short_name
from debug_mcp_daemon.model.targets import Record
from debug_mcp_daemon.racing import first_of
from debug_mcp_daemon.recording.calls import Invocation
from debug_mcp_daemon.recording.moments import calls_of
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.safety.secrets import mask_value
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.output import Output
from debug_mcp_daemon.sessions.recorded_tracer import run_out, steps_of
from debug_mcp_daemon.sessions.rerun import Rerun, rerun
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.sessions.step_tracer import Step, StepTracer, may_have_begun
from debug_mcp_daemon.tools.framework import recorded
from debug_mcp_daemon.tools.framework.arguments import Between, check_command, exactly_one
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.tool import SessionId, Timeout, tool
from debug_mcp_daemon.tools.views.breakpoints import CALLS_OR_ROUNDS, place_text
from debug_mcp_daemon.tools.views.places import check_line
from debug_mcp_daemon.tools.views.report import Report
from debug_mcp_daemon.tools.views.reporting import await_report, brief_report
from debug_mcp_daemon.tools.views.traces import HitTable, Trace, fold_steps, step_text

DEFAULT_STEPS = 2000
RECORDED_STEPS = 20_000
DEFAULT_HITS = 100_000
MAX_WATCHES = 20


@tool()
async def trace(
    context: Call,
    function: str | None = None,
    call: Annotated[str | None, "A recorded call, such as c41"] = None,
    file: str | None = None,
    line: int | None = None,
    watch: Annotated[list[str] | None, "Expressions; needed with line"] = None,
    condition: Annotated[str | None, "Only a call or hits where this holds"] = None,
    max_steps: Annotated[int | None, "Most lines or hits", Between(1, 100_000)] = None,
    session: SessionId = None,
    program: Annotated[str | None, "Launch this instead"] = None,
    test: Annotated[str | None, "Or this test"] = None,
    command: str | None = None,
    just_my_code: bool | None = None,
    timeout: Timeout = None,
) -> Trace:
    """How did it get that value? With function: its next call's arguments, each line with what it
    changed, and the result. With file and line: a table of watch at each hit. Uses the live
    session, or else runs the last launch again. At a test's failure: the call that failed. Other
    breakpoints are passed over."""
    exactly_one(function=function, file=file, call=call)
    if call:
        if watch or condition or program or test or command:
            raise BadInput(
                "call is read from a recording, so it goes only with session and max_steps."
            )
        return await _Tracer(context, session, None, 0).past(call, max_steps or RECORDED_STEPS)
    if (file is None) != (line is None) or (file and not watch):
        raise BadInput("file goes with line, and with the expressions to show in watch.")
    if len(watch or ()) > MAX_WATCHES:
        raise BadInput(f"watch takes at most {MAX_WATCHES} expressions.")
    launch = None
    check_command(command)
    if program or test or command:
        exactly_one(program=program, test=test, command=command, session=session)
        path = None if command else context.path(program or (test or "").partition("::")[0])
        cwd, env = context.caller.directory, context.caller.env
        launch = Launch(program=path, test=test, command=command, cwd=cwd, env=env)
        launch = replace(launch, just_my_code=just_my_code is not False)
    elif just_my_code is not None:
        raise BadInput("just_my_code goes with program, test or command.")
    breakpoint = Breakpoint(function=function, condition=condition)
    if file:
        path = context.file(file)
        breakpoint = replace(breakpoint, path=path, line=check_line(path, line or 0))
    tracer = _Tracer(context, session, launch, context.seconds(timeout))
    if file:
        return await tracer.line(breakpoint, tuple(watch or ()), max_steps or DEFAULT_HITS)
    return await tracer.function(breakpoint, tuple(watch or ()), max_steps)


class _Tracer:
    def __init__(self, call: Call, session: str | None, launch: Launch | None, seconds: float):
        self._call = call
        self._named = session
        self._launch = launch
        self._seconds = seconds
        self._deadline = anyio.current_time() + seconds
        self._record = Output(call.settings.buffer_lines)
        self._was_running = False

    async def function(
        self, entry: Breakpoint, watch: tuple[str, ...], max_steps: int | None
    ) -> Trace:
        # Only the live program can work out an expression.
        record = None if watch else recorded.record(self._call, function=entry.function)
        if not (watch or entry.condition) and (known := await self._before_the_crash(entry)):
            return await self._of_call(*known, max_steps or RECORDED_STEPS)
        if failed := self._at_a_failure():
            return await self._failed_call(*failed, entry, record, watch, max_steps)
        async with self._placed(entry, record) as session:
            before = session.stop
            session = await self._run_until(session, entry)
            bound = session.debuggee.bound.get(entry.id)
            stop = session.last_stop if session.state == "paused" else None
            if not (stop and bound and entry.id in stop.breakpoints) or bound.error:
                explained = session.state == "exited" or (bound and bound.error)
                unseen = "no call was seen" + " with that condition" * bool(entry.condition)
                problem = "" if explained else f"{unseen} while it was traced"
                if session.state == "exited" and not (bound and bound.set_from_the_start):
                    problem = f"{unseen} in the rest of the run: trace again for all of it"
                if bound and bound.message and not (bound.verified or bound.was_verified):
                    problem = f"it was not found: {bound.message}"
                return await self._result(session, entry.function or "", problem)
        result = await self._follow(session, stop, watch, max_steps)
        is_late = not bound.set_from_the_start and may_have_begun(stop, before)
        if bound.may_count_rounds and (entry.condition or is_late):
            result.cut_short = "\n".join(filter(None, [result.cut_short, CALLS_OR_ROUNDS]))
        return result

    async def _before_the_crash(self, entry: Breakpoint) -> tuple[Session, Past, Invocation] | None:
        """Its latest call, where a recorded program has crashed or its test has failed."""
        call = self._call
        if self._launch or not call.sessions.all:
            return None
        session = call.session(self._named, latest=True)
        if not (session.stop and session.stop.exception and session.info.recording):
            return None
        past = await recorded.recording_of(call, session)
        try:
            latest, timeline = calls_of(past, entry.function or "")[-1], past.timeline
        except Refused:
            return None
        failures = [each for each in timeline.failures[-1:] if each.at > latest.entered]
        if not any(timeline.test_at(f.at) is timeline.test_at(latest.entered) for f in failures):
            return None
        call.memory.trace = self._record
        return session, past, latest

    def _at_a_failure(self) -> tuple[Session, Stop] | None:
        if self._launch or not self._call.sessions.all:
            return None
        session = self._call.session(self._named, latest=True)
        session.leave_past()
        stop, target = session.stop, session.root.info.target
        if not (stop and stop.exception and isinstance(target, Launch)) or session.info.shared:
            return None
        is_a_failure = stop.exception.test or (
            target.test and target.break_on_exceptions == "uncaught" and stop.reason == "exception"
        )
        return (session, stop) if is_a_failure else None

    async def _failed_call(
        self,
        failed: Session,
        failure: Stop,
        entry: Breakpoint,
        record: Record | None,
        watch: tuple[str, ...],
        max_steps: int | None,
    ) -> Trace:
        """The last call before the failure. Only a first run can tell how many there are."""

        async def trace_call(number: int) -> tuple[Trace, int]:
            sessions, subject = self._call.sessions, entry.function or ""
            lines = self._call.settings.buffer_lines
            self._call.memory.trace = self._record = Output(lines)
            result = Trace(subject, None, [], 0, None, Report(failed.id, failed.state))
            async with rerun(sessions, failed, failure, entry, record, self._deadline) as run:
                is_sure = not entry.condition
                while stop := await run.next_call():
                    if run.may_count_rounds:
                        number, is_sure = run.calls, is_sure and not result.cut_short
                        self._call.memory.trace = self._record = Output(lines)
                    if run.calls == number:
                        result = await self._follow(run.session, stop, watch, max_steps)
                remarks = [result.cut_short, self._account_of(run, number)]
                remarks += [CALLS_OR_ROUNDS] * (run.may_count_rounds and not is_sure)
                result.cut_short = "\n".join(filter(None, remarks)) or None
                return result, run.calls if run.has_failed and run.calls != number else 0

        result, calls = await trace_call(1)
        if calls > 1:
            last, _ = await trace_call(calls)
            if last.rows:
                result = last
            else:
                is_late = anyio.current_time() >= self._deadline
                why = "in time: give a longer timeout" if is_late else "by a further run"
                result.cut_short = f"{result.cut_short}. The last was not reached {why}"
        result.report = brief_report(self._call, failed)
        return result

    def _account_of(self, run: Rerun, number: int) -> str:
        again = f"{run.failure.test or 'every test'} was run again"
        if why := run.error or run.session.close_reason:
            return f"{again}, but {why}"
        if run.calls < number and run.has_failed:
            bound = run.session.debuggee.bound.get(run.entry.id)
            why = f" ({bound.message})" if bound and bound.message else ""
            return f"{again}, and no such call was seen before it failed{why}"
        if run.has_failed:
            return f"{again}: this is call {number} of {run.calls} before it failed"
        which = f", so call {number}, shown here, may not be the one" * (run.calls >= number)
        if run.session.state == "exited":
            return f"{again}, and did not fail in the same way{which}"
        return f"{again}, and had not failed within {self._seconds:g} s{which}"

    async def _follow(
        self, session: Session, stop: Stop, watch: tuple[str, ...], max_steps: int | None
    ) -> Trace:
        invocation = (
            None if watch else await recorded.invocation_of(self._call, session, stop.frames[0])
        )
        if invocation:
            return await self._recorded(
                session, stop, invocation.number, max_steps or RECORDED_STEPS
            )
        tracer = StepTracer(self._call.sessions, session, stop, watch)
        await tracer.run(max_steps := max_steps or DEFAULT_STEPS, self._deadline)
        cut = None if tracer.finished else self._why_cut_short(session, max_steps)
        frame = tracer.function
        return await self._of_steps(session, frame, self._call.lines(frame.path), tracer.steps, cut)

    async def past(self, name: str, max_steps: int) -> Trace:
        call = self._call
        session = call.session(self._named, latest=True)
        past = await recorded.past_of(call, session)
        call.memory.trace = self._record
        return await self._of_call(
            session, past, recorded.moment_named(call, past, name).call, max_steps
        )

    async def _recorded(self, session: Session, stop: Stop, number: int, max_steps: int) -> Trace:
        async def read() -> tuple[Past, Invocation]:
            past = await recorded.recording_of(self._call, session)
            return past, past.timeline.by_number.get(number) or _what_is_left(past, address)

        async def has_enough() -> bool:
            _, invocation = await read()
            return invocation.left is not None or len(invocation.steps) > max_steps

        address = await session.debuggee.values.address(stop.frames[0])
        await run_out(self._call.sessions, session, stop, has_enough, self._deadline)
        return await self._of_call(session, *await read(), max_steps)

    async def _of_call(
        self, session: Session, past: Past, invocation: Invocation, max_steps: int
    ) -> Trace:
        self._call.allowed.check(invocation.module.path)
        steps = [*islice(steps_of(past, invocation), max_steps + 2)]
        problem = None
        if len(steps) > max_steps + 1:
            steps, problem = steps[: max_steps + 1], f"stopped at max_steps={max_steps}"
        elif invocation.left is None and invocation.scope.kind not in ("module", "expression"):
            is_late = self._seconds and anyio.current_time() >= self._deadline
            problem = (
                f"the call had not ended within {self._seconds:g} s"
                if is_late
                else "the call has not ended"
            )
        if not invocation.number:
            problem = f"its start has been dropped (recording_mb). {problem or ''}".rstrip()
        frame = Frame(0, invocation.name, invocation.module.path, invocation.scope.line)
        return await self._of_steps(
            session, frame, self._call.masked(invocation.module.lines), steps, problem
        )

    async def _of_steps(
        self,
        session: Session,
        frame: Frame,
        source: tuple[str, ...],
        steps: list[Step],
        problem: str | None,
    ) -> Trace:
        """`problem` is None if the call was followed to its end."""
        name = short_name(frame.function)
        texts = [step_text(step, name, source) for step in steps]
        for text in texts:
            self._record.write_line(text)
        if problem is None and self._was_running and session.state == "paused":
            await session.resume()
        subject = f"{name} in {self._call.show(frame.path)}" if frame.path else name
        result = await self._result(
            session, subject, problem or "", brief=problem is None or not self._seconds
        )
        result.rows, result.total_rows = fold_steps(steps, texts), len(texts)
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
    async def _placed(
        self, breakpoint: Breakpoint, record: Record | None = None
    ) -> AsyncIterator[Session]:
        call = self._call
        if self._launch:
            session, *_ = await call.start(replace(self._launch, record=record), [])
        elif not call.sessions.all:
            raise Refused("There is no session and no earlier launch. Give program or test.")
        elif (session := call.session(self._named, latest=True)).state == "exited":
            session = call.keep(await call.sessions.restart(session, record))
        else:
            session.leave_past()
            self._was_running = session.state == "running"
        call.memory.trace = self._record
        async with waits.temporary(call.sessions, session, breakpoint):
            bound = session.debuggee.bound.get(breakpoint.id)
            if bound and bound.message and session.state == "paused":
                raise Refused(f"Cannot trace there: {bound.message}")
            yield session

    async def _run_until(self, session: Session, ours: Breakpoint) -> Session:
        """Run on past other breakpoints, until ours stops the program or something else does."""
        while True:
            if session.state == "paused":
                await session.resume()
            left = self._deadline - anyio.current_time()
            session = await waits.next_stop(
                self._call.sessions, session, self._call.memory.stops, left
            )
            stop = session.last_stop if session.state == "paused" else None
            if not stop or left <= 0 or ours.id in stop.breakpoints:
                return session
            if stop.reason not in ("breakpoint", "watchpoint", "entry", "arrived"):
                return session

    def _why_cut_short(self, session: Session, max_steps: int) -> str:
        if anyio.current_time() >= self._deadline:
            return f"the call had not ended within {self._seconds:g} s"
        if session.state == "exited":
            return "the program exited before the call was seen to end"
        stop = session.last_stop if session.state == "paused" else None
        return f"stopped at max_steps={max_steps}" if stop and stop.reason == "step" else ""

    async def _result(
        self, session: Session, subject: str, problem: str, brief: bool = False
    ) -> Trace:
        if brief:
            report = brief_report(self._call, session)
        else:
            report = await await_report(self._call, session, 0)
        return Trace(subject, None, [], 0, problem or None, report, self._record.first or None)


def _what_is_left(past: Past, address: int | None) -> Invocation:
    """Of a call whose start has been dropped."""
    found = past.timeline.by_frame.get(address or 0)
    if found is None or found.number:
        raise Refused(
            "The call did more than a recording holds. Raise recording_mb, or give watch."
        )
    return found
