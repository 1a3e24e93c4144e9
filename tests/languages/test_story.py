import pytest

from languages.story import LANGUAGES, tell
from support.replies import values
from support.sandbox import wait_until

each_language = pytest.mark.parametrize("name", LANGUAGES)


@each_language
def test_the_story(place, name):
    before = set(place.sandbox.processes())
    tell(place.agent, LANGUAGES[name], **LANGUAGES[name].install(place.sandbox))
    assert wait_until(lambda: set(place.sandbox.processes()) <= before, seconds=15)


@each_language
def test_each_kind_of_breakpoint_works_or_is_said_to_be_unsupported(place, name):
    agent, language = place.agent, LANGUAGES[name]
    start, loop = language.install(place.sandbox), language.line("LOOP")
    second = agent.call("set_breakpoint", file=language.source, line=loop, hit_condition="2")
    entry = agent.call("start_debugging", **start, stop_on_entry=True, timeout=50)
    assert entry["reason"] == "entry"
    if name != "bash":  # which has no stack yet
        assert entry["location"]["file"] == language.source
        assert "add" not in entry["location"]["function"]
    stop = agent.call("continue_execution")
    assert stop["breakpoints"] == [second["id"]]
    assert values(agent.call("get_variables")["variable"]["children"])["total"] == "3"
    agent.call("remove_breakpoints", all=True)

    function = agent.call("set_breakpoint", function="add")
    stop = agent.call("continue_execution")
    assert stop["breakpoints"] == [function["id"]] and "add" in stop["location"]["function"]
    returned = agent.call("step", kind="out").get("returned", {}).get("value")
    assert returned == ("8" if "return value" in language.features else None)
    agent.call("remove_breakpoints", all=True)

    if "watchpoint" in language.features:
        watchpoint = agent.call("set_breakpoint", variable="total")
        stop = agent.call("continue_execution")
        assert (stop["reason"], stop["breakpoints"]) == ("watchpoint", [watchpoint["id"]])
        assert agent.call("evaluate", expression="total")["result"]["value"] == "8"
    else:
        said, _ = agent.start("set_breakpoint", variable="total").outcome()
        assert "does not support watchpoints" in said
