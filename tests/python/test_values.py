import json

import pytest

from support import pythons
from support.replies import size_of, values

BIG = """
    import collections, dataclasses

    @dataclasses.dataclass
    class Request:
        headers: dict
        rows: list

    class Hostile:
        def __repr__(self):
            raise RuntimeError

    class Slotted:
        __slots__ = ("x", "unset")
        def __init__(self):
            self.x = 1

    def handle():
        rows = list(range(100_000))
        text = "ab" * 500_000 + "!"
        request = Request({"host": ["example"], 7: "seven"}, rows)
        counts = collections.defaultdict(int)
        loop = []
        loop.append(loop)
        hostile, slotted = Hostile(), Slotted()
        wide = {f"key{n}": "v" * 500 for n in range(500)}
        return rows

    def main():
        only_in_main = 5
        handle()

    main()
"""


@pytest.fixture
def paused(sandbox, agent):
    sandbox.write("big.py", BIG)
    return agent.call("start_debugging", program="big.py", breakpoints=["big.py:26"])


def test_large_locals_fit_and_show_their_lengths(paused):
    assert size_of(paused) < 1450
    assert "rows: list[100000] = [0, 1, 2, " in paused
    assert "text: str[1000001] = 'abab" in paused
    assert "hostile: Hostile = <Hostile: repr raised RuntimeError>" in paused
    assert "slotted: Slotted = Slotted(x=1)" in paused
    assert "0x" not in paused


def test_a_list_and_a_string_can_be_paged_to_their_ends(paused, agent, program):
    assert agent.call("get_variables", path="rows", start=99_995, count=2).splitlines() == [
        "rows: list[100000]",
        "  [99995] = 99995",
        "  [99996] = 99996",
        "  ... 3 more: start=99997",
    ]
    first = program.call("get_variables", path="text")["variable"]
    assert (first["length"], first["more"], first["next"]) == (1_000_001, 998_001, 2000)
    last = program.call("get_variables", path="text", start=999_998)["variable"]
    assert last["value"] == "'ab!'" and "more" not in last


def test_a_page_too_large_is_cut_and_says_where_to_go_on(paused, agent, program):
    text = agent.call("get_variables", path="wide", count=500)
    shown = text.count("['key")
    assert len(text) <= 8000 and text.endswith(f"... {500 - shown} more: start={shown}")
    raw, _ = program.start("get_variables", path="wide", count=500).outcome()
    page = json.loads(raw)["variable"]
    assert len(raw) <= 8000 and len(page["children"]) == page["next"] == 500 - page["more"]
    assert (
        agent.call("get_variables", path="wide", count=500, max_chars=99_000).count("['key") == 500
    )


def test_variables_are_addressed_by_path(paused, agent):
    def read(path):
        return agent.call("get_variables", path=path)

    assert read("request.headers['host'][0]") == "request.headers['host'][0]: str = 'example'"
    assert read("request.headers[7]").endswith("= 'seven'")
    assert read("rows[-1]").endswith("= 99999")
    assert "Did you mean headers?" in agent.fails("get_variables", path="request.header")
    assert "Use evaluate" in agent.fails("get_variables", path="len(rows)")
    assert "no ['new']" in agent.fails("get_variables", path="counts['new']")
    assert agent.call("evaluate", expression="len(counts)") == "0 (int)"


def test_other_frames_and_scopes(paused, program):
    caller = program.call("get_variables", frame=1)
    assert values(caller["variable"]["children"]) == {"only_in_main": "5"}
    assert caller["scopes"] == ["locals", "globals"]
    assert "frames 0 to 2" in program.fails("get_variables", frame=9)
    assert "locals, globals" in program.fails("get_variables", scope="registers")


def test_evaluate_runs_statements_and_looks_in_callers(paused, agent):
    def evaluate(expression, **rest):
        return agent.call("evaluate", expression=expression, **rest)

    assert evaluate("only_in_main + 1") == "6 (int)\nfound in #1 main big.py:30"
    assert "NameError" in agent.fails("evaluate", expression="only_in_main", frame=0)
    assert evaluate("import math; math.floor(2.5)") == "2 (int)"
    assert evaluate("print('é')") == "None\noutput: é"
    assert evaluate("[n for n in rows if n > len(rows) - 2]") == "[99999] (list)"
    assert "ZeroDivisionError" in agent.fails("evaluate", expression="1 / 0")
    assert "SyntaxError" in agent.fails("evaluate", expression="1 +")
    assert "SystemExit" in agent.fails("evaluate", expression="raise SystemExit")
    evaluate("rows = 'changed'")
    assert "rows: str = 'changed'" in agent.call("get_state")
    assert "handle returned 'changed'" in agent.call("step", kind="out")


def test_the_stall_is_removed(paused, agent):
    socket_option = (
        "import pydevd, socket; sock = pydevd.get_global_debugger().writer.sock; "
        "sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)"
    )
    assert agent.call("evaluate", expression=f"{socket_option} != 0") == "True (bool)"


def test_raw_requests_go_through_unless_they_would_do_harm(paused, agent):
    assert '"name":"Locals"' in agent.call("dap_request", command="scopes")
    assert "does not support readMemory" in agent.fails("dap_request", command="readMemory")
    assert "does not support nonsense" in agent.fails("dap_request", command="nonsense")
    assert "stop_debugging" in agent.fails("dap_request", command="disconnect")
    assert "paused: step at big.py:30" in agent.call("dap_request", command="stepOut")


def test_a_table_shows_its_shape_in_a_list_and_its_rows_when_asked_for(sandbox):
    sandbox.write(
        "a.py",
        """
        import numpy, pandas
        sales = pandas.DataFrame({"day": range(1000), "shop": ["x", "y"] * 500})
        days, grid = sales["day"], numpy.zeros((300, 4))
        sales["twice"] = days * 2
        pass
        """,
    )
    agent = sandbox.agent()
    stop = agent.call("start_debugging", program="a.py", breakpoints=["a.py:4"], timeout=50)
    assert "sales: DataFrame = 1000x2 table of ['day', 'shop']\n" in stop
    assert "days: Series = 1000 rows of int64, from [0, 1, 2, 3, 4]\n" in stop
    assert "grid: ndarray = 300x4 of float64\n" in stop
    assert agent.call("step").endswith("changed: sales = 1000x3 table of ['day', 'shop', 'twice']")
    assert agent.call("evaluate", expression="sales[['day']].head(2)").splitlines() == [
        "   day",
        "0    0",
        "1    1",
        "(DataFrame)",
    ]


def test_a_table_of_polars_is_previewed_by_its_shape(sandbox, agent):
    sandbox.write(
        "a.py",
        """
        import polars
        sales = polars.DataFrame({"day": range(1000), "shop": ["x", "y"] * 500})
        days = sales["day"]
        pass
        """,
    )
    config = {"python": pythons.with_libraries("3.13")}
    stop = agent.call(
        "start_debugging", program="a.py", breakpoints=["a.py:4"], adapter_config=config, timeout=50
    )
    assert "sales: DataFrame = 1000x2 table of ['day', 'shop']\n" in stop
    assert "days: Series = 1000 rows of Int64, from [0, 1, 2, 3, 4]\n" in stop
    assert "│ 0   ┆ x    │" in agent.call("evaluate", expression="sales.head(1)")
