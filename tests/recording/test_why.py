"""One call goes from a failure to its cause."""

import re
import subprocess
import sys
from http.client import HTTPConnection

import pytest

from recording.shop import SHOP, line_of, write_shop
from support import pythons


def places(causes):
    return [f"{cause['file']}:{cause['line']}" for cause in causes]


def test_a_wrong_value_is_followed_through_calls_and_a_table(sandbox):
    write_shop(sandbox)
    answer = sandbox.agent().call("why", test="test_cart.py::test_total")
    assert "assert 40.0 == 36.0" in answer and len(answer) <= 4000
    rows = {m[1]: m[2] for m in re.finditer(r"^  (\S+) (.*)", answer, re.MULTILINE)}
    assert "rate = 0" in rows[line_of("discount = subtotal * rate")]
    assert "no such key" in rows[line_of("RATES.get")]
    assert "'save10'" in rows[line_of("code.lower()")]
    assert "true" in rows[line_of("if coupon:")]
    assert line_of("unrelated =") not in rows


def test_a_failure_names_why_which_runs_that_test_again_alone(sandbox):
    write_shop(sandbox)
    agent = sandbox.agent()
    assert re.search(r"\bwhy\b", agent.call("start_debugging", test="test_cart.py"))
    answer = agent.call("why")
    assert "test_total was run again, on its own" in answer and line_of("code.lower()") in answer


POLLUTED = """
    import settings

    def test_reads():
        assert settings.CONFIG["rate"] == 2

    def test_overrides():
        settings.override(rate=3)

    def test_harmless():
        settings.override(name="other")

    def test_price():
        assert settings.price(10) == 20
"""
SETTINGS = """
    CONFIG = {"rate": 2, "name": "shop"}

    def override(**values):
        CONFIG.update(values)

    def price(amount):
        return amount * CONFIG["rate"]
"""


def test_the_earlier_test_that_polluted_a_failing_one(sandbox, program):
    sandbox.write("settings.py", SETTINGS)
    sandbox.write("test_all.py", POLLUTED)
    first, *others = program.call("why", test="test_all.py")["came_from"]
    assert "test_all.py:7" in places(others) and "test_harmless" not in str(others)
    assert (first["file"], first["line"]) == ("settings.py", 4)
    assert "in test_all.py::test_overrides" in first["remarks"]

    changes = program.call("why", expression="CONFIG", at="price")["changes"]
    assert [change["remarks"][0] for change in changes] == [
        "in test_all.py::test_harmless",
        "in test_all.py::test_overrides",
    ]


def test_a_test_that_passes_alone_is_said_to(sandbox):
    sandbox.write("settings.py", SETTINGS)
    sandbox.write("test_all.py", POLLUTED)
    agent = sandbox.agent()
    agent.call("start_debugging", test="test_all.py")
    answer = agent.call("why")
    assert "Nothing failed in 1 test run" in answer and "on its own" in answer


def test_a_swallowed_exception_among_harmless_ones(sandbox, program):
    sandbox.write(
        "importer.py",
        """
        def number(text):
            try:
                return int(text)
            except ValueError:
                return 0

        def amount(row):
            return number(row["amount"])

        def total(rows):
            found = 0
            for row in rows:
                try:
                    found += amount(row)
                except Exception:
                    pass
            return found

        blanks = [{"amount": ""}] * 15
        print(total([*blanks, {"Amount": "7"}, *blanks, {"amount": "5"}]))
        """,
    )
    program.call("start_debugging", program="importer.py", record=True)
    rare, common = program.call("get_calls", raised=True)["exceptions"]
    assert (rare["count"], rare["exception"]["type"]) == (1, "KeyError")
    assert (rare["raised_at"], rare["fate"]) == (
        "importer.py:8 in amount",
        "caught at importer.py:15 in total",
    )
    assert (common["count"], common["exception"]["type"]) == (30, "ValueError")


DICE = """
    import random
    dice = random.Random(7)

    def pick(items):
        index = dice.randrange(50)
        return items[index] if index else None
"""
FLAKY = """
    import unittest
    from dice import pick

    class Picking(unittest.TestCase):
        def test_pick(self):
            self.assertIsNotNone(pick(range(50)))
"""


