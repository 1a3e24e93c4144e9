"""The debugger's pauses neither use up a time limit nor add to it."""

import pytest

from languages.samples import where
from support import agreement

HEADS = {
    "vitest": 'import { afterEach, beforeEach, it } from "vitest";',
    "jest": 'require("@jest/globals");',
    "mocha": 'require("mocha");',
}
THROWS = "for (let n = 0; n < {}; n++) try {{ throw new Error(); }} catch {{}}"
WAIT = "await new Promise((resolve) => setTimeout(resolve, {}));"
HANG = "await new Promise(() => {});"


def limited(runner, opening, body, limit):
    if runner == "mocha":
        return f"{opening}async function () {{ this.timeout({limit});\n{body}\n}});"
    return f"{opening}async () => {{\n{body}\n}}, {limit});"


def write_tests(sandbox, runner, *blocks):
    sandbox.write("package.json", "{}")
    sandbox.write("a.test.js", "\n".join([HEADS[runner], *blocks, ""]))


@pytest.mark.parametrize(
    ("runner", "packages", "args"),
    [
        ("vitest", "newer", []),
        ("vitest", "newer", ["--pool=vmThreads", "--environment=jsdom"]),
        ("vitest", "older", ["--pool=threads"]),
        ("vitest", "older", ["--pool=vmForks"]),
        ("jest", "newer", []),
        ("mocha", "newer", []),
    ],
)
def test_time_at_a_breakpoint_is_not_counted(sandbox, agent, project, runner, packages, args):
    project(packages=packages)
    openings = ["beforeEach(", 'it("waits", ', "afterEach("]
    write_tests(sandbox, runner, *(limited(runner, it, WAIT.format(1), 800) for it in openings))
    places = [f"a.test.js:{line}" for line in (3, 6, 9)]
    reply = agent.call(
        "start_debugging", test="a.test.js", args=args, breakpoints=places, timeout=50
    )
    for place in places:
        assert (where(reply), reply["reason"]) == (place, "breakpoint")
        block = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 900)"
        agent.call("evaluate", expression=block)
        reply = agent.call("continue_execution", timeout=50)
    assert reply.get("exit_code") == 0, reply


@pytest.mark.parametrize("runner", HEADS)
def test_a_test_that_overruns_alone_still_fails(sandbox, agent, project, runner):
    """Each throw is a short pause, in which its frames are kept."""
    folder = project()
    tests = {f"hangs after {n}": (THROWS.format(n) + HANG, 50) for n in (5, 12, 25)}
    tests["is slow"] = (THROWS.format(150) + WAIT.format(1500), 1000)
    blocks = [limited(runner, f'it("{name}", ', *test) for name, test in tests.items()]
    write_tests(sandbox, runner, *blocks)
    verdicts = getattr(agreement, runner)(folder, sandbox.env, "a.test.js")
    assert verdicts.keys() == tests.keys()
    stops, end = agreement.failures(agent, test="a.test.js")
    assert not agreement.disagreements(stops, end, verdicts)


def test_vitest_ends_a_hook_that_hangs_and_leaves_the_tests_their_clocks(sandbox, agent, project):
    folder = project()
    sandbox.write("vitest.config.mjs", "export default { test: { hookTimeout: 300 } };")
    write_tests(
        sandbox,
        "vitest",
        'import { describe, expect } from "vitest";',
        'it("has its clocks", () => {',
        '  expect(Object.getOwnPropertyDescriptor(Date, "now").value).toBe(Date.now);',
        '  expect(Object.hasOwn(performance, "now")).toBe(false);',
        "});",
        'describe("a hook", () => {',
        f"  beforeEach(async () => {{ {HANG} }});",
        '  it("hangs", () => {});',
        "});",
    )
    verdicts = agreement.vitest(folder, sandbox.env)
    assert list(verdicts) == ["a hook > hangs"]
    stops, end = agreement.failures(agent, test="a.test.js")
    assert not agreement.disagreements(stops, end, verdicts)
