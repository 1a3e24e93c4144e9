"""Tells a client that has no host yet when the settings, and so perhaps its tools, have changed."""

import threading
import time
from collections.abc import Callable

from debug_mcp_bridge.conversation import Conversation
from debug_mcp_bridge.recordings import Recordings

POLL_SECONDS = 1.0


class SettingsWatch:
    def __init__(
        self, conversation: Conversation, recordings: Recordings, has_host: Callable[[], bool]
    ) -> None:
        self._conversation = conversation
        self._recordings = recordings
        self._has_host = has_host
        # The settings under which the client last listed the tools.
        self._listed_under: list[str] | None = None

    def note_listing(self) -> None:
        if self._listed_under is None:
            threading.Thread(target=self._watch_forever, daemon=True).start()
        self._listed_under = self._recordings.settings()

    def _watch_forever(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            with self._conversation.changed:
                if self._has_host():  # which announces changes itself
                    continue
                if (settings := self._recordings.settings()) != self._listed_under:
                    self._listed_under = settings
                    self._conversation.announce_other_lists()
