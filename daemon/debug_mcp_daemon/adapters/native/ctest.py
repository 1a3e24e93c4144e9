"""The tests that CTest would run, and its verdict on each."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused, did_you_mean
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.native import googletest
from debug_mcp_daemon.adapters.native.lookouts import NativeRun, WholeProgram
from debug_mcp_daemon.adapters.support import binaries
from debug_mcp_daemon.adapters.support.locate import nearest, require
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.model.events import Exited

FAILED = 8  # CTest's exit code
# With these it lists, builds or runs a script, and runs no list of tests.
_NOT_FOLLOWED = re.compile(
    r"-(N|S|SP|D|M|T|h|H)|--(show-only|script|dashboard|test-model|test-action|build-and-test"
    r"|print-labels|list-presets|help|version).*"
)


@dataclass(frozen=True)
class Test:
    name: str
    # Empty if its program has not been built.
    command: list[str]
    properties: Json

    def launch(self, base: Launch) -> Launch:
        cwd = Path(self.properties.get("WORKING_DIRECTORY") or base.cwd)
        env = {**base.env, "CTEST_INTERACTIVE_DEBUG_MODE": "1"}
        env |= dict(entry.partition("=")[::2] for entry in self._list("ENVIRONMENT"))
        env = _modified(env, self._list("ENVIRONMENT_MODIFICATION"))
        program, *args = self.command
        return replace(base, program=cwd / program, args=tuple(args), cwd=cwd, env=env)

    def verdict(self, end: Exited, output: str) -> tuple[int, str]:
        if end.code is None:
            return FAILED, f"Failed: {end.signal or 'it was killed'}"
        if self._is_skipped(end.code, output):
            return 0, "Skipped"
        why = self.why_failed(end.code, output)
        return (FAILED, f"Failed: {why}") if why else (0, "Passed")

    def why_failed(self, code: int, output: str) -> str | None:
        why = f"it exited with code {code}" if code else None
        if wanted := self._list("PASS_REGULAR_EXPRESSION"):
            why = (
                None if _first_match(wanted, output) else f"its output lacks {' or '.join(wanted)}"
            )
        if banned := _first_match(self._list("FAIL_REGULAR_EXPRESSION"), output):
            why = f"its output has {banned}"
        if self.properties.get("WILL_FAIL"):
            why = None if why else "it passed, and WILL_FAIL is set"
        return None if self._is_skipped(code, output) else why

    def _is_skipped(self, code: int, output: str) -> bool:
        is_said = _first_match(self._list("SKIP_REGULAR_EXPRESSION"), output)
        return bool(is_said) or code == self.properties.get("SKIP_RETURN_CODE")

    def _list(self, name: str) -> list[str]:
        return list(self.properties.get(name) or ())


def is_followed(argv: Sequence[str]) -> bool:
    """Whether it is a `ctest` that runs tests."""
    return Path(argv[0]).stem == "ctest" and not any(map(_NOT_FOLLOWED.fullmatch, argv[1:]))


async def listed(argv: Sequence[str], launch: Launch, resources: SessionResources) -> list[Test]:
    """Those that this command line would run, each after those that it depends on."""
    # Quiet, it would print no list; and the rest would leave reports of a run that never was.
    words = [word for word in argv[1:] if word not in ("-Q", "--quiet")]
    argv = [require(argv[0], launch.env), *words, "--show-only=json-v1"]
    code, said = await resources.run(argv, launch.cwd, launch.env)
    if code or not (listing := re.search(r"(?ms)^\{$.*^\}$", said)):
        raise Refused(f"No test ran: ctest lists none in {launch.cwd}. {said.strip()[-500:]}")
    waiting = [
        Test(raw["name"], raw.get("command", []), {it["name"]: it["value"] for it in properties})
        for raw in json.loads(listing[0])["tests"]
        for properties in [raw.get("properties", ())]
    ]
    ordered = []
    while waiting:
        names = {test.name for test in waiting}
        free = (it for it in waiting if names.isdisjoint(it.properties.get("DEPENDS", ())))
        ordered.append(next(free, waiting[0]))
        waiting.remove(ordered[-1])
    return [test for test in ordered if not test.properties.get("DISABLED")]


def named(tests: list[Test], name: str) -> list[Test]:
    """With the fixtures that it needs."""
    if not (chosen := [test for test in tests if test.name == name]):
        raise BadInput(f"There is no test {name}.{did_you_mean(name, [it.name for it in tests])}")
    return with_fixtures(chosen, tests)


def with_fixtures(chosen: list[Test], tests: list[Test]) -> list[Test]:
    needed = {it for test in chosen for it in test.properties.get("FIXTURES_REQUIRED", ())}
    more = [
        test
        for test in tests
        for role in ("FIXTURES_SETUP", "FIXTURES_CLEANUP")
        if test not in chosen and needed.intersection(test.properties.get(role, ()))
    ]
    return with_fixtures(chosen + more, tests) if more else [it for it in tests if it in chosen]


def runs_of(tests: list[Test], launch: Launch, resources: SessionResources) -> list[Run]:
    tests = named(tests, launch.only.suite) if launch.only else tests
    if not tests:
        raise Refused(f"No test ran: ctest finds none that matches in {launch.cwd}.")
    if unbuilt := [test.name for test in tests if not test.command]:
        raise Refused(f"No test ran: the program of {unbuilt[0]} is not built. Use cmake --build.")
    return [
        replace(run_of(test, test.launch(launch), resources), needs=_set_ups(test, tests))
        for test in tests
    ]


def _set_ups(test: Test, tests: list[Test]) -> frozenset[str]:
    needed = set(test.properties.get("FIXTURES_REQUIRED", ()))
    return frozenset(it.name for it in tests if needed & {*it.properties.get("FIXTURES_SETUP", ())})


def run_of(test: Test, launch: Launch, resources: SessionResources) -> Run:
    program = launch.program
    assert program
    is_ours = nearest("CMakeCache.txt", program) or any(
        map(program.is_relative_to, resources.folders)
    )
    run = NativeRun(launch, test.name, launch.cwd, verdict=test.verdict)
    if not (is_ours and binaries.is_binary(program)):
        return replace(run, is_debugged=False)
    run = replace(run, lookouts=[WholeProgram(test.name, test.why_failed)])
    if test.properties.get("WILL_FAIL") or not googletest.is_one(program):
        return run
    if (only := launch.only) and only.suite == test.name and "." in only.name:
        run = replace(run, launch=googletest.narrowed(launch, only.name))
    return googletest.watched(run)


def _first_match(patterns: list[str], output: str) -> str | None:
    for pattern in patterns:
        with suppress(re.error):
            if re.search(pattern, output, re.DOTALL):
                return pattern
    return None


def _modified(env: dict[str, str], changes: list[str]) -> dict[str, str]:
    result = dict(env)
    for change in changes:
        name, _, rest = change.partition("=")
        operation, _, value = rest.partition(":")
        kind, _, end = operation.rpartition("_")
        if kind:
            parts = [result.get(name, ""), value][:: 1 if end == "append" else -1]
            separator = {"path_list": os.pathsep, "cmake_list": ";"}.get(kind, "")
            result[name] = separator.join(filter(None, parts))
        elif operation == "set" or (operation == "reset" and name in env):
            result[name] = value if operation == "set" else env[name]
        else:
            result.pop(name, None)
    return result
