"""What explains a stop is in its report."""

import pytest

from support import pythons
from support.replies import values

both_tracers = pytest.mark.parametrize("version", ["3.11", "3.13"])


def start(agent, version="3.11", **arguments):
    arguments = {"program": "a.py"} | arguments if "module" not in arguments else arguments
    return agent.call("start_debugging", adapter_config=pythons.config(version), **arguments)


@both_tracers
def test_a_stop_in_an_except_block_shows_the_exception(sandbox, agent, version):
    source = """
        def load(d):
            try:
                return d["p"]["net"]
            except Exception:
                d = None
            try:
                d.x
            except AttributeError as error:
                d = None
            return d
        load({"p": None})
    """
    sandbox.write("a.py", source)
    stop = start(agent, version, breakpoints=["a.py:5", "a.py:9", "a.py:10"])
    assert "'NoneType' object is not subscriptable" in values(stop["locals"])["(handling)"]
    assert set(values(agent.call("continue_execution")["locals"])) == {"d", "error"}
    assert set(values(agent.call("continue_execution")["locals"])) == {"d"}


@both_tracers
@pytest.mark.parametrize("options", [{}, {"break_on_exceptions": "all"}], ids=["uncaught", "all"])
def test_a_crash_in_a_library_names_its_place_and_can_be_read(sandbox, agent, version, options):
    library = "def outer(n):\n    return inner(n + 1)\ndef inner(m):\n    raise ValueError\n"
    sandbox.write("site-packages/tiny.py", library)
    sandbox.write("a.py", "import tiny\ntiny.outer(1)\n")
    stop = start(agent, version, env={"PYTHONPATH": "site-packages"}, **options)
    if options:
        assert stop["exception"]["causes"][0].endswith("site-packages/tiny.py:4 in inner")
        stop = agent.call("continue_execution")
    raised = {"frame": 0, "function": "inner", "file": "site-packages/tiny.py", "line": 4}
    assert stop["stack"][0] == agent.call("get_stack")["threads"][0]["stack"][0] == raised
    assert (stop["location"]["file"], stop["location"]["frame"]) == ("a.py", 2)
    assert values(agent.call("get_variables", frame=0)["variable"]["children"]) == {"m": "2"}


@pytest.mark.parametrize(
    ("program", "source", "function", "file"),
    [
        ("a.js", "require('tiny')({})", "inner", "index.js"),
        ("a.rb", "require 'time'\nTime.parse('nonsense')", "make_time", "time.rb"),
        (
            "a.go",
            'package main\nimport "strings"\nfunc main() { n := -1; strings.Repeat("a", n) }',
            "Repeat",
            "strings.go",
        ),
    ],
    ids=["JavaScript", "Ruby", "Go"],
)
def test_other_languages_name_the_place_too(sandbox, agent, program, source, function, file):
    library = "function inner(x) { return x.a.b }\nmodule.exports = (x) => inner(x) + 1\n"
    sandbox.write("node_modules/tiny/index.js", library)
    sandbox.write(program, source)
    stop = agent.call("start_debugging", program=program, timeout=50)
    raised = next(entry for entry in stop["stack"] if "file" in entry)
    assert raised["function"].endswith(function) and raised["file"].endswith(file)
    assert stop["location"]["file"] == program


@pytest.mark.parametrize("error", ["asyncio.CancelledError", "SystemExit", "KeyboardInterrupt"])
def test_one_bad_value_hides_no_other(sandbox, agent, error):
    source = f"""
        import asyncio, collections.abc
        class Lazy:
            def __repr__(self): raise {error}
        class Rows(collections.abc.Sequence):
            def __len__(self): raise {error}
            def __getitem__(self, at): raise {error}
        def f(a, b):
            c, d, e = Lazy(), [Lazy()], Rows()
            return a
        f(1, 2)
    """
    sandbox.write("a.py", source)
    shown = values(start(agent, breakpoints=["a.py:9"])["locals"])
    assert (shown["a"], shown["b"], shown["e"]) == ("1", "2", "Rows()")
    assert f"repr raised {error.rpartition('.')[2]}" in shown["c"] and shown["c"] in shown["d"]


@both_tracers
def test_a_pause_in_an_idle_event_loop_shows_the_waiting_tasks(sandbox, agent, version):
    # As uvicorn does, it wakes now and then, with none of the project's code on the stack.
    server = """
        import asyncio, app
        async def serve():
            task = asyncio.create_task(app.hang())
            while True:
                await asyncio.sleep(0.01)
        asyncio.run(serve())
    """
    sandbox.write("site-packages/server.py", server)
    app = "import asyncio\nasync def hang():\n    print('in')\n    await asyncio.Event().wait()\n"
    sandbox.write("app.py", app)
    start(agent, version, module="server", env={"PYTHONPATH": "site-packages"}, until_output="in")
    task = agent.call("pause_execution")["threads"][0]
    assert (task["stack"][-1]["file"], task["stack"][-1]["line"]) == ("app.py", 4)
    assert task["waiting"] == "awaits Event.wait"


