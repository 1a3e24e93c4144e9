"""A variable, or a path from one, that can be read from any frame without running the program."""

from __future__ import annotations

import ast
import contextlib
import gc
import sys
import types
import weakref
from collections import abc, deque, namedtuple
from typing import Any, Callable

from . import values
from .harmless import from_class
from .likeness import MISSING
from .previews import is_a
from .values import Refusal, suggest

_SLOTS = (types.GetSetDescriptorType, types.MemberDescriptorType)
# With a named tuple's fields.
_STORED = (*_SLOTS, type(vars(namedtuple("Pair", "first"))["first"]))
_SEQUENCES = (list, tuple, deque, bytearray)

Step = Callable[[Any], Any]


class Ended(Exception):
    """There is nothing left to watch. Its text says why."""


class Watched:
    def __init__(self, frame: types.FrameType, path: list[str]) -> None:
        self.root = root = path[0]
        code = frame.f_code
        # The frame that the variable lives and dies with.
        self.frame: types.FrameType | None = None
        self.read_root: Callable[[], Any]
        own = {*code.co_varnames, *code.co_cellvars, *code.co_freevars, *frame.f_locals}
        outer = frame.f_globals
        if frame.f_locals is not outer and root in own:
            if cell := _cell(frame, root):
                self.read_root = lambda: _contents(cell)
            else:
                self.frame = frame
                self.read_root = lambda: frame.f_locals.get(root, MISSING)
        elif root in outer or (root in _names(code) and root not in frame.f_builtins):
            self.read_root = lambda: outer.get(root, MISSING)
        else:
            known = [name for name in {*own, *outer} if type(name) is str]
            raise Refusal(f"This frame has no {root}.{suggest(root, known)}")
        self._steps: list[Step] = []
        self.name = root
        for step in path[1:]:
            self._steps.append(_reader(self.read(), step, self.name))
            self.name += step if step.startswith("[") else f".{step}"

    def read(self) -> Any:
        value = self.read_root()
        for step in self._steps:
            value = MISSING if value is MISSING else step(value)
        return value

    def outlive_its_frame(self) -> None:
        """The path goes on from the object that the variable held last, but does not keep it."""
        held, self.frame = [self.read_root()], None
        self.read_root = lambda: MISSING
        if not self._steps or held[0] is MISSING:
            raise Ended("it ended with its function")
        try:
            find = weakref.ref(held[0])
        except TypeError:

            def find() -> Any:  # type: ignore[misc]
                return held[0] if sys.getrefcount(held[0]) > 2 else None
        else:
            held.clear()

        def read_root() -> Any:
            if (found := find()) is None:
                raise Ended("it ended with its object")
            return found

        self.read_root = read_root


def _names(code: types.CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*map(_names, inner))


def _cell(frame: types.FrameType, name: str) -> Any:
    """A closure's variable outlives the call. None unless just one cell can be the frame's."""
    code, value = frame.f_code, frame.f_locals.get(name, MISSING)
    if name not in code.co_freevars:
        return None
    closures = (f.__closure__ for f in gc.get_referrers(code) if type(f) is types.FunctionType)
    cells = [closure[code.co_freevars.index(name)] for closure in closures if closure]
    alike = {id(cell): cell for cell in cells if _contents(cell) is value}
    return alike.popitem()[1] if len(alike) == 1 else None


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _reader(owner: Any, step: str, name: str) -> Step:
    if step.startswith("["):
        try:
            key = ast.literal_eval(step[1:-1])
            hash(key)
        except (ValueError, SyntaxError, TypeError):
            raise Refusal(f"In {name}{step}, write the key itself, as in [2] or ['id'].") from None
        if owner is not MISSING and not from_class(type(owner), "__getitem__"):
            raise Refusal(f"{name} is a {type(owner).__name__}, which has no {step}.")
        return lambda container: _item(container, key)
    if step.startswith("__") and _attribute(owner, step) is MISSING:
        private = (f"_{base.__name__.lstrip('_')}{step}" for base in type(owner).__mro__)
        step = next((each for each in private if _attribute(owner, each) is not MISSING), step)
    if owner is not MISSING and _attribute(owner, step) is MISSING:
        if is_a(owner, abc.Mapping):
            return lambda container: _item(container, step)
        declared = from_class(type(owner), step)
        is_computed = declared or from_class(type(owner), "__getattr__")
        if is_computed and not is_a(declared, _STORED):
            raise Refusal(
                f"{name}.{step} is computed by code, not stored. Watch what that reads, or {name}."
            )
    return lambda holder: _attribute(holder, step)


def _attribute(owner: Any, name: str) -> Any:
    kind = type(owner)
    if issubclass(kind, type):
        return next((vars(base)[name] for base in owner.__mro__ if name in vars(base)), MISSING)
    slot = from_class(kind, "__dict__")
    if type(slot) in _SLOTS and (found := slot.__get__(owner).get(name, MISSING)) is not MISSING:
        return found
    declared = _attribute(kind, name)
    if type(declared) in _STORED:
        with contextlib.suppress(AttributeError):
            return declared.__get__(owner)
    return MISSING if from_class(type(declared), "__get__") else declared


def _item(container: Any, key: Any) -> Any:
    kind = type(container)
    if issubclass(kind, dict):
        return dict.get(container, key, MISSING)
    try:
        return container[key] if kind in _SEQUENCES else values.item_of(container, key)
    except (LookupError, TypeError):
        return MISSING
