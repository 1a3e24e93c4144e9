"""Editors that take VS Code's extensions, driven by their own command lines."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused, TimedOut

COMMAND_SECONDS = 120
# Each one's command, and its name, which on macOS is also its application's.
KNOWN = {
    "code": "Visual Studio Code",
    "code-insiders": "Visual Studio Code - Insiders",
    "codium": "VSCodium",
    "cursor": "Cursor",
    "devin-desktop": "Devin",
    "windsurf": "Windsurf",
    "code-server": "code-server",
}


@dataclass(frozen=True)
class Editor:
    title: str
    command: list[str]

    def install(self, package: Path, identifier: str) -> None:
        self._run("--install-extension", str(package), "--force")
        if not self._lists(identifier):
            raise Refused("--install-extension succeeded, but --list-extensions does not show it.")

    def uninstall(self, identifier: str) -> bool:
        if not self._lists(identifier):
            return False
        self._run("--uninstall-extension", identifier)
        if self._lists(identifier):
            raise Refused("--uninstall-extension succeeded, but --list-extensions still shows it.")
        return True

    def _lists(self, identifier: str) -> bool:
        return identifier in self._run("--list-extensions").split()

    def _run(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                [*self.command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=COMMAND_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise TimedOut(f"{arguments[0]} did not finish in {COMMAND_SECONDS} s.") from None
        except OSError as error:
            raise Refused(f"Cannot run {self.command[0]}: {error.strerror}.") from None
        if done.returncode:
            said = (done.stderr.strip() or done.stdout.strip())[-1000:]
            raise Refused(f"{arguments[0]} failed with code {done.returncode}. {said}")
        return done.stdout


def found() -> list[Editor]:
    return [Editor(title, [path]) for name, title in KNOWN.items() if (path := _locate(name))]


def named(command: str) -> Editor:
    """`command` is a program, which options such as `--profile Work` may follow."""
    try:
        program, *options = (
            [command] if _locate(command) else shlex.split(command, posix=os.name != "nt")
        )
    except ValueError:
        raise BadInput(f"--editor {command!r} is not a command.") from None
    if not (path := _locate(program.strip('"'))):
        raise Refused(f"The editor command {program} was not found. Give its full path.")
    return Editor(KNOWN.get(program, Path(path).name), [path, *options])


def _locate(program: str) -> str | None:
    """On macOS an editor's command is on PATH only if the user has put it there."""
    bundles = [
        str(applications / f"{KNOWN[program]}.app/Contents/Resources/app/bin")
        for applications in (Path("/Applications"), Path.home() / "Applications")
        if program in KNOWN
    ]
    return shutil.which(program) or shutil.which(program, path=os.pathsep.join(bundles))
