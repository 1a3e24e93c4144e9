import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from debug_mcp_common import jsonc
from debug_mcp_common.errors import UserError
from support.configs import json_values, jsonc_text, quick

LAUNCH = """\
// Déjà vu
{
    "url": "http://localhost/*not a comment*/", /* a comment */
    "args": ["é", 1.5e3, null,],
}
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "launch.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return jsonc.read(path)

    return read


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_reads_a_file_however_it_was_saved(read, codec, bom, newline):
    value = read((bom + LAUNCH.replace("\n", newline)).encode(codec))
    assert value == {"url": "http://localhost/*not a comment*/", "args": ["é", 1500.0, None]}


@pytest.mark.parametrize("text", ["", " \n", "// nothing yet"])
def test_a_file_without_a_value_is_none(read, text):
    assert read(text) is None


def test_a_legacy_encoding_matters_only_in_strings(read):
    assert read("// é\n[1]".encode("cp1252")) == [1]
    with pytest.raises(UserError, match=r":2:2: this string is not UTF-8"):
        read('\n["é"]'.encode("cp1252"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\r\n  "a": 1\r\n  "b": 2}', "3:3: expected ',' or '}', found '\"'"),
        ("{'a': 1}", "1:2: expected a key in double quotes"),
        ('{"a" 1}', "1:6: expected ':', found '1'"),
        ('{"a": True}', "1:7: expected a value, found 'True'"),
        ("[1,,]", "1:4: expected a value"),
        ("[01]", "1:2: expected a value"),
        ("[1", "1:3: expected ',' or ']', found the end of the file"),
        ("{} {}", "1:4: expected the end of the file"),
        ('["a\n"]', "1:2: this string has no closing quote"),
        ('["C:\\Users"]', "1:5: invalid escape"),
        ("[] /* ", "1:4: this comment has no closing"),
        pytest.param("[" * 100_000, "1:101: nested more than 100 levels", id="deep"),
        pytest.param("1" * 5000, "1:1: this number has too many digits", id="long"),
    ],
)
def test_an_error_names_file_line_and_column(read, text, message):
    with pytest.raises(UserError) as raised:
        read(text)
    assert f"launch.json:{message}" in str(raised.value)


def test_refuses_what_is_too_large_missing_or_no_file(read, tmp_path):
    with pytest.raises(UserError, match="limit of 4 MB"):
        read(" " * (jsonc.MAX_BYTES + 1))
    with pytest.raises(UserError, match="does not exist"):
        jsonc.read(tmp_path / "missing")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UserError, match="not a regular file"):
        jsonc.read(tmp_path / "pipe")


@quick
@given(json_values, st.randoms(use_true_random=False))
def test_comments_and_space_do_not_change_the_value(value, random):
    text = jsonc_text(value, random)
    root = jsonc.parse(text, "generated")
    assert root.value == value
    for member in root.members:
        assert jsonc.parse(text[member.node.start : member.node.end], "").value == value[member.key]


@quick
@given(st.text('{}[]",:\\ \n-+.0123eEtrufalsn', max_size=12))
def test_agrees_with_the_standard_parser_and_fails_only_with_a_user_error(text):
    try:
        expected = [json.loads(text)]
    except ValueError:
        expected = []
    try:
        root = jsonc.parse(text, "generated")
    except UserError:
        assert not expected
    else:
        assert not expected or [root.value] == expected
