"""What rewritten code calls. These run for every line, so they repeat themselves to save a call."""

from __future__ import annotations

from _thread import get_ident
from itertools import count
from os import sep
from sys import _getframe, exc_info, getrefcount
from time import perf_counter_ns
from types import FrameType, FunctionType, ModuleType, TracebackType
from typing import Any, Callable

from .layout import (
    AN_ONLOOKER,
    BOOL,
    CALLER,
    CELL,
    ENTER,
    EVENT,
    FIRST_TYPE,
    FLOAT,
    FLOAT_EVENT,
    INT,
    IS_UNSHARED,
    LEAVE,
    NO_VALUE,
    RAISED,
    ROLE_BITS,
    TAKER,
)
from .log import Log
from .snapshots import LARGEST_INT, MISSING, Camera

COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>")
# The module's number, by the address of each recorded code object. `loading` keeps those alive.
RECORDED: dict[int, int] = {}
_OURS = ("<frozen _debug_mcp.", "<frozen _debug_mcp_recorder.loading")
# What these call is no part of the run: they only put a failure into words.
_ONLOOKERS = tuple(
    path.replace("/", sep)
    for path in "_pytest/_io/saferepr.py _pytest/assertion/util.py _pytest/_code/code.py "
    "unittest/util.py".split()
)
_UNCHANGING = (str, bytes, int, float, type(None), type, ModuleType, FunctionType)
_NEXT_SITE = 1 << ROLE_BITS
_SMALLEST_INT = -LARGEST_INT
_MOST_CAUSES = 10
_cause_of, _traceback_of = (vars(BaseException)[n].__get__ for n in ("__cause__", "__traceback__"))
_calls = count(1)
pack, pack_float = EVENT.pack, FLOAT_EVENT.pack
# What a function that is pickled by value takes with it: hooks that record nothing.
_IDLE = """type("Hooks", (), dict(
    __getattr__=lambda self, name: self if name == "inner" else
        (lambda *given: not given[1]) if name == "test" else
        (lambda *given: True) if name == "bound" else (lambda *given: given and given[-1]),
    __reduce__=lambda self: (eval, (source, {"source": source}))))()"""


class Hooks:
    """A constant of the rewritten code, so that no namespace of the program's gains a name."""

    def __reduce__(self) -> tuple[Any, ...]:
        return eval, (_IDLE, {"source": _IDLE})


def hooks_for(module: int, log: Log, camera: Camera) -> Hooks:
    hooks, inner = Hooks(), Hooks()
    vars(hooks).update(_functions(module, log, camera, _getframe), inner=inner)
    vars(inner).update(_functions(module, log, camera, _outside_comprehensions))
    return hooks


def raised_event(
    module: int, log: Log, camera: Camera, error: BaseException, trail: TracebackType
) -> bytes:
    deepest = trail
    while deepest.tb_next and id(deepest.tb_next.tb_frame.f_code) not in RECORDED:
        deepest = deepest.tb_next
    code = deepest.tb_frame.f_code
    is_outside = deepest is not trail and not deepest.tb_next and code.co_name[0] != "<"
    origin = (code.co_filename, deepest.tb_lineno, code.co_name) if is_outside else None
    tag = camera.encode(error, 0)[0]
    message, line, is_passing = camera.message(error), trail.tb_lineno or 0, bool(deepest.tb_next)
    details = log.text((tag, message, line, origin, is_passing, _recorded_cause(error)))
    return pack(RAISED, module, 0, id(trail.tb_frame), id(error), details)


def _recorded_cause(error: BaseException) -> int:
    """The address of the nearest of its causes that passed recorded code, or 0."""
    for _ in range(_MOST_CAUSES):
        if (error := _cause_of(error)) is None:
            break
        trail = _traceback_of(error)
        while trail:
            if id(trail.tb_frame.f_code) in RECORDED:
                return id(error)
            trail = trail.tb_next
    return 0


def _outside_comprehensions(depth: int) -> FrameType:
    """Before Python 3.12 a comprehension has a frame of its own."""
    frame = _getframe(depth + 1)
    while frame.f_code.co_name in COMPREHENSIONS and frame.f_back:
        frame = frame.f_back
    return frame


def _caller(frame: FrameType | None) -> tuple[int, int]:
    """The nearest recorded frame from here up, and its line."""
    while frame is not None:
        if id(frame.f_code) in RECORDED:
            return id(frame), frame.f_lineno or 0
        file = frame.f_code.co_filename
        if file.startswith(_OURS) or file.endswith(_ONLOOKERS):
            return AN_ONLOOKER, 0
        frame = frame.f_back
    return 0, 0


def _count_references(site: int, value: object) -> int:
    return getrefcount(value)


_UNSHARED = _count_references(0, [])


