"""Native programs as their owners build and run them: sanitized, forking, or under a link."""

import shutil

import pytest

from languages.samples import run, where
from languages.story import PROGRAMS
from support.agreement import failures
from support.replies import values

each_debugger = pytest.mark.parametrize("adapter", ["lldb", "gdb"])


def sanitized(sandbox, sanitizer, source):
    sandbox.write("app.c", source)
    run(sandbox, "gcc", "-g", "-pthread", f"-fsanitize={sanitizer}", "app.c", "-o", "app")
    return "app"


@each_debugger
def test_a_use_after_free_says_where_it_was_allocated_and_freed(sandbox, agent, adapter):
    source = """
        #include <stdlib.h>
        int main(int argc, char **argv) {
          int *p = malloc(4);
          free(p);
          return argc > 1 ? 0 : *p;
        }
        """
    start = {"program": sanitized(sandbox, "address", source), "adapter": adapter}
    [stop], end = failures(agent, **start)
    error = stop["exception"]
    assert (error["type"], error["message"]) == ("AddressSanitizer", "heap-use-after-free")
    assert (where(stop), values(stop["locals"])["argc"], end["exit_code"]) == ("app.c:5", "1", 1)
    assert error["causes"][-2:] == [
        "freed by thread T0: main app.c:4",
        "previously allocated by thread T0: main app.c:3",
    ]
    assert agent.call("start_debugging", args=["clean"], timeout=50, **start)["exit_code"] == 0


# Writes at the very same moment may go unreported. A relaxed flag parts them, and they still race.
RACE = "pthread_create(&t, 0, add, 0); total = 2; __atomic_store_n(&go, 1, 0); pthread_join(t, 0);"


@pytest.mark.parametrize(
    ("sanitizer", "body", "kind", "said"),
    [
        ("undefined", "total = argc + 2147483647;", "UndefinedBehaviorSanitizer", "overflow"),
        ("thread", RACE, "Thread", "race"),
        ("address", "total = *(int *)t;", "SIGSEGV", ""),
    ],
)
def test_each_report_is_one_stop(sandbox, agent, sanitizer, body, kind, said):
    source = f"""
        #include <pthread.h>
        long total, go; pthread_t t; void await() {{ while (!__atomic_load_n(&go, 0)); }}
        void *add(void *p) {{ await(); total = 1; return 0; }} int main(int argc) {{ {body} }}
        """
    [stop], _ = failures(agent, program=sanitized(sandbox, sanitizer, source))
    assert stop["exception"]["type"].startswith(kind) and said in stop["exception"]["message"]
    assert where(stop) == "app.c:3"


@each_debugger
def test_each_forked_child_stops_at_breakpoints_and_crashes(sandbox, agent, adapter):
    shutil.copy(PROGRAMS / "forks.c", sandbox.workspace)
    start = {"program": "forks.c", "breakpoints": ["forks.c:6"], "adapter": adapter}
    replies = [agent.call("start_debugging", timeout=50, **start)]
    replies += [agent.call("continue_execution", timeout=50) for _ in range(3)]
    *stops, end = replies
    assert [(it["reason"], where(it), values(it["locals"])["id"]) for it in stops] == [
        ("breakpoint", "forks.c:6", "0"),
        ("breakpoint", "forks.c:6", "1"),
        ("exception", "forks.c:6", "1"),
    ]
    assert (end["exit_code"], end["output"], end.get("notes")) == (0, ["child status 11"], None)


def test_a_child_that_is_not_followed_is_not_said_to_have_missed_a_line(sandbox, agent):
    run(sandbox, "gcc", "-g", "-static", shutil.copy(PROGRAMS / "forks.c", sandbox.workspace))
    end = agent.call("start_debugging", program="a.out", breakpoints=["forks.c:6"], timeout=50)
    assert "a forked child may have run it" in end["notes"][-1]


@pytest.mark.parametrize(
    ("source", "build", "adapter"),
    [
        ("story.c", "gcc -g story.c -o story", "lldb"),
        ("story.c", "gcc -g story.c -o story", "gdb"),
        ("story.c", None, "lldb"),
        ("story.go", "go build -gcflags='all=-N -l' story.go", "delve"),
        ("story.go", None, "delve"),
    ],
)
def test_a_breakpoint_binds_under_a_linked_folder(sandbox, agent, source, build, adapter):
    lines = (PROGRAMS / source).read_text().splitlines()
    sandbox.write(f"in/real/{source}", "\n".join(lines))
    sandbox.write("in/real/go.mod", "module story\ngo 1.22")
    (link := sandbox.workspace / "in/link").symlink_to("real")
    if build:
        run(sandbox, "sh", "-c", f"cd in/link && {build}")
    line = next(number for number, text in enumerate(lines, 1) if text.endswith("ADD"))
    stop = agent.call(
        "start_debugging",
        program=str(link / ("story" if build else source)),
        cwd=str(link),
        env={"PWD": str(link)},
        breakpoints=[f"{link}/{source}:{line}"],
        adapter=adapter,
        timeout=50,
    )
    assert where(stop) == f"in/real/{source}:{line}"


@pytest.mark.parametrize("ending", ["return 1", "raise(SIGKILL)"])
def test_what_lldb_has_read_does_not_turn_an_exit_code_into_a_signal(sandbox, agent, ending):
    # Its server's packet for a fatal signal begins with X, and so may one that holds memory.
    source = f"""
        #include <signal.h>
        #include <string.h>
        int main(void) {{ static char text[4096]; memset(text, 'X', sizeof text);
            {ending}; }}
        """
    sandbox.write("a.c", source)
    run(sandbox, "gcc", "-g", "a.c", "-o", "app")
    agent.call("start_debugging", program="app", adapter="lldb", breakpoints=["a.c:4"], timeout=50)
    assert "X" in agent.call("evaluate", expression="text[2048]")["result"]["value"]
    end = agent.call("continue_execution")
    expected = (1, None) if ending == "return 1" else (None, "SIGKILL")
    assert (end.get("exit_code"), end.get("signal")) == expected
