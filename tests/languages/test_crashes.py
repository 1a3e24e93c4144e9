import subprocess

import pytest

from languages.samples import go_build, sample, where
from languages.story import having
from support.replies import values

RAISED = {
    "Python": ("IndexError", "out of range"),
    "C": ("SIGSEGV", "fault address=0x0"),
    "C++": ("std::out_of_range", "__n (which is 3)"),
    "Rust": ("panic", "the len is 3 but the index is 3"),
    "Go": ("panic", "index out of range [3] with length 3"),
    "JavaScript": ("TypeError", "reading 'toFixed'"),
    "TypeScript": ("TypeError", "reading 'toFixed'"),
    "daslang": ("panic", "index out of range, 3 of 3"),
    **dict.fromkeys(("Java", "Kotlin"), ("ArrayIndexOutOfBoundsException", "Index 3 out of")),
    "Ruby": ("IndexError", "index 3 outside"),
}


def assert_shows_the_crash(stop, language):
    kind, message = RAISED[language.title]
    assert (stop["reason"], where(stop)) == ("exception", language.place("CRASH"))
    assert stop["exception"]["type"] == kind and message in stop["exception"]["message"]
    assert values(stop["locals"])["count"] == "3"


@pytest.mark.parametrize("name", having("crash"))
def test_a_crash_shows_its_cause_line_and_locals(place, name):
    agent, language = place.agent, sample("crash", name)
    stop = agent.call("start_debugging", **language.install(place.sandbox), timeout=50)
    assert_shows_the_crash(stop, language)
    end = agent.call("continue_execution", timeout=50)
    if signal := {"C": "SIGSEGV", "C++": "SIGABRT"}.get(language.title):
        assert (end.get("signal"), end.get("exit_code")) == (signal, None)
    else:
        assert end["exit_code"] > 0


def test_a_recovered_go_panic_stops_only_when_asked(sandbox, agent):
    sandbox.write(
        "a.go", 'package main\nfunc main() {\n defer func() { recover() }()\n panic("no")\n}\n'
    )
    assert agent.call("start_debugging", program="a.go", timeout=50)["exit_code"] == 0
    stop = agent.call("start_debugging", program="a.go", break_on_exceptions="all", timeout=50)
    assert (where(stop), stop["exception"]["message"]) == ("a.go:4", "no")


ES_MODULE = """\
{prefix}function check(count) {{
  if (count > 1) throw new RangeError(`too many: ${{count}}`);
}}
try {{ {wait}check(2); }} catch {{}}
{wait}check(3);
"""


@pytest.mark.parametrize(("prefix", "wait"), [("", ""), ("async ", "await ")])
def test_an_es_module_stops_at_the_error_that_it_does_not_catch(sandbox, agent, prefix, wait):
    sandbox.write("a.mjs", ES_MODULE.format(prefix=prefix, wait=wait))
    stop = agent.call("start_debugging", program="a.mjs", timeout=50)
    assert (where(stop), stop["exception"]["message"]) == ("a.mjs:2", "too many: 3")
    assert values(stop["locals"])["count"] == "3"
    assert agent.call("continue_execution", timeout=50)["exit_code"] == 1


def test_an_es_module_passes_over_errors_that_it_handles(sandbox, agent):
    sandbox.write(
        "a.mjs",
        "await 0;\nconst failing = Promise.resolve().then(() => {\n  throw new Error('no');\n});\n"
        "await failing.catch(() => {});\n"
        "for (let n = 0; n < 30; n++) {\n  try { throw new Error('no'); } catch {}\n}\n",
    )
    assert agent.call("start_debugging", program="a.mjs", timeout=50)["exit_code"] == 0


def dump_core(sandbox, program):
    """The kernel's own dump, or GDB's where the system sends those elsewhere."""
    env = sandbox.env | {"GOTRACEBACK": "crash"}
    crash = ["sh", "-c", f"ulimit -c unlimited; exec ./{program}"]
    subprocess.run(crash, cwd=sandbox.workspace, env=env, capture_output=True)
    if not any(sandbox.workspace.glob("core*")):
        gdb = ["gdb", "-nx", "-batch", "-ex", "run", "-ex", "gcore core", program]
        subprocess.run(gdb, cwd=sandbox.workspace, env=env, capture_output=True)
    return next(sandbox.workspace.glob("core*")).name


CORES = ["c-lldb", "c-gdb", "go"]


@pytest.mark.parametrize("name", CORES)
def test_so_does_its_core_dump(sandbox, agent, name):
    language = sample("crash", name)
    start = language.install(sandbox)
    if name == "go":
        start["program"] = go_build(sandbox, language.source)
    stop = agent.call("attach_to_process", core=dump_core(sandbox, "crash"), **start, timeout=50)
    assert_shows_the_crash(stop, language)
    assert "can only be read" in agent.fails("step")
    assert agent.call("evaluate", expression="count + 1")["result"]["value"] == "4"
