"""Runs the program's code, such as a `__repr__`, and stops it before it has any effect.

Each line is vetted before it runs, and each call into C before it is made. What is not known to be
harmless counts as an effect: I/O, a lock, a wait, or a change to an object that was there before.
"""

from __future__ import annotations

import functools
import gc
import sys
from collections import abc, defaultdict
from types import FrameType, ModuleType
from typing import Any, Callable, TypeVar

from . import debugger_tracing, harmless, stores

T = TypeVar("T")
_MAX_EVENTS = 300_000
_MAX_YOUNG = 100_000
_MAX_KEPT_ITEMS = 5000
_CACHED_FUNCTION = type(functools.lru_cache(len))


class Effect(BaseException):
    """Not an Exception, so that the program's handlers let it through."""


def without_effects(function: Callable[..., T], *arguments: Any) -> T:
    """What the call gives. It raises Effect instead of having one."""
    with debugger_tracing.unobserved():
        # A stopped thread is inside a trace function, where nothing else is traced.
        result: T = sys.call_tracing(_Guard().run, (function, arguments))
    return result


class _Guard:
    def __init__(self) -> None:
        self._settrace = debugger_tracing.real_settrace()
        self._events = 0
        self._has_aborted = False
        self._trusted: dict[FrameType, bool] = {}
        # Held, so that no new object gets the id of one.
        self._older: list[Any] | None = None
        self._dicts: dict[int, tuple[dict[Any, Any], dict[Any, Any]]] = {}

    def run(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        trace, profile, collects = sys.gettrace(), sys.getprofile(), gc.isenabled()
        # With the collector off, what is made from here on stays in its youngest generation.
        gc.disable()
        self._older = gc.get_objects(0) if gc.get_count()[0] < _MAX_YOUNG else None
        try:
            self._settrace(self._on_call)
            sys.setprofile(self._on_c_call)
            result = function(*arguments)
        finally:
            sys.setprofile(None)
            self._settrace(trace)
            sys.setprofile(profile)
            for changed, before in self._dicts.values():
                dict.clear(changed)
                dict.update(changed, before)
            self._trusted, self._older = {}, None
            if collects:
                gc.enable()
        if self._has_aborted:
            raise Effect
        return result

    def _abort(self) -> None:
        # Python drops the hook that raises. The other one stays, for code that catches everything.
        self._settrace(self._on_call)
        sys.setprofile(self._on_c_call)
        self._has_aborted = True
        raise Effect

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_globals.get("__package__") in (__package__, "_debug_mcp_recorder"):
            return None
        self._events += 1
        is_trusted = harmless.is_trusted(frame, self._trusted.get(frame.f_back or frame, False))
        self._trusted[frame] = is_trusted
        if not is_trusted:
            self._vet_fields(frame)
        elif self._events > _MAX_EVENTS and not self._has_aborted:
            self._abort()
        return None if is_trusted else self._on_line

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            self._events += 10
            if self._has_aborted or self._events > _MAX_EVENTS:
                self._abort()
            for name in stores.changed_by(frame.f_code).get(frame.f_lineno, ()):
                if name not in frame.f_locals or not self._may_change(frame.f_locals[name]):
                    self._abort()
        return self._on_line

    def _on_c_call(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and not self._trusted.get(frame, True):
            owner = getattr(function, "__self__", None)
            is_method = not (owner is None or issubclass(type(owner), ModuleType))
            is_ours = is_method and harmless.is_plain_data(owner)
            if not (harmless.only_reads(function) or (is_ours and self._may_change(owner))):
                self._abort()

    def _vet_fields(self, frame: FrameType) -> None:
        """Merely to read some objects changes them, and no hook is told."""
        code = frame.f_code
        subject = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
        for name in code.co_names:
            found = (frame.f_globals.get(name), harmless.from_class(type(subject), name))
            if _CACHED_FUNCTION in map(type, found):
                self._abort()
        for name, field in harmless.stored_in(subject).items():
            if name in code.co_names:
                is_iterator = issubclass(type(field), abc.Iterator) and not harmless.is_file(field)
                fills_itself = issubclass(type(field), defaultdict) and not self._keep(field)
                if (is_iterator and not self._is_new(field)) or fills_itself:
                    self._abort()

    def _may_change(self, target: Any) -> bool:
        if type(target) is dict:
            # The collector does not list a dict of plain values, and lists an old object's
            # `__dict__` as new. So any change to one is undone.
            return (not gc.is_tracked(target) or self._is_new(target)) and self._keep(target)
        return harmless.is_immutable(target) or self._is_new(target)

    def _is_new(self, target: Any) -> bool:
        if self._older is None or id(target) in map(id, self._older):
            return False
        return id(target) in map(id, reversed(gc.get_objects(0)))

    def _keep(self, target: dict[Any, Any]) -> bool:
        if id(target) not in self._dicts and len(target) <= _MAX_KEPT_ITEMS:
            self._dicts[id(target)] = target, dict.copy(target)
        return id(target) in self._dicts
