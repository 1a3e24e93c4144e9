"""Times the first stop at a failing JavaScript test, beside its runner alone.

    benchmarks/run first-failure

The exit code is 1 if a stop takes more than twice the runner's own time, plus 1 s.
"""

import subprocess
import sys
from statistics import median

from measuring import print_table, scratch_sandbox, timed

from support import debuggers, node_projects

ROUNDS = 5
VITEST = ("cases/vitest", "a.test.ts", ["vitest/vitest.mjs", "run"])
JEST = ("cases/jest", "a.test.js", ["jest/bin/jest.js"])
RUNS = {
    "vitest 4": ("newer", *VITEST),
    "vitest 3": ("older", *VITEST),
    "jest 30": ("newer", *JEST),
    "jest 29": ("older", *JEST),
}


def measure(sandbox, packages, project, test, runner):
    """The medians, alone and debugged. The two take turns, after a round that fills the caches."""
    debuggers.equip(sandbox)
    folder = node_projects.install(sandbox, project, packages)
    agent = sandbox.agent(format="json")
    argv = ["node", f"node_modules/{runner[0]}", *runner[1:], test]

    def one_round():
        alone, done = timed(
            lambda: subprocess.run(argv, cwd=folder, env=sandbox.env, capture_output=True)
        )
        debugged, stop = timed(lambda: agent.call("start_debugging", test=test, timeout=50))
        assert done.returncode == 1 and stop["exception"]["test"], stop
        agent.call("stop_debugging")
        return alone, debugged

    rounds = [one_round() for _ in range(ROUNDS + 1)][1:]
    return map(median, zip(*rounds, strict=True))


def main():
    rows = []
    for name, run in RUNS.items():
        with scratch_sandbox() as sandbox:
            alone, debugged = measure(sandbox, *run)
        rows.append([name, alone, debugged, 2 * alone + 1000])
    print_table(["Runner", "Alone, ms", "First stop, ms", "At most, ms"], rows)
    return any(debugged > limit for *_, debugged, limit in rows)


if __name__ == "__main__":
    sys.exit(main())
