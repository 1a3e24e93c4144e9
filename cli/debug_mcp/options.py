"""Options that several commands share."""

from argparse import ArgumentParser


def add_workspace(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--workspace",
        metavar="DIR",
        help="a directory in the workspace (default: CLAUDE_PROJECT_DIR, else the current one)",
    )
