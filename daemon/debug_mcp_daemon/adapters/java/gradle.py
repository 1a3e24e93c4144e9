"""Gradle, which builds a project, says its class path, and runs its tests."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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

# A daemon would outlive the session, and so might the JVMs that it starts.
_OURS = (
    *("--no-daemon", "--console=plain", "-Dorg.gradle.configuration-cache=false"),
    *("--init-script", str(Path(__file__).with_name("debug-mcp.gradle"))),
)


class Gradle(Project):
    tool, wrapper = "gradle", "gradlew"
    manifests = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")

    async def build(self, source: Path | None, resources: SessionResources) -> list[Module]:
        env = {**self.launch.env, "DEBUG_MCP_SOURCE": str(source or "")}
        argv = [*self.command, *_OURS, "--quiet", "debugMcpDescribe"]
        said = await self.run(argv, replace(self.launch, cwd=self.folder, env=env), resources)
        described = map(json.loads, re.findall(r"(?m)^debug-mcp: (\{.*\})", said))
        return [Module(**it | {"folders": [*map(Path, it["folders"])]}) for it in described]

    def testing(self, source: Path, suite: str | None, method: str) -> list[str]:
        # By convention, a source set's tests are run by the task of the same name.
        task = projects.source_set(source, self.folder)
        argv = [*self.command, "--project-dir", str(self.folder), "--quiet"]
        argv += ["test" if task in (None, "main") else task]
        if suite:
            chosen = [f"{suite}.{method}", f"{suite}$*.{method}"] if method else [suite]
        elif source == self.folder:
            return argv
        else:
            files = (it for it in projects.walk(source) if it.suffix in projects.SUFFIXES)
            if not (chosen := [*map(projects.class_of, files)]):
                raise Refused(f"No test ran: {source} has no Java or Kotlin file.")
        return [*argv, *(f"--tests={each}" for each in chosen)]

    def debugging(self, argv: Sequence[str]) -> Invocation:
        def invocation(agent: str) -> tuple[list[str], Launch]:
            options = f"{agent} {NO_TIMEOUTS} {NO_NATIVE_CALLS}"
            env = {**self.launch.env, "DEBUG_MCP_JVM_OPTIONS": options}
            words = [word for word in argv if word != "--daemon"]
            return [*words, *_OURS], replace(self.launch, env=env)

        return invocation

    def cause(self, said: str) -> str:
        # It repeats the compiler's errors here.
        return said.rpartition("* What went wrong:")[2].partition("* Try:")[0]
