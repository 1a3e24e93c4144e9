"""Run by the project's interpreter: connects debugpy, then runs the program as `python` would.

It needs only Python 3.8 and the standard library. debugpy hides the frames of a file of this name.
"""

from __future__ import annotations

import _thread
import atexit
import importlib.machinery
import os
import sys
import threading
import time
import types
from io import FileIO

TYPE_CHECKING = False  # each import is paid for by every child process
if TYPE_CHECKING:
    from typing import Any, Callable

# Python has these before it looks in a program's folder.
PRELOADED = {*sys.builtin_module_names, "__main__", "abc", "codecs", "io", "os", "site", "stat"}
FOLDER = os.path.dirname(__file__)
CHILD = "--debug-mcp="
# A child that lives this long gets the debugger, so that it can be paused and given breakpoints.
SHORT_LIFE_SECONDS = 1.0
# Once these are in use, it would be too late.
NEED_THE_DEBUGGER = ("gevent", "eventlet", "multiprocessing")
# By module: the file of `frameworks`, and the function there that hooks it.
HOOKS = {
    "_pytest.config": "in_pytest:hook",
    "unittest": "in_unittest:hook",
    "django.test.runner": "in_unittest:django",
    "coverage.collector": "in_coverage:hook",
    "doctest": "in_doctest:hook",
    "django.core.handlers.exception": "servers:django",
    "eventlet.patcher": "in_eventlet:hook",
    "flask.app": "servers:flask",
    "starlette.middleware.errors": "servers:starlette",
    "starlette._exception_handler": "servers:starlette_handlers",
    "gunicorn.arbiter": "servers:gunicorn",
    "uvicorn.supervisors.multiprocess": "servers:uvicorn",
}
PLAN: dict[str, Any] = {}


class State:
    debugpy: Any = None
    recorder: Any = None
    recording: str | None = None
    # Enough to start this process again, alone.
    start: dict[str, Any] = {}  # noqa: RUF012
    watcher: Any = None
    # By thread: the test or the request whose failure it is stopped at.
    failures: dict[int, dict[str, Any]] = {}  # noqa: RUF012
    # By its installed copy: a file of the project's. Those that differ from it are apart.
    originals: dict[str, str] = {}  # noqa: RUF012
    outdated: dict[str, str] = {}  # noqa: RUF012
    is_due = True
    connecting = _thread.RLock()


def run_file(name: str, file: str) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": name}
    # A test may have replaced `open` by now.
    with FileIO(os.path.join(FOLDER, file)) as source:
        # debugpy neither traces nor shows code from a file named "<frozen ...>".
        exec(compile(source.read(), f"<frozen {name}>", "exec", dont_inherit=True), namespace)
    return namespace


def find_installed_copies() -> None:
    find = run_file("_debug_mcp_installed_copies", "installed_copies.py")["find"]
    for copy, (original, is_the_same) in find(PLAN["folders"]).items():
        (State.originals if is_the_same else State.outdated)[copy] = original


