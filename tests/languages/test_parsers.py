"""DAP framing, value paths and ELF headers, on generated input."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from debug_mcp_common.errors import UserError
from debug_mcp_daemon import valuepath
from debug_mcp_daemon.adapters.support import binaries
from debug_mcp_daemon.dap.framing import MAX_HEADER_BYTES, MAX_MESSAGE_BYTES, Decoder, encode

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
texts = st.text(max_size=8) | st.just("Content-Length: 2\r\n\r\n{}")
messages = st.dictionaries(texts, texts | st.integers() | st.none(), max_size=3)
names = st.from_regex(r"[a-zA-Z_é$][a-z0-9_]{0,5}", fullmatch=True)
keys = (st.integers() | st.text("a.[]'\"\\ -> ", max_size=6)).map(lambda key: f"[{key!r}]")


@seeded
@given(st.lists(messages, max_size=4), st.integers(1, 40), st.sampled_from([b"", b"A banner\n"]))
def test_messages_survive_any_chunking(sent, size, banner):
    stream, decoder = banner + b"".join(map(encode, sent)), Decoder()
    chunks = [stream[start : start + size] for start in range(0, len(stream), size)]
    assert [message for chunk in chunks for message in decoder.feed(chunk)] == sent


@seeded
@given(st.binary(max_size=20) | st.sampled_from([b"[]", b"null", b"[" * 100_000]))
def test_any_body_is_an_object_or_is_refused(body):
    try:
        [message] = Decoder().feed(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    except UserError as error:
        assert "not DAP" in str(error)
    else:
        assert isinstance(message, dict)


def test_a_length_counts_bytes_and_other_headers_are_passed_over():
    stream = 'content-length: 10\r\nContent-Type: json\r\n\r\n{"a":"é"}'.encode()
    assert list(Decoder().feed(stream)) == [{"a": "é"}]


@pytest.mark.parametrize(
    "start", [b"x" * MAX_HEADER_BYTES, b"Content-Length: %d\r\n\r\n" % (MAX_MESSAGE_BYTES + 1)]
)
def test_what_would_not_fit_is_refused_before_it_arrives(start):
    with pytest.raises(UserError):
        list(Decoder().feed(start))


@seeded
@given(names, st.lists(names | keys, max_size=5))
def test_a_path_parses_into_the_steps_that_it_was_joined_from(root, steps):
    assert valuepath.parse(valuepath.join(root, *steps)) == [root, *steps]


@seeded
@given(st.text("ab0.[]'\"\\->*( ", max_size=12))
def test_any_text_is_a_path_or_is_refused(text):
    try:
        steps = valuepath.parse(text)
    except UserError as error:
        assert "is not a path" in str(error)
    else:
        assert valuepath.parse(valuepath.join(*steps)) == steps


@seeded
@given(st.binary(max_size=130).filter(lambda rest: b"Go" not in rest and b"rust" not in rest))
def test_a_damaged_elf_file_is_not_taken_for_go_or_rust(tmp_path_factory, rest):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(b"\x7fELF\x02\x01" + rest)
    assert not (binaries.is_go(path) or binaries.is_rust(path))
