from support.replies import values, without_ids

LOOP = """
    class Till:
        def add(self, n):
            return n

    def add(n):
        return n

    total = 0
    for n in range(10):
        total += add(n)

        total += Till().add(0)
    print(total)
"""


def test_by_text_and_ambiguous_text_lists_the_matches(sandbox, agent):
    sandbox.write("a.py", LOOP)
    reply = agent.call("set_breakpoint", file="a.py", text="print(total)")
    assert without_ids(reply) == "breakpoint N at a.py:13: print(total)"
    assert agent.fails("set_breakpoint", file="a.py", text="return n").splitlines() == [
        "'return n' is on 2 lines of a.py. Give one as line:",
        "  3 |         return n",
        "  6 |     return n",
    ]
    assert "Did you mean print(total)?" in agent.fails(
        "set_breakpoint", file="a.py", text="print(totl)"
    )
    assert "no line 14" in agent.fails("set_breakpoint", file="a.py", line=14)


def test_a_breakpoint_that_the_debugger_moved_says_so(sandbox, agent):
    sandbox.write("a.py", LOOP)
    reply = agent.call("start_debugging", program="a.py", breakpoints=["a.py:11"])
    assert "(a.py:11) was moved to line 10" in reply
    assert "moved to line 6" in agent.call("set_breakpoint", file="a.py", line=7)


def test_a_hit_condition_counts_the_hits_that_meet_the_condition(sandbox, program):
    sandbox.write("a.py", LOOP)
    program.call("set_breakpoint", file="a.py", line=10, condition="n % 2", hit_condition="3")
    assert values(program.call("start_debugging", program="a.py")["locals"])["n"] == "5"
    assert program.call("list_breakpoints")["breakpoints"][0]["hits"] == 1
    assert "hit_condition" in program.fails("set_breakpoint", function="f", hit_condition="often")


def test_a_logpoint_logs_and_goes_on(sandbox, program):
    sandbox.write("a.py", LOOP)
    program.call(
        "set_breakpoint", file="a.py", line=10, condition="n > 7", log_message="n={n} { {1: n}[1] }"
    )
    end = program.call("start_debugging", program="a.py")
    assert sorted(end["output"]) == ["45", "n=8 8", "n=9 9"]


def test_two_breakpoints_on_one_line_both_work(sandbox, program):
    sandbox.write("a.py", LOOP)
    program.call("set_breakpoint", file="a.py", line=10, log_message="n={n}")
    stop = program.call("start_debugging", program="a.py", breakpoints=["a.py:10 if n == 2"])
    assert (values(stop["locals"])["n"], stop["output"]) == ("2", ["n=0", "n=1", "n=2"])


def test_a_method_is_told_from_a_function_of_the_same_name(sandbox, program):
    sandbox.write("a.py", LOOP)
    stop = program.call("start_debugging", program="a.py", breakpoints=["Till.add"])
    assert values(stop["locals"]) == {"self": "Till()", "n": "0"}


def test_changing_disabling_and_removing_reach_a_live_session(sandbox, program):
    sandbox.write("a.py", LOOP)
    first = program.call("set_breakpoint", file="a.py", line=10)["id"]
    assert program.call("set_breakpoint", file="a.py", line=10)["id"] == first
    program.call("start_debugging", program="a.py")
    program.call("set_breakpoint", id=first, condition="n == 6")
    assert values(program.call("continue_execution")["changed"])["n"] == "6"
    program.call("set_breakpoint", id=first, condition="", enabled=False)
    last = program.call("set_breakpoint", file="a.py", line=13)
    assert last["verified"] is True
    assert program.call("continue_execution")["breakpoints"] == [last["id"]]
    assert "No breakpoint 9999" in program.fails("remove_breakpoints", ids=[first, 9999])
    assert program.call("remove_breakpoints", file="a.py")["removed"] == [first, last["id"]]


def test_breakpoints_survive_a_reload_and_follow_their_text(sandbox, agent):
    sandbox.write("a.py", LOOP)
    agent.call("set_breakpoint", file="a.py", text="print(total)")
    assert sandbox.run("reload").returncode == 0
    sandbox.write("a.py", "    import os\n" + LOOP)
    assert "at a.py:15 in <module>" in agent.call("start_debugging", program="a.py")


def test_find_code(sandbox, agent):
    sandbox.write("a.py", "\ufeffone = 1\r\ntwo = 2\r\n\fthree  = 3\r\n")
    assert agent.call("find_code", file="a.py", text="three = 3").startswith(
        "a.py: found on 1 line\n  3 |"
    )
    assert agent.call("find_code", file="a.py", line=1, context=1).splitlines()[1:] == [
        "> 1 | one = 1",
        "  2 | two = 2",
    ]
