"""Which lines most likely hold the fault behind a failure."""

import math
from collections import defaultdict

from debug_mcp_daemon.recording.chain import Chain, Finding
from debug_mcp_daemon.recording.clues import Inquiry, Suspect
from debug_mcp_daemon.recording.exceptions import Flight
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.symptom import words
from debug_mcp_daemon.recording.timeline import Failure

# The log-odds that a unit of each clue adds. docs/recording.md says what they were fitted to.
WEIGHTS = {
    "linked": 1.1,
    "near the raise": 2.5,
    "in the test": 1.4,
    "under its last call": 0.9,
    "depth": 0.8,
    "size": 0.7,
    "calls": -0.2,
    "leaf": -1.0,
    "constructor": -1.0,
    "handled the text": 1.9,
    "title in source": 5.0,
    "title in name": 1.6,
    "test in source": 1.7,
    "test in name": 1.2,
    "error in source": 1.8,
}
# Of a function's likelihood: what its second line has, and each later one of the one before.
_SECOND_LINE, _LATER_LINE = 0.01, 0.5
# A strong link explains the failure, wherever the fault is. One to another test may be the fault.
_FOR_A_LINK, _FOR_ANOTHER_TEST, _FOR_THE_STRONGEST_SUCH = 0.01, 1.0, 100.0
_LEAST_UNLINKED = 0.001
_MOST_UNLINKED = 50


def likeliest_first(past: Past, failure: Failure, flight: Flight, chain: Chain) -> list[Finding]:
    inquiry, timeline = Inquiry(past, failure, flight, chain), past.timeline
    own = None, timeline.test_at(failure.at)
    foreign = [each for each in chain.findings if timeline.test_at(each.step.begin) not in own]
    foreign.sort(key=lambda each: -each.weight)
    factors = dict.fromkeys(foreign, _FOR_ANOTHER_TEST)
    factors |= dict.fromkeys(foreign[:1], _FOR_THE_STRONGEST_SUCH)
    worth = {each: each.weight * factors.get(each, _FOR_A_LINK) for each in chain.findings}
    for rank, (likelihood, suspect) in enumerate(_likelihoods(inquiry.suspects)):
        share = 1.0
        for finding in sorted(suspect.findings, key=lambda each: -each.weight):
            worth[finding] += likelihood * share
            share = _SECOND_LINE if share == 1 else share * _LATER_LINE
        if not suspect.findings and likelihood >= _LEAST_UNLINKED and rank < _MOST_UNLINKED:
            worth.update(dict.fromkeys(_most_telling_line(suspect, inquiry), likelihood))
    return sorted(worth, key=lambda finding: -worth[finding])


def by_function(findings: list[Finding]) -> list[Finding]:
    """A function's lines together, from the last back, where its likeliest was."""
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.call.function].append(finding)
    return [
        each for group in groups.values() for each in sorted(group, key=lambda f: -f.step.begin)
    ]


def _likelihoods(suspects: list[Suspect]) -> list[tuple[float, Suspect]]:
    scores = [sum(WEIGHTS[name] * size for name, size in s.clues.items()) for s in suspects]
    best = max(scores, default=0)
    odds = [math.exp(score - best) for score in scores]
    total = sum(odds)
    pairs = zip(odds, suspects, strict=True)
    return sorted(((each / total, suspect) for each, suspect in pairs), key=lambda pair: -pair[0])


def _most_telling_line(suspect: Suspect, inquiry: Inquiry) -> list[Finding]:
    """The one most like the failure, or else the last."""
    symptom, lines = inquiry.symptom, suspect.module.lines
    asked = symptom.title | symptom.body | symptom.words
    steps = [step for call in suspect.calls[-20:] for step in call.steps[-200:]]
    steps.sort(key=lambda step: len(words(lines[step.line - 1]) & asked))
    return [Finding(step) for step in steps[-1:]]
