"""Remove debug-mcp from your agent clients."""

import argparse
from pathlib import Path

from debug_mcp import registering
from debug_mcp_installers import registrations
from debug_mcp_registry.places import find_root


def add_arguments(parser: argparse.ArgumentParser) -> None:
    registering.add_arguments(parser, default_clients="all")


def run(arguments: argparse.Namespace) -> int:
    reports = registrations.uninstall(
        arguments.scope, find_root(Path.cwd()), arguments.client, dry_run=arguments.dry_run
    )
    is_idle = not any(report.changes or report.error for report in reports)
    summary = f"Nothing to remove in {arguments.scope} scope." if is_idle else ""
    return registering.show(reports, arguments, summary)
