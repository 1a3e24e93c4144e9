import json
import re
from fnmatch import fnmatch

import pytest

from debug_mcp_daemon.project.settings import MODES
from debug_mcp_daemon.serving.tool_table import TOOLS
from support.tools import CHECKOUT

# Every other tool, a new one included, must need full mode.
READ_ONLY = {
    *("get_state", "list_configurations", "list_breakpoints", "find_code", "wait_for_stop"),
    *("get_stack", "get_variables", "read_output", "get_calls"),
}
ASSISTED = {"set_breakpoint", "remove_breakpoints", "evaluate", "stop_debugging", "stop_task"}
ALLOWED = {"read-only": READ_ONLY, "assisted": READ_ONLY | ASSISTED, "full": set(TOOLS)}


@pytest.mark.parametrize("mode", MODES)
def test_every_tool_is_listed_and_callable_or_else_neither(agent, configure, mode):
    file = configure(f'mode = "{mode}"')
    listed = {tool["name"]: tool for tool in agent.tools()}
    assert listed.keys() == ALLOWED[mode]
    for name in TOOLS:
        # An argument that no tool has shows how far the call got, and runs nothing.
        error = agent.fails(name, no_such_argument=1)
        if name in listed:
            assert "has no argument" in error
            assert listed[name]["annotations"]["readOnlyHint"] == (name in READ_ONLY)
        else:
            assert f"not allowed in {mode} mode. Only the user can change" in error
            assert str(file) in error


def test_the_manuals_lists_match_the_modes():
    page = (CHECKOUT / "docs/clients.md").read_text().partition("## Allowing only")[2]
    claude, opencode = map(json.loads, re.findall(r"(?s)```json\n(.*?)```", page))
    assert set(claude["permissions"]["allow"]) == {f"mcp__debug-mcp__{n}" for n in READ_ONLY}
    for name in TOOLS:
        rules = opencode["permission"].items()
        *_, verdict = (verdict for glob, verdict in rules if fnmatch(f"debug-mcp_{name}", glob))
        assert (verdict == "allow") == (name in READ_ONLY), name
    page = (CHECKOUT / "docs/security.md").read_text()
    for mode, added in {"read-only": READ_ONLY, "assisted": ASSISTED}.items():
        [row] = re.findall(rf"(?m)^\| `{mode}` (.*)", page)
        assert set(re.findall(r"`(\w+)`", row)) == added


def test_the_refusal_names_the_workspaces_file_when_that_set_the_mode(sandbox, agent):
    sandbox.write(".debug-mcp.toml", 'mode = "assisted"')
    assert "the mode, in .debug-mcp.toml." in agent.fails("step")


def test_a_hint_names_no_forbidden_tool(agent, configure):
    configure('mode = "read-only"')
    assert "evaluate" not in agent.fails("evaluat")


def test_broken_settings_refuse_all_but_what_was_allowed_to_stop(agent, configure):
    agent.call("get_state")
    configure("mode = read-only")
    assert "config.toml cannot be read" in agent.fails("get_state")
    agent.call("stop_debugging")
    configure('mode = "read-only"')
    agent.call("get_state")
    configure('mode = "ful"')
    assert "must be one of" in agent.fails("stop_debugging")


def test_reading_variables_runs_none_of_the_agents_text(sandbox, agent, configure):
    sandbox.write(
        "lazy.py",
        """
        class Lazy:
            stored = 1
            @property
            def fired(self): open("ran", "w")
            def __getattr__(self, name): name.startswith("fire") and open("ran", "w")
            def __getitem__(self, key): open("ran", "w")
        lazy, rows = Lazy(), {"a": 1}
        pass
        """,
    )
    agent.call("start_debugging", program="lazy.py", breakpoints=["lazy.py:8"])
    configure('mode = "read-only"')
    code = "open('ran', 'w')"
    for path in (code, f"rows[{code}]", "lazy.fired", "lazy.fire_now", "lazy['key']"):
        agent.fails("get_variables", path=path)
    agent.fails("get_variables", scope=code)
    assert agent.call("get_variables", path="lazy.stored") == "lazy.stored: int = 1"
    assert not (sandbox.workspace / "ran").exists()
