"""`test=` beside vitest, jest, mocha and node:test themselves, on the projects in programs/."""

import json

import pytest

from languages.samples import run, where
from support import agreement, tools
from support.replies import values

SLOW = {"timeout": 50}
RUNS = {
    "vitest 4": ("vitest", "newer", {"test": "cart.test.ts"}, {"COVERAGE": "1"}),
    "vitest 3, threads": ("vitest", "older", {"command": "npm test"}, {"POOL": "threads"}),
    "jest 30": ("jest", "newer", {"test": "."}, {}),
    "jest 29": ("jest", "older", {"command": "npm test"}, {}),
    "mocha": ("mocha", "newer", {"test": "test/cart.spec.ts"}, {}),
    "node:test": ("node", "newer", {"test": "test"}, {}),
}
ORACLES = {
    "vitest": (agreement.vitest,),
    "jest": (agreement.jest, "--coverage=false", "-i"),
    "mocha": (agreement.mocha, "--import=tsx", "test/cart.spec.ts"),
    "node": (agreement.node_test, "--import=tsx", "test/cart.test.ts"),
}


def value(agent, expression, **more):
    return agent.call("evaluate", expression=expression, **more)["result"]["value"]


@pytest.mark.parametrize("name", RUNS)
def test_the_stops_are_the_runners_failures(sandbox, agent, project, name):
    runner, packages, start, env = RUNS[name]
    folder = project(f"suites/{runner}", packages)
    env = env | {"TYPESCRIPT": str(tools.require("node", "newer/node_modules/typescript"))}
    oracle, *args = ORACLES[runner]
    verdicts = oracle(folder, sandbox.env | env, *args)
    stops, end = agreement.failures(agent, env=env, **start)
    assert not agreement.disagreements(stops, end, verdicts)
    assert len(stops) == len(verdicts) >= 6

    def at(test):
        [stop] = [it for it in stops if it["exception"]["test"].endswith(test)]
        file, line = where(stop).split(":")
        return (folder / file).read_text().splitlines()[int(line) - 1], values(
            stop.get("locals", [])
        )

    line, found = at("an assertion")
    assert "ASSERTION" in line and (found["got"], found["open"]) == ("5", "true")
    if runner == "jest":
        errors = [it["exception"] for it in stops]
        [message] = [it["message"] for it in errors if it["test"].endswith("an assertion")]
        assert {"- Expected", "+ Received"} <= {line[:10] for line in message.splitlines()}
    line, found = at("after an await")
    assert "order.customer" in line and found == {"id": "7", "order": "{id: 7}"}
    line, found = at("a promise")
    assert "PROMISE" in line and "wanted" in found
    line, found = at("in a library")
    assert "LIBRARY" in line and found["text"] == "'{'"
    assert "LIMIT" in at("by its time limit")[0]
    if runner in ("vitest", "jest"):
        line, found = at("fails softly")
        assert "SOFT" in line and found["got"] == "0"


def test_vitest_stops_in_a_test_that_can_be_read_traced_and_stepped(agent, project):
    project("suites/vitest")
    stop = agent.call("start_debugging", test="cart.test.ts::fails \u203a after an await", **SLOW)
    assert where(stop) == "src/cart.ts:9"
    assert value(agent, "[id, total([1, id as number]), currency()]", frame=1) == "[7, 7, 'EUR']"
    assert agent.call("step", **SLOW)["exit_code"] == 1

    agent.call("set_breakpoint", file="cart.test.ts", line=25, condition="total(prices) === 5")
    assert where(agent.call("start_debugging", test="cart.test.ts::an assertion", **SLOW)).endswith(
        ":25"
    )
    assert values(agent.call("step")["changed"])["got"] == "5"
    failure = agent.call("step")
    assert (failure["exception"]["test"], where(failure)) == (
        "fails > an assertion",
        "cart.test.ts:26",
    )
    assert value(agent, "got + prices!.length") == "7"


