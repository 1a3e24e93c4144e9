"""A page in a browser. Unlike a program it never ends, and it can be asked while it runs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Unbound:
    """Why a breakpoint has no code."""

    why: str
    # Whether it cannot get any, short of another build.
    is_final: bool = False


class Page(ABC):
    @property
    @abstractmethod
    def is_waiting(self) -> bool:
        """Whether a request of its own has yet to be answered."""

    @abstractmethod
    async def until_idle(self) -> None:
        """It has loaded, runs no script and waits for no answer. A timer may yet fire."""

    @abstractmethod
    async def why_unbound(self, path: Path) -> Unbound: ...
