"""`test=` beside each language's own runner, on the projects in programs/suites."""

import shutil

import pytest

from languages.samples import run, where
from languages.story import PROGRAMS
from support import agreement, debuggers
from support.replies import values

NATIVE = ("lldb", "gdb")
# Or `go test` would compile its standard library a second time.
AS_CACHED = ("-gcflags=all=-N -l", "-vet=off")


@pytest.fixture(scope="module")
def built(equipped):
    """Outside the workspace, which is emptied after each test, so that they are built once."""
    folder = shutil.copytree(PROGRAMS / "suites", equipped.directory / "suites")
    run(equipped, "cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Debug", cwd=folder / "cmake")
    return folder


@pytest.fixture
def agreed(agent):
    def check(verdicts, **start):
        stops, end = agreement.failures(agent, **start)
        assert not agreement.disagreements(stops, end, verdicts)
        return {stop["exception"]["test"]: stop for stop in reversed(stops)}

    return check


def place(stop):
    return where(stop).rpartition("/")[2]


def test_go_test(sandbox, built, agreed):
    stops = agreed(
        agreement.go_test(built / "go", sandbox.env, *AS_CACHED, "./..."), test=f"{built}/go"
    )
    assert len(stops) == 5
    assert place(stops["TestPanics"]) == "tax_test.go:9"
    assert stops["TestLoop"]["exception"]["message"] == "Abs(-1) is -1,\nnot 1"


def test_a_go_file_is_built_with_the_tags_that_it_needs(sandbox, built, agreed):
    verdicts = agreement.go_test(
        built / "go/cart", sandbox.env, *AS_CACHED, "-tags=integration", "-run=Tagged"
    )
    [stop] = agreed(verdicts, test=f"{built}/go/cart/slow_test.go").values()
    assert "-tags=integration" in stop["notes"][0]


@pytest.mark.parametrize("adapter", NATIVE)
def test_cargo_test_from_the_root_of_a_workspace(sandbox, built, agreed, adapter):
    verdicts = agreement.cargo_test(built / "cargo", sandbox.env, "--no-fail-fast")
    stops = agreed(verdicts, test=f"{built}/cargo", args=["--no-fail-fast"], adapter=adapter)
    assert len(stops) == 6 and all(stop["exception"]["message"] for stop in stops.values())
    assert values(stops["from_outside"]["locals"])["got"] == "-1"
    assert stops["tests::question_mark"]["exception"]["causes"] == ["returned by the ? on line 66"]


def test_a_rust_module_is_built_with_the_feature_that_it_needs(sandbox, built, agreed):
    verdicts = agreement.cargo_test(built / "cargo/core", sandbox.env, "--features=bulk", "bulk")
    assert [*agreed(verdicts, test=f"{built}/cargo/core/src/bulk.rs")] == [
        "bulk::needs_its_feature"
    ]


@pytest.mark.parametrize("adapter", NATIVE)
def test_googletest(sandbox, built, agreed, adapter):
    project = built / "cmake"
    run(sandbox, "cmake", "--build", "build", cwd=project)
    verdicts = agreement.googletest(project, sandbox.env | {"CURRENCY": "EUR"}, "build/cart_test")
    stops = agreed(verdicts, test=f"{project}/cart_test.cpp", adapter=adapter)
    assert len(stops) == 3 and all(stop["exception"]["message"] for stop in stops.values())
    assert values(stops["Cart.FailsTwice"]["locals"])["got"] == "-1"
    assert values(stops["Cart.Throws"]["locals"]) == {"price": "9"}


@pytest.mark.parametrize("adapter", NATIVE)
def test_ctest(sandbox, built, agreed, adapter):
    project, args = built / "cmake", ["-LE", "googletest"]
    run(sandbox, "cmake", "--build", "build", cwd=project)
    verdicts = agreement.ctest(project / "build", sandbox.env, *args)
    stops = agreed(verdicts, test=str(project), args=args, adapter=adapter)
    assert stops.keys() == {"exits", "asserts", "complains"}
    assert (place(stops["exits"]), place(stops["asserts"])) == ("check.c:11", "check.c:10")


