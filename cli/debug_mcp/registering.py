"""The options and the output that `install` and `uninstall` share."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from debug_mcp_installers.clients import all_clients
from debug_mcp_installers.registrations import Report

_PLANNED = {"added": "would add", "updated": "would update", "removed": "would remove"}


def add_arguments(parser: argparse.ArgumentParser, default_clients: str) -> None:
    names = ", ".join(client.name for client in all_clients())
    parser.add_argument(
        "--scope",
        choices=["user", "project"],
        default="user",
        help="your own settings (default), or this project's, which are fit to commit",
    )
    parser.add_argument(
        "--client",
        action="append",
        default=[],
        metavar="NAME",
        help=f"one of {names}; may be repeated (default: {default_clients})",
    )
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")
    parser.add_argument("--json", action="store_true", help="report on each client as JSON")


def show(reports: list[Report], arguments: argparse.Namespace, summary: str) -> int:
    """Print the reports, and give the exit code."""
    if arguments.json:
        clients = [asdict(report) for report in reports]
        print(json.dumps({"dry_run": arguments.dry_run, "clients": clients}, default=str, indent=2))
    else:
        for report in reports:
            _show_one(report, arguments.dry_run)
        if summary:
            print(summary)
    return int(any(report.error for report in reports))


def _show_one(report: Report, dry_run: bool) -> None:
    lines = []
    for change in report.changes:
        action = _PLANNED[change.action] if dry_run else change.action
        was_replaced = (change.action, change.what) == ("updated", "entry")
        detail = f" (was: {' '.join(report.command)})" if was_replaced else ""
        lines.append(f"{action} {change.what}: {_short(change.path)}{detail}")
    if lines := lines + report.notes:
        print(report.title, *lines, sep="\n  ", flush=True)
    if report.error:
        print(f"debug-mcp: {report.title}: {report.error}", file=sys.stderr)


def _short(path: Path) -> Path:
    return "~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path
