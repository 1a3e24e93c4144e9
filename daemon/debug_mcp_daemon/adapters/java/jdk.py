"""The user's JDK, and what is compiled with it and kept."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_common.errors import Refused
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.support import locate
from debug_mcp_registry.paths import adapters_dir, make_private_dir

OLDEST = 17
MAX_KEPT = 40
# For JVMs that are short-lived or mostly idle. They start in two thirds of the time.
QUICK = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")
_USUAL_PLACES = (
    ".sdkman/candidates/java/current",
    "/usr/lib/jvm/*",
    "/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "/opt/homebrew/opt/openjdk*",
)
_FOR_THE_PROGRAM = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH")


@dataclass(frozen=True)
class Jdk:
    home: Path
    # All that it says of itself, which differs from one build to another.
    release: str

    @classmethod
    def at(cls, home: Path) -> "Jdk | None":
        with suppress(OSError):
            if shutil.which("javac", path=home / "bin"):
                return cls(home.resolve(), (home / "release").read_text(errors="replace"))
        return None

    @property
    def version(self) -> int:
        found = re.search(r'(?m)^JAVA_VERSION="(?:1\.)?(\d+)', self.release)
        return int(found[1]) if found else 0

    @property
    def java(self) -> str:
        return str(self.home / "bin" / "java")

    @property
    def javac(self) -> list[str]:
        return [str(self.home / "bin" / "javac"), *(f"-J{option}" for option in QUICK)]


def find(settings: Json, env: Mapping[str, str]) -> Jdk:
    """By setting, JAVA_HOME or PATH. Failing those, the newest in a usual place."""
    if command := locate.configured_command("jdi", settings, env):
        homes = [_home_of(command[0])]
    else:
        homes = [Path(home) for home in [env.get("JAVA_HOME")] if home]
        homes += [_home_of(it) for name in ("java", "javac") if (it := locate.on_path(name, env))]
        homes += locate.matching(_USUAL_PLACES, env)
    found = [*filter(None, map(Jdk.at, homes))]
    if usable := next((jdk for jdk in found if jdk.version >= OLDEST), None):
        return usable
    seen = f"{homes[0]} has no javac. " if homes else ""
    seen = f"{found[0].home} is Java {found[0].version}. " if found else seen
    raise Refused(
        f"No JDK {OLDEST} or later was found. {seen}"
        "Install one and set JAVA_HOME, or set command in [adapters.jdi] to its java."
    )


def own_environment(env: Mapping[str, str]) -> dict[str, str]:
    """For our own JVMs, which must not load the program's agents."""
    return {name: value for name, value in env.items() if name not in _FOR_THE_PROGRAM}


async def cached(key: bytes, build: Callable[[Path], Awaitable[bool]], scratch: Path) -> Path:
    """The folder that `build` fills. It is kept for the next session, if `build` says it may be."""
    cache = make_private_dir(adapters_dir() / "jdi")
    folder = cache / hashlib.sha256(key).hexdigest()[:24]
    if not folder.exists():
        fresh = Path(tempfile.mkdtemp(dir=cache))
        try:
            if not await build(fresh):
                return Path(shutil.move(fresh, scratch))
            with suppress(OSError):  # another session was quicker
                fresh.rename(folder)
        finally:
            shutil.rmtree(fresh, ignore_errors=True)
    os.utime(folder)
    with suppress(OSError):
        for old in sorted(cache.iterdir(), key=os.path.getmtime)[:-MAX_KEPT]:
            shutil.rmtree(old)
    return folder


def _home_of(program: str) -> Path:
    return Path(program).resolve().parent.parent
