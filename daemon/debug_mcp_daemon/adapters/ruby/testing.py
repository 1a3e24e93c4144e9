"""From a test's file or folder to a run of minitest or RSpec, as its project would start it."""

import os
import re
from dataclasses import replace
from pathlib import Path

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.adapters.support import locate
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.source import lines_or_none

SCRIPT = Path(__file__).with_name("testing.rb")
_ROOT_MARKS = ("Gemfile", ".rspec", "Rakefile", "*.gemspec")
_PATTERNS = ("*_test.rb", "test_*.rb", "*_spec.rb", "spec_*.rb")
_RAN_NOTHING = re.compile(r"^debug-mcp: no test matches", re.MULTILINE)


def has_tests(folder: Path) -> bool:
    is_a_project = any(any(_root(folder, folder).glob(mark)) for mark in _ROOT_MARKS)
    return (is_a_project or folder.name in ("test", "spec")) and bool(_suites(folder))


async def plan(launch: Launch, resources: SessionResources) -> list[Run]:
    source = locate.existing_program(launch).resolve()
    root, config = _root(source, launch.cwd), dict(launch.adapter_config)
    if not (suites := _suites(source)):
        raise Refused(f"No test ran: {source} has no file named {' or '.join(_PATTERNS)}.")
    if "useBundler" not in config:
        config["useBundler"] = await _is_bundled(root, launch, resources)
    # As Rake's test task has it. Rails would otherwise fork a worker for each processor.
    folders = [root / it for it in ("lib", "test", "spec") if (root / it).is_dir()]
    path = os.pathsep.join(filter(None, [*map(str, folders), launch.env.get("RUBYLIB")]))
    env = {"PARALLEL_WORKERS": "1", **launch.env, "RUBYLIB": path}
    launch = replace(launch, program=SCRIPT, cwd=root, env=env, adapter_config=config)
    # Only RSpec's failures have an address.
    return [
        _run(launch, suite, files)
        for suite, files in suites.items()
        if not launch.only or bool(launch.only.suite) == _is_rspec(files, root)
    ]


def _run(launch: Launch, source: Path, files: list[Path]) -> Run:
    root, name = launch.cwd, (launch.test or "").partition("::")[2]
    if is_rspec := _is_rspec(files, root):
        chosen = [str(source)]
        if name.isdigit():
            chosen, name = [f"{source}:{name}"], ""
    else:
        chosen = [*map(str, files)]
    if only := launch.only:
        chosen, name = ([only.suite], "") if is_rspec else (chosen, only.name)
    stops = "runs" if launch.break_on_exceptions == "none" else "stops"
    args = ("rspec" if is_rspec else "minitest", stops, name, str(len(chosen)), *chosen)
    launch = replace(launch, args=(*args, *launch.args))
    return Run(launch, origin=source, ran_nothing=_RAN_NOTHING)


def _root(source: Path, default: Path) -> Path:
    folders = [it for it in (source, *source.parents) if it.is_dir()]
    for folder in folders:
        if any(any(folder.glob(mark)) for mark in _ROOT_MARKS):
            return folder
        if (folder / ".git").exists():
            break
    return next((it.parent for it in folders[:4] if it.name in ("test", "spec")), default)


def _suites(source: Path) -> dict[Path, list[Path]]:
    """Each file or folder that takes a run of its own, with its test files."""
    if source.is_file():
        return {source: [source]}
    # Of a whole project, and not of the gems that it has vendored.
    folders = [source / it for it in ("test", "spec") if (source / it).is_dir()] or [source]
    found = {it: {file for name in _PATTERNS for file in it.rglob(name)} for it in folders}
    return {folder: sorted(files) for folder, files in found.items() if files}


def _is_rspec(files: list[Path], root: Path) -> bool:
    """minitest has specs too, so a file's name does not tell."""
    helpers = [*root.glob("spec/*helper.rb")] if "spec" in files[0].name else []
    text = "\n".join(line for file in (*files[:5], *helpers) for line in lines_or_none(file))
    if re.search(r"""(?m)^\s*require\W+m(ini|axi)test\b""", text):
        return False
    return "RSpec" in text or files[0].name.endswith("_spec.rb")


async def _is_bundled(root: Path, launch: Launch, resources: SessionResources) -> bool:
    if not ((root / "Gemfile").is_file() and (bundle := locate.on_path("bundle", launch.env))):
        return False
    code, _ = await resources.run([bundle, "check", "--dry-run"], root, launch.env)
    if code:
        resources.note("it runs without Bundler, since `bundle check` fails")
    return code == 0
