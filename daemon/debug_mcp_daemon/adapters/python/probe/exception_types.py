"""Which exceptions are worth a stop. They go by name, since a class may not be imported yet."""

from __future__ import annotations

import sys

from . import debugger_breakpoints, debugger_frames
from .harmless import stored_in

_names: list[str] = []


def narrow(names: list[str]) -> None:
    _names[:] = names
    debugger_breakpoints.pass_over_exceptions(
        lambda kind: not (_is_group(kind) or _is_wanted(kind))
    )


def is_wanted(error: BaseException) -> bool:
    return _is_wanted(type(error)) or any(map(is_wanted, members(error)))


def is_named(kind: type) -> bool:
    return any(_has_name(kind, name) for name in _names)


def members(error: BaseException) -> list[BaseException]:
    return list(error.exceptions) if _is_group(type(error)) else []  # type: ignore[attr-defined]


def _is_group(kind: type) -> bool:
    return any(base.__name__ == "BaseExceptionGroup" for base in kind.__mro__)


def _is_wanted(kind: type) -> bool:
    # A trace shows every exception.
    return not _names or debugger_frames.is_in_a_trace() or any(map(is_named, kind.__mro__))


def _has_name(kind: type, name: str) -> bool:
    """`json.JSONDecodeError` and `IOError` are not their classes' own names."""
    module, _, last = name.rpartition(".")
    is_own = f".{kind.__module__}.{kind.__qualname__}".endswith(f".{name}")
    return is_own or stored_in(sys.modules.get(module or "builtins")).get(last) is kind
