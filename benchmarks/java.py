"""The jobs of peers.py on a compiled Java program, beside mcp-debugger."""

import json
import subprocess
import sys
from collections import defaultdict
from statistics import median

from contenders import PEERS, McpDebugger, Ours
from measuring import check_targets, scratch_sandbox, timed

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 7
STEPS = 15
JDK = PEERS / "jdk/lib/jvm"
PROGRAM = """\
import java.util.*;

public class Job {
  static double total(Map<String, Integer> prices, double discount) {
    double result = 0;
    for (int price : prices.values()) {
      double amount = price * (1 - discount);
      result += amount;
    }
    return result;
  }

  public static void main(String[] args) {
    Map<String, Integer> prices = new LinkedHashMap<>();
    for (int n = 1; n < 13; n++) prices.put("item " + n, n);
    total(prices, 0.25);
  }
}
"""
LINE = 5
COLD, WARM, STEP = "spawn to first stop, ms", "first stop with the server running, ms", "step, ms"
# The most that ours may be of the peer's.
TARGETS = {COLD: 0.5, WARM: 0.5, STEP: 0.1}


class OursOnJava(Ours):
    def first_stop(self):
        return self.call("start_debugging", program="Job.class", breakpoints=[f"Job.java:{LINE}"])


class McpDebuggerOnJava(McpDebugger):
    def first_stop(self):
        folder = self.sandbox.workspace
        created = self.call("create_debug_session", language="java")
        self.session = {"sessionId": json.loads(created)["sessionId"]}
        self.call("set_breakpoint", file=str(folder / "Job.java"), line=LINE, **self.session)
        launch = {"mainClass": "Job", "classpath": str(folder), "stopOnEntry": False}
        script = str(folder / "Job.java")
        self.call("start_debugging", scriptPath=script, dapLaunchArgs=launch, **self.session)
        self.call("get_stack_trace", **self.session)
        return self.call("get_local_variables", **self.session)


def measure(server):
    try:
        connected, _ = timed(server.connect)
        took, text = timed(server.first_stop)
        assert "discount" in text, text
        yield COLD, connected + took
        for _ in range(STEPS):
            took, text = timed(server.step)
            assert "result" in text or "price" in text, text
            yield STEP, took
        server.end()
        yield WARM, timed(server.first_stop)[0]
        server.end()
    finally:
        server.close()
        server.sandbox.run("stop", "--all")


def main():
    contenders = [OursOnJava, McpDebuggerOnJava]
    samples = defaultdict(list)
    with scratch_sandbox() as sandbox:
        sandbox.env["JAVA_HOME"] = str(JDK)
        sandbox.env["PATH"] = f"{JDK}/bin:{sandbox.env['PATH']}"
        subprocess.run([JDK / "bin/javac", "-g", sandbox.write("Job.java", PROGRAM)], check=True)
        for kind in contenders:  # once unmeasured, to fill every cache
            list(measure(kind(sandbox)))
        for kind in contenders * ROUNDS:
            for figure, value in measure(kind(sandbox)):
                samples[figure, kind].append(value)
    rows = []
    for figure, most in TARGETS.items():
        ours, theirs = (median(samples[figure, kind]) for kind in contenders)
        rows.append([figure, ours, theirs, ours / theirs, most])
    check_targets(["", *(kind.name for kind in contenders), "ratio"], rows)


main()
