"""The host's side of the bridge: delivers requests across any number of host restarts.

The sender thread alone connects, writes and settles a lost link. Each link has a receiver thread.
A link is made only when a request needs one, so a host that was stopped stays stopped.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from debug_mcp_bridge.conversation import Conversation
from debug_mcp_bridge.handshake_cache import HandshakeCache
from debug_mcp_bridge.requests import (
    ACKNOWLEDGED,
    INITIALIZED,
    SUBSCRIPTION_KEY,
    Request,
    part,
)
from debug_mcp_common.errors import UserError
from debug_mcp_common.wire import GOODBYE, Message, RequestId, decode, encode
from debug_mcp_registry.finder import HostFinder
from debug_mcp_registry.host_connection import HostConnection
from debug_mcp_registry.places import Place

MOST_DELIVERIES = 5
LAST_WORDS_SECONDS = 1.0
REPLAY_ID = "debug-mcp/replay"
FINISH_HANDSHAKE = encode({"jsonrpc": "2.0", "method": INITIALIZED})


class Trip:
    """One link, and what became of the requests that were sent over it."""

    def __init__(self, link: HostConnection, serves_tools: bool) -> None:
        self.link = link
        self.serves_tools = serves_tools
        self.over = False
        self.drained = threading.Event()
        self.last_written: Request | None = None
        self.last_was_unread = False
        # From the host's goodbye. Without one, it may have begun any request.
        self.unfinished: list[RequestId] | None = None
        self.why_over: str | None = None
        self.may_return = True

    def may_have_begun(self, request: Request) -> bool:
        if self.unfinished is not None:
            return request.id in self.unfinished
        return not (self.last_was_unread and request is self.last_written)


class HostSender:
    def __init__(
        self, conversation: Conversation, cache: HandshakeCache, place: Place, client: str
    ) -> None:
        self._conversation = conversation
        self._cache = cache
        self._client = client
        self._trip: Trip | None = None
        self.move_to(place)
        _start_thread(self._send_forever)

    @property
    def is_connected(self) -> bool:
        return self._trip is not None and not self._trip.over

    def move_to(self, place: Place) -> None:
        self._in_workspace = place.is_workspace
        self._finder = HostFinder(place, self._client, self._conversation.format)
        if self._trip:
            self._trip.why_over = "the client's roots changed"
        self.disconnect()

    def disconnect(self) -> None:
        if self._trip:
            self._trip.over = True
            self._trip.link.hang_up()

    def _send_forever(self) -> None:
        while True:
            with self._conversation.changed:
                self._conversation.changed.wait_for(self._has_work)
                trip, request = self._trip, self._take_request()
            if trip and request:
                self._deliver(trip, request)
            elif trip:
                self._settle(trip)
            else:
                self._connect()

    def _has_work(self) -> bool:
        conversation, outbox = self._conversation, self._conversation.outbox
        while outbox and not conversation.owes(outbox[0]):
            if outbox[0].id is None and self.is_connected:
                break
            outbox.popleft()  # cancelled, or a notification for a host that has gone
            conversation.changed.notify_all()
        return bool(outbox or (self._trip and self._trip.over))

    def _take_request(self) -> Request | None:
        trip, outbox = self._trip, self._conversation.outbox
        if trip and not trip.over and outbox[0].is_tool_call and not trip.serves_tools:
            self.disconnect()
        if not self.is_connected:
            return None
        request = outbox.popleft()
        request.in_flight = True
        request.deliveries += 1
        self._conversation.changed.notify_all()
        return request

    def _connect(self) -> None:
        conversation = self._conversation
        with conversation.changed:
            finder = self._finder
            for_tools = self._in_workspace or conversation.outbox[0].is_tool_call
        try:
            trip = Trip(finder.connect(for_tools), for_tools)
        except UserError as error:
            with conversation.changed:
                for request in conversation.outbox if finder is self._finder else ():
                    if self._in_workspace or request.is_tool_call == for_tools:
                        conversation.fail(request, str(error))
                conversation.changed.notify_all()
            return
        with conversation.changed:
            if finder is not self._finder:  # the client has moved meanwhile
                trip.link.close()
                return
            self._trip = trip
            replay = self._replay()
            if self._cache.retract(trip.link.host):
                conversation.announce_other_lists()
        _start_thread(lambda: self._receive(trip))
        with suppress(OSError):  # the receiver will see that the host has gone
            trip.link.send(replay)

    def _replay(self) -> bytes:
        """What brings a new link to where the client believes it is."""
        handshake = self._conversation.handshake
        if handshake and not self._conversation.owes(handshake):
            again = {"jsonrpc": "2.0", "id": REPLAY_ID, "method": handshake.method}
            return encode({**again, "params": handshake.params}) + FINISH_HANDSHAKE
        return b"".join(request.line for request in self._conversation.subscriptions())

    def _deliver(self, trip: Trip, request: Request) -> None:
        trip.last_written = request
        try:
            trip.link.send(request.line)
        except OSError:  # a host acts only on whole lines, so it has not seen this one
            trip.last_was_unread = trip.over = True
        if request.method == "initialize":
            with suppress(OSError):
                trip.link.send(FINISH_HANDSHAKE)

    def _settle(self, trip: Trip) -> None:
        """Send again whatever can do no harm twice, and fail the rest."""
        trip.drained.wait(LAST_WORDS_SECONDS)
        trip.link.hang_up()
        trip.drained.wait()
        conversation = self._conversation
        with conversation.changed:
            self._trip = None
            trip.link.close()
            for request in reversed(list(conversation.unanswered.values())):
                was_in_flight, request.in_flight = request.in_flight, False
                if request.acknowledged or not was_in_flight:
                    continue
                risky = request.is_tool_call and trip.may_have_begun(request)
                if risky or request.deliveries >= MOST_DELIVERIES:
                    harmless = trip.link.host.get("read_only_tools", [])
                    conversation.fail(request, request.interruption(harmless, trip.why_over))
                else:
                    conversation.outbox.appendleft(request)
            conversation.changed.notify_all()

    def _receive(self, trip: Trip) -> None:
        changed = self._conversation.changed
        try:
            while line := trip.link.read_line():
                if message := decode(line):
                    with changed:
                        self._handle(trip, line, message)
                        changed.notify_all()
        except ConnectionResetError:
            # Linux reports this only if the host died with bytes unread, which end our last line.
            trip.last_was_unread |= sys.platform == "linux"
        except OSError:
            pass
        finally:
            with changed:
                self._finder.note_loss(trip.why_over, trip.may_return)
                trip.over = True
                trip.drained.set()
                changed.notify_all()

    def _handle(self, trip: Trip, line: bytes, message: Message) -> None:
        conversation, params = self._conversation, part(message, "params")
        method = message.get("method")
        if method == GOODBYE:
            trip.unfinished, trip.why_over = params["unfinished"], params.get("reason")
            trip.may_return = params.get("may_return", True)
        elif method == ACKNOWLEDGED:
            request = conversation.unanswered.get(part(params, "_meta").get(SUBSCRIPTION_KEY))
            if request and not request.acknowledged:
                request.acknowledged = True
                self._record(trip, request, params)
                conversation.emit(line)
        elif method:
            conversation.emit(line)
        elif request := conversation.unanswered.get(message.get("id")):
            if "result" in message and not request.acknowledged:
                self._record(trip, request, message["result"])
            conversation.answer(request, line)

    def _record(self, trip: Trip, request: Request, answer: Message) -> None:
        # The key differs if the settings changed while the host was answering.
        key = request.cache_key
        if key and key == self._cache.key(request, self._conversation.handshake):
            self._cache.record(key, answer, trip.link.host)


def _start_thread(work: Callable[[], None]) -> None:
    def run() -> None:
        try:
            work()
        except Exception as error:  # without this thread, the client would wait for ever
            sys.excepthook(type(error), error, error.__traceback__)
            os._exit(1)

    threading.Thread(target=run, daemon=True).start()
