"""pytest knows which exceptions are failures: not a skip, an xfail or one in `pytest.raises`."""

from __future__ import annotations

import importlib
import sys
from typing import Any, Iterator

# What switches off each plugin that would take the tests, or their output, from the debugger.
_SWITCHES = {"pytest_cov": "--no-cov", "xdist": "-n0", "timeout": "--timeout=0", "capture": "-s"}


def hook(config: Any, watcher: Any) -> None:
    theirs = config._prepareconfig

    def prepare(args: Any = None, plugins: Any = None, *rest: Any, **options: Any) -> Any:
        if not watcher.is_in_a_test:
            if watcher.recorder:
                importlib.import_module("_pytest.assertion.rewrite")  # 9.2 has yet to
                watcher.recorder.follow_pytest()
            plugins = [*(plugins or ()), _plugin(watcher)]
        return theirs(args, plugins, *rest, **options)

    config._prepareconfig = prepare


def _plugin(watcher: Any) -> object:
    pytest = importlib.import_module("pytest")
    # By test: whether each failure had a stop.
    shown: dict[str, bool] = {}
    unexplained: list[Any] = []
    ran: list[bool] = []

    def fail(node: Any, name: str, error: BaseException) -> None:
        file = str(getattr(node, "path", None) or node.fspath)
        name = name or file
        error = (getattr(error, "failures", None) or [error])[0] if _is_doctests(error) else error
        if _is_doctests(error):
            example: Any = error
            outcome = example.got if hasattr(example, "got") else example.exc_info[1]
            has_stopped = watcher.fail_example(name, file, example.test, example.example, outcome)
        else:
            line = node.reportinfo()[1] if isinstance(node, pytest.Item) else 0
            place = watcher.place(file, max(line or 0, 0) + 1, node.name)
            has_stopped = watcher.fail(name, file, error, place)
        shown[name] = has_stopped and shown.get(name, True)

    class Plugin:
        def pytest_load_initial_conftests(
            self, early_config: Any, args: list[str]
        ) -> Iterator[None]:
            plugins, parsed = early_config.pluginmanager, early_config.known_args_namespace
            end = args.index("--") if "--" in args else len(args)
            args[end:end] = [flag for name, flag in _SWITCHES.items() if plugins.hasplugin(name)]
            if getattr(parsed, "capture", "no") != "no":  # a test that reads its input still fails
                stdin, sys.stdin = sys.stdin, sys.modules["_pytest.capture"].DontReadFromInput()
                early_config.add_cleanup(lambda: setattr(sys, "stdin", stdin))
            # These start in this very hook, from the arguments as first parsed.
            parsed.cov_source, parsed.capture = [], "no"
            yield

        def pytest_sessionstart(self, session: Any) -> None:
            watcher.enter_tests(True)
            if watcher.only:
                session.config.args[:] = [watcher.only[0]]
                session.config.option.pyargs = False

        def pytest_collection_modifyitems(self, items: list[Any]) -> None:
            if watcher.only:
                items[:] = [item for item in items if item.nodeid == watcher.only[1]]

        def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
            error = call.excinfo.value
            if isinstance(error, pytest.Collector.CollectError):
                error = error.__cause__ or error
            elif words := getattr(report.longrepr, "errorstring", None):
                error = watcher.verdict(type(error).__name__, words.partition("\n")[0])
            if report.failed and not _will_be_retried(node):
                fail(node, report.nodeid, error)

        def pytest_runtest_logstart(self, nodeid: str) -> None:
            watcher.begin(nodeid)

        def pytest_runtest_logreport(self, report: Any) -> None:
            ran[:] = [True] if report.when == "call" and not report.skipped else ran
            unexplained.extend([report] if report.failed else [])

        def pytest_runtest_protocol(self, item: Any) -> bool | None:
            """All runs but the last, which is pytest's own."""
            self.item = item
            return _repeat(item, watcher) if watcher.repeat > 1 else None

        def pytest_runtest_logfinish(self, nodeid: str) -> None:
            if unexplained and nodeid not in shown:  # as when a strict xfail passes
                fail(self.item, nodeid, watcher.verdict("Failed", unexplained[0].longreprtext))
            unexplained.clear()
            watcher.end(nodeid)

        def pytest_sessionfinish(self, session: Any) -> None:
            if watcher.plan["tests"] and all(shown.values()):
                session.config.option.tbstyle = "no"  # each was seen as it happened
            watcher.conclude(bool(ran or unexplained or shown))

        def pytest_unconfigure(self) -> None:
            watcher.enter_tests(False)

    pytest.hookimpl(hookwrapper=True, tryfirst=True)(Plugin.pytest_load_initial_conftests)
    pytest.hookimpl(tryfirst=True)(Plugin.pytest_runtest_protocol)
    return Plugin()


def _is_doctests(error: BaseException) -> bool:
    names = ("DocTestFailure", "UnexpectedException", "MultipleDoctestFailures")
    return type(error).__name__ in names and type(error).__module__.endswith("doctest")


def _will_be_retried(node: Any) -> bool:
    """If the retry does not come after all, the test's report still makes a stop."""
    plugin: Any = sys.modules.get("pytest_rerunfailures")
    attempt = getattr(node, "execution_count", None)
    return bool(plugin and attempt and attempt <= (plugin.get_reruns_count(node) or 0))


def _repeat(item: Any, watcher: Any) -> bool | None:
    """True if a run has failed. Only that one is reported."""
    runner = importlib.import_module("_pytest.runner")
    for _ in range(watcher.repeat - 1):
        watcher.begin(item.nodeid)
        # Its parent as the next item keeps the fixtures of wider scopes.
        reports = runner.runtestprotocol(item, log=False, nextitem=item.parent)
        watcher.end(item.nodeid)
        if any(report.failed for report in reports):
            for report in reports:
                item.ihook.pytest_runtest_logreport(report=report)
            return True
        if item.cls:  # each run gets an instance of its own
            vars(item).pop("_instance", None)
            item._obj = None
    return None
