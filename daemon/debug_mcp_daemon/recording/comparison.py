"""Where two runs part ways: the first branches that differ, or else the first results."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice

from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.past import Past

_MOST_PARTINGS = 3
_MOST_SIBLINGS = 500
_MOST_PAIRS = 20_000

Parting = tuple[Step, Step]


def partings(ours: Past, theirs: Past) -> list[Parting]:
    branches: dict[object, Parting] = {}
    results: list[tuple[bool, int, Parting]] = []
    for mine, its in islice(_pairs(_roots(ours), _roots(theirs)), _MOST_PAIRS):
        if found := _branch(ours, mine, theirs, its):
            branches.setdefault((mine.function, found[0].line), found)
        elif found := _result(ours, mine, theirs, its):
            # With the same arguments, the difference is the function's own.
            given = _texts(ours, mine.parameters) != _texts(theirs, its.parameters)
            results.append((given, mine.last, found))
    first = sorted(branches.values(), key=lambda parting: parting[0].begin)[:_MOST_PARTINGS]
    return first or [found for *_, found in sorted(results, key=lambda each: each[:2])[:1]]


def _roots(past: Past) -> list[Invocation]:
    """The calls that the failed test, or else the last, and its fixtures made."""
    timeline = past.timeline
    failed = timeline.test_at(timeline.failures[-1].at) if timeline.failures else None
    test = failed or (timeline.tests[-1] if timeline.tests else None)
    begin, end = (test.begin, test.end or timeline.end) if test else (0, timeline.end)
    calls = [call for call in timeline.calls if begin <= call.entered < end]
    # A script of the project's may be what runs the tests.
    return [call for call in calls if not call.caller or call.caller.entered < begin]


def _pairs(
    mine: list[Invocation], its: list[Invocation]
) -> Iterator[tuple[Invocation, Invocation]]:
    waiting = [(mine, its)]
    while waiting:
        left, right = (calls[:_MOST_SIBLINGS] for calls in waiting.pop())
        names = [[(c.module.given_path, c.scope_number) for c in calls] for calls in (left, right)]
        below = []
        for kind, a, b, c, d in SequenceMatcher(
            None, names[0], names[1], autojunk=False
        ).get_opcodes():
            if kind == "equal":
                for pair in zip(left[a:b], right[c:d], strict=True):
                    yield pair
                    below.append((pair[0].children, pair[1].children))
            elif kind == "replace":  # two tests' own functions differ, and what they call may not
                inside = [
                    [x for call in calls for x in call.children]
                    for calls in (left[a:b], right[c:d])
                ]
                below.append((inside[0], inside[1]))
        waiting += [pair for pair in reversed(below) if pair[0] and pair[1]]


def _branch(ours: Past, mine: Invocation, theirs: Past, its: Invocation) -> Parting | None:
    """A loop that merely goes round more often in one of them is no parting."""
    left, right = _decisions(ours, mine), _decisions(theirs, its)
    for site in sorted(left.keys() & right.keys(), key=lambda site: left[site][0][1]):
        outcomes = [{outcome for outcome, _ in side[site]} for side in (left, right)]
        if outcomes[0] != outcomes[1]:
            only = [
                outcomes[0] - outcomes[1] or outcomes[0],
                outcomes[1] - outcomes[0] or outcomes[1],
            ]
            a, b = (
                next(at for outcome, at in side[site] if outcome in wanted)
                for side, wanted in zip((left, right), only, strict=True)
            )
            one, other = mine.step_at(a), its.step_at(b)
            return (one, other) if one and other else None
    raised = [
        [step for step in call.steps if any(map(call.is_raise, step.events))]
        for call in (mine, its)
    ]
    for step in raised[0][:1] if not raised[1] else ():
        other = next((each for each in its.steps if each.statement == step.statement), None)
        return (step, other) if other else None
    return None


def _decisions(past: Past, call: Invocation) -> dict[int, list[tuple[int, int]]]:
    payloads = past.timeline.log.payloads
    tests = (site for site in call.tests if call.module.site(site).kind == "test")
    return {site: [(payloads[at], at) for at in call.runs_of(site)] for site in tests}


def _result(ours: Past, mine: Invocation, theirs: Past, its: Invocation) -> Parting | None:
    if not (mine.result and its.result) or _texts(ours, [mine.result]) == _texts(
        theirs, [its.result]
    ):
        return None
    one, other = mine.step_at(mine.result), its.step_at(its.result)
    return (one, other) if one and other else None


def _texts(past: Past, events: list[int]) -> list[str]:
    return [past.showing.text(past.sightings.value(at), at + 1, 300) for at in events]
