"""doctest, by itself or beneath unittest. pytest has a runner of its own for them."""

from __future__ import annotations

import sys
from typing import Any


def hook(doctest: Any, watcher: Any) -> None:
    runner = doctest.DocTestRunner
    run, summarize = runner.run, runner.summarize
    running: list[Any] = []

    def run_ours(self: Any, test: Any, *arguments: Any, **options: Any) -> Any:
        caller = sys._getframe(1)
        is_a_case = caller.f_code.co_name == "runTest" and caller.f_globals is vars(doctest)
        if running or (watcher.is_in_a_test and not is_a_case) or "_pytest.main" in _callers():
            return run(self, test, *arguments, **options)
        if watcher.only and not is_a_case and test.name != watcher.only[1]:
            return doctest.TestResults(0, 0)
        running.append(test)
        if not is_a_case:
            watcher.enter_tests(True)
            watcher.begin(test.name)
        try:
            return run(self, test, *arguments, **options)
        finally:
            running.clear()
            if not is_a_case:
                watcher.end(test.name)
                watcher.enter_tests(False)

    def summarize_ours(self: Any, *arguments: Any, **options: Any) -> Any:
        results = summarize(self, *arguments, **options)
        # A program may check its own doctests in passing, and have none.
        if not watcher.is_in_a_test and (
            watcher.plan["tests"] or watcher.plan["module"] == "doctest"
        ):
            watcher.conclude(results.attempted > getattr(results, "skipped", 0))
        return results

    def stopping(report: Any) -> Any:
        def stop_and_report(self: Any, out: Any, test: Any, example: Any, outcome: Any) -> Any:
            if running and test is running[0]:
                got = outcome if isinstance(outcome, str) else outcome[1]
                name = test.name.replace(".", "_") if _is_a_files_case(test) else test.name
                watcher.fail_example(name, name, test, example, got)
            return report(self, out, test, example, outcome)

        return stop_and_report

    runner.run, runner.summarize = run_ours, summarize_ours
    # From 3.15, unittest's has reports of its own.
    for kind in {runner, getattr(doctest, "_DocTestCaseRunner", runner)}:
        kind.report_failure = stopping(kind.report_failure)
        kind.report_unexpected_exception = stopping(kind.report_unexpected_exception)


def _is_a_files_case(test: Any) -> bool:
    """unittest knows `guide.txt` as `guide_txt`."""
    return "unittest.case" in _callers() and str(test.filename).endswith(test.name)


def _callers() -> set[str]:
    frame: Any = sys._getframe()
    names = set()
    while frame := frame.f_back:
        names.add(str(frame.f_globals.get("__name__")))
    return names
