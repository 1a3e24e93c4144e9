"""What the hooks tell of tests and failures, on its way to the debugger and the recorder."""

from __future__ import annotations

import keyword
import os
import sys
import types
from typing import Any, Mapping

_MOST_VARIABLES = 200


class Watcher:
    def __init__(self, launcher: Any) -> None:
        self._launcher, self.recorder = launcher, launcher.State.recorder
        self.plan: dict[str, Any] = launcher.PLAN
        self.repeat: int = self.plan["record"]["repeat"] if self.plan["record"] else 1
        # The suite and the name of the one test to run.
        self.only: tuple[str, str] | None = self.plan["only"]
        self.found_a_test = False
        self.culprit = launcher.culprit
        self._failures: dict[str, int] = {}

    @property
    def is_in_a_test(self) -> bool:
        """Whatever fails there is for that test to judge, even another runner's test."""
        return bool(self.plan["is_in_a_test"])

    def enter_tests(self, is_inside: bool) -> None:
        self.plan["is_in_a_test"] = is_inside
        if self.plan.get("command"):  # whose processes are not all started with our plan
            os.environ["DEBUG_MCP_IN_A_TEST"] = "1" * is_inside

    def begin(self, name: str) -> None:
        self.found_a_test = True
        if self.recorder:
            self.recorder.begin_test(name)

    def end(self, name: str) -> None:
        if self.recorder:
            self.recorder.end_test(name)

    def conclude(self, ran_a_test: bool) -> None:
        self.found_a_test |= ran_a_test
        self._launcher.connect_if_possible()
        if messages := sys.modules.get("_debug_mcp.debugger_messages"):
            messages.send_event("tested", {"any": ran_a_test})

    def fail(
        self, test: str, suite: str, error: BaseException, place: types.TracebackType | None
    ) -> bool:
        """`place` is shown if the error passed none of the project's code. False without a stop."""
        if self.only and test != self.only[1]:
            return False
        self._failures[test] = earlier = self._failures.get(test, -1) + 1
        if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
            place = self.place(error.filename, error.lineno or 1, "<module>")
        return bool(self._launcher.stop_at(error, place, test=test, suite=suite, earlier=earlier))

    def fail_example(self, name: str, suite: str, test: Any, example: Any, outcome: Any) -> bool:
        """Of a doctest. The outcome is what it printed, or what it raised."""
        line = (test.lineno or 0) + example.lineno + 1
        place = self.place(test.filename or "", line, "<doctest>", test.globs)
        if isinstance(outcome, str):
            pair = ("Expected", example.want.rstrip()), ("Got", outcome.rstrip())
            said = [f"{word}: {text}" if text else f"{word} nothing" for word, text in pair]
            outcome = self.verdict("DocTestFailure", "\n".join(said))
        elif place:
            # In place of the frames of doctest, and of the example's text.
            inner = outcome.__traceback__
            while inner and not inner.tb_frame.f_code.co_filename.startswith("<doctest "):
                inner = inner.tb_next
            place.tb_next = inner and inner.tb_next
        return self.fail(name, suite, outcome, place)

    def fail_request(self, error: BaseException, request: str, handler: Any) -> None:
        """It is about to be answered with a 500."""
        if not self.is_in_a_test:
            self._launcher.stop_at(error, self.definition(handler), request=request)

    @staticmethod
    def verdict(kind: str, message: str) -> BaseException:
        """For a failure that no exception caused."""
        error: BaseException = type(kind, (Exception,), {"__module__": "builtins"})(message)
        return error

    def definition(self, function: Any) -> types.TracebackType | None:
        for _ in range(100):
            function = getattr(function, "__wrapped__", function)
        code = getattr(function, "__code__", None)
        return code and self.place(code.co_filename, code.co_firstlineno, code.co_name)

    @staticmethod
    def place(
        file: str, line: int, name: str, variables: Mapping[str, Any] | None = None
    ) -> types.TracebackType | None:
        """A frame to stand at. It is a generator's that never starts, so no breakpoint sees it."""
        if not os.path.isfile(file):
            return None
        everything = dict(variables or {})
        shown = [
            key
            for key, value in everything.items()
            if key.isidentifier() and not (keyword.iskeyword(key) or key.startswith("__"))
            if not (callable(value) or isinstance(value, types.ModuleType))
        ][-_MOST_VARIABLES:]
        code = eval(f"lambda {', '.join(shown)}: (yield)").__code__
        code = code.replace(co_filename=os.path.abspath(file), co_firstlineno=line, co_name=name)
        generator = types.FunctionType(code, everything)(*(everything[key] for key in shown))
        _generators[:] = [*_generators[-20:], generator]  # its frame is emptied when it goes
        return types.TracebackType(None, generator.gi_frame, 0, line)


_generators: list[Any] = []
