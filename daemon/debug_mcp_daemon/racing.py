"""Waiting for whichever of several things happens first."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio

from debug_mcp_registry.errors import UserError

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
