"""A breakpoint's condition, hit condition and log message, which pydevd holds as its condition.

pydevd itself takes a failing condition for false, and ORs a hit condition with the other one.
"""

from __future__ import annotations

import _thread
import ast
import contextlib
import inspect
import operator
import re
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, Callable, Mapping

from . import comprehensions, debugger_messages
from .functions import Function
from .previews import preview

# What the host puts before the options.
MARK = "debug_mcp_options, "
_LOGGED_CHARS = 200
_FORMATTED_CHARS = 2000
_COMPARISONS = {"==": "eq", ">=": "ge", ">": "gt", "<=": "le", "<": "lt"}

_known: dict[str, Options] = {}


def options_in(condition: str | None) -> Options | None:
    if condition and condition not in _known and condition.startswith(MARK):
        _known[condition] = Options(*ast.literal_eval(condition[len(MARK) :]))
    return _known.get(condition or "")


class Options:
    def __init__(
        self,
        number: int,
        function: tuple[str, tuple[tuple[str, int], ...], bool] | None,
        condition: str | None,
        hit_condition: tuple[str, int] | None,
        message: tuple[str, ...],
        watches: tuple[str, ...],
    ) -> None:
        self._number, self._condition = number, condition
        self.function = Function(*function) if function else None
        self._hit_condition, self._message, self._watches = hit_condition, message, watches
        self._passes = 0
        self._failed: set[str] = set()
        self.was_reached = False
        # The threads for which a quick test has just found the condition to hold.
        self.holds_in: set[int] = set()

    def stops(self, frame: FrameType, by_name: bool) -> bool:
        if self.function and not self.function.is_entered(frame, by_name):
            return False
        if not self.was_reached:
            self.was_reached = True
            debugger_messages.send_output(f"<<reached {self._number}>>")
        condition = self._condition
        try:
            is_open = condition and _thread.get_ident() not in self.holds_in
            if condition and is_open and not _evaluate(condition, frame):
                return False
        except Exception as error:
            if not (is_repeat := is_another_item(frame, condition or "")):
                self._report("its condition", error)
            return not is_repeat
        if is_another_item(frame, f"{condition} {self._message[1::2]} {self._watches}"):
            return False
        self._passes += 1
        if self._hit_condition and not _passes(self._passes, *self._hit_condition):
            return False
        if not (self._message or self._watches):
            return True
        parts = [self._field(p, frame) if i % 2 else p for i, p in enumerate(self._message)]
        line = "".join(parts) + "\x1f".join(self._show(watch, frame) for watch in self._watches)
        debugger_messages.send_output(f"<<hit {self._number}>>{line}\n")
        return False

    def quick_test(self, frame: FrameType) -> Callable[[Mapping[str, Any]], object] | None:
        """The condition as a function of this code's locals. It is several times faster."""
        code = frame.f_code
        is_function = code.co_flags & inspect.CO_OPTIMIZED
        if not (self._condition and (is_function or frame.f_locals is frame.f_globals)):
            return None
        try:
            tree = ast.parse(f"lambda _: ({self._condition}\n)", mode="eval")
        except SyntaxError:
            return None
        local = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
        nodes = list(ast.walk(tree))[3:]
        binds = any(isinstance(node, (ast.Store, ast.Lambda)) for node in nodes)
        if binds or {"_", "locals", "vars", "super", "eval"} & {getattr(n, "id", 0) for n in nodes}:
            return None

        class Lookups(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.AST:
                return ast.parse(f"_[{node.id!r}]", mode="eval").body if node.id in local else node

        test: Any = eval(compile(Lookups().visit(tree), "<breakpoint>", "eval"), frame.f_globals)
        return test  # type: ignore[no-any-return]

    def _field(self, field: str, frame: FrameType) -> str:
        return self._show(field, frame, _as_f_string(field))

    def _show(self, expression: str, frame: FrameType, f_string: str | None = None) -> str:
        try:
            if f_string:
                text: str = _evaluate(f_string, frame)
                return text[:_FORMATTED_CHARS] + "..." * (len(text) > _FORMATTED_CHARS)
            return preview(_evaluate(expression, frame), _LOGGED_CHARS)
        except Exception as error:
            if expression not in self._failed:
                self._failed.add(expression)
                self._report(f"{{{expression}}}", error)
            return "<error>"

    def _report(self, what: str, error: Exception) -> None:
        cause = f"{type(error).__name__}: {error}"
        debugger_messages.send_output(f"<<error {self._number}>>{what} failed: {cause}\n")


def _passes(hit: int, sign: str, number: int) -> bool:
    return bool(
        getattr(operator, _COMPARISONS[sign])(hit, number) if sign != "%" else not hit % number
    )


def is_another_item(frame: FrameType, source: str) -> bool:
    """Whether this is one item of a comprehension on the line, and nobody asks about the items."""
    loop = comprehensions.loop_at(frame) if isinstance(frame, FrameType) else None  # or a template
    is_again = loop and loop.line == frame.f_lineno
    return bool(loop and is_again and loop.variables.isdisjoint(re.findall(r"\w+", source)))


@lru_cache(maxsize=256)
def _compile(source: str) -> tuple[CodeType, bool]:
    code = compile(source.strip(), "<breakpoint>", "eval")
    return code, any(isinstance(constant, CodeType) for constant in code.co_consts)


def _evaluate(source: str, frame: FrameType) -> Any:
    code, has_inner_scope = _compile(source)
    if has_inner_scope:  # a comprehension or a lambda sees only globals
        return eval(code, {**frame.f_globals, **frame.f_locals})
    return eval(code, frame.f_globals, frame.f_locals)


@lru_cache(maxsize=256)
def _as_f_string(field: str) -> str | None:
    """The source of a field that says how it is written: `x:.2f`, `x!r`, `x=`, or `{x}`."""
    for quotes in ('"""', "'''"):
        source = f"f{quotes}{{{field}}}{quotes}"
        with contextlib.suppress(SyntaxError):
            parts: Any = ast.parse(source, mode="eval").body.values  # type: ignore[attr-defined]
            is_bare = len(parts) == 1 and getattr(parts[0], "conversion", 0) == -1
            return None if is_bare and not parts[0].format_spec else source
    return None
