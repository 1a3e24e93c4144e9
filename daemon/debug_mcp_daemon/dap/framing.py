"""DAP messages to and from bytes: a Content-Length header, a blank line, then JSON."""

import json
import re
from collections.abc import Iterator

from debug_mcp_common.errors import BadInput, UserError
from debug_mcp_daemon import Json

MAX_HEADER_BYTES = 64 << 10
MAX_MESSAGE_BYTES = 32 << 20

# Searched for, not matched: some adapters print a banner on the same stream.
_HEADER = re.compile(rb"content-length: *(\d{1,12})\r\n(?:[^\r\n]+\r\n)*\r\n", re.IGNORECASE)


def encode(message: Json) -> bytes:
    body = json.dumps(message, separators=(",", ":")).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class Decoder:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> Iterator[Json]:
        """The messages that this chunk completes."""
        self._buffer += chunk
        while header := _HEADER.search(self._buffer, 0, MAX_HEADER_BYTES):
            length = int(header[1])
            if length > MAX_MESSAGE_BYTES:
                raise BadInput(f"the debugger sent a message of {length} bytes, over the limit")
            end = header.end() + length
            if len(self._buffer) < end:
                return
            body = self._buffer[header.end() : end]
            del self._buffer[:end]
            yield _parse(body.decode(errors="replace"))
        if len(self._buffer) >= MAX_HEADER_BYTES:
            raise _not_dap(self._buffer.decode(errors="replace"))


def _parse(text: str) -> Json:
    try:
        message = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise _not_dap(text) from None
    if not isinstance(message, dict):
        raise _not_dap(text)
    return message


def _not_dap(text: str) -> UserError:
    return BadInput(f"the debugger sent something that is not DAP: {text[:80]!r}")


def response_to(request: Json) -> Json:
    echo = {"request_seq": request.get("seq"), "command": request.get("command")}
    return {"type": "response", **echo, "success": True}


def refusal(request: Json, message: str) -> Json:
    """Some editors show a failed request's message, and Helix shows only its body."""
    body = {"error": {"format": message, "id": 1}}
    return response_to(request) | {"success": False, "message": message, "body": body}
