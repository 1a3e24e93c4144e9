"""The same traces on every kind of debugger."""

import pytest

from languages.story import LANGUAGES


@pytest.fixture(params=["python", "c-lldb", "c-gdb", "go", "javascript", "java"])
def language(request, sandbox, agent):
    """Its program has been launched and stopped, so that a trace has a last launch."""
    language = LANGUAGES[request.param]
    agent.call("start_debugging", **language.install(sandbox), stop_on_entry=True, timeout=50)
    return language


def rows(trace):
    return [row["text"] for row in trace["rows"]]


def test_a_call_on_the_live_session_and_then_a_table_on_the_last_launch(agent, language):
    trace = agent.call("trace", function="add", condition=language.condition, timeout=50)
    call = rows(trace)
    assert call, trace
    assert call[0] == "add(total=3, price=5)"
    assert call[1].startswith(f" {language.line('ADD')} | ") and call[1].endswith("=> result = 8")
    assert call[-1] == "returned 8"
    assert agent.call("list_breakpoints")["breakpoints"] == []

    agent.call("stop_debugging")
    place = {"file": language.source, "line": language.line("ADD")}
    table = agent.call("trace", **place, watch=["total", language.sum], timeout=50)
    assert rows(table) == ["1 | 0 | 103", "2 | 3 | 105", "3 | 8 | 107"]
    assert table["report"]["exit_code"] == 3
