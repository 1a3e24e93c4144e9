"""The small parsers and buffers under the session model, on generated input."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_mcp_common.errors import UserError
from debug_mcp_daemon.breakpoints.anchors import anchored, follow_text
from debug_mcp_daemon.breakpoints.options import split_message
from debug_mcp_daemon.breakpoints.store import BreakpointStore
from debug_mcp_daemon.model import Breakpoint
from debug_mcp_daemon.model.folding import runs
from debug_mcp_daemon.serving.tool_table import TOOLS
from debug_mcp_daemon.sessions.output import MAX_LINE_CHARS, Output
from debug_mcp_daemon.tools.framework.result import Message, render

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
printable = st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=20)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)


@seeded
@given(st.lists(printable, max_size=30), st.integers(1, 9))
def test_output_is_the_same_however_it_is_chunked(lines, chunk):
    content = "".join(f"{line}\r\n" for line in lines).encode()
    output = Output(max_lines=10)
    for start in range(0, len(content), chunk):
        output.write_bytes(content[start : start + chunk])
    assert output.read() == list(enumerate(lines))[-10:]


def test_an_endless_line_is_cut_and_says_by_how_much():
    output = Output(max_lines=10)
    for _ in range(100):
        output.write("x" * MAX_LINE_CHARS)
    assert output.read() == [
        (0, "x" * MAX_LINE_CHARS + f"... ({99 * MAX_LINE_CHARS} more characters)")
    ]


@seeded
@given(st.text("ab{} ", max_size=12))
def test_a_log_message_is_split_without_loss_or_refused(message):
    try:
        parts = split_message(message)
    except UserError:
        assert "{" in message
    else:
        assert "".join(f"{{{part}}}" if i % 2 else part for i, part in enumerate(parts)) == message


@seeded
@given(st.lists(st.integers(0, 2), max_size=60))
def test_runs_spell_out_the_sequence(items):
    spelt = [items[run.start : run.start + run.period] * run.rounds for run in runs(items)]
    assert [item for part in spelt for item in part] == items


@seeded
@given(st.data())
def test_a_breakpoint_follows_its_line_past_insertions_elsewhere(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("edit") / "a.py"
    lines = [text for n in range(5) for text in (f"def f{n}():", "    return 1")]
    path.write_text("\n".join(lines))
    chosen = data.draw(st.integers(0, 4))
    breakpoint = anchored(Breakpoint(path=path, line=2 * chosen + 2))
    for function in sorted(data.draw(st.lists(st.integers(0, 5), max_size=6)), reverse=True):
        lines.insert(2 * function, data.draw(st.sampled_from(["", "# note", "    return 1"])))
    path.write_text("\n".join([*lines, "# edited"]))
    assert follow_text(breakpoint)
    assert lines[breakpoint.line - 2] == f"def f{chosen}():"


@seeded
@given(
    st.binary(max_size=20)
    | json_values.map(lambda v: json.dumps({"version": 1, "breakpoints": [v]}).encode())
)
def test_a_damaged_store_is_set_aside_and_not_lost(tmp_path_factory, content):
    file = tmp_path_factory.mktemp("store") / "breakpoints.json"
    file.write_bytes(content)
    store = BreakpointStore(file)
    assert list(store) == [] and "could not be read" in store.problem
    assert file.with_suffix(".unread.json").read_bytes() == content


@pytest.mark.parametrize("tool", TOOLS)
@settings(seeded, max_examples=15)
@given(json_values)
def test_any_argument_is_accepted_or_refused_by_name(tool, value):
    for name, parameter in TOOLS[tool].parameters.items():
        try:
            checked = parameter.check(value)
        except UserError as error:
            assert str(error).startswith(f"{name} must be")
        else:
            assert json.dumps(parameter.check(checked)) == json.dumps(checked)


@seeded
@given(st.text(min_size=1, max_size=5), st.integers(200, 400))
def test_a_reply_always_fits_and_json_stays_json(text, limit):
    assert len(render(Message(text * 300), "text", limit)) <= limit
    as_json = render(Message(text * 300), "json", limit)
    assert len(as_json) <= limit and json.loads(as_json)
