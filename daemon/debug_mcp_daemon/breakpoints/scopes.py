"""The one owner of breakpoints: the workspace's, and those that belong to a launch."""

from collections.abc import Iterable, Iterator
from weakref import WeakSet

from debug_mcp_daemon.breakpoints.anchors import anchored
from debug_mcp_daemon.breakpoints.store import BreakpointStore
from debug_mcp_daemon.model import Breakpoint


class Scope:
    """A launch's own breakpoints, which its children and its restarts share."""

    def __init__(self) -> None:
        self._by_id: dict[int, Breakpoint] = {}

    def __iter__(self) -> Iterator[Breakpoint]:
        return iter(list(self._by_id.values()))


class Breakpoints:
    def __init__(self, store: BreakpointStore) -> None:
        self.store = store
        self._scopes: WeakSet[Scope] = WeakSet()

    def open_scope(self, breakpoints: Iterable[Breakpoint] = ()) -> Scope:
        self._scopes.add(scope := Scope())
        for breakpoint in breakpoints:
            self.put(breakpoint, scope)
        return scope

    def put(self, breakpoint: Breakpoint, scope: Scope | None = None) -> None:
        """Replace the one with its id, wherever that is, or add it to `scope` or the workspace."""
        breakpoint.id = breakpoint.id or self.store.new_id()
        if scope := next((each for each in self._scopes if breakpoint.id in each._by_id), scope):
            breakpoint.scoped, scope._by_id[breakpoint.id] = True, anchored(breakpoint)
        else:
            self.store.put(breakpoint)

    def remove(self, ids: Iterable[int]) -> None:
        self.store.remove(gone := set(ids))
        for scope in self._scopes:
            for id in gone:
                scope._by_id.pop(id, None)
