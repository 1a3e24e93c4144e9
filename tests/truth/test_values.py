"""The value oracle: each variable is shown as the program itself prints it."""

import re

import pytest

from support.oracles import runs
from support.replies import values

STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
TOKEN = re.compile(STRING + r"""|-?\w(?:[\w.]|(?<=\de)[-+])*""")
# The names of types, which a reply gives beside the value, and each side's words for structure.
LAYOUT = {
    ".rs": r"\b(Point|Order)(?= ?\{)|\w*Cell \{ value:",
    ".go": r"(map\[\w+\])?(\[\])?(int|string|interface \{\}|(main|errors)\.\w+|struct \{.*?\})"
    r"(?= ?[{(])|^map",
    ".js": r"\b(Map|Set|Uint8Array)\(\d+\)|\bPoint\b|\[Object: null prototype\]"
    r"|1 empty item|<empty>|, \[?Symbol\(\w*async_id_symbol\)\]?: \d+|\[\[PromiseState.*Result\]\]",
    ".rb": r"Account:0x\w+|(?<=#<)Account",
}
# daslang prints neither quotes nor the names of fields.
UNPRINTED = {".das": r'"|\b[a-z]+=|variant\(\w+ ='}
LAYOUT[".ts"] = LAYOUT[".js"]
# js-debug's previews stop at the first level, and at the fifth property.
ABBREVIATED = re.compile(r"…|\bArray\(\d|Point[],]")
# The debugger cannot read these, and must say so.
UNREADABLE = {("values.rs", "gdb"): {"some_wide"}}
# Their parts are fields that the language does not print.
PRINTED_WITHOUT_PARTS = {
    ".go": {"wave"},
    **dict.fromkeys((".js", ".ts"), ("promise",)),
    ".java": {"entry"},
    ".rb": {"kind", "cycle"},
    ".py": {"span", "colour", "level", "ratio", "path", "identity"},
}
ALL = {"max_chars": 100_000}


def tokens(text, source):
    """Its strings, numbers and words, in order."""
    text = re.sub(UNPRINTED.get(source.suffix, "$^"), " ", text)
    bare = re.sub(f"({STRING})|{LAYOUT.get(source.suffix, '$^')}", r"\1", text)
    return TOKEN.findall(re.sub(r"'(\d+)':", r"\1:", bare))


def spelled_out(variable):
    """From its children, to the last level."""
    parts = (
        ("" if child["name"].startswith("[") else f"{child['name']}: ") + spelled_out(child)
        for child in variable.get("children", ())
    )
    return ", ".join(parts) or variable["value"]


def leaves(variable):
    return [leaf for child in variable.get("children", ()) for leaf in leaves(child)] or [variable]


def is_within(some, others):
    rest = iter(others)
    return all(token in rest for token in some)


def whole_text(agent, name):
    """A long string, from its pages."""
    text, start = "", 0
    while start is not None:
        page = agent.call("get_variables", path=name, start=start)["variable"]
        text, start = text + page["value"].removesuffix("...")[1:-1], page.get("next")
    return text


@pytest.mark.parametrize(("program", "adapter"), runs("values/values.*"))
def test_values_are_what_the_program_prints(oracle, adapter):
    agent, source, start = oracle
    name = source.name
    line = source.read_text().partition(" STOP")[0].count("\n") + 1
    stop = agent.call("start_debugging", **start, breakpoints=[f"{name}:{line}"])
    shown = values(agent.call("get_variables", count=200, **ALL)["variable"]["children"])
    assert values(stop["locals"]).items() <= shown.items()
    opened = {it: agent.call("get_variables", path=it, depth=4, **ALL)["variable"] for it in shown}
    [long] = {"long", "long_text"} & set(shown)
    paged = whole_text(agent, long)

    agent.call("continue_execution")
    output = (line["text"] for line in agent.call("read_output", since=0, **ALL)["lines"])
    printed = dict(text.split(" = ", 1) for text in output if " = " in text)
    assert len(printed) >= 30
    assert printed.pop(long)[1:-1] == paged and shown[long].endswith("...")
    for variable in UNREADABLE.get((name, adapter), ()):
        assert printed.pop(variable) and shown[variable].startswith("<unreadable")
    wrong = {}
    for variable, text in printed.items():
        ours, expected = shown[variable], tokens(text, source)
        ours = spelled_out(opened[variable]) if ABBREVIATED.search(ours) else ours
        inside = " ".join(leaf["value"] for leaf in leaves(opened[variable]))
        inside = "" if variable in PRINTED_WITHOUT_PARTS.get(source.suffix, ()) else inside
        if tokens(ours, source) != expected or not is_within(tokens(inside, source), expected):
            wrong[variable] = ours, inside, text
    assert not wrong, "\n".join(map(str, wrong.items()))
