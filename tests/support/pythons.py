"""The interpreters that .ci/tools/pythons installs."""

import sys

from support import tools

OWN, NEWEST = "own", "3.15"


def path(version):
    if version == OWN:
        return sys.executable
    return str(tools.require("pythons", f"{version}/bin/python"))


def config(version):
    return {"python": path(version)}


def with_libraries(version):
    """One of 3.9, 3.11, 3.13 and the newest, with what .ci/libraries pins."""
    return path(f"{version}-libraries")
