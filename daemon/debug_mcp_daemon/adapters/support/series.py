"""The programs that one launch runs in turn, as `cargo test` runs each test binary."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.model.events import Event, Exited, Logged, MovedOn

MAX_TRANSCRIPT_BYTES = 4 << 20


@dataclass(frozen=True)
class Run:
    launch: Launch
    # What its runner calls it: a package, a crate's root, a CTest test.
    name: str = ""
    # The file or folder that `allowed_paths` must admit.
    origin: Path | None = None
    # False for what the debugger cannot take, such as a script among CTest's tests.
    is_debugged: bool = True
    # What it prints if it has no test to run.
    ran_nothing: re.Pattern[str] | None = None
    # Given its end and its output: its runner's verdict, as an exit code and in words.
    verdict: Callable[[Exited, str], tuple[int, str]] | None = None
    # Whether the runner gives up if this one fails.
    is_vital: bool = False
    # The names of earlier runs that must not have failed.
    needs: frozenset[str] = frozenset()
    # Once it is over: a run of the tests that it would have gone on to, but for the debugger.
    rest: "Callable[[], Run | None] | None" = None


class Series:
    def __init__(self, runs: Iterable[Run]) -> None:
        self._runs = deque(runs)
        self._ran_a_test = False
        self._failed: set[str] = set()
        self._outcome: Exited | None = None
        self._transcript = bytearray()

    @property
    def current(self) -> Run:
        return self._runs[0]

    def hear(self, printed: bytes) -> None:
        self._transcript += printed
        del self._transcript[:-MAX_TRANSCRIPT_BYTES]

    def advance(self, end: Exited, emit: Callable[[Event], None]) -> bool:
        """The current one is over. Gives whether there is another."""
        run, output = self._runs.popleft(), self._transcript.decode(errors="replace")
        self._transcript.clear()
        if rest := run.rest and run.rest():
            self._runs.appendleft(rest)
            end = Exited(1, None)
        if run.verdict:
            code, words = run.verdict(end, output)
            end = Exited(code, None)
            emit(Logged(f"{run.name}: {words}"))
        self._ran_a_test |= end.code != 0 or not (
            run.ran_nothing and run.ran_nothing.search(output)
        )
        if self._outcome is None or self._outcome.code == 0:
            self._outcome = end
        self._failed |= {run.name} if end.code != 0 else set()
        while self._runs and (failed := self.current.needs & self._failed):
            self._failed.add(name := self._runs.popleft().name)
            emit(Logged(f"{name}: Not run, since {min(failed)} failed"))
        if self._runs and not (run.is_vital and end.code != 0):
            return True
        if not self._ran_a_test:
            emit(MovedOn())  # so that it counts as a start that failed
            raise Refused("No test ran.")
        emit(self._outcome)
        return False
