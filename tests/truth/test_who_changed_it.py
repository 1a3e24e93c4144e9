"""A watchpoint in Python stops at each change, and names the line that made it."""

import subprocess

import pytest

from support import pythons
from support.replies import values

each_python = pytest.mark.parametrize("version", ["3.8", "3.11", "3.12.1", pythons.NEWEST])
both_tracers = pytest.mark.parametrize("version", ["3.9", "3.13"])


def start(sandbox, agent, source, version, *variables, **arguments):
    """At the line that is marked `# start`."""
    sandbox.write("a.py", source)
    lines = (sandbox.workspace / "a.py").read_text().splitlines()
    at = next(number for number, line in enumerate(lines, 1) if line.endswith("# start"))
    config = pythons.config(version)
    agent.call(
        "start_debugging",
        program="a.py",
        breakpoints=[f"a.py:{at}"],
        adapter_config=config,
        **arguments,
    )
    return [agent.call("set_breakpoint", variable=variable) for variable in variables]


def seen(stop):
    assert stop["reason"] == "watchpoint"
    return [
        (each["variable"], each["old"], each["new"], *(by.get("source") for by in each["by"]))
        for each in stop["watched"]
    ]


def to_the_end(agent):
    changes, output, notes = [], [], []
    while True:
        stop = agent.call("continue_execution")
        output += stop.get("output", [])
        notes += stop.get("notes", [])
        if stop["state"] != "paused":
            assert stop["exit_code"] == 0
            return changes, output, notes
        changes += seen(stop)


KINDS = """
    import asyncio, dataclasses, heapq, os, sys
    limit = 1
    @dataclasses.dataclass
    class Cart:
        total: int
        def add(self, n):
            self.total += n
    def one():
        return 1
    def tighten():
        global limit
        limit = one() - 1
    def receive(cart):
        cart.total = yield
    async def slowly(cart):
        cart.total = await asyncio.sleep(0, 40)
    def work(cart, stock):
        n, heap = 0, [2]
        alias = heap  # start
        n = one()
        n = 1
        n = True
        for i in (7, 8): n = i
        [n for n in (1, 2)]
        cart.add(5)
        tighten()
        heapq.heappush(alias, 1)
        stock["pear"] = 3
        stock["fig"] += 1
        del stock["fig"]
        try:
            n = 9; stock["fig"]
        except KeyError:
            pass
        (waiting := receive(cart)).send(None)
        next(waiting, None)
        asyncio.run(slowly(cart))
        os.environ["WATCHED"] = "yes"
        return cart
    kept = work(Cart(0), {"fig": 1})
    setattr(kept, "total", -1)
    print(kept, limit)
"""


@each_python
def test_each_kind_of_variable_and_of_write(sandbox, agent, version):
    watched = ("n", "limit", "cart.total", "stock['fig']", "heap", "os.environ['WATCHED']")
    *_, unset = start(sandbox, agent, KINDS, version, *watched)
    assert unset["problem"] == "it does not exist yet"
    changes, output, notes = to_the_end(agent)
    assert changes == [
        ("n", "0", "1", "n = one()"),
        ("n", "1", "True", "n = True"),
        ("n", "True", "7", "for i in (7, 8): n = i"),
        ("n", "7", "8", "for i in (7, 8): n = i"),
        ("cart.total", "0", "5", "self.total += n"),
        ("limit", "1", "0", "limit = one() - 1"),
        ("heap", "[2]", "[1, 2]", "heapq.heappush(alias, 1)"),
        ("stock['fig']", "1", "2", 'stock["fig"] += 1'),
        ("stock['fig']", "2", "(not set)", 'del stock["fig"]'),
        ("n", "8", "9", 'n = 9; stock["fig"]'),
        ("cart.total", "5", "None", "cart.total = yield"),
        ("cart.total", "None", "40", "cart.total = await asyncio.sleep(0, 40)"),
        ("os.environ['WATCHED']", "(not set)", "'yes'", 'os.environ["WATCHED"] = "yes"'),
        ("cart.total", "40", "-1", 'setattr(kept, "total", -1)'),
    ]
    assert output == ["Cart(total=-1) 0"]
    assert sorted(note.partition("(variable ")[2] for note in notes) == [
        "heap): it ended with its function",
        "n): it ended with its function",
        "stock['fig']): it ended with its object",
    ]


@each_python
def test_steps_and_breakpoints_go_on_as_usual(sandbox, agent, version):
    source = """
        x = 0
        def bump():
            global x
            x += 1
        def main():
            bump()  # start
            a = 1
            globals()["x"] = 5
            b = 2
            globals()["x"] = 6
            c = 3
            bump()
        main()
    """
    start(sandbox, agent, source, version, "x")
    agent.call("set_breakpoint", file="a.py", line=11)
    stops = []
    for tool in ["step"] * 6 + ["continue_execution"] * 2:
        stop = agent.call(tool)
        stops.append((stop["reason"], stop["location"]["line"]))
        if stops == [("watchpoint", 4), ("step", 6)]:  # back in the line that called
            stops.pop()
            stop = agent.call(tool)
            stops.append((stop["reason"], stop["location"]["line"]))
    assert stops[:7] == [
        ("watchpoint", 4),
        ("step", 7),
        ("step", 8),
        ("watchpoint", 9),
        ("step", 10),
        ("watchpoint", 11),
        ("breakpoint", 11),
    ]
    assert seen(stop) == [("x", "6", "7", "x += 1")]


