"""Panics, and the ways in which a Go test fails."""

import re
from collections import Counter
from collections.abc import Sequence
from textwrap import dedent

from debug_mcp_daemon.dap.client import Client, Halt
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import ExceptionMode, Frame, Query, Raised

MAX_TEXT_BYTES = 1 << 16
_PANICS = "runtime.gopanic"
_FAILS = "testing.(*common).Fail"
_EXAMPLE_ENDS = "testing.(*InternalExample).processRunResult"
_EXITS = "os.Exit"
# Each has the test that its goroutine runs.
_RUNNERS = {"testing.tRunner": "t", "testing.fRunner": "f", "testing.(*B).runN": "b"}
# What `t.Log` prints. Its further lines are indented further.
_LOGGED = re.compile(r"^( +)\S+\.go:\d+: (.*)((?:\n\1 {4}.*)*)", re.MULTILINE)


class GoExceptions(ExceptionRules):
    lacks_types = "Go has panics, and no classes of exception"

    def __init__(self, client: Client, values: DapValues) -> None:
        super().__init__(client, values)
        self._failures: Counter[str] = Counter()

    def functions(self, mode: ExceptionMode) -> list[str]:
        is_test = self.client.suite is not None and mode != "none"
        return [_PANICS] * (mode == "all") + [_FAILS, _EXAMPLE_ENDS, _EXITS] * is_test

    def filters(self, mode: ExceptionMode) -> list[str]:
        return super().filters(mode) or []

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        functions = [frame.function for frame in frames]
        if self.client.is_core:
            if _PANICS not in functions:
                return Raised("core dump")
            return Raised("panic", await self._readable(frames[functions.index(_PANICS)], "p.arg"))
        if functions[:1] == [_PANICS]:
            # It cannot read an interface in registers until it has read one in memory.
            with tolerated():
                await self.values.evaluate(frames[0], "runtime.overflowError")
            return Raised("panic", await self._readable(frames[0], "e"))
        if functions[:1] == [_FAILS]:
            # A failure is passed on to the parent test, and a panic is about to be raised again.
            is_echo = functions[1:2] == [_FAILS] or _is_reporting_a_panic(functions)
            return None if is_echo else await self._marked_as_failed(frames)
        if functions[:1] == [_EXAMPLE_ENDS]:
            return await self._wrong_output(frames[0])
        if functions[:1] == [_EXITS]:
            if not (test := await self._running_test(frames)):
                return None
            code = await self._readable(frames[0], "code")
            return self._of(test, Raised("test failed", f"it called os.Exit({code})"))
        if self.client.target.break_on_exceptions == "none":
            return None
        # Of a panic that was recovered and raised again, only the first has been put into words.
        text = halt.text or await self._readable(frames[0], "msgs.link.arg", "msgs.arg")
        raised = Raised(halt.description or "panic", text.strip('"'))
        return self._of(await self._running_test(frames), raised)

    async def _marked_as_failed(self, frames: Sequence[Frame]) -> Raised | None:
        test = await self._text(frames[0], "c.name")
        if test == "":  # a `testing.T` that a test made, to see that a helper fails it
            return None
        is_explained = any(
            re.search(r"^testing\..*\.(Error|Fatal)f?$", it.function) for it in frames
        )
        if not is_explained and await self._readable(frames[0], "c.failed") == "true":
            return None  # `FailNow` after `Errorf`, as assertion libraries do
        logged = _LOGGED.findall(await self.client.fresh_output()) if is_explained else []
        message = "".join((first + dedent(rest)).strip() for _, first, rest in logged[-1:])
        return self._of(test, Raised("test failed", message))

    async def _wrong_output(self, frame: Frame) -> Raised | None:
        got, want = await self._text(frame, "stdout"), await self._text(frame, "eg.Output")
        if got is None or want is None or await self._readable(frame, "finished") != "true":
            return None
        got, want = got.strip(), want.strip()
        is_unordered = await self._readable(frame, "eg.Unordered") == "true"
        if got == want or (is_unordered and sorted(got.split("\n")) == sorted(want.split("\n"))):
            return None
        raised = Raised("test failed", f"got:\n{got[:1000]}\nwant:\n{want[:1000]}")
        return self._of(await self._text(frame, "eg.Name"), raised)

    async def _running_test(self, frames: Sequence[Frame]) -> str | None:
        for frame in frames if self.client.suite is not None else ():
            if variable := _RUNNERS.get(frame.function):
                return await self._text(frame, f"{variable}.common.name")
            if frame.function == "testing.runExample":
                return await self._text(frame, "eg.Name")
        return None

    def _of(self, test: str | None, raised: Raised) -> Raised:
        if test:
            raised.test, raised.suite = test, self.client.suite or ""
            raised.earlier = self._failures[test]
            self._failures[test] += 1
        return raised

    async def _text(self, frame: Frame, expression: str) -> str | None:
        with tolerated():
            asked = {"expression": expression, "frameId": frame.id, "context": "variables"}
            shown = (await self.client.request("evaluate", asked))["result"]
            raw = {"value": shown, "evaluateName": expression}
            found = await self.values.text(frame, raw, 0, MAX_TEXT_BYTES)
            return found[0] if found and found[1] <= MAX_TEXT_BYTES else None
        return None

    async def _readable(self, frame: Frame, *paths: str) -> str:
        for path in paths:
            with tolerated():
                value = await self.values.read(frame, Query(path=path.split("."), depth=0))
                if "unreadable" not in value.value:
                    return value.value.strip('"')
        return ""


def _is_reporting_a_panic(functions: list[str]) -> bool:
    """The runner's own deferred call, and not a test's that has recovered."""
    return _PANICS in functions and all(
        name.startswith(("testing.", "runtime.")) for name in functions[: functions.index(_PANICS)]
    )
