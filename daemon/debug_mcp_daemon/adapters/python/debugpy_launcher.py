"""Run by the project's interpreter: connects debugpy, then runs the program as `python` would.

It needs only Python 3.8 and the standard library. debugpy hides the frames of a file of this name.
"""

from __future__ import annotations

import faulthandler
import importlib.machinery
import importlib.util
import json
import os
import runpy
import sys
import types
from typing import Any, Callable

# Python has these before it looks in a program's folder.
PRELOADED = {*sys.builtin_module_names, "__main__", "abc", "codecs", "io", "os", "site", "stat"}


def load_debugpy(folder: str) -> Any:
    """By location, so that the host's other packages stay off the program's path."""
    spec = importlib.util.spec_from_file_location("debugpy", os.path.join(folder, "__init__.py"))
    assert spec and spec.loader
    module = sys.modules["debugpy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    importlib.import_module("debugpy.server.api")
    return module


def put_on_path(folder: str) -> None:
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path.insert(0, folder)


def prepare_script(path: str) -> Callable[[dict[str, Any]], object]:
    sys.argv[0] = path
    if os.path.isdir(path):
        sys.path.insert(0, path)
        return lambda _: runpy._run_module_as_main("__main__", False)  # type: ignore[attr-defined]
    put_on_path(os.path.dirname(os.path.realpath(path)))
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)

    def run(main: dict[str, Any]) -> None:
        loader = importlib.machinery.SourceFileLoader("__main__", path)
        main.update(__file__=path, __cached__=None, __loader__=loader)
        exec(code, main)

    return run


def prepare_module(name: str) -> Callable[[dict[str, Any]], object]:
    sys.argv[0] = "-m"
    put_on_path(os.getcwd())
    # Only the top package: finding a submodule would run its parents before breakpoints are set.
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        sys.exit(f"{sys.executable}: No module named {name}")
    return lambda _: runpy._run_module_as_main(name)  # type: ignore[attr-defined]


def prepare_tests(plan: dict[str, Any]) -> Callable[[dict[str, Any]], object]:
    put_on_path(os.getcwd())
    runner: dict[str, Any] = {"__name__": "_debug_mcp_tests"}
    with open(os.path.join(os.path.dirname(__file__), "testing.py"), "rb") as file:
        # debugpy neither traces nor shows code from a file named "<frozen ...>".
        exec(compile(file.read(), "<frozen _debug_mcp_tests>", "exec", dont_inherit=True), runner)
    return lambda _: sys.exit(runner["run"](plan["tests"], sys.argv[1:], plan["stop_at_failures"]))


def prepare(plan: dict[str, Any]) -> Callable[[dict[str, Any]], object]:
    if plan["tests"] is not None:
        return prepare_tests(plan)
    return prepare_module(plan["module"]) if plan["module"] else prepare_script(plan["program"])


def leave_the_command_line(plan: dict[str, Any]) -> None:
    """Reloaders, such as Flask's, start the program again from `sys.orig_argv`."""
    words: list[str] = getattr(sys, "orig_argv", [])
    ours = len(words) - len(sys.argv)
    if plan["tests"] is not None:
        words[ours : ours + 1] = ["-m", "pytest", *plan["tests"]]
    else:
        words[ours : ours + 1] = ["-m", plan["module"]] if plan["module"] else [plan["program"]]


def unshadow(folder: str) -> None:
    """The program's own `random.py` must not lose to the one that debugpy has imported."""
    for package in {name.partition(".")[0] for name in list(sys.modules)} - PRELOADED:
        own = importlib.machinery.PathFinder.find_spec(package, [folder])
        if own and own.origin and own.origin != getattr(sys.modules.get(package), "__file__", None):
            for name in [name for name in list(sys.modules) if name.partition(".")[0] == package]:
                del sys.modules[name]


def culprit(error: BaseException) -> BaseException:
    """A group of one, as from a TaskGroup, is best looked at where that one was raised."""
    is_group = type(error).__name__.endswith("ExceptionGroup")
    members = list(getattr(error, "exceptions", ())) if is_group else []
    return culprit(members[0]) if len(members) == 1 and members[0].__traceback__ else error


def report(error: BaseException) -> None:
    """The traceback that Python would print, without this file's frames."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_globals is globals():
        traceback = traceback.tb_next
    sys.excepthook(type(error), error.with_traceback(traceback), traceback)


def launch() -> int:
    if sys.version_info < (3, 8):  # noqa: UP036
        sys.exit(f"debugpy needs Python 3.8 or later, and this is {sys.version.split()[0]}.")
    plan = json.loads(os.environ.pop("DEBUG_MCP_LAUNCH"))
    if sys.path and sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    leave_the_command_line(plan)
    # Before the program's folder is on the path: its `queue.py` must not become debugpy's.
    debugpy = load_debugpy(plan["debugpy"])
    try:
        run = prepare(plan)
    except (SyntaxError, ValueError) as error:
        report(error)
        return 1
    sys.modules["_debug_mcp_launcher"] = sys.modules["__main__"]  # keeps these globals alive
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__dict__["__builtins__"] = sys.modules["builtins"]

    debugpy.configure(subProcess=plan["children"])
    debugpy.connect(("127.0.0.1", plan["port"]), access_token=plan["token"])
    debugpy.wait_for_client()
    unshadow(sys.path[0])
    faulthandler.enable(all_threads=False)  # or a crash in native code would not say where
    try:
        run(main.__dict__)
    except SystemExit:
        raise
    except BaseException as error:
        # By hand, because a RecursionError takes the debugger's tracing down with it.
        debugpy.trigger_exception_handler(culprit(error))
        report(error)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


if __name__ == "__main__":
    sys.exit(launch())
