"""The projects in tests/javascript/programs, with the packages of .ci/tools/node."""

import shutil

from support import tools

PROGRAMS = tools.CHECKOUT / "tests/javascript/programs"


def install(sandbox, name=None, packages="newer"):
    """Copies one into the workspace, with the newer or the older packages."""
    if name:
        shutil.copytree(PROGRAMS / name, sandbox.workspace, dirs_exist_ok=True)
    (folder := sandbox.workspace / "node_modules").mkdir()
    for package in tools.require("node", f"{packages}/node_modules").iterdir():
        if package.name == ".bin" or not package.name.startswith("."):
            (folder / package.name).symlink_to(package)
    return sandbox.workspace
