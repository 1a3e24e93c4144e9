"""A breakpoint's condition, hit condition and log message, applied as its pydevd condition.

pydevd takes a failing condition for false, and ORs a hit condition with the other one.
"""

from __future__ import annotations

import operator
import sys
import traceback
from functools import lru_cache
from types import CodeType
from typing import Any, Callable, Mapping

from . import debugger
from .previews import preview

_LOGGED_CHARS = 200
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "%": lambda hit, every: hit % every == 0,
}

_passes: dict[Any, int] = {}
_failed: set[Any] = set()


def check(gate: Any, globals_: dict[str, Any], locals_: Mapping[str, Any]) -> bool:
    """Whether to stop."""
    number, owner, condition, hit_condition, message, watches = gate
    if owner and not _belongs_to(owner, globals_, locals_):
        return False
    if gate not in _passes:
        _passes[gate] = 0
        debugger.send_output(f"<<reached {number}>>")
    try:
        if condition and not _evaluate(condition, globals_, locals_):
            return False
    except Exception as error:
        _report(number, "its condition", error)
        return True
    _passes[gate] += 1
    if hit_condition and not _COMPARISONS[hit_condition[0]](_passes[gate], hit_condition[1]):
        return False
    if not (message or watches):
        return True

    def show(expression: str) -> str:
        try:
            return preview(_evaluate(expression, globals_, locals_), _LOGGED_CHARS)
        except Exception as error:
            if (gate, expression) not in _failed:
                _failed.add((gate, expression))
                _report(number, f"{{{expression}}}", error)
            return "<error>"

    parts = [show(part) if index % 2 else part for index, part in enumerate(message)]
    line = "".join(parts) + "\x1f".join(map(show, watches))
    debugger.send_output(f"<<hit {number}>>{line}\n")
    return False


def _report(number: int, what: str, error: Exception) -> None:
    debugger.send_output(f"<<error {number}>>{what} failed: {type(error).__name__}: {error}\n")


@lru_cache(maxsize=256)
def _compile(source: str) -> tuple[CodeType, bool]:
    code = compile(source.strip(), "<breakpoint>", "eval")
    return code, any(isinstance(constant, CodeType) for constant in code.co_consts)


def _evaluate(source: str, globals_: dict[str, Any], locals_: Mapping[str, Any]) -> Any:
    code, has_inner_scope = _compile(source)
    # A comprehension or a lambda sees only globals.
    return eval(code, {**globals_, **locals_}) if has_inner_scope else eval(code, globals_, locals_)


def _belongs_to(owner: str, globals_: dict[str, Any], locals_: Mapping[str, Any]) -> bool:
    """pydevd matches a function by its last name only: this checks the `Cart` of `Cart.total`."""
    name = owner.rpartition(".")[2]
    module = str(globals_.get("__name__")), str(globals_.get("__file__", ""))[:-3]
    if any(part.replace("\\", ".").replace("/", ".").rpartition(".")[2] == name for part in module):
        return True
    if "self" in locals_ or "cls" in locals_:
        kind = type(locals_["self"]) if "self" in locals_ else locals_["cls"]
        return any(base.__name__ == name for base in getattr(kind, "__mro__", ()))
    # A static method, or a function inside another. Before Python 3.11 there is no telling.
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    code = next(f.f_code for f in frames if f.f_globals is globals_ and f.f_code.co_name[0] != "<")
    return name in getattr(code, "co_qualname", name).split(".")
