"""Expressions and values as the source has them, whatever it was compiled to."""

import random
import subprocess

from debug_mcp_daemon.adapters.javascript import expressions
from languages.samples import run
from support.replies import values

EXPECTED = {
    "({a:{b:[1,2]}})": "{a: {b: [1, 2]}}",
    "{ id }": "{id: 1}",
    "(id as number) + 1": "2",
    "[id].map((each: number): number => each! + first<number>([1]))": "[2]",
    "await Promise.resolve(3)": "3",
    "Promise.resolve({ rows: [[id]] })": "Promise {<fulfilled>: {rows: [[1]]}}",
}


def test_typescript_await_and_nested_values(agent, project):
    project("cases/typescript-evaluate")
    traced = agent.call("trace", function="parse", program="app.ts", timeout=50)
    assert traced["rows"][-1]["text"] == "returned {}"
    traced = agent.call("trace", function="Repo.load", timeout=50)
    assert traced["rows"][-1]["text"] == "returned Promise {<fulfilled>: 1}"
    agent.call("stop_debugging")
    agent.call("start_debugging", program="app.ts", breakpoints=["app.ts:20"], timeout=50)
    shown = {it: agent.call("evaluate", expression=it)["result"]["value"] for it in EXPECTED}
    assert shown == EXPECTED
    assert "is pending" in agent.fails("evaluate", expression="await new Promise(() => {})")
    assert "Error: no" in agent.fails("evaluate", expression="await Promise.reject(Error('no'))")
    assert agent.call("continue_execution", timeout=50)["exit_code"] == 0


def test_imports_in_commonjs_work_in_conditions_and_are_not_locals(sandbox, agent):
    sandbox.write("lib.ts", "export const double = (n: number) => 2 * n;\nexport default 7;\n")
    sandbox.write(
        "app.ts",
        'import seven, { double as twice } from "./lib";\n'
        "for (const n of [1, 2, 3]) {\n  console.log(twice(n), seven);\n}\n",
    )
    run(
        sandbox,
        "tsc",
        "--sourceMap",
        "--target",
        "es2022",
        "--module",
        "node16",
        "--noCheck",
        "app.ts",
    )
    agent.call("set_breakpoint", file="app.ts", line=3, condition="twice(n) === seven - 1")
    stop = agent.call("start_debugging", program="app.js", timeout=50)
    assert values(stop["locals"]) == {"n": "3"}


def test_a_variable_that_the_compiler_renamed(sandbox, agent, project):
    project()
    sandbox.write(
        "a.mts",
        "function sum(n: number) {\n  const sum = n + 1;\n  throw Error(`${sum}`);\n}\nsum(1);\n",
    )
    stop = agent.call("start_debugging", program="a.mts", timeout=50)
    assert values(stop["locals"]) == {"n": "1", "sum": "2"}
    assert agent.call("evaluate", expression="sum * 2")["result"]["value"] == "4"


def test_without_its_types_an_expression_means_the_same():
    chance = random.Random(17)

    def make(depth):
        """One expression, with types and without."""
        if not depth:
            return (word := chance.choice(["1", "'a as b'", "n", "`é${n}`"])), word
        (a, plain_a), (b, plain_b) = make(depth - 1), make(chance.randrange(depth))
        typed, plain = chance.choice([
            ("({0} as any)", "({0})"),
            ("({0} satisfies unknown)!", "({0})"),
            ("({0} < {1})", "({0} < {1})"),
            ("(({0}) ? {1} : n)", "(({0}) ? {1} : n)"),
            ("((x: number, y?: string): any => [x, {1}])({0})", "((x, y) => [x, {1}])({0})"),
            ("Array.of<any>({0}, {{ n, k: {1} }})", "Array.of({0}, {{ n, k: {1} }})"),
        ])  # fmt: skip
        return typed.format(a, b), plain.format(plain_a, plain_b)

    def results(texts):
        script = "const n = 2, m = { n };" + "".join(
            f"console.log(JSON.stringify({it}));" for it in texts
        )
        return subprocess.run(
            ["node"], input=script, text=True, capture_output=True, check=True
        ).stdout

    typed, plain = zip(*(make(3) for _ in range(200)), strict=True)
    assert results(expressions.compiled(it, {"n": "m.n"}) for it in typed) == results(plain)


def test_a_step_is_one_turn_of_a_loop_with_no_condition(sandbox, agent):
    sandbox.write("a.js", "let n = 0;\nwhile (true) {\n  n += 1;\n}\n")
    agent.call("start_debugging", program="a.js", breakpoints=["a.js:3"], timeout=50)
    agent.call("remove_breakpoints", all=True)
    agent.call("step")
    assert agent.call("evaluate", expression="n")["result"]["value"] == "1"
