"""unittest, and the runners that are built on it, such as Django's."""

from __future__ import annotations

import re
import sys
from typing import Any, Callable, Iterator


def hook(unittest: Any, watcher: Any) -> None:
    # The result that the outermost run reports to. Others belong to tests of tests.
    outermost: list[Any] = []

    def before(owner: Any, name: str, ours: Callable[..., None]) -> None:
        theirs = getattr(owner, name)

        def method(*arguments: Any, **options: Any) -> Any:
            ours(*arguments, **options)
            return theirs(*arguments, **options)

        setattr(owner, name, method)

    def is_ours(result: Any) -> bool:
        return result is outermost[0] if outermost else not watcher.is_in_a_test

    def start(result: Any, test: Any) -> None:
        if is_ours(result):
            outermost[:] = [result]
            watcher.enter_tests(True)
            watcher.begin(test.id())

    def stop(result: Any, test: Any) -> None:
        if outermost and is_ours(result):
            watcher.end(test.id())
            watcher.enter_tests(False)
            outermost.clear()

    def fail(result: Any, test: Any, err: Any) -> None:
        whole = getattr(test, "test_case", test)  # of a subtest
        kind = type(whole).__module__
        if not (err and is_ours(result)) or kind == "doctest":  # which has had its stop
            return
        name = getattr(whole, "_testMethodName", "")
        if kind == "unittest.loader":
            watcher.fail(name, whole.id(), vars(whole).get("_import_error") or err[1], None)
        else:
            # The failure of a fixture is named `setUpClass (module.Class)`.
            suite = re.sub(r"^\w+ \((.*)\)$", r"\1", whole.id())
            watcher.fail(test.id(), suite, err[1], watcher.definition(getattr(whole, name, None)))

    def pass_unexpectedly(result: Any, test: Any) -> None:
        fail(result, test, (None, watcher.verdict("Failed", "unexpected success")))

    def keep_import_error(*arguments: Any) -> Any:
        """The test that stands for it has only its text. The loader may not use that test."""
        suite, message = make_failed_import(*arguments)
        for test in suite:
            test._import_error = sys.exc_info()[1]
        return suite, message

    def conclude(result: Any) -> None:
        if not (watcher.is_in_a_test or sys.exc_info()[1]):  # or the run was cut short
            has_failed = result.errors or result.failures
            watcher.conclude(bool(has_failed or result.testsRun > _skipped_tests(result)))

    def add_test(suite: Any, test: Any) -> None:
        is_chosen_here = isinstance(test, unittest.TestCase) and not watcher.is_in_a_test
        if not is_chosen_here or f"{test.id()}.".startswith(f"{watcher.only[0]}."):
            add(suite, test)

    result = unittest.TestResult
    before(result, "startTest", start)
    before(result, "stopTest", stop)
    before(result, "addError", lambda self, test, err: fail(self, test, err))
    before(result, "addFailure", lambda self, test, err: fail(self, test, err))
    before(result, "addSubTest", lambda self, test, subtest, err: fail(self, subtest, err))
    before(result, "addUnexpectedSuccess", pass_unexpectedly)
    before(result, "stopTestRun", conclude)
    make_failed_import = unittest.loader._make_failed_import_test
    unittest.loader._make_failed_import_test = keep_import_error
    if watcher.only:
        add, unittest.BaseTestSuite.addTest = unittest.BaseTestSuite.addTest, add_test
    if watcher.repeat > 1:
        _repeat_each(unittest, watcher)


def django(runner: Any, watcher: Any) -> None:
    """In one process, as for pytest-xdist. A worker may not even be able to report a failure."""
    theirs = runner.DiscoverRunner.__init__

    def initialize(self: Any, *arguments: Any, **options: Any) -> None:
        theirs(self, *arguments, **options)
        if not watcher.is_in_a_test:
            self.parallel = min(self.parallel, 1)

    runner.DiscoverRunner.__init__ = initialize


def _skipped_tests(result: Any) -> int:
    """Not subtests, or whole classes, which are not counted as run either."""
    skipped = [test for test, _ in result.skipped]
    return sum(hasattr(test, "_testMethodName") and not hasattr(test, "params") for test in skipped)


def _repeat_each(unittest: Any, watcher: Any) -> None:
    run = unittest.TestSuite.run

    def runs(tests: list[Any], result: Any) -> Iterator[Any]:
        """Each run gets an instance of its own."""
        for test in tests:
            is_case, failed = (
                isinstance(test, unittest.TestCase),
                (*result.errors, *result.failures),
            )
            for _ in range(watcher.repeat if is_case else 1):
                if len(result.errors) + len(result.failures) == len(failed):
                    yield type(test)(test._testMethodName) if _is_plain(test) else test

    class Repeated(unittest.TestSuite):  # type: ignore[misc]
        _cleanup = False

        def __iter__(self) -> Iterator[Any]:
            return self.runs  # type: ignore[no-any-return]

    def run_repeatedly(suite: Any, result: Any, debug: bool = False) -> Any:
        if not watcher.is_in_a_test:
            suite, tests = Repeated(), list(suite)
            suite.runs = runs(tests, result)
        return run(suite, result, debug)

    unittest.TestSuite.run = run_repeatedly


def _is_plain(test: Any) -> bool:
    """Whether its method's name is all that it was made from."""
    return type(test).__init__ is sys.modules["unittest.case"].TestCase.__init__
