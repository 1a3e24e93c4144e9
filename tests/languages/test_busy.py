"""A program that never stops by itself, under each debugger."""

import pytest

from languages.samples import where
from languages.story import LANGUAGES

# Each counts on line 3, for ever.
PROGRAMS = {
    "c-lldb": "int main(void) {\n long n = 0;\n while (n >= 0) n++;\n}",
    "c-gdb": "int main(void) {\n long n = 0;\n while (n >= 0) n++;\n}",
    "go": "package main\nfunc main() { n := 0\n for n >= 0 { n++ }\n}",
    "javascript": "function main() {\n let n = 0;\n while (n >= 0) n++;\n}\nmain();",
    "ruby": "n = 0\n\nn += 1 while n >= 0",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_is_located_paused_and_changed(sandbox, agent, name):
    language = LANGUAGES[name]
    loop = f"{language.source}:3"
    sandbox.write(language.source, PROGRAMS[name])
    start = {"program": language.source, "adapter": language.adapter}
    agent.call("start_debugging", **start, stop_on_entry=True, timeout=50)
    [note] = agent.call("continue_execution", until=f"{loop} if nn > 5")["notes"]
    assert "its condition failed" in note and "nn" in note

    running = agent.call("continue_execution", timeout=0.2)
    assert running["state"] == "running" and "output" not in running
    assert running["threads"][0]["source"]["line"] == 3
    agent.call("pause_execution")
    stop = agent.call("wait_for_stop")
    assert (stop["reason"], where(stop)) == ("pause", loop)
    said, refused = agent.start("evaluate", expression="n = -5").outcome()
    assert refused == (agent.call("evaluate", expression="n")["result"]["value"] != "-5")
    assert not refused or "V8 has optimized" in said


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_is_located_between_hits_that_do_not_stop_it(sandbox, agent, name):
    language = LANGUAGES[name]
    sandbox.write(language.source, PROGRAMS[name])
    start = {"program": language.source, "adapter": language.adapter}
    agent.call("start_debugging", **start, stop_on_entry=True, timeout=50)
    agent.call("continue_execution", until=f"{language.source}:3")
    agent.call("set_breakpoint", file=language.source, line=3, hit_condition="1000000000")
    for _ in range(5):
        running = agent.call("continue_execution", timeout=0.05)
        assert (running["state"], running["threads"][0]["source"]["line"]) == ("running", 3)


def test_looking_where_it_is_costs_no_debugger_statement(sandbox, agent):
    sandbox.write(
        "waits.js",
        """
        const { existsSync } = require("fs");
        while (!existsSync("go")) {
          globalThis.rounds = 1;
        }
        debugger;
        """,
    )
    agent.call("start_debugging", program="waits.js", stop_on_entry=True, timeout=50)
    agent.call("continue_execution", until="waits.js:3")
    agent.call("set_breakpoint", file="waits.js", line=3, hit_condition="1000000000")
    assert agent.call("continue_execution", timeout=0.05)["state"] == "running"
    sandbox.write("go", "")
    assert where(agent.call("wait_for_stop")) == "waits.js:5"
