"""Outside Python too, a line that ran is never said not to have run."""

import re

import pytest

from support.oracles import adapters_for

NOT_HERE = "that line did not run in this process"
# In each, the marked line prints "ran".
RAN = {
    "worker.js": """
        const { Worker, isMainThread } = require("worker_threads");
        if (isMainThread) new Worker(__filename);
        else
          console.log("ran"); // HERE
    """,
    "again.js": """
        if (process.argv[2])
          console.log("ran"); // HERE
        else
          require("child_process").execFileSync(process.execPath, [__filename, "1"],
            { env: {}, stdio: "inherit" });
    """,
    "forked.rb": """
        Process.wait(fork do
          puts "ran" # HERE
        end)
    """,
    "again.rb": """
        if ARGV[0]
          puts "ran" # HERE
        else
          system({ "RUBYOPT" => nil }, RbConfig.ruby, __FILE__, "1")
        end
    """,
    "continued.rb": """
        if ARGV.empty?
          words = [1,
            puts("ran")] # HERE
        else
          puts "not"
        end
    """,
    "trapped.rb": """
        trap("USR1") do
          puts "ran" # HERE
        end
        Process.kill("USR1", $$)
    """,
    "again.go": """
        package main
        import ("fmt"; "os"; "os/exec")
        func main() {
            if len(os.Args) > 1 {
                fmt.Println("ran") // HERE
                return
            }
            child := exec.Command(os.Args[0], "1")
            child.Stdout = os.Stdout
            child.Run()
        }
    """,
    "again.c": """
        #include <stdio.h>
        #include <stdlib.h>
        int main(int count, char **words) {
          if (getenv("AGAIN"))
            puts("ran"); // HERE
          else if (!putenv("AGAIN=1"))
            system(words[0]);
        }
    """,
    "early.das": """
        options gen2
        options debugger
        require daslib/debug
        [init]
        def early() {
            print("ran\\n") // HERE
        }
        [export]
        def main() {
            print("main\\n")
        }
    """,
}
# The marked line does not run.
NOT_RUN = {
    "a.js": 'if (process.argv[2])\n  console.log("ran"); // HERE\n',
    "a.rb": 'if ARGV[0]\n  puts "ran" # HERE\nend\n',
    "a.go": 'package main\nfunc main() {\nif recover() != nil {\nprint("ran") // HERE\n}\n}\n',
    "a.c": "int main(int count) {\n  if (count > 1)\n    return 3; // HERE\n}\n",
}


# The condition fails on line 3, which runs once.
FAILING = {
    "a.js": ("let a = null;\n\nconsole.log(a);\n", "a.b"),
    "a.rb": ("a = nil\n\np a\n", "a.b"),
    "a.go": ("package main\nfunc main() { var a *int\nprintln(a)\n}\n", "*a > 0"),
    "a.c": ("int main(void) {\n  int *a = 0;\n  return !!a;\n}\n", "*a > 0"),
    "a.py": ("a = None\n\nprint(a)\n", "a.b"),
}


def runs(programs):
    return [(name, adapter) for name in programs for adapter in adapters_for(name)]


def outcome(debugged, name, adapter, source):
    """What the program printed, and why the marked line was never hit. None if it was."""
    sandbox, agent = debugged
    text = sandbox.write(name, source).read_text()
    line = text.partition(" HERE")[0].count("\n") + 1
    start = {"program": name, "adapter": adapter, "timeout": 50}
    end = agent.call("start_debugging", **start, breakpoints=[f"{name}:{line}"])
    if end["state"] == "paused":
        is_moved = any("was moved" in note for note in end.get("notes", ()))
        assert end["location"]["line"] == line - is_moved
        return None
    [note] = [note for note in end["notes"] if "never hit" in note]
    return end.get("output", []), note.partition("never hit: ")[2]


@pytest.mark.parametrize(("name", "adapter"), runs(RAN))
def test_a_line_that_ran_is_hit_or_is_in_doubt(debugged, name, adapter):
    if missed := outcome(debugged, name, adapter, RAN[name]):
        output, why = missed
        is_a_child = name.startswith("again") and why == NOT_HERE
        assert "ran" in output and (why.startswith("cannot tell") or is_a_child), why


@pytest.mark.parametrize(("name", "adapter"), runs(NOT_RUN))
def test_a_line_that_did_not_run_is_said_not_to_have_run(debugged, name, adapter):
    assert outcome(debugged, name, adapter, NOT_RUN[name]) == ([], NOT_HERE)


@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in FAILING), ("a.js", {"log_message": "here"})]
)
def test_a_breakpoint_that_stopped_when_its_condition_failed_was_hit(sandbox, agent, name, options):
    source, condition = FAILING[name]
    sandbox.write(name, source)
    agent.call("set_breakpoint", file=name, line=3, condition=condition, **options)
    stop = agent.call("start_debugging", program=name, timeout=50)
    assert stop["state"] == "paused" and "its condition failed" in str(stop["notes"])
    end = agent.call("continue_execution")
    assert end["state"] == "exited" and not re.search("never hit|logged", str(end.get("notes")))


# The compiler drops `unused`, and the debugger would take the next line that has code.
UNUSED = {
    "a.js": """
        function unused(n) {
          return n + 1;
        }
        function used(n) {
          return n * 2;
        }
        used(1);
    """,
    "a.rs": """
        fn unused<T>(n: T) -> T {
            n
        }
        fn main() {
            println!("ran");
        }
    """,
}


@pytest.mark.parametrize(("name", "adapter"), runs(UNUSED))
def test_a_breakpoint_in_an_unused_function_is_not_hit_in_the_next(sandbox, agent, name, adapter):
    sandbox.write(name, UNUSED[name])
    agent.call("set_breakpoint", file=name, line=2, log_message="logged here")
    end = agent.call("start_debugging", program=name, adapter=adapter, breakpoints=["unused"])
    assert end["state"] == "exited" and "logged" not in str(end)
    assert sum("never hit" in note for note in end["notes"]) == 2
