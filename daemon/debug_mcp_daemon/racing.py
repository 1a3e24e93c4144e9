"""Waiting: for whichever of several things happens first, or until something holds."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from debug_mcp_common.errors import UserError

T = TypeVar("T")


async def first_of(*waits: Callable[[], Awaitable[T]]) -> T:
    """The result, or the error, of whichever finishes first. The others are cancelled."""
    results: list[T] = []
    errors: list[UserError] = []

    async def run(wait: Callable[[], Awaitable[T]]) -> None:
        try:
            results.append(await wait())
        except UserError as error:
            errors.append(error)
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        for wait in waits:
            tasks.start_soon(run, wait)
    if results:
        return results[0]
    await anyio.lowlevel.checkpoint_if_cancelled()
    raise errors[0]


class Changes:
    def __init__(self) -> None:
        self._changed: anyio.Event | None = None

    def notify(self) -> None:
        """Have every `until` look again."""
        if self._changed:
            self._changed.set()
            self._changed = None

    async def until(self, holds: Callable[[], object], seconds: float | None = None) -> bool:
        with anyio.move_on_after(seconds):
            while not holds():
                self._changed = self._changed or anyio.Event()
                await self._changed.wait()
        return bool(holds())
