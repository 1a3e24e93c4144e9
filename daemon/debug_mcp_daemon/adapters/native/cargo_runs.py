"""What `cargo run` and `cargo test` would start.

Cargo is given a runner that only takes notes, so the arguments, folder and environment of each
program are Cargo's own.
"""

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from debug_mcp_common.errors import BadInput, Refused, did_you_mean
from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.native import cargo, libtest
from debug_mcp_daemon.adapters.native.lookouts import NativeRun
from debug_mcp_daemon.adapters.support import syntax
from debug_mcp_daemon.adapters.support.locate import require
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.adapters.support.series import Run
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.source import lines_or_none

_VERBS = {"run": "run", "r": "run", "test": "test", "t": "test"}
_TAKE_A_VALUE = """-p --package --exclude --bin --example --test --bench -F --features -j --jobs
    --profile --target --target-dir --manifest-path --lockfile-path --color --config -Z -C
    --message-format"""
_SELECTS = re.compile(r"--(lib|bins?|examples?|tests?|bench(es)?|all-targets)(=|$)")
# Among a launch's `args`, these are Cargo's. The rest are the test binary's.
_FOR_CARGO = re.compile(
    r"(-F|--features|-p|--package|--profile|--target|--target-dir|--workspace|--release"
    r"|--all-features|--no-default-features|--no-fail-fast|--offline|--locked|--frozen)(=.*)?"
)
_NOTE_TAKER = """import json, os, sys
with open(sys.argv[1], "a") as notes:
    print(json.dumps([sys.argv[2:], os.getcwd(), dict(os.environ)]), file=notes)
"""


@dataclass
class _Command:
    # Up to the verb: `cargo +nightly`.
    prefix: list[str]
    verb: str
    options: list[str]
    # A test's name, or a program's arguments.
    words: list[str]
    # What follows `--`.
    args: list[str]
    folder: Path

    def argv(self, *more: str) -> list[str]:
        return [*self.prefix, self.verb, *more, *self.options, *self.words, "--", *self.args]


def is_followed(argv: Sequence[str], cwd: Path) -> bool:
    """Whether it is a `cargo run` or a `cargo test` that runs a binary."""
    command = _parse(argv, cwd) if Path(argv[0]).stem == "cargo" else None
    return bool(command and {"--no-run", "--doc", "-h", "--help"}.isdisjoint(command.options))


async def of_command(launch: Launch, resources: SessionResources) -> list[Run]:
    command = _parse([*launch.toolchain, *launch.args], launch.cwd)
    assert command
    if command.verb == "run":
        programs = await _programs(command, launch, resources)
        return [Run(program, origin=Path(crate["src_path"])) for program, crate in programs]
    return await _all_tests(command, launch, resources)


async def of_source(
    launch: Launch, source: Path, manifest: Path, resources: SessionResources
) -> list[Run]:
    """Of a file, a package's folder or a manifest."""
    command = _Command(["cargo"], "test" if launch.test else "run", [], [], [], manifest.parent)
    args = iter(launch.args)
    for arg in args:
        is_cargos = launch.test and _FOR_CARGO.fullmatch(arg)
        (command.options if is_cargos else command.args).append(arg)
        if is_cargos and arg in _TAKE_A_VALUE.split():
            command.options.append(next(args, ""))
    name = (launch.test or "").partition("::")[2]
    if launch.test and not (name or source.suffix == ".rs"):
        return await _all_tests(command, launch, resources)
    package = await _package(manifest, launch, resources)
    if not launch.test:
        if source.suffix == ".rs":
            command.options += _selection(_one_program(package, source))
        [(program, _)] = await _programs(command, launch, resources, source)
        return [Run(replace(program, cwd=launch.cwd))]
    crates = _crates_of(package, source) if source.suffix == ".rs" else []
    if source.suffix == ".rs" and not crates:
        raise BadInput(f"{source.name} belongs to no target of {manifest}.")
    command.options += [word for crate in crates for word in _selection(crate)] or ["--tests"]
    runs, known = await _chosen_tests(command, launch, source, resources)
    features = [it for it in _gates(source, manifest.parent) if it in package.get("features", ())]
    if features and not runs:
        command.options.append(f"--features={','.join(features)}")
        runs, known = await _chosen_tests(command, launch, source, resources)
        resources.note(f"built with {command.options[-1]}, which {source.name} needs")
    if not runs:
        raise no_such_test(name, source, known)
    return runs


def choose(tests: list[libtest.Test], name: str) -> list[str]:
    return [it.name for it in tests if not name or f"::{it.name}::".count(f"::{name}::")]


