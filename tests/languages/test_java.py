"""Java and Kotlin programs that need no build tool. The story and the oracles have the rest."""

import json
import re
import shutil
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.adapters.java import classfiles
from languages.samples import run, where
from languages.story import LANGUAGES, PROGRAMS
from support.replies import values


def start(agent, **arguments):
    return agent.call("start_debugging", timeout=50, **arguments)


def result(agent, expression):
    return agent.call("evaluate", expression=expression)["result"]["value"]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


# Each is printed by the program too, which is how its right value is known.
EXPRESSIONS = r"""
    -7 / n ; -7 % n ; 1L << 40 + n ; -8 >>> n ; (char) ('a' + n) + "" ; 0.1f * 3 ; (int) 3e10
    ; Integer.MAX_VALUE + n ; 7 / 2.0 ; boxed + 1 ; boxed.equals(1000) ; n > 1 ? 1 : 2.0
    ; "n=" + n + 1 ; word.toUpperCase().substring(1) ; String.format("%d-%s", n, word)
    ; Math.abs(-2.5) ; Math.max(n, 3L) ; items.get(1).price ; items.get(0).twice() ; secret + count
    ; this.hidden(n) ; hidden(boxed) ; new Item("x", 4).price ; items instanceof List<?>
    ; items.stream().filter(it -> it.price > n).count() ; items.stream().mapToInt(Item::twice).sum()
    ; items.stream().map(it -> it.name + secret).collect(Collectors.joining("+"))
    ; items.stream().mapToInt(it -> hidden(it.price)).max().getAsInt()
    ; IntStream.rangeClosed(1, n).boxed().toList() ; Optional.of(word).map(String::length).get()
    ; new int[] {4, 5}[n - 1] ; switch (n) { case 2 -> "two"; default -> "other"; }
    ; TimeUnit.HOURS.toMinutes(n) ; java.time.Duration.ofSeconds(90) ; max(n, 9) ; word == "thé"
    ; kind((Object) word) ; kind(vague) ; kind(word) ; kind(vague()) ; kind(none)
    ; kind(List.of(word).get(0)) ; kind(several[0]) ; ((Object) this).equals(this) ; equals(this)
"""


def test_java_is_evaluated_as_java(sandbox, agent):
    expressions = [each.strip() for each in re.split(r"\s;", EXPRESSIONS)]
    prints = "".join(f"System.out.println({each});" for each in expressions)
    source = f"""
        package shop;
        import static java.lang.Math.max;
        import java.util.*; import java.util.stream.*;
        import java.util.concurrent.TimeUnit;
        public class Till {{
          private static class Item {{
            private final String name; private final int price;
            Item(String name, int price) {{ this.name = name; this.price = price; }}
            private int twice() {{ return 2 * price; }}
          }}
          private static int count = 5;
          private int secret = 7;
          private int hidden(int more) {{ return secret + more; }}
          Object vague = "text", none;
          Object[] several = new String[] {{"text"}};
          Object vague() {{ return vague; }}
          static String kind(Object it) {{ return "object"; }}
          static String kind(String it) {{ return "string"; }}
          boolean equals(Till other) {{ return false; }}
          void show(int n, Integer boxed, String word, List<Item> items) {{
            {prints} new bank.Bank();
          }}
          public static void main(String[] args) {{
            new Till().show(2, 1000, "thé", List.of(new Item("cup", 2), new Item("pot", 9)));
          }}
        }}
    """
    sandbox.write("shop/Till.java", source)
    bank = "package bank; public class Bank { Safe safe = new Safe(); } class Safe { int sum = 4; }"
    sandbox.write("bank/Bank.java", bank)
    start(agent, program="shop/Till.java", breakpoints=["show"])
    ours = {it: result(agent, it).strip('"') for it in expressions}
    for expression, cause in {
        "n +": "not a Java expression",
        "missing + 1": "cannot find symbol: missing",
        "items.get(5)": "IndexOutOfBoundsException",
        "int q = 3": "cannot add a variable",
        "n / 0": "/ by zero",
        "items.stream().map(it -> it.weight)": "cannot find symbol",
        "n = 2.5": "lossy conversion",
    }.items():
        assert cause in agent.fails("evaluate", expression=expression)
    assert (result(agent, "secret += 1"), result(agent, "--this.secret")) == ("8", "7")
    assert result(agent, "Stream.of(new bank.Bank()).map(it -> it.safe.sum + n).toList()") == "[6]"
    agent.call("evaluate", expression='for (int i = 0; i < n; i++) several[0] += "!";')
    assert result(agent, "several") == '["text!!"]'
    agent.call("continue_execution")
    printed = (line["text"] for line in agent.call("read_output", since=0)["lines"])
    assert ours == dict(zip(expressions, printed, strict=True))


