"""The same two jobs, done by each server in as few calls as its tools allow.

`first_stop` runs to a line and gets the stack and the locals. `step` steps and gets the locals.
"""

import json
import os
import re
import subprocess
from pathlib import Path

from support.agent import Agent
from support.sandbox import COMMAND

PEERS = Path(os.environ["PEERS"])
PEER_PYTHON = str(PEERS / "py/bin/python")
PROGRAM = """\
def total(prices, discount):
    result = 0
    for name, price in prices.items():
        amount = price * (1 - discount)
        result += amount
    return result


total({f"item {n}": n for n in range(1, 13)}, 0.25)
"""
LINE = 2


class Server:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.program = str(sandbox.workspace / "job.py")
        self.calls = self.bytes = 0

    def connect(self):
        """Start the server, and give the size of its list of tools."""
        # Every program runs in the same interpreter.
        env = self.sandbox.environment({"VIRTUAL_ENV": PEERS / "py"})
        env["PATH"] = f"{PEERS}/py/bin:{PEERS}/node/bin:{env['PATH']}"
        self.agent = Agent(self.argv(), env=env, cwd=self.sandbox.workspace, era="handshake")
        self.agent.open()
        return len(json.dumps(self.agent.tools(), separators=(",", ":")))

    def call(self, tool, **arguments):
        result = self.agent.request("tools/call", name=tool, arguments=arguments)
        text = "".join(block["text"] for block in result["content"])
        self.calls += 1
        self.bytes += len(text.encode())
        return text

    def close(self):
        self.agent.process.kill()
        self.agent.process.wait()


class Ours(Server):
    name = "debug-mcp"

    def argv(self):
        return [COMMAND, "bridge"]

    def first_stop(self):
        return self.call("start_debugging", program="job.py", breakpoints=[f"job.py:{LINE}"])

    def step(self):
        return self.call("step")

    def end(self):
        self.call("stop_debugging")


class McpDebugger(Server):
    name = "mcp-debugger"

    def argv(self):
        return [PEERS / "node/bin/node", PEERS / "npm/node_modules/.bin/mcp-debugger", "stdio"]

    def first_stop(self):
        created = self.call("create_debug_session", language="python", executablePath=PEER_PYTHON)
        self.session = {"sessionId": json.loads(created)["sessionId"]}
        self.call("set_breakpoint", file=self.program, line=LINE, **self.session)
        self.call("start_debugging", scriptPath=self.program, **self.session)
        self.call("get_stack_trace", **self.session)
        return self.call("get_local_variables", **self.session)

    def step(self):
        self.call("step_over", **self.session)
        return self.call("get_local_variables", **self.session)

    def end(self):
        self.call("close_debug_session", **self.session)


class Polybugger(Server):
    name = "polybugger"

    def argv(self):
        return [PEER_PYTHON, "-m", "polybugger_mcp.mcp_server"]

    def first_stop(self):
        created = self.call("debug_create_session", project_root=str(self.sandbox.workspace))
        self.session = {"session_id": json.loads(created)["session_id"]}
        self.call("debug_set_breakpoints", file_path=self.program, lines=[LINE], **self.session)
        self.call("debug_launch", program=self.program, **self.session)
        return self._locals_at_the_stop()

    def step(self):
        self.call("debug_step", mode="over", **self.session)
        return self._locals_at_the_stop()

    def end(self):
        self.call("debug_terminate_session", **self.session)

    def _locals_at_the_stop(self):
        while '"stopped"' not in self.call("debug_poll_events", **self.session):
            pass
        stack = json.loads(self.call("debug_get_stacktrace", **self.session))
        scopes = self.call("debug_get_scopes", frame_id=stack["frames"][0]["id"], **self.session)
        reference = json.loads(scopes)["scopes"][0]["variables_reference"]
        return self.call("debug_get_variables", variables_reference=reference, **self.session)


class DapMcp(Server):
    name = "dap-mcp"

    def argv(self):
        config = {
            "type": "debugpy",
            "debuggerPath": PEER_PYTHON,
            "debuggerArgs": ["-m", "debugpy.adapter"],
            "python": [PEER_PYTHON],
            "program": self.program,
        }
        return [PEERS / "py/bin/dap-mcp", "-c", self.sandbox.write("dap.json", json.dumps(config))]

    def first_stop(self):
        self.call("set_breakpoint", path=self.program, line=LINE)
        return self.call("launch")

    def step(self):
        return self.call("next")

    def end(self):
        self.call("terminate")


class Floor(Server):
    """No MCP: a blocking DAP client on debugpy's own adapter, with the 44 ms stall removed."""

    name = "raw DAP"
    NO_STALL = (
        "__import__('pydevd').get_global_debugger().writer.sock.setsockopt"
        "(__import__('socket').IPPROTO_TCP, __import__('socket').TCP_NODELAY, 1)"
    )

    def connect(self):
        return None

    def first_stop(self):
        self.adapter = subprocess.Popen(
            [PEER_PYTHON, "-m", "debugpy.adapter"],
            env=self.sandbox.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.sequence, self.events = 0, []
        self._request("initialize", adapterID="debugpy")
        self._send("launch", program=self.program, python=PEER_PYTHON)
        self._event("initialized")
        self._request("evaluate", expression=self.NO_STALL)
        self._request("setBreakpoints", source={"path": self.program}, breakpoints=[{"line": LINE}])
        self._request("configurationDone")
        return self._locals_at_the_stop()

    def step(self):
        self._request("next", threadId=self.thread)
        return self._locals_at_the_stop()

    def end(self):
        self._request("disconnect", terminateDebuggee=True)
        self.adapter.communicate()

    def close(self):
        pass

    def _locals_at_the_stop(self):
        self.thread = self._event("stopped")["threadId"]
        frame = self._request("stackTrace", threadId=self.thread)["stackFrames"][0]["id"]
        scope = self._request("scopes", frameId=frame)["scopes"][0]["variablesReference"]
        return json.dumps(self._request("variables", variablesReference=scope))

    def _send(self, command, **arguments):
        self.sequence += 1
        request = {"seq": self.sequence, "type": "request", "command": command}
        body = json.dumps({**request, "arguments": arguments}).encode()
        self.adapter.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.adapter.stdin.flush()

    def _read(self):
        length = int(re.search(rb"\d+", self.adapter.stdout.readline())[0])
        message = json.loads(self.adapter.stdout.read(length + 2))
        self.events += [message] if message["type"] == "event" else []
        return message

    def _request(self, command, **arguments):
        self._send(command, **arguments)
        while (message := self._read()).get("request_seq") != self.sequence:
            pass
        return message.get("body")

    def _event(self, name):
        while True:
            while self.events:
                if (event := self.events.pop(0))["event"] == name:
                    return event.get("body")
            self._read()


CONTENDERS = [Ours, McpDebugger, Polybugger, DapMcp, Floor]
