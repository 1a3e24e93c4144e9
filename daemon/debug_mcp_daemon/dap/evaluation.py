"""A caller's evaluation, which may never end."""

from collections.abc import Awaitable, Callable

import anyio
from anyio.abc import TaskGroup

from debug_mcp_common.errors import Disconnected, TimedOut
from debug_mcp_daemon.dap.client import is_evaluating
from debug_mcp_daemon.dap.connection import CLOSED
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Value

INTERRUPT_SECONDS = 2.0


async def evaluate_within(
    seconds: float,
    text: str,
    run: Callable[[], Awaitable[Value]],
    values: DapValues,
    tasks: TaskGroup,
) -> Value:
    """It runs in the session's `tasks`, so that its end is noticed however late that comes."""
    client, done = values.client, anyio.Event()
    outcome: Value | Exception = Disconnected(CLOSED)
    client.require("evaluate")

    async def evaluate() -> None:
        nonlocal outcome
        is_evaluating.set(True)
        try:
            outcome = await run()
        except Exception as error:
            outcome = error
        finally:
            client.busy = None
            done.set()

    async def interrupt() -> None:
        is_evaluating.set(True)
        with anyio.move_on_after(INTERRUPT_SECONDS), tolerated():
            await values.interrupt()

    tasks.start_soon(evaluate)
    with anyio.move_on_after(seconds):
        await done.wait()
    if done.is_set():
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
    client.busy = (
        f"{text[:80]!r} is still running after {seconds:g} s, and {client.info.adapter} cannot "
        "interrupt it. Until it ends, only restart_debugging and stop_debugging work."
    )
    tasks.start_soon(interrupt)
    with anyio.move_on_after(INTERRUPT_SECONDS):
        await done.wait()
    if isinstance(outcome, Value):
        return outcome
    raise TimedOut(client.busy or f"It ran for over {seconds:g} s, and was interrupted.")
