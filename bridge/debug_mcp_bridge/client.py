"""A blocking client for commands, with all of the bridge's care over restarts."""

import itertools
import json
from queue import SimpleQueue

from debug_mcp_bridge.relay import Relay
from debug_mcp_bridge.requests import VERSION_KEY
from debug_mcp_common.errors import Refused
from debug_mcp_common.wire import Message, encode
from debug_mcp_registry.places import Place

ENVELOPE = {VERSION_KEY: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


class Client:
    def __init__(self, place: Place, client: str, format: str = "text") -> None:
        self._answers: SimpleQueue[bytes] = SimpleQueue()
        self._ids = itertools.count(1)
        self._relay = Relay(place, client, format, self._answers.put)

    def tools(self) -> list[Message]:
        return list(self._request("tools/list", {})["tools"])

    def call(self, name: str, arguments: Message) -> tuple[str, bool]:
        """The tool's reply, and whether it is an error."""
        result = self._request("tools/call", {"name": name, "arguments": arguments})
        return result["content"][0]["text"], result.get("isError", False)

    def _request(self, method: str, params: Message) -> Message:
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method}
        self._relay.submit(encode({**request, "params": {**params, "_meta": ENVELOPE}}))
        while "method" in (response := json.loads(self._answers.get())):
            pass
        if "error" in response:
            raise Refused(response["error"]["message"])
        return dict(response["result"])
