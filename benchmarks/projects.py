"""Checks that `test=` agrees with the test runner on published projects, each with a seeded bug.

    benchmarks/run projects [NAME ...]

A project of projects.toml is fetched into a scratch workspace, and its runner runs it as published
and again with the bug. `test=` must then stop at just the tests that the runner fails, with the
runner's message. The exit code is 1 if any does not.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from measuring import print_table, scratch_sandbox, timed

from support import agreement, debuggers, python_runners

DEBIAN_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclass
class Project:
    name: str
    version: str
    # One of `SOURCES`, and the project's name there.
    source: str
    package: str
    # A file, a text in it, and what its first occurrence becomes.
    bug: list[str]
    # A function of tests/support/agreement.py or python_runners.py, and its arguments.
    runner: list[str]
    # The arguments of `start_debugging`. Paths start in the project's folder.
    start: dict
    # Shell lines that make it ready, and those that must also follow a change of its source.
    prepare: list[str] = field(default_factory=list)
    build: list[str] = field(default_factory=list)


def run(*argv, cwd, env=None):
    done = subprocess.run(argv, cwd=cwd, env=env, capture_output=True, errors="replace")
    if done.returncode:
        sys.exit(
            f"{shlex.join(map(str, argv))} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
        )
    return done.stdout


def from_go(project, scratch):
    said = run(
        "go", "mod", "download", "-json", f"{project.package}@{project.version}", cwd=scratch
    )
    return json.loads(said)["Dir"]


def from_crates(project, scratch):
    run("cargo", "init", "--name=fetch", "--vcs=none", cwd=scratch)
    run("cargo", "add", f"{project.package}@={project.version}", cwd=scratch)
    packages = json.loads(run("cargo", "metadata", "--format-version=1", cwd=scratch))["packages"]
    return next(
        Path(it["manifest_path"]).parent for it in packages if it["name"] == project.package
    )


def from_debian(project, scratch):
    """The makers' own archive, from the mirror that apt is set to. Debian 12 has these versions."""
    mirrors = run("apt-get", "indextargets", "--format=$(REPO_URI)", cwd=scratch).split()
    mirror = next(it for it in mirrors if it.endswith("/debian/"))
    (scratch / "lists/partial").mkdir(parents=True)
    (scratch / "a.list").write_text(f"deb-src [signed-by={DEBIAN_KEYS}] {mirror} bookworm main\n")
    folders = {"Etc::SourceList": "a.list", "Etc::SourceParts": "no", "State::Lists": "lists"}
    apt = ["apt-get", *(f"-oDir::{key}={scratch / it}" for key, it in folders.items())]
    apt.append(f"-oDir::Cache={scratch}")
    run(*apt, "update", cwd=scratch)
    run(*apt, "source", "--download-only", "--tar-only", project.package, cwd=scratch)
    with tarfile.open(scratch / f"{project.package}_{project.version}.orig.tar.gz") as archive:
        archive.extractall(scratch / "source", filter="data")
    return next((scratch / "source").iterdir())


def from_conda_gem(project, scratch):
    create = [
        "micromamba",
        "create",
        "-qy",
        "--no-deps",
        "-c",
        "conda-forge",
        "-p",
        scratch / "env",
    ]
    run(*create, f"rb-{project.package}={project.version}", cwd=scratch)
    return next(scratch.glob(f"env/**/gems/{project.package}-{project.version}"))


def from_pypi(project, scratch):
    """The source release, since that holds the tests."""
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", project.package]
    run(*pip, f"{project.package}=={project.version}", cwd=scratch)
    with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
        archive.extractall(scratch / "source", filter="data")
    return next((scratch / "source").iterdir())


SOURCES = {
    "go": from_go,
    "crates": from_crates,
    "debian": from_debian,
    "conda-gem": from_conda_gem,
    "pypi": from_pypi,
}


def equip(sandbox):
    """The toolchains keep their own homes, where their settings and downloads are."""
    debuggers.equip(sandbox)
    home = Path.home()
    own = {"CARGO_HOME": str(home / ".cargo"), "GOPATH": str(home / "go")}
    hidden = ("XDG_", "DEBUG_MCP_", "VIRTUAL_ENV")
    inherited = {name: it for name, it in os.environ.items() if not name.startswith(hidden)}
    for config in (home / ".config/pip/pip.conf", home / ".pip/pip.conf"):
        own |= {"PIP_CONFIG_FILE": str(config)} if config.exists() else {}
    sandbox.env = own | inherited | debuggers.with_rspec(sandbox.env)


def check(project, sandbox):
    """Its row of the table, and each disagreement."""
    equip(sandbox)
    (scratch := sandbox.directory / "fetched").mkdir()
    folder = sandbox.workspace / project.name
    shutil.copytree(SOURCES[project.source](project, scratch), folder)
    run("chmod", "-R", "u+w", ".", cwd=folder)

    def shell(lines):
        for line in lines:
            run("sh", "-c", line, cwd=folder, env=sandbox.env)

    def verdicts():
        shell(project.build)
        runner, *args = project.runner
        runners = python_runners if project.source == "pypi" else agreement
        return getattr(runners, runner)(folder, sandbox.env, *args)

    shell(project.prepare)
    published = verdicts()
    file, old, new = project.bug
    text = (folder / file).read_text()
    assert old in text, f"{file} lacks {old!r}"
    (folder / file).write_text(text.replace(old, new, 1))
    failed = verdicts()

    agent = sandbox.agent(format="json")
    test = project.start.get("test")
    start = project.start | ({"test": f"{project.name}/{test}"} if test else {"cwd": project.name})
    took, (stops, end) = timed(lambda: agreement.failures(agent, **start))
    problems = agreement.disagreements(stops, end, failed)
    problems += [] if failed.keys() - published.keys() else ["the bug fails no test"]
    stopped = {stop["exception"].get("test") for stop in stops}
    row = [f"{project.name} {project.version}", project.runner[0].replace("_", " ")]
    row += [len(published), len(failed), len(stopped), "no" if problems else "yes", took / 1000]
    return row, problems


def main(names):
    entries = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    if unknown := set(names) - entries.keys():
        sys.exit(f"No project {', '.join(unknown)}. There are: {', '.join(entries)}.")
    rows, all_agree = [], True
    for name in names or entries:
        with scratch_sandbox() as sandbox:
            row, problems = check(Project(name, **entries[name]), sandbox)
        print(f"{name}: {'; '.join(problems)[:3000] or 'agrees'}", flush=True)
        rows.append(row)
        all_agree &= not problems
    header = ["Project", "Runner", "Fail as published", "Fail with the bug", "Stopped at"]
    print_table([*header, "Agree", "Seconds"], rows)
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
