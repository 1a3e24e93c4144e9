"""From a file, a folder or a command line to what is run."""

import os
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import anyio

from debug_mcp_common.errors import BadInput, Refused, did_you_mean
from debug_mcp_daemon.adapters.java import classfiles, projects
from debug_mcp_daemon.adapters.java.gradle import Gradle
from debug_mcp_daemon.adapters.java.jdk import QUICK, Jdk, cached, own_environment
from debug_mcp_daemon.adapters.java.maven import Maven
from debug_mcp_daemon.adapters.java.projects import SUFFIXES, Invocation, Module, Project
from debug_mcp_daemon.adapters.support import locate
from debug_mcp_daemon.adapters.support.fields import Fields
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.model import Launch
from debug_mcp_daemon.model.events import Preparing

TOOLS: tuple[type[Project], ...] = (Maven, Gradle)
# In `classPaths`, these stand for the project's own.
_THE_PROJECTS = ("$Auto", "$Runtime", "$Test")
MAX_NAMED = 8


def tool_of(word: str) -> type[Project] | None:
    return next((tool for tool in TOOLS if Path(word).stem in (tool.tool, tool.wrapper)), None)


def project_of(path: Path, launch: Launch) -> Project | None:
    """A file that is outside its `src` is no part of it."""
    for folder in (path, *path.parents):
        for tool in TOOLS:
            if any(os.path.isfile(folder / name) for name in tool.manifests):  # noqa: PTH113
                parts = path.relative_to(folder).parts
                if tool is Gradle and (path / "src").is_dir():
                    parts += ("src",)
                if "src" not in parts:
                    return None if parts else tool(folder, launch)
                # Gradle's modules need no file of their own.
                module = folder.joinpath(*parts[: parts.index("src")])
                return tool(module if tool is Gradle else folder, launch)
        if os.path.lexists(folder / ".git"):
            break
    return None


def of_command(launch: Launch) -> Invocation:
    first, *rest = (*launch.toolchain, *launch.args)
    program = locate.on_path(str(launch.cwd / first) if "/" in first else first, launch.env)
    if not program:
        raise Refused(f"{first} was not found, or may not be run.")
    if tool := tool_of(rest[0] if first == "sh" else first):
        return tool(launch.cwd, launch).debugging([program, *rest])
    return lambda agent: ([program, agent, *rest], launch)


def tests_in(launch: Launch) -> tuple[Project, list[str]]:
    """With the command line that runs them."""
    source = locate.existing_program(launch).resolve()
    if not (project := project_of(source, launch)):
        raise Refused(f"{source.name} is not in the src folder of a Maven or Gradle project.")
    suite = projects.class_of(source) if source.is_file() else None
    method = (launch.test or "").partition("::")[2]
    if only := launch.only:
        suite, method = only.suite, only.name.rpartition(".")[2].partition("[")[0]
        method = "" if method == re.split(r"[.$]", suite)[-1] else method
    elif method and not suite:
        raise BadInput("Give the test's file before the ::.")
    # A report has the class before the method, and a row after it.
    method = method.partition("[")[0].rpartition(".")[2]
    if source.suffix == ".java" and method.isidentifier() and not only:
        _require_test(source, method)
    return project, [*project.testing(source, suite, method), *launch.args]


def _require_test(source: Path, name: str) -> None:
    """This saves a build. Only the runner can tell what a class inherits."""
    text = source.read_text(errors="replace")
    if not re.search(rf"\b{name}\b|\b(class|interface)\b[^{{;]*\b(extends|implements)\b", text):
        methods = re.findall(r"[\w>] (\w+)\([^{};]*\)[\w\s,.]*\{", text)
        guess = did_you_mean(name, dict.fromkeys(methods))
        raise BadInput(f"No test ran: {source.name} has no method {name}.{guess}")


async def of_program(launch: Launch, jdk: Jdk, resources: SessionResources) -> Invocation:
    program, config = locate.existing_program(launch).resolve(), Fields(launch.adapter_config)
    main, listed = config.text("mainClass"), [*map(str, config.items("classPaths"))]
    extra = [str(launch.cwd / it) for it in listed if it not in _THE_PROJECTS and it[:1] != "!"]
    modules = [str(launch.cwd / str(it)) for it in config.items("modulePaths") if it != "$Auto"]
    module = Module([], [])
    if program.suffix == ".jar":
        module = Module([], [str(program)])
    elif program.suffix == ".class":
        main = classfiles.read(program).name
        module = Module([], [str(program.parents[main.count(".")])])
    elif not (main and (extra or modules) and set(listed).isdisjoint(_THE_PROJECTS)):
        if project := project_of(program, launch):
            built = await project.build(program if program.is_file() else None, resources)
        else:
            built = [await _compile(program, extra, launch, jdk, resources)]
        main, module = await anyio.to_thread.run_sync(_choose_main, built, program, main)
    left_out = {str(launch.cwd / it[1:]) for it in listed if it[:1] == "!"}
    class_path = [it for it in (*module.class_path, *extra) if it not in left_out]
    words = [*module.options, *config.words("vmArgs")]
    words += ["--module-path", os.pathsep.join(modules)] if modules else []
    if main:
        words += _class_path_option(class_path, resources.scratch) if class_path else []
        words += ["--module", main] if modules and "/" in main else [main.rpartition("/")[2]]
    else:
        words += ["-jar", str(program)]
    java = config.text("javaExec") or module.java or jdk.java
    return lambda agent: ([java, agent, *words, *launch.args], launch)


