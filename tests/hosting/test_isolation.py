"""One client's or program's bad behaviour harms no other."""

import json
import random
from contextlib import closing

import psutil
import pytest

from debug_mcp_bridge.client import ENVELOPE
from debug_mcp_common.wire import encode
from debug_mcp_registry.host_connection import HostConnection
from hosting.scenes import configure, only_host, pause_app, posix_only
from support.agent import PATIENCE


@pytest.fixture(scope="module")
def bystander(shared_sandbox):
    agent = shared_sandbox.agent()
    pause_app(shared_sandbox, agent)
    return agent


@pytest.fixture
def host(shared_sandbox, bystander):
    """The host, which must still have the bystander's session when the test is over."""
    yield only_host(shared_sandbox)
    assert "app.py:4" in bystander.call("get_stack")


def connect(host):
    hello = {"purpose": "serve", "client": "raw", "env": {}, "format": "text"}
    return closing(
        HostConnection.greet(host["address"], {**hello, "directory": host["folders"][0]})
    )


def request(request_id, method):
    params = {"_meta": ENVELOPE}
    return encode({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})


@posix_only
def test_a_client_that_stops_reading_is_held_back(host, bystander):
    before = psutil.Process(host["pid"]).memory_info().rss
    with connect(host) as link:
        link._channel.settimeout(2)
        with pytest.raises(TimeoutError):
            for number in range(1_000_000):
                link.send(request(number, "tools/list"))
        assert "app.py:4" in bystander.call("get_stack")
        assert psutil.Process(host["pid"]).memory_info().rss - before < 30_000_000


def test_garbage_on_the_socket_is_refused(host):
    noise = random.Random(1).randbytes(100_000).replace(b"\n", b"")
    with closing(HostConnection(host["address"])) as link:
        link.send(noise + b"\n")
        assert "debug-mcp bridge" in json.loads(link.read_line())["refused"]
    with connect(host) as link:
        for line in (noise, b"[" * 100_000, b"null", b'{"id": 1}'):
            link.send(line + b"\n")
            assert "error" in json.loads(link.read_line())
        link.send(request(2, "tools/list"))
        assert "result" in json.loads(link.read_line())
        link.send(request(3, "tools/list")[:40])


@pytest.mark.parametrize(
    ("line", "request_id"),
    [
        (b"\xff\xfe not json", None),
        (b'[{"jsonrpc": "2.0", "id": "batch", "method": "ping"}]', None),
        (b'{"jsonrpc": "2.0", "id": 1.5, "method": "ping"}', None),
        (b'{"jsonrpc": "2.0", "id": "cut", "method": "tools/ca', "cut"),
        (b'{"jsonrpc": "2.0", "id": "bare"}', "bare"),
        (b'{"id": "unversioned", "method": "tools/call"}', "unversioned"),
        (b'{"jsonrpc": "2.0", "id": "listed", "method": "tools/call", "params": []}', "listed"),
        (b'{"jsonrpc": "2.0", "method": "x", "params": {"a": "\\ud800"}, "id": "half"}', "half"),
        (b'{"jsonrpc": "2.0", "id": "deep", "method": "x", "params": ' + b"[" * 99999, "deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_garbage_through_the_bridge_gets_one_error(host, bystander, line, request_id):
    response = bystander.expect(request_id)
    bystander.write(b"\r\n" + line + b"\r\n")
    assert response.result(PATIENCE)["error"]["message"]


def test_a_line_past_the_limit_is_refused_with_its_id(host, bystander):
    _, response = bystander.send("tools/call", name="evaluate", arguments={"x": "x" * 50_000_000})
    assert "longer than 4 MB" in response.result(PATIENCE)["error"]["message"]
    assert psutil.Process(host["pid"]).memory_info().rss < 120_000_000


def test_a_client_past_the_limit_is_told_so(host, shared_sandbox):
    configure(shared_sandbox, "max_clients = 1")
    agent = shared_sandbox.agent(open=False)
    assert "raise max_clients" in agent.fails("get_state")
    configure(shared_sandbox, "")
    agent.call("get_state")


def test_a_gigabyte_of_output_leaves_the_host_small_and_responsive(sandbox, agent):
    sandbox.write(
        "flood.py",
        """
        import sys
        for _ in range(500):
            sys.stdout.write(("x" * 99 + "\\n") * 10_000)
        for _ in range(500):
            sys.stdout.write("y" * 1_000_000)
        print("\\nthe end")
        """,
    )
    other = sandbox.agent()
    agent.call("start_debugging", program="flood.py", timeout=0)
    host = psutil.Process(only_host(sandbox)["pid"])
    peak = 0
    while "exited" not in agent.call("wait_for_stop", timeout=0.2).split("\n")[0]:
        peak = max(peak, host.memory_info().rss)
        other.start("get_state").response.result(timeout=10)
    assert "the end" in agent.call("read_output", tail=1)
    print(f"peak memory: {peak / 1e6:.0f} MB")
    assert 0 < peak < 200_000_000


def test_old_sessions_and_their_output_are_let_go(sandbox):
    sandbox.write("loud.py", "for n in range(4000):\n    print(str(n) * 250)\npass\n")
    agent = sandbox.agent()

    def memory_after(sessions):
        for _ in range(sessions):
            agent.call("start_debugging", program="loud.py", breakpoints=["loud.py:3"])
            agent.call("stop_debugging")
        return psutil.Process(only_host(sandbox)["pid"]).memory_info().rss

    when_full = memory_after(11)
    assert memory_after(8) - when_full < 12_000_000
