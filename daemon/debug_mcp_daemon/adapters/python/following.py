"""Follows each Python process beneath a command.

A `sitecustomize` on PYTHONPATH starts the process again on our launcher, before any of its code
has run. `in_command.py` is that side.
"""

import os
import re
import shlex
import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import anyio
import psutil
from anyio.abc import ByteStream

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.python import plans
from debug_mcp_daemon.adapters.python.debugpy_listener import DebugpyListener
from debug_mcp_daemon.adapters.support.environment import changed
from debug_mcp_daemon.adapters.support.following import Arrival, Following
from debug_mcp_daemon.adapters.support.resources import AdapterConnection, SessionResources
from debug_mcp_daemon.model import Breakpoint, Launch

IN_COMMAND = Path(__file__).with_name("in_command.py")
RECORDINGS_KEPT = 8
# Any Python may read this, however old.
_SITECUSTOMIZE = """\
import sys
if sys.version_info >= (3, 8):
    with open({0!a}, "rb") as file:
        exec(compile(file.read(), "<frozen _debug_mcp_in_command>", "exec"))
    enter({1!a})
"""
_SHIM = """\
#!/bin/sh
case ":$PYTHONPATH:" in *:{folder}:*) ;; *) PYTHONPATH={folder}${{PYTHONPATH:+:$PYTHONPATH}} ;; esac
export PYTHONPATH
rest=":$PATH:"
PATH="${{rest%%:{shims}:*}}:${{rest#*:{shims}:}}"
PATH="${{PATH#:}}"
PATH="${{PATH%:}}"
exec {name} "$@"
"""
_SHIMMED = re.compile(
    r"python[\d.]*|pytest|coverage|uv|poetry|pipenv|hatch|pdm|tox|flask|django-admin|[ug]\w+corn"
)
_RECIPES = ("Makefile", "makefile", "GNUmakefile", "justfile", "package.json")
_QUOTED_OR_ASSIGNED = re.compile(
    r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|<<.*|(?<![^\s;&|(])(PYTHONPATH=)(?=([^\s;&|])?)""", re.DOTALL
)
_SEARCHED_BYTES = 1 << 20


async def follow(
    launch: Launch, settings: Json, resources: SessionResources, admit: Callable[[Arrival], None]
) -> Following:
    recordings: dict[Path, int] = {}

    def take(stream: ByteStream, about: Json) -> None:
        recording = Path(about["recording"]) if about.get("recording") else None
        # A fork says what its parent did.
        is_fork = about in known
        known.append(about)
        if recording and not is_fork:
            recordings[recording] = about["pid"]
            ended = [each for each, pid in recordings.items() if not psutil.pid_exists(pid)]
            for old in ended[:-RECORDINGS_KEPT]:
                shutil.rmtree(old, ignore_errors=True)
                del recordings[old]
        connection = AdapterConnection(stream, "attach", plans.options(launch))
        name, pid, start = about["name"], about["pid"], None
        if "words" in about:
            start = about["words"], Path(about["cwd"]), _environment_of(pid, launch, folder)
        if is_fork:
            return admit(Arrival(connection, f"fork of {name}", start=start))
        return admit(Arrival(connection, name, pid, None, recording, about["is_helper"], start))

    def expect(breakpoints: Sequence[Breakpoint]) -> None:
        awaited = None if launch.break_on_exceptions == "all" else _places(breakpoints)
        (draft := folder / "draft").write_text(ascii(plan | {"awaited": awaited}))
        draft.replace(folder / "plan")

    def amend(line: str) -> str:
        """`PYTHONPATH=src pytest` would put us out."""

        def with_ours(found: re.Match[str]) -> str:
            return found[0] + (shlex.quote(str(folder)) + ":" * bool(found[2]) if found[1] else "")

        return line if sys.platform == "win32" else _QUOTED_OR_ASSIGNED.sub(with_ours, line)

    known: deque[Json] = deque(maxlen=1000)
    listener = DebugpyListener(resources, take)
    await resources.tasks.start(listener.serve)
    (folder := resources.scratch / "python").mkdir()
    (folder / "sitecustomize.py").write_text(
        _SITECUSTOMIZE.format(str(IN_COMMAND), str(plans.LAUNCHER))
    )
    plan = plans.plan(launch, settings | launch.adapter_config, resources, listener)
    plan |= {"command": str(folder)}
    if plan["record"]:
        resources.tasks.start_soon(_remove_if_unused, Path(plan["record"]["folder"]))
    env = {**plans.PROGRAM_ENV, **launch.env}
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), env.get("PYTHONPATH")]))
    if sys.platform != "win32" and _sets_the_path(launch):
        env["PATH"] = _with_shims(env.get("PATH", os.defpath), folder)
    return Following(env, expect, amend)


def _environment_of(pid: int, launch: Launch, folder: Path) -> Mapping[str, str]:
    """That which it started with, less what makes it call in."""
    with suppress(psutil.Error):
        env: dict[str, str | None] = dict(psutil.Process(pid).environ())
        for name in ("PATH", "PYTHONPATH"):
            entries = (env.get(name) or "").split(os.pathsep)
            own = [entry for entry in entries if not entry.startswith(str(folder))]
            env[name] = os.pathsep.join(own) or None
        return changed({}, env | {"NODE_OPTIONS": launch.env.get("NODE_OPTIONS")})
    return launch.env


async def _remove_if_unused(folder: Path) -> None:
    try:
        await anyio.sleep_forever()
    finally:
        with suppress(OSError):
            folder.rmdir()


def _places(breakpoints: Sequence[Breakpoint]) -> list[str] | None:
    """None if it may have to stop anywhere, as in a template."""
    files = [each.path for each in breakpoints if each.path]
    if any(file.suffix in (".html", ".jinja", ".jinja2", ".j2") for file in files):
        return None
    functions = [each.function.rpartition(".")[2] for each in breakpoints if each.function]
    return [*map(os.path.normcase, files), *functions]


def _sets_the_path(launch: Launch) -> bool:
    """Whether a script or a recipe may replace PYTHONPATH."""
    words = re.findall(r"[^\s'\";&|<>()]+", launch.command or "")[:100]
    places = [launch.cwd / word for word in (".", *words)]
    for file in [*places, *(place / name for place in places for name in _RECIPES)]:
        if os.path.isfile(file) and file.suffix != ".py":  # noqa: PTH113 (it never raises)
            with suppress(OSError), file.open("rb") as opened:
                if re.search(rb"PYTHONPATH ?:?=", opened.read(_SEARCHED_BYTES)):
                    return True
    return False


def _with_shims(path: str, folder: Path) -> str:
    """Stand-ins that put us back on PYTHONPATH. They show in `which`, so most commands get none."""
    (shims := folder / "bin").mkdir()
    quoted = {"folder": shlex.quote(str(folder)), "shims": shlex.quote(str(shims))}
    for name in {*filter(_SHIMMED.fullmatch, _programs(path))}:
        (shims / name).write_text(_SHIM.format(name=name, **quoted))
        (shims / name).chmod(0o700)
    return f"{shims}:{path}"


def _programs(path: str) -> Iterator[str]:
    for folder in path.split(os.pathsep):
        with suppress(OSError):
            yield from (entry.name for entry in Path(folder).iterdir())