def _class_path_option(entries: Sequence[str], scratch: Path) -> list[str]:
    """In a file, since it may be too long for a command line. There, `*` is not expanded."""
    expanded = []
    for entry in map(Path, entries):
        expanded += sorted(entry.parent.glob("*.jar")) if entry.name == "*" else [entry]
    quoted = re.sub(r'["\\]', r"\\\g<0>", os.pathsep.join(map(str, expanded))).replace("\n", "\\n")
    (file := scratch / "class-path").write_bytes(os.fsencode(f'-cp "{quoted}"'))
    return [f"@{file}"]


async def _compile(
    source: Path, libraries: Sequence[str], launch: Launch, jdk: Jdk, resources: SessionResources
) -> Module:
    if source.suffix not in SUFFIXES:
        raise BadInput(f"{source} is not a Maven or Gradle project. Give the file that has main.")
    env = own_environment(launch.env) | {"JAVA_HOME": str(jdk.home)}
    libraries = [*libraries, *filter(None, launch.env.get("CLASSPATH", "").split(os.pathsep))]
    if source.suffix == ".kt":
        compiler = [locate.require("kotlinc", env), "-nowarn", "-include-runtime"]
        compiler, output = [*compiler, *(f"-J{option}" for option in QUICK)], "classes.jar"
    else:
        depth = len([*filter(None, projects.package_of(source).split("."))])
        root = source.parents[min(depth, len(source.parents) - 1)]
        compiler = [*jdk.javac, "-g", "-parameters", "-nowarn", "-encoding", "UTF-8"]
        compiler, output = [*compiler, "-sourcepath", str(root)], ""

    async def build(folder: Path) -> bool:
        resources.emit(Preparing("building"))
        argv = [*compiler, "-cp", os.pathsep.join(libraries or [str(folder)])]
        argv += ["-d", str(folder / output), str(source)]
        code, said = await resources.run(argv, launch.cwd, env)
        if code:
            raise Refused(f"{source.name} does not compile:\n{said[: projects.MAX_SAID_CHARS]}")
        if output:
            await anyio.to_thread.run_sync(_unpack, folder / output)
        # Otherwise it depends on files that are not in the key.
        sources = {each.source for each in classfiles.under([folder])}
        return not libraries and sources <= {source.name, None}

    key = repr((jdk, compiler[0], source.name, libraries)).encode() + source.read_bytes()
    folder = await cached(key, build, resources.scratch)
    return Module([folder], [str(folder / output), *libraries])


def _unpack(jar: Path) -> None:
    """The program's own classes, from among those of Kotlin's library."""
    with zipfile.ZipFile(jar) as archive:
        foreign = ("kotlin/", "META-INF/", "org/jetbrains/", "org/intellij/")
        archive.extractall(jar.parent, [n for n in archive.namelist() if not n.startswith(foreign)])


def _choose_main(modules: list[Module], program: Path, named: str | None) -> tuple[str, Module]:
    found = [
        (each, module) for module in modules for each in classfiles.mains_under(module.folders)
    ]
    names = [each.name for each, _ in found]
    if named := named and named.rpartition("/")[2]:
        chosen = [pair for pair in found if pair[0].name == named]
        if not chosen:
            raise BadInput(f"No class {named} has a main method.{did_you_mean(named, names)}")
    elif program.is_file():
        place = (projects.package_of(program), program.name)
        chosen = [pair for pair in found if (pair[0].package, pair[0].source) == place]
        chosen = [it for it in found if it[0].name == projects.class_of(program)] or chosen
    else:
        chosen = [pair for pair in found if pair[0].name == pair[1].main_class] or found
    if not chosen:
        others = f" These have one: {', '.join(names[:MAX_NAMED])}." if names else ""
        raise BadInput(f"{program.name} has no main method.{others} For tests, use test.")
    if len(chosen) > 1:
        several = ", ".join(each.name for each, _ in chosen[:MAX_NAMED])
        raise BadInput(
            f"{program.name} has several main classes: {several}. "
            "Give the file of one, or mainClass in adapter_config."
        )
    return chosen[0][0].name, chosen[0][1]
