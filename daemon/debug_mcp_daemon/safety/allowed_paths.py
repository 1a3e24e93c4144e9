"""`allowed_paths`: the files that the agent may read, be shown, launch and break in."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from debug_mcp_common.errors import Refused, UserError
from debug_mcp_daemon.model import Attach, Launch
from debug_mcp_daemon.safety.globs import Glob

OUTSIDE = "its file is outside allowed_paths"


class AllowedPaths:
    def __init__(self, lists: Sequence[Sequence[str]] = (), folders: Sequence[Path] = ()) -> None:
        """A path must match a glob of every list. With no list, all paths are allowed."""
        self._written = " and ".join(", ".join(globs[:10]) for globs in lists)
        self._folders = folders
        self._lists = [
            [Glob(text, folder) for text in globs for folder in folders] for globs in lists
        ]

    def allows(self, path: Path | None) -> bool:
        if path is None or not self._lists:
            return True
        real = _real(path)
        return all(any(glob.matches(real) for glob in globs) for globs in self._lists)

    def admits(self, path: Path) -> bool:
        """Whether it is allowed, or is a folder on the way to what is: a working directory, say."""
        if not (self._lists and os.path.isdir(path)):  # noqa: PTH112 (it never raises)
            return self.allows(path)
        real = _real(path)
        return all(any(glob.leads_through(real) for glob in globs) for globs in self._lists)

    def refusal(self, subject: object) -> UserError:
        return Refused(
            f"{subject} is outside allowed_paths ({self._written}). "
            "Only the user can change that setting."
        )

    def check(self, path: Path | None) -> None:
        if not self.allows(path):
            raise self.refusal(path)

    def check_directory(self, folder: Path) -> None:
        """Refuse to run a command in a folder that has nothing allowed in it."""
        if not self.admits(folder):
            raise self.refusal(folder)

    def check_target(self, target: Launch | Attach | None) -> None:
        """Refuse to launch, or to load, what is not allowed."""
        if target is None or not self._lists:
            return
        config = target.adapter_config
        if isinstance(program := config.get("program"), str):
            self.check(target.cwd / program)
        self.check(target.program)
        if isinstance(target, Attach):
            self.check(target.core)
        elif module := config.get("module") or target.module:
            self._check_module(str(module), target)
        elif target.command or target.toolchain or (target.url and not target.program):
            self.check_directory(target.cwd)
        elif target.program is None:
            self.check(target.cwd)  # a build tool or a runtime finds the program from here

    def _check_module(self, module: str, launch: Launch) -> None:
        for folder in self._import_path(launch):
            stem = folder.joinpath(*module.split("."))
            for file in (stem / "__main__.py", Path(f"{stem}.py")):
                if os.path.isfile(file):  # noqa: PTH113
                    return self.check(file)
        raise self.refusal(f"The module {module}, for all that can be seen of it,")

    def _import_path(self, launch: Launch) -> Iterator[Path]:
        yield launch.cwd
        for entry in launch.env.get("PYTHONPATH", "").split(os.pathsep):
            yield launch.cwd / entry
        roots = [launch.cwd, *self._folders]
        environments = [root / name for root in roots for name in (".venv", "venv")]
        if active := launch.env.get("VIRTUAL_ENV"):
            environments.append(Path(active))
        for environment in environments:
            yield from environment.glob("lib/python*/site-packages")
            yield environment / "Lib" / "site-packages"
        yield from (root / "src" for root in roots)  # where an editable install usually points


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises at a loop of links
