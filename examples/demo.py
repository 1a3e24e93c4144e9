"""Finds the bugs in checkout.py and orders.py as an agent would, through the real bridge."""

import json
import os
import re
import sys
from http.client import HTTPConnection
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters


def http_status(port: int, path: str) -> int:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path)
    return connection.getresponse().status


async def main() -> None:
    here = Path(__file__).parent
    bridge = StdioServerParameters(
        command=sys.executable,
        args=["-m", "debug_mcp", "bridge", "--workspace", str(here)],
        env=dict(os.environ),
    )
    async with Client(bridge) as client, anyio.create_task_group() as tasks:

        async def call(tool: str, **arguments: object) -> str:
            words = (f"{name}={json.dumps(value)}" for name, value in arguments.items())
            print("\n>>>", tool, *words)
            result = await client.call_tool(tool, arguments)
            print(result.content[0].text)
            if result.is_error:
                sys.exit(1)
            return result.content[0].text

        await call("why", test="test_checkout.py")
        print("\n(The code was stored in lower case, and looked up as it was typed.)")
        await call("stop_debugging")

        print("\n(Next, a live server: it answers 404 for an order that exists.)")
        started = await call(
            "start_debugging",
            program="orders.py",
            breakpoints=["orders.py:12"],
            until_output="listening",
        )
        port = int(re.search(r"listening on (\d+)", started)[1])
        print("\n(GET /orders/64063)")
        request = tasks.start_soon(anyio.to_thread.run_sync, http_status, port, "/orders/64063")
        await call("wait_for_stop")
        await call("evaluate", expression="list(ORDERS)")
        print("\n(The key is a string, and the table's keys are integers. Trying the fix.)")
        await call("evaluate", expression="order = ORDERS.get(int(key))")
        await call("continue_execution", timeout=0)
        print(f"\n(The server answered {await request}.)")
        await call("stop_debugging")


anyio.run(main)