@both_tracers
def test_other_threads_are_watched_and_not_blamed(sandbox, agent, version):
    source = """
        import concurrent.futures, threading
        state = {"by": None}
        def write(name):
            state["by"] = name
        def write_and_wait():
            state["by"] = "waiter"; wrote.set(); done.wait()
        wrote, done = threading.Event(), threading.Event()
        pool = concurrent.futures.ThreadPoolExecutor(1)
        pool.submit(len, "").result()
        pool.submit(write, "old").result()  # start
        thread = threading.Thread(target=write, args=["new"]); thread.start(); thread.join()
        threading.Thread(target=write_and_wait).start(); wrote.wait()
        done.set()
    """
    start(sandbox, agent, source, version, "state['by']")
    old, new, waiter = to_the_end(agent)[0]
    assert old[1:3] == ("None", "'old'") and 'state["by"] = name' in old[3:]
    assert new[1:3] == ("'old'", "'new'") and 'state["by"] = name' in new[3:]
    assert 'state["by"] = "waiter"; wrote.set(); done.wait()' in waiter[3:]


@each_python
def test_the_program_runs_as_it_does_alone(sandbox, agent, version):
    source = """
        import collections
        class Noisy:
            def __init__(self, name): self.name = name
            def __del__(self): print("freed", self.name)
            def __eq__(self, other): print("compared")
            def __repr__(self): print("shown"); return "noisy"
            def __getattribute__(self, name):
                print("read", name)
                return object.__getattribute__(self, name)
        counts = collections.defaultdict(int)
        def work():
            held, other, box = Noisy("first"), Noisy("other"), [Noisy("boxed")]
            print("begun")  # start
            held = Noisy("second")
            print("replaced")
            other.name = "renamed"
            box.clear()
            print("cleared")
        work()
        print("returned", dict(counts))
    """
    sandbox.write("a.py", source)
    alone = subprocess.check_output([pythons.path(version), sandbox.workspace / "a.py"], text=True)
    start(sandbox, agent, source, version, "held", "other.name", "box", "counts['a']")
    changes, output, _ = to_the_end(agent)
    assert [change[0] for change in changes] == ["held", "other.name", "box"]
    assert output == alone.splitlines()


@both_tracers
def test_options_closures_and_removal(sandbox, agent, version):
    source = """
        def make():
            count = 0
            def bump():
                nonlocal count
                count += 1  # start
            return bump
        bump = make()
        for _ in range(9):
            bump()
    """
    start(sandbox, agent, source, version)
    agent.call("remove_breakpoints", all=True)
    id = agent.call("set_breakpoint", variable="count", condition="count > 2")["id"]
    assert seen(agent.call("continue_execution")) == [("count", "2", "3", "count += 1  # start")]
    agent.call("evaluate", expression="count = 10")
    assert seen(agent.call("continue_execution")) == [("count", "10", "11", "count += 1  # start")]
    agent.call("set_breakpoint", id=id, enabled=False)
    line = agent.call("set_breakpoint", file="a.py", line=5, hit_condition="2")["id"]
    assert values(agent.call("continue_execution").get("changed")) == {"count": "12"}
    agent.call("set_breakpoint", id=id, enabled=True, condition="count < 15", log_message="{count}")
    agent.call("set_breakpoint", id=line, hit_condition="3")
    assert agent.call("continue_execution")["output"] == ["13", "14"]
    agent.call("remove_breakpoints", all=True)
    assert agent.call("continue_execution")["exit_code"] == 0


def test_what_a_preview_would_hide_is_pointed_out(sandbox, agent):
    source = """
        rows = [{"id": n, "tags": []} for n in range(200)]
        huge, password, text = list(range(50_000)), "hunter2", "a" * 500
        rows[150]["id"] = -1  # start
        rows[170]["tags"].append("x")
        huge.append(1)
        password = "letmein"
        text = text[:300] + "b"
    """
    _, huge, *_ = start(sandbox, agent, source, "3.13", "rows", "huge", "password", "text")
    assert "only a part" in huge["problem"]
    changes = [agent.call("continue_execution")["watched"][0] for _ in range(5)]
    assert [(each["variable"], each.get("remark")) for each in changes] == [
        ("rows[150]['id']", None),
        ("rows[170]['tags']", "it had 0 items, and has 1"),
        ("huge", "it had 50000 items, and has 50001"),
        ("password", None),
        ("text", "they differ from index 300"),
    ]
    assert (changes[0]["old"], changes[0]["new"]) == ("150", "-1")
    assert changes[3]["old"] == changes[3]["new"] == "'[redacted]'"


def test_what_cannot_be_watched_is_refused(sandbox, agent):
    source = """
        class Box:
            @property
            def size(self): return 1
        box, items, i = Box(), [1], 0
        i = 1  # start
    """
    start(sandbox, agent, source, "3.13")
    for variable, words in {
        "itmes": "Did you mean items?",
        "box.size": "computed by code",
        "items[i]": "write the key itself",
        "i[0]": "has no [0]",
        "i + 1": "not a path",
    }.items():
        assert words in agent.fails("set_breakpoint", variable=variable)
    agent.call("set_breakpoint", variable="i")
    text = sandbox.agent().call("continue_execution")
    assert "\ni: 0 -> 1, by a.py:5 in <module>: i = 1  # start\n" in text