def test_values_are_paged_and_run_none_of_the_programs_code(sandbox, agent):
    source = """
        import java.util.*;
        class A {
          static int calls;
          static class Loud extends ArrayList<Integer> {
            public int size() { return ++calls; }
            public String toString() { return "" + ++calls; }
          }
          public static void main(String[] args) {
            Loud loud = new Loud();
            Map<Integer, String> map = new TreeMap<>();
            for (int i = 0; i < 100_000; i++) loud.add(i * 2);
            for (int i = 0; i < 300; i++) map.put(i * 3, "v" + i);
            String wide = "\\uD83D\\uDE00\\n\\"é".repeat(30_000);
            System.out.println(calls);
          }
        }
    """
    sandbox.write("A.java", source)
    stop = start(agent, program="A.java", breakpoints=["A.java:14"])
    assert values(stop["locals"])["loud"].startswith("[0, 2, 4, ")

    def read(path, **page):
        return agent.call("get_variables", path=path, **page)["variable"]

    page = read("loud", start=99_990, count=2)
    assert values(page["children"]) == {"[99990]": "199980", "[99991]": "199982"}
    assert (page["length"], page["more"]) == (100_000, 8)
    assert values(read("map", start=299)["children"]) == {"[897]": '"v299"'}
    assert read("map[9]")["value"] == '"v3"'
    assert read("wide", start=149_995)["value"] == '"😀\\n\\"é"'
    assert agent.call("continue_execution")["output"] == ["0"]


def test_a_deadlock_shows_both_lines_and_both_owners(sandbox, agent):
    source = """
        import java.util.concurrent.Phaser;
        class A {
          static final Phaser both = new Phaser(2);
          static void pay(Object from, Object to) {
            synchronized (from) { both.arriveAndAwaitAdvance();
              synchronized (to) { System.out.println("paid"); } }
          }
          static void refund(Object from, Object to) {
            synchronized (to) { both.arriveAndAwaitAdvance();
              synchronized (from) { System.out.println("refunded"); } }
          }
          public static void main(String[] args) {
            Object a = new Object(), b = new Object();
            new Thread(() -> pay(a, b), "payer").start();
            new Thread(() -> refund(a, b), "refunder").start();
            var threads = java.lang.management.ManagementFactory.getThreadMXBean();
            while (threads.findDeadlockedThreads() == null) Thread.yield();
            System.out.println("stuck");
          }
        }
    """
    sandbox.write("A.java", source)
    start(agent, program="A.java", until_output="stuck")
    groups = {it["names"][0]: it for it in agent.call("pause_execution")["threads"]}
    for name, line, owner in (("payer", 6, "refunder"), ("refunder", 10, "payer")):
        assert groups[name]["source"]["line"] == line
        held = f"held by thread {groups[owner]['ids'][0]} {owner}"
        assert re.fullmatch(
            rf"waits for the monitor of Object#\d+, {held}", groups[name]["waiting"]
        )


