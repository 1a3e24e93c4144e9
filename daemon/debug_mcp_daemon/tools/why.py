"""why: gets a recording, by a new run if need be, and has it explained."""

from dataclasses import replace
from typing import Annotated, Any

import anyio

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon.model import Launch, OneTest
from debug_mcp_daemon.model.targets import describe
from debug_mcp_daemon.recording import comparison
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.store import ONLY_PYTHON
from debug_mcp_daemon.sessions import waits
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework import recorded
from debug_mcp_daemon.tools.framework.arguments import Between, check_command, exactly_one, given
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.tool import SessionId, tool
from debug_mcp_daemon.tools.views import causes
from debug_mcp_daemon.tools.views.causes import Explanation
from debug_mcp_daemon.tools.views.explaining import Explainer
from debug_mcp_daemon.tools.views.reporting import await_report

# A large project's first recording must rewrite all that it imports.
LAUNCH_SECONDS = 50


@tool()
async def why(
    call: Call,
    test: Annotated[str | None, "Launch and record this test or file"] = None,
    program: Annotated[str | None, "Or this program"] = None,
    command: str | None = None,
    expression: Annotated[str | None, "Default: the failure"] = None,
    at: Annotated[str | None, "c41, c41:17, app.py:17 or a function; default: the stop"] = None,
    against: Annotated[str | None, "A passing test to compare with"] = None,
    repeat: Annotated[int | None, "Run the test until it fails", Between(1, 100_000)] = None,
    session: SessionId = None,
    frame: Annotated[int | None, Between(0, 1_000_000)] = None,
    just_my_code: Annotated[bool | None, "false records libraries too"] = None,
    args: list[str] | None = None,
    env: dict[str, str | None] | None = None,
    adapter_config: dict[str, Any] | None = None,
    timeout: Annotated[float, "Default 50", Between(0, 50)] = LAUNCH_SECONDS,
    max_chars: Annotated[int, "Default 4000", Between(200, 1_000_000)] = Explanation.usual_chars,
) -> Explanation:
    """Why did a Python test fail, or where did a value come from? Follows it back through a
    recording of the run, and lists the likeliest lines first. With no recording, runs the failed
    test again."""
    runs, notes = _Runs(call, anyio.current_time() + timeout), []
    changes = given(
        just_my_code=just_my_code,
        adapter_config=adapter_config,
        args=None if args is None else tuple(args),
    )

    def changed(launch: Launch) -> Launch:
        return replace(launch, env=given(**{**launch.env, **(env or {})}), **changes)

    check_command(command, args)
    if test or program or command:
        exactly_one(test=test, program=program, command=command, session=session)
        launch = changed(Launch(command=command, cwd=call.caller.directory, env=call.caller.env))
        chosen = await runs.record(launch if command else runs.aimed(launch, test, program), repeat)
    elif not call.sessions.all:
        raise Refused("There is no session and no earlier launch. Give test or program.")
    elif recorded.is_recorded(chosen := call.session(session, latest=True)) and not (
        changes or repeat or env
    ):
        if not (expression or at or await _has_let_an_error_out(call, chosen)):
            stopped = await runs.next_stop(chosen)
            chosen = call.keep(stopped) if recorded.is_recorded(stopped) else chosen
    else:
        launch = changed(runs.failed_test(chosen))
        name = launch.only.name if launch.only else describe(launch)
        chosen = await runs.record(launch, repeat)
        notes.append(f"{name} was run again, on its own, to record it: that is {chosen.id}")
    past = await recorded.past_of(call, chosen)
    explainer = Explainer(call, chosen, past, max_chars)
    if expression or at:
        result = await explainer.value(expression, at, frame)
    else:
        result = await explainer.failure(frame)
    if against:
        notes += await runs.compare(chosen, past, against, result)
    result.notes = [*notes, *(result.notes or ()), *causes.gaps(call, past)] or None
    if chosen.stop and chosen.stop.exception:
        call.memory.stops[chosen] = chosen.stop  # so that a later wait is for something new
    return result


async def _has_let_an_error_out(call: Call, session: Session) -> bool:
    if session.state != "running" or not session.info.recording:
        return False
    return (await recorded.past_of(call, session)).exceptions.escaped() is not None


class _Runs:
    def __init__(self, call: Call, deadline: float) -> None:
        self._call, self._deadline = call, deadline

    def aimed(self, launch: Launch, test: str | None, program: str | None = None) -> Launch:
        path = self._call.path(program or (test or "").partition("::")[0])
        # The arguments of `-m pytest` would name the other tests again.
        is_a_runner = launch.module or (launch.program and not launch.test)
        launch = replace(launch, args=() if is_a_runner else launch.args, only=None)
        return replace(launch, program=path, test=test, module=None, command=None)

    async def record(self, launch: Launch, repeat: int | None) -> Session:
        """Until a failure or the exit. Breakpoints are passed over."""
        call = self._call
        if repeat and not (
            launch.test or launch.only or launch.command or launch.module == "pytest"
        ):
            raise BadInput("repeat goes with test.")
        launch = replace(
            launch, break_on_exceptions="uncaught", exception_types=(), stop_on_entry=False
        )
        session, *_ = await call.start(replace(launch, record=recorded.record(call, repeat)), [])
        while (stop := (stopped := await self.next_stop(session)).stop) and self._seconds() > 0:
            if stop.exception and recorded.is_recorded(stopped):
                return call.keep(stopped)
            await stopped.resume()
        if session.failed and session.starting:
            await await_report(call, session, 0)  # it raises, with the reason
        return session

    async def next_stop(self, session: Session) -> Session:
        call = self._call
        return await waits.next_stop(call.sessions, session, call.memory.stops, self._seconds())

    def failed_test(self, session: Session) -> Launch:
        if not session.info.can_be_recorded:
            raise Refused(ONLY_PYTHON)
        session.leave_past()
        is_in_a_command = session.root.info.is_launcher
        target = session.info.alone if is_in_a_command else session.root.info.target
        failure = session.stop and session.stop.exception
        if isinstance(target, Launch) and failure and failure.test:
            return replace(target, only=OneTest(failure.suite, failure.test))
        if not (isinstance(target, Launch) and (target.test or target.module == "pytest")):
            raise Refused(
                f"{session.id} was not recorded, and is not at a failed test. Give program or "
                "command, or use start_debugging record=true."
            )
        return target

    async def compare(
        self, session: Session, past: Past, against: str, result: Explanation
    ) -> list[str]:
        """Adds the differences to the result, and gives notes."""
        call, target = self._call, session.info.target
        assert isinstance(target, Launch)
        other = await self.record(self.aimed(target, against), None)
        try:
            theirs, state = await recorded.past_of(call, other), other.state
        finally:
            await call.sessions.discard(other)
            call.keep(session)
        result.differences = []
        for ours, its in comparison.partings(past, theirs):
            passing = causes.cause(call, theirs, its, [])
            passing.call = f"in {against.rpartition('::')[2]}"
            result.differences += [causes.cause(call, past, ours, []), passing]
        notes = []
        if state == "exited" and not theirs.timeline.tests:
            return [f"nothing was compared: {against} ran no test"]
        if state == "running":
            notes.append(f"{against} had not ended in time")
        elif state == "paused" or other.exit_code:
            notes.append(f"{against} did not pass")
        if not result.differences:
            notes.append(f"no branch or result differs in the calls that {against} also makes")
        return notes

    def _seconds(self) -> float:
        return self._deadline - anyio.current_time()
