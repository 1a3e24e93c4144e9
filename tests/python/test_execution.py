import pytest

from support import pythons
from support.replies import values

SLEEPER = "import time\nprint('dozing'); time.sleep(100)\nprint('up')\n"
COUNTER = "total = 0\nfor n in range(10):\n    total += n\nprint(total)\n"


def test_pause_and_stop_get_through_during_a_long_step(sandbox, agent):
    sandbox.write("a.py", SLEEPER)
    agent.call("start_debugging", program="a.py", breakpoints=["a.py:2"])
    stepping = agent.start("step", timeout=50)
    agent.call("wait_for_stop", until_output="dozing")
    assert "is running" in agent.fails("step")
    paused = agent.call("pause_execution")
    assert "running: pause pending" in paused and "time.sleep(100)" in paused
    assert not stepping.done()
    assert "exited: stopped" in agent.call("stop_debugging")
    assert "exited: stopped" in stepping.result()


def test_a_busy_loop_runs_until_it_is_paused(sandbox, program):
    sandbox.write("a.py", "n = 0\nprint('go')\nwhile True:\n    n += 1\n")
    program.call("start_debugging", program="a.py", until_output="go")
    running = program.call("wait_for_stop", timeout=0.1)
    assert (running["state"], running["reason"]) == ("running", "no stop within 0.1 s")
    assert running["threads"][0]["source"]["line"] in (3, 4)
    program.call("pause_execution")
    assert program.call("wait_for_stop")["reason"] == "pause"


@pytest.mark.parametrize("version", ["3.9", pythons.OWN, "3.12.1", "3.13", pythons.NEWEST])
@pytest.mark.parametrize("breakpoints", [[], ["a.py:3 if n < 0"]], ids=["bare", "condition"])
def test_a_loop_that_calls_nothing_can_be_paused(sandbox, program, version, breakpoints):
    sandbox.write("a.py", "n = 0\nprint('go')\nwhile n >= 0: n += 1\n")
    program.call(
        "start_debugging",
        program="a.py",
        breakpoints=breakpoints,
        until_output="go",
        adapter_config=pythons.config(version),
    )
    for _ in range(2):
        program.call("pause_execution")
        assert program.call("wait_for_stop").get("reason") == "pause"
        program.call("continue_execution", timeout=0.1)


@pytest.mark.parametrize("version", [pythons.OWN, "3.12.1", pythons.NEWEST])
def test_a_thread_that_calls_nothing_halts_with_the_rest(sandbox, program, version):
    sandbox.write(
        "a.py",
        """
        import sys, threading
        n = 0; sys.setswitchinterval(1e-6)
        def count():
            global n
            while True:
                n += 1
        threading.Thread(target=count, daemon=True).start()
        while n < 1000: pass
        print('stop here')
        """,
    )
    config = pythons.config(version)
    program.call("start_debugging", program="a.py", breakpoints=["a.py:9"], adapter_config=config)
    counts = [int(program.call("evaluate", expression="n")["result"]["value"]) for _ in range(3)]
    assert counts[-1] - counts[0] <= 1  # it ends the line that it had begun


def test_steps_can_be_counted_and_a_breakpoint_cuts_them_short(sandbox, program):
    sandbox.write("a.py", COUNTER)
    program.call("start_debugging", program="a.py", breakpoints=["a.py:1", "a.py:3 if n == 4"])
    assert values(program.call("step", count=6)["changed"]) == {"total": "1", "n": "2"}
    stop = program.call("step", count=100)
    assert (stop["reason"], stop["notes"]) == ("breakpoint", ["took 4 of 100 steps"])


def test_continue_until_leaves_no_breakpoint_behind(sandbox, program):
    sandbox.write("a.py", COUNTER)
    program.call("start_debugging", program="a.py", stop_on_entry=True)
    stop = program.call("continue_execution", until="a.py:3")
    assert (stop["reason"], stop["location"]["line"]) == ("arrived", 3)
    assert program.call("list_breakpoints")["breakpoints"] == []
    assert program.call("continue_execution")["output"] == ["45"]


