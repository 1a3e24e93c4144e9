"""Sends a folder of our Python into another interpreter, with no file involved."""

import base64
import zlib
from collections.abc import Iterable
from pathlib import Path


def package_loader(folder: Path, modules: Iterable[str], file_name: str, last_line: str) -> str:
    """One expression that makes `modules`, run in their order, the package `_debug_mcp`.

    `file_name` is what their code says it came from, with %s for the module. `last_line` then
    runs, and sees `package`.
    """
    sources = {name: (folder / f"{name}.py").read_text("utf-8") for name in modules}
    program = f"""
import sys, types
package = sys.modules["_debug_mcp"] = types.ModuleType("_debug_mcp")
package.__path__ = []
for name, source in {sources!r}.items():
    module = sys.modules["_debug_mcp." + name] = types.ModuleType("_debug_mcp." + name)
    module.__package__ = "_debug_mcp"
    setattr(package, name, module)
    exec(compile(source, {file_name!r} % name, "exec"), vars(module))
{last_line}
"""
    packed = base64.b64encode(zlib.compress(program.encode())).decode()
    return f"exec(__import__('zlib').decompress(__import__('base64').b64decode('{packed}')), {{}})"
