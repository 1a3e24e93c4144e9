import re
import textwrap
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from support.replies import values, without_ids
from support.tools import CHECKOUT

SHOP = """
    class Cart:
        def __init__(self):
            self.items = ["a kettle", "a teapot", "two cups"]
            self.total = 0

        def add(self, price):
            self.total += price
            return self.total


    def checkout(price):
        cart = Cart()
        cart.add(price)
        print("paid")
        return cart.total


    checkout(39)
"""


def report(text):
    return textwrap.dedent(text).strip()


def test_one_call_shows_source_stack_and_locals(sandbox, agent):
    sandbox.write("shop.py", SHOP)
    reply = agent.call("start_debugging", program="shop.py", breakpoints=["shop.py:13"])
    assert without_ids(reply).rpartition("\nnote: python: ")[0] == report("""
        sN paused: breakpoint N at shop.py:13 in checkout
          12 |     cart = Cart()
        > 13 |     cart.add(price)
          14 |     print("paid")
        stack: #0 checkout shop.py:13, #1 <module> shop.py:18
        locals:
          price: int = 39
          cart: Cart = Cart(items=['a kettle', 'a teapot', 'two cups'], total=0)
    """)


def test_a_step_shows_only_what_is_new_to_that_client(sandbox, agent):
    sandbox.write("shop.py", SHOP)
    agent.call("start_debugging", program="shop.py", breakpoints=["shop.py:13"])
    assert without_ids(agent.call("step")) == report("""
        sN paused: step at shop.py:14 in checkout
        > 14 |     print("paid")
        changed: cart.total = 39
    """)
    assert agent.call("step").endswith("output: paid")
    newcomer = sandbox.agent().call("wait_for_stop")
    assert "locals:" in newcomer and "output: paid" in newcomer


def test_a_step_out_shows_the_return_value(sandbox, agent):
    sandbox.write("shop.py", SHOP)
    agent.call("start_debugging", program="shop.py", breakpoints=["shop.py:13"])
    assert "at shop.py:7 in add" in agent.call("step", kind="into")
    assert "add returned 39" in agent.call("step", kind="out")


def test_a_call_that_raised_did_not_return(sandbox, agent):
    sandbox.write("a.py", "def f():\n    1 / 0\ntry:\n    f()\nexcept Exception:\n    pass\n")
    agent.call("start_debugging", program="a.py", breakpoints=["a.py:2"])
    reply = agent.call("step", kind="out")
    assert "in <module>" in reply and "returned" not in reply


def test_a_change_far_inside_a_large_list_is_a_change(sandbox, program):
    sandbox.write("a.py", "rows = list(range(50_000))\nrows[40_000] = None\nx = 1\npass\n")
    program.call("start_debugging", program="a.py", breakpoints=["a.py:2"])
    assert list(values(program.call("step")["changed"])) == ["rows"]
    assert values(program.call("step")["changed"]) == {"x": "1"}


def test_the_404_is_a_string_key_in_a_table_of_integers(sandbox, agent):
    sandbox.write("orders.py", (CHECKOUT / "examples" / "orders.py").read_text())
    agent.call("set_breakpoint", file="orders.py", text="if order is None")
    started = agent.call("start_debugging", program="orders.py", until_output="listening")
    connection = HTTPConnection("127.0.0.1", int(re.search(r"listening on (\d+)", started)[1]))
    connection.request("GET", "/orders/64063")
    with ThreadPoolExecutor() as pool:
        response = pool.submit(connection.getresponse)
        stop = agent.call("wait_for_stop")
        assert "key: str = '64063'" in stop and "order = None" in stop
        assert agent.call("evaluate", expression="list(ORDERS)") == "[64063, 64064] (list)"
        agent.call("continue_execution", timeout=0)
        assert response.result().status == 404


def test_an_uncaught_exception_pauses_at_the_raise(sandbox, program):
    sandbox.write(
        "a.py",
        """
        def price(item):
            try:
                return {}[item]
            except KeyError as error:
                raise ValueError(f"no price for {item}") from error
        price("tea")
        """,
    )
    stop = program.call("start_debugging", program="a.py")
    assert (stop["reason"], stop["location"]["line"]) == ("exception", 5)
    assert stop["exception"] == {
        "type": "ValueError",
        "message": "no price for tea",
        "causes": ["caused by KeyError: 'tea' (a.py:3)"],
    }
    assert values(stop["locals"]) == {"item": "'tea'"}
    end = program.call("continue_execution")
    assert (end["state"], end["exit_code"]) == ("exited", 1)
    assert "debugpy" not in "".join(end["output"])


