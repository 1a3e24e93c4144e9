"""Which of a page's errors stop it.

V8 tells those that nothing catches. But React 19 catches what a handler, a component or an effect
throws, and reports it as uncaught only when its frames are gone. Vue and Svelte throw it again
from their own code. So V8 also stops at errors that are thrown beneath these frameworks, and the
stack then tells whether anything else will catch them.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.adapters.javascript import failures, outline
from debug_mcp_daemon.dap.client import Halt
from debug_mcp_daemon.dap.exceptions import ExceptionRules
from debug_mcp_daemon.faults import tolerated
from debug_mcp_daemon.model import Frame, Raised
from debug_mcp_daemon.source import line_at

# The name of a frame in a text that was evaluated.
EVALUATED = "<eval>"

_HANDLER = "executeDispatch"
_VUE = "callWithErrorHandling|renderComponentRoot"
_VUES_OWN_THROW = "logError"
_THROWS_AGAIN = f"{_VUE}|handle_event_propagation"
_CALLS_THE_PROJECT = f"{_HANDLER}|react.stack.bottom.frame|{_THROWS_AGAIN}"
# Until version 18, React arranged for the browser to see such errors as uncaught.
_OLDER_REACT = "invokeGuardedCallback"
_IS_BENEATH_A_FRAMEWORK = f"""error instanceof Error && (() => {{
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 100;
    const {{ stack }} = new Error();
    Error.stackTraceLimit = limit;
    return /{_CALLS_THE_PROJECT}/.test(stack) && !/{_OLDER_REACT}/.test(stack);
}})()"""
_HAS_A_BOUNDARY = """(function has(it) {
    return !!it && (!!(it.type?.getDerivedStateFromError || it.stateNode?.componentDidCatch)
        || has(it.return));
})(fiber.return)"""
_VUE_HAS_A_HANDLER = """!!instance?.appContext.config.errorHandler || (function has(it) {
    return !!it && (!!it.ec?.length || has(it.parent));
})(instance?.parent)"""
_STACK_LINE = re.compile(r"^ +at (.+?) \((.+:\d+):\d+\)$", re.MULTILINE)
_HANDLES_REJECTION = re.compile(r"\.catch\(|allSettled|Promise\.any")


class PageErrors(ExceptionRules):
    steps_past = True
    _looks_beneath = False
    _will_be_thrown_again: Raised | None = None
    _failed_render: tuple[Raised, Frame] | None = None

    async def set_filters(self, filters: list[str]) -> None:
        names = self.client.target.exception_types
        # js-debug joins the conditions of both filters, so there is room for only one.
        self._looks_beneath = filters == ["uncaught"] and not names
        options = [{"filterId": "all", "condition": _IS_BENEATH_A_FRAMEWORK}] * self._looks_beneath
        if names:
            wanted = failures.is_instance_of(names)
            filters, options = [], [{"filterId": name, "condition": wanted} for name in filters]
        arguments = {"filters": filters, "filterOptions": options}
        await self.client.request("setExceptionBreakpoints", arguments)

    async def is_of_a_wanted_type(self, raised: Raised, frames: Sequence[Frame]) -> bool:
        return True  # the filters' condition has seen to it

    async def read(self, halt: Halt, frames: Sequence[Frame]) -> Raised | None:
        if is_evaluated(frames):
            return None  # it is the answer to that evaluation
        info = await self.client.request("exceptionInfo", {"threadId": halt.thread})
        text = re.sub(r"\n\s+at .*", "", info.get("exceptionId") or halt.text)
        named = re.fullmatch(r"([\w$]+): (.*)", text, re.DOTALL)
        raised = (
            Raised(named[1], " ".join(named[2].split())) if named else Raised("exception", text)
        )
        if self._looks_beneath and await self._is_no_news(raised, halt, frames):
            return None
        if frames and frames[0].library and frames[0].function == _VUES_OWN_THROW:
            return replace(raised, causes=await self._origin(frames[0]))
        return raised

    async def _origin(self, frame: Frame) -> list[str]:
        """js-debug puts an error's stack through the source maps only if its console throws it."""
        asked = {"expression": "throw err", "frameId": frame.id, "context": "repl"}
        try:
            await self.client.request("evaluate", asked)
        except UserError as error:
            for function, place in _STACK_LINE.findall(str(error)):
                if not re.search("node_modules|<eval>|://", place):
                    return [f"it came from {place} in {function}. For its locals, break there."]
        return []

    async def _is_no_news(self, raised: Raised, halt: Halt, frames: Sequence[Frame]) -> bool:
        if frames and frames[0].library and raised == self._will_be_thrown_again:
            return True
        self._will_be_thrown_again = None
        names = [frame.function for frame in frames]
        depth = next((i for i, name in enumerate(names) if re.search(_CALLS_THE_PROJECT, name)), 0)
        if not depth or any(_OLDER_REACT in name for name in names):
            return False
        is_rejection = "rejection" in halt.description
        if re.search(_THROWS_AGAIN, names[depth]):
            if await self._may_be_handled(frames[:depth], frames[depth], is_rejection):
                return True
            self._will_be_thrown_again = raised
            return False
        if any(_may_catch(frame, is_rejection) for frame in frames[:depth]):
            return True
        if names[depth] == _HANDLER or is_rejection:
            return False
        if await self._has_a_boundary(frames[depth:]):
            return True
        # React tries a failed render once more.
        is_retry = self._failed_render == (raised, frames[0])
        is_render = any(name.startswith("renderRoot") for name in names)
        self._failed_render = (raised, frames[0]) if is_render and not is_retry else None
        return is_retry

    async def _may_be_handled(self, above: Sequence[Frame], caller: Frame, rejects: bool) -> bool:
        """If it is not after all, the framework's own throw stops the page."""
        if above[0].function == _VUES_OWN_THROW:
            return False
        if any(_may_catch(frame, rejects) for frame in above if frame.path != caller.path):
            return True
        is_vue = re.search(_VUE, caller.function)
        return bool(is_vue) and await self._holds(_VUE_HAS_A_HANDLER, caller)

    async def _has_a_boundary(self, frames: Sequence[Frame]) -> bool:
        frame = next((it for it in frames if it.function == "runWithFiberInDEV"), None)
        return frame is not None and await self._holds(_HAS_A_BOUNDARY, frame)

    async def _holds(self, expression: str, frame: Frame) -> bool:
        asked = {"expression": expression, "frameId": frame.id, "context": "watch"}
        with tolerated():
            return bool((await self.client.request("evaluate", asked))["result"] == "true")
        return False


def is_evaluated(frames: Sequence[Frame]) -> bool:
    """Whether only an evaluation is on the stack, and none of the page's code."""
    return bool(frames) and all(frame.function == EVALUATED for frame in frames)


def _may_catch(frame: Frame, is_rejection: bool) -> bool:
    """A package on the way up gets the benefit of the doubt."""
    is_chained = is_rejection and _HANDLES_REJECTION.search(line_at(frame.path, frame.line))
    return frame.library or bool(is_chained) or outline.is_in_try(frame.path, frame.line)
