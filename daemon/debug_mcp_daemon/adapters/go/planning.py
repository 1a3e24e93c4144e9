"""From a file, a folder or a `go` command line to the packages that Delve builds and runs."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused, did_you_mean
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.go import commands
from debug_mcp_daemon.adapters.go.commands import GoCommand
from debug_mcp_daemon.adapters.support import locate, syntax
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.source import lines_or_none

MAX_TAG_SETS = 16
_RAN_NOTHING = re.compile(r"^testing: warning: no tests to run", re.MULTILINE)
# A time limit would end a paused test, and the rest would hide lines or variables from Delve.
_LEFT_OUT = re.compile(r"-(test\.(timeout|json|v|coverprofile)|cover\w*|trimpath|gcflags)(=.*)?")
_LISTED = "Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles,Error"


async def plan(launch: Launch, resources: SessionResources) -> list[Run]:
    go = _Go(launch, resources)
    if launch.toolchain:
        command = commands.parse([*launch.toolchain, *launch.args], launch.cwd)
        assert command
        command.build_flags[:0] = _configured_flags(launch)
        return await go.tests(command) if command.is_test else [await go.program(command)]
    source = locate.existing_program(launch).resolve()
    folder = source if source.is_dir() else source.parent
    command = GoCommand(bool(launch.test), folder, _configured_flags(launch), ["."])
    if not launch.test:
        is_whole = source == folder or (locate.nearest("go.mod", folder) and _mains(folder) == 1)
        config = launch.adapter_config | _building(folder, command.build_flags)
        return [Run(replace(launch, program=folder if is_whole else source, adapter_config=config))]
    commands.take_test_words(command, list(launch.args))
    name = launch.test.partition("::")[2]
    if source != folder:
        await go.add_tags_for(source, command)
    elif not any(folder.glob("*_test.go")):
        command.packages = ["./..."]
    if name or source.name.endswith("_test.go"):
        files = [source] if source != folder else [*folder.glob("*_test.go")]
        command.args[:0] = _selection(name, files, source.name)
    return await go.tests(command)


class _Go:
    def __init__(self, launch: Launch, resources: SessionResources) -> None:
        self._launch, self._resources = launch, resources
        self._program = locate.require("go", launch.env)

    async def program(self, command: GoCommand) -> Run:
        packages = await self._list(command)
        if len(packages) != 1:
            raise BadInput(f"go run needs one package, and this is {len(packages)}.")
        folder = Path(packages[0]["Dir"]).resolve()
        config = self._config(command, packages[0])
        launch = replace(self._launch, cwd=command.folder, args=tuple(command.args))
        return Run(
            replace(launch, program=config.pop("program"), adapter_config=config), "", folder
        )

    async def tests(self, command: GoCommand) -> list[Run]:
        only, runs = self._launch.only, []
        args = [arg for arg in command.args if not _LEFT_OUT.fullmatch(arg)]
        args = ["-test.v", "-test.paniconexit0", *args]
        if only:  # of two flags the last counts, but none does after a word that is no flag
            index = next((i for i, arg in enumerate(args) if not arg.startswith("-test.")), None)
            args.insert(len(args) if index is None else index, _exactly(only.name.split("/")))
        tools = Path((await self._ask(command, "env", "GOROOT")).strip().splitlines()[-1], "bin")
        for package in await self._list(command):
            folder = Path(package["Dir"]).resolve()
            has_tests = package.get("TestGoFiles") or package.get("XTestGoFiles")
            if has_tests and (not only or only.suite == str(folder)):
                path = os.pathsep.join([str(tools), self._launch.env.get("PATH", os.defpath)])
                config = self._config(command, package)
                launch = replace(
                    self._launch,
                    program=config.pop("program"),
                    test=str(folder),
                    args=tuple(args),
                    cwd=Path(config.pop("cwd", folder)),
                    env={**self._launch.env, "PATH": path},
                    adapter_config=config,
                )
                is_vital = "-test.failfast" in args
                runs.append(Run(launch, str(folder), folder, True, _RAN_NOTHING, None, is_vital))
        if not runs:
            where = " ".join(command.packages) or "."
            raise Refused(f"No test ran: go finds no test files for {where} in {command.folder}.")
        return runs

    async def add_tags_for(self, file: Path, command: GoCommand) -> None:
        """The fewest with which its `//go:build` line lets it be built."""
        constraint = next((it for it in lines_or_none(file) if it.startswith("//go:build ")), "")
        if not constraint:
            return
        given = await self._ask(
            command, "list", *command.build_flags, "-f={{context.BuildTags}}", "unsafe"
        )
        tags = given.strip().splitlines()[-1].strip("[]").split()
        platforms = re.split(r"[/\s]", await self._ask(command, "tool", "dist", "list"))
        named = re.findall(r"(?<![!\w.])[\w.]+", constraint.removeprefix("//go:build"))
        for added in islice(_subsets([it for it in named if it not in platforms]), MAX_TAG_SETS):
            flags = [*command.build_flags, f"-tags={','.join([*tags, *added])}"]
            packages = await self._list(replace(command, build_flags=flags), is_strict=False)
            if not any(file.name in package.get("IgnoredGoFiles", ()) for package in packages):
                command.build_flags = flags
                if added:
                    self._resources.note(f"built with {flags[-1]}, which {file.name} needs")
                return
        raise Refused(f"No test ran: {file.name} is not built here, because of `{constraint}`.")

    def _config(self, command: GoCommand, package: Json) -> Json:
        """Delve takes one package or file, so further files go among its flags."""
        folder, flags = Path(package["Dir"]).resolve(), command.build_flags
        files = [str(folder / Path(it).name) for it in command.packages if it.endswith(".go")]
        config = self._launch.adapter_config | _building(command.folder, [*flags, *files[:-1]])
        return config | {"program": Path(files[-1]) if files else folder}

    async def _list(self, command: GoCommand, is_strict: bool = True) -> list[Json]:
        flags = [flag for flag in command.build_flags if not flag.startswith("-vet")]
        said = await self._ask(command, "list", "-e", f"-json={_LISTED}", *flags, *command.packages)
        packages = [json.loads(it) for it in re.findall(r"(?ms)^\{$.*?^\}$", said)]
        for package in packages:
            if is_strict and (error := package.get("Error")):
                raise Refused(f"go cannot build it: {error['Err']}")
        return packages

    async def _ask(self, command: GoCommand, verb: str, *words: str) -> str:
        folder = command.folder.resolve()
        argv = [self._program, verb, *["-buildvcs=false"] * (verb == "list"), *words]
        code, said = await self._resources.run(argv, folder, self._launch.env)
        if code:
            raise Refused(f"go {verb} failed: {said.strip()[-1000:]}")
        return said


def _configured_flags(launch: Launch) -> list[str]:
    flags = launch.adapter_config.get("buildFlags") or []
    try:
        return shlex.split(flags) if isinstance(flags, str) else [*map(str, flags)]
    except (ValueError, TypeError):
        raise BadInput("buildFlags must be a list of words, or a line of them.") from None


def _building(folder: Path, flags: Sequence[str]) -> Json:
    kept = [flag for flag in flags if not _LEFT_OUT.fullmatch(flag)]
    kept = [re.sub(r"(?<=[= ])-[sw](?= |$)", "", it) if "-ldflags" in it else it for it in kept]
    # The stamp is no use here, and fails in a checkout that another user owns.
    flags = ["-buildvcs=false", "-trimpath=false", *kept]
    return {"dlvCwd": str(folder.resolve()), "buildFlags": flags}


def _selection(name: str, files: list[Path], where: str) -> list[str]:
    declared = [function for file in files for function in _functions(file)]
    tests = [it for it in declared if re.match(r"(Test|Example|Fuzz)(?![a-z]|Main$)", it)]
    first, *rows = name.replace(" ", "_").split("/")
    if first.startswith("Benchmark") and first in declared:
        return ["-test.run=^$", _exactly([first, *rows]).replace("run", "bench", 1)]
    if first and files and first not in tests:
        raise BadInput(f"{where} has no test {first}.{did_you_mean(first, tests)}")
    if not (first or tests):
        raise Refused(f"No test ran: {where} has none.")
    return [_exactly([first, *rows]) if first else f"-test.run=^({'|'.join(tests)})$"]


def _exactly(levels: Sequence[str]) -> str:
    quoted = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", level) for level in levels)
    return "-test.run=" + "/".join(f"^{level}$" for level in quoted)


def _subsets(items: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for size in range(len(items) + 1):
        yield from combinations(items, size)


def _mains(folder: Path) -> int:
    return sum("main" in _functions(file) for file in folder.glob("*.go"))


def _functions(file: Path) -> list[str]:
    declared = syntax.matches(file, "(function_declaration name: (_) @name)")
    return [syntax.text(found["name"]) for found in declared]
