"""Each exception's flight: where it was raised, which calls it left, and where it ended."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

from debug_mcp_daemon.model import Raised
from debug_mcp_daemon.recording.calls import Invocation
from debug_mcp_daemon.recording.showing import Showing
from debug_mcp_daemon.recording.sightings import Sightings
from debug_mcp_daemon.recording.timeline import Failure

_SIGNALS = ("StopIteration", "StopAsyncIteration", "GeneratorExit", "CancelledError")


@dataclass(eq=False)
class Flight:
    # Its first event in each call that it passed, and the last of all.
    events: list[int]
    last: int


class Exceptions:
    def __init__(self, sightings: Sightings, showing: Showing) -> None:
        self._sightings, self._showing, self._timeline = sightings, showing, sightings.timeline

    @cached_property
    def by_event(self) -> dict[int, Flight]:
        found: dict[int, Flight] = {}
        in_the_air: dict[int, Flight] = {}
        for at in self._timeline.raises:
            call, identity = self._timeline.call_of(at), self._timeline.log.payloads[at]
            flight = in_the_air.get(identity)
            is_repeat = flight and self._is_repeat(call, flight.last, at)
            if not (flight and (is_repeat or call.details(at).is_passing)):
                flight = in_the_air[identity] = Flight([], at)
            flight.events += [] if is_repeat else [at]
            found[at], flight.last = flight, at
        return found

    @property
    def flights(self) -> list[Flight]:
        every = dict.fromkeys(self.by_event.values())
        return [one for one in every if not self._timeline.call_of(one.last).is_hidden]

    def of_failure(self, failure: Failure) -> Flight | None:
        """None if it passed no recorded code."""
        call = failure.call
        events = (at for at in reversed(call.events) if call.is_raise(at)) if call else ()
        return next((self.by_event[at] for at in events if at < failure.at), None)

    def cause(self, flight: Flight) -> Flight | None:
        """That of the exception which it was raised from."""
        first, payloads = flight.events[0], self._timeline.log.payloads
        address, raises = self._timeline.call_of(first).details(first).cause, self._timeline.raises
        earlier = reversed(raises[: bisect_left(raises, first)]) if address else ()
        return next((self.by_event[at] for at in earlier if payloads[at] == address), None)

    def escaped(self) -> Failure | None:
        """What ended the latest call and went to code that is not recorded, as a server's 500."""
        timeline = self._timeline
        if timeline.tests or not (timeline.raises and timeline.calls):
            return None
        call, error = timeline.call_of(at := timeline.raises[-1]), self.raised(timeline.raises[-1])
        is_latest = call.left and call.has_raised and timeline.calls[-1].entered < at
        is_unseen = not (call.caller and call.caller.following(at))
        if not (is_latest and is_unseen and call.scope.kind != "expression") or call.is_hidden:
            return None
        message = f"{error.type}: {error.message}".removesuffix(": ")
        return None if error.type in _SIGNALS else Failure("", message, at + 1, call)

    def raised(self, at: int) -> Raised:
        details = self._timeline.call_of(at).details(at)
        kind, message = self._timeline.types.get(details.tag), details.message
        if not isinstance(message, str):
            message = self._showing.text(self._sightings.of_snapshot(message, at), at + 1, 200)
        return Raised(kind.name.rpartition(".")[2] if kind else "exception", message)

    def is_assertion(self, flight: Flight) -> bool:
        return self.raised(flight.last).type in ("AssertionError", "Failed")

    def catch(self, flight: Flight) -> int | None:
        """The next event of the call in which it ended. None if it left the recorded code."""
        return self._timeline.call_of(flight.last).following(flight.last)

    def _is_repeat(self, call: Invocation, earlier: int, at: int) -> bool:
        """One exception is noted by each `try` and `with` of a call that it leaves."""
        line = call.details(at).line
        if self._timeline.call_of(earlier) is not call or call.details(earlier).line != line:
            return False
        while (at := call.previous(at)) > earlier:
            if not call.is_raise(at) and call.site(at).span[0] <= line:
                return False  # a loop has come round, and the address is a new exception's
        return True
