"""Several requests on one line, which are answered on one line."""

from collections.abc import Callable

# Later versions of MCP took batches out.
LAST_VERSION_WITH_BATCHES = "2025-03-26"


class Batch:
    def __init__(self, size: int, emit: Callable[[bytes], None]) -> None:
        self._unsettled, self._emit = size, emit
        self._answers: list[bytes] = []

    def settle(self, answer: bytes = b"") -> None:
        """Once for each member. A notification has no answer, nor has a cancelled request."""
        self._answers += [answer.strip()] if answer else []
        self._unsettled -= 1
        if self._answers and not self._unsettled:
            self._emit(b"[" + b",".join(self._answers) + b"]\n")