def _functions(
    module: int, log: Log, camera: Camera, frame_at: Callable[[int], FrameType]
) -> dict[str, Callable[..., object]]:
    encode, kind_of, add, in_module = camera.encode, camera.kind_of, log.add, module << 32

    def event(site: int, frame: int, value: Any) -> bytes:
        if type(value) is float:
            return pack_float(site, module, FLOAT, frame, value, 0)
        tag, payload, extra = encode(value, in_module + site)
        return pack(site, module, tag, frame, payload, extra)

    def value(site: int, value: Any) -> Any:
        cls = type(value)
        if cls is int and _SMALLEST_INT < value < LARGEST_INT:
            packed = pack(site, module, INT, id(frame_at(1)), value, 0)
        elif cls is float:
            packed = pack_float(site, module, FLOAT, id(frame_at(1)), value, 0)
        else:
            tag, payload, extra = encode(value, in_module + site)
            # Held by nothing else, it may be a new object at the address of a dead one.
            if tag >= FIRST_TYPE and getrefcount(value) <= _UNSHARED:
                extra |= IS_UNSHARED
            packed = pack(site, module, tag, id(frame_at(1)), payload, extra)
        try:
            log.write(packed)
        except ValueError:
            log.overflow(packed)
        return value

    def owner(site: int, value: Any) -> Any:
        """An object whose attribute or item is wanted. Its identity is enough."""
        if type(value) is float:
            packed = pack_float(site, module, FLOAT, id(frame_at(1)), value, 0)
        else:
            tag, payload, extra = encode(value, 0)
            packed = pack(site, module, tag, id(frame_at(1)), payload, extra)
        try:
            log.write(packed)
        except ValueError:
            log.overflow(packed)
        return value

    def receiver(site: int, value: Any) -> Any:
        """Of a method such as `append`. What that does is known only for a built-in container."""
        is_known = type(value) is list or kind_of(value).container
        tag, payload, extra = encode(value, 0 if is_known else in_module + site)
        packed = pack(site, module, tag, id(frame_at(1)), payload, extra)
        try:
            log.write(packed)
        except ValueError:
            log.overflow(packed)
        return value

    def test(site: int, is_false: bool) -> bool:
        packed = pack(site, module, BOOL, id(frame_at(1)), not is_false, 0)
        try:
            log.write(packed)
        except ValueError:
            log.overflow(packed)
        return not is_false

    def mark(site: int) -> None:
        add(pack(site, module, NO_VALUE, id(frame_at(1)), 0, 0))

    def bound(site: int, value: Any) -> bool:
        add(event(site, id(frame_at(1)), value))
        return True

    def looking_again(ignored: tuple[type, ...], for_stores: bool = False) -> Callable[..., None]:
        def look(site: int, value: Any, *path: Any) -> None:
            """What a statement has left at a path of (is an attribute, key), if it can be seen."""
            for at in range(0, len(path), 2):
                if (value := camera.stored(value, path[at], path[at + 1])) is MISSING:
                    return
            if not (
                issubclass(type(value), ignored) or (for_stores and kind_of(value).stores_plainly)
            ):
                add(event(site, id(frame_at(1)), value))

        return look

    def entering(site: int, frame: int, above: FrameType | None) -> bytes:
        caller, line = _caller(above)
        began = pack(site | ENTER, module, 0, frame, caller, perf_counter_ns())
        return began + pack(CALLER, module, 0, next(_calls), line, get_ident() & LARGEST_INT)

    def enter(site: int, closure: Any, *arguments: Any) -> None:
        """The sites after this one are the parameters'. `closure` shares the call's cells."""
        frame = _getframe(1)
        address = id(frame)
        packed = entering(site, address, frame.f_back)
        if closure:
            for name, cell in zip(closure.__code__.co_freevars, closure.__closure__ or ()):
                is_own = name in frame.f_code.co_cellvars
                packed += pack(CELL, module, is_own, address, id(cell), encode(name, 0)[1])
        add(packed)
        for argument in arguments:
            site += _NEXT_SITE
            add(event(site, address, argument))

    def generator(site: int, made: Any) -> Any:
        """A generator expression has no first statement, so its call begins where it is made."""
        encode(made, 0)
        frame = made.gi_frame if hasattr(made, "gi_frame") else made.ag_frame
        add(entering(site, id(frame), frame_at(1)))
        return made

    def give(site: int, value: Any) -> Any:
        frame = frame_at(1)
        taker, line = _caller(frame.f_back)
        add(event(site, id(frame), value) + pack(TAKER, module, 0, id(frame), taker, line))
        return value

    def raised(value: Any = None) -> Any:
        _, error, trail = exc_info()
        try:
            if error is not None and trail is not None and trail.tb_frame is _getframe(1):
                add(raised_event(module, log, camera, error, trail))
        except RecursionError:
            pass
        return value

    def leave(*result: Any) -> Any:
        _, error, trail = exc_info()
        frame = _getframe(1)
        has_raised = trail is not None and trail.tb_frame is frame
        try:
            if has_raised and error is not None and trail is not None:
                add(raised_event(module, log, camera, error, trail))
            add(pack(LEAVE, module, 0, id(frame), has_raised, perf_counter_ns()))
        except RecursionError:
            pass
        return result[-1] if result else None

    hooks = (value, owner, receiver, test, mark, bound, enter, generator, give, raised, leave)
    return {
        **{hook.__name__: hook for hook in hooks},
        "peek": looking_again(()),
        "after": looking_again(_UNCHANGING),
        "held": looking_again((), for_stores=True),
    }
