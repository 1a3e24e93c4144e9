"""Our own parsers, and a sample of each stored format that later versions must still read."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_mcp.commands.call import parse_value
from debug_mcp_common import wire
from debug_mcp_registry.addresses import address_of
from debug_mcp_registry.entries import HostEntry, read_entries, registry_file
from debug_mcp_registry.paths import make_private_dir, run_dir

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
ids = st.integers() | st.text(max_size=20)
anything = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | ids,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["id", "a"]), inner),
    max_leaves=8,
)

ENTRY = {
    "name": "0123456789ab-cdef01",
    "kind": "window",
    "folders": ["/code/app"],
    "address": "/state/0123456789ab-cdef01.sock",
    "pid": 4242,
    "version": "0.1.0",
    "started": 1700000000.5,
    "window": "w1",
    "editor_pid": 4200,
    "focused": 1700000100.5,
    "left": 0.0,
}


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEBUG_MCP_HOME", str(tmp_path_factory.mktemp("state")))
        make_private_dir(run_dir())
        yield registry_file()


def test_a_version_1_registry_is_read(registry):
    registry.write_text(json.dumps({"version": 1, "hosts": [{**ENTRY, "added_later": 1}]}))
    assert read_entries() == [HostEntry(**{**ENTRY, "folders": ("/code/app",)})]


@quick
@given(st.sampled_from(list(ENTRY)), anything)
def test_a_damaged_entry_costs_no_other(registry, field, value):
    registry.write_text(
        json.dumps({"version": 1, "hosts": [{**ENTRY, field: value}, value, ENTRY]})
    )
    entries = read_entries()
    assert entries[-1].pid == 4242
    assert all(address_of(entry.name) for entry in entries)


@quick
@given(ids, anything, st.permutations(["jsonrpc", "id", "method", "params"]), st.booleans())
def test_an_id_is_salvaged_from_the_ends_of_a_line(request_id, arguments, order, compact):
    params = {"id": "decoy", "arguments": arguments, "padding": "x" * 2000, "last": {"id": 7}}
    fields = {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}
    separators = (",", ":") if compact else None
    line = json.dumps({key: fields[key] for key in order}, separators=separators).encode()
    assert wire.salvage_id(line[: wire.EDGE_BYTES] + line[-wire.EDGE_BYTES :]) == request_id


@quick
@given(anything)
def test_call_keeps_text_as_typed_and_parses_the_rest(value):
    text = json.dumps(value, indent=1)
    assert parse_value(text, {"type": "string"}) == text
    assert parse_value(text, {"type": "array"}) == value
