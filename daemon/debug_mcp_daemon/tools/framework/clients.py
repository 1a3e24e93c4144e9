"""Who is asking, and what each client has started and been shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from weakref import WeakKeyDictionary, WeakSet

from debug_mcp_daemon.breakpoints.scopes import Scope
from debug_mcp_daemon.model import Stop
from debug_mcp_daemon.sessions.output import Output
from debug_mcp_daemon.sessions.session import KILLED, Session


@dataclass(frozen=True)
class Caller:
    # The same across one client's reconnects, so that it is not told twice what it has seen.
    id: str
    directory: Path
    # Programs run with this environment. It holds secrets: it is never logged or stored.
    env: Mapping[str, str] = field(repr=False)
    format: Literal["text", "json"] = "text"


class Memory:
    """One client's."""

    def __init__(self) -> None:
        # Those of the sessions that it started or named.
        self.launches: WeakSet[Scope] = WeakSet()
        self.stops: dict[Session, Stop] = {}
        self.ends: WeakSet[Session] = WeakSet()
        self.notes: WeakKeyDictionary[Session, set[str]] = WeakKeyDictionary()
        # Where its reads start, once it has asked to clear an output.
        self.cleared: WeakKeyDictionary[Output, int] = WeakKeyDictionary()
        # The whole record of its last trace.
        self.trace: Output | None = None
        self.knows_of_masking = False
        # How far it has read with read_output, which leaves the reports' position alone.
        self.read_to: WeakKeyDictionary[Output, tuple[int, str]] = WeakKeyDictionary()
        self._positions: WeakKeyDictionary[Output, tuple[int, str]] = WeakKeyDictionary()

    def keep_only(self, sessions: list[Session]) -> None:
        """A stop refers to its session, so a weak key would never let go of either."""
        for session in self.stops.keys() - sessions:
            del self.stops[session]

    def position(self, output: Output) -> tuple[int, str]:
        return self._positions.get(output, (0, ""))

    def seen_to(self, output: Output) -> tuple[int, str]:
        """Where its last look ended. For one that never looked, only the future is new."""
        looks = [marks[output] for marks in (self._positions, self.read_to) if output in marks]
        return max(looks, default=output.position)

    def unseen(self, output: Output, last: int) -> tuple[list[str], int]:
        """The `last` lines that it was not yet shown, and how many come before them."""
        shown, self._positions[output] = self.position(output), output.position
        lines = output.read(shown[0], last) if shown != output.position else []
        return [text for _, text in lines], lines[0][0] - shown[0] if lines else 0

    def own(self, sessions: list[Session]) -> list[Session]:
        """Its own and the person's. Only if there are none, anyone's."""
        mine = [s for s in sessions if s.scope in self.launches or s.root.info.started_by == "user"]
        return mine or sessions

    def likeliest(self, sessions: list[Session], latest: bool) -> Session:
        """The one that it means when it names none: that which stopped last.

        With `latest`, a start or an exit counts as much as a stop: a session left paused earlier
        must not take the questions that are meant for the program just run.
        """
        sessions = self.own(sessions)
        live = [session for session in sessions if session.state != "exited"]
        if latest and live:
            newest = max(sessions, key=lambda session: session.active_at)
            is_dismissed = newest.close_reason and not newest.failed
            if not is_dismissed and not self._killed_unseen(sessions):
                return newest
        # One that was killed under its eyes is still what it means, until it has heard so.
        live += self._killed_unseen(sessions)
        last = max(live or sessions, key=lambda s: (_stop_number(s) if live else 0, s.active_at))
        # Once one worker is resumed, the caller means the next that waits.
        waiting = [s for s in live if s.scope is last.scope and s.state != "running"]
        return max(waiting, key=_stop_number, default=last)

    def _killed_unseen(self, sessions: list[Session]) -> list[Session]:
        killed = [session for session in sessions if session.close_reason == KILLED]
        return [session for session in killed if session in self.stops and session not in self.ends]


def _stop_number(session: Session) -> int:
    return session.last_stop.number if session.last_stop else 0
