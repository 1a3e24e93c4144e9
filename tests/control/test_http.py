import http.client
import json
import os
import re
import select
import socket
import socketserver
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import psutil
import pytest

from support import tools
from support.agent import CLIENT, ERAS, PATIENCE
from support.sandbox import COMMAND, Sandbox, wait_until

INITIALIZE = {"protocolVersion": ERAS["handshake"], "capabilities": {}, "clientInfo": CLIENT}
STORED_TOKEN = "dmcp1_" + "made-up_0" * 4 + "Sample1"
# The suite's other scenarios call tools, prompts and resources that only its own server has.
SCENARIOS = [
    *("server-initialize", "ping", "tools-list", "prompts-list"),
    *("server-sse-multiple-streams", "dns-rebinding-protection"),
]


class Server:
    def __init__(self, sandbox, url):
        self.url, self.port = url, urlsplit(url).port
        self.token = (sandbox.state / "http-token").read_text().strip()

    def send(self, verb, path, body=None, **changes):
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            **{name.replace("_", "-"): value for name, value in changes.items()},
        }
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        given = {name: value for name, value in headers.items() if value is not None}
        connection.request(verb, path, body, {**given, "Connection": "close"})
        return connection.getresponse()

    def post(self, method, params, path="/mcp", **headers):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        message |= {} if method.startswith("notifications/") else {"id": 1}
        with self.send("POST", path, json.dumps(message), **headers) as response:
            response.text = response.read().decode()
        return response

    def open(self):
        session = self.post("initialize", INITIALIZE).headers["Mcp-Session-Id"]
        self.post("notifications/initialized", {}, Mcp_Session_Id=session)
        return session

    def call(self, tool, query="", **arguments):
        """As a stateless client."""
        meta = {
            "io.modelcontextprotocol/protocolVersion": ERAS["stateless"],
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        response = self.post(
            "tools/call",
            {"name": tool, "arguments": arguments, "_meta": meta},
            f"/mcp?{query}",
            Mcp_Protocol_Version=ERAS["stateless"],
            Mcp_Method="tools/call",
            Mcp_Name=tool,
        )
        last = response.text.strip().splitlines()[-1].removeprefix("data: ")
        return json.loads(last)["result"]["content"][0]["text"]


@contextmanager
def serving(sandbox, port):
    argv = [COMMAND, "host", "--http", str(port)]
    with subprocess.Popen(
        argv, env=sandbox.env, cwd=sandbox.workspace, stdout=subprocess.PIPE, text=True
    ) as host:
        try:
            host.stdout.readline()
            yield Server(sandbox, host.stdout.readline().split()[2])
        finally:
            host.terminate()
    assert host.returncode == 0


@pytest.fixture(scope="module")
def server(shared_sandbox):
    """It finds a token of the first release's format, which must work for ever."""
    shared_sandbox.state.mkdir(mode=0o700)
    (shared_sandbox.state / "http-token").touch(0o600)
    (shared_sandbox.state / "http-token").write_text(f"{STORED_TOKEN}\n")
    with serving(shared_sandbox, 0) as server:
        assert server.token == STORED_TOKEN
        yield server


def test_a_client_debugs_over_http_in_the_same_host(server, sandbox):
    sandbox.write("app.py", "a = 1\nb = 2\nc = 3\n")
    assert "a: int = 1" in server.call(
        "start_debugging", "client=one", program="app.py", breakpoints=["app.py:2"]
    )
    assert "changed: b = 2" in server.call("step", "client=one")
    assert "a: int = 1" in server.call("wait_for_stop")
    assert json.loads(server.call("get_state", "format=json"))["paused"]
    assert "is paused" in sandbox.agent().call("get_state")
    assert server.url in sandbox.run("status").stdout


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost:6274"}, 200),
        ({"Authorization": None}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({"Authorization": "Bearer dmcp1_wrông"}, 401),
        ({"Origin": "https://example.invalid"}, 403),
        ({"Origin": "http://localhost.example.invalid"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.invalid"}, 421),
    ],
)
def test_only_a_local_bearer_of_the_token_is_served(server, headers, status):
    response = server.post("initialize", INITIALIZE, **headers)
    assert response.status == status
    if session := response.headers["Mcp-Session-Id"]:
        server.send("DELETE", "/mcp", Mcp_Session_Id=session).close()


def test_health_needs_no_token_and_tells_nothing(server):
    assert json.load(server.send("GET", "/health", Authorization=None)) == {"status": "ok"}
    assert server.send("GET", "/health", Origin="https://example.invalid").status == 403
    assert server.send("GET", "/other").status == 404


def test_a_body_over_the_limit_is_refused(server, configure):
    configure("max_request_mb = 0.01")
    assert server.post("initialize", {**INITIALIZE, "padding": "x" * 20_000}).status == 413
    assert server.send("POST", "/mcp", iter([b" " * 20_000])).status == 413  # with no length


def test_clients_are_limited_and_idle_ones_reaped(server, configure):
    configure("max_clients = 1")
    session = server.open()
    assert server.post("initialize", INITIALIZE).status == 503
    server.send("DELETE", "/mcp", Mcp_Session_Id=session).close()

    configure("max_clients = 1\nhttp_idle_minutes = 0.005")
    session = server.post("initialize", INITIALIZE).headers["Mcp-Session-Id"]
    assert session and wait_until(lambda: server.post("initialize", INITIALIZE).status == 200)
    assert server.post("ping", {}, Mcp_Session_Id=session).status == 404


def test_a_change_of_mode_is_announced(server, configure):
    with server.send("GET", "/mcp", Mcp_Session_Id=server.open()) as stream:
        configure('mode = "read-only"')
        assert any(b"notifications/tools/list_changed" in line for line in stream)
    assert "not allowed in read-only mode" in server.call("step")


def test_a_busy_port_gives_way_to_the_next_and_the_token_is_private(server, tmp_path):
    with closing(Sandbox(tmp_path)) as other:
        with serving(other, server.port) as second:
            assert server.port < second.port < server.port + 20
            assert second.token != server.token
            [host] = other.processes()
            assert {each.laddr.ip for each in host.net_connections("inet")} == {"127.0.0.1"}
            stream = second.send("GET", "/mcp", Mcp_Session_Id=second.open())
        stream.close()  # which did not keep the host from stopping
        assert "ERROR" not in other.run("logs").stdout
        token = other.state / "http-token"
        assert token.stat().st_mode & 0o777 == 0o600
        token.chmod(0o644)
        assert "is open to other users" in other.run("host", "--http", "0").stderr


def test_a_host_listens_on_no_port_unless_asked(tmp_path):
    with closing(Sandbox(tmp_path)) as other:
        other.agent().call("get_state")
        [host] = other.hosts()
        assert host["http"] is None
        assert not psutil.Process(host["pid"]).net_connections("inet")
        assert not (other.state / "http-token").exists()


def run_node(sandbox, program, *arguments):
    node = tools.require("conformance", "node/bin/node")
    script = tools.require("conformance", f"node_modules/.bin/{program}")
    ran = subprocess.run(
        [node, script, *arguments],
        env=sandbox.environment({"PATH": f"{node.parent}{os.pathsep}{sandbox.env['PATH']}"}),
        cwd=sandbox.workspace,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def url_with_token(server):
    """The conformance suite cannot send a header, so a relay adds ours and changes nothing else."""
    line_end = b" HTTP/1.1\r\n"
    with_token = line_end + f"Authorization: Bearer {server.token}\r\n".encode()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", server.port)) as host, suppress(OSError):
                other = {host: self.request, self.request: host}
                while data := (end := select.select(other, [], [])[0][0]).recv(1 << 16):
                    other[end].sendall(data.replace(line_end, with_token))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}/mcp"
        relay.shutdown()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_conformance(shared_sandbox, url_with_token, scenario):
    arguments = ["server", "--url", url_with_token, "--scenario", scenario]
    printed = run_node(shared_sandbox, "conformance", *arguments)
    assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed", printed), printed


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_inspector_calls_a_tool(server, shared_sandbox, transport):
    target = {
        "http": [server.url, "--header", f"Authorization: Bearer {server.token}"],
        "stdio": [COMMAND, "bridge", "-e", f"DEBUG_MCP_HOME={shared_sandbox.state}"],
    }[transport]
    call = ["--method", "tools/call", "--tool-name", "get_state"]
    result = json.loads(run_node(shared_sandbox, "mcp-inspector", "--cli", *target, *call))
    assert f"headless host for {shared_sandbox.workspace}" in result["content"][0]["text"]
