"""Print the log of this workspace's host."""

import os
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from debug_mcp.options import add_workspace
from debug_mcp_registry.addresses import log_file
from debug_mcp_registry.control import name_for
from debug_mcp_registry.places import locate

POLL_SECONDS = 0.2


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-f", "--follow", action="store_true", help="keep printing new lines")
    add_workspace(parser)


def run(arguments: Namespace) -> int:
    file = log_file(name_for(locate(arguments.workspace)))
    if not file.exists():
        print(f"There is no log at {file}.", file=sys.stderr)
    position = print_from(file, (0, 0))
    while arguments.follow:
        time.sleep(POLL_SECONDS)
        position = print_from(file, position)
    return 0


def print_from(file: Path, position: tuple[int, int]) -> tuple[int, int]:
    """Print what follows `position`, an inode and an offset, and give the new position."""
    with suppress(FileNotFoundError), file.open("rb") as log:
        status = os.fstat(log.fileno())
        inode, offset = position
        rotated = status.st_ino != inode or status.st_size < offset
        log.seek(0 if rotated else offset)
        sys.stdout.buffer.write(log.read())
        sys.stdout.buffer.flush()
        return status.st_ino, log.tell()
    return position
