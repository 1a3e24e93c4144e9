"""Programs of which a debugger's own account is wrong, or leaves something out."""

import re
import shutil
from pathlib import Path

import pytest

from languages.samples import run, where
from support import tools
from support.replies import values

CASES = Path(__file__).with_name("programs") / "cases"
native = pytest.mark.parametrize("adapter", ["lldb", "gdb"])


@pytest.fixture
def case(sandbox):
    return lambda name: shutil.copytree(CASES / name, sandbox.workspace, dirs_exist_ok=True)


def start(agent, **arguments):
    return agent.call("start_debugging", timeout=50, **arguments)


def read(agent, path):
    return agent.call("get_variables", path=path)["variable"]


def traced(agent, **arguments):
    """The numbers of the lines, and the last row."""
    rows = [row["text"] for row in agent.call("trace", timeout=50, **arguments)["rows"]]
    return [int(found[1]) for row in rows if (found := re.match(r" *(\d+) \|", row))], rows[-1]


@native
def test_a_char_that_is_zero_is_false(agent, case, adapter):
    case("false-char-condition")
    stop = start(agent, program="ch.c", adapter=adapter, breakpoints=["ch.c:9 if failed"])
    assert values(stop["locals"]).items() >= {"i": "3", "failed": "1"}.items()
    assert agent.call("continue_execution")["state"] == "exited"


def test_a_table_row_is_not_crowded_out_by_its_type(agent, case):
    case("go-table-row")
    stop = start(agent, test="m_test.go")
    assert values(stop["locals"])["tt"] == '{name: "neg", in: -1, want: 1}'


def test_coverage_adds_no_lines_to_a_trace(sandbox, agent, case):
    case("jest-coverage")
    (sandbox.workspace / "node_modules").mkdir()
    jest = tools.require("node", "newer/node_modules/jest")
    (sandbox.workspace / "node_modules/jest").symlink_to(jest)
    assert traced(agent, function="f", test="a.test.js") == ([2, 5, 6], "returned 2")


@native
def test_a_crash_in_a_function_with_a_long_name_and_no_source(sandbox, agent, case, adapter):
    case("long-symbol")
    run(sandbox, "g++", "-c", "lib.cc")
    run(sandbox, "g++", "-g", "main.cc", "lib.o", "-o", "app")
    stop = start(agent, program="app", adapter=adapter)
    assert (stop["exception"]["type"], where(stop)) == ("SIGSEGV", "main.cc:6")


def test_an_array_has_its_named_properties(agent, case):
    case("named-properties")
    start(agent, program="j.js")
    assert (read(agent, "rows.total")["value"], read(agent, "big.total")["value"]) == ("99", "5")
    assert values(read(agent, "m.groups")["children"]) == {"year": "'2024'"}
    assert values(read(agent, "rows")["children"])["total"] == "99"


@native
def test_an_optimized_string_is_right_or_is_marked(sandbox, agent, case, adapter):
    case("optimised-string")
    run(sandbox, "gcc", "-O2", "-g", "o2.c", "-o", "o2")
    stop = start(agent, program="o2", adapter=adapter)
    assert (stop["exception"]["type"], where(stop)) == ("SIGSEGV", "o2.c:6")
    assert values(stop["locals"])["key"] in ('"n"', "<optimized out>")


def test_a_guard_that_is_not_taken_does_not_end_a_trace(agent, case):
    case("ruby-guard")
    lines = [2, 3, 4, 5, 6, 3, 8, 9]
    assert traced(agent, function="find", program="guard.rb") == (lines, "returned 1")


def test_output_that_looks_like_the_debuggers_is_kept(agent, case):
    case("ruby-output")
    assert start(agent, program="o.rb")["output"] == ["USE_DEBUGGER: yes", "next"]


@native
def test_an_enum_shows_the_variant_that_it_holds(agent, case, adapter):
    case("rust-enums")
    stop = start(agent, program="main.rs", adapter=adapter, breakpoints=["main.rs:13"])
    assert values(stop["locals"]) == {
        "quit": "Quit",
        "mv": "Move{x=1, y=2}",
        "say": 'Say("hi")',
        "none": "None",
        "nov": "None",
        "ok": "Ok(7)",
        "words": '["one", "two"]',
        "word": '"one"',
    }


@native
def test_a_panic_in_a_traits_method_is_shown_there(agent, case, adapter):
    case("rust-trait-frame")
    stop = start(agent, program=".", adapter=adapter)
    assert where(stop) == "src/main.rs:5"
    assert stop["location"]["function"] == "t::Flat::apply"
    assert values(stop["locals"]) == {"self": "{off=200}", "c": "150"}


def test_source_that_is_not_on_disk_comes_from_the_debugger(agent, case):
    case("source-not-on-disk")
    shown = {line["line"]: line["text"] for line in start(agent, program="ev.js")["source"]}
    assert shown.items() >= {2: "  const b = a + 1;", 3: "  debugger;"}.items()


def test_a_trace_that_a_panic_leaves_does_not_say_that_it_returned(sandbox, agent):
    source = """
        package main
        func fail(n int) int {
            n++
            panic("no")
        }
        func main() {
            defer func() { recover() }()
            fail(1)
        }
    """
    sandbox.write("a.go", source)
    trace = agent.call("trace", function="fail", program="a.go", timeout=50)
    assert trace["rows"][-1]["text"] == ' 4 | panic("no")'
    assert trace["cut_short"] == "the program exited before the call was seen to end"


@native
def test_a_generic_function_stops_for_each_of_its_types(sandbox, agent, adapter):
    source = """
        fn main() { twice(1); twice("a"); }
        fn twice<T: Copy>(item: T) -> (T, T) {
            (item, item)
        }
    """
    sandbox.write("a.rs", source)
    stop = start(agent, program="a.rs", adapter=adapter, breakpoints=["twice"])
    assert (stop["reason"], read(agent, "item")["value"]) == ("breakpoint", "1")
    stop = agent.call("continue_execution")
    assert (where(stop), read(agent, "item")["value"]) == ("a.rs:3", '"a"')
    assert agent.call("continue_execution")["state"] == "exited"


def test_a_long_string_pages_to_its_end_wherever_it_is_held(sandbox, agent):
    source = """
        const text = "é0123456789".repeat(20000) + "end";
        const held = { list: [text], map: new Map([["key", text]]) };
        debugger;
    """
    sandbox.write("a.js", source)
    start(agent, program="a.js")
    for path in ("held.list[0]", "held.map['key']"):
        page = agent.call("get_variables", path=path, start=110_000, count=11)["variable"]
        assert (page["value"], page["length"]) == ("'é0123456789'...", 220_003)
        assert agent.call("get_variables", path=path, start=220_000)["variable"]["value"] == "'end'"


def test_a_go_name_stops_in_each_of_the_programs_own_definitions(sandbox, agent):
    source = """
        package main
        import "fmt"
        type A struct{}
        type B struct{}
        func (A) String() string { return "a" }
        func (*B) String() string { return "b" }
        func main() { fmt.Println(A{}.String(), new(B).String(), A{}.String()) }
    """
    sandbox.write("a.go", source)
    stop, places = start(agent, program="a.go", breakpoints=["String"]), []
    while stop["state"] == "paused":
        places.append((where(stop), len(stop["breakpoints"])))
        stop = agent.call("continue_execution")
    assert places == [("a.go:5", 1), ("a.go:6", 1), ("a.go:5", 1)] and "notes" not in stop