@pytest.mark.parametrize("version", [pythons.OWN, "3.8"], ids=["pytest", "unittest"])
def test_the_failing_run_of_a_test_that_fails_one_time_in_50(sandbox, program, version):
    sandbox.write("dice.py", DICE)
    sandbox.write("test_dice.py", FLAKY)
    count = "import dice; print(next(n for n in range(1, 999) if dice.pick(range(50)) is None))"
    run = int(subprocess.check_output([pythons.path(version), "-c", count], cwd=sandbox.workspace))
    answer = program.call(
        "why",
        test="test_dice.py::Picking::test_pick",
        repeat=500,
        adapter_config=pythons.config(version),
    )
    assert run > 1 and f"failed in run {run}:" in answer["summary"]
    causes = dict(zip(places(answer["came_from"]), answer["came_from"], strict=True))
    assert {"name": "index", "value": "0"}.items() <= causes["dice.py:5"]["values"][0].items()


SERVER = """
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    import cart, rates

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            total = cart.total([40.0], self.path[1:])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(str(total).encode())

    rates.load([("SAVE10", 0.1), ("half", 0.5)])
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print("listening on", server.server_port)
    server.serve_forever()
"""


def test_why_a_request_to_a_running_server_got_the_wrong_total(sandbox, program):
    write_shop(sandbox)
    sandbox.write("server.py", SERVER)
    started = program.call(
        "start_debugging", program="server.py", record=True, until_output="listening"
    )

    def get(path):
        connection = HTTPConnection("127.0.0.1", int(started["output"][0].split()[-1]))
        connection.request("GET", path)
        return connection.getresponse().read()

    assert (get("/half"), get("/SAVE10")) == (b"20.0", b"40.0")
    answer = program.call("why", expression="total")
    assert answer["summary"].startswith("total = 40.0")
    assert line_of("code.lower()") in places(answer["came_from"])
    assert get("/half") == b"20.0"
    assert program.call("why", expression="total")["summary"].startswith("total = 20.0")


def test_against_a_passing_test(sandbox, program):
    write_shop(sandbox)
    answer = program.call("why", test="test_cart.py::test_total", against="test_cart.py::test_none")
    failing, passing = answer["differences"][:2]
    assert places([failing, passing]) == [line_of("if coupon:")] * 2
    assert (failing["remarks"], passing["remarks"]) == (["true"], ["false"])


def test_a_value_is_shown_as_it_was_and_an_equal_one_is_no_origin(sandbox, program):
    sandbox.write(
        "app.py",
        """
        def main():
            items = [3, 1]
            decoy = 1
            first = items[1]
            items.sort()
            items.append(9)
            return first
        main()
        """,
    )
    then = program.call("why", program="app.py", expression="items", at="app.py:4")
    assert then["summary"].startswith("items = [3, 1] ")
    later = program.call("why", expression="items", at="main")
    assert later["summary"].startswith("items = [1, 3, 9] ")
    assert places(later["changes"]) == ["app.py:6", "app.py:5"]
    origin = places(program.call("why", expression="first", at="main")["came_from"])
    assert origin[:2] == ["app.py:4", "app.py:2"] and "app.py:3" not in origin


def test_a_library_is_recorded_when_asked(sandbox, program):
    sandbox.write("env/site-packages/rates.py", SHOP["rates.py"])
    write_shop(sandbox)
    (sandbox.workspace / "rates.py").unlink()
    launch = {"test": "test_cart.py::test_total", "env": {"PYTHONPATH": "env/site-packages"}}
    inside = f"env/site-packages/{line_of('code.lower()')}"
    assert inside not in places(program.call("why", **launch)["came_from"])
    assert inside in places(program.call("why", **launch, just_my_code=False)["came_from"])


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("why", {"expression": "nothing"}, "No recorded call has a variable nothing"),
        ("why", {"expression": "(("}, "expression"),
        ("why", {"at": "c9999"}, "c9999"),
        ("why", {"at": "cart.py:x"}, "none of c41"),
        ("why", {"at": "cart.py:999"}, "cart.py:999"),
        ("why", {"program": "cart.py", "repeat": 2}, "repeat goes with test"),
        ("get_calls", {"under": "missing"}, "missing"),
        ("trace", {"call": "c1", "watch": ["x"]}, "read from a recording"),
    ],
)
def test_bad_input_names_its_cause(sandbox, program, tool, arguments, cause):
    write_shop(sandbox)
    program.call("start_debugging", program="main.py", record=True)
    assert cause in program.fails(tool, **arguments)


