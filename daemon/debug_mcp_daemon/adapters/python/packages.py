"""The folder from which a package's owner runs its tests."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_PACKAGE_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py", "Pipfile")
# Each file that pytest reads, and what it must hold to count.
_PYTEST_CONFIGS = {
    **dict.fromkeys(("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"), ""),
    "pyproject.toml": r"(?m)^\[tool\.pytest",
    "tox.ini": r"(?m)^\[pytest\]",
    "setup.cfg": r"(?m)^\[tool:pytest\]",
}


def package_of(test: Path, folders: Sequence[Path]) -> Path | None:
    """The nearest one. But one configuration of pytest may serve several, from above them."""
    places = [each for each in (test, *test.parents) if any(map(each.is_relative_to, folders))]
    own = (at for at, place in enumerate(places) if _configures_pytest(place) or _has_env(place))
    above = places[next(own, 0) :]
    packages = [place for place in above if any((place / n).is_file() for n in _PACKAGE_FILES)]
    return next(iter(packages or filter(_has_env, places)), None)


def text_of(file: Path) -> str | None:
    with suppress(OSError):
        if file.is_file():
            with file.open(encoding="utf-8", errors="replace") as opened:
                return opened.read(1 << 20)
    return None


def _has_env(place: Path) -> bool:
    return (place / ".venv").is_dir()


def _configures_pytest(place: Path) -> bool:
    return any(
        (text := text_of(place / name)) is not None and re.search(pattern, text)
        for name, pattern in _PYTEST_CONFIGS.items()
    )
