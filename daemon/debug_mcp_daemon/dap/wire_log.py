"""DAP traffic in the host's log, while the setting `log_dap` is on."""

import json
import logging
from typing import Any

from debug_mcp_daemon import Json
from debug_mcp_daemon.safety.secrets import MASK, mask

MAX_CHARS = 2000
MAX_ITEMS = 50
# Out of their context, the program's values cannot be told from its secrets. So text is logged
# only under these keys, none of which holds a value.
_SHOWN = {
    *("type", "command", "event", "reason", "category", "context", "request", "mode", "filters"),
    *("path", "program", "cwd", "name", "message", "condition", "hitCondition", "logMessage"),
}
# In these, even a `message` or a `name` may quote the program.
_QUOTING = ("evaluate", "exceptionInfo", "process", "setExpression", "setVariable", "variables")

log = logging.getLogger(__name__)


def switch(on: bool) -> None:
    if on != log.isEnabledFor(logging.DEBUG):
        log.setLevel(logging.DEBUG if on else logging.INFO)


def record(label: str, arrow: str, message: Json) -> None:
    if label and log.isEnabledFor(logging.DEBUG):
        quotes = message.get("command", message.get("event")) in _QUOTING
        shown = _SHOWN - {"message", "name"} if quotes else _SHOWN
        text = json.dumps(_masked(message, shown), ensure_ascii=False)
        cut = f"... ({len(text) - MAX_CHARS} more characters)" * (len(text) > MAX_CHARS)
        log.debug("%s %s %s%s", label, arrow, text[:MAX_CHARS], cut)


def _masked(item: Any, shown: set[str], key: str = "") -> Any:
    if isinstance(item, dict) and key != "env":
        return {name: _masked(inner, shown, name) for name, inner in item.items()}
    if isinstance(item, list):
        rest = ["..."] * (len(item) > MAX_ITEMS)
        return [_masked(inner, shown, key) for inner in item[:MAX_ITEMS]] + rest
    if isinstance(item, str) and key in shown:
        return mask(item[: 2 * MAX_CHARS])
    return MASK if isinstance(item, str | dict) and item not in ("true", "false") else item
