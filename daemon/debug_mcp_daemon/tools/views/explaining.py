"""Works out what a "why?" is about, and puts the lines that answer it in order."""

import re
from itertools import islice

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.recording import moments, suspects
from debug_mcp_daemon.recording.calls import Step
from debug_mcp_daemon.recording.chain import Chain, Finding
from debug_mcp_daemon.recording.moments import Lookup, Moment
from debug_mcp_daemon.recording.origins import Link, Node, Origins, Why
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.timeline import Failure
from debug_mcp_daemon.sessions import inspection
from debug_mcp_daemon.sessions.session import Session
from debug_mcp_daemon.tools.framework import recorded
from debug_mcp_daemon.tools.framework.call import Call
from debug_mcp_daemon.tools.framework.result import plural
from debug_mcp_daemon.tools.views import causes
from debug_mcp_daemon.tools.views.causes import Cause, Explanation
from debug_mcp_daemon.tools.views.reporting import report
from debug_mcp_daemon.tools.views.source import shorten

CHARS_PER_LINE = 280
CHANGES_SHOWN = 8
_MOST_CHANGES = 1000
_FRAMES_SEARCHED = 30
_VALUE_CHARS = 300
_MESSAGE_LINES, _MESSAGE_LINE_CHARS, _MESSAGE_CHARS = 8, 300, 600
# The chain tells what these lines of pytest's do, and more.
_RETOLD = re.compile(r" \+ +(where|and) |\s*(Use -v to get|\?|$)")
_ASK_FOR_A_VALUE = "For a value, give expression and at."