def load_debugpy() -> None:
    """By location, so that the host's other packages stay off the program's path."""
    import importlib.util

    # The probe can speed up only the uncompiled form of its use of sys.monitoring.
    settings = {"PYDEVD_DISABLE_FILE_VALIDATION": "1", "PYDEVD_USE_FRAME_EVAL": "NO"}
    settings.update({"PYDEVD_USE_CYTHON": "NO"} if sys.version_info >= (3, 12) else {})
    ours = settings.keys() - os.environ.keys()
    os.environ.update({name: settings[name] for name in ours})
    green = os.environ.pop("GEVENT_SUPPORT", None)  # needless here, and it would hide stops
    isolation = run_file("_debug_mcp_isolation", "probe/isolation.py")
    isolation["spare_thread_numbers"]()
    # It would import Django, long before the program has configured that.
    django = sys.modules.setdefault("django", None)  # type: ignore[arg-type]
    spec = importlib.util.spec_from_file_location("debugpy", f"{PLAN['debugpy']}/__init__.py")
    assert spec and spec.loader
    State.debugpy = sys.modules["debugpy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(State.debugpy)
    importlib.import_module("debugpy.server.api")
    for name in ours:
        del os.environ[name]
    os.environ.update({"GEVENT_SUPPORT": green} if green else {})
    if not django:
        del sys.modules["django"]
    isolation["isolate"]()
    # pydevd then takes each copy for a link to its original.
    paths = sys.modules["pydevd_file_utils"]
    for copy, original in State.originals.items():
        paths.NORM_PATHS_CONTAINER[copy] = paths._abs_and_canonical_path(original)


def introduction() -> str:
    """The token, and who this is."""
    name = PLAN["module"] or os.path.basename(PLAN["program"] or "") or "python"
    is_helper = "multiprocessing.resource_tracker" in str(getattr(sys, "orig_argv", ""))
    about = {"name": name, "pid": os.getpid(), "is_helper": is_helper, **State.start}
    return f"{PLAN['token']} {dict(about, recording=State.recording)!a}"


def connect() -> None:
    with State.connecting:
        if State.is_due:
            State.is_due = False
            if not State.debugpy:
                load_debugpy()
            State.debugpy.configure(subProcess=PLAN["children"])
            State.debugpy.connect(("127.0.0.1", PLAN["port"]), access_token=introduction())
            State.debugpy.wait_for_client()
            if tracing := sys.modules.get("_debug_mcp.tracing"):
                tracing.rest()


def connect_if_possible() -> None:
    """A child goes on without a debugger that has gone."""
    try:
        connect()
    except Exception:
        State.debugpy = None


def connect_when_needed(awaited: set[str]) -> None:
    """`awaited` has the files and functions with breakpoints. Most children meet none."""

    def defines(code: types.CodeType) -> bool:
        inner = [each for each in code.co_consts if isinstance(each, types.CodeType)]
        return any(each.co_name in awaited or defines(each) for each in inner)

    def is_needed_for(event: str, details: tuple[Any, ...]) -> bool:
        if event == "exec" and awaited and isinstance(code := details[0], types.CodeType):
            file = State.originals.get(code.co_filename) or os.path.realpath(code.co_filename)
            return os.path.normcase(file) in awaited or defines(code)
        if event == "import":
            return details[0] in NEED_THE_DEBUGGER
        return event == "subprocess.Popen" and "python" in str(details[:2])

    def audit(event: str, details: tuple[Any, ...]) -> None:
        if State.is_due and is_needed_for(event, details):
            connect_if_possible()

    def later(sleep: Callable[[float], None] = time.sleep) -> None:
        sleep(SHORT_LIFE_SECONDS)
        connect_if_possible()
        threading._active.pop(_thread.get_ident(), None)  # type: ignore[attr-defined]

    def connecting_first(module: Any, name: str) -> None:
        def call(*arguments: Any, **options: Any) -> Any:
            setattr(module, name, real)
            connect_if_possible()
            return getattr(module, name)(*arguments, **options)

        if real := getattr(module, name, None):
            setattr(module, name, call)

    def never() -> None:
        with State.connecting:
            State.is_due = False

    for name in ("execv", "execve", "fork"):
        connecting_first(os, name)
    connecting_first(sys, "breakpointhook")
    sys.addaudithook(audit)
    atexit.register(never)
    _thread.start_new_thread(later, ())


def can_connect_later(folder: str) -> bool:
    """Not if the program's own modules would hide the standard library's from debugpy."""
    # Before 3.12, debugpy needs a native library to reach a thread that already runs.
    is_reachable = sys.version_info >= (3, 12) or os.name == "nt" or os.uname()[4] == "x86_64"
    standard = getattr(sys, "stdlib_module_names", None) or {
        name.partition(".")[0] for name in os.listdir(os.path.dirname(os.__file__))
    }
    own = os.listdir(folder) if os.path.isdir(folder) else ()
    hidden = {name.partition(".")[0] for name in own} & {*standard}
    return is_reachable and not hidden - {"__pycache__", "__main__", "test", ""}


def stop_at(error: BaseException, place: types.TracebackType | None = None, **about: Any) -> bool:
    """By hand, since debugpy would have to trace everything. False if there was no stop.

    `about` names the test or the request that it fails. `place` stands in for frames to show.
    """
    test = about.get("test", "")
    if not test and (PLAN["is_in_a_test"] or isinstance(error, SystemExit)):
        return False
    if State.recorder:
        State.recorder.fail(test or about.get("request", ""), error)
    if not PLAN["stop_at_failures"] or isinstance(error, KeyboardInterrupt):
        return False
    connect_if_possible()
    if not (State.debugpy and State.debugpy.is_client_connected()):
        return False
    trail = error.__traceback__
    if probe := sys.modules.get("_debug_mcp"):
        is_shown = probe.debugger_frames.has_a_frame_to_show(trail, bool(test))
        if is_shown and "request" in about and probe.debugger_breakpoints.stops_where_raised():
            return False
        if not is_shown or (place and place.tb_frame.f_code.co_name == "<doctest>"):
            trail = place
        if not probe.debugger_frames.has_a_frame_to_show(trail, bool(test)):
            return False
    State.failures[_thread.get_ident()] = about
    try:
        State.debugpy.trigger_exception_handler((type(error), error, trail), as_uncaught=False)
    finally:
        del State.failures[_thread.get_ident()]
    return True


def watcher() -> Any:
    if not State.watcher:
        kind = run_file("_debug_mcp_watcher", "frameworks/watcher.py")["Watcher"]
        State.watcher = kind(sys.modules["_debug_mcp_launcher"])
    return State.watcher


def hook(module: types.ModuleType, name: str) -> None:
    file, _, function = HOOKS[name].partition(":")
    try:  # noqa: SIM105
        run_file(f"_debug_mcp_{file}", f"frameworks/{file}.py")[function](module, watcher())
    except (AttributeError, OSError):
        pass  # a release that is made otherwise runs as it is


class Hooking:
    """Finds no module by itself. It has each framework hooked once that is loaded."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        others = [each for each in sys.meta_path if each is not cls] if name in HOOKS else []
        specs = (
            each.find_spec(name, path, target) for each in others if hasattr(each, "find_spec")
        )
        spec = next(filter(None, specs), None)
        loader: Any = spec and spec.loader
        if isinstance(loader, importlib.machinery.SourceFileLoader):

            def exec_module(module: types.ModuleType) -> None:
                del loader.exec_module
                loader.exec_module(module)
                hook(module, name)

            vars(loader)["exec_module"] = exec_module
        return spec


def hook_frameworks() -> None:
    sys.meta_path.insert(0, Hooking)
    for name in HOOKS.keys() & sys.modules.keys():
        hook(sys.modules[name], name)


def stop_at_failures_of_threads() -> None:
    """Not through threading.excepthook, which is the program's to set."""
    make_hook = threading._make_invoke_excepthook  # type: ignore[attr-defined]

    def make_ours() -> Callable[[threading.Thread], None]:
        def ours(thread: threading.Thread, theirs: Any = make_hook()) -> None:  # noqa: B008
            if error := sys.exc_info()[1]:
                stop_at(culprit(error))
            theirs(thread)

        return ours

    threading._make_invoke_excepthook = make_ours  # type: ignore[attr-defined]


def put_on_path(folder: str) -> None:
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path.insert(0, folder)


def run_as_main(*arguments: Any) -> Callable[[dict[str, Any]], object]:
    return lambda _: importlib.import_module("runpy")._run_module_as_main(*arguments)


def prepare_code() -> Callable[[dict[str, Any]], object]:
    code = compile(sys.argv.pop(1), "<string>", "exec", dont_inherit=True)
    sys.argv[0] = "-c"
    put_on_path("")
    return lambda main: exec(code, main)


def prepare_input(name: str) -> Callable[[dict[str, Any]], object]:
    code = compile(sys.stdin.buffer.read(), "<stdin>", "exec", dont_inherit=True)
    sys.argv[0] = name
    put_on_path("")

    def run(main: dict[str, Any]) -> None:
        main.update(__file__="<stdin>", __cached__=None)
        exec(code, main)

    return run


def prepare_script(path: str) -> Callable[[dict[str, Any]], object]:
    sys.argv[0] = path
    if os.path.isdir(path) or path.endswith((".zip", ".pyz")):
        sys.path.insert(0, path)
        return run_as_main("__main__", False)
    if not os.path.exists(path):
        print(f"{sys.executable}: can't open file {path!r}: No such file", file=sys.stderr)
        sys.exit(2)
    path = os.path.join(os.getcwd(), path) if sys.version_info >= (3, 9) else path
    put_on_path(os.path.dirname(os.path.realpath(path)))
    with open(path, "rb") as file:
        source = file.read()
    # Such a script only starts a tool, and would be a suspect in each failure.
    is_a_tools = os.path.exists(os.path.join(os.path.dirname(path), "..", "pyvenv.cfg"))
    is_a_tools |= os.path.basename(path) == "manage.py" and sys.argv[1:2] == ["test"]
    code = State.recorder and not is_a_tools and State.recorder.code(path, source, "__main__")
    code = code or compile(source, path, "exec", dont_inherit=True)

    def run(main: dict[str, Any]) -> None:
        loader = importlib.machinery.SourceFileLoader("__main__", path)
        main.update(__file__=path, __cached__=None, __loader__=loader)
        exec(code, main)

    return run


def prepare_module(name: str) -> Callable[[dict[str, Any]], object]:
    sys.argv[0] = "-m"
    put_on_path(os.getcwd())
    # Only the top package: finding a submodule would run its parents before breakpoints are set.
    if importlib.import_module("importlib.util").find_spec(name.partition(".")[0]) is None:
        sys.exit(f"{sys.executable}: No module named {name}")
    return run_doctest if name == "doctest" else run_as_main(name)


def prepare_tests(plan: dict[str, Any]) -> Callable[[dict[str, Any]], object]:
    put_on_path(os.getcwd())
    sys.path += plan["also_on_path"]
    choose = run_file("_debug_mcp_choosing", "frameworks/choosing.py")["run"]
    return lambda main: sys.exit(
        choose(plan["tests"][0], sys.argv[1:], watcher(), lambda path: prepare_script(path)(main))
    )


def run_doctest(_: dict[str, Any]) -> None:
    """As `__main__`, it would be a second copy of the module, without our hook."""
    doctest: Any = importlib.import_module("doctest")
    sys.argv[0] = doctest.__file__
    sys.exit(doctest._test())


def prepare(plan: dict[str, Any]) -> Callable[[dict[str, Any]], object]:
    if plan["tests"] is not None:
        return prepare_tests(plan)
    if plan.get("code"):
        return prepare_code()
    if plan["program"] in ("", "-"):
        return prepare_input(plan["program"])
    return prepare_module(plan["module"]) if plan["module"] else prepare_script(plan["program"])


def leave_the_command_line(plan: dict[str, Any]) -> None:
    """Reloaders, such as Flask's, start the program again from `sys.orig_argv`."""
    words: list[str] = getattr(sys, "orig_argv", [])
    ours = len(words) - len(sys.argv)
    if plan["tests"] is not None:
        words[ours : ours + 1] = ["-m", "pytest", *plan["tests"]]
    elif plan.get("code"):
        words[ours : ours + 1] = ["-c"]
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
    if sys.argv[1:] and sys.argv[1].startswith(CHILD):
        written = bytes.fromhex((mark := sys.argv.pop(1))[len(CHILD) :]).decode()
        if mark in getattr(sys, "orig_argv", ()):
            sys.orig_argv.remove(mark)
    else:
        written = os.environ.pop("DEBUG_MCP_LAUNCH")
    PLAN.update(plan := eval(written, {}))
    if sys.path and sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    leave_the_command_line(plan)
    if plan.get("words"):
        State.start = {"words": plan["words"], "cwd": os.getcwd()}
    folder = os.path.dirname(os.path.realpath(plan["program"])) if plan["program"] else "."
    is_deferred = plan.get("awaited") is not None and can_connect_later(folder)
    find_installed_copies()
    if not is_deferred:
        load_debugpy()  # before the program's folder is on the path, with a `queue.py` of its own
    if record := plan["record"]:
        if plan.get("command"):  # each of its processes has a recording of its own
            record = {**record, "folder": os.path.join(record["folder"], str(os.getpid()))}
            os.makedirs(record["folder"], 0o700, exist_ok=True)
            State.recording = record["folder"]
        start = run_file("_debug_mcp_start", os.path.join(record["recorder"], "start.py"))
        State.recorder = start["start"]({**record, "originals": State.originals})
    try:
        run = prepare(plan)
    except (SyntaxError, ValueError) as error:
        report(error)
        return 1
    sys.modules["_debug_mcp_launcher"] = sys.modules["__main__"]  # keeps these globals alive
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__dict__["__builtins__"] = sys.modules["builtins"]

    if sys.version_info >= (3, 12):  # the threads that it counts may be the debugger's
        __import__("warnings").filterwarnings("ignore", "This process .* is multi-threaded")
    stop_at_failures_of_threads()
    hook_frameworks()
    if is_deferred:
        connect_when_needed(set(plan["awaited"]))
    else:
        connect()
        unshadow(sys.path[0])
        __import__("faulthandler").enable(all_threads=False)  # so a native crash says where
    try:
        run(main.__dict__)
    except SystemExit:
        raise
    except BaseException as error:
        stop_at(culprit(error))
        report(error)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


if __name__ == "__main__":
    sys.exit(launch())
