"""A Python trace is true whether it is read from a recording or made by stepping."""

import pytest

LOOKUP = """
    def lookup(key):
        try:
            return {}[key]
        except KeyError:
            return 1

    def total(key):
        a = lookup(key)
        b = a + 1
        return b
"""


@pytest.fixture(params=["recorded", "stepped"])
def traced(request, sandbox, agent):
    """Gives a call's rows, by line."""

    def trace(function, source):
        sandbox.write("app.py", source)
        if request.param == "stepped":
            agent.call("start_debugging", program="app.py", stop_on_entry=True)
        result = agent.call(
            "trace", function=function, program="app.py" * (request.param == "recorded") or None
        )
        assert result["rows"] and not result.get("cut_short"), result
        rows = [row["text"] for row in agent.call("read_output", source="trace", since=0)["lines"]]
        return {int(row.split("|")[0]): row.partition("=>")[2] for row in rows if " | " in row}

    return trace


def test_a_change_deep_in_a_long_buffer_is_seen(traced):
    source = """
        def f():
            buf = bytearray(1000)
            raw = bytes(1000)
            buf[500] = 7
            raw = bytes(buf)
            return buf
        f()
    """
    rows = traced("f", source)
    assert "buf" in rows[4] and "raw" in rows[5]


def test_an_exception_that_a_callee_caught_was_not_raised_here(sandbox, traced):
    sandbox.write("own.py", LOOKUP)
    assert traced("total", "import own\nown.total('k')\n")[8].strip() == "a = 1"


def test_finally_runs_after_return(traced):
    source = """
        state = {"n": 0}
        def work(x):
            y = x + 1
            try:
                return y
            finally:
                y = 0
                state["n"] = 99
        work(1)
    """
    rows = traced("work", source)
    assert "y = 0" in rows[7] and 8 in rows


def test_a_librarys_function_is_traced_by_its_name(sandbox, traced):
    sandbox.write("env/lib/site-packages/tinylib.py", LOOKUP)
    source = """
        import sys
        sys.path.append("env/lib/site-packages")
        import tinylib
        print(tinylib.total("k"))
    """
    assert list(traced("total", source)) == [8, 9, 10]