class Explainer:
    def __init__(self, call: Call, session: Session, past: Past, max_chars: int) -> None:
        self._call, self._session, self._past = call, session, past
        self._timeline, self._origins = past.timeline, Origins(past)
        self._lines = max(3, max_chars // CHARS_PER_LINE)

    async def failure(self, frame: int | None) -> Explanation:
        session, stop = self._session, self._session.stop
        if stop and stop.past:
            here = await self._moment(None, frame, None)
            return self._line(here._replace(step=here.call.step_at(here.before)))
        failure = self._current_failure()
        if failure and (result := self._explain(failure)):
            return result
        escaped = self._past.exceptions.escaped() if session.state == "running" else None
        if escaped and (result := self._explain(escaped)):
            result.notes = [*(result.notes or ()), "it left the recorded code; the program runs on"]
            return result
        result = Explanation(session.id, self._nothing_to_explain(failure))
        if stop and stop.exception and not failure:
            # It is being raised, and the recording has yet to hear of it.
            for moment in (await self._frames(frame))[:1]:
                result.summary = causes.error_text(stop.exception)
                return self._of_last_line(result, moment.call.steps[-1:])
        if session.state == "exited" and not failure and (step := self._last_words()):
            place = causes.place(self._call, step.call, step.line)
            result.summary = f"No exception ended it. The last line recorded is {place}"
            self._of_last_line(result, [step])
        result.report = await report(self._call, session)
        return result

    async def value(self, expression: str | None, at: str | None, frame: int | None) -> Explanation:
        past, moment = self._past, await self._moment(at, frame, expression)
        if expression is None:
            return self._line(moment)
        lookup, where = Lookup(past, self._origins, moment), self._where(moment)
        try:
            seen, links = lookup.find(expression)
        except Refused:
            if not (links := lookup.leaves(expression)):
                raise
            summary = f"{expression} has no recorded value {where}; this is about its variables"
            return self._with_chain(Explanation(self._session.id, summary), links, moment.before)
        text = past.showing.text(seen, moment.before, _VALUE_CHARS)
        summary = f"{expression} = {self._call.masked_value(expression, text)} {where}"
        result = Explanation(self._session.id, summary)
        changes = (
            [*islice(past.objects.changes(seen, moment.before), _MOST_CHANGES)] if seen else []
        )
        steps = [*dict.fromkeys(filter(None, (each.call.step_at(each.at) for each in changes)))]
        shown = steps[: max(CHANGES_SHOWN, self._lines // 2)]
        result.changes = [
            causes.cause(self._call, past, s, [], moment.before) for s in shown
        ] or None
        if earlier := len(steps) - len(shown):
            at_least = "at least " * (len(changes) == _MOST_CHANGES)
            result.notes = [
                f"{at_least}{plural(earlier, 'earlier change')}: ask at an earlier call"
            ]
        return self._with_chain(result, links, moment.before, shown)

    def _current_failure(self) -> Failure | None:
        """The last, unless the program has since stopped for something else."""
        failures, stop = self._timeline.failures, self._session.stop
        if not failures or (stop and not stop.exception):
            return None
        own = (at for at in self._timeline.raises[::-1] if not self._timeline.call_of(at).is_hidden)
        is_older = stop and self._session.info.exception_mode == "all"
        return None if is_older and next(own, 0) > failures[-1].at else failures[-1]

    def _explain(self, failure: Failure) -> Explanation | None:
        past, flight = self._past, self._past.exceptions.of_failure(failure)
        if flight is None:
            return self._of_last_result(failure)
        first = flight.events[0]
        origin = self._timeline.call_of(first)
        details, is_assertion = origin.details(first), past.exceptions.is_assertion(flight)
        step, root = origin.step_at(first), flight
        result = Explanation(self._session.id, f"{self._headline(failure)}\n{self._raised(first)}")
        while earlier := past.exceptions.cause(root):
            root = earlier
        if root is not flight:
            error = causes.error_text(past.exceptions.raised(root.last))
            result.summary += f"\ncaused by {error} {self._raised(root.events[0])}"
        if details.origin and not is_assertion:
            inside = f"it was raised inside {details.origin[2]}, which is not recorded"
            result.notes = [f"{inside}: see get_stack, or give just_my_code=false"]
        chain = Chain(past, self._origins, [Link(Why.SAME, Node(flight.last))])
        findings = suspects.likeliest_first(past, failure, flight, chain)
        if step and (origin is failure.call or is_assertion):
            findings = [each for each in findings if (each.call, each.line) != (origin, step.line)]
        ranks = {finding: rank for rank, finding in enumerate(findings[: self._lines], 1)}
        for finding in suspects.by_function(list(ranks)):
            cause = self._cause(finding, ranks[finding], failure.at)
            if finding.nodes:
                result.came_from = [*(result.came_from or ()), cause]
            else:
                result.also_ran = [*(result.also_ran or ()), cause]
        result.more = len(findings) - len(ranks) or None
        return result

    def _of_last_result(self, failure: Failure) -> Explanation | None:
        """A doctest or a framework has found fault with what the project's code gave it."""
        timeline = self._timeline
        test = timeline.test_at(failure.at)
        ended = [
            each
            for each in timeline.calls
            if each.left and each.left < failure.at and each.scope.kind == "function"
            if not each.has_raised
        ]
        last = max(ended, key=lambda each: each.left or 0, default=None)
        if not (failure.test and last and timeline.test_at(last.left or 0) is test):
            return None
        result = self._line(moments.end_of(last))
        result.summary = f"{self._headline(failure)}\nlast, {result.summary}"
        return result

    def _raised(self, at: int) -> str:
        origin = self._timeline.call_of(at)
        place, step = causes.place(self._call, origin, origin.details(at).line), origin.step_at(at)
        source = f": {causes.source_of(self._call, step)}" if step else ""
        return f"at {place} in {origin.name} ({origin.id}){source}"

    def _headline(self, failure: Failure) -> str:
        lines = [line for line in failure.message.splitlines() if not _RETOLD.match(line)]
        shown = [shorten(line.rstrip(), _MESSAGE_LINE_CHARS) for line in lines[:_MESSAGE_LINES]]
        message = shorten("\n".join(shown + ["..."] * (len(lines) > len(shown))), _MESSAGE_CHARS)
        runs = sum(test.name == failure.test for test in self._timeline.tests)
        run = f" in run {runs}" if runs > 1 else ""
        return f"{failure.test} failed{run}: {message}" if failure.test else message

    def _nothing_to_explain(self, failure: Failure | None) -> str:
        session, runs = self._session, len(self._timeline.tests)
        if failure:
            advice = "The exception passed no recorded code: try just_my_code=false."
            return f"{self._headline(failure)}\n{advice}"
        if session.state == "running":
            waiting = "No failed test or uncaught exception so far: call why again to wait."
            return f"{waiting} {_ASK_FOR_A_VALUE}"
        if session.state == "paused":
            return "This stop is no failure: give expression."
        if runs and session.exit_code == 0:
            return f"Nothing failed in {plural(runs, 'test run')}. {_ASK_FOR_A_VALUE}"
        return f"No failed test or uncaught exception is recorded. {_ASK_FOR_A_VALUE}"

    def _last_words(self) -> Step | None:
        """The last line of a program that crashed, or exited with an error."""
        session, calls = self._session, [each for each in self._timeline.calls if each.events]
        is_in_a_test = self._timeline.test_at(self._timeline.end) or not self._timeline.tests
        if not (calls and is_in_a_test and (session.signal or session.exit_code)):
            return None
        unended = [each for each in calls if each.left is None and each.scope.kind == "function"]
        steps = max(unended or calls, key=lambda each: each.events[-1]).steps
        return steps[-1] if steps else None

    def _of_last_line(self, result: Explanation, steps: list[Step]) -> Explanation:
        end = self._timeline.end
        links = [link for step in steps for link in self._origins.of_line(step, end)]
        return self._with_chain(result, links, end)

    def _line(self, moment: Moment) -> Explanation:
        """Of the line that was named, or of the call's end."""
        (call, before, step), past = moment, self._past
        subject = f"{call.name} ({call.id})"
        result = Explanation(self._session.id, f"{subject} had not ended")
        if step:
            result.summary = causes.cause(self._call, past, step, []).text()
            links = [*self._origins.of_line(step, step.end + 1)]
            return self._with_chain(result, links, before, [step])
        if call.has_raised:
            error = causes.error_text(past.exceptions.raised(call.events[-1]))
            result.summary, node = f"{subject} raised {error}", Node(call.events[-1])
        elif call.left:
            seen = past.sightings.value(call.result)
            text = past.showing.text(seen, call.left, _VALUE_CHARS) if call.result else "None"
            result.summary = f"{subject} returned {self._call.masked_value(call.name, text)}"
            node = Node(call.result or call.left, until=call.left)
        else:
            return self._of_last_line(result, call.steps[-1:])
        return self._with_chain(result, [Link(Why.SAME, node)], before)

    def _with_chain(
        self, result: Explanation, links: list[Link], before: int, said: list[Step] | None = None
    ) -> Explanation:
        """The lines that matter most, from the latest link back."""
        chain = Chain(self._past, self._origins, links)
        findings = [each for each in chain.findings if each.step not in (said or ())]
        # The nearest link always stays: it is the last writer.
        findings[1:] = sorted(findings[1:], key=lambda each: -each.weight)
        ranked = [*enumerate(findings[: max(3, self._lines - len(result.changes or ()))], 1)]
        ranked.sort(key=lambda pair: pair[1].order)
        result.came_from = [self._cause(each, rank, before) for rank, each in ranked] or None
        result.more = len(findings) - len(ranked) or None
        return result

    def _cause(self, finding: Finding, rank: int, before: int) -> Cause:
        remarks = [*filter(None, (self._origins.remarks.get(node.at) for node in finding.nodes))]
        remarks += [f"1 of {finding.runs} runs"] if finding.runs > 1 else []
        cause = causes.cause(self._call, self._past, finding.step, remarks, before - 1)
        cause.rank = rank
        return cause

    async def _moment(self, at: str | None, frame: int | None, expression: str | None) -> Moment:
        if at:
            return recorded.moment_named(self._call, self._past, at)
        name, store = expression and moments.first_variable(expression), self._past.sightings.store
        frames = await self._frames(frame)
        if frame is None and name:
            frames = [each for each in frames if store(each.call, name, each.before)]
            frames = frames or [*filter(None, [moments.latest_with(self._past, name)])]
        if not frames:
            problem = f"has a variable {name}" if frame is None and name else "is there"
            raise Refused(f"No recorded call {problem}. Name a call or a line with at.")
        self._call.allowed.check(frames[0].call.module.path)
        return frames[0]

    async def _frames(self, frame: int | None) -> list[Moment]:
        """The recorded calls of the stop, from the frame that is meant outwards."""
        if not self._session.stop:
            return []
        position = await inspection.locate(self._session, None, frame, "ask why")
        paths = {module.path for module in self._timeline.modules.values()}
        frames = position.frames[position.index :][: None if frame is None else 1]
        frames = [each for each in frames if each.path in paths][:_FRAMES_SEARCHED]
        found = [await recorded.moment_of(self._session, self._past, each) for each in frames]
        return [moment for moment in found if moment]

    def _where(self, moment: Moment) -> str:
        call, before, step = moment
        subject = f"{call.name} ({call.id})"
        if step:
            return f"after {causes.place(self._call, call, step.line)} in {subject}"
        return f"at the end of {subject}" if call.left and call.left < before else f"in {subject}"