UNSEEN_CHANGES = """
    import bisect, collections, heapq, random

    class Box:
        pass

    SORTED = [1]

    def main():
        box, table = Box(), collections.UserDict()
        box.heap, other = [5], [2]
        heapq.heappush(box.heap, 3)
        least = heapq.heappop(box.heap)
        bisect.insort(SORTED, 0)
        table["a"] = 1
        table.update(b=2)
        random.choice(box.heap)
        print(box.heap, SORTED, table.data, sep="\\n")
    main()
"""


@pytest.mark.parametrize(
    ("expression", "printed", "lines"),
    [("box.heap", 0, [12, 11]), ("SORTED", 1, [13]), ("table.data", 2, None)],
)
def test_a_change_by_unrecorded_code_is_blamed_on_its_caller(
    sandbox, program, expression, printed, lines
):
    sandbox.write("app.py", UNSEEN_CHANGES)
    alone = subprocess.check_output([sys.executable, "app.py"], cwd=sandbox.workspace, text=True)
    answer = program.call("why", program="app.py", expression=expression, at="app.py:16")
    assert answer["summary"].startswith(f"{expression} = {alone.splitlines()[printed]} ")
    assert not lines or [change["line"] for change in answer["changes"]] == lines


def test_what_has_no_fields_is_not_shown_as_empty(sandbox):
    sandbox.write("app.py", "view, error = {1: 2}.items(), KeyError('k')\n1 / 0\n")
    agent = sandbox.agent()
    assert "view = <dict_items>" in agent.call("why", program="app.py", expression="view")
    assert "KeyError(args=('k',))" in agent.call("why", expression="error")


def test_an_assert_that_passed_is_no_cause(sandbox, program):
    sandbox.write(
        "test_app.py",
        """
        def test_two():
            first = 1
            assert first == 1
            while True:
                second = 2
                assert second == 3
        """,
    )
    assert places(program.call("why", test="test_app.py")["came_from"]) == ["test_app.py:5"]


def test_an_exception_is_followed_to_the_one_that_caused_it(sandbox, program):
    sandbox.write(
        "app.py",
        """
        def job(count):
            return 1 / count

        def run():
            try:
                job(2 - 2)
            except Exception as error:
                saved = error
            raise RuntimeError("failed") from saved
        run()
        """,
    )
    summary = program.call("why", program="app.py")["summary"]
    assert "caused by ZeroDivisionError: division by zero at app.py:2 in job" in summary
    trace = program.call("trace", function="job")
    assert "count=0" in trace["rows"][0]["text"] and trace["report"]["state"] == "paused"


def test_an_exception_that_a_library_caught_while_the_program_runs_on(sandbox, program):
    sandbox.write(
        "app.py",
        """
        from concurrent.futures import ThreadPoolExecutor

        def handle(name):
            return {"fig": 3}[name]

        ThreadPoolExecutor().submit(handle, "pear").exception()
        print("ready", flush=True)
        input()
        """,
    )
    program.call("start_debugging", program="app.py", record=True, until_output="ready")
    assert program.call("why")["summary"].startswith("KeyError: 'pear'\nat app.py:4 in handle")


def test_a_failure_that_was_explained_is_not_the_answer_to_a_later_wait(sandbox, program):
    sandbox.write("crash.py", "1 / 0\n")
    sandbox.write("waits.py", "input()\n")
    program.call("why", program="crash.py")
    program.call("start_debugging", program="waits.py", timeout=0)
    assert program.call("wait_for_stop", timeout=0)["state"] == "running"


def test_against_a_test_that_does_not_exist(sandbox, program):
    write_shop(sandbox)
    answer = program.call("why", test="test_cart.py::test_total", against="test_cart.py::test_no")
    assert answer["notes"] == ["nothing was compared: test_cart.py::test_no ran no test"]
