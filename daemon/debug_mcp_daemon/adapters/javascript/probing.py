"""The host's side of the probe, which stops a program only once an error has proved a failure.

By then the frames that threw are gone. The probe has kept them, and here they are made to look
like js-debug's own.
"""

import json
from collections.abc import Awaitable, Callable

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript import deno
from debug_mcp_daemon.dap.client import Client
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Info, Launch, Raised

PROBE = 'globalThis[Symbol.for("debug-mcp")]'
# Beyond any id of js-debug's.
FIRST_KEPT_FRAME = 1 << 40
STEPS = ("next", "stepIn", "stepOut")
_NOT_KEPT = "this frame had ended before the error was known to be a failure, and was not kept"

Send = Callable[[str, Json], Awaitable[Json]]


class Probed(Client):
    """A client of js-debug. The Node programs that the host starts have the probe in them."""

    def __init__(self, info: Info, send: Send) -> None:
        target = info.target
        is_ours = isinstance(target, Launch) and not info.shared and info.adapter == "js-debug"
        is_ours = is_ours and isinstance(target, Launch) and not deno.is_wanted(target)
        self.probe = (
            Probe(send) if is_ours and "attachSimplePort" not in target.adapter_config else None
        )
        super().__init__(info, self.probe.send if self.probe else send)

    @property
    def is_at_a_failure(self) -> bool:
        return bool(self.probe and self.probe.failure)


class Probe:
    def __init__(self, send: Send) -> None:
        self._send = send
        # What it has told of the failure at which the program stands.
        self.failure: Json | None = None
        # The last `setExceptionBreakpoints` that anything but a step needs.
        self._filters: Json = {"filters": []}
        self._is_stepping = self._has_stopped = False
        self._top: int | None = None

    @property
    def wants_every_throw(self) -> bool:
        return bool(self._filters.get("filters") or self._filters.get("filterOptions"))

    def raised(self) -> Raised | None:
        if not (told := self.failure):
            return None
        # A diff is read by its lines.
        message = "\n".join(filter(None, map(str.rstrip, told["message"].strip().splitlines())))
        message += f" at {told['place']}" if told.get("place") else ""
        causes = [" ".join(cause.split()) for cause in told["causes"]]
        raised = Raised(told["type"], message, causes, told.get("test"), told.get("suite", ""))
        raised.earlier, raised.request = told.get("earlier", 0), told.get("request")
        return raised

    async def send(self, command: str, arguments: Json) -> Json:
        """Every request to js-debug comes through here."""
        index = (arguments.get("frameId") or 0) - FIRST_KEPT_FRAME
        if index >= 0 and self.failure:
            return await self._about_a_kept_frame(command, arguments, index)
        if command == "stackTrace":
            return await self._stack(arguments)
        if command == "setExceptionBreakpoints":
            self._filters = arguments
            await self._steer(self._is_stepping)
            return {}
        if command in (*STEPS, "continue"):
            # What follows a failure is the runner's.
            command = "continue" if self.failure else command
            if (command in STEPS) != self._is_stepping:
                with tolerated():
                    await self._steer(command in STEPS)
            self.failure = self._top = None
        return await self._send(command, arguments)

    async def ask(self, call: str) -> Json:
        """What one of its functions gives, as hexadecimal JSON: js-debug would mangle a string."""
        answer: Json = json.loads(bytes.fromhex((await self._call(call))["result"].strip("'\"")))
        return answer

    async def _call(self, call: str, context: str = "variables") -> Json:
        where = {} if self._top is None else {"frameId": self._top}
        return await self._send(
            "evaluate", {"expression": f"{PROBE}?.{call}", "context": context} | where
        )

    async def _steer(self, is_stepping: bool) -> None:
        """js-debug resumes at a throw that it has not asked for, and that would end a step."""
        self._is_stepping = is_stepping
        passing = is_stepping and not self.wants_every_throw
        await self._send(
            "setExceptionBreakpoints", {"filters": ["all"]} if passing else self._filters
        )
        if self._has_stopped:  # until then it has its settings, or has yet to load
            await self._call(f"steer({json.dumps([is_stepping, self.wants_every_throw])[1:-1]})")

    async def _stack(self, arguments: Json) -> Json:
        body = await self._send("stackTrace", arguments)
        if arguments.get("startFrame") or not (frames := body.get("stackFrames")):
            return body
        self._top, self._has_stopped = frames[0]["id"], True
        if not frames[0]["name"].endswith("debugMcpFailure"):
            return body
        if not self.failure:
            self.failure = await self.ask("failure()")
        kept = [_as_dap(index, it) for index, it in enumerate(self.failure["frames"])]
        return {"stackFrames": kept or frames[1:]}

    async def _about_a_kept_frame(self, command: str, arguments: Json, index: int) -> Json:
        assert self.failure
        kinds = self.failure["frames"][index].get("kinds")
        if command == "evaluate":
            text = json.dumps(arguments["expression"])
            return await self._call(f"inFrame({index}, {text})", arguments["context"])
        if command != "scopes":
            raise Refused("This frame has ended: it can be read, but not run.")
        if kinds is None:
            raise Refused(_NOT_KEPT)
        scopes = []
        for at, kind in enumerate(kinds):
            name = kind["type"].title()
            name += f" ({kind['name']})" if kind["type"] == "closure" and kind.get("name") else ""
            scope = await self._call(f"scope({index}, {at})")
            scopes.append({"name": name, "variablesReference": scope["variablesReference"]})
        return {"scopes": scopes}


def _as_dap(index: int, kept: Json) -> Json:
    frame = {"id": FIRST_KEPT_FRAME + index, "name": kept["name"] or "<anonymous>"}
    return kept | frame | {"source": {"path": kept["path"]}}
