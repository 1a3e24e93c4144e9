"""Asks a client that was started outside any workspace which folders it has open."""

import itertools
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from debug_mcp_bridge.conversation import Conversation
from debug_mcp_bridge.requests import Request, part
from debug_mcp_common.errors import BadInput
from debug_mcp_common.wire import Message, encode
from debug_mcp_registry.places import Place, place_at

CHANGED = "notifications/roots/list_changed"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
KEY = "debug-mcp/roots"
QUESTION = {"method": "roots/list"}
ANSWER_SECONDS = 5.0
MOST_HELD = 256


class Roots:
    """Stands before the tool calls. Its user holds the conversation's lock."""

    def __init__(
        self,
        conversation: Conversation,
        start: Place,
        move_to: Callable[[Place], None],
        forward: Callable[[Request], None],
    ) -> None:
        self._conversation, self._move_to, self._forward = conversation, move_to, forward
        self._start = self._place = start
        # Of the handshake era, where the server sends a request of its own.
        self.are_known = False
        self._ids = (f"{KEY}/{number}" for number in itertools.count(1))
        self._asked: str | None = None
        self._held: list[Request] = []

    def admit(self, call: Request) -> None:
        """Forward the call once its workspace is known."""
        if call.stateless_version:
            return self._admit_stateless(call)
        handshake = self._conversation.handshake
        if self.are_known or not (handshake and "roots" in part(handshake.params, "capabilities")):
            return self._forward(call)
        if len(self._held) >= MOST_HELD:
            return self._conversation.fail(call, "Too many calls await the answer to roots/list.")
        self._held.append(call)
        return self._ask() if len(self._held) == 1 else None

    def hear(self, response: Message) -> None:
        if self._asked and response.get("id") == self._asked:
            self._take(part(response, "result"))
            self.are_known = self._place.is_workspace
            self._release()

    def _admit_stateless(self, call: Request) -> None:
        """Nothing tells of a change in this era, so each call asks, and is then made again."""
        if KEY in (answers := part(call.params, "inputResponses")):
            self._take(part(answers, KEY))
        elif "roots" in part(part(call.params, "_meta"), CAPABILITIES_KEY):
            question = {"resultType": "input_required", "inputRequests": {KEY: QUESTION}}
            return self._conversation.answer(call, call.result(question))
        return self._forward(call)

    def _ask(self) -> None:
        asked = self._asked = next(self._ids)
        self._conversation.emit(encode({"jsonrpc": "2.0", "id": asked, **QUESTION}))

        def give_up() -> None:
            with self._conversation.changed:
                if self._asked == asked:
                    self._release()
                    self._conversation.changed.notify_all()

        threading.Timer(ANSWER_SECONDS, give_up).start()

    def _release(self) -> None:
        held, self._held = self._held, []
        for call in held:
            self._forward(call)

    def _take(self, answer: Message) -> None:
        """The first root that is a workspace, unless the one in use is still among them."""
        roots = answer.get("roots")
        places = [*filter(None, map(_workspace_of, roots if isinstance(roots, list) else []))]
        places = places or [self._start]
        if self._place not in places:
            self._place = places[0]
            self._move_to(self._place)


def _workspace_of(root: object) -> Place | None:
    uri = root.get("uri") if isinstance(root, dict) else None
    with suppress(BadInput, ValueError):
        if isinstance(uri, str) and (path := path_of(uri)):
            place = place_at(path)
            return place if place.is_workspace else None
    return None


def path_of(uri: str, platform: str = sys.platform) -> str | None:
    """None unless it names a file by a path that this machine can open."""
    from urllib.parse import unquote_to_bytes, urlsplit  # kept off the start-up path

    parts = urlsplit(uri)
    path, is_local = os.fsdecode(unquote_to_bytes(parts.path)), parts.netloc in ("", "localhost")
    if parts.scheme != "file" or not path.startswith("/"):
        return None
    if platform == "win32":
        return re.sub(r"^/(?=\w:)", "", path) if is_local else f"//{parts.netloc}{path}"
    return path if is_local else None
