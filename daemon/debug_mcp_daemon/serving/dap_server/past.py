"""Variables in a recording, where there is no debugger to hand out references to them."""

from dataclasses import replace

from debug_mcp_common.errors import BadInput, Refused
from debug_mcp_daemon import Json, valuepath
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Query, Stop, Value, Values

MOST_CHILDREN = 1000
MOST_REFERENCES = 100_000


class PastValues:
    def __init__(self) -> None:
        self._stop: Stop | None = None
        # A reference is a place in this list, from 1. It lasts for one stop.
        self._opened: list[tuple[Frame, Query]] = []

    async def answer(self, values: Values, stop: Stop, command: str, arguments: Json) -> Json:
        if stop is not self._stop:
            self._stop, self._opened = stop, []
        frame = next((f for f in stop.frames if f.id == arguments.get("frameId")), stop.frames[0])
        match command, arguments:
            case "scopes", _:
                return {"scopes": [self._scope(frame, name) for name in await values.scopes(frame)]}
            case "variables", {"variablesReference": int(at)} if 0 < at <= len(self._opened):
                return {"variables": await self._children(values, *self._opened[at - 1])}
            case "evaluate", {"expression": str(text)}:
                value, query = await values.evaluate(frame, text), None
                with tolerated():  # unless it is a path, it cannot be opened
                    query = Query(path=valuepath.parse(text))
                    value.children = (await values.read(frame, query)).children
                shown = self._variable(value, frame, query)
                return {"result": shown.pop("value")} | shown
            case "variables" | "evaluate", _:
                raise BadInput(f"This {command} request names nothing at this stop.")
        raise Refused("This is the past, which can only be read.")

    async def _children(self, values: Values, frame: Frame, query: Query) -> list[Json]:
        # Two levels, to tell which of the children can be opened in turn.
        parent = await values.read(frame, replace(query, depth=2, count=MOST_CHILDREN))
        return [
            self._variable(child, frame, replace(query, path=[*query.path, child.name]))
            for child in parent.children or []
        ]

    def _scope(self, frame: Frame, name: str) -> Json:
        reference = self._refer(frame, Query(name))
        return {"name": name.title(), "variablesReference": reference, "expensive": False}

    def _variable(self, value: Value, frame: Frame, query: Query | None) -> Json:
        reference = self._refer(frame, query) if value.children and query else 0
        shown = {"name": value.name, "value": value.value, "variablesReference": reference}
        return shown | ({"type": value.type} if value.type else {})

    def _refer(self, frame: Frame, query: Query) -> int:
        if len(self._opened) >= MOST_REFERENCES:
            return 0
        self._opened.append((frame, query))
        return len(self._opened)
