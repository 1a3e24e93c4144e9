"""The line oracle: a trace lists the lines that the program itself says it ran."""

import re

import pytest

from support.oracles import runs

# A debugger may not have these results. The trace must then give none.
NO_RESULT = {"question", "lastly", "awaiting"}


def shapes_in(output):
    """By function: the lines that it logged, and how it ended."""
    found = (re.fullmatch(r"(\w+):([ \d]*) (raised|= .*)", line["text"]) for line in output)
    return {it[1]: ([*map(int, it[2].split())], it[3]) for it in found if it}


def traced(agent, function, unlogged):
    trace = agent.call("trace", function=function, timeout=50)
    assert trace["rows"] and not trace.get("cut_short"), trace
    rows = [row["text"] for row in agent.call("read_output", source="trace", since=0)["lines"]]
    calls = [row for row in rows if row.lstrip().startswith(f"{function}(")]
    assert len(calls) == (3 if function == "recursive" else 1), rows
    lines = [int(found[1]) for row in rows if (found := re.match(r" *(\d+) \|", row))]
    end = "raised" if rows[-1].startswith("raised") else rows[-1].replace("returned", "=")
    end = re.sub(r"Promise \{<fulfilled>: (.*)\}", r"\1", end)
    return [line for line in lines if line not in unlogged], end


@pytest.mark.parametrize(
    ("program", "adapter"), [*runs("lines/*.*"), ("lines/lines.py", "recorder")]
)
def test_a_trace_has_the_lines_that_the_program_logs(oracle):
    agent, source, start = oracle
    text = source.read_text().splitlines()
    unlogged = {number for number, line in enumerate(text, 1) if line.endswith(" ?")}
    agent.call("start_debugging", **start)
    expected = shapes_in(agent.call("read_output", since=0)["lines"])
    assert len(expected) >= 15

    agent.call("start_debugging", **start, stop_on_entry=True)
    seen = {function: traced(agent, function, unlogged) for function in expected}
    for function in set(seen) if source.suffix == ".das" else NO_RESULT & set(seen):
        if seen[function][1] == "=":
            seen[function] = seen[function][0], expected[function][1]
    wrong = [f"{it}: {seen[it]}, not {expected[it]}" for it in seen if seen[it] != expected[it]]
    assert not wrong, "\n".join(wrong)
