"""Maven and Gradle projects, with the libraries that .ci/tools/java has fetched."""

import re
import shutil
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from languages.samples import where
from languages.story import PROGRAMS
from support import agreement, tools
from support.agent import PATIENCE
from support.replies import values

CART = "core/src/main/java/shop/core/Cart.java"
CART_TEST = "core/src/test/java/shop/core/CartTest.java"
GO_ON = {"mvn": ["-Dmaven.test.failure.ignore"], "gradle": ["--continue"]}


@pytest.fixture
def env():
    libraries = tools.require("java", "libraries")
    return {
        "MAVEN_OPTS": f"-Dmaven.repo.local={libraries} -XX:TieredStopAtLevel=1",
        "GRADLE_OPTS": "-XX:TieredStopAtLevel=1",
        "JAVA_LIBRARIES": str(libraries),
        "GRADLE_USER_HOME": str(libraries.with_name("gradle-home")),
    }


def install(sandbox, project, tool="mvn"):
    others = shutil.ignore_patterns("*.gradle" if tool == "mvn" else "pom.xml")
    source = PROGRAMS / "suites" / project
    shutil.copytree(source, sandbox.workspace, ignore=others, dirs_exist_ok=True)
    sandbox.write(".mvn/maven.config", "--offline")
    sandbox.write("gradle.properties", "org.gradle.jvmargs=-XX:TieredStopAtLevel=1")


def start(agent, **arguments):
    return settled(agent, agent.call("start_debugging", timeout=50, **arguments))


def settled(agent, reply):
    """A build may outlast a call."""
    return agent.call("wait_for_stop", timeout=50) if reply["state"] == "running" else reply


@pytest.mark.parametrize("tool", GO_ON)
def test_it_stops_at_just_the_tests_that_fail(sandbox, agent, env, tool):
    install(sandbox, "jvm", tool)
    stops, end = agreement.failures(agent, test=".", args=GO_ON[tool], env=env)
    # From the run itself, since a second would double the time. The count is that of a run alone.
    verdicts = agreement.junit_reports(sandbox.workspace)
    assert len(verdicts) == 12
    end["exit_code"] += tool == "mvn"  # which was told to ignore them
    assert not agreement.disagreements(stops, end, verdicts)
    assert len(stops) == len(verdicts)

    by_test = {stop["exception"]["test"]: stop for stop in stops}
    for test, place, name, value in (
        ("CartTest.compares", "CartTest.java:28", "total", "14"),
        ("CartTest.raises", "Cart.java:5", "count", "-2"),
        ("CartTest.cleansUp", "CartTest.java:50", "left", "4"),
        ("CartTest.rows[4]", "CartTest.java:57", "count", "4"),
        ("CartTest.made[1]", "CartTest.java:65", "count", "3"),
        ("OldTest.compares", "OldTest.java:32", "total", "5"),
        ("RowsTest.rows[1]", "RowsTest.java:21", "this", "RowsTest{count=3}"),
    ):
        assert where(by_test[test]).endswith(f"/{place}")
        assert values(by_test[test]["locals"])[name] == value


def test_one_test_the_call_that_failed_and_a_fix_in_place(sandbox, agent, env):
    install(sandbox, "jvm")
    stop = start(agent, test="app/src/test/java/shop/app/RowsTest.java::rows", env=env)
    assert stop["exception"]["test"] == "RowsTest.rows[1]"
    rows = [row["text"] for row in agent.call("trace", function="total", timeout=50)["rows"]]
    assert (rows[0], rows[-1]) == ("total(price=1, count=3)", "returned 2")

    cart = sandbox.workspace / CART
    for total, outcome in (("0", "exception"), ("total", "exited")):
        cart.write_text(re.sub(r"return .*;", f"return {total};", cart.read_text()))
        swapped = agent.call("restart_debugging", hot_swap=True)
        assert (where(swapped), swapped["notes"]) == (where(stop), ["swapped Cart.java"])
        end = settled(agent, agent.call("continue_execution", timeout=50))
        assert outcome in (end["state"], end.get("reason"))
    assert end["exit_code"] == 0


@pytest.mark.parametrize(
    ("tool", "program", "currency"),
    [("mvn", "app/src/main/java/shop/app/Main.java", "null"), ("gradle", "app", "EUR")],
)
def test_a_main_class_has_its_projects_other_modules(sandbox, agent, env, tool, program, currency):
    install(sandbox, "jvm", tool)
    wrapper = {"mvn": "mvnw", "gradle": "gradlew"}[tool]
    sandbox.write(wrapper, f'touch "{sandbox.workspace}/wrapped"; exec {tool} "$@"')
    stop = start(agent, program=program, args=["a", "b"], env=env, breakpoints=[f"{CART}:7"])
    assert (where(stop), values(stop["locals"])["total"]) == (f"{CART}:7", "10")
    assert agent.call("continue_execution")["output"] == [f"10 {currency}"]
    assert (sandbox.workspace / "wrapped").exists()
    assert not [*sandbox.workspace.rglob("*.debug-mcp*")]


def test_a_failed_build_and_a_missing_test_say_so(sandbox, agent, env):
    install(sandbox, "jvm")
    # The second is in the file, so only Maven can tell.
    for name, said in (("compars", "Did you mean compares"), ("fail", "No test ran")):
        test = f"{CART_TEST}::{name}"
        assert said in agent.fails("start_debugging", test=test, env=env, timeout=50)
    sandbox.write(CART, "package shop.core;\nclass Cart { int n = missing; }")
    for way in ({"program": "app"}, {"test": CART_TEST}):
        said = agent.fails("start_debugging", **way, env=env, timeout=50)
        assert "Cart.java:[2,22] cannot find symbol" in said


def test_a_spring_controller_is_fixed_between_two_requests(sandbox, agent, env):
    install(sandbox, "spring")
    file = "src/main/java/shop/Prices.java"
    started = {"until_output": "Started Shop", "timeout": 50}
    line = "mvn -q spring-boot:run"
    agent.call("start_debugging", command=line, env=env, breakpoints=[f"{file}:14"], **started)
    agent.call("wait_for_stop", **started)
    [port] = re.findall(r"started on port (\d+)", str(agent.call("read_output", since=0)))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask():
        url = f"http://127.0.0.1:{port}/total?price=5&count=3"
        with opener.open(url, timeout=PATIENCE) as answer:
            return answer.read().decode()

    with ThreadPoolExecutor() as pool:
        first = pool.submit(ask)
        stop = agent.call("wait_for_stop", timeout=50)
        assert (where(stop), values(stop["locals"])["total"]) == (f"{file}:14", "8")
        agent.call("remove_breakpoints", all=True)
        agent.call("continue_execution", timeout=0)
        assert first.result() == "8 for customer 1"

    path = sandbox.workspace / file
    path.write_text(path.read_text().replace("price + count", "price * count"))
    assert "swapped Prices.java" in agent.call("restart_debugging", hot_swap=True)["notes"]
    assert ask() == "15 for customer 2"