@pytest.mark.parametrize(
    ("command", "failed"),
    [
        ("go test -C go -run 'Rows|Panics' ./...", ["TestRows/just_below_(-1)", "TestPanics"]),
        ("cd cargo && cargo test -p shop-core --test outside", ["from_outside"]),
        ("cd cargo && cargo test -p app", []),
        ("ctest --test-dir cmake/build -R 'exits|passes'", ["exits"]),
    ],
)
def test_a_runners_command_line_stops_at_its_failures(sandbox, agent, built, command, failed):
    run(sandbox, "cmake", "--build", "cmake/build", "--target", "check", cwd=built)
    stops, end = agreement.failures(agent, command=command, cwd=str(built))
    assert [stop["exception"]["test"] for stop in stops] == failed
    assert bool(end["exit_code"]) == bool(failed)


@pytest.mark.parametrize(
    ("command", "place_to_stop", "printed"),
    [
        ("cd go && TILL=2 go run ./cmd/shop -x 'a b'", "go/cart/cart.go:5", "4 [-x a b] 2"),
        (
            "cd cargo && cargo run -p app -- -x 'a b'",
            "cargo/core/src/lib.rs:6",
            '4 ["-x", "a b"] EUR',
        ),
    ],
)
def test_a_toolchains_run_is_debugged(agent, built, command, place_to_stop, printed):
    start = {"command": command, "cwd": str(built), "breakpoints": [f"{built}/{place_to_stop}"]}
    assert values(agent.call("start_debugging", timeout=50, **start)["locals"]) == {"n": "-4"}
    end = agent.call("continue_execution")
    assert (end["exit_code"], end["output"]) == (0, [printed])


def test_minitest(sandbox, built, agreed):
    verdicts = agreement.minitest(built / "ruby", sandbox.env, "test/cart_test.rb")
    stops = agreed(verdicts, test=f"{built}/ruby/test")
    assert len(stops) == 3
    assert values(stops["CartTest#test_rows"]["locals"])["given"] == "-1"
    assert place(stops["CartTest#test_raises"]) == "cart.rb:13"


def test_rspec(sandbox, built, agreed):
    env = debuggers.with_rspec(sandbox.env)
    stops = agreed(agreement.rspec(built / "ruby", env), test=f"{built}/ruby/spec", env=env)
    assert len(stops) == 5
    assert values(stops["Cart fails twice"]["locals"])["got"] == "-1"


def test_a_ruby_project_with_both_runners_has_both_run(sandbox, agent, built):
    env = debuggers.with_rspec(sandbox.env)
    stop = agent.call("start_debugging", test=f"{built}/ruby::raises", env=env, timeout=50)
    assert stop["exception"]["test"] == "CartTest#test_raises"
    assert "cannot be stepped" in agent.fails("step")
    assert agent.call("continue_execution", timeout=50)["exception"]["test"] == "Cart raises"
    assert agent.call("continue_execution")["exit_code"] == 1


def test_ruby_runs_under_bundler_where_there_is_a_gemfile(sandbox, agent):
    sandbox.write("shop/Gemfile", 'gem "minitest"\ngem "till", path: "till"')
    sandbox.write(
        "shop/till/till.gemspec",
        'Gem::Specification.new("till", "1") { _1.summary = "-"; _1.author = "-" }',
    )
    sandbox.write("shop/till/lib/till.rb", "TILL = 3")
    test = (
        'require "minitest/autorun"\nrequire "till"\ndescribe("it") { it { _(TILL).must_be_nil } }'
    )
    sandbox.write("shop/test/a_test.rb", test)
    [stop], end = agreement.failures(agent, test="shop/test/a_test.rb")
    assert (stop["exception"]["message"], end["exit_code"]) == ("Expected 3 to be nil.", 1)


