"""Runs debugpy's command line, whose injected code would overwrite the target's own globals."""

import importlib
import sys
from pathlib import Path
from typing import Any

_WITHOUT_WARNINGS = """import os
name = "PYDEVD_DISABLE_FILE_VALIDATION"
is_ours = name not in os.environ
os.environ.setdefault(name, "1")
try:
    {}
finally:
    is_ours and os.environ.pop(name)
"""


def inject() -> None:
    command_line = importlib.import_module("debugpy.server.cli")
    folder = Path(command_line.pydevd.__file__).with_name("pydevd_attach_to_process")
    sys.path.append(str(folder))
    injector: Any = importlib.import_module("add_code_to_python_process")
    run = injector.run_python_code

    def run_apart(pid: int, code: str, **options: object) -> object:
        if sys.platform != "win32":  # here it runs in the main thread, and need not warn
            code = f"import threading; {code}"
        code = _WITHOUT_WARNINGS.format(code)
        # It takes no quotes.
        return run(pid, f"exec(bytes({list(code.encode())}), {{}})".replace(" ", ""), **options)

    injector.run_python_code = run_apart
    command_line.main()


if __name__ == "__main__":
    inject()
