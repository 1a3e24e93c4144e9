"""A breakpoint stops wherever it should, and says why it did not only when that is known."""

import errno

import anyio
import pytest

from debug_mcp_common.errors import Disconnected
from debug_mcp_daemon.adapters.support import transports
from support import pythons
from support.replies import values

# Before 3.12 debugpy uses a trace function, and from then on sys.monitoring.
both_tracers = pytest.mark.parametrize("version", ["3.11", "3.13"])


def start(agent, version="3.11", program="a.py", **arguments):
    config = pythons.config(version) | arguments.pop("config", {})
    return agent.call("start_debugging", program=program, adapter_config=config, **arguments)


def place(stop):
    return f"{stop['location']['file'].rpartition('/')[2]}:{stop['location']['line']}"


def every_stop(agent, stop):
    places = []
    while stop["state"] == "paused":
        places.append(place(stop))
        stop = agent.call("continue_execution")
    assert stop["exit_code"] == 0
    return places


def why(end):
    [note] = [note for note in end["notes"] if "never hit" in note]
    return note.partition("never hit: ")[2]


CLOSING = "class Closing(logging.Handler):\n    def close(self): h()"
SPAWN = (
    "KEEP = os.WEXITED | os.WNOWAIT; argv = [sys.executable, __file__, '1']; "
    "spawn = lambda: os.posix_spawn(argv[0], argv, {})"
)
OVERFLOW = "def r(): r()\ndef work():\n    try: r()\n    except RecursionError: h()"


@pytest.mark.parametrize(
    ("first", "last", "reason"),
    [
        ("sys.settrace(None)", "h()", "tracing was lost"),
        ("t = sys.gettrace(); sys.settrace(None)", "h(); sys.settrace(t)", "tracing was lost"),
        ("import threading; threading.settrace(None)", "threading.Thread(target=h).start()", None),
        ("os.closerange(3, 256)", "h()", None),
        ("import atexit", "atexit.register(h)", "atexit handlers"),
        ("import weakref", "weakref.finalize(os, h)", "atexit handlers"),
        ("", "kept = type('Kept', (), {'__del__': lambda _: h()})()", "shuts down"),
        ("", "def g():\n    try: yield\n    finally: h()\nnext(kept := g())", "shuts down"),
        ("import logging", f"{CLOSING}\nlogging.root.addHandler(Closing())", "atexit"),
        ("import threading", f"{OVERFLOW}\nthreading.Thread(target=work).start()", "was lost"),
        ("", "os.wait() if os.fork() else h()", "forked"),
        ("", "os.system(f'{sys.executable} {__file__} 1') if len(sys.argv) < 2 else h()", None),
        (SPAWN, "h() if sys.argv[1:] else os.waitid(os.P_PID, spawn(), KEEP)", None),
    ],
)
def test_a_line_that_ran_unseen_is_not_said_not_to_have_run(sandbox, agent, first, last, reason):
    sandbox.write("a.py", f"import os, sys\n{first}\ndef h():\n    print('ran')\n{last}\n")
    end = start(agent, breakpoints=["a.py:4"], config={"subProcess": False})
    if end["state"] == "paused":  # a stop is as right
        assert not reason and place(end) == "a.py:4"
    else:
        assert "ran" in end["output"]
        assert why(end).startswith("cannot tell") and (reason or "") in why(end)


@both_tracers
def test_what_did_not_run_is_said_not_to_have_run(sandbox, agent, version):
    source = """
        import logging, tempfile, threading; folder = tempfile.TemporaryDirectory()
        class Shown:
            def __repr__(self): return "shown"
        def unused():
            pass
        shown = Shown()
        thread = threading.Thread(target=len, args=[""]); thread.start(); thread.join()
        if not shown:
            print("no")
    """
    sandbox.write("a.py", source)
    agent.call("set_breakpoint", file="a.py", line=6, hit_condition="2")
    assert place(start(agent, version, breakpoints=["a.py:7", "a.py:9", "unused"])) == "a.py:7"
    notes = agent.call("continue_execution")["notes"]
    assert {note.partition("never hit: ")[2] for note in notes} == {
        "that line did not run",
        "that function was not called",
        "it was reached, but not on hit 2",
    }


def test_what_was_not_watched_throughout_is_not_said_not_to_have_run(sandbox, agent):
    sandbox.write("a.py", "def h():\n    print('ran')\ndef g():\n    return 1\ng()\npass\n")
    changed = agent.call("set_breakpoint", file="a.py", line=4, enabled=False)["id"]
    start(agent, breakpoints=["a.py:2", "a.py:6"])
    assert agent.call("evaluate", expression="h()")["output"] == ["ran"]
    agent.call("set_breakpoint", id=changed, enabled=True)
    notes = agent.call("continue_execution")["notes"]
    assert {note.partition("never hit: ")[2] for note in notes} == {
        "that line did not run, unless in an evaluate",
        "cannot tell whether it ran, since it was set or changed after the start, perhaps too late",
    }


