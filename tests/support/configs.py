"""Generates settings files as people write them, for property tests."""

import json

from hypothesis import strategies as st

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
