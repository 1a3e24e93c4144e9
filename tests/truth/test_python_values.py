"""A Python value is shown as its own `repr` shows it, or the reply says why it is not."""

import shutil
from pathlib import Path

import pytest

from support import pythons
from support.replies import values

PROGRAM = Path(__file__).with_name("programs") / "values" / "reprs.py"


def stop_at_the_end(sandbox, agent, source):
    path = sandbox.write("a.py", source)
    last = len(path.read_text().splitlines())
    return agent.call("start_debugging", program="a.py", breakpoints=[f"a.py:{last}"])


@pytest.mark.parametrize("version", ["3.9", "3.11", pythons.NEWEST])
def test_a_preview_is_the_repr_to_the_character(sandbox, agent, version):
    shutil.copy(PROGRAM, sandbox.workspace)
    line = PROGRAM.read_text().partition(" STOP")[0].count("\n") + 1
    config = {"python": pythons.with_libraries(version)}
    start = {"program": "reprs.py", "adapter_config": config, "timeout": 50}
    stop = agent.call("start_debugging", **start, breakpoints=[f"reprs.py:{line}"])
    output = (line["text"] for line in agent.call("read_output")["lines"])
    printed = dict(text.removesuffix("|").split(" = ", 1) for text in output)
    assert len(printed) > 20 and printed.items() <= values(stop["locals"]).items()
    for name, text in printed.items():
        assert agent.call("evaluate", expression=name)["result"]["value"] == text
        assert agent.call("get_variables", path=name)["variable"]["value"] == text


def test_a_large_record_is_not_printed_whole(sandbox, agent):
    source = """
        import attrs, collections, dataclasses, pydantic
        class Costly:
            def __repr__(self): raise AssertionError
        class Model(pydantic.BaseModel):
            rows: list
        rows = [*range(500), Costly()]
        data = dataclasses.make_dataclass("Data", ["rows"])(rows)
        attr = attrs.make_class("Attr", ["rows"])(rows)
        pair, model = collections.namedtuple("Pair", "rows")(rows), Model(rows=rows)
        pass
    """
    sandbox.write("a.py", source)
    for version in ("3.9", pythons.NEWEST):
        config = {"python": pythons.with_libraries(version)}
        start = {"program": "a.py", "adapter_config": config, "timeout": 50}
        shown = values(agent.call("start_debugging", **start, breakpoints=["a.py:10"])["locals"])
        for name in ("data", "attr", "pair", "model"):
            assert shown[name] == f"{name.title()}(rows=[0, 1, 2, ...])"


def test_a_repr_that_is_not_run_or_fails_gives_way_to_what_is_stored(sandbox, agent):
    source = """
        import dataclasses
        class Counted(list):
            def __repr__(self):
                self.append(0)
                return "counted"
        class Loud(str):
            def __repr__(self): return str(print("ran"))
        @dataclasses.dataclass
        class Half:
            a: int
            def __repr__(self): return self.b
        class Lines:
            def __repr__(self): return "1  2\\n3  4"
        counted, loud, half, lines = Counted([1]), Loud("x"), Half(1), Lines()
        print(len(counted))
    """
    shown = values(stop_at_the_end(sandbox, agent, source)["locals"])
    assert shown["counted"].startswith("[1] [its repr may have effects")
    assert shown["loud"].startswith("'x' [its repr may have effects")
    assert shown["half"] == "Half(a=1) [repr raised AttributeError]"
    assert shown["lines"] == r"1  2\n3  4"
    assert agent.call("evaluate", expression="lines")["result"]["value"] == "1  2\n3  4"
    assert agent.call("continue_execution")["output"] == ["1"]


def test_a_change_that_a_repr_hides_is_reported(sandbox, agent):
    source = """
        class Hidden(str):
            def __repr__(self): return "***"
        class Bag(list):
            def __repr__(self): return "a bag"
        text, bag = Hidden("a"), Bag([1])
        text = Hidden("b"); bag[0] = 2
        pass
    """
    sandbox.write("a.py", source)
    agent.call("start_debugging", program="a.py", breakpoints=["a.py:6"])
    assert values(agent.call("step")["changed"]) == {"text": "***", "bag[0]": "2"}


def test_what_only_code_can_give_is_not_said_to_be_missing(sandbox, agent):
    source = """
        class Row:
            def __getitem__(self, key): return 1
            def __getattr__(self, name): return 2
        row, number, ages, name = Row(), 5, {'ada': 36}, 'ada'
        pass
    """
    stop_at_the_end(sandbox, agent, source)
    for path in ("row['a']", "row.a", "ages[name]"):
        assert "Use evaluate" in agent.fails("get_variables", path=path)
    assert "has no [0]" in agent.fails("get_variables", path="number[0]")
    assert "and no ['bob']" in agent.fails("get_variables", path="ages['bob']")
