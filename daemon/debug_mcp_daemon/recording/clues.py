"""What speaks for or against each function that ran, as numbers."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, cached_property

from debug_mcp_daemon.recording.calls import Invocation
from debug_mcp_daemon.recording.chain import Chain, Finding
from debug_mcp_daemon.recording.exceptions import Flight
from debug_mcp_daemon.recording.modules import Module
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder import layout
from debug_mcp_daemon.recording.symptom import Symptom, tokens, words
from debug_mcp_daemon.recording.timeline import Failure

_TEST_FILE = re.compile(r"(test_.*|.*_test|tests?|conftest)\.py")
_LATEST_CALLS, _MOST_CALLS = 200, 50_000
_MOST_EVENTS = 3000


@dataclass(eq=False)
class Suspect:
    """A function, with its lambdas and generator expressions."""

    module: Module
    scope: int
    calls: list[Invocation] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    clues: dict[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.module.scopes[self.scope].name

    @property
    def is_function(self) -> bool:
        return self.module.scopes[self.scope].kind not in ("module", "class")

    @cached_property
    def events(self) -> list[int]:
        return [at for call in self.calls[-_LATEST_CALLS:] for at in call.events[-_MOST_EVENTS:]]


class Inquiry:
    def __init__(self, past: Past, failure: Failure, flight: Flight, chain: Chain) -> None:
        self._timeline, self._failure, self._flight = past.timeline, failure, flight
        self._root = past.timeline.call_of(flight.last)
        self.symptom = Symptom(past, failure, flight)
        self._by_function: dict[tuple[Module, int], Suspect] = {}
        for call in sorted({*self._calls(), *chain.by_call}, key=lambda call: call.entered):
            self._suspect(call).calls.append(call)
        for finding in chain.findings:
            self._suspect(finding.call).findings.append(finding)
        every = self._by_function.values()
        self.suspects = [
            each
            for each in every
            if not self.is_test(each.module) and (each.is_function or each.findings)
        ]
        self._weigh_the_run()
        self._weigh_words()
        self._weigh_texts()

    def is_test(self, module: Module) -> bool:
        is_named_so = module is self._root.module or _TEST_FILE.fullmatch(module.path.name)
        return bool(self._failure.test and is_named_so)

    def _calls(self) -> list[Invocation]:
        """Not those of other tests, nor those that importing the project makes."""
        timeline, test = self._timeline, self._timeline.test_at(self._failure.at)
        roots = (
            each for each in timeline.calls if not each.caller and each.entered < self._failure.at
        )
        waiting = [each for each in roots if timeline.test_at(each.entered) in (test, None)]
        found: list[Invocation] = []
        while waiting and len(found) < _MOST_CALLS:
            call = waiting.pop()
            if call.module is self._root.module or call.scope.kind != "module":
                found.append(call)
                waiting += call.children
        return found

    def _suspect(self, call: Invocation) -> Suspect:
        module, number = call.module, call.scope_number
        while module.scopes[number].name.endswith(">") and (parent := module.scopes[number].parent):
            number = parent
        if (module, number) not in self._by_function:
            self._by_function[module, number] = Suspect(module, number)
        return self._by_function[module, number]

    def _weigh_the_run(self) -> None:
        timeline, test = self._timeline, self._timeline.test_at(self._failure.at)
        last_call = max((each.entered for each in self._root.children), default=0)
        passed = [] if self.symptom.is_assertion else map(timeline.call_of, self._flight.events)
        stack = [*dict.fromkeys(map(self._suspect, passed))]
        for each in self.suspects:
            latest, sites = each.calls[-1], set(map(timeline.log.sites.__getitem__, each.events))
            each.clues = {
                "size": math.log1p(len(sites) * each.is_function),
                "calls": math.log(len(each.calls)),
                "in the test": not test or latest.last > test.begin,
                "under its last call": latest.entered >= last_call,
                "near the raise": 1 / (1 + stack.index(each)) if each in stack else 0,
                "constructor": each.name.endswith("__init__"),
                "linked": bool(each.findings),
                "leaf": not any(call.children for call in each.calls[-50:]),
                "depth": math.log(min(call.depth for call in each.calls[-10:])),
            }

    def _weigh_words(self) -> None:
        functions = [each for each in self.suspects if each.is_function]
        sources = [words(each.module.source(each.scope)) for each in functions]
        names = [words(f"{each.module.path.stem} {each.name}") for each in functions]
        symptom = self.symptom
        in_names = {"title": symptom.title, "test": symptom.body}
        for part, documents, padding, questions in (
            ("source", sources, 20, {**in_names, "error": symptom.words}),
            ("name", names, 1, in_names),
        ):
            having = Counter(word for document in documents for word in document)
            for each, document in zip(functions, documents, strict=True):
                for subject, asked in questions.items():
                    rarity = sum(
                        math.log1p(len(functions) / having[w]) ** 2 for w in document & asked
                    )
                    likeness = rarity / math.sqrt(len(document) + padding)
                    each.clues[f"{subject} in {part}"] = math.log1p(likeness / 4)

    def _weigh_texts(self) -> None:
        """Who handled the pieces of text that are wrong."""
        log, wanted = self._timeline.log, self.symptom.tokens

        @cache
        def pieces(number: int) -> set[str]:
            text = log.text(number)
            return wanted.intersection(tokens(text)) if isinstance(text, str) else set()

        handled: dict[Suspect, set[str]] = {}
        for each in self.suspects:
            texts = (at for at in each.events if log.tags[at] == layout.TEXT)
            handled[each] = {piece for at in texts for piece in pieces(log.payloads[at])}
        handlers = Counter(piece for found in handled.values() for piece in found)
        scores = {each: sum(handlers[p] ** -0.5 for p in found) for each, found in handled.items()}
        most = max(scores.values(), default=0) or 1
        for each, score in scores.items():
            each.clues["handled the text"] = score / most
