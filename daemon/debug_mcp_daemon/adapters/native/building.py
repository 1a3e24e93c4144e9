"""From a source file, a project, a test or a command line to binaries with debug info."""

import shlex
from dataclasses import replace
from pathlib import Path

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.adapters.native import cargo, cargo_runs, cmake, ctest, googletest, libtest
from debug_mcp_daemon.adapters.native.lookouts import NativeRun, WholeProgram
from debug_mcp_daemon.adapters.support import binaries
from debug_mcp_daemon.adapters.support.locate import existing_program, nearest, require
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.model.events import Preparing
from debug_mcp_daemon.source import lines_or_none

C_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")
MANIFEST = "Cargo.toml"
_CTEST_FILE = "CTestTestfile.cmake"


def can_plan(launch: Launch) -> bool:
    if launch.toolchain:
        return Path(launch.toolchain[0]).stem in ("cargo", "ctest")
    if not (path := launch.program):
        return False
    has_ctests = launch.test and any((path / it).is_file() for it in (cmake.PROJECT, _CTEST_FILE))
    is_crate = path.name == MANIFEST or (path / MANIFEST).is_file()
    return bool(has_ctests) or is_crate or path.suffix in (".rs", *C_SUFFIXES)


async def plan(launch: Launch, resources: SessionResources) -> list[Run]:
    if launch.toolchain:
        resources.emit(Preparing("building"))
        if Path(launch.toolchain[0]).stem == "cargo":
            return await cargo_runs.of_command(launch, resources)
        tests = await ctest.listed([*launch.toolchain, *launch.args], launch, resources)
        return ctest.runs_of(tests, launch, resources)
    source = existing_program(launch).resolve()
    if binaries.is_binary(source):
        return (
            await _tests_of(replace(launch, program=source), None, resources) if launch.test else []
        )
    if not can_plan(launch):
        return []
    resources.emit(Preparing("building"))
    is_rust = source.suffix in (".rs", ".toml") or (source / MANIFEST).is_file()
    if is_rust and (manifest := nearest(MANIFEST, source)):
        return await cargo_runs.of_source(launch, source, manifest, resources)
    if source.is_dir():
        return await _ctests_of(source, launch, resources)
    if launch.test and not is_rust and nearest(cmake.PROJECT, source):
        binary = await cmake.build_program(source, launch, resources)
    else:
        binary = await _compile(source, launch, resources)
    launch = replace(launch, program=binary)
    return await _tests_of(launch, source, resources) if launch.test else [Run(launch)]


async def _compile(source: Path, launch: Launch, resources: SessionResources) -> Path:
    if source.suffix == ".rs":
        compiler, flags = "rustc", ["--edition=2021", str(source)]
        flags += ["--test"] if launch.test else []
    else:
        variable, default = ("CC", "cc") if source.suffix == ".c" else ("CXX", "c++")
        compiler, *flags = shlex.split(launch.env.get(variable) or default)
        text = "\n".join(lines_or_none(source))
        libraries = ["-lgtest_main", "-lgtest"] * ("gtest/gtest.h" in text)
        if "gmock/gmock.h" in text:
            libraries = ["-lgmock_main", "-lgmock", "-lgtest"]
        flags += ["-O0", "-pthread", str(source), *libraries, "-lm"]
    binary = resources.scratch / source.stem
    argv = [require(compiler, launch.env), "-g", *flags, "-o", str(binary)]
    code, said = await resources.run(argv, launch.cwd, launch.env)
    if code:
        raise cargo.build_failure(f"{source.name} does not build:", said.splitlines())
    return binary


async def _ctests_of(folder: Path, launch: Launch, resources: SessionResources) -> list[Run]:
    """Of a build folder, or of a project's own."""
    if not (folder / _CTEST_FILE).is_file():
        source, folder = folder, cmake.build_folder(folder)
        await cmake.build(folder, launch, resources)
        below = (folder / source.relative_to(root) for root in source.parents)
        folder = next((it for it in below if (it / _CTEST_FILE).is_file()), folder)
    elif cache := nearest(cmake.CACHE, folder):
        await cmake.build(cache.parent, launch, resources)
    tests = await ctest.listed(["ctest", *launch.args], replace(launch, cwd=folder), resources)
    name = (launch.test or "").partition("::")[2]
    return ctest.runs_of(ctest.named(tests, name) if name else tests, launch, resources)


async def _tests_of(launch: Launch, source: Path | None, resources: SessionResources) -> list[Run]:
    binary, name = existing_program(launch), (launch.test or "").partition("::")[2]
    if (rust_tests := await libtest.tests_of(launch, resources)) is not None:
        names = [launch.only.name] if launch.only else cargo_runs.choose(rust_tests, name)
        if not names:
            raise cargo_runs.no_such_test(name, source or binary, [it.name for it in rust_tests])
        chosen = [test for test in rust_tests if test.name in names]
        return [libtest.run_of(libtest.narrowed(launch, names), binary.name, chosen)]
    tests = []
    if (cache := nearest(cmake.CACHE, binary)) and any(cache.parent.glob(_CTEST_FILE)):
        tests = await ctest.listed(["ctest"], replace(launch, cwd=cache.parent), resources)
    own = [test for test in tests if test.command and Path(test.command[0]).resolve() == binary]
    if googletest.is_one(binary):
        return await _googletests_of(launch, source, own[:1], tests, resources)
    if own:
        chosen_ones = ctest.named(tests, name) if name else ctest.with_fixtures(own, tests)
        return [replace(it, origin=None) for it in ctest.runs_of(chosen_ones, launch, resources)]
    if name:
        raise BadInput(f"{binary.name} is neither GoogleTest's nor CTest's. Pick tests with args.")
    return [_by_its_exit_code(launch, binary.name)]


async def _googletests_of(
    launch: Launch,
    source: Path | None,
    entry: list[ctest.Test],
    tests: list[ctest.Test],
    resources: SessionResources,
) -> list[Run]:
    """All in one process, with the folder, environment and fixtures that CTest gives one."""
    own = launch
    for test in entry:
        own = test.launch(launch)
        given = [arg for arg in own.args if not arg.startswith(("--gtest_filter", "--gtest_also"))]
        own = replace(own, args=(*given, *launch.args))
    if launch.only and "." in launch.only.name:
        own = googletest.narrowed(own, launch.only.name)
    else:
        name = (launch.test or "").partition("::")[2]
        own = await googletest.selected(own, source, name, resources)
    run = googletest.watched(_by_its_exit_code(own, existing_program(own).name))
    return [
        run if test in entry else ctest.run_of(test, test.launch(launch), resources)
        for test in ctest.with_fixtures(entry, tests)
    ] or [run]


def _by_its_exit_code(launch: Launch, name: str) -> NativeRun:
    verdict = ctest.Test(name, [], {}).why_failed
    return NativeRun(launch, name, lookouts=[WholeProgram(name, verdict)])