@pytest.mark.parametrize(
    ("test", "args", "said"),
    [
        ("go/cart/cart_test.go::TestRows/nowhere", [], "No test ran"),
        ("go/cmd", [], "Cannot tell which debugger"),
        ("go/cmd/shop", [], "No test ran"),
        ("cargo/core/src/lib.rs::is_ignored", [], "No test ran"),
        ("cargo/core", ["nowhere"], "No test ran"),
        ("cmake/cart_test.cpp::Cart.DISABLED_Off", [], "No test ran"),
        ("cmake/cart_test.cpp::Cart.Throw", [], "Did you mean Cart.Throws"),
        ("cmake", ["-R", "nowhere"], "No test ran"),
        ("ruby/test/cart_test.rb::test_row", [], "Did you mean test_rows"),
        ("ruby/spec/cart_spec.rb::nowhere", [], "No test ran"),
    ],
)
def test_no_test_ran_is_never_a_pass(sandbox, agent, built, test, args, said):
    env = debuggers.with_rspec(sandbox.env)
    assert said in agent.fails(
        "start_debugging", test=f"{built}/{test}", args=args, env=env, timeout=50
    )


@pytest.mark.parametrize(
    ("test", "function", "passed_over", "call", "which"),
    [
        ("go/cart/cart_test.go::TestRows", "Abs", 0, "Abs(n=-1)", "1 of 1"),
        ("go/cart/cart_test.go::TestLoop", "Abs", 1, "Abs(n=7)", "4 of 4"),
        ("cargo/core/src/lib.rs::rows", "abs", 0, "abs(n=-1)", "2 of 2"),
        ("cmake/cart_test.cpp::Rows", "magnitude", 0, "magnitude(n=-1)", "1 of 1"),
        ("ruby/test/cart_test.rb::test_rows", "magnitude", 0, "magnitude(n=-1,", "2 of 2"),
        ("ruby/spec/cart_spec.rb::measures", "magnitude", 0, "magnitude(n=-1,", "1 of 1"),
    ],
)
def test_a_trace_at_a_failure_is_of_the_call_that_failed(
    sandbox, agent, built, test, function, passed_over, call, which
):
    env = debuggers.with_rspec(sandbox.env)
    stop = agent.call("start_debugging", test=f"{built}/{test}", env=env, timeout=50)
    for _ in range(passed_over):
        stop = agent.call("continue_execution")
    trace = agent.call("trace", function=function, timeout=50)
    assert trace["rows"][0]["text"].startswith(call)
    assert f"call {which} before it failed" in trace["cut_short"]
    # The run that failed is where it was, and is the only one.
    live = [it["id"] for it in agent.call("get_state")["sessions"] if it["state"] != "exited"]
    assert (live, where(trace["report"])) == ([stop["session"]], where(stop))
    end = agent.call("continue_execution")
    assert end.get("exit_code", 0) > 0, end


def test_a_trace_says_so_if_the_test_passes_alone(sandbox, agent):
    sandbox.write("go.mod", "module m\ngo 1.22")
    sandbox.write(
        "m_test.go",
        """
        package m
        import "testing"
        var count int
        func next() int { count++; return count }
        func TestFirst(t *testing.T) { next() }
        func TestSecond(t *testing.T) { if next() != 1 { t.Fail() } }
        """,
    )
    agent.call("start_debugging", test="m_test.go", timeout=50)
    assert "and did not fail" in agent.call("trace", function="next", timeout=50)["cut_short"]


def test_a_trace_finds_the_failed_call_where_the_runner_names_no_test(sandbox, agent):
    sandbox.write(
        "abs.test.js",
        """
        const test = require("node:test"), assert = require("node:assert");
        function abs(n) {
          return n < -2 ? -n : n;
        }
        for (const n of [5, -1, -2, 7]) {
          test(`of ${n}`, () => assert.ok(abs(n) > 0));
        }
        """,
    )
    agent.call("start_debugging", test="abs.test.js", timeout=50)
    agent.call("continue_execution")
    assert agent.call("trace", function="abs", timeout=50)["rows"][0]["text"] == "abs(n=-2)"


def test_allowed_paths_bind_each_package_that_a_command_would_run(sandbox, agent):
    shutil.copytree(PROGRAMS / "suites/go", sandbox.workspace / "go")
    settings = f'allowed_paths = ["go/tax/**"]\n{debuggers.settings()}'
    (sandbox.state / "config.toml").write_text(settings)
    refusal = agent.fails("start_debugging", command="go test ./...", cwd="go", timeout=50)
    assert "cart is outside allowed_paths" in refusal
    stop = agent.call("start_debugging", command="go test ./tax", cwd="go", timeout=50)
    assert stop["exception"]["test"] == "TestPanics"
