"""A client that never debugs costs no host."""

import json

import psutil

from hosting.scenes import configure
from support.agent import ERAS, PATIENCE


def opening(sandbox, era):
    agent = sandbox.agent(era=era, open=False)
    answers = [agent.open(), agent.tools()]
    if era == "stateless":
        agent.send("subscriptions/listen", notifications={"toolsListChanged": True})
        answers.append(agent.notifications.get(timeout=PATIENCE))
    else:
        answers.append(agent.request("ping"))
    return agent, answers


def test_openings_are_answered_without_a_host_until_the_settings_change(sandbox):
    from_the_host = {era: opening(sandbox, era)[1] for era in ERAS}
    sandbox.run("stop")

    agents = []
    for era in ERAS:
        agent, answers = opening(sandbox, era)
        assert answers == from_the_host[era]
        assert psutil.Process(agent.process.pid).memory_info().rss <= 20_000_000
        agents.append(agent)
    assert sandbox.hosts() == []

    configure(sandbox, 'mode = "read-only"')
    agents[0].tools()
    assert [host["mode"] for host in sandbox.hosts()] == ["read-only"]
    agents[1].call("get_state")


def test_a_recording_that_the_host_contradicts_is_taken_back(sandbox):
    tools = {era: opening(sandbox, era)[1][1] for era in ERAS}
    for file in (sandbox.state / "recordings").iterdir():
        recording = json.loads(file.read_text())
        if "tools" in recording["answer"]:
            recording["answer"]["tools"].pop()
            file.write_text(json.dumps({**recording, "catalog": "of another build"}))

    for era in ERAS:
        agent, answers = opening(sandbox, era)
        assert answers[1] == tools[era][:-1]
        agent.call("get_state")
        assert agent.notifications.get_nowait()["method"] == "notifications/tools/list_changed"
        assert agent.tools() == tools[era]

    for file in (sandbox.state / "recordings").iterdir():
        file.write_text(file.read_text()[:50])
    assert opening(sandbox, "stateless")[1][1] == tools["stateless"]
