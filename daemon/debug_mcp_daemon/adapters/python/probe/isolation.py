"""Gives the debugger copies of the modules that programs patch.

Mocks, frozen clocks, fake file systems and gevent all work by replacing what a module holds. The
copies are taken before that, and are in no place where those tools look.
"""

from __future__ import annotations

import functools
import importlib
import sys
import types
from typing import Any

_COPIED = """time json os os.path genericpath socket select _thread threading queue linecache
    tokenize traceback"""
# Their methods look up locks and clocks in their module as they run.
_CLASSES = ("Condition", "Event", "Queue")
_OURS = ("pydev", "_pydev", "debugpy", "_debug_mcp.")
# These need the real modules: to patch them, or to know their types.
_PATCHERS = (
    "_debug_mcp.harmless",
    "_pydev_bundle.pydev_monkey",
    "_pydevd_bundle.pydevd_daemon_thread",
    __name__,
)
_threading: Any = importlib.import_module("threading")
# eventlet puts a table of green threads in its place.
_active = _threading._active


class _Threads(dict):  # type: ignore[type-arg]
    """threading's table by id, from which gevent takes the main thread."""

    def __missing__(self, ident: int) -> Any:
        if (thread := self.get(ident)) is None:
            raise KeyError(ident)
        return thread

    def get(self, ident: Any, default: Any = None) -> Any:
        return _active.get(ident) or (_main[1] if ident == _main[0] else default)


_main = (_threading.main_thread().ident, _threading.main_thread())
threads = _Threads()


def ident_of(thread: Any) -> int | None:
    """As the system knows it."""
    return _main[0] if thread is _main[1] else thread.ident  # type: ignore[no-any-return]


def isolate() -> None:
    """Those of the debugger's modules that are loaded by now. It may be called again."""
    debugpy = vars(sys.modules["debugpy"])
    if "_copies" not in debugpy:
        debugpy["_copies"] = _copy_modules()
        spare_thread_numbers()
        _mend_debugpy()
    copies = debugpy["_copies"]
    for namespace in namespaces():
        for name, value in list(namespace.items()):
            if id(value) in copies:
                namespace[name] = copies[id(value)][1]
        namespace.setdefault("open", copies[0][1])


def namespaces() -> list[dict[str, Any]]:
    modules = list(sys.modules.items())
    return [vars(m) for name, m in modules if name.startswith(_OURS) and name not in _PATCHERS]


def spare_thread_numbers() -> None:
    """So that the program's first thread is still Thread-1."""
    numbered = _threading._newname
    if numbered.__module__ != "threading":
        return

    def new_name(*template: str) -> Any:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") == "threading":
            frame = frame.f_back
        is_ours = str(frame.f_globals.get("__name__")).startswith(_OURS)
        if not is_ours:
            return numbered(*template)
        # It makes a dummy for a thread of the program's that threading did not start.
        return "unnamed" if "Dummy" in str(template) else "debugger"

    _threading._newname = new_name


def _mend_debugpy() -> None:
    def current_frames() -> dict[int, Any]:
        # Holding its own frame, the caller would keep the program's objects until a collection.
        return {**sys._current_frames(), ident(): sys._getframe(2)}

    ident = _threading.get_ident
    # gevent changes how threading finds the entry of a thread that ends.
    own_thread = sys.modules["_pydevd_bundle.pydevd_daemon_thread"].PyDBDaemonThread
    own_thread._delete = lambda _: _active.pop(ident(), None)
    if info := sys.modules.get("_pydevd_bundle.pydevd_additional_thread_info_regular"):
        vars(info)["_current_frames"] = current_frames
    for namespace in namespaces():
        if "get_clsname_for_code" in namespace:
            namespace["get_clsname_for_code"] = _class_name
    if templates := sys.modules.get("pydevd_plugins.django_debug"):
        vars(templates)["IS_DJANGO19_OR_HIGHER"] = True
    # Its table of types imports half of Django, for two classes.
    types_module: Any = sys.modules["_pydevd_bundle.pydevd_xml"]
    django = {
        name: sys.modules.get(name) for name in ("django.forms", "django.utils.datastructures")
    }
    sys.modules.update({name: module for name, module in django.items() if not module})  # type: ignore[misc]
    table = types_module._create_default_type_map()
    types_module._create_default_type_map = lambda: table
    for name in (name for name, module in django.items() if not module):
        del sys.modules[name]


def _class_name(code: types.CodeType, frame: types.FrameType) -> str | None:
    """Of a method. pydevd would ask the object, and so wake a proxy."""
    first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    kind: Any = first if issubclass(type(first), type) else type(first)
    return kind.__name__ if any(code.co_name in vars(base) for base in kind.__mro__) else None


def _copy_modules() -> dict[int, tuple[Any, Any]]:
    """By the id of each original: itself, so that the id stays its own, and its copy."""
    copies: dict[int, tuple[Any, Any]] = {0: (open, functools.partial(open))}
    modules = [importlib.import_module(name) for name in _COPIED.split()]
    for module in modules:
        copies[id(module)] = module, types.SimpleNamespace(**vars(module))
    for module in modules:
        namespace = vars(copies[id(module)][1])
        namespace.setdefault("open", open)
        for name, value in list(vars(module).items()):
            # The rest of threading must go on keeping the real table of threads.
            if module is not _threading or name in (*_CLASSES, "enumerate"):
                copy = _rebound(value, vars(module), namespace, name in _CLASSES)
                if copy is not value:
                    copies[id(value)] = value, copy
    for module in modules:
        namespace = vars(copies[id(module)][1])
        namespace.update({k: copies[id(v)][1] for k, v in namespace.items() if id(v) in copies})
    own = vars(copies[id(_threading)][1])
    own["current_thread"] = own["currentThread"] = current = types.FunctionType(
        _threading.current_thread.__code__, {**own, "_active": threads}
    )
    for name in {"current_thread", "currentThread"} & vars(_threading).keys():
        copies[id(vars(_threading)[name])] = vars(_threading)[name], current
    return copies


def _rebound(value: Any, old: dict[str, Any], new: dict[str, Any], with_methods: bool) -> Any:
    """A function or class of the module `old`, which looks up its globals in `new`."""
    if with_methods:
        methods = {k: _rebound(v, old, new, False) for k, v in vars(value).items()}
        own = {k: v for k, v in methods.items() if isinstance(v, types.FunctionType)}
        return type(value.__name__, (value,), own)
    if not (isinstance(value, types.FunctionType) and value.__globals__ is old):
        return value
    copy = types.FunctionType(value.__code__, new, None, value.__defaults__, value.__closure__)
    copy.__kwdefaults__ = value.__kwdefaults__
    return copy
