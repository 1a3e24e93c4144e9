import os
import venv

from support.replies import size_of, values

SUITE = """
    import asyncio, pytest

    @pytest.fixture
    def prices():
        return {"tea": 3}

    def test_passes():
        pass

    @pytest.mark.skip
    def test_skipped():
        assert False

    def test_skips_itself():
        pytest.skip()

    @pytest.mark.xfail
    def test_expected():
        assert False

    def test_raises():
        with pytest.raises(KeyError):
            {}["x"]

    @pytest.mark.parametrize("count", [1, 2])
    def test_total(prices, count):
        total = prices["tea"] * count
        assert total == 3

    def lookup(prices, item):
        return prices[item]

    def price(prices):
        return lookup(prices, "coffee")

    def bill(prices):
        return price(prices)

    def test_deep(prices):
        bill(prices)

    @pytest.mark.asyncio
    async def test_async():
        await asyncio.sleep(0)
        answer = 41
        assert answer == 42
"""


def test_each_real_failure_in_turn_with_coverage_and_xdist_configured(sandbox, program):
    sandbox.write("test_shop.py", SUITE)
    sandbox.write("pytest.ini", "[pytest]\naddopts = --cov=. -n 2\n")
    first = program.call("start_debugging", test="test_shop.py", timeout=50)
    assert first["exception"]["message"] == "assert 6 == 3"
    assert values(first["locals"]) == {"prices": "{'tea': 3}", "count": "2", "total": "6"}
    assert first["exception"]["test"] == "test_shop.py::test_total[2]"

    second = program.call("continue_execution")
    assert second["exception"]["type"] == "KeyError"
    assert [frame["function"] for frame in second["stack"]] == [
        "lookup",
        "price",
        "bill",
        "test_deep",
    ]
    assert values(second["locals"])["item"] == "'coffee'"

    assert values(program.call("continue_execution")["locals"]) == {"answer": "41"}
    end = program.call("continue_execution")
    assert end["exit_code"] == 1 and "3 failed, 3 passed, 2 skipped, 1 xfailed" in end["output"][-1]


def test_one_test_by_id_with_a_breakpoint_under_coverage(sandbox, program):
    sandbox.write("test_shop.py", SUITE)
    sandbox.write("pytest.ini", "[pytest]\naddopts = --cov=.\n")
    stop = program.call(
        "start_debugging",
        test="test_shop.py::test_total[1]",
        breakpoints=["test_shop.py:28"],
        timeout=50,
    )
    assert values(stop["locals"])["total"] == "3"
    end = program.call("continue_execution")
    assert end["exit_code"] == 0 and "1 passed" in end["output"][-1]


def test_unbounded_recursion_shows_the_cycle_and_its_arguments(sandbox, agent):
    sandbox.write(
        "test_a.py",
        """
        def even(n):
            return n == 0 or odd(n - 1)
        def odd(n):
            return n != 0 and even(n - 1)
        def test_negative():
            assert even(-1)
        """,
    )
    reply = agent.call("start_debugging", test="test_a.py", timeout=50)
    assert "RecursionError" in reply and "the same 2 frames" in reply and size_of(reply) < 1150
    rounds = [line for line in reply.splitlines() if line.startswith("  #")]
    numbers = [int(line.partition("n=")[2]) for line in rounds]
    assert numbers[-1] - numbers[-2] == 2 and numbers[0] < -800


def test_an_endless_loop_is_named_when_the_wait_ends(sandbox, agent):
    sandbox.write("test_a.py", "def test_loop():\n    print('looping')\n    while True: n = 1\n")
    agent.call("start_debugging", test="test_a.py", until_output="looping", timeout=50)
    assert "> 3 |     while True: n = 1" in agent.call("wait_for_stop", timeout=0.2)


def test_a_failing_import_stops_where_it_fails(sandbox, program):
    sandbox.write("test_a.py", "import shop\n")
    sandbox.write("shop.py", "rate = 0\nprice = 1 / rate\n")
    stop = program.call("start_debugging", test="test_a.py", timeout=50)
    assert (stop["location"]["file"], stop["exception"]["type"]) == ("shop.py", "ZeroDivisionError")


def test_unittest_without_pytest(sandbox, program):
    venv.create(sandbox.workspace / ".venv", symlinks=os.name != "nt")
    sandbox.write(
        "tests/test_a.py",
        """
        import unittest
        class Sums(unittest.TestCase):
            def test_a_raises(self):
                self.assertRaises(KeyError, {}.__getitem__, 1)
            @unittest.expectedFailure
            def test_b_expected(self):
                self.fail()
            def test_c_each(self):
                for n in (1, 2):
                    with self.subTest(n=n):
                        self.assertEqual(n, 1)
        class Waits(unittest.IsolatedAsyncioTestCase):
            async def test_async(self):
                total = 5
                self.assertEqual(total, 6)
        """,
    )
    stop = program.call("start_debugging", test="tests/test_a.py")
    assert (stop["exception"]["message"], values(stop["locals"])["n"]) == ("2 != 1", "2")
    assert values(program.call("continue_execution")["locals"])["total"] == "5"
    assert program.call("continue_execution")["exit_code"] == 1
    assert (
        program.call("start_debugging", test="tests/test_a.py::Sums::test_a_raises")["exit_code"]
        == 0
    )
