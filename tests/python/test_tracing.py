import textwrap

from support.replies import values, without_ids

CALC = """
    def fib(n):
        if n < 2:
            return n
        return fib(n - 1) + fib(n - 2)

    def total(prices):
        result = 0
        for price in prices:
            if price == 77:
                result -= 1
            result += price
        return result

    def parse(text):
        try:
            return int(text)
        except ValueError:
            number = {}[text]
        return number

    fib(2)
    sorted([[1], range(200)], key=total)
    try:
        parse("x")
    except KeyError:
        pass
"""
DRIFT = """
    healthy = True
    for n in range(10_000):
        value = -1 if n == 7000 else n
        healthy = healthy and value >= 0
        pass
"""


def rows(trace):
    return [row["text"] for row in trace["rows"]]


def test_a_recursive_call_line_by_line(sandbox, agent):
    sandbox.write("calc.py", CALC)
    reply = agent.call("trace", function="fib", program="calc.py")
    assert without_ids(reply).startswith(
        textwrap.dedent("""\
        trace of fib in calc.py
        fib(n=2)
         2 | if n < 2:
         4 | return fib(n - 1) + fib(n - 2)
          fib(n=1)
           2 | if n < 2:
           3 | return n
          returned 1
          fib(n=0)
           2 | if n < 2:
           3 | return n
          returned 0
        returned 1
        sN paused: step at calc.py:21 in <module>""")
    )


def test_a_long_loop_is_folded_around_its_rare_branch_and_kept_whole(sandbox, program):
    sandbox.write("calc.py", CALC)
    trace = program.call(
        "trace", function="total", condition="len(prices) > 1", program="calc.py", timeout=50
    )
    assert len(trace["rows"]) < 20 and trace["total_rows"] == 606
    assert " 10 | result -= 1  => result = 2925" in rows(trace)
    assert rows(trace)[-1] == "returned 19899"
    [found] = program.call("read_output", source="trace", grep="price = 150$")["lines"]
    assert found["number"] == 2 + 150 * 3 + 1


def test_exceptions_are_shown_where_they_are_raised_and_as_the_result(sandbox, program):
    sandbox.write("calc.py", CALC)
    trace = rows(program.call("trace", function="parse", program="calc.py"))
    assert "return int(text)  => raised ValueError" in trace[2]
    assert trace[-1] == "raised KeyError: 'x'"
    assert program.call("continue_execution")["exit_code"] == 0


def test_the_last_launch_is_run_again_and_breakpoints_are_left_as_they_were(sandbox, program):
    sandbox.write("calc.py", CALC)
    program.call("start_debugging", program="calc.py")
    program.call("set_breakpoint", file="calc.py", line=3)
    before = [one["id"] for one in program.call("list_breakpoints")["breakpoints"]]
    trace = program.call("trace", function="total", watch=["result * 2"], max_steps=4)
    assert "result * 2 = 0" in rows(trace)[1] and trace["cut_short"] == "stopped at max_steps=4"
    assert [one["id"] for one in program.call("list_breakpoints")["breakpoints"]] == before


def test_a_handler_called_by_a_library_returns_and_the_server_goes_on(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import sched, time
        def handle(n):
            return n + 1
        timers = sched.scheduler()
        def again():
            timers.enter(0.01, 0, handle, [1]); timers.enter(0.02, 0, again)
        again(); print("up"); timers.run()
        """,
    )
    program.call("start_debugging", program="a.py", until_output="up")
    trace = program.call("trace", function="handle")
    assert (rows(trace)[-1], trace["report"]["state"]) == ("returned 2", "running")


def test_a_table_keeps_the_hit_where_a_steady_value_turns(sandbox, program):
    sandbox.write("a.py", DRIFT)
    trace = program.call(
        "trace", file="a.py", line=5, watch=["n", "healthy"], program="a.py", timeout=50
    )
    assert trace["total_rows"] == 10_000 and len(trace["rows"]) == 12
    assert rows(trace)[5:7] == ["7000 | 6999 | True", "7001 | 7000 | False"]


def test_the_bad_round_is_found_in_one_call_and_a_misspelt_name_is_reported(sandbox, program):
    sandbox.write("a.py", DRIFT)
    stop = program.call("start_debugging", program="a.py", breakpoints=["a.py:4 if value < 0"])
    assert values(stop["locals"])["n"] == "7000"
    stop = program.call("start_debugging", program="a.py", breakpoints=["a.py:4 if valeu < 0"])
    assert "its condition failed: NameError: name 'valeu' is not defined" in stop["notes"][-1]


def test_ten_thousand_logpoint_hits_just_before_exit_are_all_counted(sandbox, program):
    sandbox.write("a.py", DRIFT)
    program.call("set_breakpoint", file="a.py", line=5, log_message="{n} {typo}")
    end = program.call("start_debugging", program="a.py", timeout=50)
    assert end["output"][-1] == "9999 <error>"
    assert "{typo} failed: NameError" in end["notes"][-2]
    assert end["notes"][-1].endswith("logged 10000 lines")


def test_a_coroutine_is_followed_across_its_awaits_while_others_run(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import asyncio
        async def share(n):
            "Its docstring."
            await asyncio.sleep(0.01)
            part = 10 // n
            await asyncio.sleep(0.01)
            return part
        async def main():
            await asyncio.gather(share(1), share(2), share(5))
        asyncio.run(main())
        """,
    )
    trace = rows(program.call("trace", function="share", condition="n == 2", program="a.py"))
    assert (trace[0], trace[2], trace[-1]) == (
        "share(n=2)",
        " 5 | part = 10 // n  => part = 5",
        "returned 5",
    )
