"""Serve MCP on stdin and stdout. This is the command that clients register."""

from argparse import ArgumentParser, Namespace

from debug_mcp.options import add_workspace
from debug_mcp_bridge.stdio import serve_stdio
from debug_mcp_registry.places import locate


def add_arguments(parser: ArgumentParser) -> None:
    add_workspace(parser)
    parser.add_argument(
        "--format", choices=["text", "json"], default="text", help="of replies (default: text)"
    )


def run(arguments: Namespace) -> int:
    serve_stdio(locate(arguments.workspace), arguments.format)
