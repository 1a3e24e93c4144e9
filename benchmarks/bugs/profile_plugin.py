"""A pytest plugin that notes which of the project's functions a test ran, latest first.

It runs in the bug's own Python, which may be 3.9.
"""

import json
import os
import sys
import traceback
from inspect import CO_OPTIMIZED
from pathlib import Path

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    root, test_file = f"{item.path.parent}/", str(item.path)
    shallowest = {}  # a function's depth, in the order in which they last ran
    depth = 0

    def note(frame, event, _):
        nonlocal depth
        code = frame.f_code
        # Comprehensions and lambdas are parts of the function around them.
        is_function = code.co_flags & CO_OPTIMIZED and not code.co_name.startswith("<")
        is_ours = code.co_filename.startswith(root) and code.co_filename != test_file
        if is_function and is_ours and event in ("call", "return"):
            depth += event == "call"
            key = (code.co_filename[len(root) :], code.co_firstlineno, code.co_names)
            shallowest[key] = min(shallowest.pop(key, depth), depth)
            depth -= event == "return"

    sys.setprofile(note)
    outcome = yield
    sys.setprofile(None)

    error = outcome.exception
    stack = traceback.extract_tb(error.__traceback__) if error else []
    result = {
        "failed_in_test": isinstance(error, pytest.fail.Exception)
        or (isinstance(error, AssertionError) and stack[-1].filename == test_file),
        "stack": [(frame.filename.removeprefix(root), frame.lineno) for frame in stack],
        "functions": [
            {"file": file, "line": line, "names": names, "depth": frames}
            for (file, line, names), frames in reversed(shallowest.items())
        ],
    }
    Path(os.environ["PROFILE_RESULT"]).write_text(json.dumps(result))
