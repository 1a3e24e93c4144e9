"""Finds what repeats in a sequence: a recursion in a stack, a loop in a trace."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

MAX_PERIOD = 12
MIN_ROUNDS = 4


@dataclass(frozen=True)
class Run:
    """`rounds` times the `period` items from `start` on. A lone item is one round of one."""

    start: int
    period: int = 1
    rounds: int = 1

    @property
    def size(self) -> int:
        return self.period * self.rounds


def runs(items: Sequence[Hashable]) -> list[Run]:
    found = []
    start = 0
    while start < len(items):
        candidates = (_run(items, start, period) for period in range(1, MAX_PERIOD + 1))
        repeating = [run for run in candidates if run.rounds >= MIN_ROUNDS]
        # The shortest cycle, unless a longer one covers far more.
        run = max(repeating, key=lambda run: run.size - run.period * 2, default=Run(start))
        found.append(run)
        start += run.size
    return found


def _run(items: Sequence[Hashable], start: int, period: int) -> Run:
    end = start + period
    while end < len(items) and items[end] == items[end - period]:
        end += 1
    return Run(start, period, (end - start) // period)