def test_exceptions_have_their_causes_and_can_be_chosen_by_type(sandbox, agent):
    source = """
        class A {
          static int parse(String text) {
            try {
              return Integer.parseInt(text);
            } catch (NumberFormatException cause) {
              throw new IllegalStateException("no price", cause);
            }
          }
          public static void main(String[] args) { parse("x"); }
        }
    """
    sandbox.write("A.java", source)
    stop = start(agent, program="A.java")
    assert (where(stop), stop["exception"]["message"]) == ("A.java:6", "no price")
    assert stop["exception"]["causes"] == [
        'NumberFormatException: For input string: "x" (A.java:4)'
    ]
    stop = start(agent, program="A.java", exception_types=["IllegalArgumentException"])
    assert (where(stop), stop["exception"]["type"]) == ("A.java:4", "NumberFormatException")
    assert agent.call("continue_execution")["exit_code"] == 1


def test_an_exception_that_only_meets_clean_ups_stops_where_it_is_thrown(sandbox, agent):
    source = """
        class A {
          static void check(int count) {
            if (count > 0) throw new IllegalStateException("count " + count);
          }
          static void guarded(int count) throws Exception {
            try (AutoCloseable resource = () -> {}) {
              synchronized (A.class) { check(count); }
            } finally { System.out.println("done"); }
          }
          static int swallowing() { try { check(2); } finally { return 0; } }
          public static void main(String[] args) throws Exception {
            try { guarded(1); } catch (IllegalStateException expected) { swallowing(); }
            try { guarded(3); } catch (Throwable all) { if (args.length > 0) throw all; }
            java.util.List.of(4).forEach(n -> { try { check(n); } finally { n++; } });
          }
        }
    """
    sandbox.write("A.java", source)
    stop = start(agent, program="A.java")
    assert (where(stop), values(stop["locals"])) == ("A.java:3", {"count": "4"})
    assert agent.call("continue_execution")["exit_code"] == 1


def test_a_breakpoint_stops_once_for_each_pass(sandbox, agent):
    source = """
        class A {
          static void work(String word) {
            try {
              String upper = word
                  .toUpperCase();
              word.chars().forEach(letter -> System.out.print(""));
              if (upper.equals("B")) throw new IllegalStateException();
            } finally {
              System.out.print("");
            }
          }
          public static void main(String[] args) { work("a"); work("b"); }
        }
    """
    sandbox.write("A.java", source)
    places = [f"A.java:{line}" for line in (4, 6, 9)]
    stop, seen = start(agent, program="A.java", breakpoints=places, break_on_exceptions="none"), []
    while stop["state"] == "paused":
        seen.append(where(stop))
        stop = agent.call("continue_execution")
    assert seen == places * 2


def test_a_lambda_on_its_calls_line_is_meant_where_its_parameter_is_named(sandbox, agent):
    source = """
        class A {
          public static void main(String[] args) {
            java.util.stream.IntStream.of(1, 200, 3)
                .filter(p -> p > 1)
                .forEach(p -> System.out.println(p));
            "ab".chars().map(c -> c + 1).forEach(d -> System.out.println(d));
          }
        }
    """
    sandbox.write("A.java", source)
    stop = start(agent, program="A.java", breakpoints=["A.java:4 if p > 100"])
    assert (where(stop), values(stop["locals"])) == ("A.java:4", {"p": "200"})
    agent.call("set_breakpoint", file="A.java", line=5)
    assert where(agent.call("continue_execution")) == "A.java:5"
    assert result(agent, "p") == "200"
    for name in ("mian", "A.mian"):
        assert "method" in agent.fails("trace", function=name)
    traced = agent.call("trace", file="A.java", line=6, watch=["d"])
    assert re.findall(r"9\d", str(traced["rows"])) == ["98", "99"]


def test_kotlin_takes_javas_expressions(sandbox, agent):
    kotlin = LANGUAGES["kotlin"]
    start(agent, **kotlin.install(sandbox), breakpoints=[kotlin.place("PRINT")])
    assert result(agent, 'kettle.name == "kettle" && prices.size() == 3') == "true"
    assert result(agent, 'stock.get("cup") + add(total, kettle.price)') == "56"
    assert "not a Java expression" in agent.fails("evaluate", expression="kettle?.name")


