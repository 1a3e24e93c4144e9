"""A debugger that misbehaves on request: `python scripted_adapter.py LOG [FAULT ...]`.

It advertises nothing optional, and writes each request that it gets to LOG.
"""

import json
import os
import sys
from pathlib import Path

log, *faults = sys.argv[1:]


def send(**message):
    body = json.dumps(message).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    sys.stdout.buffer.flush()


def emit(event, **body):
    send(type="event", event=event, body=body)


def answer(command):
    if command == "threads" and "no-threads" not in faults:
        return {"threads": [{"id": 0, "name": "main"}]}
    if command == "stackTrace":
        return {"stackFrames": [{"id": 0, "name": "serve", "line": 1}]}
    if command == "setBreakpoints" and "null-breakpoint" in faults:
        return {"breakpoints": [None]}
    return None


while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    request = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
    command = request["command"]
    with Path(log).open("a") as file:
        print(json.dumps(request), file=file)
    if f"die-at-{command}" in faults:
        print("out of luck", file=sys.stderr, flush=True)
        os._exit(1)
    if f"babble-at-{command}" in faults:
        print("Content-Length: 5\r\n\r\nhello", flush=True)
    send(type="response", request_seq=request["seq"], success=True, body=answer(command))
    if command in ("launch", "attach"):
        emit("initialized")
    elif command == "faultAsOnMacos":
        fault = "EXC_BAD_ACCESS (code=1, address=0x0)"
        emit("stopped", reason="exception", description=fault, threadId=0)
    elif command == "landThePause" or (command == "pause" and "slow-pause" not in faults):
        emit("stopped", reason="pause", threadId=0)
