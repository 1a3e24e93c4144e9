"""The client's side of the bridge: checks each line, and answers it or queues it for the host."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from debug_mcp_bridge.conversation import Conversation
from debug_mcp_bridge.recordings import Recordings
from debug_mcp_bridge.requests import ACKNOWLEDGED, INITIALIZED, LISTEN, Request
from debug_mcp_registry import wire
from debug_mcp_registry.places import Place

if TYPE_CHECKING:
    from debug_mcp_bridge.courier import Courier

MOST_QUEUED = 64
WATCH_SECONDS = 1.0


class Relay:
    def __init__(self, place: Place, client: str, format: str, emit: Callable[[bytes], None]):
        self._place, self._client = place, client
        self._conversation = Conversation(format, emit)
        self._recordings = Recordings(place.root)
        self._courier: Courier | None = None
        # The settings under which the client last listed the tools.
        self._listed_under: list[str] | None = None

    def submit(self, line: bytes) -> None:
        """Take one line from the client. Blocks while the host is too far behind."""
        message = wire.decode(line)
        if message is None:
            self.reject(wire.salvage_id(line), wire.PARSE_ERROR, "Send one JSON object a line.")
        elif "id" in message and type(message["id"]) not in (int, str):
            self.reject(None, wire.INVALID_REQUEST, "An id must be a string or an integer.")
        elif isinstance(message.get("method"), str):
            conversation = self._conversation
            with conversation.changed:
                conversation.changed.wait_for(lambda: len(conversation.outbox) < MOST_QUEUED)
                accept = self._accept_request if "id" in message else self._accept_notification
                accept(Request(line, message))
                conversation.changed.notify_all()
        elif "result" not in message and "error" not in message:
            self.reject(message.get("id"), wire.INVALID_REQUEST, "A request needs a method.")

    def reject(self, request_id: wire.RequestId | None, code: int, text: str) -> None:
        with self._conversation.changed:
            self._conversation.emit(wire.encode(wire.error_response(request_id, code, text)))

    def drain(self, seconds: float) -> None:
        """Wait for the answers still owed."""
        owed = self._conversation.unanswered.values()
        with self._conversation.changed:
            self._conversation.changed.wait_for(lambda: all(r.acknowledged for r in owed), seconds)

    def _accept_notification(self, notification: Request) -> None:
        cancelled = notification.params.get("requestId")
        if notification.method == "notifications/cancelled" and isinstance(cancelled, int | str):
            self._conversation.unanswered.pop(cancelled, None)
        # The courier finishes each link's handshake itself.
        if self._is_connected() and notification.method != INITIALIZED:
            self._conversation.outbox.append(notification)

    def _accept_request(self, request: Request) -> None:
        conversation = self._conversation
        if request.id in conversation.unanswered:
            self.reject(request.id, wire.INVALID_REQUEST, "This id is already in use.")
            return
        if request.method == "initialize":
            self._begin_again(request)
        elif request.method == "tools/list":
            if self._listed_under is None:
                threading.Thread(target=self._watch_settings, daemon=True).start()
            self._listed_under = self._recordings.settings()
        conversation.unanswered[request.id] = request
        if self._answer_alone(request):
            return
        conversation.outbox.append(request)
        if self._courier is None:
            # Sockets and subprocesses are of no use to a client that never debugs.
            from debug_mcp_bridge.courier import Courier

            self._courier = Courier(conversation, self._recordings, self._place, self._client)

    def _begin_again(self, handshake: Request) -> None:
        """A client that tires of waiting for discovery changes era, which a link cannot do."""
        self._conversation.handshake = handshake
        for abandoned in list(self._conversation.unanswered.values()):
            self._conversation.fail(abandoned, "The client began again with initialize.")
        if self._courier:
            self._courier.disconnect()

    def _answer_alone(self, request: Request) -> bool:
        conversation = self._conversation
        if request.method == "ping" and not request.stateless_version:
            conversation.answer(request, request.result({}))
            return True
        request.recording = self._recordings.key(request, conversation.handshake)
        if self._is_connected() or not request.recording:
            return False
        if (answer := self._recordings.play(request.recording)) is None:
            return False
        if request.method == LISTEN:
            request.acknowledged = True
            conversation.emit(wire.encode(request.notification(ACKNOWLEDGED, answer)))
        else:
            conversation.answer(request, request.result(answer))
        return True

    def _watch_settings(self) -> None:
        """A host announces a change of mode. While there is none, that falls to us."""
        while True:
            time.sleep(WATCH_SECONDS)
            with self._conversation.changed:
                if self._is_connected():
                    continue
                if (settings := self._recordings.settings()) != self._listed_under:
                    self._listed_under = settings
                    self._conversation.announce_other_lists()

    def _is_connected(self) -> bool:
        return self._courier is not None and self._courier.is_connected
