"""Only an error that nothing handles is a stop. Node's own exit code says which those are."""

import subprocess

import pytest

from languages.samples import where
from support import agreement
from support.replies import values

FAIL = """\
async function fail(count, waits) {
  if (waits) await null;
  throw new RangeError(`too many: ${count}`);
}
"""
HANDLED = """\
const early = fail(1);
await early.catch(() => {});
await Promise.allSettled([fail(1, true)]);
const attempt = (run) => run().then(null, () => {});
await attempt(() => fail(1, true));
for (let n = 0; n < 5000; n++) try { JSON.parse("{"); } catch {}
process.once("uncaughtException", () => {});
setTimeout(() => { throw new Error("handled"); });
"""
ENDINGS = {
    "handled": (HANDLED, None),
    "awaited": ("await fail(3, true);", 3),
    "dropped": ("fail(3);", 3),
    "thrown again": ("try { await fail(3); } catch (error) { throw error; }", 3),
    "after a handler": ("await fail(3).then(() => {}).finally(() => {});", 3),
    "logged": ('process.on("uncaughtException", () => process.exit(1)); fail(3);', 3),
    "in a library": ('const count = 3; (await import("node:fs")).readFileSync(`/no/${count}`);', 5),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_a_stop_comes_just_when_node_would_fail(sandbox, agent, name):
    ending, line = ENDINGS[name]
    file = sandbox.write("a.mjs", FAIL + ending)
    alone = subprocess.run(["node", file], env=sandbox.env, capture_output=True).returncode
    stops, end = agreement.failures(agent, program="a.mjs")
    assert end["exit_code"] == alone and len(stops) == bool(alone) == bool(line)
    for stop in stops:
        assert where(stop) == f"a.mjs:{line}"
        assert line == 5 or values(stop["locals"])["count"] == "3"


def test_under_tsx_and_top_level_await(agent, project):
    project("cases/tsx-crash")
    stop = agent.call("start_debugging", program="app.ts", timeout=50)
    assert (where(stop), values(stop["locals"])) == ("app.ts:3", {"order": "{id: 2}"})


def test_a_step_passes_over_what_is_caught_and_ends_at_what_is_not(sandbox, agent):
    text = "function attempt() {\n  try { null.x; } catch {}\n}\nattempt();\nawait fail(3);\n"
    sandbox.write("a.mjs", FAIL + text)
    agent.call("start_debugging", program="a.mjs", breakpoints=["a.mjs:8"], timeout=50)
    assert where(agent.call("step")) == "a.mjs:9"
    stop = agent.call("step", count=3)
    assert (stop["reason"], where(stop)) == ("exception", "a.mjs:3")


def test_a_stack_overflow(sandbox, agent):
    sandbox.write("a.js", "function down(n) {\n  return down(n + 1) + 1;\n}\ndown(0);\n")
    stop = agent.call("start_debugging", program="a.js", timeout=50)
    assert (stop["exception"]["type"], stop["location"]["function"]) == ("RangeError", "down")