def test_a_long_chain_of_causes_says_that_it_is_cut(sandbox, agent):
    source = """
        error = None
        for n in range(9):
            cause, error = error, ValueError(str(n) * 400)
            error.__cause__ = cause
        raise error
    """
    sandbox.write("a.py", source)
    *shown, rest = start(agent)["exception"]["causes"]
    assert all("(100 more characters)" in cause for cause in shown) and "earlier ones" in rest


def test_a_stack_that_was_not_read_to_its_end_says_so(sandbox, agent):
    source = """
        import sys
        sys.setrecursionlimit(5000)
        def down(n, a=1, b=2, c=3, d=4):
            return down(n - 1) if n else 1 / n
        down(1500)
    """
    sandbox.write("a.py", source)
    stop = start(agent)
    assert stop["stack"][-1] == {"frame": 1200, "folded": "unread"}
    assert stop["recursion"][0]["more_locals"] == 1
    assert "read only from 0 to 1199" in agent.fails("get_variables", frame=1300)
    assert "any from #1200 on not read" in sandbox.agent().call("get_stack")


@pytest.mark.parametrize(
    ("program", "source"),
    [
        ("a.py", "".join(f"v{n} = {n}; " for n in range(250)) + "\npass\npass\n"),
        ("a.c", f"int main() {{ {''.join(f'int v{n} = 1; ' for n in range(250))}\nv0++;\nv0--; }}"),
        ("a.js", f"(() => {{ {''.join(f'var v{n} = 1; ' for n in range(250))}\nv0++\nv0-- }})()"),
    ],
    ids=["Python", "C", "JavaScript"],
)
def test_every_local_is_shown_or_counted(sandbox, agent, program, source):
    sandbox.write(program, source)
    stop = agent.call("start_debugging", program=program, breakpoints=[f"{program}:2"], timeout=50)
    assert len(values(stop["locals"]).keys() - {"this"}) + stop["more_locals"] == 250
    assert "were not compared" in agent.call("step")["notes"][0]


def test_the_state_counts_the_output_that_it_leaves_out(sandbox, agent):
    sandbox.write("a.py", "print(*range(25), sep='\\n')\npass\n")
    start(agent, breakpoints=["a.py:2"])
    state = agent.call("get_state")
    assert state["output"][0] == str(state["earlier_output"]) == "15"


def test_a_librarys_task_is_not_said_to_await_itself(sandbox, agent):
    source = """
        import asyncio
        async def main():
            task = asyncio.create_task(asyncio.StreamReader().read(1), name="reader")
            await asyncio.sleep(0)
            pass
        asyncio.run(main())
    """
    sandbox.write("a.py", source)
    start(agent, breakpoints=["a.py:5"])
    groups = agent.call("get_stack", all_threads=True)["threads"]
    [reader] = [group for group in groups if group["names"] == ["reader"]]
    assert reader["waiting"] == "awaits StreamReader._wait_for_data"


def test_many_notes_crowd_out_no_other_kind(sandbox, agent):
    sandbox.write("a.py", "def unused():\n" + "    pass\n" * 12)
    config = pythons.config("3.11") | {f"odd{n}": 1 for n in range(12)}
    places = [f"a.py:{line}" for line in range(2, 14)]
    end = agent.call("start_debugging", program="a.py", breakpoints=places, adapter_config=config)
    counts = [note for note in end["notes"] if note.startswith("and ")]
    assert counts[0].endswith("more notes")
    assert counts[1] == "and 4 more breakpoints: see list_breakpoints"


def test_locals_that_cannot_be_read_are_not_taken_for_none(sandbox, agent):
    source = """
        class Names(dict):
            def items(self): raise RuntimeError("not listed")
        class Meta(type):
            def __prepare__(name, bases): return Names()
        class Body(metaclass=Meta):
            a = 1
            b = 2
    """
    sandbox.write("a.py", source)
    for stop in (start(agent, breakpoints=["a.py:6"]), agent.call("step")):
        assert "its locals could not be read: RuntimeError: not listed" in stop["notes"]


def test_a_trace_says_which_rows_its_record_has_dropped(sandbox, agent):
    sandbox.write(".debug-mcp.toml", "buffer_lines = 10")
    sandbox.write("a.py", "for n in range(40):\n    pass\n")
    table = agent.call("trace", program="a.py", file="a.py", line=2, watch=["n"])
    kept = agent.call("read_output", source="trace")["lines"]
    assert table["dropped_rows"] == kept[0]["number"] == 30


def test_an_exception_that_is_false_is_shown_too(sandbox, agent):
    source = """
        class Errors(Exception):
            def __len__(self): return 0
        try:
            raise Errors("none")
        except Errors:
            pass
    """
    sandbox.write("a.py", source)
    assert values(start(agent, breakpoints=["a.py:6"])["locals"])["(handling)"] == "Errors('none')"
