"""Maven, which builds a project, says its class path, and runs its tests."""

import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from debug_mcp_common.errors import Refused
from debug_mcp_daemon.adapters.java import projects
from debug_mcp_daemon.adapters.java.projects import (
    NO_NATIVE_CALLS,
    NO_TIMEOUTS,
    Invocation,
    Module,
    Project,
)
from debug_mcp_daemon.adapters.support.resources import SessionResources
from debug_mcp_daemon.model import Launch

CLASS_PATH_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
_SPRING = "-Dspring-boot.run.jvmArguments="
_USUAL_TESTS = re.compile(r"Test.*|.*(Test|Tests|TestCase)")
_LOG = "-Dorg.slf4j.simpleLogger"
# Of Maven's own account, only that of the tests.
_BRIEF = (f"{_LOG}.defaultLogLevel=warn", f"{_LOG}.log.org.apache.maven.plugin.surefire=info")


class Maven(Project):
    tool, wrapper, manifests = "mvn", "mvnw", ("pom.xml",)
    ran_nothing = re.compile(r"(?s)\A(?!.*Tests run: [1-9])")

    async def build(self, source: Path | None, resources: SessionResources) -> list[Module]:
        is_test = source and projects.source_set(source, self.folder) not in (None, "main")
        # Each module writes its class path beside its classes, which tells where those are.
        ending = f".debug-mcp-{secrets.token_hex(4)}"
        argv = [*self._in_the_reactor(), "-q", "test-compile" if is_test else "compile"]
        argv += [CLASS_PATH_GOAL, f"-DincludeScope={'test' if is_test else 'runtime'}"]
        argv += [f"-Dmdep.outputFile=${{project.build.outputDirectory}}{ending}"]
        try:
            await self.run(argv, replace(self.launch, cwd=self._root), resources)
        finally:
            written = {}
            for file in projects.walk(self._root, skipped=["src"]):
                if file.suffix == ending:
                    written[file.with_suffix("")] = os.fsdecode(file.read_bytes()).strip()
                    file.unlink()
        modules = []
        for classes, class_path in written.items():
            if classes.is_relative_to(self.folder):
                folders = [classes.with_name("test-classes")] * bool(is_test) + [classes]
                libraries = filter(None, class_path.split(os.pathsep))
                modules.append(Module(folders, [*map(str, folders), *libraries]))
        return modules

    def testing(self, source: Path, suite: str | None, method: str) -> list[str]:
        argv = [*self._in_the_reactor(), *_BRIEF, "test"]
        if suite:
            # The second is for nested classes, and the brackets for JUnit 4's rows.
            methods = f"#{method}+{method}[*]" if method else ""
            chosen = [f"{suite}{methods}", f"{suite}$*{methods}"]
        elif source == self._root:
            return argv
        else:
            files = (
                it for it in projects.walk(source, ["target"]) if it.suffix in projects.SUFFIXES
            )
            suites = [projects.class_of(it) for it in files if _USUAL_TESTS.fullmatch(it.stem)]
            if not (chosen := [each for it in suites for each in (it, f"{it}$*")]):
                raise Refused(f"No test ran: {source} has no class with Test in its name.")
        # The modules that it needs have none of these tests.
        lenient = ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
        return [*argv, f"-Dtest={','.join(chosen)}", *lenient]

    def debugging(self, argv: Sequence[str]) -> Invocation:
        def invocation(agent: str) -> tuple[list[str], Launch]:
            env = dict(self.launch.env)
            if any(re.fullmatch(r"(exec|.*:exec-maven-plugin.*):java(@.*)?", it) for it in argv):
                # This goal runs the program in Maven's own JVM.
                env["MAVEN_OPTS"] = f"{env.get('MAVEN_OPTS', '')} {agent}"
                return list(argv), replace(self.launch, env=env)
            given = " ".join(it.removeprefix(_SPRING) for it in argv if it.startswith(_SPRING))
            words = [word for word in argv if not word.startswith(_SPRING)]
            options = f"{agent} {NO_TIMEOUTS} {NO_NATIVE_CALLS}"
            words += [f"-Dmaven.{it}.debug={options}" for it in ("surefire", "failsafe")]
            return [*words, f"{_SPRING}{agent} {given}".strip()], self.launch

        return invocation

    def cause(self, said: str) -> str:
        cause = re.split(r"(?m)^\[ERROR\] +(?:-> \[Help|$)| -> \[Help", said)[0]
        # It gives the compiler's errors twice.
        before = cause.partition("[ERROR] Failed to execute goal")[0]
        return (before if "COMPILATION ERROR" in before else cause).replace("[ERROR] ", "")

    @property
    def _root(self) -> Path:
        """Of the outermost build that has it as a module."""
        root = self.folder
        for folder in self.folder.parents:
            root = folder if root in _modules(folder) else root
        return root

    def _in_the_reactor(self) -> list[str]:
        argv = [*self.command, "-B", "-ntp", "-f", str(self._root / "pom.xml")]
        if self.folder == self._root:
            return argv
        chosen = (os.path.relpath(each, self._root) for each in _with_modules(self.folder))
        return [*argv, "-pl", ",".join(chosen), "-am"]


def _modules(folder: Path, pattern: str = ".//{*}modules/{*}module") -> list[Path]:
    with suppress(OSError, ElementTree.ParseError):
        listed = ElementTree.parse(folder / "pom.xml").iterfind(pattern)
        paths = [(folder / (each.text or "").strip()).resolve() for each in listed]
        return [path.parent if path.is_file() else path for path in paths]
    return []


def _with_modules(folder: Path) -> list[Path]:
    """But for those of profiles, which Maven would refuse unless they are active."""
    inner = (it for it in _modules(folder, "{*}modules/{*}module") if folder in it.parents)
    return [folder, *(each for module in inner for each in _with_modules(module))]
