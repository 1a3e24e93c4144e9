"""One debugging story, told in every language and to any backend.

    language = LANGUAGES["javascript"]
    tell(agent, language, **language.install(sandbox))

The agent's replies must be JSON. The keywords go to `start_debugging`, so a launch configuration
can stand in for the program. Each program adds up 3, 5 and 7, prints the total and exits with 3.
"""

import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import debuggers
from support.replies import values

PROGRAMS = Path(__file__).with_name("programs")


@dataclass(frozen=True)
class Language:
    # Its row in the table of docs/languages.md.
    title: str
    adapter: str
    source: str
    # Which of the table's columns say "yes".
    features: frozenset[str] = frozenset()
    build: tuple[str, ...] = ()
    program: str | None = None
    # The adapter must be named, since another is preferred for this language.
    second_choice: bool = False
    condition: str = "price == 5"
    sum: str = "price + 100"

    def line(self, mark):
        lines = (PROGRAMS / self.source).read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if line.endswith(mark))

    def place(self, mark):
        return f"{self.source}:{self.line(mark)}"

    def install(self, sandbox):
        """Put the program in the workspace, and give the arguments that start it."""
        shutil.copy(PROGRAMS / self.source, sandbox.workspace)
        if self.build:
            env = sandbox.env | debuggers.environment()
            subprocess.run(self.build, cwd=sandbox.workspace, env=env, check=True)
        named = {"adapter": self.adapter} if self.second_choice else {}
        return {"program": self.program or self.source, **named}


_BASIC = frozenset({"return value", "crash"})
_TESTED = _BASIC | {"test"}
_NATIVE = _TESTED | {"watchpoint"}
_CC = ("gcc", "-g", "story.c", "-o", "story")
_TSC = tuple(shlex.split("tsc --sourceMap --noCheck --lib es5 -t es2020 --outDir dist story.ts"))

LANGUAGES = {
    "python": Language("Python", "debugpy", "story.py", _TESTED | {"watchpoint"}),
    "c-lldb": Language("C", "lldb", "story.c", _NATIVE, _CC, "story"),
    "c-gdb": Language("C", "gdb", "story.c", _NATIVE, _CC, "story", second_choice=True),
    "cpp-lldb": Language("C++", "lldb", "story.cpp", _NATIVE),
    "cpp-gdb": Language("C++", "gdb", "story.cpp", _NATIVE, second_choice=True),
    "rust-lldb": Language("Rust", "lldb", "story.rs", _NATIVE),
    "rust-gdb": Language("Rust", "gdb", "story.rs", _NATIVE, second_choice=True),
    "go": Language("Go", "delve", "story.go", _TESTED),
    "javascript": Language("JavaScript", "js-debug", "story.js", _TESTED),
    "typescript": Language("TypeScript", "js-debug", "story.ts", _TESTED, _TSC, "dist/story.js"),
    "ruby": Language("Ruby", "rdbg", "story.rb", _TESTED),
    "java": Language("Java", "jdi", "story.java", _NATIVE),
    "kotlin": Language("Kotlin", "jdi", "story.kt", _BASIC | {"watchpoint"}),
    "bash": Language(
        "Bash",
        "bash",
        "story.sh",
        condition="$((price == 5))",
        sum="$((price + 100))",
    ),
    "daslang": Language("daslang", "daslang", "story.das", frozenset({"crash"})),
}


def having(feature):
    return [name for name, language in LANGUAGES.items() if feature in language.features]


def tell(agent, language, **start):
    add = language.line("ADD")
    stop = agent.call(
        "start_debugging",
        breakpoints=[f"{language.place('ADD')} if {language.condition}"],
        timeout=50,
        **start,
    )
    assert (stop["state"], stop.get("reason")) == ("paused", "breakpoint"), stop
    assert (stop["location"]["file"], stop["location"]["line"]) == (language.source, add)
    assert "add" in stop["location"]["function"]
    assert values(stop["locals"]).items() >= {"total": "3", "price": "5"}.items()

    stepped = agent.call("step")
    assert stepped["reason"] == "step"
    assert stepped["location"]["line"] > add
    assert agent.call("evaluate", expression=language.sum)["result"]["value"] == "105"

    agent.call("set_breakpoint", file=language.source, line=add, log_message="adding {price}")
    end = agent.call("continue_execution", timeout=50)
    assert end["state"] == "exited", end
    assert sorted(end["output"]) == ["adding 7", "total 15"]
    assert end["exit_code"] == 3
    agent.call("remove_breakpoints", all=True)
    return stop["session"]
