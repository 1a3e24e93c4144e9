import os

import pytest

from languages.samples import where
from support import agreement, tools
from support.replies import values

TESTS = """\
import assert from "node:assert";
function total(prices: number[]): number {
  if (!prices.length) throw new RangeError("empty");
  return prices.length;
}
Deno.test("passes", () => assert.throws(() => total([])));
Deno.test("fails", () => {
  const got = total([3, 5]);
  assert.equal(got, 8);
});
"""


@pytest.fixture
def env(sandbox):
    path = f"{tools.require('node', 'deno/bin')}{os.pathsep}{sandbox.env['PATH']}"
    return {"PATH": path, "DENO_NO_UPDATE_CHECK": "1"}


def test_a_program_stops_at_a_breakpoint_and_at_its_crash(sandbox, agent, env):
    sandbox.write("deno.json", "{}")
    sandbox.write(
        "a.ts", "function tier(order: any) {\n  return order.customer.tier;\n}\ntier({ id: 2 });\n"
    )
    stop = agent.call("start_debugging", program="a.ts", breakpoints=["tier"], env=env, timeout=50)
    assert (stop["reason"], values(stop["locals"])) == ("breakpoint", {"order": "{id: 2}"})
    stop = agent.call("continue_execution", timeout=50)
    assert (where(stop), stop["exception"]["type"]) == ("a.ts:2", "TypeError")
    assert agent.call("continue_execution", timeout=50)["exit_code"] == 1


def test_tests_stop_at_their_failures(sandbox, agent, env):
    sandbox.write("a_test.ts", TESTS)
    stop = agent.call("start_debugging", command="deno test --no-check", env=env, timeout=50)
    assert (where(stop), stop["exception"]["test"]) == ("a_test.ts:9", "fails")
    assert (
        agent.call("trace", function="total", timeout=50)["rows"][0]["text"]
        == "total(prices=[3, 5])"
    )
    assert agent.call("continue_execution", timeout=50)["exit_code"] == 1
    _, end = agreement.failures(agent, test="a_test.ts::none", env=env)
    assert (end["reason"], end["exit_code"]) == ("no test ran", 1)