def no_such_test(name: str, source: Path, known: Sequence[str]) -> BadInput:
    if not name:
        return BadInput(f"No test ran: {source.name} has none.")
    short = [test.rpartition("::")[2] for test in known]
    return BadInput(f"There is no test {name}.{did_you_mean(name, short)}")


async def _all_tests(command: _Command, launch: Launch, resources: SessionResources) -> list[Run]:
    is_default = not (command.words or any(map(_SELECTS.match, command.options)))
    # A doctest's binary has no debug info, and is gone as soon as it has run.
    binaries = replace(command, options=[*command.options, *["--tests"] * is_default])
    programs, runs = await _programs(binaries, launch, resources), list[Run]()
    for program, crate in programs:
        if launch.only and launch.only.suite != crate["src_path"]:
            continue
        program = libtest.narrowed(program, [launch.only.name]) if launch.only else program
        if (tests := await libtest.tests_of(program, resources)) != []:
            run = _run(command, program, crate, tests)
            runs.append(replace(run, origin=Path(crate["src_path"])))
    if is_default and not launch.only and any(crate["doctest"] for _, crate in programs):
        cargo_program, *args = command.argv("--doc", "--quiet")
        program = replace(launch, program=Path(require(cargo_program, launch.env)), args=(*args,))
        program = replace(program, cwd=command.folder)
        runs.append(Run(program, "doctests", is_debugged=False, ran_nothing=libtest.RAN_NOTHING))
    if not runs:
        raise Refused("No test ran: cargo finds none that matches.")
    return runs


async def _chosen_tests(
    command: _Command, launch: Launch, source: Path, resources: SessionResources
) -> tuple[list[Run], list[str]]:
    """Those of this file and name, and the names that there are."""
    name, runs, known = (launch.test or "").partition("::")[2], list[Run](), []
    for program, crate in await _programs(command, launch, resources, source):
        root = Path(crate["src_path"]).resolve()
        if launch.only and launch.only.suite != crate["src_path"]:
            continue
        if (tests := await libtest.tests_of(program, resources)) is None:
            runs += [_run(command, program, crate, None)] * (root == source)
            continue
        known += [test.name for test in tests]
        is_whole = root == source or source.suffix != ".rs"
        own = [test for test in tests if is_whole or _is_in_module(test, source, root)]
        names = choose(own, name) or (choose(tests, name) if name else [])
        if names := [launch.only.name] if launch.only and names else names:
            program = program if len(names) == len(tests) else libtest.narrowed(program, names)
            runs.append(_run(command, program, crate, [it for it in tests if it.name in names]))
    return runs, known


def _run(
    command: _Command, program: Launch, crate: Json, tests: list[libtest.Test] | None
) -> NativeRun:
    run = libtest.run_of(program, crate["src_path"], tests)
    return replace(run, is_vital="--no-fail-fast" not in command.options)


async def _programs(
    command: _Command, launch: Launch, resources: SessionResources, source: Path | None = None
) -> list[tuple[Launch, Json]]:
    """Builds. Gives each program that Cargo would start, with Cargo's account of its target."""
    command = replace(command, prefix=[require(command.prefix[0], launch.env), *command.prefix[1:]])
    _, version = await resources.run([*command.prefix, "-vV"], command.folder, launch.env)
    notes = resources.scratch / "cargo-runs"
    notes.write_text("")
    runner = json.dumps([sys.executable, "-IS", "-c", _NOTE_TAKER, str(notes)], ensure_ascii=False)
    targets = ['"cfg(all())"', *re.findall(r"(?m)^host: (\S+)", version)]
    settings = [f"target.{target}.runner={runner}" for target in targets]
    profile = _profile(command)
    settings += [f"profile.{profile}.debug=true", f'profile.{profile}.strip="none"']
    more = ["--message-format=json-render-diagnostics", *(f"--config={it}" for it in settings)]
    code, said = await resources.run(command.argv(*more), command.folder, launch.env)
    if code:
        headline = f"{source.name} does not build:" if source else f"cargo {command.verb} failed."
        raise cargo.build_failure(headline, [it for it in said.splitlines() if it[:1] != "{"])
    built = [json.loads(line) for line in said.splitlines() if line.startswith('{"reason":')]
    crates = {
        Path(it["executable"]).resolve(): it["target"] for it in built if it.get("executable")
    }
    programs = []
    for (binary, *args), cwd, env in map(json.loads, notes.read_text().splitlines()):
        if "LC_CTYPE" not in launch.env:
            env.pop("LC_CTYPE", None)  # Python's doing
        path = Path(cwd, binary).resolve()
        program = replace(launch, program=path, args=tuple(args), cwd=Path(cwd), env=env)
        programs.append((program, crates[path]))
    if command.verb == "run" and not programs:
        raise Refused("Cargo ran it through its target's own runner, which cannot be followed.")
    return programs