@pytest.mark.parametrize("module", ["vitest", "@jest/globals", "mocha", "node:test"])
def test_no_test_ran_is_no_pass(sandbox, agent, project, module):
    project()
    sandbox.write("package.json", "{}")
    head = (
        f'import {{ it }} from "{module}"'
        if module == "vitest"
        else f'const {{ it }} = require("{module}")'
    )
    sandbox.write("a.test.js", f'{head};\nit.skip("later", () => {{}});\n')
    end = agent.call("start_debugging", test="a.test.js", **SLOW)
    assert (end["reason"], end["exit_code"]) == ("no test ran", 1)


def test_a_runner_that_is_missing_or_is_bun(sandbox, agent):
    sandbox.write("a.test.ts", 'import { it } from "vitest";')
    assert "vitest, which node_modules lacks" in agent.fails("start_debugging", test="a.test.ts")
    sandbox.write("b.test.ts", 'import { it } from "bun:test";')
    for start in ({"test": "b.test.ts"}, {"command": "bun run b.test.ts"}, {"command": "bun test"}):
        assert "Bun cannot be debugged" in agent.fails("start_debugging", **start)


def test_jest_passes_over_what_a_test_expects_and_traces_the_call_that_failed(agent, project):
    project("cases/jest")
    stop = agent.call("start_debugging", command="npx jest", **SLOW)
    assert where(stop) == "a.test.js:12" and "check" not in values(stop.get("locals", []))
    assert agent.call("trace", function="check", **SLOW)["rows"][0]["text"] == "check(n=1)"
    assert agent.call("continue_execution", **SLOW)["exit_code"] == 1


def test_vitest_stops_in_a_function_and_evaluates_an_import(agent, project):
    project("cases/vitest")
    stop = agent.call("start_debugging", test="b.test.ts", breakpoints=["triple", "quad"], **SLOW)
    assert [where(stop), where(agent.call("continue_execution"))] == ["lib.ts:9", "lib.ts:16"]
    agent.call("stop_debugging")
    assert where(agent.call("start_debugging", test="a.test.ts", **SLOW)) == "a.test.ts:3"
    assert value(agent, "double(1)") == "3"
    assert agent.call("trace", function="double", **SLOW)["rows"][0]["text"] == "double(n=1)"


def test_an_old_mocha(agent, project):
    project("cases/old-mocha", "older")
    stop = agent.call("start_debugging", test="a.test.js", **SLOW)
    assert (where(stop), stop["exception"]["message"]) == ("a.test.js:1", "1 == 2")


def test_a_workspaces_package_runs_in_its_own_folder(sandbox, agent, project):
    folder = project("cases/monorepo")
    run(sandbox, "tsc", cwd=folder / "packages/money")
    (linked := folder / "apps/api/node_modules/@acme").mkdir(parents=True)
    (linked / "money").symlink_to(folder / "packages/money")
    stops, end = agreement.failures(agent, test="apps/api/test/bill.test.ts")
    assert [it["exception"]["test"] for it in stops] == ["bill > sums 11 by 3", "bill > resolves"]
    assert values(stops[0]["locals"])["got"] == "[5, 5, 4]" and end["exit_code"] == 1


def test_jest_takes_the_variables_of_the_projects_script(sandbox, agent, project):
    project()
    script = "NODE_OPTIONS=--experimental-vm-modules jest"
    sandbox.write("package.json", json.dumps({"type": "module", "scripts": {"test": script}}))
    sandbox.write(
        "a.test.js", 'import os from "node:os";\nit("a", () => expect(os.EOL).toBe(1));\n'
    )
    assert where(agent.call("start_debugging", test="a.test.js", **SLOW)) == "a.test.js:2"
    assert value(agent, "os.EOL.length") == "1"


def test_an_error_that_is_handed_to_done_stops_where_it_was_made(sandbox, agent, project):
    project()
    text = 'it("a", (done) => {\n  setImmediate(done, new Error("late"));\n});\n'
    sandbox.write("a.spec.js", f'require("mocha");\n{text}')
    assert where(agent.call("start_debugging", test="a.spec.js", **SLOW)) == "a.spec.js:3"
