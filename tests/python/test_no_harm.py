"""Looking does not change the program. tests/transparency has the cases on real libraries."""

import shutil
import subprocess
import sys

import pytest

from support import pythons, tools
from support.replies import values
from support.sandbox import is_running, wait_until


def stop(sandbox, program, source, **options):
    """At the line that ends in `# here`."""
    lines = sandbox.write("a.py", source).read_text().splitlines()
    [line] = [number for number, text in enumerate(lines, 1) if text.endswith("# here")]
    reply = program.call("start_debugging", program="a.py", breakpoints=[f"a.py:{line}"], **options)
    assert reply["location"]["line"] == line
    return reply


COUNTS_ITS_REPRS = """
    class Lazy:
        loads = 0
        def __init__(self): self.table = "users"
        def __repr__(self):
            Lazy.loads += 1
            return "<loaded>"
    def view():
        rows, nested, count = Lazy(), {"rows": [Lazy()]}, 1
        count += 1  # here
        return rows
    view()
    print("loads:", Lazy.loads)
"""


def test_a_repr_with_an_effect_runs_only_when_asked(sandbox, program):
    shown = values(stop(sandbox, program, COUNTS_ITS_REPRS)["locals"])
    assert shown["rows"].startswith("Lazy(table='users')") and "evaluate repr(" in shown["rows"]
    assert ("Lazy(" in shown["nested"], shown["count"]) == (True, "1")
    assert program.call("evaluate", expression="repr(rows)")["result"]["value"] == "'<loaded>'"
    assert program.call("continue_execution")["output"] == ["loads: 1"]


def test_a_trace_runs_no_repr_with_an_effect(sandbox, agent):
    sandbox.write("a.py", COUNTS_ITS_REPRS)
    reply = agent.call("trace", function="view", program="a.py")
    assert "loads: 0" in reply + agent.call("continue_execution")


@pytest.mark.parametrize("version", ["3.9", "3.11", pythons.NEWEST])
def test_harmless_values_show_as_the_program_prints_them(sandbox, program, version):
    source = """
        import attrs, dataclasses, datetime, decimal, enum, fractions, pathlib, uuid
        import numpy, pandas, pydantic, sympy
        class Money:
            def __init__(self): self.cents, self.tags = 1250, {"b": 2, "a": 1}
            @property
            def amount(self): return self.cents / 100
            def __repr__(self):
                parts = [f"{self.amount:.2f}"]
                for key in sorted(self.tags):
                    parts.append("%s=%r" % (key, self.tags[key]))
                return f"<{type(self).__name__} {' '.join(parts)}>"
        @dataclasses.dataclass
        class Line: price: Money
        @attrs.define
        class Point: x: int
        class User(pydantic.BaseModel): name: str
        Colour = enum.Enum("Colour", "RED")
        def main():
            a, b, c, d, e = Money(), Line(Money()), Point(1), User(name="Ada"), Colour.RED
            f, g, h = decimal.Decimal("1.10"), datetime.date(2020, 1, 2), pathlib.Path("x/y")
            i, j, k = numpy.arange(3), sympy.Symbol("x") ** 2 + 1, pandas.Timestamp(0)
            m, n, frame = fractions.Fraction(1, 3), uuid.UUID(int=1), pandas.DataFrame({"q": [7]})
            print(*map(repr, (a, b, c, d, e, f, g, h, i, j, k, m, n)), sep="\\n")  # here
        main()
    """
    python = {"python": pythons.with_libraries(version)}
    stop(sandbox, program, source, adapter_config=python, timeout=50)
    shown = values(program.call("get_variables")["variable"]["children"])
    frame = shown.pop("frame")
    assert list(shown.values()) == program.call("continue_execution")["output"]
    assert "q" in frame and "effects" not in frame


