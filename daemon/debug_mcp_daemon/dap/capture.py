"""Everything that a stop's report shows, read while the program waits."""

from functools import partial

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.dap.client import Client
from debug_mcp_daemon.dap.stepping import Step
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Stop, Value, Values, short_name
from debug_mcp_daemon.model.folding import runs
from debug_mcp_daemon.model.program import stop_numbers

RUNAWAY_FRAMES = 50


class StopReader:
    """What cannot be read is left out: the stop is still worth reporting."""

    def __init__(self, client: Client, values: Values) -> None:
        self._client, self._values = client, values
        self._thread_names: dict[int, str] = {}
        self._task: str | None = None

    def forget_threads(self) -> None:
        self._thread_names = {}

    async def first_thread(self) -> int:
        return next(iter(await self._threads()), 0)

    async def stack(self, thread: int) -> list[Frame]:
        with tolerated():
            return await self._client.stack(thread)
        return []

    async def complete(self, stop: Stop, step: Step | None) -> None:
        if not stop.frames:
            stop.problem = "the debugger gave no stack for this thread"
        else:
            with tolerated():
                stop.outline = partial(self._client.outline, stop.frames[0])
                stop.exception = stop.exception or self._client.catching(stop.frames)
                await self._read_values(stop, step)
        if await self.first_thread() != stop.thread:
            stop.thread_name = self._thread_names.get(stop.thread, "")
        if step and step.thread != stop.thread:
            stop.overtook = f"thread {step.thread}"
        elif step and stop.reason != "step" and self._task and stop.task not in (self._task, None):
            stop.overtook = f"task {self._task}"
        stop.is_contended = self._client.is_contended
        stop.number, self._task = next(stop_numbers), stop.task

    async def _read_values(self, stop: Stop, step: Step | None) -> None:
        try:
            found = await self._values.locals(stop.frames[stop.focus])
        except UserError as error:
            stop.problem = f"its locals could not be read: {str(error)[:300]}"
            return
        stop.locals, stop.unread_locals, stop.task = found.variables, found.unread, found.task
        if not stop.focus:
            stop.returning, stop.is_on_last_line = found.returning, found.is_on_last_line
        if step and stop.reason == "step" and len(stop.frames) < len(step.origin):
            stop.returned = _result_of(step.origin[-len(stop.frames) - 1], found.returned)
        if stop.exception:
            await self._sample_recursion(stop)

    async def _sample_recursion(self, stop: Stop) -> None:
        """How the arguments change: the first and the last rounds of the longest cycle."""
        run = max(runs(stop.frames), key=lambda run: run.size if run.rounds > 1 else 0)
        if run.rounds > 1 and run.size >= RUNAWAY_FRAMES:
            rounds = range(run.start, run.start + run.size, run.period)
            for index in [*rounds[:2], *rounds[-3:]]:
                stop.recursion[index] = (await self._values.locals(stop.frames[index])).variables

    async def _threads(self) -> dict[int, str]:
        if not self._thread_names:
            with tolerated():
                self._thread_names = {t.id: t.name for t in await self._client.threads()}
        return self._thread_names


def _result_of(left: Frame, returned: list[Value]) -> Value | None:
    name = short_name(left.function)
    for value in returned:
        if short_name(value.name) in ("", name):
            # A Ruby block is named after its method, which has not returned.
            value.name = f"block in {name}" if left.function.startswith("block ") else name
            return value
    return None
