"""No argument, however odd, is answered with an internal error."""

import os
import random

from support import pythons

STRINGS = [
    *("", " ", "\0", "\n", "\ud800", "é" * 3000, "😀", "\x1b[2J", "%s%n", "\\", "'", '"""', "²"),
    *(
        "{",
        "{}",
        "{x!",
        "{x:{",
        "{{",
        "(" * 500,
        "[" * 500,
        "[]",
        "[²]",
        "a[",
        "a." * 300,
        "-" * 3000 + "1",
    ),
    *("9" * 5000, "==²", "٣", "<<hit 1>>", "<<error 1>>x", ".", "..", "a.py/", "a.py:", "a.py:0"),
    *("a.py:²", "a.py:2 if", "a.py:2 if \0", "f if (", "loop", "loop:1", "pipe", "pipe:1", "blob"),
    *(
        "blob:1",
        "a.py",
        "f",
        "a/b.f",
        "x" * 300 + ".f",
        "items",
        "items[-1]",
        "items[9999999999999999999]",
    ),
    *("raise SystemExit", "yield", "lambda: 0", "s1", "trace", "threads", "variables", "source"),
]
NUMBERS = [-1, 0, 1, 2, 2**31, 2**53, 2**64, 0.5, 1e308]
# What each needs in order to get as far as using the argument under test.
CALLS = {
    "set_breakpoint": [{"file": "a.py", "line": 2}, {"file": "a.py"}, {}],
    "remove_breakpoints": [{}],
    "list_breakpoints": [{}],
    "find_code": [{"file": "a.py"}, {"line": 1}, {"file": "a.py", "line": 1}],
    "read_output": [{}],
    "get_state": [{}],
    "get_stack": [{}],
    "get_variables": [{}, {"path": "items"}, {"path": "text"}],
    "evaluate": [{"expression": "items"}],
    "wait_for_stop": [{"timeout": 0}],
    "dap_request": [{"command": "variables"}],
    "run_task": [{"name": "none"}],
    "stop_task": [{"name": "none"}],
    "list_configurations": [{}],
}
PROGRAM = "def f(items, text):\n    return items\nprint('out')\nf([1], 'é' * 5000)\n"


def candidates(schema):
    match schema["type"]:
        case "string":
            return STRINGS
        case "integer" | "number":
            return NUMBERS
        case "array":
            return [[], *([item] for item in candidates(schema["items"]))]
        case "object":
            odd = [None, [], {"path": 1}, "\ud800", 2**64]
            keys = ("source", "expression", "variablesReference", "frameId", "name")
            return [{key: value} for key in keys for value in odd]
    return [True]


def furnish(sandbox):
    sandbox.write("a.py", PROGRAM)
    (sandbox.workspace / "blob").write_bytes(random.Random(1).randbytes(5000))
    (sandbox.workspace / "loop").symlink_to("loop")
    os.mkfifo(sandbox.workspace / "pipe")


def test_odd_arguments_get_clear_answers(sandbox, agent):
    furnish(sandbox)
    # A function that the project lacks is looked for in every package, and this Python has few.
    config = pythons.config("3.13")
    agent.call("start_debugging", program="a.py", breakpoints=["f"], adapter_config=config)
    schemas = {tool["name"]: tool["inputSchema"]["properties"] for tool in agent.tools()}
    faults = []
    for tool, bases in CALLS.items():
        for base in bases:
            for name, schema in schemas[tool].items():
                for value in candidates(schema):
                    arguments = base | {name: value}
                    response = agent.send("tools/call", name=tool, arguments=arguments)[1].result(
                        30
                    )
                    if "internal error" in str(response).lower():
                        faults.append(f"{tool} {arguments!a:.150} {response!a:.250}")
        agent.call("remove_breakpoints", all=True)
    assert not faults, "\n".join(faults)
    assert agent.call("evaluate", expression="items")["result"]["value"] == "[1]"