def test_several_sessions_at_once(sandbox, program):
    sandbox.write("a.py", "import sys\nwho = sys.argv[1]\npass\npass\n")
    first, second = (
        program.call("start_debugging", program="a.py", args=[who], breakpoints=["a.py:3"])[
            "session"
        ]
        for who in "ab"
    )
    assert program.call("evaluate", expression="who")["result"]["value"] == "'b'"
    program.call("step", session=first)
    assert program.call("evaluate", expression="who")["result"]["value"] == "'a'"
    assert f"{second} (paused)" in program.fails("step", session="s999")


def test_restart_keeps_the_id_and_follows_the_edited_line(sandbox, program):
    sandbox.write("a.py", COUNTER)
    first = program.call("start_debugging", program="a.py", breakpoints=["a.py:4"])
    sandbox.write("a.py", "# fixed\n" + COUNTER.replace("range(10)", "range(11)"))
    again = program.call("restart_debugging")
    assert (again["session"], again["location"]["line"]) == (first["session"], 5)
    assert values(again["locals"])["total"] == "55"


def test_waiting_for_an_event(sandbox, program):
    sandbox.write("a.py", COUNTER)
    program.call("start_debugging", program="a.py", stop_on_entry=True)
    waiting = program.start("wait_for_stop", event="stopped")
    program.call("step")
    assert waiting.result()["body"]["reason"] == "step"


def test_output_is_read_by_cursor_tail_and_pattern(sandbox, program):
    sandbox.write("a.py", "for n in range(30_000):\n    print(f'\\x1b[1mline {n}\\x1b[0m')\n")
    end = program.call("start_debugging", program="a.py")
    assert (end["output"][-1], end["earlier_output"]) == ("line 29999", 29_980)

    def read(**arguments):
        page = program.call("read_output", **arguments)
        return [line["text"] for line in page["lines"]], page

    assert read(tail=2)[0] == ["line 29998", "line 29999"]
    assert read(grep=r"^line 2500\d$", tail=1)[1]["matches"] == 10
    lines, page = read(since=0)
    assert (lines[0], page["dropped"]) == ("line 10000", 10_000)
    assert read(since=page["cursor"])[0][0] == f"line {10_000 + len(lines)}"
    assert "not a regular expression" in program.fails("read_output", grep="(")
    read(clear=True)
    assert read()[0] == []


def test_a_session_left_paused_does_not_take_questions_about_a_later_one(sandbox, program):
    sandbox.write("a.py", COUNTER)
    sandbox.write("b.py", "print('later')\nwhile True: pass\n")
    program.call("start_debugging", program="a.py", stop_on_entry=True)
    later = program.call("start_debugging", program="b.py", until_output="later")["session"]
    assert program.call("read_output")["source"] == later
    assert program.call("wait_for_stop", timeout=0)["session"] == later
    assert program.call("pause_execution")["session"] == later


def test_a_step_off_the_end_of_a_handler_does_not_wait_for_the_next_request(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import concurrent.futures, threading
        def handle():
            return 200
        concurrent.futures.ThreadPoolExecutor().submit(handle)
        threading.Event().wait()
        """,
    )
    program.call("start_debugging", program="a.py", breakpoints=["a.py:3"])
    running = program.call("step", timeout=50)
    assert running["state"] == "running"
    assert running["reason"] == "the step has not stopped: its function has ended or is suspended"


def test_until_output_waits_for_the_rest_of_the_line(sandbox, program):
    sandbox.write(
        "a.py",
        "import time\nprint('listening on ', end='')\ntime.sleep(.02)\nprint(8000)\ninput()\n",
    )
    started = program.call("start_debugging", program="a.py", until_output="listening")
    assert started["output"] == ["listening on 8000"]


def test_a_thread_that_outlives_the_main_one_can_be_debugged(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import threading
        def late():
            threading.main_thread().join()
            print("late")
        threading.Thread(target=late).start()
        """,
    )
    stop = program.call("start_debugging", program="a.py", breakpoints=["a.py:4"])
    assert stop["location"]["function"] == "late"
    assert program.call("continue_execution")["exit_code"] == 0
