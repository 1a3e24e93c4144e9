"""The bugs' entries, and the workspace that is made for each."""

import ast
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = Path(os.environ.get("DEBUG_MCP_TEST_TOOLS") or HERE.parents[1] / ".tools").resolve()
PYTEST = [
    "pytest==8.3.5",
    "iniconfig==2.0.0",
    "packaging==24.2",
    "pluggy==1.5.0",
    "exceptiongroup==1.2.2; python_version < '3.11'",
    "tomli==2.0.2; python_version < '3.11'",
]


@dataclass(frozen=True)
class Bug:
    part: str
    id: str
    package: str
    buggy: str
    fixed: str
    python: str
    dependencies: list[str]
    kind: str
    depth: int
    deep: bool
    changed: list[str]  # each is FILE::QUALIFIED_NAME

    @property
    def source(self) -> Path:
        return HERE / self.part / f"test_{self.id.replace('-', '_')}.py"

    @property
    def test(self) -> str:
        functions = (n for n in parse(self.source).body if isinstance(n, ast.FunctionDef))
        [name] = (function.name for function in functions if function.name.startswith("test_"))
        return f"{self.source.name}::{name}"


def load(part: str) -> dict[str, Bug]:
    entries = tomllib.loads((HERE / f"{part}.toml").read_text())["bug"]
    return {entry["id"]: Bug(part, **entry) for entry in entries}


@dataclass(frozen=True)
class Definition:
    first: int
    last: int
    is_function: bool
    code: str


@dataclass(frozen=True)
class Span(Definition):
    file: str
    name: str


def parse(file: Path) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # old releases have bad escapes
        return ast.parse(file.read_bytes())


def definitions(file: Path, wanted: str) -> list[Definition]:
    """The functions or assignments of this qualified name. A property may have several."""

    def search(parent: ast.AST, prefix: str) -> Iterator[Definition]:
        for node in ast.iter_child_nodes(parent):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() if prefix + node.name == wanted:
                    first = min(part.lineno for part in [node, *node.decorator_list])
                    yield Definition(first, node.end_lineno, True, ast.dump(node))
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    yield from search(node, f"{prefix}{node.name}.")
                case ast.Assign(targets=[ast.Name(name), *_]) if prefix + name == wanted:
                    yield Definition(node.lineno, node.end_lineno, False, ast.dump(node))
                case ast.stmt():
                    yield from search(node, prefix)

    return list(search(parse(file), ""))


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]


@contextmanager
def whole_or_absent(folder: Path) -> Iterator[None]:
    """A later run takes any folder that exists for a finished one."""
    try:
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


class Project:
    """One release of a bug's library, laid out as a project with the test beside it."""

    def __init__(self, bug: Bug, keep: Path, version: str) -> None:
        self.bug = bug
        self.root = keep / bug.part / bug.id / version
        base = TOOLS / "pythons" / bug.python / "bin/python"
        if not base.exists():
            sys.exit(f"{base} is missing. .ci/tools/pythons installs it.")
        pins = [*PYTEST, *sorted(bug.dependencies)]
        venv = keep / "venvs" / f"{bug.python}-{digest(pins)}"
        self.python = venv / "bin/python"

        install = ["install", "--quiet", "--no-deps", "--root-user-action=ignore"]
        if not venv.exists():
            with whole_or_absent(venv):
                subprocess.run([base, "-m", "venv", "--without-pip", venv], check=True)
                pip = [base, "-m", "pip", "--python", self.python]
                subprocess.run([*pip, *install, *pins], check=True)
        if not self.root.exists():
            with whole_or_absent(self.root):
                # Some libraries also come with parts compiled, in which no line would run.
                pure = ["--only-binary=:all:", "--platform=any", "--no-compile"]
                release = [*pure, "--target", self.root, f"{bug.package}=={version}"]
                subprocess.run([base, "-m", "pip", *install, *release], check=True)
                shutil.rmtree(self.root / "bin", ignore_errors=True)
                # Keeps pytest from taking the settings of a folder above.
                (self.root / "pytest.ini").write_text("[pytest]\n")
        shutil.copy2(bug.source, self.root)

    @cached_property
    def spans(self) -> list[Span]:
        spans = []
        for file, name in (entry.split("::") for entry in self.bug.changed):
            if not (found := definitions(self.root / file, name)):
                sys.exit(f"{self.root / file} does not define {name}.")
            spans += [Span(**vars(definition), file=file, name=name) for definition in found]
        return spans

    @cached_property
    def files(self) -> list[str]:
        return [file.relative_to(self.root).as_posix() for file in self.root.rglob("*.py")]

    def lines(self) -> int:
        return sum((self.root / file).read_bytes().count(b"\n") for file in self.files)

    def fix_changed(self, file: str, line: int) -> bool:
        """A tail of a path counts only if it fits one file."""
        fitting = [name for name in self.files if f"/{name}".endswith(f"/{file}")]
        if file in fitting:
            fitting = [file]
        return any(fitting == [s.file] and s.first <= line <= s.last for s in self.spans)

    def run(self, *command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.root,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def pytest(self, *options: str, **variables: str) -> subprocess.CompletedProcess[str]:
        return self.run(self.python, "-m", "pytest", self.bug.test, *options, **variables)

    def profile(self) -> dict:
        """What profile_plugin.py saw of the test."""
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder, "profile.json")
            # A rewritten assert would call the library again, to describe the failure.
            options = ["-p", "profile_plugin", "--assert=plain"]
            run = self.pytest(*options, PYTHONPATH=str(HERE), PROFILE_RESULT=str(result))
            if not result.exists():
                sys.exit(f"{self.bug.test} did not run:\n{run.stdout}{run.stderr}")
            return json.loads(result.read_text())
