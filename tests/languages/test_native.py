import pytest

from languages.samples import sample, where
from languages.story import LANGUAGES
from support.replies import values

pytestmark = pytest.mark.parametrize("adapter", ["lldb", "gdb"])


def stop_at(sandbox, agent, language, mark):
    start = language.install(sandbox)
    return agent.call("start_debugging", **start, breakpoints=[language.place(mark)], timeout=50)


def test_a_watchpoint_finds_the_line_that_corrupts_a_variable(sandbox, agent, adapter):
    language = sample("corrupt", f"c-{adapter}")
    stop_at(sandbox, agent, language, "CALL")
    agent.call("set_breakpoint", variable="account.balance")
    stop = agent.call("continue_execution")
    assert (stop["reason"], where(stop)) == ("watchpoint", language.place("WRITE"))
    assert values(stop["locals"])["i"] == "4"
    assert stop["output"] == ["account.balance: 100 -> -1"]
    # Neither the read that follows, nor the next owner of that part of the stack.
    assert agent.call("continue_execution")["exit_code"] == 0


def test_cpp_containers_show_their_contents(sandbox, agent, adapter):
    stop = stop_at(sandbox, agent, sample("containers", f"cpp-{adapter}"), "END")
    assert values(stop["locals"]) == {
        "names": '{[1]="one", [40]="forty"}',
        "stock": '{["cup"]=2}',
        "many": "[7, 7, 7, 7, 7, 7, 7, 7, 7, 7, ...]",
        "none": "[]",
        "seen": "[4, 9]",
        "maybe": "4",
    }
    for path, value in {"names[1]": '"one"', 'stock["cup"]': "2", "many[4999]": "7"}.items():
        assert agent.call("get_variables", path=path)["variable"]["value"] == value
    for expression, value in {"many.size()": "5000", "none.size()": "0"}.items():
        assert agent.call("evaluate", expression=expression)["result"]["value"] == value


def test_a_container_that_holds_garbage_hides_no_other_local(sandbox, agent, adapter):
    stop = stop_at(sandbox, agent, sample("garbage", f"cpp-{adapter}"), "END")
    assert values(stop["locals"])["sound"] == "5"
    assert agent.call("evaluate", expression="large.size()")["result"]["value"] == "20000"
    assert agent.call("evaluate", expression="large[19999]")["result"]["value"] == "7"


def test_rust_containers_show_their_contents(sandbox, agent, adapter):
    stop = stop_at(sandbox, agent, LANGUAGES[f"rust-{adapter}"], "PRINT")
    assert values(stop["locals"]) == {
        "prices": "[3, 5, 7]",
        "stock": '{["cup"]=2}',
        "kettle": '{name="kettle", price=39}',
        "discount": "Some(4)",
        "total": "15",
    }
    for expression, value in {"prices[1]": "5", "prices.len()": "3"}.items():
        assert agent.call("evaluate", expression=expression)["result"]["value"] == value


def test_a_caught_throw_stops_when_asked_and_a_harmless_signal_never(sandbox, agent, adapter):
    sandbox.write(
        "a.cpp",
        """
        #include <cassert>
        #include <csignal>
        int main(int count, char **) {
            signal(SIGUSR1, SIG_IGN), raise(SIGUSR1);
            try { throw 7; } catch (...) {}
            assert(count == 5);
        }
        """,
    )
    start = {"program": "a.cpp", "adapter": adapter, "break_on_exceptions": "all"}
    thrown = agent.call("start_debugging", **start, timeout=50)
    assert (thrown["reason"], where(thrown)) == ("exception", "a.cpp:5")
    failed = agent.call("continue_execution")
    assert where(failed) == "a.cpp:6" and "count == 5" in failed["exception"]["message"]


def test_a_program_takes_its_arguments_and_input(sandbox, agent, adapter):
    start = sample("service", f"c-{adapter}").install(sandbox)
    end = agent.call("start_debugging", **start, stdin="4\n5\n", timeout=50)
    assert (end["exit_code"], end["output"]) == (0, ["ready", "8", "10"])

    sandbox.write(
        "echo.c", "#include <stdio.h>\nint main(int n, char **v) { while (*++v) puts(*v); }\n"
    )
    args = ["two words", "$HOME", "*", "it's", "; exit 1"]
    end = agent.call("start_debugging", program="echo.c", adapter=adapter, args=args, timeout=50)
    assert end["output"] == args