def test_a_line_that_was_compiled_away_is_not_said_not_to_have_run(sandbox, agent):
    sandbox.write("a.py", "for n in (0, 1):\n    if n:\n        break\n    else:\n        pass\n")
    assert why(start(agent, "3.9", breakpoints=["a.py:5"])).startswith("cannot tell")


def test_a_logpoint_counts_the_hits_of_more_workers_than_are_remembered(sandbox, agent):
    source = """
        import os
        def work(n):
            return n
        for n in range(10):
            if not os.fork():
                raise SystemExit(work(0))
            os.wait()
    """
    sandbox.write("a.py", source)
    agent.call("set_breakpoint", file="a.py", line=3, log_message="n={n}")
    end = start(agent, timeout=50)
    assert len(end["output"]) == 10 and end["notes"][-1].endswith("logged 10 lines")
    assert agent.call("list_breakpoints")["breakpoints"][0]["hits"] == 10


def test_a_trace_that_saw_no_call_does_not_say_that_there_was_none(sandbox, agent):
    source = "import time\ndef f(n): pass\nf(1)\nprint('called')\nwhile True: time.sleep(0.05)\n"
    sandbox.write("a.py", source)
    start(agent, until_output="called")
    said = agent.call("trace", function="f", condition="n > 1", timeout=0.2)["cut_short"]
    assert said == "no call was seen with that condition while it was traced"


def test_a_program_that_was_ended_at_a_stop_has_not_moved_on(sandbox, agent):
    sandbox.write("a.py", "pass\n")
    start(agent, stop_on_entry=True)
    agent.call("stop_debugging")
    assert "last stopped, and has since ended" in sandbox.agent().call("get_state")


def test_a_script_whose_interpreter_is_missing_is_not_said_to_be_missing(sandbox, agent):
    sandbox.write("a.py", "")
    sandbox.write("python", "#!/no/such/shell\n").chmod(0o755)
    config = {"python": str(sandbox.workspace / "python")}
    said = agent.fails("start_debugging", program="a.py", adapter_config=config)
    assert "the interpreter or loader that it names was not found" in said


@pytest.mark.anyio
async def test_an_unreachable_host_is_not_said_to_have_refused(monkeypatch):
    async def connect_tcp(host, port):
        raise OSError("All connection attempts failed") from OSError(errno.ENETUNREACH, "failed")

    monkeypatch.setattr(anyio, "connect_tcp", connect_tcp)
    with pytest.raises(Disconnected, match="network is unreachable"):
        await transports.connect("127.0.0.1", 1, "")


def test_a_line_that_only_a_native_fork_runs_is_hit(sandbox, agent):
    source = """
        #include <stdio.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) {
          if (fork() == 0)
            puts("ran");
          wait(0);
        }
    """
    sandbox.write("a.c", source)
    stop = agent.call("start_debugging", program="a.c", breakpoints=["a.c:6"], timeout=50)
    assert place(stop) == "a.c:6"


POOL = """
    import multiprocessing as mp
    from concurrent.futures import ProcessPoolExecutor
    def work(row):
        return int(row["qty"])
    with ProcessPoolExecutor(1, mp_context=mp.get_context("fork")) as pool:
        print(list(pool.map(work, [{"qty": "1"}, {"qty": "n/a"}])))
"""


@pytest.mark.parametrize("version", ["3.11", "3.12.1", "3.13"])
def test_a_forked_worker_stops_where_it_raises(sandbox, agent, version):
    sandbox.write("a.py", POOL)
    stop = start(agent, version, break_on_exceptions="all")
    assert (place(stop), values(stop["locals"])) == ("a.py:4", {"row": "{'qty': 'n/a'}"})
    assert {entry["file"] for entry in stop["stack"]} == {"a.py"} and "output" not in stop


def test_a_workers_traceback_keeps_its_end_and_says_that_it_is_cut(sandbox, agent):
    sandbox.write("a.py", POOL)
    [cause] = start(agent, "3.12.1")["exception"]["causes"]
    assert "earlier characters" in cause and 'a.py", line 4, in work' in cause


