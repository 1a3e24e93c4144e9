"""The client's side of the bridge: checks each line, and answers it or queues it for the host."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from debug_mcp_bridge import roots
from debug_mcp_bridge.batch import LAST_VERSION_WITH_BATCHES, Batch
from debug_mcp_bridge.conversation import Conversation
from debug_mcp_bridge.handshake_cache import HandshakeCache
from debug_mcp_bridge.requests import ACKNOWLEDGED, INITIALIZED, LISTEN, Request
from debug_mcp_common import wire
from debug_mcp_registry.places import Place

if TYPE_CHECKING:
    from debug_mcp_bridge.host_sender import HostSender

MOST_QUEUED = 64
WATCH_SECONDS = 1.0


class Relay:
    def __init__(self, place: Place, client: str, format: str, emit: Callable[[bytes], None]):
        self._place, self._client = place, client
        self._conversation = Conversation(format, emit)
        self._cache = HandshakeCache(place.root)
        self._sender: HostSender | None = None
        self._roots = roots.Roots(self._conversation, place, self._move_to, self._forward)
        self._needs_roots = not place.is_workspace
        # The settings under which the client last listed the tools.
        self._listed_under: list[str] | None = None

    def submit(self, line: bytes) -> None:
        """Take one line from the client. Blocks while the host is too far behind."""
        if not (members := self._as_batch(line)):
            self._take(line, None)
        elif len(members) > MOST_QUEUED:
            self.reject(None, wire.INVALID_REQUEST, f"A batch holds up to {MOST_QUEUED} messages.")
        else:
            batch = Batch(len(members), self._conversation.emit)
            for member in members:
                self._take(json.dumps(member).encode() + b"\n", batch)

    def reject(
        self, request_id: wire.RequestId | None, code: int, text: str, batch: Batch | None = None
    ) -> None:
        with self._conversation.changed:
            send = batch.settle if batch else self._conversation.emit
            send(wire.encode(wire.error_response(request_id, code, text)))

    def drain(self, seconds: float) -> None:
        """Wait for the answers still owed."""
        owed = self._conversation.unanswered.values()
        with self._conversation.changed:
            self._conversation.changed.wait_for(lambda: all(r.acknowledged for r in owed), seconds)

    def _as_batch(self, line: bytes) -> list[object]:
        handshake = self._conversation.handshake
        version = handshake and str(handshake.params.get("protocolVersion"))
        with suppress(ValueError, RecursionError):
            if line.startswith(b"[") and version and version <= LAST_VERSION_WITH_BATCHES:
                return list(json.loads(line))
        return []

    def _take(self, line: bytes, batch: Batch | None) -> None:
        conversation, message = self._conversation, wire.decode(line)
        if message is None:
            code = wire.INVALID_REQUEST if batch else wire.PARSE_ERROR
            self.reject(wire.salvage_id(line), code, "Send one JSON object a line.", batch)
        elif "id" in message and type(message["id"]) not in (int, str):
            self.reject(None, wire.INVALID_REQUEST, "An id must be a string or an integer.", batch)
        elif not (isinstance(message.get("method"), str) or message.keys() & {"result", "error"}):
            self.reject(message.get("id"), wire.INVALID_REQUEST, "A request needs a method.", batch)
        else:
            with conversation.changed:
                conversation.changed.wait_for(lambda: len(conversation.outbox) < MOST_QUEUED)
                self._accept(line, message, batch)
                conversation.changed.notify_all()

    def _accept(self, line: bytes, message: wire.Message, batch: Batch | None) -> None:
        if not isinstance(message.get("method"), str):
            self._roots.hear(message)
        elif "id" in message:
            return self._accept_request(Request(line, message, batch))
        else:
            self._accept_notification(Request(line, message))
        return batch.settle() if batch else None

    def _accept_notification(self, notification: Request) -> None:
        cancelled = notification.params.get("requestId")
        if notification.method == "notifications/cancelled" and isinstance(cancelled, int | str):
            self._conversation.cancel(cancelled)
        elif notification.method == roots.CHANGED:
            self._roots.are_known = False
        # The sender finishes each link's handshake itself.
        if self._is_connected() and notification.method != INITIALIZED:
            self._conversation.outbox.append(notification)

    def _accept_request(self, request: Request) -> None:
        conversation = self._conversation
        if request.id in conversation.unanswered:
            self.reject(
                request.id, wire.INVALID_REQUEST, "This id is already in use.", request.batch
            )
            return
        if request.method == "initialize":
            self._begin_again(request)
        elif request.method == "tools/list":
            if self._listed_under is None:
                threading.Thread(target=self._watch_settings, daemon=True).start()
            self._listed_under = self._cache.settings()
        conversation.unanswered[request.id] = request
        if request.is_tool_call and self._needs_roots:
            self._roots.admit(request)
        elif not self._answer_alone(request):
            self._forward(request)

    def _move_to(self, place: Place) -> None:
        self._place, self._cache.root = place, place.root
        if self._sender:
            self._sender.move_to(place)

    def _forward(self, request: Request) -> None:
        conversation = self._conversation
        conversation.outbox.append(request)
        if self._sender is None:
            # Sockets and subprocesses are of no use to a client that never debugs.
            from debug_mcp_bridge.host_sender import HostSender

            self._sender = HostSender(conversation, self._cache, self._place, self._client)

    def _begin_again(self, handshake: Request) -> None:
        """A client that tires of waiting for discovery changes era, which a link cannot do."""
        self._conversation.handshake = handshake
        for abandoned in list(self._conversation.unanswered.values()):
            self._conversation.fail(abandoned, "The client began again with initialize.")
        if self._sender:
            self._sender.disconnect()

    def _answer_alone(self, request: Request) -> bool:
        conversation = self._conversation
        if request.method == "ping" and not request.stateless_version:
            conversation.answer(request, request.result({}))
            return True
        request.cache_key = self._cache.key(request, conversation.handshake)
        if self._is_connected() or not request.cache_key:
            return False
        if (answer := self._cache.play(request.cache_key)) is None:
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
                if (settings := self._cache.settings()) != self._listed_under:
                    self._listed_under = settings
                    self._conversation.announce_other_lists()

    def _is_connected(self) -> bool:
        return self._sender is not None and self._sender.is_connected
