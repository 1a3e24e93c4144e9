from languages.samples import where
from support.replies import values


def test_a_node_fork_is_a_session_with_the_breakpoints(sandbox, agent):
    sandbox.write(
        "parent.js",
        """
        const child = require("child_process").fork(`${__dirname}/child.js`, ["7"]);
        child.on("message", (square) => console.log("got", square));
        """,
    )
    sandbox.write(
        "child.js",
        "const n = Number(process.argv[2]);\nconst sq = n * n;\ndebugger;\nprocess.send(sq);",
    )
    stop = agent.call(
        "start_debugging", program="parent.js", breakpoints=["child.js:2"], timeout=50
    )
    assert (where(stop), values(stop["locals"])["n"]) == ("child.js:2", "7")
    [child] = [s for s in agent.call("get_state")["sessions"] if s["id"] == stop["session"]]
    assert where(agent.call("continue_execution")) == "child.js:3"
    end = agent.call("continue_execution", timeout=50)
    assert (end["session"], end["exit_code"], end["output"]) == (child["parent"], 0, ["got 49"])


def test_goroutines_that_wait_at_one_place_are_grouped(sandbox, agent):
    sandbox.write(
        "a.go",
        """
        package main
        func worker(jobs chan int) {
            <-jobs
        }
        func main() {
            jobs := make(chan int)
            for i := 0; i < 20; i++ { go worker(jobs) }
            select {}
        }
        """,
    )
    stop = agent.call("start_debugging", program="a.go", timeout=50)
    assert "deadlock" in stop["exception"]["message"]
    groups = agent.call("get_stack", all_threads=True)["threads"]
    assert {group["source"]["line"]: len(group["ids"]) for group in groups} == {8: 1, 3: 20}


def test_a_native_deadlock_shows_both_blocked_lines(sandbox, agent):
    sandbox.write(
        "a.c",
        """
        #include <pthread.h>
        #include <stdio.h>
        pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        void *work(void *unused) {
            puts("locking"), pthread_mutex_lock(&lock);
        }
        int main(void) {
            pthread_t worker;
            pthread_mutex_lock(&lock);
            pthread_create(&worker, 0, work, 0), pthread_join(worker, 0);
        }
        """,
    )
    for adapter in ("lldb", "gdb"):
        agent.call(
            "start_debugging", program="a.c", adapter=adapter, until_output="locking", timeout=50
        )
        groups = agent.call("get_stack", all_threads=True)["threads"]
        assert {group["source"]["line"] for group in groups} == {5, 10}
        agent.call("stop_debugging")