def test_a_watchpoint_is_on_one_objects_field(sandbox, agent):
    source = """
        class A {
          int balance;
          void pay(int sum) { balance -= sum; }
          public static void main(String[] args) {
            A mine = new A(), yours = new A();
            yours.pay(1);
            mine.pay(2);
          }
        }
    """
    sandbox.write("A.java", source)
    start(agent, program="A.java", breakpoints=["A.java:6"])
    assert "only fields" in agent.fails("set_breakpoint", variable="mine")
    agent.call("set_breakpoint", variable="mine.balance")
    stop = agent.call("continue_execution")
    assert (where(stop), stop["output"]) == ("A.java:3", ["mine.balance: 0 -> -2"])
    assert agent.call("continue_execution")["exit_code"] == 0


def test_hot_swap_redoes_the_call_and_survives_what_is_refused(sandbox, agent):
    source = """
        class A {
          static int total(int price, int count) {
            int total = price + count;
            return total;
          }
          public static void main(String[] args) {
            System.out.println(total(5, 3) + " " + Tax.on(10));
            System.out.println("old");
          }
          static final int RATE = 2;
          static String label = "a" + Integer.valueOf(RATE);
          int size = 1;
        }
    """
    path = sandbox.write("A.java", source)
    tax = sandbox.write("Tax.java", "class Tax { static int on(int n) { return 0; } }")
    stop = start(agent, program="A.java", breakpoints=["A.java:4"])
    assert "has changed" in agent.fails("restart_debugging", hot_swap=True)
    edit(path, "price + count", "price * cuont")
    assert "A.java:3: cannot find symbol" in agent.fails("restart_debugging", hot_swap=True)
    edit(path, "cuont", "count")
    edit(path, "class A {", "class A { int extra;")
    assert "The JVM refused" in agent.fails("restart_debugging", hot_swap=True)
    edit(path, " int extra;", "")
    edit(path, "RATE = 2", "RATE = 3")
    assert "the constant A.RATE" in agent.fails("restart_debugging", hot_swap=True)
    assert result(agent, "total") == "8"

    edit(path, "RATE = 3", "RATE = 2")
    edit(path, "    int total =", "    // A line that moves the breakpoint.\n    int total =")
    edit(tax, "return 0", "return n / 5")  # which has yet to be loaded
    swapped = agent.call("restart_debugging", hot_swap=True)
    assert (swapped["session"], where(swapped)) == (stop["session"], "A.java:4")
    assert swapped["notes"] == ["swapped A.java, Tax.java"]
    stop = agent.call("continue_execution")
    assert (where(stop), result(agent, "total")) == ("A.java:5", "15")
    assert agent.call("continue_execution", until="A.java:9")["output"] == ["15 2"]

    for old, new in (('"old"', '"new"'), ('"a"', '"b"'), ("size = 1", "size = 2")):
        edit(path, old, new)
    swapped = agent.call("restart_debugging", hot_swap=True)
    assert not swapped.get("locals")
    for said in ("static fields keep", "only new A objects", "A.main was not", "pass their break"):
        assert said in str(swapped["notes"])
    assert "locals are gone" in agent.fails("evaluate", expression="args")
    assert "has no lines" in agent.fails("step")
    assert agent.call("continue_execution")["output"] == ["old"]


def test_hot_swap_is_refused_in_other_languages(sandbox, agent):
    sandbox.write("a.py", "print(1)")
    start(agent, program="a.py", stop_on_entry=True)
    assert "needs a Java program" in agent.fails("restart_debugging", hot_swap=True)


@pytest.fixture
def compiled(sandbox):
    shutil.copy(PROGRAMS / "story.java", sandbox.workspace)
    run(sandbox, "javac", "-g", "-d", "out dir", "story.java")