def test_a_len_that_waits_for_another_thread_is_not_called(sandbox, program):
    source = """
        import collections.abc, threading
        class Store(collections.abc.Mapping):
            def __init__(self): self.lock, self.items_ = threading.RLock(), {}
            def __len__(self):
                with self.lock: return len(self.items_)
            def __iter__(self): return iter(self.items_)
            def __getitem__(self, key): return self.items_[key]
        def hold(store, turns):
            with store.lock:
                turns.wait(), turns.wait()
        def main(store, turns):
            threading.Thread(target=hold, args=(store, turns)).start()
            turns.wait()
            turns.wait()  # here
        main(Store(), threading.Barrier(2))
    """
    assert values(stop(sandbox, program, source)["locals"])["store"].startswith("Store(lock=")
    assert program.call("continue_execution")["exit_code"] == 0


@pytest.mark.parametrize(("name", "line"), [("sleep", 3), ("time", 7), ("json", 10)])
def test_a_test_that_patches_the_standard_library_passes(sandbox, program, name, line):
    sandbox.write(
        "app.py",
        """
        import json, time
        def retry(n=1):
            time.sleep(5)
            return n
        def timed(n=1):
            start = time.time()
            return time.time() - start
        def save(n=1):
            pass
            return json.dumps(n)
        """,
    )
    sandbox.write(
        "test_app.py",
        """
        from unittest.mock import patch
        import app
        @patch("app.time.sleep")
        def test_sleep(sleep):
            app.retry()
            sleep.assert_called_once_with(5)
        @patch("app.time.time", side_effect=[10, 12])
        def test_time(_): assert app.timed() == 2
        @patch("app.json.dumps", return_value="{}")
        def test_json(_): assert app.save() == "{}"
        """,
    )
    test = f"test_app.py::test_{name}"
    reply = program.call("start_debugging", test=test, breakpoints=[f"app.py:{line}"])
    assert values(reply["locals"])["n"] == "1"
    assert program.call("continue_execution")["exit_code"] == 0


@pytest.mark.parametrize(
    ("config", "env"), [({}, {}), ({"gevent": True}, {}), ({}, {"GEVENT_SUPPORT": "True"})]
)
def test_gevent_needs_no_setting_and_minds_none(sandbox, program, config, env):
    source = """
        from gevent import monkey; monkey.patch_all()
        import gevent, time
        def work(i):
            time.sleep(.01)
            return i * 2  # here
        print(gevent.spawn(work, 4).get())
    """
    config = config | {"python": pythons.with_libraries("3.11")}
    reply = stop(sandbox, program, source, adapter_config=config, env=env)
    assert values(reply["locals"]) == {"i": "4"} and not reply.get("output")
    assert program.call("continue_execution")["output"] == ["8"]


@pytest.mark.parametrize("version", [pythons.OWN, pythons.NEWEST])
def test_an_endless_evaluation_is_interrupted(sandbox, program, version):
    source = "import time\nx = 1\nprint(x)  # here\n"
    stop(sandbox, program, source, adapter_config=pythons.config(version))
    endless = "while True: time.sleep(.01)"
    assert "was interrupted" in program.fails("evaluate", expression=endless, timeout=1)
    assert program.call("evaluate", expression="x")["result"]["value"] == "1"
    assert program.call("continue_execution")["output"] == ["1"]


def test_an_evaluation_runs_once_in_the_frame_that_has_its_names(sandbox, program):
    source = """
        calls = []
        def charge(customer):
            calls.append(customer)
            return missing
        def inner():
            return 1  # here
        def outer(customer=7): inner()
        outer()
    """
    stop(sandbox, program, source)
    assert "NameError" in program.fails("evaluate", expression="charge(customer)")
    assert program.call("evaluate", expression="calls")["result"]["value"] == "[7]"


