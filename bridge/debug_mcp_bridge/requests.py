"""A client's request, and the answers that the bridge itself may give to it."""

from debug_mcp_bridge.batch import Batch
from debug_mcp_common.wire import INTERNAL_ERROR, Message, RequestId, error_response

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"
LISTEN = "subscriptions/listen"
ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
INITIALIZED = "notifications/initialized"
# Each notification, by the name under which a stateless client subscribes to it.
LIST_CHANGES = {
    "toolsListChanged": "notifications/tools/list_changed",
    "promptsListChanged": "notifications/prompts/list_changed",
}


class Request:
    """A request, or a notification if `id` is None."""

    def __init__(self, line: bytes, message: Message, batch: Batch | None = None) -> None:
        self.line, self.batch = line, batch
        self.id: RequestId | None = message.get("id")
        self.method: str = message["method"]
        self.params = part(message, "params")
        # Only the stateless era names its protocol version in every request.
        self.stateless_version = part(self.params, "_meta").get(VERSION_KEY)
        self.is_tool_call = self.method == "tools/call"
        self.in_flight = False
        self.deliveries = 0
        self.acknowledged = False
        # Where the host's answer is to be recorded, if it is to an opening request.
        self.cache_key: str | None = None

    def result(self, result: Message) -> Message:
        return {"jsonrpc": "2.0", "id": self.id, "result": result}

    def failure(self, text: str) -> Message:
        """A tool's failure goes in a result, where the model gets to read it."""
        if not self.is_tool_call:
            return error_response(self.id, INTERNAL_ERROR, text)
        result: Message = {"content": [{"type": "text", "text": text}], "isError": True}
        if self.stateless_version:
            result["resultType"] = "complete"
        return self.result(result)

    def interruption(self, read_only_tools: list[str], reason: str | None) -> str:
        """`reason` is the host's own, if it gave one. Which sessions are left is not known here."""
        name = self.params.get("name") if self.is_tool_call else self.method
        if not self.is_tool_call:
            advice = "See `debug-mcp logs`."
        elif name in read_only_tools:
            advice = "It only reads, so it is safe to repeat."
        else:
            advice = "It may have taken effect, so it is not safe to repeat: check get_state first."
        cause = f": {reason}" if reason else ""
        return f"Lost the host during {name}{cause}. {advice}"

    def notification(self, method: str, params: Message) -> Message:
        """A notification on the subscription that this request opened."""
        tagged = {**params, "_meta": {**part(params, "_meta"), SUBSCRIPTION_KEY: self.id}}
        return {"jsonrpc": "2.0", "method": method, "params": tagged}


def part(message: Message, key: str) -> Message:
    value = message.get(key)
    return value if isinstance(value, dict) else {}
