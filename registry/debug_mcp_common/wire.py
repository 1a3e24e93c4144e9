"""What a host and its clients say to each other around MCP's own messages.

All of it is one JSON object a line. The client opens with a hello, whose `purpose` is `serve`,
`dap`, `window`, `status` or `stop`. The host answers with its status or with `refused`, or just
hangs up to send the client back to the registry. After `serve`, JSON-RPC flows until the host says
goodbye. After `dap` the Debug Adapter Protocol does, and after `window` the extension's messages.
"""

import json
import re
from typing import Any

PROTOCOL = 1
# Names the requests that the host began and did not finish. It never saw the other unanswered ones.
GOODBYE = "debug-mcp/goodbye"
PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603
MEGABYTE = 1 << 20
# How much of each end of an unreadable line is searched for its id.
EDGE_BYTES = 512

Message = dict[str, Any]
RequestId = int | str

_SCALAR = rb'(?:-?\d+|"(?:[^"\\]|\\.)*")'
_MEMBER = rb'\s*"\w+"\s*:\s*' + _SCALAR + rb"\s*"
_ID = rb'\s*"id"\s*:\s*(' + _SCALAR + rb")\s*"


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def decode(line: bytes) -> Message | None:
    """The object on this line, or None if it holds anything else."""
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return message if isinstance(message, dict) else None


def error_response(request_id: RequestId | None, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def salvage_id(line: bytes) -> RequestId | None:
    """The id of a request too long or broken to parse. It stands before or after the params."""
    found = re.match(rb"\s*\{(?:" + _MEMBER + rb",)*?" + _ID + rb"[,}]", line[:EDGE_BYTES])
    found = found or re.search(rb"," + _ID + rb"(?:," + _MEMBER + rb")*\}\s*$", line[-EDGE_BYTES:])
    wrapped = found and decode(b'{"id":%b}' % found[1])
    return wrapped["id"] if wrapped else None
