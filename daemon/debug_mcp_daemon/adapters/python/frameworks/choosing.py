"""Which runner a project uses for `test=`, and how that is told what to run."""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import sys
from pathlib import Path
from typing import Any, Callable

NO_TEST_RAN = 5
_CONFIGS = "pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml tox.ini setup.cfg"


def run(test: str, args: list[str], watcher: Any, run_script: Callable[[str], object]) -> Any:
    """Gives the exit status."""
    file, *names = test.split("::")
    path, has_pytest = Path(file), _is_installed("pytest")
    try:
        if (manage := _manage_py(path)) and not (has_pytest and _is_for_pytest(path)):
            _run_django(manage, path, names, args, run_script)
        elif has_pytest:
            _run_pytest(test, path, args)
        elif _holds_only_doctests(path):
            _run_doctest(path, names)
        else:
            _run_unittest(path, names, args)
    except SystemExit as end:
        if end.code and end.code != NO_TEST_RAN:
            return end.code
    if not (watcher.found_a_test or has_pytest or manage):
        print(f"{sys.executable} has no pytest.")
    return 0 if watcher.found_a_test else NO_TEST_RAN


def _run_pytest(test: str, path: Path, args: list[str]) -> None:
    options = ["-q", "--tb=short"]
    if _holds_only_doctests(path):
        options += ["--doctest-modules", f"--doctest-glob={path.name}"][
            : 1 + (path.suffix != ".py")
        ]
    sys.argv[:] = ["pytest", *options, test, *args]
    sys.exit(int(importlib.import_module("pytest").main(sys.argv[1:])))


def _run_unittest(path: Path, names: list[str], args: list[str]) -> None:
    if path.is_dir():
        root = _import_root(path / "test.py")
        selection = ["discover", "-s", str(path), "-t", str(root)]
    else:
        selection = [".".join([_imported(path).__name__, *names])]
    importlib.import_module("unittest").main(None, argv=["unittest", *selection, *args])


def _run_doctest(path: Path, names: list[str]) -> None:
    doctest = importlib.import_module("doctest")
    if path.suffix != ".py":
        sys.exit(bool(doctest.testfile(str(path), module_relative=False).failed))
    runner, wanted = doctest.DocTestRunner(), "." + ".".join(names)
    for test in doctest.DocTestFinder().find(_imported(path)):
        if not names or f".{test.name}".endswith(wanted):
            runner.run(test)
    sys.exit(bool(runner.summarize().failed))


def _run_django(
    manage: Path, path: Path, names: list[str], args: list[str], run_script: Callable[[str], object]
) -> None:
    # A project may put a folder of applications on the path, and name them from there.
    root = _import_root(path / "test.py" if path.is_dir() else path)
    is_on_path = re.search(rf"sys\.path.*\b{re.escape(root.name)}\b", _settings_text(manage))
    base = root if is_on_path and manage.parent in root.parents else manage.parent
    label = str(path) if path.is_dir() else ".".join([_module_name(path, base), *names])
    sys.argv[1:] = ["test", label, *args]
    run_script(str(manage))


def _settings_text(manage: Path) -> str:
    patterns = ("settings.py", "*/settings.py", "*/settings/*.py")
    files = [manage, *(file for pattern in patterns for file in manage.parent.glob(pattern))]
    return "\n".join(map(_text, files))


def _manage_py(path: Path) -> Path | None:
    for folder in _folders_above(path):
        if "django" in _text(folder / "manage.py").lower() and _is_installed("django"):
            return folder / "manage.py"
    return None


def _is_for_pytest(path: Path) -> bool:
    """In a Django project, pytest can run a test only if something sets Django up for it."""
    folders = _folders_above(path)
    configs = "".join(_text(folder / name) for folder in folders for name in _CONFIGS.split())
    has_settings = re.search(r"(?m)^\s*DJANGO_SETTINGS_MODULE\s*=|--ds\b", configs)
    if _is_installed("pytest_django") and (has_settings or "DJANGO_SETTINGS_MODULE" in os.environ):
        return True
    if any("django" in _text(folder / "conftest.py").lower() for folder in folders):
        return True
    # Django's runner would not see these.
    return bool(re.search(r"(?m)^(async )?def test|^class Test\w*:", _text(path)))


def _holds_only_doctests(path: Path) -> bool:
    text = _text(path)
    has_tests = re.search(r"(?m)^\s*(async )?def (test|load_tests)|^class .*Test", text)
    return ">>> " in text and not (path.suffix == ".py" and has_tests)


def _imported(path: Path) -> Any:
    """Here, so that a failing import stops where it fails."""
    sys.path.insert(0, str(root := _import_root(path)))
    return importlib.import_module(_module_name(path, root))


def _import_root(file: Path) -> Path:
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


def _module_name(file: Path, root: Path) -> str:
    parts = file.relative_to(root).with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)


def _folders_above(path: Path) -> list[Path]:
    """As far as the repository's root."""
    folders = [path, *path.parents]
    roots = (index for index, folder in enumerate(folders) if os.path.exists(folder / ".git"))
    return folders[: next(roots, len(folders)) + 1]


def _is_installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if os.path.isfile(file) else ""
