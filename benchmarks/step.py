"""Times a step with its report, through the bridge. Run it with `python benchmarks/step.py`."""

import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.sandbox import Sandbox

with tempfile.TemporaryDirectory() as scratch, closing(Sandbox(Path(scratch))) as sandbox:
    sandbox.write(
        "a.py", "def f():\n    total = 0\n    for n in range(999):\n        total += n\nf()\n"
    )
    agent = sandbox.agent()
    agent.call("start_debugging", program="a.py", breakpoints=["a.py:2"])
    times = []
    for _ in range(200):
        began = time.perf_counter()
        agent.call("step")
        times.append((time.perf_counter() - began) * 1000)
    print(f"step: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")
