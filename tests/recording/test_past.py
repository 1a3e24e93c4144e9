"""Reading the calls of a recorded run, and moving about in it."""

from recording.shop import line_of, write_shop


def paused_at_the_end(sandbox, agent):
    write_shop(sandbox)
    return agent.call("start_debugging", program="main.py", record=True, breakpoints=["main.py:5"])


def place(report):
    return f"{report['stack'][0]['file']}:{report['stack'][0]['line']}"


def values(rows):
    return {row["name"]: row["value"] for row in rows}


def test_the_call_tree_and_one_calls_lines(sandbox, program):
    paused_at_the_end(sandbox, program)
    tree = program.call("get_calls")["calls"]
    assert [(row["depth"], row["function"]) for row in tree if row["function"] != "<module>"] == [
        (1, "load"),
        *[(1, "total"), (2, "lookup")] * 2,
    ]
    [found] = program.call("get_calls", function="total", matching="half")["calls"]
    assert values(found["arguments"]) == {"prices": "[10.0, 30.0]", "coupon": "'half'"}
    assert found["returned"]["value"] == "20.0"

    rows = sandbox.agent().call("trace", call=found["id"])
    assert "rate = 0.5" in rows and "returned 20.0" in rows


def test_stepping_back_and_forward_into_the_live_program(sandbox, program):
    paused_at_the_end(sandbox, program)
    back = program.call("step", kind="back")
    assert back["past"] and place(back) == "main.py:4"
    assert "second" not in values(program.call("get_variables")["variable"]["children"])

    first = program.call("get_calls", function="lookup")["calls"][-1]
    inside = program.call("step", to=first["id"])
    assert [frame["function"] for frame in inside["stack"]] == ["lookup", "total", "<module>"]
    assert (
        values(program.call("get_variables", frame=1)["variable"]["children"])["subtotal"] == "40.0"
    )
    assert "past" in sandbox.agent().call("get_stack")

    live = program.call("continue_execution")
    assert not live.get("past") and place(live) == "main.py:5"
    assert program.call("continue_execution")["output"] == ["20.0 8.0"]


def test_running_backwards_stops_at_each_earlier_hit(sandbox, program):
    paused_at_the_end(sandbox, program)
    file, line = line_of("return subtotal").split(":")
    program.call("set_breakpoint", file=file, line=int(line))
    for discount in ("0.0", "20.0"):
        assert place(program.call("continue_execution", reverse=True)) == f"{file}:{line}"
        assert values(program.call("get_variables")["variable"]["children"])["discount"] == discount


def test_the_past_outlives_the_program(sandbox, program):
    write_shop(sandbox)
    assert program.call("start_debugging", program="main.py", record=True)["state"] == "exited"
    assert place(program.call("step", kind="back")) == "main.py:5"
    assert program.call("continue_execution")["state"] == "exited"


def test_the_past_cannot_be_changed_or_run(sandbox, program):
    paused_at_the_end(sandbox, program)
    program.call("step", kind="back")
    assert "20.0" in sandbox.agent().call("evaluate", expression="first")
    assert "past" in program.fails("evaluate", expression="cart.total([], None)")


def test_a_run_that_was_not_recorded_says_how_to_record(sandbox, program):
    write_shop(sandbox)
    program.call("start_debugging", program="main.py", breakpoints=["main.py:5"])
    for tool, arguments in [("get_calls", {}), ("step", {"kind": "back"}), ("why", {})]:
        assert "record=true" in program.fails(tool, **arguments)
