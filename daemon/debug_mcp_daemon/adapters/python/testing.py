"""Run by the project's interpreter: runs tests, and stops at each real failure.

The test runner knows which exceptions are failures, and debugpy's filters do not: they would also
stop at `pytest.raises`, at skips and at expected failures.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
import traceback
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# What switches off each pytest plugin that would take the tests away from the debugger.
_PLUGIN_SWITCHES = {"pytest_cov": "--no-cov", "xdist": "-n0", "timeout": "--timeout=0"}


def run(tests: list[str], args: list[str], stop_at_failures: bool) -> int:
    if tests and importlib.util.find_spec("pytest") is None:
        return _run_unittest(tests[0], args, stop_at_failures)
    return _run_pytest([*tests, *args], stop_at_failures)


def _stop_at(name: str, error: BaseException) -> bool:
    """Whether there was a frame of the project's own to stop in."""
    debugger = sys.modules["pydevd"].get_global_debugger()
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if not (debugger and any(map(debugger.in_project_scope, frames))):
        return False
    print(f"\nFAILED {name}", flush=True)
    sys.modules["debugpy"].trigger_exception_handler(error)
    return True


def _run_pytest(args: list[str], stop_at_failures: bool) -> int:
    pytest = importlib.import_module("pytest")
    shown = []

    class Plugin:
        def pytest_load_initial_conftests(
            self, early_config: Any, args: list[str]
        ) -> Iterator[None]:
            plugins = early_config.pluginmanager
            args += [flag for name, flag in _PLUGIN_SWITCHES.items() if plugins.hasplugin(name)]
            # pytest-cov starts in this very hook, from the arguments as first parsed.
            early_config.known_args_namespace.cov_source = []
            yield

        def pytest_exception_interact(self, call: Any, report: Any) -> None:
            error = call.excinfo.value
            if isinstance(error, pytest.Collector.CollectError):
                error = error.__cause__ or error
            shown.append(stop_at_failures and _stop_at(report.nodeid, error))

        def pytest_sessionfinish(self, session: Any) -> None:
            if all(shown):
                session.config.option.tbstyle = "no"  # each was seen as it happened

    pytest.hookimpl(hookwrapper=True)(Plugin.pytest_load_initial_conftests)
    sys.argv[0] = "pytest"
    return int(pytest.main(["-q", "-s", "--tb=short", *args], plugins=[Plugin()]))


def _run_unittest(test: str, args: list[str], stop_at_failures: bool) -> int:
    class Result(unittest.TextTestResult):
        def stop_at(self, test: unittest.TestCase, error: Any) -> None:
            if stop_at_failures and error:
                _stop_at(test.id(), error[1])

        def addError(self, test: unittest.TestCase, err: Any) -> None:
            self.stop_at(test, err)
            super().addError(test, err)

        def addFailure(self, test: unittest.TestCase, err: Any) -> None:
            self.stop_at(test, err)
            super().addFailure(test, err)

        def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
            self.stop_at(subtest, err)
            super().addSubTest(test, subtest, err)

    file, *names = test.split("::")
    path = Path(file)
    if path.is_dir():
        selection = ["discover", "-s", file]
    else:
        root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        sys.path.insert(0, str(root))
        module = ".".join(path.relative_to(root).with_suffix("").parts)
        importlib.import_module(module)  # so that a failing import stops where it fails
        selection = [".".join([module, *names])]
    runner = unittest.TextTestRunner(resultclass=Result)  # type: ignore[arg-type]
    program = unittest.main(
        None, argv=["unittest", *selection, *args], testRunner=runner, exit=False
    )
    if not program.result.testsRun:
        print(f"unittest found no tests, and {sys.executable} has no pytest.")
        return 5
    return int(not program.result.wasSuccessful())
