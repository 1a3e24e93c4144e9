"""An MCP client that speaks to a real bridge over its stdio."""

import itertools
import json
import queue
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress

PATIENCE = 90  # seconds; generous, since the machine may be loaded
ERAS = {"handshake": "2025-11-25", "stateless": "2026-07-28"}
CLIENT = {"name": "test-agent", "version": "1"}


def encode(**message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


class PendingCall:
    def __init__(self, request_id, response, format):
        self.id = request_id
        self.response = response
        self._format = format

    def done(self):
        return self.response.done()

    def outcome(self):
        """Wait for the reply, and give (text, is_error)."""
        response = self.response.result(PATIENCE)
        assert "result" in response, response
        [block] = response["result"]["content"]
        return block["text"], response["result"].get("isError", False)

    def result(self):
        text, is_error = self.outcome()
        assert not is_error, text
        return json.loads(text) if self._format == "json" else text

    def error(self):
        text, is_error = self.outcome()
        assert is_error, f"expected an error, but got: {text}"
        return text


class Agent:
    def __init__(self, argv, *, env, cwd, format="text", era="stateless"):
        self.format = format
        self.era = era
        self.notifications = queue.Queue()
        self.batches = queue.Queue()
        # Replies that nothing was waiting for, such as a second one to the same request.
        self.strays = []
        self._ids = itertools.count(1)
        self._waiting = {}
        self._writing = threading.Lock()
        self.process = subprocess.Popen(
            argv, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def open(self):
        """Open the conversation as clients of this era do, and give the server's answer."""
        if self.era == "stateless":
            return self.request("server/discover")
        greeting = self.request(
            "initialize", protocolVersion=ERAS[self.era], capabilities={}, clientInfo=CLIENT
        )
        self.notify("notifications/initialized")
        return greeting

    def call(self, tool, /, **arguments):
        return self.start(tool, **arguments).result()

    def fails(self, tool, /, **arguments):
        return self.start(tool, **arguments).error()

    def start(self, tool, /, **arguments):
        return PendingCall(*self.send("tools/call", name=tool, arguments=arguments), self.format)

    def tools(self):
        return self.request("tools/list")["tools"]

    def request(self, method, /, **params):
        response = self.send(method, **params)[1].result(PATIENCE)
        assert "result" in response, response
        return response["result"]

    def send(self, method, /, **params):
        """Send a request, and give its id and a future for the whole response."""
        request_id, line = self.compose(method, **params)
        response = self.expect(request_id)
        self.write(line)
        return request_id, response

    def compose(self, method, /, **params):
        if self.era == "stateless":
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": ERAS[self.era],
                "io.modelcontextprotocol/clientInfo": CLIENT,
                "io.modelcontextprotocol/clientCapabilities": {},
                **params.get("_meta", {}),
            }
        request_id = next(self._ids)
        return request_id, encode(id=request_id, method=method, params=params)

    def expect(self, request_id):
        self._waiting[request_id] = response = Future()
        return response

    def notify(self, method, /, **params):
        self.write(encode(method=method, params=params))

    def write(self, data):
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self._reader.join(PATIENCE)
        self.process.stdout.close()

    def _read(self):
        for line in self.process.stdout:
            if not line.endswith(b"\n"):
                break  # the bridge was killed as it wrote
            message = json.loads(line)
            if isinstance(message, list):
                self.batches.put(message)
            elif "method" in message:
                self.notifications.put(message)
            elif response := self._waiting.pop(message.get("id"), None):
                response.set_result(message)
            else:
                self.strays.append(message)
        while self._waiting:
            self._waiting.popitem()[1].set_exception(EOFError("the bridge exited"))
