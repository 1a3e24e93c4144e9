"""An editor's end of `debug-mcp dap`."""

import itertools
import json
import queue
import subprocess
import threading

from support.agent import PATIENCE
from support.sandbox import COMMAND


class DapClient:
    def __init__(self, sandbox, *arguments, cwd=None, env=None):
        self.process = subprocess.Popen(
            [COMMAND, "dap", *arguments],
            env=sandbox.environment(env),
            cwd=cwd or sandbox.workspace,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.capabilities = {}
        # All that has come and that no wait has taken.
        self.unread = []
        self._inbox = queue.Queue()
        self._sequence = itertools.count(1)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def join(self, client="neovim", **arguments):
        self.capabilities = self.request("initialize", clientID=client, adapterID="debug-mcp")
        self.request("attach", **arguments)
        self.event("initialized")
        self.request("configurationDone")
        return self

    def request(self, command, /, **arguments):
        response = self._ask(command, arguments)
        assert response["success"], response
        return response.get("body", {})

    def fails(self, command, /, **arguments):
        response = self._ask(command, arguments)
        assert not response["success"], response
        return response["message"]

    def event(self, name, **fields):
        def is_it(message):
            return message.get("event") == name and fields.items() <= body(message).items()

        def body(message):
            return message.get("body", {})

        return body(self._take(is_it))

    def next_stop(self):
        """Wait for a stop, and give its place as `file:line`."""
        self.thread = self.event("stopped")["threadId"]
        self.frames = self.request("stackTrace", threadId=self.thread)["stackFrames"]
        return f"{self.frames[0]['source']['name']}:{self.frames[0]['line']}"

    def move(self, command):
        self.request(command, threadId=self.thread)
        return self.next_stop()

    def variables(self, *path):
        """The top frame's locals, or the children of one, as {name: value}."""
        parent = self.request("scopes", frameId=self.frames[0]["id"])["scopes"][0]
        for name in (*path, None):
            reference = parent["variablesReference"]
            listed = self.request("variables", variablesReference=reference)["variables"]
            parent = next((each for each in listed if each["name"] == name), None)
        return {each["name"]: each["value"] for each in listed}

    def set_breakpoints(self, path, *spots):
        spots = [{"line": spot} if isinstance(spot, int) else spot for spot in spots]
        answer = self.request("setBreakpoints", source={"path": str(path)}, breakpoints=spots)
        return answer["breakpoints"]

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def close(self):
        with self.process:
            self.process.stdin.close()
            self._reader.join(PATIENCE)
            self.process.kill()

    def _ask(self, command, arguments):
        seq = next(self._sequence)
        request = {"seq": seq, "type": "request", "command": command, "arguments": arguments}
        text = json.dumps(request).encode()
        self.write(b"Content-Length: %d\r\n\r\n%b" % (len(text), text))
        return self._take(lambda message: message.get("request_seq") == seq)

    def _take(self, is_it):
        while not (found := next(filter(is_it, self.unread), None)):
            message = self._inbox.get(timeout=PATIENCE)
            assert message, f"the adapter ended; unread: {self.unread}"
            self.unread.append(message)
        self.unread.remove(found)
        return found

    def _read(self):
        stream = self.process.stdout
        while header := stream.readline():
            assert stream.readline() == b"\r\n"
            self._inbox.put(json.loads(stream.read(int(header.removeprefix(b"Content-Length:")))))
        self._inbox.put(None)
