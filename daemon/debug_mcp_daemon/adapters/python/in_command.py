"""Run as `sitecustomize` by each Python process beneath a command: starts it on our launcher."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # each import is paid for by every process
if TYPE_CHECKING:
    from typing import Any

# They only start others, and are never what is being debugged.
LAUNCHERS = """poetry pipenv hatch hatchling pdm tox nox conda mamba pip pipx virtualenv venv
    ensurepip pre_commit poe poethepoet _in_process _backend"""
# So many get the debugger at once. A script that runs hundreds must not wait for each.
FIRST_FEW = 8


def enter(launcher: str) -> None:
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    words = _own_command_line()
    if words and sys.argv[0] != launcher:
        _start_again(words, launcher, folder)
    sys.addaudithook(lambda event, details: _pass_on(event, details, folder))
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        sys.modules["sitecustomize"] = ours
        if error.name != "sitecustomize":
            raise


def _own_command_line() -> list[str]:
    """Empty where Python is a part of another program."""
    words: list[str] = getattr(sys, "orig_argv", [])
    if not hasattr(sys, "orig_argv"):
        import ctypes

        count, vector = ctypes.c_int(), ctypes.POINTER(ctypes.c_wchar_p)()
        ctypes.pythonapi.Py_GetArgcArgv(ctypes.byref(count), ctypes.byref(vector))
        words = [str(vector[index]) for index in range(count.value)]
    is_python = words and os.path.basename(words[0]).lower().startswith(("python", "pypy"))
    return [sys.executable, *words[1:]] if is_python else []


def _start_again(words: list[str], launcher: str, folder: str) -> None:
    def plan_for(target: dict[str, str]) -> dict[str, Any] | None:
        file = os.path.splitext(os.path.basename(target.get("program", "")))[0]
        is_installed = not target.get("program", "").endswith(".py") or "-packages" in sys.argv[0]
        name = target.get("module", file).partition(".")[0].rstrip("0123456789").replace("-", "_")
        if is_installed and name in LAUNCHERS.split():
            State.is_launcher = True
        if State.is_launcher or (target.get("program") in ("", "-") and os.isatty(0)):
            return None
        with open(os.path.join(folder, "plan")) as written:
            plan: dict[str, Any] = eval(written.read(), {})
        plan["is_in_a_test"] = bool(os.environ.get("DEBUG_MCP_IN_A_TEST"))
        if (plan["record"] and not plan["is_in_a_test"]) or _is_among_the_first(folder):
            plan["awaited"] = None
        return plan

    options: dict[str, Any] = {}
    with open(os.path.join(os.path.dirname(launcher), "python_options.py"), "rb") as source:
        exec(source.read(), options)
    if (changed := options["on_launcher"](words, launcher, plan_for)) is words:
        return
    if os.name == "nt":  # whose exec returns to the caller at once
        os._exit(__import__("subprocess").call(changed))
    os.execv(changed[0], changed)


def _is_among_the_first(folder: str) -> bool:
    with open(os.path.join(folder, "count"), "ab") as count:
        return count.tell() < FIRST_FEW and bool(count.write(b"."))


class State:
    is_launcher = False


def _pass_on(event: str, details: tuple[Any, ...], folder: str) -> None:
    """tox makes each environment anew. A program that empties its child's is left to do so."""
    if event == "subprocess.Popen" and isinstance(env := details[3], dict):
        entries = [entry for entry in env.get("PYTHONPATH", "").split(os.pathsep) if entry]
        if folder not in entries and (State.is_launcher or entries):
            env["PYTHONPATH"] = os.pathsep.join([folder, *entries])
