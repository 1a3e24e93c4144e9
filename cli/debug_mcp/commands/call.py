"""Call a tool from the shell. Sessions and breakpoints carry over between calls."""

import json
import sys
from argparse import ArgumentParser, Namespace
from io import TextIOWrapper
from typing import Any

from debug_mcp.options import add_workspace
from debug_mcp_bridge.client import Client
from debug_mcp_common.errors import BadInput
from debug_mcp_common.wire import Message
from debug_mcp_registry.places import locate

JSON_TYPES = {list: "array", dict: "object", bool: "boolean", int: "integer", float: "number"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tool", nargs="?", metavar="TOOL", help="omit it to list the tools")
    parser.add_argument(
        "words",
        nargs="*",
        metavar="KEY=VALUE",
        help="an argument: as typed if it takes text, else JSON where it parses",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_workspace(parser)


def run(arguments: Namespace) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    texts = split_words(arguments.words)
    client = Client(locate(arguments.workspace), "shell", "json" if arguments.json else "text")
    if arguments.tool is None:
        tools = client.tools()
        print(json.dumps({"tools": tools}) if arguments.json else "\n".join(map(describe, tools)))
        return 0
    schemas = {tool["name"]: parameters(tool) for tool in client.tools()} if texts else {}
    known = schemas.get(arguments.tool, {})
    values = {key: parse_value(text, known.get(key, {})) for key, text in texts.items()}
    reply, is_error = client.call(arguments.tool, values)
    print(reply, file=sys.stderr if is_error and not arguments.json else sys.stdout)
    return int(is_error)


def split_words(words: list[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for word in words:
        key, equals, text = word.partition("=")
        if not (key and equals):
            raise BadInput(f"{word!r} is not KEY=VALUE. Write, for example, program=app.py.")
        if key in texts:
            raise BadInput(f'{key} is given twice. For a list, write {key}=\'["a", "b"]\'.')
        texts[key] = text
    return texts


def parse_value(text: str, schema: Message) -> Any:
    accepted = accepted_types(schema)
    try:
        value = json.loads(text, parse_constant=int)  # int() rejects NaN, which is not JSON
    except (ValueError, RecursionError):
        return text
    is_text = "string" in accepted and JSON_TYPES.get(type(value)) not in accepted
    return text if is_text else value


def accepted_types(schema: Message) -> set[str]:
    declared = schema.get("type", [])
    own = {declared} if isinstance(declared, str) else set(declared)
    return own.union(*map(accepted_types, schema.get("anyOf", [])))


def parameters(tool: Message) -> Message:
    return dict(tool["inputSchema"].get("properties", {}))


def describe(tool: Message) -> str:
    return f"{tool['name']}({', '.join(parameters(tool))})\n    {tool.get('description', '')}"
