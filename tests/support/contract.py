"""The public contract as a list of facts, and the tools' reference, both read from the code."""

import argparse
import dataclasses
import json
import re
from typing import get_args, get_type_hints

from debug_mcp.main import build_parser
from debug_mcp_daemon.project.settings import KEYS, Settings
from debug_mcp_daemon.serving import prompts
from debug_mcp_daemon.serving.tool_table import TOOLS
from debug_mcp_daemon.tools.framework.result import Result
from support.tools import CHECKOUT

PROMISED = CHECKOUT / "tests" / "contract" / "contract.txt"
TOOLS_PAGE = CHECKOUT / "docs" / "tools.md"
GENERATED_FROM = "<!-- Written by scripts/snapshot from the tool table, from here to the end. -->\n"


def promised():
    return set(PROMISED.read_text().splitlines())


def facts():
    settings = (f"setting {key}" for key in KEYS)
    results = (fact for kind in Result.__subclasses__() for fact in _result_facts(kind))
    commands = _command_facts(build_parser(), "command")
    return {*_tool_facts(), *results, *commands, *settings, *_prompt_facts(), *_extension_facts()}


def _prompt_facts():
    for name, prompt in prompts.offered(Settings()).items():
        yield from (f"prompt {name} takes {argument}" for argument in prompt.arguments)


def _extension_facts():
    offered = json.loads((CHECKOUT / "vscode" / "package.json").read_text())["contributes"]
    yield from (f"extension setting {key}" for key in offered["configuration"]["properties"])
    yield from (f"extension command {entry['command']}" for entry in offered["commands"])


def _tool_facts():
    for name, tool in TOOLS.items():
        schema = tool.listing["inputSchema"]
        yield f"tool {name} requires: {' '.join(schema.get('required', [])) or 'nothing'}"
        for argument, about in schema["properties"].items():
            yield f"tool {name} takes {argument}: {_type_of(about)}"
            yield from (f"tool {name} takes {argument}={value}" for value in about.get("enum", []))


def _type_of(schema):
    return f"list of {schema['items']['type']}s" if "items" in schema else schema["type"]


def _result_facts(kind, within=()):
    hints = get_type_hints(kind)
    for field in dataclasses.fields(kind):
        if not field.metadata.get("private"):
            hint = hints[field.name]
            written = hint.__name__ if isinstance(hint, type) else re.sub(r"\w+\.", "", str(hint))
            yield f"result {kind.__name__}.{field.name}: {written}"
            for inner in _dataclasses_in(hint):
                if inner not in (kind, *within):
                    yield from _result_facts(inner, (kind, *within))


def _dataclasses_in(hint):
    if dataclasses.is_dataclass(hint):
        yield hint
    for inner in get_args(hint):
        yield from _dataclasses_in(inner)


def _command_facts(parser, words):
    yield words
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, subparser in action.choices.items():
                yield from _command_facts(subparser, f"{words} {name}")
        elif action.help != argparse.SUPPRESS and not isinstance(action, argparse._HelpAction):
            for flag in action.option_strings or [action.dest.upper()]:
                yield f"{words} {flag}"
                yield from (f"{words} {flag} {choice}" for choice in action.choices or ())


def tools_page():
    lines = []
    for name, tool in TOOLS.items():
        modes = {
            "read-only": "Every mode",
            "assisted": "Modes full and assisted",
            "full": "Mode full",
        }
        lines += ["", f"### {name}", "", f"{tool.description} *{modes[tool.mode]}.*"]
        if tool.parameters:
            lines += ["", "| Argument | Type | |", "| --- | --- | --- |"]
        for argument, parameter in tool.parameters.items():
            kind = ", ".join(parameter.schema.get("enum", [])) or _type_of(parameter.schema)
            required = ", required" if parameter.required else ""
            lines.append(f"| `{argument}` | {kind}{required} | {parameter.description} |")
    written = TOOLS_PAGE.read_text().partition(GENERATED_FROM)[0]
    return written + GENERATED_FROM + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{fact}\n" for fact in sorted(promised() | facts())))
    TOOLS_PAGE.write_text(tools_page())