@both_tracers
def test_a_function_stops_once_a_call_at_the_first_statement_of_each_definition(
    sandbox, agent, version
):
    source = '''
        import asyncio, other
        def fetch(n):
            """Its first statement is a loop."""
            for _ in range(n):
                pass
        class Remote:
            async def fetch(self):
                await asyncio.sleep(0)
        class Short:
            def fetch(self): return 1
        class Counted:
            def fetch(self, n):
                while n:
                    n -= 1
                    yield n
        fetch(3); asyncio.run(Remote().fetch()); Short().fetch(); list(Counted().fetch(3))
        other.fetch()
    '''
    sandbox.write("a.py", source)
    sandbox.write("other.py", "def fetch():\n    global x\n    x = 1\n")
    sandbox.write("env3/pyvenv.cfg", "")
    sandbox.write("env3/unrelated.py", "async def fetch():\n    pass\n")
    stops = every_stop(agent, start(agent, version, breakpoints=["fetch"]))
    assert stops == ["a.py:4", "a.py:8", "a.py:10", "a.py:13", "other.py:3"]
    stops = every_stop(agent, start(agent, version, breakpoints=["Remote.fetch", "other.fetch"]))
    assert stops == ["a.py:8", "other.py:3"]


def test_a_large_environment_does_not_hide_the_projects_coroutine(sandbox, agent):
    for number in range(3100):
        sandbox.write(f"venv/lib/m{number}.py", "")
    sandbox.write("work/jobs.py", "async def fetch():\n    return 1\n")
    sandbox.write("a.py", "import asyncio, work.jobs\nasyncio.run(work.jobs.fetch())\n")
    assert place(start(agent, breakpoints=["fetch"])) == "jobs.py:2"


def test_two_breakpoints_on_one_function_make_one_stop(sandbox, agent):
    sandbox.write("a.py", "def f(n):\n    return n\nf(1)\n")
    agent.call("set_breakpoint", function="f")
    stop = start(agent, breakpoints=["f", "a.py:2"])
    assert len(stop["breakpoints"]) == 3 and every_stop(agent, stop) == ["a.py:2"]


@pytest.mark.parametrize(
    ("program", "source"),
    [
        ("a.js", "class A { go() {\n return 1 } }\nclass B { go() {\n return 2 } }\n"),
        ("a.rb", "class A; def go\n 1; end; end\nclass B; def go\n 2; end; end\n"),
    ],
)
def test_every_definition_stops_in_other_languages_too(sandbox, agent, program, source):
    calls = "A.new.go; B.new.go" if program == "a.rb" else "new A().go(); new B().go()"
    sandbox.write(program, f"{source}{calls}\n")
    stop = agent.call("start_debugging", program=program, breakpoints=["go"], timeout=50)
    assert every_stop(agent, stop) == [f"{program}:2", f"{program}:4"]
    assert "notes" not in agent.call("wait_for_stop")


@both_tracers
def test_a_breakpoint_may_name_a_librarys_file_or_function(sandbox, agent, version):
    library = "def total(items):\n    t = sum(items)\n    return t\ndef main():\n    return 0\n"
    sandbox.write("site-packages/tiny.py", library)
    sandbox.write("a.py", "import tiny\ndef main():\n    tiny.total([2])\nmain(); tiny.main()\n")
    env = {"PYTHONPATH": "site-packages"}
    assert every_stop(agent, start(agent, version, env=env, breakpoints=["main"])) == ["a.py:3"]
    for name in ("site-packages/tiny.py:2", "total", "tiny.total"):
        stop = start(agent, version, env=env, breakpoints=[name])
        assert (place(stop), values(stop["locals"])) == ("tiny.py:2", {"items": "[2]"})
        assert place(agent.call("step")) == "tiny.py:3"
        assert agent.call("continue_execution")["exit_code"] == 0


@both_tracers
def test_a_breakpoint_may_name_a_librarys_coroutine(sandbox, agent, version):
    sandbox.write("a.py", "import asyncio\nasyncio.run(asyncio.sleep(0.01, 'woke'))\n")
    stop = start(agent, version, breakpoints=["asyncio.sleep"])
    assert values(stop["locals"]) == {"delay": "0.01", "result": "'woke'"}
    assert len(every_stop(agent, stop)) == 1


def test_a_breakpoint_may_name_a_function_of_a_package(sandbox, agent):
    sandbox.write("node_modules/tiny/index.js", "exports.f=total; function total(n) {\n return n }")
    sandbox.write("a.js", "require('tiny').f(2)\n")
    stop = agent.call("start_debugging", program="a.js", breakpoints=["total"], timeout=50)
    assert place(stop) == "index.js:2"


def test_a_log_message_is_written_as_an_f_string_would_be(sandbox, agent):
    message = "{x:.2f} {name!r:>7} {x=} {n:{width},} {name!s} {{x}} {n != 1} {name[1:]!s}"
    source = f"x, name, n, width = 2 / 3, 'ab', 12345, 9\nprint(f{message!r})\n"
    sandbox.write("a.py", source)
    agent.call("set_breakpoint", file="a.py", line=2, log_message=message)
    logged, printed = start(agent)["output"]
    assert logged == printed
