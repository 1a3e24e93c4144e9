"""What our DAP server for the JVM adds to the specification."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.java.projects import SUFFIXES
from debug_mcp_daemon.dap.breakpoint_rules import BreakpointRules
from debug_mcp_daemon.dap.client import Client, Halt
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.dap.quirks import Quirks
from debug_mcp_daemon.dap.stepping import StepRules
from debug_mcp_daemon.dap.values import DapValues
from debug_mcp_daemon.model import Breakpoint, Frame, Info, Launch, Outline, Raised, Thread

_ESCAPES = dict(zip('\n\r\t\b\f\\"', 'nrtbf\\"', strict=True))
_MAVENS_ADVICE = re.compile(
    rb"(?m)^\[(INFO|ERROR)\] *(|-+|T E S T S|-> \[Help 1\]|\[Help 1\] http.*|See dump files .*"
    rb"|To see the full stack trace .*|Re-run Maven .*|For more information about the errors .*"
    rb"|After correcting the problems.*|mvn <args> .*)\r?\n"
)


class _Client(Client):
    def __init__(self, info: Info, send: Callable[[str, Json], Awaitable[Json]]) -> None:
        super().__init__(info, send)
        self._outlines: dict[Frame, Json] = {}
        if isinstance(info.target, Launch) and info.target.test:
            self.clutter = _MAVENS_ADVICE

    def only_looks(self, line: str) -> bool:
        return True

    def event(self, name: str, body: Json) -> Json | None:
        if name == "stopped":
            self._outlines, self.is_contended = {}, bool(body.get("isContended"))
        return super().event(name, body)

    def frame(self, raw: Json) -> Frame | None:
        if (frame := super().frame(raw)) and raw.get("outline"):
            self._outlines[frame] = raw["outline"]
        return frame

    def outline(self, frame: Frame) -> Outline | None:
        if not (told := self._outlines.get(frame)):
            return None
        lines = range(told["first"], told["last"] + 1)
        return Outline(lines, range(0), told["parameters"], closures=told["closures"])

    async def stacks(self) -> list[Thread]:
        listed = (await self.request("threads", {"waits": True}))["threads"]
        waits = {raw["id"]: raw.get("waiting") for raw in listed}
        return [
            replace(it, waiting=it.waiting or waits.get(it.id)) for it in await super().stacks()
        ]


class _Values(DapValues):
    name_test = "{}"
    opaque = re.compile("(?!)")

    def is_keyed(self, raw: Json) -> bool:
        return bool(raw.get("isKeyed"))

    async def text(self, frame: Frame, raw: Json, start: int, end: int) -> tuple[str, int] | None:
        if not (reference := raw.get("textReference")):
            return None
        asked = {"variablesReference": reference, "start": start, "end": end}
        body = await self.client.request("text", asked)
        return body["text"], body["length"]

    def length_of(self, text: str) -> int:
        return len(text.encode("utf-16-le", "surrogatepass")) // 2

    def quote(self, text: str) -> str:
        def escape(found: re.Match[str]) -> str:
            return "\\" + _ESCAPES.get(found[0], f"u{ord(found[0]):04x}")

        return '"' + re.sub('[\0-\x1f\x7f-\x9f\ud800-\udfff"\\\\]', escape, text) + '"'

    async def interrupt(self) -> None:
        await self.client.request("interrupt")


class _Breakpoints(BreakpointRules):
    suffixes = SUFFIXES
    truth_test = "{}"

    def entry_point(self) -> Breakpoint | None:
        return Breakpoint(function="main")

    def options(self, breakpoint: Breakpoint, proven: bool) -> Json | None:
        options = super().options(breakpoint, proven)
        return options and options | {"errorMark": f"<<error {breakpoint.id}>>"}

    def hints(self, sharing: list[Breakpoint]) -> Json:
        # Their names tell whether a lambda on the line is meant.
        expressions = []
        for each in sharing:
            logged = re.findall(r"\{(.*?)\}", each.log_message or "")
            expressions += [each.condition or "", *each.watch, *logged]
        return {"expressions": expressions}

    async def watchpoint(self, variable: str, frame: Frame) -> str:
        asked = {"name": variable, "frameId": frame.id}
        info = await self.client.request("dataBreakpointInfo", asked)
        if "dataId" not in info:
            raise Refused(f"{variable} cannot be watched: {info['description']}.")
        return str(info["dataId"])

    async def watched_change(self, data_id: str, frame: Frame) -> tuple[str, str] | None:
        change = await self.client.request("lastChange")
        return change["old"], change["new"]


class _Exceptions(ExceptionRules):
    steps_past = True

    async def narrow_to(self, frame: Frame | None) -> None:
        await self.client.request("narrowExceptions", {"frameId": frame.id if frame else 0})

    async def is_of_a_wanted_type(self, raised: Raised, frames: Sequence[Frame]) -> bool:
        return True  # the server stops for no other

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        info = await self.client.request("exceptionInfo", {"threadId": halt.thread})
        kind, message = info["details"]["typeName"], info["details"]["message"]
        return Raised(kind, message, info["causes"], info.get("test"), info.get("suite", ""))


class _Steps(StepRules):
    async def enter_libraries(self, enabled: bool) -> None:
        await self.client.request("enterLibraries", {"enabled": enabled})


JVM = Quirks(_Client, _Values, _Breakpoints, _Exceptions, _Steps)