def _parse(argv: Sequence[str], cwd: Path) -> _Command | None:
    command, words = _Command([argv[0]], "", [], [], [], cwd), iter(argv[1:])
    for word in words:
        if word == "--":
            command.args += words
        elif word.startswith("-"):
            value = [next(words, "")] if word in _TAKE_A_VALUE.split() else []
            if not word.startswith("--message-format"):
                command.options += [word, *value]
        elif not command.verb and word.startswith("+"):
            command.prefix.append(word)
        elif not command.verb:
            if word not in _VERBS:
                return None
            command.verb = _VERBS[word]
        elif command.verb == "run":
            command.args += [word, *words]
        else:
            command.words.append(word)
    return command if command.verb else None


def _profile(command: _Command) -> str:
    if named := re.search(r"--profile[= ]([\w-]+)", " ".join(command.options)):
        return named[1]
    if {"--release", "-r"} & set(command.options):
        return "release"
    return "test" if command.verb == "test" else "dev"


async def _package(manifest: Path, launch: Launch, resources: SessionResources) -> Json:
    """Empty for a workspace that is no package itself."""
    argv = [require("cargo", launch.env), "metadata", "--no-deps", "--format-version=1"]
    code, said = await resources.run(argv, manifest.parent, launch.env)
    if code:
        raise cargo.build_failure(f"Cargo cannot read {manifest}:", said.splitlines())
    packages = json.loads(next(it for it in said.splitlines() if it[:1] == "{"))["packages"]
    return next((it for it in packages if Path(it["manifest_path"]).resolve() == manifest), {})


def _crates_of(package: Json, source: Path) -> list[Json]:
    """The target whose root this is, or else those of which it may be a module."""
    crates = [it for it in package.get("targets", ()) if it["kind"] != ["custom-build"]]
    if own := [it for it in crates if Path(it["src_path"]).resolve() == source]:
        return own
    for folder in source.parents:
        if around := [it for it in crates if Path(it["src_path"]).resolve().parent == folder]:
            top = source.relative_to(folder).parts[0].removesuffix(".rs")
            return [it for it in around if top in _modules(Path(it["src_path"]))] or around
    return []


def _one_program(package: Json, source: Path) -> Json:
    crates = [it for it in _crates_of(package, source) if it["kind"] in (["bin"], ["example"])]
    crates = crates or [it for it in package.get("targets", ()) if it["kind"] == ["bin"]]
    if len(crates) != 1:
        listed = ", ".join(crate["src_path"] for crate in crates)
        advice = f"Give one of: {listed}." if crates else "Give a binary's main.rs, or use test."
        raise BadInput(f"Cargo builds {len(crates)} programs for {source.name}. {advice}")
    return crates[0]


def _selection(crate: Json) -> list[str]:
    kind = crate["kind"][0]
    option = f"--{kind}={crate['name']}" if kind in ("bin", "example", "test", "bench") else "--lib"
    return [option, *(f"--features={name}" for name in crate.get("required-features", ()))]


def _is_in_module(test: libtest.Test, source: Path, root: Path) -> bool:
    module = source.parent if source.name == "mod.rs" else source.with_suffix("")
    prefix = "".join(f"{part}::" for part in module.relative_to(root.parent).parts)
    is_written_there = bool(test.file) and source.as_posix().endswith(f"/{test.file.lstrip('/')}")
    return is_written_there or test.name.startswith(prefix)


def _modules(file: Path) -> dict[str, str]:
    """Each that it declares, with its attributes."""
    modules = {}
    for found in syntax.matches(file, "(mod_item name: (_) @name) @item"):
        attributes, node = "", found["item"].prev_named_sibling
        while node and node.type in ("attribute_item", "line_comment"):
            attributes, node = attributes + syntax.text(node), node.prev_named_sibling
        modules[syntax.text(found["name"])] = attributes
    return modules


def _gates(source: Path, package: Path) -> list[str]:
    """The features that this file asks for, and those that the modules above it do."""
    text = "\n".join(lines_or_none(source))
    for module in (source.with_suffix(""), *source.parents):
        if module.parent.is_relative_to(package):
            parents = [module.parent / name for name in ("mod.rs", "lib.rs", "main.rs")]
            for parent in (*parents, module.parent.with_suffix(".rs")):
                text += _modules(parent).get(module.name, "")
    return [*dict.fromkeys(re.findall(r'(?<!not\()feature\s*=\s*"([^"]+)"', text))]
