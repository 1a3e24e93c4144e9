"""What Maven's and Gradle's projects have in common."""

import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import ClassVar

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.adapters.support import locate
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.model.events import Preparing
from debug_mcp_daemon.source import lines_or_none

SUFFIXES = (".java", ".kt")
MAX_FOLDERS = 30_000
MAX_SAID_CHARS = 1500
# A test that is paused must not time out.
NO_TIMEOUTS = "-Djunit.jupiter.execution.timeout.mode=disabled_on_debug"
# Java 17 would call a test from native code, and a hot swap could not then start it again.
NO_NATIVE_CALLS = "-Dsun.reflect.noInflation=true"

# Given the JVM's option that makes it call the debugger: the words to run, and where and how.
Invocation = Callable[[str], tuple[list[str], Launch]]


@dataclass(frozen=True)
class Module:
    """Compiled classes, and what running them takes."""

    folders: Sequence[Path]
    class_path: Sequence[str]
    # Those that the build names.
    main_class: str | None = None
    java: str | None = None
    options: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True)
class Project(ABC):
    # Of the module, or of the whole build.
    folder: Path
    launch: Launch

    tool: ClassVar[str]
    wrapper: ClassVar[str]
    manifests: ClassVar[tuple[str, ...]]
    # What it prints if it ends well with no test run.
    ran_nothing: ClassVar[re.Pattern[str] | None] = None

    @abstractmethod
    async def build(self, source: Path | None, resources: SessionResources) -> list[Module]:
        """Those under its folder. With a source file, they can run that, even among the tests."""

    @abstractmethod
    def testing(self, source: Path, suite: str | None, method: str) -> list[str]:
        """The command line that runs a class's tests or one of them, or else a folder's."""

    @abstractmethod
    def debugging(self, argv: Sequence[str]) -> Invocation:
        """This command line of the tool's, with the debugger in the JVMs that it starts."""

    @property
    def command(self) -> list[str]:
        endings = (".cmd", ".bat") if sys.platform == "win32" else ("",)
        for ending in endings:
            if wrapper := locate.nearest(self.wrapper + ending, self.folder):
                return [str(wrapper)] if os.access(wrapper, os.X_OK) else ["sh", str(wrapper)]
        return [locate.require(self.tool, self.launch.env)]

    async def run(self, argv: Sequence[str], launch: Launch, resources: SessionResources) -> str:
        resources.emit(Preparing(f"building with {self.tool}"))
        code, said = await resources.run(argv, launch.cwd, launch.env)
        if code:
            cause = self.cause(re.sub(r"\x1b\[[\d;]*m", "", said)).strip()
            raise Refused(f"The build failed ({self.tool}):\n{cause[:MAX_SAID_CHARS]}")
        return said

    @abstractmethod
    def cause(self, said: str) -> str:
        """What a failed build printed, less the advice that it always gives."""


def walk(root: Path, skipped: Sequence[str] = ()) -> Iterator[Path]:
    for folder, folders, files in islice(os.walk(root), MAX_FOLDERS):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and name not in ("node_modules", *skipped)
        )
        yield from (Path(folder, name) for name in sorted(files))


def package_of(source: Path) -> str:
    code = re.sub(r"(?s)/\*.*?\*/", "", "\n".join(lines_or_none(source)))
    declared = re.search(r"(?m)^\s*package\s+([\w.`]+)", code)
    return declared[1].replace("`", "") if declared else ""


def class_of(source: Path) -> str:
    """The class that the file is named for."""
    return f"{package_of(source)}.{source.stem}".lstrip(".")


def source_set(path: Path, module: Path) -> str | None:
    """`test`, for a path under the module's `src/test`."""
    parts = path.relative_to(module).parts
    return parts[1] if len(parts) > 1 and parts[0] == "src" else None
