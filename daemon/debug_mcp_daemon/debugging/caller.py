"""Who is asking."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Caller:
    # The same across one client's reconnects, so that it is not told twice what it has seen.
    id: str
    directory: Path
    # Programs run with this environment. It holds secrets: it is never logged or stored.
    env: Mapping[str, str] = field(repr=False)
    format: Literal["text", "json"] = "text"


class PerCaller(Generic[T]):
    """Remembers one thing for each of the most recent callers."""

    LIMIT = 64

    def __init__(self) -> None:
        self._items: dict[str, T] = {}

    def get(self, caller: str) -> T | None:
        return self._items.get(caller)

    def set(self, caller: str, item: T) -> None:
        self._items.pop(caller, None)
        self._items[caller] = item
        if len(self._items) > self.LIMIT:
            del self._items[next(iter(self._items))]
