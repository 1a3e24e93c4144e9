"""Picks the subcommand. Only that one is imported, so the bridge starts fast."""

import argparse
import importlib
import os
import sys
from types import ModuleType

from debug_mcp_common.errors import UserError
from debug_mcp_registry.version import __version__


def command_names() -> list[str]:
    import pkgutil
    from pathlib import Path

    folder = Path(__file__).with_name("commands")
    return [module.name for module in pkgutil.iter_modules([str(folder)])]


def load_command(name: str) -> ModuleType | None:
    module = f"debug_mcp.commands.{name}"
    try:
        return importlib.import_module(module) if name.isalpha() else None
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        return None


def build_parser(only: str = "") -> argparse.ArgumentParser:
    """The parser for the subcommand `only`, or for all of them when there is no such one."""
    parser = argparse.ArgumentParser(
        prog="debug-mcp", description="A real debugger for coding agents."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in [only] if load_command(only) else command_names():
        if command := load_command(name):
            summary = (command.__doc__ or "").partition("\n")[0]
            subparser = subparsers.add_parser(name, help=summary, description=command.__doc__)
            subparser.set_defaults(run=command.run)
            command.add_arguments(subparser)
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    parser = build_parser(words[0])
    arguments, rest = parser.parse_known_args(words)
    # Some versions of argparse leave over the open-ended words that follow an option.
    if hasattr(arguments, "words") and not any(word.startswith("-") for word in rest):
        arguments.words += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def main() -> int:
    arguments = parse(sys.argv[1:] or ["--help"])
    try:
        return int(arguments.run(arguments))
    except UserError as error:
        print(f"debug-mcp: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as in `debug-mcp logs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"debug-mcp: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
