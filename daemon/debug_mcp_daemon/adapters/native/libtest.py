"""Rust's test harness: which tests a binary has, and when one of them fails."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from debug_mcp_daemon.adapters.native.lookouts import Lookout, NativeRun
from debug_mcp_daemon.adapters.native.names import crate_name
from debug_mcp_daemon.adapters.support import binaries, syntax
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.model import Frame, Launch, Raised

RAN_NOTHING = re.compile(
    r"\A(?!.*test result: \w+\. (?!0 passed; 0 failed;[^\n]* 0 measured))", re.S
)
_RUNS_A_TEST = "test::__rust_begin_short_backtrace"
_CATCHES = re.compile(r"__rust_try|std::panicking::(try|catch_unwind)")
_EXPECTED = """((attribute_item (attribute (identifier) @mark (#eq? @mark "should_panic")) @whole)
    . [(attribute_item) (line_comment)]* . (function_item) @test)"""


@dataclass(frozen=True)
class Test:
    name: str
    # As the compiler was given it. Empty if this harness does not say.
    file: str = ""
    should_panic: bool = False


async def tests_of(launch: Launch, resources: SessionResources) -> list[Test] | None:
    """Those that its arguments select. None if it has a harness of its own."""
    assert launch.program
    if not binaries.contains(launch.program, b"test_main_static"):
        return None

    async def listed(*options: str) -> list[str]:
        # The variable unlocks the options, and only a listing sees it.
        env = {**launch.env, "RUSTC_BOOTSTRAP": "1"}
        argv = [str(launch.program), "--list", *options, *launch.args]
        code, said = await resources.run(argv, launch.cwd, env)
        return [] if code else said.splitlines()

    def names(lines: list[str]) -> list[str]:
        return [line.rpartition(": ")[0] for line in lines if line.endswith((": test", ": bench"))]

    calm = set(names(await listed("-Zunstable-options", "--exclude-should-panic")))
    described = await listed("-Zunstable-options", "--format=json")
    found = [json.loads(line) for line in described if '"event": "discovered"' in line]
    tests = [Test(it["name"], it["source_path"], it["name"] not in calm) for it in found]
    return tests if described else [*map(Test, names(await listed()))]


def run_of(launch: Launch, suite: str, tests: list[Test] | None) -> NativeRun:
    if tests is None:
        return NativeRun(launch, suite)
    assert launch.program
    given = {arg.partition("=")[0] for arg in launch.args}
    # Or what a test prints would be held back until it ends.
    args = ["--nocapture"] * given.isdisjoint({"--nocapture", "--no-capture"})
    args += ["--test-threads=1"] * ("--test-threads" not in given)
    lookout = _Failures(launch.program, suite, tests, launch.break_on_exceptions == "all")
    launch = replace(launch, args=(*args, *launch.args))
    return NativeRun(launch, suite, ran_nothing=RAN_NOTHING, lookouts=[lookout])


def narrowed(launch: Launch, names: Sequence[str]) -> Launch:
    """The same launch of just these tests, whatever its own filters."""
    kept = [arg for arg in launch.args if re.fullmatch(r"--(\S*ignored|test-threads=\d+)", arg)]
    return replace(launch, args=(*kept, "--exact", *names))


class _Failures(Lookout):
    def __init__(self, binary: Path, suite: str, tests: list[Test], wants_all: bool) -> None:
        self._binary, self._suite, self._wants_all = binary, suite, wants_all
        self._crate = crate_name(binary)
        self._should_panic = {test.name for test in tests if test.should_panic}
        self._left_at: dict[str, int] = {}

    async def arm(self) -> None:
        for name in self._should_panic:
            await self.traps.at(f"{self._crate}::{name}", self._must_not_return)
        if binaries.contains(self._binary, b"assert_test_result<core::result::Result<"):
            await self.traps.at_each("from_residual<[(][)],", self._at_question_mark)
            await self.traps.at("std::io::stdio::attempt_print_to_stderr", self._at_report)

    async def review(self, raised: Raised, frames: Sequence[Frame]) -> Raised | None:
        name, above = self._test_in(frames)
        if raised.type == "panic":
            # Another thread's panic, or one that the test catches, fails it only if passed on.
            is_caught = not name or any(_CATCHES.match(frame.function) for frame in above)
            if is_caught:
                return raised if self._wants_all else None
            if name in self._should_panic:
                expected = _expected_text(above[-1])
                if not (expected and raised.message and expected not in raised.message):
                    return raised if self._wants_all else None
                raised.causes.append(
                    f"panic did not contain expected string {json.dumps(expected)}"
                )
        if name:
            raised.test, raised.suite = name, self._suite
        return raised

    def _test_in(self, frames: Sequence[Frame]) -> tuple[str, Sequence[Frame]]:
        """The test that this thread runs, and the frames down to the closure that calls it."""
        harness = (i for i, frame in enumerate(frames) if frame.function.startswith(_RUNS_A_TEST))
        for index in reversed(range(next(harness, 0))):
            if own := re.fullmatch(rf"{self._crate}::(.*)::\{{.*\}}", frames[index].function):
                return own[1], frames[: index + 1]
        return "", frames

    async def _must_not_return(self, frames: Sequence[Frame]) -> None:
        async def returned(_: Sequence[Frame]) -> Raised:
            return Raised("test failed", "test did not panic as expected")

        if len(self._test_in(frames)[1]) == 2:  # and not another test that calls it
            await self.traps.at_return(frames, returned)

    async def _at_question_mark(self, frames: Sequence[Frame]) -> None:
        name, above = self._test_in(frames)
        if len(above) == 3 and above[1].function == f"{self._crate}::{name}":
            self._left_at[name] = above[1].line

    async def _at_report(self, frames: Sequence[Frame]) -> None:
        """Only the harness can put the error into words, and the test has returned by then."""

        async def printed(frames: Sequence[Frame]) -> Raised:
            said = re.findall(r"Error: (.*)", await self.traps.fresh_output(), re.DOTALL)
            line = self._left_at.get(self._test_in(frames)[0])
            causes = [f"returned by the ? on line {line}"] if line else []
            return Raised("Error", "".join(said).strip(), causes)

        if any("assert_test_result" in frame.function for frame in frames[:6]):
            await self.traps.fresh_output()
            await self.traps.at_return(frames, printed)


def _expected_text(caller: Frame) -> str | None:
    """Of `#[should_panic(expected = "...")]`, where it is written out."""
    for found in syntax.matches(caller.path, _EXPECTED):
        if syntax.holds(found["test"], caller.line):
            whole = syntax.text(found["whole"])
            if raw := re.search(r'=\s*r(#*)"(.*)"\1', whole, re.DOTALL):
                return raw[2]
            with suppress(ValueError):  # Rust's usual escapes are JSON's
                return str(json.loads(whole[whole.index('"') : whole.rindex('"') + 1]))
    return None
