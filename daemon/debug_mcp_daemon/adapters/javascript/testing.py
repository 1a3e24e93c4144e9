"""From a test's file or folder to a run of its runner, as its project would start it."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused, did_you_mean
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.javascript import outline
from debug_mcp_daemon.adapters.support.locate import existing_program, nearest
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.source import lines_or_none

NO_BUN = (
    "Bun cannot be debugged: its inspector is WebKit's, which js-debug does not speak. "
    "Run the same code with node, tsx or deno."
)
TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
_TEST_FILE = re.compile(r".*([._-](test|spec)|^test(-.*)?)\.[cm]?[jt]sx?")
_NODES_OPTION = re.compile(r"--(experimental|no|enable|expose|max|conditions|env-file).*")
# What vitest and jest print between a suite's name and its test's.
_BETWEEN = " > | \u203a "
_LOADS = ("-r", "--require", "--import", "--loader", "--experimental-loader")


@dataclass(frozen=True)
class Runner:
    name: str
    # What a test imports it by.
    module: str
    configs: Sequence[str] = ()
    # The options of the project's `test` script that say how tests load, and that take a value.
    options: Sequence[str] = ()


VITEST = Runner(
    "vitest",
    "vitest",
    ("vitest.config.*", "vitest.workspace.*", "vite.config.*"),
    ("-c", "--config", "--environment", "--mode", "--pool"),
)
JEST = Runner("jest", "@jest/globals", ("jest.config.*",), ("-c", "--config", "--env"))
MOCHA = Runner(
    "mocha",
    "mocha",
    (".mocharc*", "test/mocha.opts"),
    (*_LOADS, "--config", "--file", "-u", "--ui", "-t", "--timeout", "-n", "--node-option"),
)
NODE = Runner("node:test", "node:test", options=_LOADS)
_RUNNERS = (VITEST, JEST, MOCHA, NODE)


@dataclass
class TestRun:
    runner: Runner
    cwd: Path
    # None for a folder of node:test's, which Node runs by itself.
    script: Path | None = None
    node_args: list[str] = field(default_factory=list)
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


def has_tests(folder: Path) -> bool:
    return bool(nearest("package.json", folder) and next(_files(folder), None))


def plan(launch: Launch) -> TestRun:
    source, name = existing_program(launch).resolve(), (launch.test or "").partition("::")[2]
    if launch.only:
        source, name = Path(launch.only.suite), ""
    files = [*_files(source)]
    runner = _runner_of(files[0] if files else source)
    run = TestRun(runner, launch.cwd if launch.cwd_is_given else _home(runner, source, launch.cwd))
    _follow_script(run)
    pattern = _pattern(name, source, runner)
    if runner is NODE:
        _under_node(run, source, files)
        run.node_args += [f"--test-name-pattern={pattern}"] if pattern else []
    else:
        run.script = _script(runner, source)
        run.args += ["-g" if runner is MOCHA else "-t", pattern] if pattern else []
    if runner is VITEST:
        run.args = ["run", *run.args, str(source)]
    elif runner is JEST:
        chosen = ["--runTestsByPath", str(source)] if source.is_file() else [_escaped(f"{source}/")]
        run.args += chosen
    elif runner is MOCHA:
        run.args += map(str, files or [source])
    return run


def _files(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
        return
    for entry in sorted(source.iterdir()):
        is_script = re.search(r"\.[cm]?[jt]sx?$", entry.name)
        if entry.is_dir():
            is_foreign = re.fullmatch(r"\..*|node_modules|dist|build|coverage|fixtures", entry.name)
            yield from () if is_foreign or entry.is_symlink() else _files(entry)
        elif _TEST_FILE.fullmatch(entry.name) or (
            is_script and source.name in ("test", "__tests__")
        ):
            yield entry


def _runner_of(file: Path) -> Runner:
    imported = outline.imported_modules(file)
    if "bun:test" in imported:
        raise Refused(NO_BUN)
    if runner := next((it for it in _RUNNERS if it.module in imported), None):
        return runner
    installed = [it for it in _RUNNERS if nearest(f"node_modules/{it.name}", file.parent)]
    for folder in _packages(file):
        package = _package(folder)
        declared = [*package.get("devDependencies", ()), *package.get("dependencies", ())]
        for found in (
            [it for it in _RUNNERS if it is not NODE and _script_words(it, package)],
            [it for it in installed if _is_configured(it, folder)],
            [it for it in _RUNNERS if it.name in declared],
        ):
            if found:
                return found[0]
    if installed:
        return installed[0]
    raise BadInput(
        f"{file.name} does not use node:test, and node_modules has no vitest, jest or mocha. "
        "Install the project's packages, or give its test command as command."
    )


def _home(runner: Runner, source: Path, default: Path) -> Path:
    """A package that says nothing of its tests leaves them to the workspace above it."""
    for folder in (source, *source.parents):
        if _is_configured(runner, folder) or _script_words(runner, _package(folder)):
            return folder
        if (folder / ".git").exists():
            break
    return next(_packages(source), default)


def _packages(source: Path) -> Iterator[Path]:
    return (it for it in (source, *source.parents) if (it / "package.json").is_file())


def _package(folder: Path) -> Json:
    with suppress(ValueError):
        package = json.loads("".join(lines_or_none(folder / "package.json")))
        if isinstance(package, dict):
            return {key: value for key, value in package.items() if isinstance(value, dict)}
    return {}


def _is_configured(runner: Runner, folder: Path) -> bool:
    has_file = folder.is_dir() and any(any(folder.glob(it)) for it in runner.configs)
    return has_file or runner.name in _package(folder)


def _script_words(runner: Runner, package: Json) -> tuple[list[str], list[str]] | None:
    """Of the command in a test script that starts this runner: the words before it, and after."""
    name = "--test" if runner is NODE else rf"(.*/)?_?{runner.name}(\.[cm]?js)?"
    scripts = package.get("scripts", {})
    for key in ("test", "test:unit", "unit"):
        for command in re.split(r"&&|\|\||;", str(scripts.get(key, ""))):
            with suppress(ValueError):
                words = shlex.split(command)
                for at, word in enumerate(words):
                    if re.fullmatch(name, word):
                        return words[:at], words[at + 1 :]
    return None


def _follow_script(run: TestRun) -> None:
    """Takes the variables and options that its tests cannot load without."""
    before, after = _script_words(run.runner, _package(run.cwd)) or ([], [])
    for word in before:
        if found := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", word):
            run.env[found[1]] = re.sub(r"\$\{?\w+\}?", "", found[2])
    for_node = before[before.index("node") + 1 :] if "node" in before else []
    for_node += after if run.runner is NODE else []
    run.node_args += [*filter(_NODES_OPTION.fullmatch, for_node), *_options(for_node, _LOADS[:4])]
    if run.runner is not NODE:
        run.args += _options(after, run.runner.options)
        run.args += [word for word in after if word in ("--globals", "--exit")]


def _options(words: list[str], names: Sequence[str]) -> Iterator[str]:
    for at, word in enumerate(words):
        if word.partition("=")[0] in names:
            yield from words[at : at + (1 if "=" in word else 2)]


def _script(runner: Runner, source: Path) -> Path:
    folder = nearest(f"node_modules/{runner.name}", source)
    with suppress(ValueError, KeyError, TypeError):
        if folder:
            scripts = json.loads("".join(lines_or_none(folder / "package.json")))["bin"]
            return (
                folder / (scripts if isinstance(scripts, str) else scripts[runner.name])
            ).resolve()
    raise Refused(
        f"{source.name} is run by {runner.name}, which node_modules lacks. "
        "Install the project's packages."
    )


def _under_node(run: TestRun, source: Path, files: list[Path]) -> None:
    if not any(word.startswith(_LOADS) for word in run.node_args):
        run.node_args += loader_for(files[0])
    run.node_args.append("--test-reporter=spec")
    if source.is_file():
        run.script = source
    else:
        run.node_args += ["--test", "--test-concurrency=1"]
        run.args += map(str, files)


def loader_for(program: Path) -> list[str]:
    has_tsx = program.suffix in TYPESCRIPT and nearest("node_modules/tsx", program.parent)
    return ["--import", "tsx"] if has_tsx else []


def _pattern(name: str, source: Path, runner: Runner) -> str | None:
    """A name may be a suite's, and may begin with those of the suites around it."""
    if not name:
        return None
    titles = dict(outline.test_names(source)) if source.is_file() else {}
    # A name that the file computes may be any.
    if titles and None not in titles and not name.endswith(tuple(map(str, titles))):
        guess = did_you_mean(name, [*map(str, titles)])
        raise BadInput(f"{source.name} has no test {name!r}.{guess}")
    parts = [_escaped(part) for part in re.split(_BETWEEN, name)]
    if runner is NODE:
        return f"^{f'({_BETWEEN})'.join(parts)}$|^{parts[-1]}$"
    is_suite = any(title and name.endswith(title) and it for title, it in titles.items())
    return f"(^| ){f'({_BETWEEN}| )'.join(parts)}{'( |$)' if is_suite else '$'}"


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)
