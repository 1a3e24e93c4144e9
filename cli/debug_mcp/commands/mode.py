"""Print what agents may do in this workspace, after setting your own mode if one is given."""

from argparse import ArgumentParser, Namespace

from debug_mcp.options import add_workspace
from debug_mcp_common.errors import BadInput
from debug_mcp_daemon.project.settings import MODES, SettingsSource
from debug_mcp_daemon.project.switching import write_mode
from debug_mcp_registry.places import locate


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("mode", nargs="?", choices=MODES, help="for all of your workspaces")
    add_workspace(parser)


def run(arguments: Namespace) -> int:
    root = locate(arguments.workspace).root
    if arguments.mode:
        write_mode(arguments.mode)
    settings = SettingsSource(root).current()
    if settings.problem:
        raise BadInput(settings.problem)
    print(settings.mode)
    return 0
