"""Has the bridge record its opening answers before a client first asks.

Codex gives a server one second to list its tools, then begins its turn without them. Starting a
host takes longer than that; answering from the cache does not.
"""

from contextlib import suppress
from queue import Empty, SimpleQueue

from debug_mcp_bridge.client import ENVELOPE
from debug_mcp_bridge.relay import Relay
from debug_mcp_common.errors import UserError
from debug_mcp_common.wire import encode
from debug_mcp_registry import paths
from debug_mcp_registry.control import stop_host
from debug_mcp_registry.places import Place

PATIENCE_SECONDS = 30


def record_opening_answers() -> None:
    """Do it if possible. A failure costs only what this was to save."""
    with suppress(UserError, OSError, Empty):
        workspace = paths.make_private_dir(paths.state_dir() / "warm-up")
        answers: SimpleQueue[bytes] = SimpleQueue()
        relay = Relay(Place(workspace, workspace), "install", "text", answers.put)
        try:
            for number, method in enumerate(["server/discover", "tools/list"]):
                request = {"id": number, "method": method, "params": {"_meta": ENVELOPE}}
                relay.submit(encode({"jsonrpc": "2.0", **request}))
                answers.get(timeout=PATIENCE_SECONDS)
        finally:
            stop_host(paths.workspace_key(workspace))
