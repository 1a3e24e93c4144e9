import json
import re

import pytest

from debug_mcp_daemon.project.settings import MODES
from debug_mcp_daemon.serving.tool_table import TOOLS
from support.agent import ERAS, PATIENCE
from support.tools import CHECKOUT

PROMPTS = ["debug-crash", "trace-variable", "inspect-function", "debug-loop", "auto-debug-session"]


def tools_named(text):
    """Check each tool and argument that the text names, and give the tools."""
    text = re.sub(r'(?<=[=\[])"[^"]*"', "...", text)  # example values name the user's things
    calls = re.findall(r"(\w+)\(([^()]*)\)", text)
    for name, inside in calls:
        assert name in TOOLS
        words = set(re.findall(r"[a-z_]+", re.sub(r"=\w+", "", inside))) - {"or"}
        assert words <= TOOLS[name].parameters.keys(), (name, inside)
    arguments = {name for tool in TOOLS.values() for name in tool.parameters}
    assert set(re.findall(r"(\w+)=", text)) <= arguments
    names = set(re.findall(r"\b[a-z]+(?:_[a-z]+)+\b", text)) - arguments
    assert names <= TOOLS.keys()
    return names | {name for name, _ in calls}


def test_the_instructions_the_skill_and_the_descriptions_name_what_exists(sandbox):
    instructions = sandbox.agent(open=False).open()["instructions"]
    assert "get_state" in tools_named(instructions) and len(instructions) < 600
    skill = (CHECKOUT / "installers/debug_mcp_installers/SKILL.md").read_text()
    assert "trace" in tools_named(skill)
    for tool in TOOLS.values():
        tools_named(tool.description)


@pytest.mark.parametrize("text", ["step(times=2)", "get_locals", "walk()", "with tests=..."])
def test_that_check_notices_a_wrong_name(text):
    with pytest.raises(AssertionError):
        tools_named(text)


@pytest.mark.parametrize("mode", MODES)
def test_prompts_name_only_the_tools_of_their_mode(agent, configure, mode):
    configure(f'mode = "{mode}"')
    prompts = agent.request("prompts/list")["prompts"]
    assert [prompt["name"] for prompt in prompts] == PROMPTS[: 5 if mode == "full" else 4]
    for prompt in prompts:
        given = {each["name"]: "{mine}" for each in prompt["arguments"] if each["required"]}
        [message] = agent.request("prompts/get", name=prompt["name"], arguments=given)["messages"]
        text = message["content"]["text"]
        assert text.count("{mine}") == len(given)
        assert set() < tools_named(text) <= {tool["name"] for tool in agent.tools()}


def test_a_prompt_that_cannot_be_given_says_why(agent, configure):
    def refusal(name, **arguments):
        response = agent.send("prompts/get", name=name, arguments=arguments)[1].result(PATIENCE)
        return response["error"]["message"]

    configure('mode = "assisted"')
    assert "in assisted mode" in refusal("auto-debug-session", problem="x")
    assert "needs variable" in refusal("trace-variable")
    assert "It takes: target" in refusal("debug-crash", file="x")


@pytest.mark.parametrize(
    ("era", "tool", "arguments", "message", "stop"),
    [
        ("handshake", "start_debugging", {"program": "waits.py"}, r"s\d+ ", "stop_debugging"),
        ("stateless", "run_task", {"name": "waits"}, "waits running", "stop_task"),
    ],
    ids=["a program", "a task"],
)
def test_a_long_wait_reports_progress(sandbox, era, tool, arguments, message, stop):
    sandbox.write("waits.py", "import threading; threading.Event().wait()")
    task = {"label": "waits", "type": "process", "command": "python", "args": ["waits.py"]}
    sandbox.write(".vscode/tasks.json", json.dumps({"version": "2.0.0", "tasks": [task]}))
    agent = sandbox.agent(era=era)
    call = {"name": tool, "arguments": {**arguments, "timeout": 50}}
    _, response = agent.send("tools/call", **call, _meta={"progressToken": "mine"})
    # The host may yet be announcing that the last test's mode has gone.
    notifications = iter(lambda: agent.notifications.get(timeout=PATIENCE), None)
    progress = next(each for each in notifications if each["method"] == "notifications/progress")
    assert (progress["params"]["progressToken"], progress["params"]["progress"]) == ("mine", 2)
    assert re.match(message, progress["params"]["message"])
    agent.call(stop, **(arguments if stop == "stop_task" else {}))
    assert "exited" in response.result(PATIENCE)["result"]["content"][0]["text"]


def listening(sandbox, era):
    agent = sandbox.agent(era=era)
    if era == "stateless":
        wanted = {"toolsListChanged": True, "promptsListChanged": True}
        agent.send("subscriptions/listen", notifications=wanted)
        assert "acknowledged" in agent.notifications.get(timeout=PATIENCE)["method"]
    assert "step" in [tool["name"] for tool in agent.tools()]
    return agent


def assert_told(agent):
    methods = [agent.notifications.get(timeout=PATIENCE)["method"] for _ in range(2)]
    assert methods == ["notifications/tools/list_changed", "notifications/prompts/list_changed"]


def test_a_change_of_mode_is_announced_with_or_without_a_host(sandbox, configure):
    # The first clients leave recordings, which serve the next ones while no host runs.
    for era in ERAS:
        listening(sandbox, era).close()
    sandbox.run("stop")
    agents = [listening(sandbox, era) for era in ERAS]
    configure('mode = "assisted"')
    for agent in agents:
        assert_told(agent)
    assert not sandbox.hosts()

    for agent in agents:
        assert "step" not in [tool["name"] for tool in agent.tools()]
        agent.call("get_state")
        while not agent.notifications.empty():  # the bridge retracts its recordings
            agent.notifications.get()
    configure('mode = "read-only"')
    for agent in agents:
        assert_told(agent)
        assert "evaluate" not in [tool["name"] for tool in agent.tools()]
