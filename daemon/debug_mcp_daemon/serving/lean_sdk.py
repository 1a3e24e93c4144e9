"""Spares a host the parts of the MCP SDK that it does not use.

The SDK's packages import its whole client and high-level server, and build validators for some 500
models, of which a host uses a few. Both are only put off here: whatever is asked for later is still
loaded. That adds about 25 ms to a host's first call, and takes ten times as much off its start.
"""

import importlib.util
import sys
from typing import Any


def postpone_unused_sdk() -> None:
    """Call this before anything imports `mcp`, and then import from its modules directly."""
    from pydantic import BaseModel, TypeAdapter  # not before a host has won the race to start

    if "mcp" in sys.modules:
        return
    _postpone_package("mcp")
    _postpone_package("mcp.server")
    # There is no public switch for another's adapters. Without this one, a start is only slower.
    TypeAdapter._defer_build = True  # type: ignore[assignment,method-assign]
    BaseModel.model_config["defer_build"] = True
    try:
        importlib.import_module("mcp.server.lowlevel")
    finally:
        del BaseModel.model_config["defer_build"]


def _postpone_package(name: str) -> None:
    """Make the package's modules importable, and run its `__init__` only if that is needed."""
    spec = importlib.util.find_spec(name)
    assert spec
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)

    def finish_importing(attribute: str) -> Any:
        is_dunder = attribute.startswith("__") and attribute != "__all__"
        if is_dunder or importlib.util.find_spec(f"{name}.{attribute}"):
            raise AttributeError(attribute)
        del vars(package)["__getattr__"]
        assert spec.loader
        spec.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = finish_importing
