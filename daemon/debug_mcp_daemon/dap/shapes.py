"""The form of the messages that the host reads. Checked on arrival, they can be trusted after."""

from typing import Any

from debug_mcp_common.errors import BadInput

_BREAKPOINT = {"id": int, "line": int, "message": str}
_SOURCE = {"path": str, "presentationHint": str, "sourceReference": int}
_FRAME = {
    "id!": int,
    "name": str,
    "line": int,
    "column": int,
    "source": _SOURCE,
    "presentationHint": str,
}
_VALUE = {"value": str, "type": str, "variablesReference": int, "indexedVariables": int}
_BOUND = {"breakpoints": [_BREAKPOINT]}
# By command or event. A key that ends in ! is required; any other may be absent or null.
_BODIES: dict[str, Any] = {
    "initialize": {"exceptionBreakpointFilters": [{"filter!": str}]},
    **dict.fromkeys(("setBreakpoints", "setFunctionBreakpoints", "setDataBreakpoints"), _BOUND),
    "threads": {"threads": [{"id!": int, "name": str}]},
    "stackTrace": {"stackFrames": [_FRAME]},
    "scopes": {"scopes": [{"name!": str, "variablesReference": int}]},
    "variables": {"variables": [{"name!": str} | _VALUE]},
    "evaluate": {"result": str} | _VALUE,
    "source": {"content": str},
    "exceptionInfo": {"details": {"innerException": [{}]}},
    "stopped": {"threadId": int, "reason": str, "hitBreakpointIds": [int], "description": str},
    "output": {"output": str},
    "breakpoint": {"breakpoint": _BREAKPOINT},
    "process": {"systemProcessId": int},
    "capabilities": {"capabilities": {}},
    "exited": {"exitCode": int},
}


def check(name: str, body: object) -> None:
    if problem := _misfit(body, _BODIES.get(name, {}), "body"):
        raise BadInput(f"the debugger's {name} message is not valid DAP: {problem}")


def _misfit(item: Any, shape: Any, path: str) -> str | None:
    if not issubclass(type(item), shape if isinstance(shape, type) else type(shape)):
        return f"{path} is {'missing or null' if item is None else f'{item!r:.60}'}"
    parts = []
    if isinstance(shape, list):
        parts = [(inner, shape[0], f"{path}[{index}]") for index, inner in enumerate(item)]
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            if (value := item.get(name := key.rstrip("!"))) is not None or name != key:
                parts.append((value, inner, f"{path}.{name}"))
    return next(filter(None, (_misfit(*part) for part in parts)), None)