def test_an_exception_in_a_thread_pauses_and_names_the_thread(sandbox, agent):
    sandbox.write(
        "a.py",
        """
        import threading
        def work(n):
            return 1 / n
        thread = threading.Thread(target=work, args=[0], name="worker")
        thread.start()
        thread.join()
        """,
    )
    reply = agent.call("start_debugging", program="a.py")
    assert re.match(r"s\d+ paused: exception at a.py:3 in work, thread \d+ worker\nZeroDiv", reply)


def test_sys_exit_is_an_exit_and_names_the_breakpoints_never_hit(sandbox, agent):
    sandbox.write("a.py", "import sys\nn = 1\nprint('bye')\nsys.exit(3)\nprint('never')\n")
    reply = agent.call("start_debugging", program="a.py", breakpoints=["a.py:5", "a.py:3 if n > 1"])
    lines = without_ids(reply).splitlines()
    assert lines[:2] == ["sN exited: code 3", "output: bye"]
    assert lines[3:] == [
        "note: breakpoint N (a.py:5) never hit: that line did not run",
        "note: breakpoint N (a.py:3) never hit: it was reached, but its condition never held",
    ]


def test_break_on_exceptions_all_stops_once_for_each(sandbox, program):
    sandbox.write("a.py", "def f():\n    1 / 0\ntry:\n    f()\nexcept Exception:\n    pass\n")
    stop = program.call("start_debugging", program="a.py", break_on_exceptions="all")
    assert (stop["exception"]["type"], stop["location"]["line"]) == ("ZeroDivisionError", 2)
    assert program.call("continue_execution")["exit_code"] == 0


def test_break_on_exceptions_none_lets_the_program_fail(sandbox, program):
    sandbox.write("a.py", "1 / 0\n")
    end = program.call("start_debugging", program="a.py", break_on_exceptions="none")
    assert (end["exit_code"], end["output"][-1]) == (1, "ZeroDivisionError: division by zero")


def test_the_last_stop_is_kept_after_the_end(sandbox, program):
    sandbox.write("shop.py", SHOP)
    program.call("start_debugging", program="shop.py", breakpoints=["shop.py:13"])
    program.call("continue_execution")
    state = program.call("get_state")
    assert (state["host"], state["paused"], state["output"]) == ("headless", False, ["paid"])
    assert values(state["last_stop"]["locals"])["price"] == "39"
    assert state["sessions"][-1]["exit_code"] == 0


def test_source_edited_after_the_start_is_flagged(sandbox, agent):
    sandbox.write("shop.py", SHOP)
    agent.call("start_debugging", program="shop.py", breakpoints=["shop.py:13"])
    sandbox.write("shop.py", SHOP + "# edited\n")
    assert "note: shop.py changed after the start" in agent.call("step")
    sandbox.write("shop.py", SHOP)
    assert "changed after" not in agent.call("step")


def test_breakpoints_stay_with_the_code_that_runs_after_an_edit(sandbox, agent):
    source = "import sys\n\nfor n in range(2):\n    print(n)\nprint('done')\n"
    sandbox.write("a.py", source)
    agent.call("start_debugging", program="a.py", breakpoints=["a.py:4"])
    sandbox.write("a.py", source.replace("\n\n", "\n" * 5))
    assert "a.py changed after the start" in agent.call("get_state")
    agent.call("set_breakpoint", file="a.py", line=8)
    assert "output: 0" in (second := agent.call("continue_execution")) and "paused" in second
    assert "output: 1" in (last := agent.call("continue_execution")) and "paused" in last
    assert "output: done" in agent.call("continue_execution")


def test_a_global_that_a_step_changes_is_shown(sandbox, program):
    sandbox.write(
        "a.py", "total = 0\ndef add(n):\n    global total\n    total += n\n    pass\nadd(2)\n"
    )
    stop = program.call("start_debugging", program="a.py", breakpoints=["a.py:4"])
    assert values(stop["locals"]) == {"n": "2"}
    assert values(program.call("step")["changed"]) == {"total": "2"}


def test_a_task_groups_only_failure_is_shown_where_it_was_raised(sandbox, program):
    sandbox.write(
        "a.py",
        """
        import asyncio
        async def share(n):
            return 10 // n
        async def main():
            async with asyncio.TaskGroup() as group:
                group.create_task(share(0))
        asyncio.run(main())
        """,
    )
    stop = program.call("start_debugging", program="a.py")
    assert (stop["exception"]["type"], values(stop["locals"])) == ("ZeroDivisionError", {"n": "0"})
