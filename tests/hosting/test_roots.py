"""A client that starts in HOME is served in the workspace that it offers as a root."""

import json

import anyio
import mcp_types as types
import pytest
from mcp import Client, StdioServerParameters

from debug_mcp_bridge.roots import path_of
from support.agent import CLIENT, PATIENCE
from support.sandbox import COMMAND


@pytest.mark.filterwarnings("ignore:.*roots capability is deprecated")
@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_sdks_client_reaches_the_host_of_its_root(sandbox, mode, version):
    other = sandbox.directory / "an other é"
    other.mkdir()
    offered = []

    async def list_roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=path.as_uri()) for path in offered])

    async def converse():
        server = StdioServerParameters(
            command=str(COMMAND), args=["bridge"], env=sandbox.environment(), cwd=sandbox.home
        )
        async with Client(server, mode=mode, list_roots_callback=list_roots) as client:
            assert client.protocol_version == version

            async def state_with(*roots):
                offered[:] = roots
                if mode == "legacy":
                    await client.send_roots_list_changed()
                return (await client.call_tool("get_state", {})).content[0].text

            assert (await client.list_tools()).tools
            assert "--workspace DIR" in await state_with()
            ours = f"headless host for {sandbox.workspace},"
            assert ours in await state_with(sandbox.home, other / "gone", sandbox.workspace)
            assert ours in await state_with(other, sandbox.workspace)
            assert f"headless host for {other}," in await state_with(other)

    anyio.run(converse)


def handshake(sandbox, version, capabilities, cwd):
    agent = sandbox.agent(era="handshake", open=False, cwd=cwd)
    agent.request(
        "initialize", protocolVersion=version, capabilities=capabilities, clientInfo=CLIENT
    )
    agent.notify("notifications/initialized")
    return agent


def test_a_bad_answer_or_none_leaves_no_call_waiting(sandbox):
    agent = handshake(sandbox, "2025-11-25", {"roots": {}}, sandbox.home)
    odd = [7, {"uri": 7}, {"uri": "file://[x"}, {"uri": "file:///a%00"}, {"uri": "file:tmp"}]
    for answer in ({"error": {}}, {"result": {"roots": 7}}, {"result": {"roots": odd}}, None):
        calls = [agent.start("get_state") for _ in range(2)]
        question = agent.notifications.get(timeout=PATIENCE)
        assert question["method"] == "roots/list"
        agent.request("ping")  # by when both calls are waiting
        if answer:
            agent.write(json.dumps({"id": question["id"], **answer}).encode() + b"\n")
        assert all("--workspace DIR" in call.error() for call in calls)
    assert agent.notifications.empty()


@pytest.mark.parametrize(
    ("platform", "uri", "path"),
    [
        ("darwin", "file:///Users/ada/my%20shop", "/Users/ada/my shop"),
        ("darwin", "file://localhost/Users/ada", "/Users/ada"),
        ("darwin", "file://elsewhere/Users/ada", None),
        ("linux", "vscode-remote://wsl/home/ada", None),
        ("win32", "file:///c%3A/Users/ada", "c:/Users/ada"),
        ("win32", "file://server/share/shop", "//server/share/shop"),
    ],
)
def test_a_roots_uri_is_read_as_each_system_writes_it(platform, uri, path):
    assert path_of(uri, platform) == path


def test_a_batch_is_answered_on_one_line(sandbox):
    agent = handshake(sandbox, "2025-03-26", {}, sandbox.workspace)

    def message(method, id=None, **params):
        return {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})

    members = [
        message("tools/call", "state", name="get_state"),
        message("tools/call", "wait", name="wait_for_stop", arguments={"timeout": 50}),
        message("notifications/cancelled", requestId="wait"),
        message("ping", "ping"),
        7,
    ]
    agent.write(json.dumps([message("notifications/initialized")]).encode() + b"\n")
    agent.write(json.dumps(members).encode() + b"\n")
    answers = {answer["id"]: answer for answer in agent.batches.get(timeout=PATIENCE)}
    assert answers.keys() == {"state", "ping", None}
    assert "no sessions" in answers["state"]["result"]["content"][0]["text"]
    assert answers[None]["error"]["code"] == -32600
