"""What programs and users have been promised."""

import json
import shutil
from pathlib import Path

from support import contract

STORED = Path(__file__).with_name("stored")


def test_nothing_promised_is_gone():
    assert sorted(contract.promised() - contract.facts()) == []


def test_additions_are_recorded():
    assert sorted(contract.facts() - contract.promised()) == [], "run scripts/snapshot"
    assert contract.TOOLS_PAGE.read_text() == contract.tools_page(), "run scripts/snapshot"


def test_the_list_of_tools_is_small(agent):
    assert len(json.dumps(agent.tools(), separators=(",", ":"))) <= 18_000


def test_a_stop_as_json(sandbox):
    sandbox.write("app.py", "def double(n):\n    return 2 * n\nprint('hi')\ndouble(4)\n")
    agent = sandbox.agent(format="json")
    stop = agent.call("start_debugging", program="app.py", breakpoints=["app.py:2"])
    assert stop.pop("notes")[0].startswith("python: ")
    assert stop == json.loads((STORED / "stop-report.json").read_text())


def test_version_1_breakpoints_and_settings_open_whole(sandbox):
    program = sandbox.write("app.py", "total = 0\nfor n in range(9):\n    total += n\n")
    agent = sandbox.agent(format="json")
    agent.call("set_breakpoint", function="makes_the_file")
    sandbox.run("stop")
    [file] = sandbox.state.rglob("breakpoints.json")
    sample = (STORED / "breakpoints-1.json").read_text()
    file.write_text(sample.replace('"/code/app.py"', json.dumps(str(program))))
    shutil.copy(STORED / "config-1.toml", sandbox.state / "config.toml")

    assert agent.call("get_state")["mode"] == "assisted"
    assert agent.call("list_breakpoints")["breakpoints"] == [
        {"id": 2, "file": "app.py", "line": 3, "source": "total += n", "enabled": True, "hits": 0}
        | {"condition": "n > 1", "hit_condition": "%2", "log_message": "{total}"},
        {"id": 5, "function": "Cart.total", "enabled": False, "hits": 0},
    ]
    assert agent.call("set_breakpoint", function="next")["id"] == 6