def test_each_way_to_start_compiled_classes(sandbox, agent, compiled):
    run(sandbox, "jar", "-cfe", "story.jar", "story", "-C", "out dir", ".")
    common = {"type": "java", "request": "launch", "mainClass": "story", "vmArgs": "-Dmark=set"}
    listed = [common | {"name": "source"}, common | {"name": "built", "classPaths": ["out dir"]}]
    sandbox.write(".vscode/launch.json", json.dumps({"configurations": listed}))
    marked = {"adapter_config": {"vmArgs": ["-Dmark=set"]}}
    for way in (
        {"program": "story.jar", **marked},
        {"program": "out dir/story.class", **marked},
        {"command": "java -Dmark=set -jar story.jar"},
        {"configuration": "source"},
        {"configuration": "built"},
    ):
        assert where(start(agent, **way, breakpoints=["add"])) == "story.java:10", way
        assert result(agent, 'System.getProperty("mark")') == '"set"'
        listening = [
            each.laddr
            for process in sandbox.processes()
            if process.name() == "java"
            for each in process.net_connections()
            if each.status == psutil.CONN_LISTEN
        ]
        assert not listening
        agent.call("stop_debugging")


def test_a_named_module_has_lambdas_too(sandbox, agent):
    sandbox.write("src/module-info.java", "module shop {}")
    source = """
        package shop;
        public class Main {
          record Item(int price) {}
          public static void main(String[] args) {
            var items = java.util.List.of(new Item(2), new Item(3));
            System.out.println(items);
          }
        }
    """
    sandbox.write("src/shop/Main.java", source)
    run(sandbox, "javac", "-g", "-d", "out", "src/module-info.java", "src/shop/Main.java")
    start(agent, command="java -p out -m shop/shop.Main", breakpoints=["src/shop/Main.java:6"])
    assert result(agent, "items.stream().mapToInt(it -> it.price()).sum()") == "5"


def test_each_failure_to_start_names_its_cause(sandbox, agent):
    sandbox.write("A.java", "class A {\n  int n = missing;\n}")
    assert "A.java:2: error: cannot find symbol" in agent.fails("start_debugging", program="A.java")
    sandbox.write("A.java", "class A {}")
    assert "has no main method" in agent.fails("start_debugging", program="A.java")
    assert "Maven or Gradle" in agent.fails("start_debugging", test="A.java")
    said = agent.fails("start_debugging", command="java -XX:Nonsense A")
    assert "Unrecognized VM option" in said

    runtime = sandbox.write("jre/bin/java", "")
    (sandbox.state / "config.toml").write_text(f'[adapters.jdi]\ncommand = "{runtime}"')
    said = agent.fails("start_debugging", program="A.java")
    assert "No JDK 17 or later" in said and "jre has no javac" in said


@pytest.mark.parametrize("flag", ["-g:none", "-g:source,lines"])
def test_classes_without_debug_info_say_so(sandbox, agent, flag):
    shutil.copy(PROGRAMS / "story.java", sandbox.workspace)
    run(sandbox, "javac", flag, "story.java")
    assert "javac -g" in str(start(agent, program="story.class", breakpoints=["story.java:10"]))


def test_a_damaged_class_file_is_read_or_refused(sandbox, compiled):
    path: Path = sandbox.workspace / "out dir/story.class"
    assert classfiles.read(path) == classfiles.ClassFile("story", "story.java", has_main=True)
    whole = path.read_bytes()

    @settings(derandomize=True, database=None, deadline=None)
    @given(st.integers(0, len(whole)), st.binary(max_size=3), st.integers(0, len(whole)))
    def damage(at, put, cut):
        path.write_bytes(whole[:at] + put + whole[at + cut :])
        try:
            assert isinstance(classfiles.read(path).name, str)
        except BadInput as error:
            assert "is not a class file" in str(error)

    damage()
