"""What a failure is about, in words. They steer the ranking, and are never reported as fact."""

import re
from collections import Counter
from functools import lru_cache

from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.exceptions import Flight
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder.layout import POSITIONAL
from debug_mcp_daemon.recording.sightings import Seen
from debug_mcp_daemon.recording.timeline import Failure

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]+")
_TOKEN = re.compile(r"\w+|[^\w\s]+")
# So that "compare" meets "comparison".
_STEM_CHARS = 6
# A longer test checks many things, so only its failing line tells.
_SHORT_TEST_CHARS = 2500
_MESSAGE_CHARS, _VALUE_CHARS = 300, 4000


@lru_cache(maxsize=4096)
def words(text: str) -> frozenset[str]:
    return frozenset(word.lower().removesuffix("s")[:_STEM_CHARS] for word in _WORD.findall(text))


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text)


class Symptom:
    def __init__(self, past: Past, failure: Failure, flight: Flight) -> None:
        self._past, test = past, past.timeline.call_of(flight.last)
        origin, first = past.timeline.call_of(flight.events[0]), flight.events[0]
        self.is_assertion = past.exceptions.is_assertion(flight)
        # What only one side of the failed comparison has, or else the error's message.
        self.tokens = set(tokens(failure.message.partition("\n")[0][:_MESSAGE_CHARS])[2:])
        if self.is_assertion:
            self.tokens = self._difference(origin.step_at(first), first) or self.tokens
        self.title = words(failure.test.rpartition("::")[2].partition("[")[0]) - {"test"}
        self.body = words(self._source(test, test.step_at(flight.events[-1])))
        self.words = words(" ".join(self.tokens))

    def _source(self, test: Invocation, failing: Step | None) -> str:
        source = test.module.source(test.scope_number).partition("\n")[2]
        if len(source) > _SHORT_TEST_CHARS and failing:
            source = " ".join(test.module.lines[failing.line - 1 : failing.source.last_line])
        given = [at for at in test.parameters if test.site(at).name != "self"]
        return " ".join([source, *(self._text(self._past.sightings.value(at), at) for at in given)])

    def _difference(self, step: Step | None, at: int) -> set[str]:
        for part in reversed(step.call.same_line(step)) if step else ():
            for number in reversed(part.call.module.sites_of(part.statement)):
                site = part.call.module.site(number)
                labels = site.labels if site.kind == "call" else [POSITIONAL] * len(site.inputs)
                sides = [i for i, how in zip(site.inputs, labels, strict=True) if how == POSITIONAL]
                if site.kind in ("computation", "call", "test") and len(sides) >= 2:
                    values = (self._past.sightings.of_input(part.call, i, at) for i in sides[:2])
                    one, other = (Counter(tokens(self._text(value, at))) for value in values)
                    return {*(one - other), *(other - one)}
        return set()

    def _text(self, seen: Seen | None, at: int) -> str:
        if seen and isinstance(seen.content, str):
            return seen.content
        return self._past.showing.text(seen, at + 1, _VALUE_CHARS) if seen else ""
