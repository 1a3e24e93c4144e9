"""The condition oracle: a breakpoint's condition holds just when it does in the program itself."""

import re
from collections import defaultdict

import pytest

from support.oracles import runs
from support.replies import values

IF = re.compile(r"\s*if (?:\((.*)\) (?:HELD|held|\{ held)|(.*) (?:\{|then) held)")


def rounds_by_line(output, word):
    """As sets: daslang and Ruby reach a line again for a block that is on it."""
    rounds = defaultdict(set)
    for line in output:
        if found := re.fullmatch(rf"{word} (\d+) (\d+)", line["text"]):
            rounds[int(found[1])].add(int(found[2]))
    return rounds


@pytest.mark.parametrize(("program", "adapter"), runs("conditions/*.*"))
def test_a_condition_holds_when_it_does_in_the_program(oracle):
    agent, source, start = oracle
    lines = dict(enumerate(source.read_text().splitlines(), 1))
    conditions = {n: it[1] or it[2] for n, line in lines.items() if (it := IF.match(line))}
    ids = {}
    for line, condition in conditions.items():
        options = {"condition": condition, "log_message": f"hit {line} {{round}}"}
        said = agent.call("set_breakpoint", file=source.name, line=line, **options)
        ids[line] = said["id"]

    # A condition that cannot be judged stops the program, and says so.
    refused, stop = {}, agent.call("start_debugging", **start)
    while stop["state"] == "paused":
        line = stop["location"]["line"]
        refused[line] = [note for note in stop.get("notes", ()) if "its condition failed" in note]
        assert refused[line], conditions[line]
        agent.call("remove_breakpoints", ids=[ids[line]])
        stop = agent.call("continue_execution", timeout=50)

    output = agent.call("read_output", since=0, max_chars=100_000)["lines"]
    held, hit = rounds_by_line(output, "held"), rounds_by_line(output, "hit")
    assert len(conditions) >= 10 and all(0 < len(held[line]) < 6 for line in conditions)
    wrong = [
        f"{condition}: {refused.get(line) or hit[line]}, not {held[line]}"
        for line, condition in conditions.items()
        if hit[line] != held[line] and not (line in refused and lines[line].endswith(" !"))
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("program", "adapter", "place"),
    [
        ("conditions/conditions.c", "lldb", "19 if round && order->id == 99"),
        ("conditions/conditions.c", "gdb", "19 if round && order->id == 99"),
        ("conditions/conditions.go", "delve", '25 if round > 0 && order.name == "x"'),
    ],
)
def test_a_condition_that_fails_only_later_says_so(oracle, place):
    agent, source, start = oracle
    stop = agent.call("start_debugging", **start, breakpoints=[f"{source.name}:{place}"])
    assert (stop["reason"], values(stop["locals"])["round"]) == ("breakpoint", "3")
    assert any("its condition failed" in note for note in stop["notes"])


# Each is printed by the program too, which is how its right value is known.
RUST_EXPRESSIONS = r"""
    -7 / n | -7 % n | n & 3 == 2 | (n - 5) as u8 | ratio as i8 | (ratio * -9.0) as u32 | tenth * 3.0
    | ratio % 7.0 | n as f32 / 3.0 | 0xff_u8 as i8 | 'é' as u32 | word.len() | word.as_str() < "u"
    | word.ends_with('\u{e9}') | nested == Some(Some(2)) | nested == Some(None) | *boxed + n
    | pairs[1].0 >> 1 | pairs[(n - 2) as usize].1 | !pairs.is_empty() ^ true | stock["a b"] * 2
"""


@pytest.mark.parametrize("adapter", ["lldb", "gdb"])
def test_rust_is_evaluated_as_rust(sandbox, agent, adapter):
    expressions = [each.strip() for each in RUST_EXPRESSIONS.split("|")]
    prints = "".join(f'println!("{{:?}}", {each});' for each in expressions)
    source = f"""
        fn main() {{
            let (n, ratio, tenth, word) = (2i32, 300.5f64, 0.1f32, String::from("thé"));
            let (nested, boxed) = (Some(Some(2)), Box::new(4));
            let pairs = vec![(1, "a"), (-9, "b")];
            let stock = std::collections::BTreeMap::from([("a b", 3)]);
            {prints}
        }}
    """
    sandbox.write("a.rs", source)
    agent.call("start_debugging", program="a.rs", adapter=adapter, breakpoints=["a.rs:6"])
    ours = {it: agent.call("evaluate", expression=it)["result"]["value"] for it in expressions}
    agent.call("remove_breakpoints", all=True)
    agent.call("continue_execution")
    printed = (line["text"] for line in agent.call("read_output", since=0)["lines"])
    assert ours == dict(zip(expressions, printed, strict=True))
