"""A function that begins with a loop is hit once for each call, however often it goes round."""

import subprocess

import pytest

from languages.samples import where

# In each, `drain` is called with 3, 200000 and 2, and goes round that many times.
C = """
    int drain(int n) {
      do {
        n--;
      } while (n > 0);
      return n;
    }
    int main(void) { return drain(3) + drain(200000) + drain(2); }
    """
PROGRAMS = {
    "a.c": C,
    "a.go": "package main\nfunc drain(n int) {\nfor n > 0 {\nn--\n}\n}\n"
    "func main() { drain(3); drain(200000); drain(2) }\n",
    "a.rb": "def drain(n)\nbegin\nn -= 1\nend while n > 0\nend\n"
    "[3, 200000, 2].each { drain(_1) }\n",
}
RUST = """
    fn drain(v: &mut Vec<i32>) -> Result<(), ()> {
        loop {
            match v.pop() {
                Some(0) => return Ok(()),
                Some(_) => {}
                None => return Err(()),
            }
        }
    }
    #[test]
    fn split() {
        for mut v in [vec![0, 1], vec![0, 3], vec![4, 5]] {
            drain(&mut v).unwrap();
        }
    }
    mod other { #[test] fn split() {} }
    """
NATIVE = ["lldb", "gdb"]
CANNOT_TELL = "cannot tell calls from rounds"


def rows(trace):
    return [row["text"] for row in trace["rows"]]


@pytest.mark.parametrize(
    ("file", "adapter"), [("a.c", "lldb"), ("a.c", "gdb"), ("a.go", None), ("a.rb", None)]
)
def test_a_logpoint_logs_each_call(sandbox, agent, file, adapter):
    sandbox.write(file, PROGRAMS[file])
    agent.call("set_breakpoint", function="drain", log_message="n={n}")
    reply = agent.call("start_debugging", program=file, adapter=adapter, timeout=50)
    assert reply["output"] == ["n=3", "n=200000", "n=2"]
    assert CANNOT_TELL not in str(reply)


def test_threads_that_enter_together_are_each_one_call(sandbox, agent):
    sandbox.write(
        "a.c",
        """
        #include <pthread.h>
        pthread_barrier_t all;
        void drain(long id, int n) {
          for (;;) {
            if (--n == 0) return;
          }
        }
        void *work(void *id) {
          pthread_barrier_wait(&all), drain((long)id, 9), drain((long)id + 4, 9);
          return 0;
        }
        int main(void) {
          pthread_t threads[4];
          pthread_barrier_init(&all, 0, 4);
          for (long i = 0; i < 4; i++) pthread_create(threads + i, 0, work, (void *)i);
          for (long i = 0; i < 4; i++) pthread_join(threads[i], 0);
        }
        """,
    )
    agent.call("set_breakpoint", function="drain", log_message="{id} {n}")
    reply = agent.call("start_debugging", program="a.c", adapter="lldb", timeout=50)
    assert sorted(reply["output"]) == [f"{id} 9" for id in range(8)]


@pytest.mark.parametrize("adapter", NATIVE)
def test_a_condition_set_in_the_middle_of_a_call_is_put_only_to_later_calls(
    sandbox, agent, adapter
):
    sandbox.write("a.c", C)
    agent.call("set_breakpoint", file="a.c", line=3)
    agent.call("start_debugging", program="a.c", adapter=adapter, timeout=50)
    agent.call("remove_breakpoints", all=True)
    agent.call("set_breakpoint", function="drain", condition="n == 2")
    agent.call("continue_execution")
    # A line's breakpoint in the same place still stops at each round.
    agent.call("set_breakpoint", file="a.c", line=3)
    agent.call("continue_execution")
    assert agent.call("evaluate", expression="n")["result"]["value"] == "1"
    assert agent.call("continue_execution")["exit_code"] == 0


@pytest.mark.parametrize("adapter", NATIVE)
def test_a_rust_trace_at_a_failure_is_of_the_last_call(sandbox, agent, adapter):
    sandbox.write("Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n')
    sandbox.write("src/lib.rs", RUST)
    start = {"adapter": adapter, "timeout": 50}
    assert "Did you mean split?" in agent.fails("start_debugging", test="src/lib.rs::splt", **start)
    agent.call("start_debugging", test="src/lib.rs", stop_on_entry=True, **start)
    assert rows(agent.call("trace", function="drain", timeout=50))[-1] == "returned Ok(())"
    agent.call("continue_execution")
    trace = agent.call("trace", function="drain", timeout=50)
    first, *lines, last = rows(trace)
    assert (first, last) == ("drain(v=[4, 5])", "returned Err(())")
    assert [int(line.split()[0]) for line in lines] == [3, 3, 3, 6]
    assert "call 3 of 3" in trace["cut_short"]


def test_javascript_says_that_it_cannot_tell_and_a_trace_follows_each_call(sandbox, agent):
    sandbox.write(
        "a.test.js",
        """
        function drain(n) {
          while (n > 0) {
            n--;
          }
          return n;
        }
        require("node:test")("drains", () => {
          [3, 1, 2].forEach(drain);
          require("node:assert").fail();
        });
        """,
    )
    stop = agent.call("start_debugging", test="a.test.js", breakpoints=["drain"], timeout=50)
    assert CANNOT_TELL in str(stop["notes"])
    agent.call("remove_breakpoints", all=True)
    assert agent.call("continue_execution")["reason"] == "exception"
    trace = agent.call("trace", function="drain", timeout=50)
    assert rows(trace)[0] == "drain(n=2)"
    assert trace["cut_short"].endswith("call 3 of 3 before it failed")


def test_a_binary_as_a_command_is_debugged(sandbox, agent):
    sandbox.write("bin/a.c", "int main(int count, char **words) {\n  return count;\n}\n")
    subprocess.run(["cc", "-g", "a.c", "-o", "a"], cwd=sandbox.workspace / "bin", check=True)
    stop = agent.call("start_debugging", command="cd bin && ./a x 'y z'", breakpoints=["main"])
    assert where(stop).endswith("a.c:2")
    assert agent.call("continue_execution")["exit_code"] == 3


@pytest.mark.parametrize("adapter", NATIVE)
def test_a_trace_sees_a_call_whose_first_line_has_a_breakpoint(sandbox, agent, adapter):
    sandbox.write("a.c", C.replace("200000", "4"))
    agent.call("start_debugging", program="a.c", adapter=adapter, breakpoints=["a.c:3"], timeout=50)
    assert rows(agent.call("trace", function="drain"))[0] == "drain(n=4)"
