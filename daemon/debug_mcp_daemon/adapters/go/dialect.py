"""Delve's quirks."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import anyio

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.definitions import sources
from debug_mcp_daemon.adapters.go.values import GoValues
from debug_mcp_daemon.adapters.stage import signal_name
from debug_mcp_daemon.adapters.stepping import MAX_HIDDEN_STEPS, SteppingDialect
from debug_mcp_daemon.debugging.backend import Link
from debug_mcp_daemon.debugging.breakpoints import Breakpoint
from debug_mcp_daemon.debugging.dialect import REQUEST_SECONDS
from debug_mcp_daemon.debugging.model import Frame, Raised, Thread
from debug_mcp_daemon.debugging.source import lines_or_none
from debug_mcp_daemon.debugging.target import Attach, ExceptionMode, Launch
from debug_mcp_daemon.debugging.values import Query
from debug_mcp_registry.errors import UserError

SIGNAL_SECONDS = 0.005

_TEST_FAILS = "testing.(*common).Fail"
_PANICS = "runtime.gopanic"
_EXITED = re.compile(r"Process \d+ has exited with status (-?\d+)")
_CHATTER = re.compile(r"Type 'dlv help'|Building |Detaching|Closing client|Process \d+ has exited")
# Around a logpoint's line, and around the compiler's errors.
_WRAPPING = re.compile(r"^> \[Go \d+\]: (?=<<)|^Build Error: .*\n(# .*\n)?| \(exit status 1\)$")


class GoDialect(SteppingDialect):
    suffixes = (".go", ".s")
    library_paths = re.compile(r"/pkg/mod/|/vendor/|_testmain\.go$")
    clutter = re.compile(rb"DAP server listening at.*\n")
    values: GoValues

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.values = GoValues(self)
        self._exit_code: int | None = None
        self._running = not self.is_core
        self._leaving: tuple[int, list[str]] = (0, [])

    @property
    def outlives_its_client(self) -> bool:
        return isinstance(self.target, Attach) and bool(self.target.port)

    def entry_point(self) -> Breakpoint | None:
        return Breakpoint(function="main.main")

    def explain(self, failure: str) -> str:
        return "The program does not build." if "Build error" in failure else failure

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = REQUEST_SECONDS
    ) -> Json:
        self._running |= command in ("continue", "next", "stepIn", "stepOut") and not self.is_core
        body = await super().request(command, arguments, seconds)
        if command != "setFunctionBreakpoints" or not (arguments and self.target):
            return body
        # A name that the standard library has too means the user's function.
        asked, answers = arguments["breakpoints"], body.get("breakpoints") or []
        choices = [
            _qualified(entry["name"], self.target.cwd)
            if "ambiguous" in (answer.get("message") or "")
            else []
            for entry, answer in zip(asked, answers, strict=False)
        ]
        if any(len(names) == 1 for names in choices):
            asked = [
                entry | {"name": names[0]} if len(names) == 1 else entry
                for entry, names in zip(asked, choices, strict=False)
            ]
            body = await super().request(command, {"breakpoints": asked}, seconds)
        for answer, names in zip(body.get("breakpoints") or [], choices, strict=False):
            if len(names) > 1:
                answer["message"] = f"it is defined more than once. Give one of {', '.join(names)}."
        return body

    def exception_functions(self, mode: ExceptionMode) -> list[str]:
        is_test = isinstance(self.target, Launch) and self.target.test and mode != "none"
        return [_PANICS] * (mode == "all") + [_TEST_FAILS] * bool(is_test)

    def exception_filters(self, mode: ExceptionMode) -> list[str]:
        return super().exception_filters(mode) or []

    def event(self, name: str, body: Json) -> tuple[str, Json] | None:
        self._running &= name != "stopped"
        if name == "output":
            text = body.get("output") or ""
            if body.get("category") == "console" and (exited := _EXITED.match(text)):
                self._exit_code = int(exited[1])
            if body.get("category") != "stderr" and _CHATTER.match(text):
                return None
            body = body | {"output": _WRAPPING.sub("", text)}
        return super().event(name, body)

    async def exit_status(self) -> Json | None:
        # It says how the program ended only as it disconnects.
        with suppress(UserError):
            await self.request("disconnect", {}, seconds=2)
        code = self._exit_code
        return None if code is None else {"exitCode": code, "signal": signal_name(code)}

    def frame(self, raw: Json) -> Frame | None:
        frame = super().frame(raw)
        if frame and re.search(r"\.(go|defer)wrap\d+$", frame.function):
            return replace(frame, library=True)  # the compiler's own
        if frame and frame.path and _is_standard_library(frame.path.parent):
            return replace(frame, library=not self.target or self.target.just_my_code)
        return frame

    async def threads(self) -> list[Thread]:
        if self._running:
            # Its own answer. Asked just as the program resumes, it would block until a stop.
            return [Thread(-1, "")]
        # A name such as `* [Go 1] main.main (Thread 77)` only repeats the id and the stack.
        return [replace(thread, name="") for thread in await super().threads()]

    async def exception(self, stopped: Json, frames: Sequence[Frame]) -> Raised | None:
        functions = [frame.function for frame in frames]
        if self.is_core:
            if _PANICS not in functions:
                return Raised("core dump")
            return Raised("panic", await self._readable(frames[functions.index(_PANICS)], "p.arg"))
        if functions[:1] == [_PANICS]:
            # It cannot read an interface in registers until it has read one in memory.
            with suppress(UserError):
                await self.values.evaluate(frames[0], "runtime.overflowError")
            return Raised("panic", await self._readable(frames[0], "e"))
        if functions[:1] == [_TEST_FAILS]:
            # A failure is passed on to the parent test, and a panic is about to be raised again.
            if functions[1:2] == [_TEST_FAILS] or _PANICS in functions:
                return None
            said = re.findall(r"^ +\S+\.go:\d+: (.*)", await self.recent_output(), re.MULTILINE)
            explained = any(re.search(r"\)\.(Error|Fatal)f?$", name) for name in functions)
            return Raised("test failed", said[-1] if said and explained else "")
        if self.target and self.target.break_on_exceptions == "none":
            return None
        # Of a panic that was recovered and raised again, only the first has been put into words.
        text = stopped.get("text") or await self._readable(frames[0], "msgs.link.arg", "msgs.arg")
        return Raised(stopped.get("description") or "panic", text.strip('"'))

    async def _readable(self, frame: Frame, *paths: str) -> str:
        for path in paths:
            with suppress(UserError):
                value = await self.values.read(frame, Query(path=path.split("."), depth=0))
                if "unreadable" not in value.value:
                    return value.value.strip('"')
        return ""

    def takes_first_look(self, stopped: Json) -> bool:
        is_pause = stopped.get("reason") == self._asked == "pause" and not self.is_core
        return is_pause or super().takes_first_look(stopped)

    async def carry_on(self, stopped: Json) -> bool:
        if stopped.get("reason") != "pause":
            return await super().carry_on(stopped)
        # A busy goroutine may be caught as it takes the scheduler's signal, with no stack to show.
        thread = stopped.get("threadId") or 1
        frames = await self.stack(thread, 10)
        in_handler = any(frame.function == "runtime.sigtramp" for frame in frames)
        self._hidden_steps += 1
        if not in_handler or self._hidden_steps > MAX_HIDDEN_STEPS:
            return False
        await self.link.request("continue", {"threadId": thread})
        await anyio.sleep(SIGNAL_SECONDS)
        await self.link.request("pause", {"threadId": thread})
        return True

    async def begin_step_out(self, thread: int) -> str:
        frames = await self.stack(thread)
        self._leaving = (len(frames), await self.values.result_types(frames[0]) if frames else [])
        return "stepOut"

    async def finish_step_out(self, frames: list[Frame], steps: int) -> str | None:
        depth, types = self._leaving
        if len(frames) == depth - 1:
            await self.values.read_results(frames[0], types)
        return None


def _qualified(function: str, root: Path) -> list[str]:
    """Each `package.function` or `package.Type.function` that the sources under `root` define."""
    definition = re.compile(rf"func (?:\(.*?(\w+)(?:\[.*\])?\) )?{re.escape(function)}[(\[]")
    names = set()
    for path in sources(root, (".go",)):
        lines = lines_or_none(path)
        package = next((line.split()[1] for line in lines if re.match(r"package \w", line)), "")
        for found in filter(None, map(definition.match, lines)):
            names.add(".".join(filter(None, [package, found[1], function])))
    return sorted(names)


@lru_cache(maxsize=1024)
def _is_standard_library(folder: Path) -> bool:
    return any(
        above.name == "src" and (above / "runtime/proc.go").exists() for above in folder.parents
    )
