"""What the bridge owes its client. Every answer goes through here, so none is given twice."""

import json
import threading
from collections import deque
from collections.abc import Callable

from debug_mcp_bridge.requests import LIST_CHANGES, Request, part
from debug_mcp_common.wire import Message, RequestId, encode


class Conversation:
    """Shared by the bridge's threads, which hold `changed` to use it."""

    def __init__(self, format: str, emit: Callable[[bytes], None]) -> None:
        self.format = format
        self.emit = emit
        self.changed = threading.Condition()
        self.unanswered: dict[RequestId | None, Request] = {}
        self.outbox: deque[Request] = deque()
        self.handshake: Request | None = None

    def owes(self, request: Request) -> bool:
        return self.unanswered.get(request.id) is request

    def subscriptions(self) -> list[Request]:
        return [request for request in self.unanswered.values() if request.acknowledged]

    def announce_other_lists(self) -> None:
        for name, method in LIST_CHANGES.items():
            if self.handshake:
                self.emit(encode({"jsonrpc": "2.0", "method": method}))
            for request in self.subscriptions():
                if part(request.params, "notifications").get(name):
                    self.emit(encode(request.notification(method, {})))

    def answer(self, request: Request, answer: Message | bytes) -> None:
        if self.owes(request):
            del self.unanswered[request.id]
            send = request.batch.settle if request.batch else self.emit
            send(answer if isinstance(answer, bytes) else encode(answer))

    def cancel(self, request_id: RequestId) -> None:
        if (request := self.unanswered.pop(request_id, None)) and request.batch:
            request.batch.settle()

    def fail(self, request: Request, text: str) -> None:
        if request.is_tool_call and self.format == "json":
            text = json.dumps({"error": text})
        self.answer(request, request.failure(text))
