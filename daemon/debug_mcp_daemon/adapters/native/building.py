"""From a source file, a Cargo project or one of its tests to a binary with debug info."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

from debug_mcp_daemon import Json
from debug_mcp_daemon.adapters.finding import nearest, require
from debug_mcp_daemon.adapters.stage import Stage
from debug_mcp_daemon.debugging.target import Launch
from debug_mcp_registry.errors import UserError, did_you_mean

CPP_SUFFIXES = (".cc", ".cpp", ".cxx")
MANIFEST = "Cargo.toml"
ERROR_LINES = 20


def is_buildable(path: Path) -> bool:
    is_crate = path.name == MANIFEST or (path / MANIFEST).is_file()
    return is_crate or path.suffix in (".c", ".rs", *CPP_SUFFIXES)


async def build(launch: Launch, source: Path, stage: Stage) -> Launch:
    """The same launch, of the binary."""
    stage.session.starting = "building"
    is_c = source.suffix in (".c", *CPP_SUFFIXES)
    if is_c and launch.test:
        raise UserError("C and C++ tests have no common runner. Give program and args.")
    if not is_c and (manifest := nearest(MANIFEST, source)):
        launch = replace(launch, program=await _cargo(launch, source, manifest, stage))
    else:
        if is_c:
            variable, default = ("CC", "cc") if source.suffix == ".c" else ("CXX", "c++")
            compiler, *flags = shlex.split(launch.env.get(variable) or default)
            flags += ["-O0", "-pthread", str(source), "-lm"]
        else:
            compiler, flags = "rustc", ["--edition=2021", str(source)]
            flags += ["--test"] if launch.test else []
        binary = stage.scratch / source.stem
        argv = [require(compiler, launch.env), "-g", *flags, "-o", str(binary)]
        code, said = await stage.run(argv, launch.cwd, launch.env)
        if code:
            raise _does_not_build(source, said.splitlines())
        launch = replace(launch, program=binary)
    return await _pick_tests(launch, stage) if launch.test else launch


async def _cargo(launch: Launch, source: Path, manifest: Path, stage: Stage) -> Path:
    command = ["test", "--no-run"] if launch.test else ["build"]
    if source.parent.name == "examples":
        command.append("--examples")
    argv = [
        require("cargo", launch.env),
        *command,
        "-q",
        "--message-format=json-render-diagnostics",
    ]
    code, said = await stage.run(argv, manifest.parent, launch.env)
    lines = said.splitlines()
    if code:
        raise _does_not_build(source, [line for line in lines if not line.startswith("{")])
    messages = [json.loads(line) for line in lines if line.startswith('{"reason":')]
    built = [
        m for m in messages if m.get("executable") and m["profile"]["test"] == bool(launch.test)
    ]
    if source.suffix == ".rs":
        # A crate's root is its own binary; any other module most likely belongs to the library.
        around = [m for m in built if source.is_relative_to(_root(m).parent)]
        library = [m for m in around if _root(m).name == "lib.rs"]
        built = [m for m in built if _root(m) == source] or library or around
    if len(built) != 1:
        roots = ", ".join(str(_root(m)) for m in built)
        advice = f"Give one of: {roots}." if built else "Give a binary's main.rs, or use test."
        raise UserError(f"Cargo builds {len(built)} programs for {source.name}. {advice}")
    return Path(built[0]["executable"])


def _root(artifact: Json) -> Path:
    return Path(artifact["target"]["src_path"]).resolve()


async def _pick_tests(launch: Launch, stage: Stage) -> Launch:
    # Without --nocapture, what a test prints would be held back until it ends.
    args = ["--nocapture", "--test-threads=1", *launch.args]
    if name := (launch.test or "").partition("::")[2]:
        _, said = await stage.run([str(launch.program), "--list"], launch.cwd, launch.env)
        tests = [
            line.removesuffix(": test") for line in said.splitlines() if line.endswith(": test")
        ]
        chosen = [test for test in tests if test == name or test.endswith(f"::{name}")]
        if not chosen:
            short = [test.rpartition("::")[2] for test in tests]
            raise UserError(f"There is no test {name}.{did_you_mean(name, short)}")
        args += ["--exact", *chosen]
    return replace(launch, args=tuple(args))


def _does_not_build(source: Path, lines: list[str]) -> UserError:
    first = next((index for index, line in enumerate(lines) if "error" in line), 0)
    return UserError("\n".join([f"{source.name} does not build:", *lines[first:][:ERROR_LINES]]))
