"""Generates settings files as people write them, for property tests."""

import json

import tomlkit
from hypothesis import settings
from hypothesis import strategies as st

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)

words = st.text('ab é😀"\\/*#,{}[]=.\n', max_size=6)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)

GAPS = ["", "", " ", "\n", "\n  ", "\r\n\t", "\n\n", ' /* "}, */ ', " // {,\n", "/*\n*/"]


def jsonc_text(value, random):
    """`value`, with space, comments and trailing commas wherever they may stand."""
    if isinstance(value, dict | list):
        if isinstance(value, dict):
            items = [f"{jsonc_text(k, random)}:{jsonc_text(v, random)}" for k, v in value.items()]
        else:
            items = [jsonc_text(item, random) for item in value]
        opener, closer = "{}" if isinstance(value, dict) else "[]"
        comma = random.choice(["", ","]) if items else ""
        text = opener + ",".join(items) + comma + random.choice(GAPS) + closer
    else:
        text = json.dumps(value, ensure_ascii=random.choice([False, True]))
    return random.choice(GAPS) + text + random.choice(GAPS)


toml_values = st.recursive(
    st.booleans() | st.integers(-99, 99) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)

TOML_LINE_ENDS = ["\n", "\n", "\n\n", ' # "[=\n', "\n\n# [mcp_servers.debug-mcp]\n", "  \n"]


def toml_text(document, random):
    """`document`, each table written at random under a header, with dotted keys or inline."""
    lines = _toml_lines(document, (), random)
    text = "".join(line + random.choice(TOML_LINE_ENDS) for line in lines)
    return random.choice([text, text.rstrip("\n"), text.replace("\n", "\r\n")])


def _toml_lines(table, path, random):
    assignments, sections = [], []
    for key, value in table.items():
        style = random.choice(["header", "dotted", "inline"]) if isinstance(value, dict) else ""
        if style == "header":
            header = f"[{'.'.join(map(_toml_key, (*path, key)))}]"
            sections += [header, *_toml_lines(value, (*path, key), random)]
        elif style == "dotted" and value:
            for inner, item in value.items():
                assignments.append(f"{_toml_key(key)} . {_toml_key(inner)}={_toml_value(item)}")
        else:
            assignments.append(f"{_toml_key(key)} = {_toml_value(value)}")
    return assignments + sections


def _toml_key(key):
    return tomlkit.key(key).as_string()


def _toml_value(value):
    if isinstance(value, dict):
        pairs = (f"{_toml_key(key)} = {_toml_value(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list):
        return "[" + "".join(f"{_toml_value(item)}, # ]\n" for item in value) + "]"
    return json.dumps(value, ensure_ascii=False)
