"""GoogleTest: which tests a binary has, and when one of them fails."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused, did_you_mean
from debug_mcp_daemon.adapters.native.lookouts import Lookout, NativeRun
from debug_mcp_daemon.adapters.support import binaries
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.model import Frame, Launch, Raised

# Every result comes here, but for those that a test has asked to intercept.
_REPORTS = (
    "_ZN7testing8internal35DefaultGlobalTestPartResultReporter"
    "20ReportTestPartResultERKNS_14TestPartResultE"
)
_RAN_NOTHING = re.compile(r"^\[=+\] 0 tests from", re.MULTILINE)
_FAILURE = re.compile(r"^.*?: Failure\n(.*)", re.DOTALL | re.MULTILINE)
_PROGRESS = re.compile(rb"\[ *(RUN|OK|FAILED|SKIPPED) *\] ([^\s,]+)")
_FILTER = "--gtest_filter="


def is_one(binary: Path) -> bool:
    return any(binaries.contains(binary, it) for it in (b"testing4Test8TearDown", b"libgtest"))


async def selected(
    launch: Launch, source: Path | None, name: str, resources: SessionResources
) -> Launch:
    """The launch of just the tests that are written in `source`, and that `name` means."""
    if not (source or name):
        return launch
    listing = resources.scratch / "tests.json"
    argv = [
        str(launch.program),
        *launch.args,
        "--gtest_list_tests",
        f"--gtest_output=json:{listing}",
    ]
    _, said = await resources.run(argv, launch.cwd, launch.env)
    if not listing.exists():
        raise Refused(f"{argv[0]} does not list its tests: {said[-500:]}")
    tests = [
        f"{suite['name']}.{test['name']}"
        for suite in json.loads(listing.read_text(errors="replace"))["testsuites"]
        for test in suite["testsuite"]
        if not source or Path(test["file"]).name == source.name
    ]
    if chosen := [test for test in tests if not name or name in _names(test)]:
        return narrowed(launch, ":".join(chosen))
    if not name:
        raise BadInput(f"No test ran: {source and source.name} has none.")
    known = [each for test in tests for each in _names(test)]
    raise BadInput(f"There is no test {name}.{did_you_mean(name, known)}")


def narrowed(launch: Launch, pattern: str) -> Launch:
    args = [arg for arg in launch.args if not arg.startswith(_FILTER)]
    return replace(launch, args=(*args, _FILTER + pattern))


def watched(run: NativeRun) -> NativeRun:
    launch = run.launch
    if launch.break_on_exceptions == "none":
        return replace(run, ran_nothing=_RAN_NOTHING)
    lookout = _Failures(run)
    # An exception that a test lets out is then seen where it is thrown. It ends the process.
    args = ("--gtest_color=no", "--gtest_catch_exceptions=0", *launch.args, "--gtest_brief=0")
    return replace(
        run,
        launch=replace(launch, args=args),
        ran_nothing=_RAN_NOTHING,
        rest=lookout.rest,
        lookouts=[lookout, *run.lookouts],
    )


def _names(test: str) -> list[str]:
    """`Rows/Cart.Total/2` is also `Cart.Total`, `Cart` and `Total`."""
    suite, _, name = test.partition(".")
    suite, name = re.sub(r"/\d+$", "", suite).rpartition("/")[2], name.partition("/")[0]
    return [test, f"{suite}.{name}", suite, name]


class _Failures(Lookout):
    def __init__(self, run: NativeRun) -> None:
        self._run = run
        self._partial_line = b""
        self._started: list[str] = []
        self._running: str | None = None
        self._failures: Counter[str] = Counter()
        self._has_thrown = False

    async def arm(self) -> None:
        await self.traps.at(_REPORTS, self._at_result)

    def hear(self, printed: bytes) -> None:
        lines, _, rest = (self._partial_line + printed).rpartition(b"\n")
        self._partial_line = rest[-1000:]
        for state, name in _PROGRESS.findall(lines):
            self._running = name.decode(errors="replace") if state == b"RUN" else None
            self._started += [self._running] if self._running else []

    async def review(self, raised: Raised, frames: Sequence[Frame]) -> Raised | None:
        if test := self._running:
            raised.test, raised.suite, raised.earlier = test, self._run.name, self._failures[test]
            self._failures[test] += 1
            self._has_thrown = any(it.function.endswith("__cxa_throw") for it in frames)
        return raised

    def rest(self) -> Run | None:
        """The tests that GoogleTest would have gone on to, had it caught the exception."""
        if not (self._has_thrown and self._running):
            return None
        launch, suite = self._run.launch, self._running.partition(".")[0]
        given = [arg.removeprefix(_FILTER) for arg in launch.args if arg.startswith(_FILTER)]
        wanted, _, unwanted = [launch.env.get("GTEST_FILTER", "*"), *given][-1].partition("-")
        over = (
            it if it.startswith(f"{suite}.") else re.sub(r"\..*", ".*", it) for it in self._started
        )
        left_out = ":".join(dict.fromkeys(filter(None, [unwanted, *over])))
        return watched(replace(self._run, launch=narrowed(launch, f"{wanted}-{left_out}")))

    async def _at_result(self, frames: Sequence[Frame]) -> None:
        """Only what it goes on to print tells a failure from a skip."""

        async def printed(_: Sequence[Frame]) -> Raised | None:
            failure = _FAILURE.search(await self.traps.fresh_output())
            return Raised("test failed", failure[1].strip()) if failure else None

        await self.traps.fresh_output()
        await self.traps.at_return(frames, printed)
