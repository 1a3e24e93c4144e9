"""The lines that a value depends on, and how much.

Suspicion starts at the value and flows back along the links, dividing where a line has several.
"""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from debug_mcp_daemon.recording.calls import Invocation, Step
from debug_mcp_daemon.recording.origins import Link, Node, Origins, Why
from debug_mcp_daemon.recording.past import Past
from debug_mcp_daemon.recording.recorder import layout

# Each kind's share of a line's suspicion, beside that of the other kinds that it has.
SHARES = {
    Why.SAME: 1.0,
    Why.INPUT: 1.0,
    Why.PART: 1.0,
    Why.OWNER: 0.1,
    Why.DECIDED: 0.25,
    Why.AVOIDED: 0.15,
    Why.CALLED: 0.1,
    Why.HAD: 0.15,
}
_MOST_VISITS = 12_000
_LEAST = 1e-5
_FOR_HANDING_ON = 0.3
# Their lines say nothing that the next link does not.
_UNTOLD = ("parameter", "import", "definition")

Key = tuple[int, bool]


@dataclass(eq=False)
class Finding:
    """One line, by its most suspect run."""

    step: Step
    # Empty if no link leads to it.
    nodes: list[Node] = field(default_factory=list)
    suspicion: float = 0
    # Of this line, in the chain.
    runs: int = 1
    # When the flow first reached it.
    order: int = 0
    # Whether it does more than hand a value on.
    does_work: bool = False

    @property
    def call(self) -> Invocation:
        return self.step.call

    @property
    def line(self) -> int:
        return self.step.line

    @property
    def weight(self) -> float:
        return min(1, self.suspicion) * (1 if self.does_work else _FOR_HANDING_ON)


class Chain:
    def __init__(self, past: Past, origins: Origins, seeds: Iterable[Link]) -> None:
        self._past, self._timeline, self._origins = past, past.timeline, origins
        self._links: dict[Key, list[tuple[float, Node]]] = {}
        self._nodes: dict[Key, Node] = {}
        self._suspicion: dict[Key, float] = defaultdict(float)
        self._hands_on: set[Key] = set()
        self._flow(_divided([*seeds]))

    @cached_property
    def findings(self) -> list[Finding]:
        """The nearest first."""
        runs: dict[tuple[int, int], list[Finding]] = defaultdict(list)
        for run in self._runs():
            runs[run.call.module.number, run.line].append(run)
        return [
            replace(
                max(found, key=lambda run: (run.call.name != "<genexpr>", run.suspicion)),
                suspicion=sum(run.suspicion for run in found),
                runs=len(
                    {r.call.same_line(r.step)[0] for r in found if r.call.name != "<genexpr>"}
                ),
                order=found[0].order,
                does_work=any(run.does_work for run in found),
            )
            for found in runs.values()
        ]

    @cached_property
    def by_call(self) -> dict[Invocation, float]:
        found: dict[Invocation, float] = defaultdict(float)
        for (at, _), suspicion in self._suspicion.items():
            call = self._timeline.call_of(at)
            found[call] = max(found[call], suspicion)
        return dict(found)

    def _flow(self, seeds: list[tuple[float, Node]]) -> None:
        waiting: dict[Key, float] = defaultdict(float)
        queue: list[tuple[float, int, Key]] = []
        turn = itertools.count()

        def send(amount: float, node: Node) -> None:
            key = node.at, node.is_change
            if amount >= _LEAST:
                known = self._nodes.setdefault(key, node)
                if node.until and not known.until:  # now all of it matters
                    self._nodes[key] = node
                    self._links.pop(key, None)
                waiting[key] += amount
                heapq.heappush(queue, (-waiting[key], next(turn), key))

        for share, node in seeds:
            send(share, node)
        visits = 0
        while queue and visits < _MOST_VISITS:
            key = heapq.heappop(queue)[2]
            if amount := waiting.pop(key, 0):
                visits += 1
                self._suspicion[key] += amount
                if key not in self._links:
                    self._links[key] = _divided(self._follow(self._nodes[key]))
                for share, node in self._links[key]:
                    send(amount * share, node)

    def _follow(self, node: Node) -> list[Link]:
        origins, links = self._origins, [*self._origins.of_value(node)]
        is_handed_on = any(link.why is Why.SAME for link in links)
        if is_handed_on:
            self._hands_on.add((node.at, node.is_change))
        elif node.until and not node.is_change:
            seen = self._past.sightings.value(node.at)
            if seen and seen.identity:
                links += origins.of_contents(seen, node.until, node.want)
        if node.is_change or self._ends_its_line(node):
            links += origins.of_path(node)
        return [link for link in links if link.node[:2] != node[:2]]

    def _ends_its_line(self, node: Node) -> bool:
        if self._timeline.role(node.at) >= layout.YIELD:
            return True
        site = self._timeline.site(node.at)
        return bool(site.binds or site.returns or site.kind == "test")

    def _runs(self) -> Iterable[Finding]:
        runs: dict[Step, Finding] = {}
        for order, (key, suspicion) in enumerate(self._suspicion.items()):
            if step := self._step_of(key[0]):
                run = runs.setdefault(step, Finding(step, order=order))
                run.nodes.append(self._nodes[key])
                run.does_work |= key not in self._hands_on
                run.suspicion = max(run.suspicion, suspicion)
        return runs.values()

    def _step_of(self, at: int) -> Step | None:
        call, role = self._timeline.call_of(at), self._timeline.role(at)
        if role == layout.LEAVE:
            return call.steps[-1] if call.steps and call.scope.kind != "module" else None
        if role >= layout.RAISED:
            return call.step_at(at) if role == layout.RAISED else None
        site = call.site(at)
        is_constant = site.kind == "test" and not site.inputs  # while True
        return None if is_constant or site.kind in _UNTOLD else call.step_at(at)


def _divided(links: list[Link]) -> list[tuple[float, Node]]:
    counts: dict[Why, int] = defaultdict(int)
    for link in links:
        counts[link.why] += 1
    total = max(1, sum(SHARES[why] for why in counts))
    return [(SHARES[why] / counts[why] / total, node) for why, node in links]