@pytest.mark.skipif(sys.platform != "linux", reason="attach by pid is tested on Linux")
def test_attach_and_detach_leave_the_names_as_they_were(sandbox, program):
    if not shutil.which("gdb"):
        tools.missing("attaching to a pid needs gdb on PATH")
    sandbox.write(
        "a.py",
        """
        import select, sys
        setup, decode, script_dir = 1, 2, 3
        def report(): print(sorted(globals()), setup, decode, script_dir, flush=True)
        report()
        while not select.select([sys.stdin], [], [], 0.05)[0]: pass
        report()
        """,
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [sys.executable, "a.py"]
    with subprocess.Popen(command, cwd=sandbox.workspace, env=sandbox.env, **pipes) as target:
        before = target.stdout.readline()
        program.call("attach_to_process", pid=target.pid, adapter="debugpy", verify_timeout=45)
        assert program.call("wait_for_stop")["reason"] == "pause"
        program.call("stop_debugging")
        assert target.communicate(timeout=60)[0] == before


DAEMON = """
    import os, sys
    if pid := os.fork():
        print(pid)
        sys.exit()
    os.setsid()
    open("../gate").read()
    open("daemon.out", "w").write("ran")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_daemon_is_ended_with_a_word_or_else_debugged(sandbox, program):
    sandbox.write("a.py", DAEMON)
    subprocess.run(["mkfifo", gate := sandbox.directory / "gate"], check=True)
    reply = program.call("start_debugging", program="a.py")
    [pid] = reply["output"]
    assert any(f"pid {pid}" in note and "daemons=true" in note for note in reply["notes"])
    assert wait_until(lambda: not is_running(int(pid)))

    start = program.start("start_debugging", program="a.py", breakpoints=["a.py:7"], daemons=True)
    gate.write_text("")
    reply = start.result()
    reply = reply if reply["state"] == "paused" else program.call("wait_for_stop")
    assert reply["location"]["line"] == 7
    program.call("continue_execution")
    assert wait_until((sandbox.workspace / "daemon.out").exists)


def test_the_most_breakpoints_allowed(sandbox, program):
    sandbox.write("a.py", "".join(f"v{n} = {n}\n" for n in range(3000)))
    places = [f"a.py:{line}" for line in range(1, 2001)]
    reply = program.call("start_debugging", program="a.py", breakpoints=places, timeout=50)
    assert reply["location"]["line"] == 1
    assert program.call("continue_execution")["location"]["line"] == 2


def test_a_child_loads_the_debugger_only_for_a_breakpoint(sandbox, program):
    sandbox.write("child.py", "import sys\nprint(sys.argv, 'debugpy' in sys.modules)\n")
    sandbox.write("marked.py", "word = 'late'\nprint(word)\n")
    source = """
        import subprocess, sys
        for words in (["child.py", ""], ["-uBm", "child"], ["-c", "import child", "x"]):
            subprocess.run([sys.executable, *words])
        subprocess.run([sys.executable, "-c", "import marked"])
    """
    command = [sys.executable, sandbox.write("a.py", source)]
    alone = subprocess.check_output(command, cwd=sandbox.workspace, text=True).splitlines()
    reply = program.call("start_debugging", program="a.py", breakpoints=["marked.py:2"])
    assert reply["location"]["line"] == 2
    assert program.call("continue_execution")["exit_code"] == 0
    parent = program.call("get_state")["sessions"][-2]["id"]
    assert [line["text"] for line in program.call("read_output", source=parent)["lines"]] == alone


def test_pytest_as_a_module_keeps_its_verbosity(sandbox, program):
    sandbox.write("test_a.py", "def test_a(request): assert request.config.option.verbose == 0\n")
    assert program.call("start_debugging", module="pytest")["exit_code"] == 0


def test_a_line_that_a_worker_ran_from_a_copy_is_not_said_not_to_have_run(sandbox, program):
    source = """
        import multiprocessing
        def work():
            print("ran")
        work.__code__ = work.__code__.replace(co_filename="<dynamic-code>")
        if __name__ == "__main__":
            worker = multiprocessing.get_context("spawn").Process(target=work)
            worker.start(), worker.join()
    """
    sandbox.write("a.py", source)
    reply = program.call("start_debugging", program="a.py", breakpoints=["a.py:3"])
    assert reply["output"] == ["ran"] and "cannot tell whether it ran" in reply["notes"][-1]
