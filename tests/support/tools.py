"""Third-party programs that the tests drive. The scripts in .ci/tools install them."""

import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


def directory():
    return Path(os.environ.get("DEBUG_MCP_TEST_TOOLS") or CHECKOUT / ".tools").absolute()


def missing(reason):
    """Skip the test for want of a tool. In CI, where all are installed, fail it."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require(name, relative_path):
    path = directory() / name / relative_path
    if not path.exists():
        missing(f"{path} is missing: run .ci/tools/{name}")
    return path
